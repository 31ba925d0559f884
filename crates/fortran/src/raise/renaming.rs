//! flang declares a variable again for each clause that names it, and then uses either declaration.
//! This leaves one, so that a variable's uses can be found.

use crate::fir::{Declare, FirType, Trait};
use acclower::Result;
use acclower::acc::{self, Acc, Clause, Directive, Group};
use acclower::ir::{Builder, Op, Value, ValueMap};

/// Makes the code under the clauses of `op` use the variables that they name. Returns the
/// declarations of the components that its data clauses name.
pub(super) fn undo(op: Op<'_>) -> Result<Vec<Declare<'_>>> {
    let mut components = Vec::new();
    if op.is(Acc::Cache) {
        undo_clause(Clause(op), op.block().parent());
        Clause(op).drop_as_hint();
    } else if op.is(Acc::Loop) || op.is(Acc::Data) || acc::is_compute_construct(op) {
        let directive = Directive(op);
        for group in [Group::Private, Group::FirstPrivate] {
            for clause in directive.clauses(group)? {
                name_each_member(directive, group, clause);
            }
        }
        for clause in directive.clauses(Group::Data)? {
            components.extend(undo_clause(clause, op));
        }
        for clause in directive.privatising_clauses()? {
            undo_clause(clause, op);
        }
    }
    Ok(components)
}

/// Replaces a privatising clause on a common block by one on each of its variables.
fn name_each_member<'e>(directive: Directive<'e>, group: Group, clause: Clause<'e>) {
    let mut members = clause.result().users();
    members.retain(|user| user.is("hlfir.declare") && Declare(*user).memory() != clause.result());
    if members.is_empty() {
        return;
    }
    members.sort_by_key(|&member| Declare(member).unique_name());
    let outside = directive.0.function().map(Op::children).unwrap_or_default();
    for inner in members.into_iter().map(Declare) {
        let is_same = |op: &&Op<'e>| op.text("uniq_name") == Some(inner.unique_name());
        let Some(outer) = outside.iter().rev().find(is_same).map(|&op| Declare(op)) else {
            return;
        };
        let b = Builder::before(clause.0);
        let own = Clause(b.clone_op(clause.0, &mut ValueMap::new()));
        own.0.set_operand(0, outer.0.result());
        own.set_name(&outer.name());
        own.result().set_type(outer.0.result().ty());
        directive.push(group, own.result());
        merge(inner, outer);
    }
    directive.remove(group, clause.result());
    clause.erase_if_unused();
}

/// Returns the declaration of the component that `clause` names, if it has made one.
fn undo_clause<'e>(clause: Clause<'e>, scope: Op<'e>) -> Option<Declare<'e>> {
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
    // flang goes between these and their addresses by conversions that are invalid.
    let unboxed = clause
        .variable()
        .defined_by("fir.box_addr")
        .map(|op| op.operand(0));
    let string = Some(clause.variable()).filter(|&variable| is_string(variable));
    if let Some(declared) = unboxed.or(string).and_then(Declare::of) {
        clause.0.set_operand(0, declared.raw());
        clause.result().set_type(declared.raw().ty());
    }
    let mut users = clause.result().users();
    users.retain(|user| user.is_inside(scope));
    clause
        .result()
        .replace_uses_where(clause.variable(), |user| user.is_inside(scope));

    let unboxed = users
        .iter()
        .filter(|user| user.is("fir.box_addr") || user.is("fir.convert"))
        .flat_map(|user| user.result().users());
    let declarations = users
        .iter()
        .copied()
        .chain(unboxed)
        .filter(|user| user.is("hlfir.declare"));
    let mut component = None;
    for inner in declarations.map(Declare).collect::<Vec<_>>() {
        match Declare::of(clause.variable()) {
            // flang gives all the indices of a `do concurrent` the name of the first.
            Some(outer)
                if outer.unique_name() == inner.unique_name()
                    || scope.is(Acc::Loop) && clause.is_implicit() =>
            {
                merge(inner, outer)
            }
            // A component has no declaration but this one, which can serve outside as well.
            None if inner.block_symbol().is_none() && !scope.is(Acc::Data) => {
                let outer = hoist(inner.0, clause.0, scope);
                inner.0.replace_with(&outer.results());
                clause.0.set_operand(0, outer.result());
                clause.result().set_type(outer.result().ty());
                component = Some(Declare(outer));
            }
            _ => {}
        }
    }
    component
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
    erase_with_sources(inner.0);
}

fn is_string(variable: Value<'_>) -> bool {
    variable.ty().has(Trait::StringWithLength)
}

/// Erases an unused declaration, with the steps that led to its memory.
fn erase_with_sources(op: Op<'_>) {
    if op.is_unused() {
        let source = op.operand(0).definition();
        op.erase();
        let steps = ["fir.box_addr", "fir.convert", "fir.coordinate_of"];
        if let Some(step) = source.filter(|source| steps.contains(&source.name())) {
            erase_with_sources(step);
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
