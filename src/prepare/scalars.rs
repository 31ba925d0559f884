//! The scalars of a loop that is parallel, by a promise or by a proof.
//!
//! One that the gangs share, and that each iteration sets before it reads, is private to the iteration,
//! listed or not: real codes rely on that. One that is only accumulated into is a reduction. One that
//! carries a value between iterations keeps the loop in order.

use super::reductions;
use crate::Result;
use crate::acc::{
    self, Acc, Clause, DataClause, DeviceType, Directive, Group, Loop, NewClause, Recipe,
    RecipeKind, Schedule,
};
use crate::analysis::callee_globals::CalleeGlobals;
use crate::analysis::effects::{self, Access};
use crate::analysis::objects;
use crate::analysis::scalars::{Scalar, Usage, has_no_value};
use crate::emit::Emitter;
use crate::ir::{self, Builder, Llvm, Op, Symbols, Type, Value};
use std::cell::LazyCell;
use std::collections::HashMap;

struct Shared<'e> {
    scalar: Scalar<'e>,
    /// The construct does not list it, so the user need not mean it to be shared.
    is_unlisted: bool,
    /// It is a global that a procedure uses, which would not find a private copy.
    is_named_by_callee: bool,
    /// Nothing reads it after the construct.
    is_temporary: bool,
    /// The loops that get their own copy.
    private_in: Vec<Loop<'e>>,
}

/// The scalars that the gangs of one construct share.
pub(super) struct SharedScalars<'e> {
    construct: Op<'e>,
    all: Vec<Shared<'e>>,
    by_address: HashMap<Value<'e>, usize>,
}

impl<'e> SharedScalars<'e> {
    pub fn of(
        construct: Directive<'e>,
        region: Directive<'e>,
        emitter: &Emitter<'e>,
    ) -> Result<Self> {
        let symbols = &emitter.symbols;
        let callees = LazyCell::new(|| {
            CalleeGlobals::of(construct.0, symbols, |name| {
                emitter.config.is_library_function(name)
            })
        });
        // The kernels of a `kernels` construct share its local variables.
        let mut locals = construct.0.children();
        locals.retain(|op| op.is(Llvm::Alloca) && construct.0.is(Acc::Kernels));
        let addresses = region
            .operands(Group::Data)
            .into_iter()
            .chain(locals.into_iter().map(Op::result));
        let shared = |scalar: Scalar<'e>| {
            let clause = Clause::defining(scalar.address);
            let on_host = clause.map_or(scalar.address, Clause::host_variable);
            let global = objects::variable_global(objects::base_of(on_host), symbols);
            Shared {
                scalar,
                is_unlisted: clause
                    .is_none_or(|own| own.is_implicit() && own.source() != DataClause::CopyIn),
                is_named_by_callee: global.is_some_and(|global| callees.include(global)),
                is_temporary: clause.is_none_or(|own| own.is_implicit() && own.0.is(Acc::Create)),
                private_in: Vec::new(),
            }
        };
        let all: Vec<_> = addresses.filter_map(Scalar::at).map(shared).collect();
        Ok(Self {
            construct: construct.0,
            by_address: all
                .iter()
                .map(|shared| shared.scalar.address)
                .zip(0..)
                .collect(),
            all,
        })
    }

    /// Notes which scalars `parallel` needs its own copy of, or says why it must run in order.
    pub fn examine(&mut self, parallel: Loop<'e>, symbols: &Symbols<'e>) -> Option<String> {
        let mut private = Vec::new();
        for scalar in Scalar::changed_in(parallel) {
            let carries = || {
                Some(format!(
                    "{}; add a 'reduction' or 'private' clause",
                    scalar.carries_message()
                ))
            };
            let Some(&index) = self.by_address.get(&scalar.address) else {
                if is_unlisted_in(scalar, parallel)
                    && scalar.usage_in(parallel.0, symbols) == Usage::Carried
                {
                    return carries();
                }
                continue;
            };
            let shared = &self.all[index];
            let needs_copy = match scalar.usage_in(parallel.0, symbols) {
                Usage::Carried => return carries(),
                Usage::PartlySet if scalar.breaks_promise(parallel, symbols) => return carries(),
                Usage::SetFirst | Usage::SetAlike | Usage::PartlySet => true,
                Usage::Lent => {
                    shared.is_unlisted && shared.is_borrowed(parallel, self.construct, symbols)
                }
                Usage::OnlyRead
                | Usage::Accumulated(_)
                | Usage::Reduced
                | Usage::Atomic
                | Usage::Escapes => false,
            };
            private.extend((needs_copy && !shared.is_named_by_callee).then_some(index));
        }
        (private.into_iter()).for_each(|index| self.all[index].private_in.push(parallel));
        None
    }

    /// Adds the clauses that [`SharedScalars::examine`] found to be needed.
    pub fn privatise(self, emitter: &mut Emitter<'e>) -> Result {
        for shared in self
            .all
            .iter()
            .filter(|shared| !shared.private_in.is_empty())
        {
            let (scalar, loops) = (shared.scalar, &shared.private_in);
            let is_covered = |(op, _): (Op<'e>, Access)| {
                !op.is_inside(self.construct) || loops.iter().any(|found| op.is_inside(found.0))
            };
            let is_scratch = shared.is_temporary
                && effects::accesses(scalar.address)
                    .into_iter()
                    .all(is_covered)
                && !(loops.iter()).any(|found| scalar.is_read_first(found.0, &emitter.symbols));
            let last_value = (!is_scratch)
                .then(|| last_value_recipe(emitter, scalar.ty))
                .transpose()?;
            let (data, is_unset) = (data_of(scalar), shared.is_unset(self.construct));

            for &found in loops {
                let b = Builder::before(found.0);
                let clause = match &last_value {
                    None => {
                        let clause = data.build(&b, Acc::Private);
                        emitter.give_recipe(clause, RecipeKind::Private)?;
                        found.directive().push(Group::Private, clause.result());
                        clause
                    }
                    Some(recipe) => {
                        let clause = data.build(&b, Acc::Reduction);
                        clause.set_recipe(recipe);
                        found.directive().push(Group::Reduction, clause.result());
                        record_writes(scalar, is_unset, (found, clause), &emitter.symbols);
                        clause
                    }
                };
                (scalar.address)
                    .replace_uses_where(clause.result(), |user| user.is_inside(found.0));
            }
        }
        Ok(())
    }
}

