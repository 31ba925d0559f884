//! Checks for LLVM. This script has no dependencies, so it runs, and stops the build, long before
//! those of the bindings would each fail in a way of their own.

#[path = "src/llvm_config.rs"]
mod llvm_config;

use llvm_config::llvm_config;
use std::path::Path;

const ADVICE: &str = "acclower needs LLVM and MLIR 22. On Debian, install llvm-22-dev libmlir-22-dev \
    libclang-22-dev clang-22 libpolly-22-dev libzstd-dev libz3-dev libxml2-dev zlib1g-dev g++, and \
    build with PATH=/usr/lib/llvm-22/bin:$PATH MLIR_SYS_LINK_SHARED=1";

fn main() {
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_LINK_SHARED");
    if let Err(reason) = check() {
        println!("cargo::error={reason}. {ADVICE}");
    }
}

fn check() -> Result<(), String> {
    let (version, prefix) = (llvm_config("--version")?, llvm_config("--prefix")?);
    if !version.starts_with("22.") {
        return Err(format!("the LLVM in {prefix} is version {version}"));
    }
    for (folder, file) in [
        ("--libdir", "libMLIR.so"),
        ("--includedir", "mlir-c/IR.h"),
        ("--bindir", "clang++"),
    ] {
        let path = Path::new(&llvm_config(folder)?).join(file);
        if !path.exists() {
            return Err(format!("{} is missing", path.display()));
        }
    }
    // Linked statically, MLIR would be in a process twice.
    match std::env::var("MLIR_SYS_LINK_SHARED").as_deref() {
        Ok("1") => Ok(()),
        _ => Err("MLIR_SYS_LINK_SHARED is not 1".into()),
    }
}
