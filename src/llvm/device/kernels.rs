//! Which functions are kernels.

use std::collections::HashSet;

use crate::llvm::ir::{Convention, Editor, Function, Metadata};

/// clang copies a kernel's metadata to the plain function that holds its body.
const CLANG_KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// The functions that have a kernel's calling convention or metadata, in the module's order.
pub fn all(ir: &Editor) -> Vec<Function<'_>> {
    let annotated = ir
        .named_metadata("nvvm.annotations")
        .into_iter()
        .filter(|&node| says_kernel(node));
    let listed: HashSet<_> = annotated
        .chain(ir.named_metadata("opencl.kernels"))
        .filter_map(subject)
        .collect();
    let mut functions = ir.functions();
    functions.retain(|&function| {
        function.convention().is_kernel()
            || listed.contains(&function)
            || (function.convention() == Convention::C
                && ir.attachment(function, "kernel_arg_addr_space").is_some()
                && !function.name().starts_with(CLANG_KERNEL_BODY))
    });
    functions
}

/// The function that a node of `nvvm.annotations` or `opencl.kernels` is about.
pub fn subject(node: Metadata<'_>) -> Option<Function<'_>> {
    node.operands()
        .first()?
        .constant()?
        .without_casts()
        .as_function()
}

fn says_kernel(annotation: Metadata<'_>) -> bool {
    annotation.operands().windows(2).any(|pair| {
        pair[0].string().is_some_and(|key| key == "kernel")
            && pair[1].constant().and_then(|value| value.integer()) == Some(1)
    })
}