impl<'e> Shared<'e> {
    /// Whether `construct` passes it to a procedure before anything has given it a value.
    fn is_unset(&self, construct: Op<'e>) -> bool {
        let mut accesses = effects::accesses(self.scalar.address);
        accesses.retain(|(op, _)| op.is_inside(construct));
        let has = |wanted| accesses.iter().any(|&(_, access)| access == wanted);
        has(Access::Call) && !has(Access::Write) && has_no_value(self.scalar.address)
    }

    /// Whether a call in `found` takes it for scratch space, as far as can be told. An unknown procedure
    /// might update it atomically instead, but cannot be adding to a variable that has no value.
    fn is_borrowed(&self, found: Loop<'e>, construct: Op<'e>, symbols: &Symbols<'e>) -> bool {
        let mut calls = effects::accesses_through_calls(self.scalar.address, symbols);
        calls.retain(|(op, _)| op.is_inside(found.0));
        let has = |wanted| calls.iter().any(|&(_, access)| access == wanted);
        !has(Access::Reduce)
            && !has(Access::Atomic)
            && (has(Access::Write) || self.is_unset(construct))
    }
}

/// Gives the loop `found`, which is to have `schedule`, a reduction for each scalar that it only
/// accumulates into. A gang loop needs none for what is each gang's own, whose sum stays the gang's.
pub(super) fn add_reductions<'e>(
    found: Loop<'e>,
    schedule: Schedule,
    construct: Option<Op<'e>>,
    emitter: &mut Emitter<'e>,
) -> Result {
    if !schedule.has_level() {
        return Ok(());
    }
    let callees = LazyCell::new(|| {
        CalleeGlobals::of(found.0, &emitter.symbols, |name| {
            emitter.config.is_library_function(name)
        })
    });
    let mut needed = Vec::new();
    for scalar in Scalar::changed_in(found) {
        let clause = Clause::defining(scalar.address);
        let has_operator =
            |clause| Recipe::of(clause, &emitter.symbols).is_ok_and(|r| r.operator().is_some());
        let is_partial_result = clause.is_some_and(has_operator);
        if is_partial_result || schedule.gang.is_some() && is_one_gangs(scalar.address, construct) {
            continue;
        }
        let on_host = objects::base_of(clause.map_or(scalar.address, Clause::host_variable));
        let global = objects::variable_global(on_host, &emitter.symbols);
        if let Usage::Accumulated(how) = scalar.usage_in(found.0, &emitter.symbols)
            && !global.is_some_and(|global| callees.include(global))
            && scalar.is_there_in(found)
        {
            needed.push((scalar, how));
        }
    }
    (needed.into_iter()).try_for_each(|(scalar, how)| reductions::add(found, scalar, how, emitter))
}

