//! The two simplifications that the stages need. MLIR's canonicaliser would change `acc` operations.

use crate::ir::{AttributeExt, Llvm, Op, Value};

const CAST: &str = "builtin.unrealized_conversion_cast";

/// Removes the casts in `root` that are unused or lead back to the type they came from.
pub fn cancel_casts(root: Op<'_>) {
    let mut casts = root.descendants();
    casts.retain(|op| op.is(CAST) && op.operand_count() == 1 && op.results().len() == 1);
    for &cast in &casts {
        let source = |value: &Value<'_>| {
            value
                .defined_by(CAST)
                .is_some_and(|op| op.operand_count() == 1)
        };
        let mut value = cast.operand(0);
        while value.ty() != cast.result().ty() && source(&value) {
            value = value.definition().map_or(value, |op| op.operand(0));
        }
        if value.ty() == cast.result().ty() {
            cast.result().replace_uses(value);
        }
    }
    casts.into_iter().rev().for_each(Op::erase_if_dead);
}

/// Replaces each part that is taken out of an aggregate by the value that was put in. An address
/// that went through a memref's descriptor can then be followed.
pub fn forward_aggregate_parts(function: Op<'_>) {
    let position = |op: Op<'_>| {
        op.attribute("position")
            .map(|path| path.integers())
            .unwrap_or_default()
    };
    let ops = function.descendants();
    for &extraction in ops.iter().filter(|op| op.is(Llvm::ExtractValue)) {
        let wanted = position(extraction);
        let mut aggregate = extraction.operand(0);
        while let Some(insertion) = aggregate.defined_by(Llvm::InsertValue) {
            let found = position(insertion);
            if found == wanted {
                extraction.result().replace_uses(insertion.operand(1));
            }
            if found.iter().zip(&wanted).all(|(x, y)| x == y) {
                break;
            }
            aggregate = insertion.operand(0);
        }
    }
    ops.into_iter()
        .rev()
        .filter(|op| op.is(Llvm::ExtractValue) || op.is(Llvm::InsertValue))
        .for_each(Op::erase_if_dead);
}
