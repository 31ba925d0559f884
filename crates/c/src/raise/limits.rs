//! Finds the pointers that a region only compares with others, such as the `end` in `p < end`.
//!
//! One past the end of an array may be the start of another, so the address alone cannot say how
//! such a pointer is to be translated. It goes with the one that it is compared with.

use super::{liveness, region};
use crate::report::Reference;
use acclower::ir::{Llvm, Op, Value};
use std::collections::HashSet;

/// The one variable of `captures` that the region of `op` compares `limit` with, if it does no more.
pub fn anchor_of<'a, 'e>(
    op: Op<'e>,
    limit: &Reference<'e>,
    captures: &'a [Reference<'e>],
) -> Option<&'a Reference<'e>> {
    let mut pending = Vec::new();
    for found in region::uses_in(op, limit.variable) {
        pending.push(found.op.is(Llvm::Load).then(|| found.op.result())?);
    }
    let mut others = Vec::new();
    while let Some(value) = pending.pop() {
        for found in value.uses() {
            match found.op.llvm() {
                Some(Llvm::GetElementPtr | Llvm::PtrToInt) => pending.push(found.op.result()),
                Some(Llvm::ICmp | Llvm::Sub) => others.push(found.op.operand(1 - found.index)),
                _ => return None,
            }
        }
    }
    match origins(op, others, captures)?[..] {
        [only] if only.variable != limit.variable => Some(only),
        _ => None,
    }
}

/// The arrays and pointers from outside the region that `pending` are offsets from.
fn origins<'a, 'e>(
    op: Op<'e>,
    mut pending: Vec<Value<'e>>,
    captures: &'a [Reference<'e>],
) -> Option<Vec<&'a Reference<'e>>> {
    let capture = |address| captures.iter().find(|found| found.variable == address);
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if let Some(array) = capture(value) {
            found.push(Some(array).filter(|array| !array.is_bare_pointer())?);
            continue;
        }
        let step = value.definition()?;
        match step.llvm() {
            Some(Llvm::GetElementPtr | Llvm::PtrToInt) => pending.push(step.operand(0)),
            Some(Llvm::Load) => {
                let variable = step.operand(0);
                match capture(variable).filter(|pointer| pointer.is_bare_pointer()) {
                    Some(pointer) if liveness::is_read_first(op, variable) => found.push(pointer),
                    Some(_) => {}
                    None if variable
                        .defined_by(Llvm::Alloca)
                        .is_some_and(|at| at.is_inside(op)) => {}
                    None => return None,
                }
                let uses = region::uses_in(op, variable).into_iter();
                let stores = uses.filter(|found| found.op.is(Llvm::Store) && found.index == 1);
                pending.extend(stores.map(|store| store.op.operand(0)));
            }
            _ => return None,
        }
    }
    found.dedup_by_key(|origin| origin.variable);
    Some(found)
}
