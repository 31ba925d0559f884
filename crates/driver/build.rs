//! Builds what the driver carries, the `openacc` module and the runtime, and records where flang is.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MODULE_SOURCE: &str = "../runtime/include/openacc.f90";

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.add_rpath();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let flang = llvm.bin_dir.join("flang");
    println!("cargo:rustc-env=ACCLOWER_FLANG={}", flang.display());

    println!("cargo:rerun-if-changed={MODULE_SOURCE}");
    run(Command::new(&flang)
        .args(["-fsyntax-only", MODULE_SOURCE, "-module-dir"])
        .arg(&out_dir));
    build_runtime(&llvm.bin_dir, &out_dir);
}

/// Stable Cargo gives a package no way to depend on another's C libraries, so this runs it again.
fn build_runtime(llvm_tools: &Path, out_dir: &Path) {
    for input in ["src", "build.rs", "Cargo.toml", "../abi"] {
        println!("cargo:rerun-if-changed=../runtime/{input}");
    }
    let target = env::var("TARGET").expect("cargo sets TARGET");
    run(Command::new(env!("CARGO"))
        .args(["build", "--release", "--target", &target, "--target-dir"])
        .arg(out_dir)
        .current_dir("../runtime")
        .env_remove("RUSTC_WORKSPACE_WRAPPER"));

    let mut hasher = DefaultHasher::new();
    for library in ["libacclower_rt.so", "libacclower_rt.a"] {
        let carried = out_dir.join(library);
        // Most of the archive is the standard library's debug information and bitcode.
        run(Command::new(llvm_tools.join("llvm-objcopy"))
            .args(["--strip-debug", "--remove-section=.llvmbc"])
            .arg(out_dir.join(&target).join("release").join(library))
            .arg(&carried));
        fs::read(carried).expect("it was written").hash(&mut hasher);
    }
    let hash = hasher.finish();
    println!("cargo:rustc-env=ACCLOWER_RUNTIME_HASH={hash:016x}");
}

fn run(command: &mut Command) {
    let status = command.status();
    assert!(
        status.as_ref().is_ok_and(|status| status.success()),
        "{command:?}: {status:?}"
    );
}