/// Whether `found` must be dealt to the gangs in their order, to leave a last value. Where another loop
/// of `construct` has a chunk too, the program may rely on both being dealt alike, which comes first.
pub(super) fn needs_gang_order<'e>(
    found: Loop<'e>,
    construct: Op<'e>,
    target: DeviceType,
    symbols: &Symbols<'e>,
) -> bool {
    let keeps_last = |copy| {
        let recipe = Clause::defining(copy).and_then(|clause| Recipe::of(clause, symbols).ok());
        recipe.is_some_and(|recipe| recipe.0.has(acc::LAST_VALUE))
    };
    let is_dealt_alike = |other: Loop<'e>| other != found && other.chunk(target).is_some();
    (found.directive().operands(Group::Reduction).into_iter()).any(keeps_last)
        && !Loop::all_in(construct).into_iter().any(is_dealt_alike)
}

/// Whether other gangs would not see a write at `address`, in a `construct` or else in a routine.
pub(super) fn is_one_gangs<'e>(address: Value<'e>, construct: Option<Op<'e>>) -> bool {
    // The kernels of `kernels` share its variables.
    let is_shared_local = address.defined_by(Llvm::Alloca).is_some_and(|alloca| {
        construct.is_some_and(|op| op.is(Acc::Kernels) && alloca.parent() == Some(op))
    });
    objects::is_storage(address) && !is_shared_local
}

/// Whether `scalar` is firstprivate only for want of a clause, and only `found` reads it.
fn is_unlisted_in<'e>(scalar: Scalar<'e>, found: Loop<'e>) -> bool {
    let is_harmless = |(op, how): (Op<'e>, Access)| how == Access::Write || op.is_inside(found.0);
    (scalar.address.definition()).is_some_and(|op| op.has(acc::UNLISTED))
        && effects::accesses(scalar.address)
            .into_iter()
            .all(is_harmless)
}

/// What a new clause on `scalar` covers.
pub(super) fn data_of(scalar: Scalar<'_>) -> NewClause<'_> {
    let clause = Clause::defining(scalar.address);
    NewClause {
        name: scalar.name(),
        ..NewClause::whole(
            scalar.address,
            clause.map_or(scalar.ty, Clause::variable_type),
        )
    }
}

/// Has `found` note when it writes its `private` copy. Were a call that leaves the value alone to
/// count, its gang would put the old value back over another gang's.
fn record_writes<'e>(
    scalar: Scalar<'e>,
    is_unset: bool,
    (found, private): (Loop<'e>, Clause<'e>),
    symbols: &Symbols<'e>,
) {
    let ty = scalar.ty;
    // What the loop reads, if there was nothing before, its calls must have written.
    let is_read = |(op, access): (Op<'e>, Access)| access == Access::Read && op.is_inside(found.0);
    let is_result = is_unset && effects::accesses(scalar.address).into_iter().any(is_read);
    for (op, is_sure) in scalar.first_writes(found.0, symbols) {
        let op = op
            .parent()
            .filter(|outer| outer.is(Acc::AtomicCapture))
            .unwrap_or(op);
        let before = Builder::before(op);
        let flag = written_flag(&before, ty, private.result());
        if is_sure || is_result {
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
    recipe.set_attribute(acc::LAST_VALUE, recipe.editor().unit());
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
