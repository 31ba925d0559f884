//! flang declares a variable again for each clause that names it, and then uses either declaration.
//! This leaves one, so that a variable's uses can be found.

use crate::fir::Declare;
use acclower::Result;
use acclower::acc::{self, Clause, Directive, Group};
use acclower::ir::{Builder, Op, Value, ValueMap};

/// Makes the code under the clauses of `op` use the variables that they name.
pub(super) fn undo(op: Op<'_>) -> Result {
    if op.is("acc.cache") {
        undo_clause(Clause(op), op.block().parent());
        Clause(op).drop_as_hint();
    } else if op.is("acc.loop") || op.is("acc.data") || acc::is_compute_construct(op) {
        let directive = Directive(op);
        for clause in [
            directive.clauses(Group::Data)?,
            directive.privatising_clauses()?,
        ]
        .concat()
        {
            undo_clause(clause, op);
        }
    }
    Ok(())
}

fn undo_clause<'e>(clause: Clause<'e>, scope: Op<'e>) {
    // The index of a `do concurrent` may have no declaration outside its loop.
    if let Some(index) = clause.variable().defined_by("fir.alloca") {
        let name = index.text("bindc_name").unwrap_or_default();
        let declare = Declare::build(
            &Builder::after(index),
            index.result(),
            None,
            &format!("_QFE{name}"),
        );
        clause.0.set_operand(0, declare.0.result());
    }
    let mut users = clause.result().users();
    users.retain(|user| user.is_inside(scope));
    clause
        .result()
        .replace_uses_where(clause.variable(), |user| user.is_inside(scope));

    let unboxed = users
        .iter()
        .filter(|user| user.is("fir.box_addr"))
        .flat_map(|user| user.result().users());
    let declarations = users
        .iter()
        .copied()
        .chain(unboxed)
        .filter(|user| user.is("hlfir.declare"));
    for inner in declarations.map(Declare).collect::<Vec<_>>() {
        match Declare::of(clause.variable()) {
            // flang gives all the indices of a `do concurrent` the name of the first.
            Some(outer)
                if outer.unique_name() == inner.unique_name()
                    || scope.is("acc.loop") && clause.is_implicit() =>
            {
                merge(inner, outer)
            }
            // A component has no declaration but this one, which can serve outside as well.
            None if inner.block_symbol().is_none() && acc::is_compute_construct(scope) => {
                let outer = hoist(inner.0, clause.0, scope);
                inner.0.replace_with(&outer.results());
                clause.0.set_operand(0, outer.result());
                clause.result().set_type(outer.result().ty());
            }
            _ => {}
        }
    }
}

fn merge<'e>(inner: Declare<'e>, outer: Declare<'e>) {
    let candidates = outer.0.results();
    for (result, same_place) in inner.0.results().into_iter().zip(&candidates) {
        if let Some(&found) = [same_place]
            .into_iter()
            .chain(&candidates)
            .find(|found| found.ty() == result.ty())
        {
            result.replace_uses(found);
        }
    }
    if inner.0.is_unused() {
        let sources: Vec<Op<'e>> = inner
            .0
            .operands()
            .into_iter()
            .filter_map(Value::definition)
            .collect();
        inner.0.erase();
        for source in sources
            .into_iter()
            .filter(|source| source.is("fir.box_addr") && source.is_unused())
        {
            source.erase();
        }
    }
}

/// Copies `op`, with whatever in `scope` computes its operands, to before `place`.
pub(super) fn hoist<'e>(op: Op<'e>, place: Op<'e>, scope: Op<'e>) -> Op<'e> {
    let mut map = ValueMap::new();
    for operand in op.operands() {
        if let Some(source) = operand
            .definition()
            .filter(|source| source.is_inside(scope))
        {
            map.extend(
                source
                    .results()
                    .into_iter()
                    .zip(hoist(source, place, scope).results()),
            );
        }
    }
    Builder::before(place).clone_op(op, &mut map)
}
