//! An `acc.loop` that has no bounds of its own, but holds an `scf.for`.

use crate::acc::{Group, Loop};
use crate::ir::{Builder, Op};

/// Makes the `scf.for` loops that `found` collapses its own dimensions, as far as they are perfectly
/// nested and their bounds are known before it starts.
pub(super) fn take_bounds_of_scf<'e>(found: Loop<'e>) {
    let [entry] = found.0.body().blocks()[..] else {
        return;
    };
    if found.rank() > 0 || !entry.arguments().is_empty() {
        return;
    }
    for _ in 0..found.deepest_collapse().unwrap_or(1) {
        let [ref before @ .., inner, _] = entry.ops()[..] else {
            return;
        };
        let is_invariant = |op: &Op<'e>| {
            op.is_pure()
                && op
                    .operands()
                    .iter()
                    .all(|operand| operand.definition().is_some() || operand.block() != entry)
        };
        let is_plain =
            inner.is("scf.for") && inner.results().is_empty() && !inner.has("unsignedCmp");
        if !is_plain
            || !before.iter().all(is_invariant)
            || inner
                .operands()
                .iter()
                .any(|limit| entry.arguments().contains(limit))
        {
            return;
        }
        let outside = Builder::before(found.0);
        before.iter().for_each(|&op| outside.take(op));
        for (group, limit) in [Group::Lower, Group::Upper, Group::Step]
            .into_iter()
            .zip(inner.operands())
        {
            found.directive().push(group, limit);
        }
        let body = inner.body().entry_or_new();
        let index = body.arguments()[0];
        index.replace_uses(entry.add_argument(index.ty()));
        let inside = Builder::before(inner);
        body.ops()
            .into_iter()
            .filter(|op| !op.is_terminator())
            .for_each(|op| inside.take(op));
        inner.erase();
        found.exclude_limits();
    }
}
