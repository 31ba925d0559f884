//! Compiles the `openacc` module, which the driver carries, and records where flang is.

use std::env;
use std::process::Command;

const MODULE_SOURCE: &str = "../runtime/include/openacc.f90";

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.add_rpath();
    let flang = llvm.bin_dir.join("flang");
    println!("cargo:rustc-env=ACCLOWER_FLANG={}", flang.display());

    println!("cargo:rerun-if-changed={MODULE_SOURCE}");
    let status = Command::new(&flang)
        .args(["-fsyntax-only", MODULE_SOURCE, "-module-dir"])
        .arg(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"))
        .status()
        .expect("flang runs; `make deps` installs it");
    assert!(status.success(), "flang refused {MODULE_SOURCE}");
}
