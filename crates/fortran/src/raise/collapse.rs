//! flang evaluates the limits of all collapsed loops before the first. Fortran evaluates an inner
//! loop's only if the outer ones have trips, so what could trap there waits for that.

use super::captures::steps_to;
use crate::fir::{Declare, Flag, designate::INDICES};
use acclower::acc::{Acc, Group, Loop};
use acclower::ir::{Builder, Llvm, Op, Value};

/// Guards the limits of each dimension of `nest` but the first.
pub(super) fn guard_inner_limits(nest: Loop<'_>) {
    let b = Builder::before(nest.0);
    // The variables that an outer limit has read, which must therefore exist.
    let mut reached = Vec::new();
    for dimension in 1..nest.rank() {
        let outer = nest.limits(dimension - 1).into_iter().flat_map(steps_of);
        reached.extend(outer.filter_map(|op| variable_read(op).map(|(root, _)| root)));
        let is_reached = || {
            let has_trips = |outer| b.is_nonzero(nest.trip_count(&b, outer, nest.limits(outer)));
            let each = (0..dimension).map(has_trips);
            each.reduce(|all, one| b.binary(Llvm::And, all, one))
                .expect("there is an outer loop")
        };
        let groups = [Group::Lower, Group::Upper, Group::Step];
        for (group, limit) in groups.into_iter().zip(nest.limits(dimension)) {
            let steps = steps_of(limit);
            let guarded = if steps.iter().any(|&op| may_trap(op, &reached)) {
                computed_if(&b, is_reached(), &steps, limit)
            } else if group == Group::Step && limit.constant().is_none() {
                b.select(is_reached(), limit, b.constant(limit.ty(), 1))
            } else {
                continue;
            };
            let mut limits = nest.directive().operands(group);
            limits[dimension] = guarded;
            nest.directive().set_operands(group, &limits);
        }
    }
}

/// The operations that compute `value` and nothing else, in order.
fn steps_of(value: Value<'_>) -> Vec<Op<'_>> {
    let mut steps = Vec::new();
    add_steps(value, &mut steps);
    for step in steps.clone().into_iter().rev() {
        let mut users = step.results().into_iter().flat_map(Value::users);
        // What has no result is the loop, or frees a temporary.
        if users.any(|user| !user.results().is_empty() && !steps.contains(&user)) {
            steps.retain(|&kept| kept != step);
        }
    }
    steps
}

fn add_steps<'e>(value: Value<'e>, steps: &mut Vec<Op<'e>>) {
    let is_new = |op: &Op<'e>| op.operand_count() > 0 && !steps.contains(op);
    if let Some(op) = value.definition().filter(is_new)
        && !op.is("hlfir.declare")
    {
        for operand in op.operands() {
            add_steps(operand, steps);
        }
        steps.push(op);
    }
}

/// The variable that `op` reads, and whether that can fail if the variable has no data.
fn variable_read(op: Op<'_>) -> Option<(Declare<'_>, bool)> {
    if !op.is("fir.load") && !op.is("fir.box_dims") {
        return None;
    }
    let root = Declare(steps_to(op.operand(0)).find(|step| step.is("hlfir.declare"))?);
    let mut steps = steps_to(op.operand(0)).take_while(|&step| step != root.0);
    let follows_pointer = op.is("fir.load") && steps.any(|step| step.is("fir.load"));
    Some((root, follows_pointer || root.is(Flag::Optional)))
}

fn may_trap<'e>(op: Op<'e>, reached: &[Declare<'e>]) -> bool {
    match (op.name(), variable_read(op)) {
        ("arith.divsi" | "arith.remsi", _) => op.operand(1).constant().is_none(),
        ("hlfir.designate", _) => !op.operand_groups()[INDICES].is_empty(),
        (_, Some((root, may_fail))) => may_fail && !reached.contains(&root),
        (name, None) => {
            !name.starts_with("arith.")
                && !["fir.convert", "fir.box_addr", "hlfir.no_reassoc"].contains(&name)
        }
    }
}

/// Moves `steps` under `condition`, and returns `value` if that holds, else 1.
fn computed_if<'e>(
    b: &Builder<'e>,
    condition: Value<'e>,
    steps: &[Op<'e>],
    value: Value<'e>,
) -> Value<'e> {
    let branch = b.op("fir.if").operands(&[condition]).regions(2);
    let branch = branch.results(&[value.ty()]).build();
    let [then, otherwise] =
        [0, 1].map(|index| b.appending_to(branch.regions()[index].append_block(&[])));
    let results = steps.iter().flat_map(|step| step.results());
    let mut clean_ups: Vec<Op<'e>> = results.flat_map(Value::users).collect();
    clean_ups.retain(|user| user.results().is_empty() && !user.is(Acc::Loop));
    for &op in steps.iter().chain(&clean_ups) {
        then.take(op);
    }
    then.op("fir.result").operands(&[value]).build();
    let one = otherwise.constant(value.ty(), 1);
    otherwise.op("fir.result").operands(&[one]).build();
    branch.result()
}
