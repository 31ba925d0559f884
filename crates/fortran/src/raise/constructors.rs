//! flang has its library initialise the temporary of each structure constructor, and then assigns
//! every component. Only allocatable ones need the call, and a GPU cannot make it.

use super::captures::steps_to;
use crate::fir::{Declare, FirType, Trait};
use acclower::ir::Op;

pub(super) fn drop_needless_initialisation(ops: &[Op<'_>]) {
    let initialises = |op: &&Op<'_>| {
        op.is("fir.call")
            && op
                .text("callee")
                .is_some_and(|name| name == "_FortranAInitialize")
    };
    for &call in ops.iter().filter(initialises) {
        let variable = steps_to(call.operand(0))
            .find(|op| op.is("hlfir.declare"))
            .map(Declare);
        let ty = variable
            .filter(|variable| variable.unique_name() == "ctor.temp")
            .and_then(|variable| variable.raw().ty().pointee());
        if ty.is_some_and(|ty| !ty.has(Trait::AllocatableComponents)) {
            let descriptor = call.operand(0).definition();
            call.erase();
            descriptor.inspect(|op| op.erase_if_dead());
        }
    }
}
