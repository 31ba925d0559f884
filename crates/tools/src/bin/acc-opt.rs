//! `mlir-opt` with acclower's passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    acclower_tools::survive_size_limit();
    acclower::register_passes();
    if acclower_tools::run_mlir_opt() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
