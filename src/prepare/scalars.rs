//! Scalars that all gangs share, but that a parallel loop writes.
//!
//! One that each iteration writes before it reads is private to the iteration, listed or not: real
//! codes rely on that. One that carries a value between iterations keeps the loop in order.

use crate::Result;
use crate::acc::{Acc, Clause, DataClause, Directive, Group, Loop, NewClause, RecipeKind};
use crate::analysis::effects::{self, Access};
use crate::analysis::liveness;
use crate::analysis::objects;
use crate::analysis::purity::CalleeGlobals;
use crate::emit::Emitter;
use crate::ir::{self, Builder, Llvm, Op, Symbols, Type, TypeExt, Value};
use std::cell::LazyCell;

struct Scalar<'e> {
    data: NewClause<'e>,
    storage: Type<'e>,
    /// The calls that take it for scratch space, as far as can be told.
    borrowers: Vec<Op<'e>>,
    /// It is passed to a procedure before anything has given it a value.
    is_unset: bool,
    /// It is a global that a procedure uses, which would not find a private copy.
    is_named_by_callee: bool,
    /// Nothing reads it after the construct.
    is_temporary: bool,
    accesses: Vec<(Op<'e>, Access)>,
    /// The loops that get their own copy.
    private_in: Vec<Loop<'e>>,
}

/// The shared scalars of one construct.
pub(super) struct SharedScalars<'e>(Vec<Scalar<'e>>);

