//! A call of libm that may set `errno` cannot be vectorised or moved, and a kernel has no `errno`.

use acclower::analysis::purity::{NO_EFFECTS, is_pure_external_call};
use acclower::ir::{Builder, Op, TypeExt};

/// The operations that are named after libm's functions.
#[rustfmt::skip]
const INTRINSICS: [&str; 18] = [
    "llvm.intr.sqrt", "llvm.intr.pow", "llvm.intr.exp", "llvm.intr.exp2", "llvm.intr.exp10",
    "llvm.intr.log", "llvm.intr.log2", "llvm.intr.log10", "llvm.intr.sin", "llvm.intr.cos",
    "llvm.intr.tan", "llvm.intr.asin", "llvm.intr.acos", "llvm.intr.atan", "llvm.intr.atan2",
    "llvm.intr.sinh", "llvm.intr.cosh", "llvm.intr.tanh",
];

pub fn is_defined(function: Op<'_>) -> bool {
    function
        .regions()
        .first()
        .is_some_and(|body| body.entry().is_some())
}

/// The callee's name, without the `f` of a function of floats.
fn stem(call: Op<'_>) -> Option<String> {
    let (name, arguments) = (call.text("callee")?, call.operands());
    if arguments.iter().any(|value| value.ty().is_pointer()) {
        return None;
    }
    let has_doubles = arguments
        .iter()
        .any(|value| value.ty() == call.editor().ty("f64"));
    Some(if has_doubles {
        name
    } else {
        name.strip_suffix('f')?.into()
    })
}

fn intrinsic(stem: &str) -> Option<&'static str> {
    INTRINSICS
        .into_iter()
        .find(|name| name.strip_prefix("llvm.intr.") == Some(stem))
}

/// Lets a call in a kernel leave `errno` unset.
pub fn make_pure(call: Op<'_>) {
    let (b, arguments) = (Builder::before(call), call.operands());
    let is_uniform = |result: &acclower::ir::Value<'_>| {
        let count = if stem(call).is_some_and(|name| name == "pow" || name == "atan2") {
            2
        } else {
            1
        };
        arguments.len() == count && arguments.iter().all(|value| value.ty() == result.ty())
    };
    let name = stem(call).and_then(|name| intrinsic(&name));
    match name.zip(call.results().pop().filter(is_uniform)) {
        Some((name, result)) => {
            let op = b
                .op(name)
                .operands(&arguments)
                .results(&[result.ty()])
                .build();
            if let Some(flags) = call.attribute("fastmathFlags") {
                op.set_attribute("fastmathFlags", flags);
            }
            call.replace_with(&op.results());
        }
        None if is_pure_external_call(call) => {
            call.set_attribute("memory_effects", b.attribute(NO_EFFECTS));
            call.set_attribute("will_return", b.unit());
        }
        None => {}
    }
}
