//! Gives OpenCL's images and samplers the types that SPIR-V needs.
//!
//! Old front ends pass them as plain pointers, or a sampler as an `i32`. `evidence` finds the
//! values known to be one, `flow` follows these to all that carry the same, and `rewrite` retypes.

mod evidence;
mod flow;
mod handle;
mod rewrite;

use super::Result;
use crate::llvm::Error;
use crate::llvm::ir::Editor;
use crate::target::{Code, Family};
use flow::{Node, Plan};

/// `spirv.Source` for OpenCL C, OpenCL C++ and C++ for OpenCL.
const SOURCE_LANGUAGES: [u64; 3] = [3, 4, 6];

pub fn adapt(ir: &Editor) -> Result {
    rewrite::apply(ir, &plan(ir)?);
    Ok(())
}

pub fn adapted_type(ir: &Editor, name: &str, index: usize) -> Result<Option<String>> {
    let function = ir
        .function(name)
        .ok_or_else(|| Error::device(format!("the module has no function '{name}'")))?;
    let parameters = function.parameters();
    let Some(&argument) = parameters.get(index) else {
        let message = format!(
            "'{name}' has {} arguments, so none at index {index}",
            parameters.len()
        );
        return Err(Error::at(*function, message));
    };
    let plan = plan(ir)?;
    // A builtin's declaration follows its calls.
    let first_call = || {
        function
            .call_sites()
            .first()
            .filter(|_| evidence::is_builtin(function))
            .map(|&call| Node::Passed(call, index))
    };
    let handle = plan.handle(first_call().unwrap_or(Node::Value(argument)));
    Ok(handle.map(|handle| handle.ty(ir).to_string()))
}

pub fn check_adapted(ir: &Editor) -> Result {
    match plan(ir)?.nodes().first() {
        Some(node) => Err(Error::at(
            node.place(),
            "OpenCL's images and samplers must be adapted before SPIR-V is generated",
        )),
        None => Ok(()),
    }
}

fn plan(ir: &Editor) -> Result<Plan<'_>> {
    let clues = if is_opencl(ir) {
        evidence::gather(ir)?
    } else {
        Vec::new()
    };
    Plan::new(clues)
}

/// OpenCL for another target, such as AMD, has its own representation.
fn is_opencl(ir: &Editor) -> bool {
    let triple = ir.triple();
    let source = ir
        .named_metadata("spirv.Source")
        .first()
        .and_then(|node| node.operands().first()?.constant()?.integer());
    let has_version = [
        "opencl.ocl.version",
        "opencl.spir.version",
        "opencl.kernels",
    ]
    .iter()
    .any(|name| !ir.named_metadata(name).is_empty());
    let is_spir = Family::of_triple(&triple).is_some_and(|family| family.code == Code::Spirv);
    (is_spir || triple.is_empty())
        && source.map_or(is_spir || has_version, |language| {
            SOURCE_LANGUAGES.contains(&language)
        })
}
