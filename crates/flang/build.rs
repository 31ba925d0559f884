//! Compiles the C++ around flang's front end, and names the functions of flang's that it stands in for.

use std::fs;

/// `executeCompilerInvocation`, which reaches all of the front end.
const ENTRY: &str = "_ZN7Fortran8frontend25executeCompilerInvocationEPNS0_16CompilerInstanceE";

fn main() {
    let llvm = acclower_build::Llvm::find();
    llvm.require_flang();
    println!("cargo:rerun-if-changed=src");
    const LIBRARIES: [&str; 7] = [
        "libflang",
        "libFIR",
        "libHLFIR",
        "libCUF",
        "libMIF",
        "libFlangOpenMP",
        "libFortran",
    ];
    let sources = ["src/main.cpp", "src/walk.cpp"];
    llvm.compile_after_group("acclower_flang_front_end", &sources, ENTRY, |file| {
        LIBRARIES.iter().any(|prefix| file.starts_with(prefix))
    });
    println!("cargo:rustc-link-lib=dylib:+verbatim=libclang-cpp.so.22.1");
    println!("cargo:rustc-link-lib=quadmath");

    let mut symbols = Vec::new();
    for entry in fs::read_dir("src").expect("the sources") {
        let source = fs::read_to_string(entry.expect("a source").path()).unwrap_or_default();
        symbols.extend(source.split("\nINTERCEPT(").skip(1).map(first_argument));
    }
    symbols.sort();
    println!("cargo:intercepted={}", symbols.join(" "));
}

/// A string literal, which may be split over lines.
fn first_argument(call: &str) -> String {
    let literal = call.split(',').next().unwrap_or_default();
    literal.replace(['"', ' ', '\n'], "")
}
