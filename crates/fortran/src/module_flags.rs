//! The module flags that flang adds only after it has left MLIR. Code generation and link-time
//! optimisation read them.

use crate::options::Options;
use acclower::ir::{Builder, Llvm, Op};

/// In the order of LLVM's numbers for them.
const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

pub fn add(module: Op<'_>, options: &Options) {
    let level = [("1", 1), ("2", 2)]
        .into_iter()
        .find_map(|(text, level)| options.has_pair("-pic-level", text).then_some(level));
    let executable_level = level.filter(|_| options.has("-pic-is-pie"));
    let model = CODE_MODELS
        .iter()
        .position(|model| options.has(&format!("-mcmodel={model}")));
    let flags: Vec<String> = [
        ("min", "PIC Level", level),
        ("max", "PIE Level", executable_level),
        ("error", "Code Model", model),
    ]
    .into_iter()
    .filter_map(|(merging, key, value)| {
        Some(format!(
            "#llvm.mlir.module_flag<{merging}, \"{key}\", {} : i32>",
            value?
        ))
    })
    .collect();
    Builder::at_end(module.body().entry_or_new())
        .op(Llvm::ModuleFlags)
        .parsed("flags", &format!("[{}]", flags.join(", ")))
        .build();
}
