//! Lets LLVM reorder the floating-point operations that lead from a reduction's old value to its new
//! one in a parallel loop. The rest of the loop's arithmetic stays exactly as written.

use crate::Result;
use crate::acc::{Clause, Operator};
use crate::analysis::idioms::{self, Step};
use crate::ir::{Builder, FastMath, Llvm, Op, Type, TypeExt, Value};

/// Marks or rewrites the steps of the reduction `clause`.
pub(super) fn allow(clause: Clause<'_>, operator: Operator) -> Result {
    let steps = idioms::parallel_steps(clause)?;
    let kinds: &[Llvm] = match operator {
        Operator::Add => &[Llvm::FAdd, Llvm::FSub, Llvm::FMulAdd],
        Operator::Multiply => &[Llvm::FMul],
        Operator::Max | Operator::Min => {
            rewrite_extrema(steps, operator);
            return Ok(());
        }
        _ => return Ok(()),
    };
    for step in steps
        .iter()
        .filter(|step| kinds.iter().any(|kind| step.op.is(kind)))
    {
        step.op.allow(FastMath::Reassociate);
    }
    Ok(())
}

/// LLVM vectorises `fmax` and selections only if it may assume that there is no NaN. It needs no
/// such promise for `maximumnum`, which skips a NaN, or for `maximum`, which keeps one.
fn rewrite_extrema<'e>(mut steps: Vec<Step<'e>>, operator: Operator) {
    let (function, keeping, skipping) = match operator {
        Operator::Max => (Llvm::MaxNum, Llvm::Maximum, "llvm.maximumnum"),
        _ => (Llvm::MinNum, Llvm::Minimum, "llvm.minimumnum"),
    };
    let is_selection =
        |step: &Step<'e>| step.carried == 2 && idioms::selected_extremum(step.op) == Some(operator);
    steps.retain(|step| {
        (step.op.is(function) || is_selection(step)) && has_lanes(step.op.result().ty())
    });
    // `x > m ? x : m` skips a NaN in `x`, but unlike `fmax` it keeps one in `m`.
    let keeps_nan = steps.iter().all(is_selection);

    for Step { op, carried } in steps {
        let b = Builder::before(op);
        let flagged = |new: Op<'e>| {
            (op.attribute("fastmathFlags"))
                .inspect(|&flags| new.set_attribute("fastmathFlags", flags));
            new.allow(FastMath::NoSignedZeros);
            new.result()
        };
        let skip_nan = |x: Value<'e>, y| {
            let call = b.op(Llvm::CallIntrinsic).groups(&[&[x, y], &[]]);
            let call = call.parsed("op_bundle_sizes", "array<i32>");
            flagged(
                call.attribute("intrin", b.string(skipping))
                    .results(&[x.ty()])
                    .build(),
            )
        };
        let other = if op.is(function) { 1 - carried } else { 1 };
        let (mut old, mut data) = (op.operand(carried), op.operand(other));
        // C widens a float for `fmax`. Rounding the data instead of the result gives the same.
        if let Some(widening) = old.defined_by(Llvm::FpExt)
            && let [rounding] = op.result().users()[..]
            && rounding.is(Llvm::FpTrunc)
            && rounding.result().ty() == widening.operand(0).ty()
        {
            old = widening.operand(0);
            data = b.cast(Llvm::FpTrunc, data, old.ty());
        }
        let new = if keeps_nan {
            let number = skip_nan(data, operator.identity(&b, old.ty()));
            flagged(
                b.op(keeping)
                    .operands(&[old, number])
                    .results(&[old.ty()])
                    .build(),
            )
        } else {
            skip_nan(old, data)
        };
        op.replace_with(&[b.cast(Llvm::FpExt, new, op.result().ty())]);
    }
}

/// Whether processors have vectors of the floating-point type `ty`.
fn has_lanes(ty: Type<'_>) -> bool {
    ty.integer_width().is_none() && matches!(ty.bit_width(), Some(32 | 64))
}
