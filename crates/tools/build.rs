//! Compiles the parts of the tools that only C++ can reach.

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.compile("acclower_tools", &["src/opt.cpp", "src/shim.cpp"]);
    llvm.add_rpath();
}
