//! Lets LLVM make a `memcpy` of a loop that copies an array. For large arrays, the C library's is
//! nearly twice as fast, since it does not read the destination first.

use crate::Result;
use crate::acc::{Acc, Loop};
use crate::analysis::effects;
use crate::analysis::objects;
use crate::ir::{Builder, Llvm, Op, Value};

/// States that the two arrays of each copy in `kernel` are separate, which is the only fact on
/// aliasing that LLVM's idiom recogniser takes. Since the iterations are independent, the arrays can
/// overlap only where an element is copied to itself, and there the order does not matter.
pub(super) fn separate(kernel: Op<'_>) -> Result {
    for store in kernel.descendants() {
        if let Some(arrays) = arrays_of_copy(store, kernel)
            && repeats_independently(store, kernel)?
        {
            let b = Builder::at_start(kernel.body().entry_or_new());
            b.op(Llvm::Assume)
                .operands(&[b.bool(true), arrays[0], arrays[1]])
                .attribute("op_bundle_sizes", b.i32_array(&[2]))
                .parsed("op_bundle_tags", "[\"separate_storage\"]")
                .build();
        }
    }
    Ok(())
}

/// The parameters that `store` copies from and to, if the kernel has no other use for them.
fn arrays_of_copy<'e>(store: Op<'e>, kernel: Op<'e>) -> Option<[Value<'e>; 2]> {
    let stored = store.is(Llvm::Store).then(|| store.operand(0))?;
    let load = stored.defined_by(Llvm::Load)?;
    let arrays = [load.operand(0), store.operand(1)].map(objects::base_of);
    let parameters = kernel.body().entry_or_new().arguments();
    let is_used_once =
        |array: &Value<'e>| parameters.contains(array) && effects::accesses(*array).len() == 1;
    (load.block() == store.block() && arrays.iter().all(is_used_once)).then_some(arrays)
}

/// Whether `op` is in a vector loop, and nothing but parallel loops can run it twice.
fn repeats_independently<'e>(op: Op<'e>, kernel: Op<'e>) -> Result<bool> {
    let Some(innermost) = op.parent().and_then(Loop::of) else {
        return Ok(false);
    };
    let mut is_independent = innermost.is_vectorisable()?;
    for outer in op.ancestors().take_while(|&outer| outer != kernel) {
        is_independent &= outer.body().blocks().len() == 1;
        is_independent &= match Loop::of(outer) {
            Some(found) => {
                let schedule = found.schedule()?;
                schedule.is_parallel() && schedule.collapsed == found.rank()
            }
            None => outer.is(Acc::Parallel),
        };
    }
    Ok(is_independent)
}
