//! Asks the same LLVM as `mlir-sys` does: the one under `MLIR_SYS_220_PREFIX`, else on `PATH`.

use std::path::Path;
use std::process::Command;

pub fn llvm_config(query: &str) -> Result<String, String> {
    let program = match std::env::var_os("MLIR_SYS_220_PREFIX") {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => "llvm-config".into(),
    };
    match Command::new(&program).arg(query).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().into())
        }
        _ => Err(format!("cannot run {}", program.display())),
    }
}
