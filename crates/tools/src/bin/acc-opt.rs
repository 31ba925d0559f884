//! `mlir-opt` with acclower's passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    acclower_tools::register_all_passes();
    if acclower_tools::run_mlir_opt() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
