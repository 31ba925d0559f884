//! Repairs `collapse(force:)`. flang adds the last loop to the collapsed space, yet also leaves it in
//! the body, where each of its iterations would run it whole.

use super::private::dimension_of;
use acclower::Result;
use acclower::acc::{DeviceType, Group, Loop, Schedule};
use acclower::ir::Builder;

/// Gives one trip to each dimension of `outer` that a loop in its body runs by itself.
pub(super) fn undo_repetition(outer: Loop<'_>) -> Result {
    if outer.rank() < 2 {
        return Ok(());
    }
    for inner in Loop::outermost_in(outer.0) {
        let mut indices = inner.directive().clauses(Group::Private)?;
        indices.retain(|clause| clause.is_implicit());
        let mut variables = indices.iter().map(|clause| clause.variable());
        let Some(dimension) = variables.find_map(|index| dimension_of(outer, index)) else {
            continue;
        };
        for group in [Group::Lower, Group::Upper, Group::Step] {
            let mut limits = outer.directive().operands(group);
            limits[dimension] = Builder::before(outer.0).constant(limits[dimension].ty(), 1);
            outer.directive().set_operands(group, &limits);
        }
        let asked = outer.requested(DeviceType::Unqualified)?;
        if asked.is_parallel() && asked.collapsed > dimension && inner.rank() > 0 {
            inner.set_schedule(Schedule {
                independence: asked.independence,
                ..inner.requested(DeviceType::Unqualified)?
            });
        }
    }
    Ok(())
}
