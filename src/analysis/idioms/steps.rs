//! The operations that take a reduction's variable from its old value to its new one.

use super::operators::{applied_by, order_of};
use crate::Result;
use crate::acc::{Clause, Loop, Operator};
use crate::analysis::effects;
use crate::analysis::objects;
use crate::ir::{Llvm, Op, Value};
use std::collections::HashMap;

/// An operation on the way from a load of the variable to a store.
#[derive(Clone, Copy)]
pub(crate) struct Step<'e> {
    pub op: Op<'e>,
    /// The last of its operands that comes from the variable.
    pub carried: usize,
}

/// The steps of the reduction `clause` that are in parallel loops, in no particular order.
pub(crate) fn parallel_steps(clause: Clause<'_>) -> Result<Vec<Step<'_>>> {
    let mut visited = HashMap::new();
    let mut accesses = effects::accesses(clause.result());
    accesses.retain(|(op, _)| op.is(Llvm::Store));
    for (store, _) in accesses {
        let mut is_parallel = false;
        for found in store.ancestors().filter_map(Loop::of) {
            is_parallel |= found.schedule()?.is_parallel();
        }
        if is_parallel {
            follows_from(store.operand(0), clause.result(), &mut visited);
        }
    }
    let step = |(op, carried): (_, Option<usize>)| carried.map(|carried| Step { op, carried });
    Ok(visited.into_iter().filter_map(step).collect())
}

/// Whether `value` is computed from a load of `variable`. `visited` learns through which operand.
fn follows_from<'e>(
    value: Value<'e>,
    variable: Value<'e>,
    visited: &mut HashMap<Op<'e>, Option<usize>>,
) -> bool {
    let Some(op) = value.definition() else {
        return false;
    };
    if op.is(Llvm::Load) {
        return objects::base_of(op.operand(0)) == variable;
    }
    if let Some(known) = visited.get(&op) {
        return known.is_some();
    }
    let mut carried = None;
    for (index, operand) in op.operands().into_iter().enumerate() {
        if op.is_pure() && follows_from(operand, variable, visited) {
            carried = Some(index);
        }
    }
    visited.insert(op, carried);
    carried.is_some()
}

/// The data that the one operation `op` combines `old` with, if its operator is known.
pub(crate) fn single_step<'e>(op: Op<'e>, old: Value<'e>) -> Option<Value<'e>> {
    let [left, right] = op.operands()[..] else {
        return None;
    };
    let (index, data) = if left == old { (0, right) } else { (1, left) };
    (op.operand(index) == old && data != old && applied_by(op, index).is_some()).then_some(data)
}

/// The operator that `select` applies, if it is `x > y ? x : y` or its like. With a NaN on either
/// side, such a selection gives its last operand.
pub(crate) fn selected_extremum(select: Op<'_>) -> Option<Operator> {
    let [condition, first, second] = select.operands()[..] else {
        return None;
    };
    let compare = condition.definition().filter(|_| select.is(Llvm::Select))?;
    let (holds_if_greater, _) = order_of(compare)?;
    let is_max = match [compare.operand(0), compare.operand(1)] {
        _ if first == second => return None,
        compared if compared == [first, second] => holds_if_greater,
        compared if compared == [second, first] => !holds_if_greater,
        _ => return None,
    };
    Some(if is_max { Operator::Max } else { Operator::Min })
}
