//! Lets the plugin find MLIR.

fn main() {
    acclower_build::Llvm::find().add_rpath();
}
