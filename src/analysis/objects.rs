//! Where an address comes from.

use crate::acc::Clause;
use crate::ir::{Llvm, Op, Symbols, Value};

/// The address that `pointer` is an offset from.
pub fn base_of(mut pointer: Value<'_>) -> Value<'_> {
    while let Some(gep) = pointer.defined_by(Llvm::GetElementPtr) {
        pointer = gep.operand(0);
    }
    pointer
}

/// The global variable that `address` is the address of, unless it is constant.
pub fn variable_global<'e>(address: Value<'e>, symbols: &Symbols<'e>) -> Option<Op<'e>> {
    let global = symbols.referenced(address.defined_by(Llvm::AddressOf)?, "global_name")?;
    (global.is(Llvm::Global) && !global.has("constant")).then_some(global)
}

/// Whether `pointer` leads into storage that belongs to one gang of `construct`.
pub fn is_private<'e>(pointer: Value<'e>, construct: Op<'e>) -> bool {
    let base = base_of(pointer);
    let is_local = base
        .defined_by(Llvm::Alloca)
        .is_some_and(|op| op.is_inside(construct));
    is_local || Clause::defining(base).is_some_and(Clause::is_privatising)
}

/// Like [`is_private`], but it may be null instead, as for the copy of an unallocated variable.
pub fn is_private_or_null<'e>(pointer: Value<'e>, construct: Op<'e>) -> bool {
    let base = base_of(pointer);
    match base.defined_by(Llvm::Select) {
        Some(select) => {
            (select.operands()[1..].iter()).all(|&choice| is_private_or_null(choice, construct))
        }
        None => base.defined_by(Llvm::Zero).is_some() || is_private(base, construct),
    }
}
