//! Scalars that may be absent, such as Fortran's optional arguments.
//!
//! A front end describes a stand-in where such a scalar is absent, and the region uses
//! `select(is_present, address, null)`. That would hide from every analysis what is done with it.
//! Since the address is always good, `if (p != null) *p += x` can be `if (is_present) *address += x`.

use crate::acc::Clause;
use crate::analysis::effects::Access;
use crate::ir::{Compare, Llvm, Op, Use, Value};

/// Whether the scalar that is `described` is present, if a stand-in on the stack is there when it is not.
pub(super) fn presence(described: Clause<'_>) -> Option<Value<'_>> {
    let choice = described.host_variable().defined_by(Llvm::Select)?;
    (described.is_scalar() && choice.operand(2).defined_by(Llvm::Alloca).is_some())
        .then(|| choice.operand(0))
}

/// Has the region use a `described` scalar directly, if it only loads, stores and asks for presence.
pub(super) fn expose(described: Clause<'_>) {
    let (Some(is_present), address) = (presence(described), described.result()) else {
        return;
    };
    for choice in address.users() {
        let is_guard = choice.is(Llvm::Select)
            && choice.operands()[..2] == [is_present, address]
            && choice.operand(2).defined_by(Llvm::Zero).is_some();
        if !is_guard || !choice.result().uses().into_iter().all(needs_no_null) {
            continue;
        }
        for cast in choice.result().users() {
            if cast.is(Llvm::PtrToInt) {
                (cast.result().users().into_iter())
                    .for_each(|test| test.replace_with(&[is_present]));
                cast.erase();
            }
        }
        choice.replace_with(&[address]);
    }
}

fn needs_no_null(used @ Use { op, .. }: Use<'_>) -> bool {
    let is_presence_test = |test: Op<'_>| {
        test.predicate() == Some(Compare::NotEqual) && test.operand(1).constant() == Some(0)
    };
    match op.llvm() {
        Some(Llvm::PtrToInt) => op.result().users().into_iter().all(is_presence_test),
        Some(kind) if kind.is_annotation() => true,
        _ => matches!(
            Access::of(used),
            Access::Read | Access::Write | Access::Atomic
        ),
    }
}
