//! Cray pointers. flang gives a pointee a descriptor, and copies the pointer into it before each use.
//!
//! That is done on the host instead, before a directive, so that the pointee is mapped as any
//! pointer's target is. A construct that changes the pointer computes device addresses itself.

use super::captures::steps_to;
use super::usage;
use crate::fir::{self, Declare, Flag};
use acclower::acc::{self, Clause};
use acclower::ir::{Builder, Llvm, Op};

/// Its arguments are the pointee's descriptor and the pointer's value.
const ASSOCIATE: &str = "_FortranAPointerAssociateScalar";

/// Rewrites the uses of pointees in `directives`, which are those of `function`.
pub(super) fn associate_on_host<'e>(function: Op<'e>, directives: &[Op<'e>]) {
    let mut pairs: Vec<[Declare<'e>; 2]> = Vec::new();
    for call in function.descendants() {
        let Some(pair @ [pointee, pointer]) = variables_of(call) else {
            continue;
        };
        pairs.extend((!pairs.contains(&pair)).then_some(pair));
        let construct = call.ancestors().find(|&op| acc::is_compute_construct(op));
        let is_fixed = |&construct: &Op<'e>| {
            let mut values = pointer.0.results().into_iter();
            !pointer.0.is_inside(construct)
                && values.all(|value| usage::is_only_read(value, construct))
        };
        let place = construct.filter(is_fixed).unwrap_or(call);
        associate(&Builder::before(place), pointee, pointer);
        let steps = call.operands().into_iter().flat_map(steps_to);
        let steps: Vec<Op<'e>> = steps.filter(|op| !op.is("hlfir.declare")).collect();
        call.erase();
        for step in steps {
            if step.is_unused() {
                step.erase();
            }
        }
    }
    for clause in directives.iter().copied().filter_map(Clause::of) {
        let named = Declare::of(clause.variable());
        let is_on_host = !clause.0.ancestors().any(acc::is_compute_construct);
        let pair = pairs.iter().find(|[pointee, _]| Some(*pointee) == named);
        if let Some(&[pointee, pointer]) = pair.filter(|_| is_on_host) {
            associate(&Builder::before(clause.0), pointee, pointer);
        }
    }
}

/// The pointee and the pointer, if `op` is the call that joins them.
fn variables_of(op: Op<'_>) -> Option<[Declare<'_>; 2]> {
    if !op.is("fir.call") || op.text("callee")? != ASSOCIATE {
        return None;
    }
    let [pointee, pointer] =
        [0, 1].map(|index| steps_to(op.operand(index)).find(|op| op.is("hlfir.declare")));
    Some([Declare(pointee?), Declare(pointer?)]).filter(|[found, _]| found.is(Flag::CrayPointee))
}

fn associate<'e>(b: &Builder<'e>, pointee: Declare<'e>, pointer: Declare<'e>) {
    let address = b.cast(Llvm::IntToPtr, fir::load(b, pointer.raw()), b.ptr());
    b.store(address, fir::retype_address(b, pointee.raw(), b.ptr()));
}
