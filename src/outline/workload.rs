//! How much work a launch is, so that the runtime can choose how many gangs to start.

use crate::acc::{Clause, Directive, Loop};
use crate::ir::{Builder, Op, Value, ValueMap};
use crate::{Result, memory};
use std::collections::HashSet;

/// What is known before a launch starts.
#[derive(Default)]
pub(super) struct Workload<'e> {
    /// The iterations of its gang loop, computed on the host.
    pub trip_count: Option<Value<'e>>,
    /// Operations in one iteration, or 0 if unknown.
    pub cost: i64,
}

/// The workload of a launch that is one gang loop. Of any other, nothing is known.
pub(super) fn estimate(launch: Directive<'_>) -> Result<Workload<'_>> {
    let [only] = Loop::outermost_in(launch.0)[..] else {
        return Ok(Workload::default());
    };
    let schedule = only.schedule()?;
    let always_runs = launch.0.body().entry() == Some(only.0.block());
    let limits: Vec<_> = (0..schedule.collapsed)
        .map(|dimension| only.limits(dimension))
        .collect();
    let mut slice = Vec::new();
    let is_computable = limits
        .iter()
        .flatten()
        .all(|&limit| collect_pure(limit, launch.0, &mut slice));
    if schedule.gang != Some(0) || !always_runs || !is_computable {
        return Ok(Workload::default());
    }

    let b = Builder::before(launch.0);
    let mut map = ValueMap::new();
    for op in slice {
        let copy = b.clone_op(op, &mut map);
        if let Some(variable) = unchanged_scalar(op) {
            copy.set_operand(0, variable);
        }
    }
    let trips = limits.into_iter().enumerate().map(|(dimension, limits)| {
        only.trip_count(
            &b,
            dimension,
            limits.map(|limit| map.get(&limit).copied().unwrap_or(limit)),
        )
    });
    Ok(Workload {
        trip_count: trips.reduce(|x, y| b.mul(x, y)),
        cost: cost(only, schedule.collapsed).unwrap_or(0),
    })
}

/// The host's copy of the scalar that `op` loads, if the construct does not write it. It may differ
/// from the device's, which does an estimate no harm.
fn unchanged_scalar(op: Op<'_>) -> Option<Value<'_>> {
    let clause = Clause::defining(op.is("llvm.load").then(|| op.operand(0))?)?;
    let mut accesses = memory::accesses(clause.result()).into_iter();
    let is_unchanged = clause.0.is("acc.copyin") && !accesses.any(|(_, access)| access.may_write());
    (clause.is_scalar() && is_unchanged).then(|| clause.host_variable())
}

/// Appends the operations inside `launch` that compute `value`, unless the host cannot run them.
fn collect_pure<'e>(value: Value<'e>, launch: Op<'e>, slice: &mut Vec<Op<'e>>) -> bool {
    let Some(op) = value.definition().filter(|op| op.is_inside(launch)) else {
        return !value.is_defined_in(launch);
    };
    if !slice.contains(&op) {
        if !op.is_pure() && unchanged_scalar(op).is_none()
            || !op
                .operands()
                .into_iter()
                .all(|operand| collect_pure(operand, launch, slice))
        {
            return false;
        }
        slice.push(op);
    }
    true
}

/// The operations that `found` runs for one point of its first `shared` dimensions.
fn cost(found: Loop<'_>, shared: usize) -> Option<i64> {
    /// A maths function costs about as much as this many instructions.
    const INTRINSIC: i64 = 20;

    let mut total: i64 = 0;
    let mut seen = HashSet::new();
    for block in found.0.body().blocks() {
        seen.insert(block);
        if block.successors().iter().any(|next| seen.contains(next)) {
            return None;
        }
        for op in block.ops() {
            total = total.saturating_add(match op.name() {
                "acc.loop" => cost(Loop(op), 0)?,
                "llvm.call" => return None,
                name if name.starts_with("llvm.mlir.") => 0,
                name if name.starts_with("llvm.intr.") => INTRINSIC,
                _ => 1,
            });
        }
    }
    (shared..found.rank()).try_fold(total, |total, dimension| {
        let [first, limit, step] = found.limits(dimension).map(Value::constant);
        let trips = limit?
            .checked_sub(first?)?
            .checked_div(step?)?
            .saturating_add(1);
        Some(total.saturating_mul(trips.max(1)))
    })
}
