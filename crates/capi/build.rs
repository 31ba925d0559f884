//! Compiles the C++ that MLIR's C API lacks, and names the shared library.

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.compile("acclower_capi", &["src/shim.cpp"]);
    llvm.add_rpath();
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libacclower.so");
    // MLIR's registry keeps pointers to our passes, so their code must outlive `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
