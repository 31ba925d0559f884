//! Adds the reductions that were inferred. Decides where each loop's reductions into shared variables
//! are combined, and what a NaN does.

use super::{scalars, selections};
use crate::Result;
use crate::acc::{self, Acc, Clause, Directive, Group, Loop, Operator, Recipe, RecipeKind};
use crate::analysis::effects::{self, Access};
use crate::analysis::idioms::{self, Accumulation, Step};
use crate::analysis::objects;
use crate::analysis::scalars::Scalar;
use crate::emit::Emitter;
use crate::ir::{Builder, Compare, Llvm, Op, Symbols, Type, TypeExt, Value, ValueMap};

/// Gives `found` a `reduction` clause on a `scalar` that it only accumulates into.
pub(super) fn add<'e>(
    found: Loop<'e>,
    scalar: Scalar<'e>,
    how: Accumulation,
    emitter: &mut Emitter<'e>,
) -> Result {
    let (b, mut data) = (Builder::before(found.0), scalars::data_of(scalar));
    data.ty = match (idioms::part_type(scalar.ty), scalar.ty.integer_width()) {
        (Some(part), _) => b.ty(&format!("complex<{part}>")),
        (_, Some(bits)) if how.is_unsigned => b.ty(&format!("ui{bits}")),
        _ => scalar.ty,
    };
    let clause = data.build(&b, Acc::Reduction);
    let special = match how.operator {
        _ if how.keeps_nan => Some(nan_keeping_recipe(emitter, how.operator, scalar.ty)),
        Operator::And | Operator::Or | Operator::Equivalent | Operator::NotEquivalent
            if scalar.ty.integer_width() > Some(1) =>
        {
            Some(truth_keeping_recipe(emitter, how.operator, scalar.ty))
        }
        _ => None,
    };
    match special {
        Some(recipe) => clause.set_recipe(&recipe),
        None => emitter.give_recipe(clause, RecipeKind::Reduction(how.operator))?,
    }
    found.directive().privatise(Group::Reduction, clause);
    Ok(())
}

/// A maximum or minimum of `ty`s that is NaN if any of them is.
fn nan_keeping_recipe<'e>(emitter: &mut Emitter<'e>, operator: Operator, ty: Type<'e>) -> String {
    let kind = match operator {
        Operator::Max => Llvm::Maximum,
        _ => Llvm::Minimum,
    };
    scalar_recipe(
        emitter,
        ("reduction.nan", operator, ty),
        |b, _| operator.identity(b, ty),
        |b, original, private| b.binary(kind, original, private),
    )
}

/// A logical reduction that leaves a true value such as 5 as it is, if no iteration assigns one.
///
/// An assignment gives 0 or 1. So each copy starts as such a value, and counts for nothing while it
/// holds it. A copy that is only negated can then start as true, and be false if that changed it.
fn truth_keeping_recipe<'e>(emitter: &mut Emitter<'e>, operator: Operator, ty: Type<'e>) -> String {
    let combining = match operator {
        Operator::NotEquivalent => Operator::Equivalent,
        other => other,
    };
    let is_unassigned =
        |b: &Builder<'e>, value| b.compare(value, Compare::UnsignedGreater, b.constant(ty, 1));
    scalar_recipe(
        emitter,
        ("reduction.truth", operator, ty),
        |b, address| {
            let original = b.load(ty, address);
            let identity = combining.identity(b, ty);
            b.select(is_unassigned(b, original), original, identity)
        },
        |b, original, private| {
            let combined = combining.combine(b, ty, original, private);
            b.select(is_unassigned(b, private), original, combined)
        },
    )
}

