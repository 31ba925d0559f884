//! Compiles the C++ that MLIR's C API lacks, and links MLIR shared.

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.compile("acclower_shim", &["src/ir/shim.cpp"]);
    // mlir-sys asks for a shared C API library, which Debian does not ship.
    llvm.link_group("MLIR-C", |file| file.starts_with("libMLIRCAPI"));
    llvm.add_rpath();
}
