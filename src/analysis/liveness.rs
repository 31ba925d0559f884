//! Whether the value in a variable is needed.

use super::effects::Access;
use super::purity::entry_of_callee;
use crate::ir::{Llvm, Op, Symbols, Type, Use, Value};
use std::collections::HashSet;

/// Whether the regions of `op` might read the `ty` at `pointer` before they have written it.
pub fn is_read_before_written<'e>(op: Op<'e>, pointer: Value<'e>, ty: Type<'e>) -> bool {
    let reads = |op: Op<'e>| {
        let mut operands = op.operands().into_iter().enumerate();
        operands.any(|(index, operand)| {
            let ignores_value =
                || matches!(Access::of(Use { op, index }), Access::None | Access::Write);
            operand == pointer && !ignores_value()
        })
    };
    meets_before_written(op, pointer, ty, reads)
}

/// Whether `call` is of a function in this module that cannot return before it has written the `ty`
/// at `pointer`.
pub fn always_writes<'e>(
    call: Op<'e>,
    pointer: Value<'e>,
    ty: Type<'e>,
    symbols: &Symbols<'e>,
) -> bool {
    let Some(entry) = entry_of_callee(call, symbols) else {
        return false;
    };
    let returns = |op: Op<'e>| op.is(Llvm::Return);
    let mut pairs = call.operands().into_iter().zip(entry.arguments());
    pairs.any(|(argument, parameter)| {
        argument == pointer && !meets_before_written(entry.parent(), parameter, ty, returns)
    })
}

/// Whether the regions of `op` might run a `wanted` operation before they have written the `ty` at
/// `pointer`.
fn meets_before_written<'e>(
    op: Op<'e>,
    pointer: Value<'e>,
    ty: Type<'e>,
    wanted: impl Fn(Op<'e>) -> bool,
) -> bool {
    let overwrites =
        |op: Op<'e>| op.is(Llvm::Store) && op.operand(1) == pointer && op.operand(0).ty() == ty;

    let mut pending: Vec<_> = op
        .regions()
        .into_iter()
        .filter_map(|region| region.entry())
        .collect();
    let mut seen = HashSet::new();
    'blocks: while let Some(block) = pending.pop() {
        for op in block.ops() {
            if overwrites(op) {
                continue 'blocks;
            } else if wanted(op) {
                return true;
            }
            // A nested region may not run, so what it writes does not count afterwards.
            pending.extend(op.regions().into_iter().filter_map(|region| region.entry()));
        }
        pending.extend(
            block
                .successors()
                .into_iter()
                .filter(|&next| seen.insert(next)),
        );
    }
    false
}