impl<'e> SharedScalars<'e> {
    pub fn of(
        construct: Directive<'e>,
        region: Directive<'e>,
        emitter: &Emitter<'e>,
    ) -> Result<Self> {
        let symbols = &emitter.symbols;
        let callees = LazyCell::new(|| CalleeGlobals::of(construct.0, symbols, &emitter.config));
        let mut scalars = Vec::new();
        let mut add = |data: NewClause<'e>, storage, is_implicit, is_temporary| {
            let mut accesses = effects::accesses(data.variable);
            accesses.retain(|(op, _)| op.is_inside(construct.0));
            let has = |wanted| accesses.iter().any(|&(_, access)| access == wanted);
            let is_unset = has(Access::Call) && !has(Access::Write) && has_no_value(data.variable);
            // A variable that the user listed is meant to be shared.
            let borrowers = match is_implicit {
                true => borrowers(data.variable, is_unset, symbols),
                false => Vec::new(),
            };
            let global =
                objects::variable_global(objects::base_of(on_host(data.variable)), symbols);
            scalars.push(Scalar {
                is_named_by_callee: global.is_some_and(|global| callees.include(global)),
                data,
                storage,
                borrowers,
                is_unset,
                is_temporary,
                accesses,
                private_in: Vec::new(),
            });
        };
        for clause in region
            .clauses(Group::Data)?
            .into_iter()
            .filter(|clause| clause.is_scalar())
        {
            let data = NewClause {
                variable: clause.result(),
                ..clause.to_new()
            };
            let is_copied_back = clause.source() != DataClause::CopyIn;
            let is_implicit = clause.is_implicit();
            add(
                data,
                clause.storage_type()?,
                is_implicit && is_copied_back,
                is_implicit && clause.0.is(Acc::Create),
            );
        }
        // The kernels of a `kernels` construct share its local variables.
        let locals = construct
            .0
            .children()
            .into_iter()
            .filter(|op| op.is(Llvm::Alloca) && construct.0.is(Acc::Kernels));
        for alloca in locals {
            if let Some((ty, 1)) = ir::fixed_allocation(alloca).filter(|(ty, _)| ty.is_scalar()) {
                add(NewClause::whole(alloca.result(), ty), ty, true, true);
            }
        }
        Ok(Self(scalars))
    }

    /// Notes which scalars `parallel` needs its own copy of, or says why it must run in order.
    pub fn examine(&mut self, parallel: Loop<'e>) -> Option<String> {
        let mut private = Vec::new();
        for scalar in &mut self.0 {
            let inside = scalar
                .accesses
                .iter()
                .filter(|(op, _)| op.is_inside(parallel.0));
            let inside: Vec<Access> = inside.map(|&(_, access)| access).collect();
            let has = |access| inside.contains(&access);
            let is_read = has(Access::Read) || has(Access::Reduce);
            if has(Access::Atomic) || has(Access::Escape) {
                continue;
            }
            if has(Access::Write) && is_read && scalar.is_read_first(parallel) {
                let name = scalar
                    .data
                    .name
                    .as_ref()
                    .map_or("a scalar".into(), |name| format!("'{name}'"));
                return Some(format!(
                    "{name} carries a value from one iteration to the next; add a 'reduction' or 'private' clause"
                ));
            }
            let is_lent = scalar
                .borrowers
                .iter()
                .any(|call| call.is_inside(parallel.0))
                && !has(Access::Reduce);
            if (has(Access::Write) || is_lent) && !scalar.is_named_by_callee {
                private.push(scalar);
            }
        }
        private
            .into_iter()
            .for_each(|scalar| scalar.private_in.push(parallel));
        None
    }

    /// Adds the clauses that [`SharedScalars::examine`] found to be needed.
    pub fn privatise(self, emitter: &mut Emitter<'e>) -> Result {
        for scalar in self.0.iter().filter(|scalar| !scalar.private_in.is_empty()) {
            let is_covered = |&(op, _): &(Op<'e>, Access)| {
                scalar.private_in.iter().any(|found| op.is_inside(found.0))
            };
            let is_scratch = scalar.is_temporary
                && scalar.accesses.iter().all(is_covered)
                && !scalar
                    .private_in
                    .iter()
                    .any(|&found| scalar.is_read_first(found));
            let last_value = (!is_scratch)
                .then(|| last_value_recipe(emitter, scalar.storage))
                .transpose()?;

            for &found in &scalar.private_in {
                let b = Builder::before(found.0);
                let clause = match &last_value {
                    None => {
                        let clause = scalar.data.build(&b, Acc::Private);
                        emitter.give_recipe(clause, RecipeKind::Private)?;
                        found.directive().push(Group::Private, clause.result());
                        clause
                    }
                    Some(recipe) => {
                        let clause = scalar.data.build(&b, Acc::Reduction);
                        clause.0.set_attribute("recipe", b.symbol(recipe));
                        found.directive().push(Group::Reduction, clause.result());
                        scalar.record_writes(found, clause, &emitter.symbols);
                        clause
                    }
                };
                scalar
                    .data
                    .variable
                    .replace_uses_where(clause.result(), |user| user.is_inside(found.0));
            }
        }
        Ok(())
    }
}

impl<'e> Scalar<'e> {
    fn is_read_first(&self, found: Loop<'e>) -> bool {
        liveness::is_read_before_written(found.0, self.data.variable, self.storage)
    }

    /// Has `found` note when it writes its `private` copy. Were a call that leaves the value alone to
    /// count, its gang would put the old value back over another gang's.
    fn record_writes(&self, found: Loop<'e>, private: Clause<'e>, symbols: &Symbols<'e>) {
        let (variable, ty) = (self.data.variable, self.storage);
        let mut inside = self.accesses.clone();
        inside.retain(|(op, _)| op.is_inside(found.0));
        // What the loop reads, if there was nothing before, its calls must have written.
        let is_result = self.is_unset && inside.iter().any(|&(_, access)| access == Access::Read);
        for (op, access) in inside.into_iter().filter(|(_, access)| access.may_write()) {
            let before = Builder::before(op);
            let flag = written_flag(&before, ty, private.result());
            if access != Access::Call
                || is_result
                || liveness::always_writes(op, variable, ty, symbols)
            {
                before.store(before.bool(true), flag);
                continue;
            }
            let after = Builder::after(op);
            let [old, new] = [&before, &after].map(|b| ir::bits_at(b, private.result(), ty));
            let is_changed = ir::differ(&after, &old, &new);
            let is_written = after.load(after.int(1), flag);
            after.store(after.binary(Llvm::Or, is_written, is_changed), flag);
        }
    }
}