/// Adds a reduction's recipe for one `ty`, and returns its name. `start` is given the original's
/// address, and `combine` the values of the original and of a copy.
fn scalar_recipe<'e>(
    emitter: &mut Emitter<'e>,
    (stem, operator, ty): (&str, Operator, Type<'e>),
    start: impl Fn(&Builder<'e>, Value<'e>) -> Value<'e>,
    combine: impl Fn(&Builder<'e>, Value<'e>, Value<'e>) -> Value<'e>,
) -> String {
    let (name, recipe) = emitter.empty_recipe(Acc::ReductionRecipe, stem, Some(operator));
    let ptr = recipe.editor().ptr();
    let b = Builder::at_end(recipe.regions()[0].append_block(&[ptr]));
    let private = b.alloca(ty);
    b.store(start(&b, b.block().arguments()[0]), private);
    b.op(Acc::Yield).operands(&[private]).build();

    let b = Builder::at_end(recipe.regions()[1].append_block(&[ptr, ptr]));
    let [original, private] = [0, 1].map(|index| b.block().arguments()[index]);
    let combined = combine(&b, b.load(ty, original), b.load(ty, private));
    b.store(combined, original);
    b.op(Acc::Yield).operands(&[original]).build();
    name
}

/// Where the kernel touches a shared variable only to reduce into it, each gang keeps one partial
/// result for the whole kernel. Those are combined in the gangs' order, and so reproducibly.
pub(super) fn place(launch: Directive<'_>) -> Result {
    let gangs = launch.operands(Group::NumGangs);
    let has_one_gang = !gangs.is_empty() && gangs.iter().all(|count| count.constant() == Some(1));
    for found in Loop::all_in(launch.0) {
        let schedule = found.schedule()?;
        for clause in found.directive().clauses(Group::Reduction)? {
            if has_one_gang && !schedule.is_parallel() && !holds_parallel_loop(found)?
                || found.rank() == 0 && has_one_writer(found, clause, launch, has_one_gang)
            {
                // With nothing in parallel, the result is exactly that of the serial program.
                found.directive().dissolve(|other| other == clause)?;
            } else if is_only_reduced(clause, launch) {
                let partial = Builder::before(launch.0)
                    .clone_op(clause.0, &mut ValueMap::new())
                    .result();
                launch.push(Group::Reduction, partial);
                clause
                    .variable()
                    .replace_uses_where(partial, |user| user.is_inside(launch.0));
            }
        }
    }
    Ok(())
}

/// A reduction of `found` into a variable that is already its gang's own in `scope` needs no copy.
pub(super) fn keep_in_place<'e>(found: Loop<'e>, scope: Op<'e>) -> Result {
    for clause in found.directive().clauses(Group::Reduction)? {
        if objects::is_private_or_null(clause.variable(), scope) {
            clause.set_copying(acc::Copying::None);
        }
    }
    Ok(())
}

/// Makes the maxima and minima that `top` or a loop in it reduces selections, which skip a NaN in
/// the data.
///
/// `m > x ? m : x`, which is also flang's `max(m, x)`, forgets all that came before a NaN. What is
/// left would depend on how the iterations were shared out.
pub(super) fn skip_nans<'e>(top: Directive<'e>, symbols: &Symbols<'e>) -> Result {
    let loops = Loop::all_in(top.0).into_iter().map(Loop::directive);
    for directive in loops.chain([top]) {
        for clause in directive.clauses(Group::Reduction)? {
            let operator = Recipe::of(clause, symbols)?.operator();
            let name = match operator {
                Some(Operator::Max) => Llvm::MaxNum,
                Some(Operator::Min) => Llvm::MinNum,
                _ => continue,
            };
            selections::make(clause, directive.0, symbols);
            let mut steps = idioms::parallel_steps(clause)?;
            steps.retain(|&Step { op, carried }| {
                carried == 1 && idioms::selected_extremum(op) == operator
            });
            for Step { op, .. } in steps {
                if let Some(compare) = op.operand(0).defined_by(Llvm::FCmp) {
                    let b = Builder::before(op);
                    op.replace_with(&[b.binary(name, op.operand(1), op.operand(2))]);
                    compare.erase_if_dead();
                }
            }
        }
    }
    Ok(())
}

/// Whether nothing else can be writing the variable of `clause` while `found` runs in order. A loop
/// that holds its own control flow may read that variable for its limit, which a copy would not have.
fn has_one_writer<'e>(
    found: Loop<'e>,
    clause: Clause<'e>,
    launch: Directive<'e>,
    has_one_gang: bool,
) -> bool {
    let is_parallel =
        |op| Loop::of(op).is_some_and(|other| other.schedule().is_ok_and(|s| s.is_parallel()));
    let is_shared_inside = (effects::accesses(clause.result()).into_iter())
        .any(|(op, _)| (op.ancestors().take_while(|&outer| outer != found.0)).any(is_parallel));
    let variable = objects::base_of(clause.variable());
    let is_private = objects::is_private(variable, launch.0);
    let is_alone = match found.0.ancestors().find(|&outer| is_parallel(outer)) {
        Some(outer) => {
            is_private && (variable.is_defined_in(outer) || outer.operands().contains(&variable))
        }
        None => is_private || has_one_gang || found.0.has(acc::FIRST_GANG_ONLY),
    };
    is_alone && !is_shared_inside
}

fn holds_parallel_loop(outer: Loop<'_>) -> Result<bool> {
    Loop::all_in(outer.0)
        .into_iter()
        .try_fold(false, |found, inner| {
            Ok(found || inner.schedule()?.is_parallel())
        })
}

fn is_only_reduced<'e>(clause: Clause<'e>, launch: Directive<'e>) -> bool {
    let variable = clause.variable();
    let is_known_at_start = !clause
        .0
        .operands()
        .iter()
        .any(|operand| operand.is_defined_in(launch.0));
    let is_alike = |other: Op<'e>| {
        other.operands() == clause.0.operands() && Clause(other).shares_recipe(clause)
    };
    let mut accesses = effects::accesses(variable)
        .into_iter()
        .filter(|(op, _)| op.is_inside(launch.0));
    is_known_at_start
        && !objects::is_private(variable, launch.0)
        && accesses.all(|(op, access)| access == Access::Reduce && is_alike(op))
}
