//! What the build scripts share: finding LLVM 22, compiling C++ against it, and linking it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The LLVM installation that the workspace builds against.
pub struct Llvm {
    /// Holds `flang` and the other tools.
    pub bin_dir: PathBuf,
    /// Holds `libMLIR.so` and flang's static libraries.
    pub lib_dir: PathBuf,
    include_dir: PathBuf,
}

impl Llvm {
    /// Finds the same LLVM as `mlir-sys` does: under `MLIR_SYS_220_PREFIX`, else on `PATH`.
    pub fn find() -> Self {
        println!("cargo:rerun-if-env-changed=MLIR_SYS_220_PREFIX");
        Self {
            bin_dir: llvm_config("--bindir"),
            lib_dir: llvm_config("--libdir"),
            include_dir: llvm_config("--includedir"),
        }
    }

    /// Lets the calling crate's binaries and tests find LLVM's shared libraries when they run.
    pub fn add_rpath(&self) {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", self.lib_dir.display());
    }

    /// Compiles C++ `sources` against LLVM's headers, and links them into the calling crate.
    pub fn compile(&self, library: &str, sources: &[&str]) {
        for source in sources {
            println!("cargo:rerun-if-changed={source}");
        }
        cc::Build::new()
            .cpp(true)
            // MLIR tells traits apart by type names, which g++ spells differently from clang.
            .compiler(self.bin_dir.join("clang++"))
            .std("c++17")
            .opt_level(0)
            .debug(false)
            // Debian's LLVM has no assertions, and some of its layouts depend on that.
            .define("NDEBUG", None)
            .define("FLANG_LITTLE_ENDIAN", "1")
            .flag("-fno-exceptions")
            .flag("-isystem")
            .flag(&self.include_dir)
            .warnings_into_errors(env::var_os("CI").is_some())
            .files(sources)
            .compile(library);
    }

    /// Links the static libraries whose names pass `wanted` as one group called `name`, so that
    /// their order does not matter.
    pub fn link_group(&self, name: &str, wanted: impl Fn(&str) -> bool) {
        let entries = self.lib_dir.read_dir().expect("LLVM's library folder");
        let mut members: Vec<String> = entries
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .filter(|file| file.ends_with(".a") && wanted(file))
            .collect();
        members.sort();
        members.extend(["libMLIR.so".into(), "libLLVM.so".into()]);
        let members: Vec<String> = members
            .iter()
            .map(|file| format!("\"{}\"", self.lib_dir.join(file).display()))
            .collect();

        let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        let script = format!("GROUP({})\n", members.join(" "));
        std::fs::write(out_dir.join(format!("lib{name}.so")), script).expect("a linker script");
        println!("cargo:rustc-link-search={}", out_dir.display());
        println!("cargo:rustc-link-lib={name}");
    }
}

fn llvm_config(query: &str) -> PathBuf {
    let program = match env::var_os("MLIR_SYS_220_PREFIX") {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => "llvm-config".into(),
    };
    match Command::new(&program).arg(query).output() {
        Ok(output) if output.status.success() => {
            String::from_utf8_lossy(&output.stdout).trim().into()
        }
        _ => panic!(
            "cannot run {}: `make deps` installs LLVM 22",
            program.display()
        ),
    }
}