/// The calls that write `variable`, unless one does so atomically. An unknown procedure might do
/// either, but cannot be adding to a variable that has no value.
fn borrowers<'e>(variable: Value<'e>, is_unset: bool, symbols: &Symbols<'e>) -> Vec<Op<'e>> {
    let mut calls = effects::accesses_through_calls(variable, symbols);
    calls.retain(|(op, _)| op.is(Llvm::Call));
    if calls.iter().any(|&(_, access)| access == Access::Atomic) {
        return Vec::new();
    }
    calls.retain(|&(_, access)| access == Access::Write || access == Access::Call && is_unset);
    calls.into_iter().map(|(call, _)| call).collect()
}

fn on_host(variable: Value<'_>) -> Value<'_> {
    Clause::defining(variable).map_or(variable, Clause::host_variable)
}

/// Whether `variable` is a local that nothing sets, on the host or in any construct, but loops
/// that take it for scratch space: innermost ones, and callers whose inner loops only read it.
fn has_no_value(variable: Value<'_>) -> bool {
    fn is_never_set<'e>(address: Value<'e>) -> bool {
        let accesses = effects::accesses(address);
        let is_only_read_in = |inner: &Loop<'e>| {
            let mut inside = accesses.iter().filter(|(op, _)| op.is_inside(inner.0));
            inside.all(|&(_, access)| access == Access::Read)
        };
        accesses.iter().all(|&(op, access)| match Clause::of(op) {
            Some(clause) if clause.is_privatising() => clause.is_implicit(),
            Some(clause) => clause.is_implicit() && is_never_set(clause.result()),
            None if matches!(access, Access::Call | Access::Write) => {
                let around = op.ancestors().find(|outer| outer.is(Acc::Loop));
                around.is_some_and(|found| {
                    let inner = Loop::outermost_in(found);
                    inner.is_empty() || access == Access::Call && inner.iter().all(is_only_read_in)
                })
            }
            None => access == Access::Read,
        })
    }
    let host = on_host(variable);
    host.defined_by(Llvm::Alloca).is_some() && is_never_set(host)
}

fn with_flag<'e>(b: &Builder<'e>, ty: Type<'e>) -> Type<'e> {
    b.structure(&[ty, b.int(1)])
}

fn written_flag<'e>(b: &Builder<'e>, ty: Type<'e>, private: Value<'e>) -> Value<'e> {
    b.field(with_flag(b, ty), private, &[1])
}

/// A reduction whose result is the last value written. Gangs combine in order, so that is the value
/// that the loop would leave if it ran in order.
fn last_value_recipe<'e>(emitter: &mut Emitter<'e>, ty: Type<'e>) -> Result<String> {
    let (name, recipe) = emitter.empty_recipe(Acc::ReductionRecipe, "last_value", None);
    recipe.set_attribute(crate::acc::LAST_VALUE, recipe.editor().unit());
    let ptr = recipe.editor().ptr();

    let init = recipe.regions()[0].append_block(&[ptr]);
    let b = Builder::at_end(init);
    let private = b.alloca(with_flag(&b, ty));
    b.store(b.load(ty, init.arguments()[0]), private);
    b.store(b.bool(false), written_flag(&b, ty, private));
    b.op(Acc::Yield).operands(&[private]).build();

    let combiner = recipe.regions()[1].append_block(&[ptr, ptr]);
    let [original, private] = [0, 1].map(|index| combiner.arguments()[index]);
    let b = Builder::at_end(combiner);
    let is_new = b.load(b.int(1), written_flag(&b, ty, private));
    b.guard(Some(is_new), |b| {
        b.store(b.load(ty, private), original);
        Ok(())
    })?;
    b.op(Acc::Yield).operands(&[original]).build();
    Ok(name)
}
