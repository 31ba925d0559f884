//! What the build scripts share: finding LLVM 22, compiling C++ against it, and linking it.

mod llvm_config;

use std::env;
use std::path::PathBuf;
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
            bin_dir: folder("--bindir"),
            lib_dir: folder("--libdir"),
            include_dir: folder("--includedir"),
        }
    }

    /// Ends the build with a message unless flang and its libraries are installed.
    pub fn require_flang(&self) {
        let files = [
            self.bin_dir.join("flang"),
            self.lib_dir.join("libFIRDialect.a"),
        ];
        if let Some(missing) = files.iter().find(|file| !file.exists()) {
            println!(
                "cargo::error={} is missing. On Debian, install flang-22 libflang-22-dev",
                missing.display()
            );
            std::process::exit(0);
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
        // Clippy runs build scripts again, and links nothing.
        if !cfg!(clippy) {
            self.cpp().files(sources).compile(library);
        }
    }

    /// Compiles C++ that may use private members, and links it after the static libraries whose
    /// names pass `wanted`, of which it calls `entry`. The linker keeps the first copy of each
    /// template, and theirs are optimised.
    pub fn compile_after_group(
        &self,
        name: &str,
        sources: &[&str],
        entry: &str,
        wanted: impl Fn(&str) -> bool,
    ) {
        let own = format!("{name}_own");
        if !cfg!(clippy) {
            let mut build = self.cpp();
            build.flag("-fno-access-control").cargo_metadata(false);
            build.files(sources).compile(&own);
        }
        let group = self.group(wanted);
        link_script(
            name,
            &format!("EXTERN({entry}) GROUP({group} -l{own} -lstdc++)"),
        );
    }

    /// Compiles C++ to a plugin for clang in `OUT_DIR`, and returns its path.
    pub fn compile_clang_plugin(&self, source: &str) -> PathBuf {
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        let plugin = out_dir.join("plugin.so");
        if cfg!(clippy) {
            std::fs::write(&plugin, "").expect("OUT_DIR is writable");
            return plugin;
        }
        let mut command = self.cpp().get_compiler().to_command();
        command.args(["-shared", "-s", "-fno-rtti", "-fvisibility-inlines-hidden"]);
        // What `-fopenacc` would have set up before any plugin runs is private.
        command.arg("-fno-access-control");
        run(command.args([source, "-o"]).arg(&plugin));
        plugin
    }

    fn cpp(&self) -> cc::Build {
        let mut build = cc::Build::new();
        build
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
            .warnings_into_errors(env::var_os("CI").is_some());
        build
    }

    /// Compiles C or LLVM IR to bitcode of the same stem in `OUT_DIR`, for
    /// `Config::add_device_library`.
    pub fn compile_for_gpus(&self, source: &str) {
        println!("cargo:rerun-if-changed={source}");
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        let source = std::path::Path::new(source);
        let is_ir = source.extension().is_some_and(|suffix| suffix == "ll");
        let mut command = Command::new(self.bin_dir.join(if is_ir { "llvm-as" } else { "clang" }));
        if !is_ir {
            // It is optimised later, for each GPU.
            let flags = "-std=c23 -Wall -Werror -O2 -Xclang -disable-llvm-passes -ffreestanding -fno-builtin \
                         -fno-pic -fno-stack-protector -fno-strict-aliasing -fno-ident -emit-llvm -c";
            command.args(flags.split_whitespace());
        }
        let output = out_dir
            .join(source.file_name().expect("a file"))
            .with_extension("bc");
        run(command.arg(source).arg("-o").arg(output));
    }

    /// Links the static libraries whose names pass `wanted` as one group called `name`, so that
    /// their order does not matter.
    pub fn link_group(&self, name: &str, wanted: impl Fn(&str) -> bool) {
        link_script(name, &format!("GROUP({})", self.group(wanted)));
    }

    fn group(&self, wanted: impl Fn(&str) -> bool) -> String {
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
        members.join(" ")
    }
}

fn link_script(name: &str, script: &str) {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out_dir.join(format!("lib{name}.so")), script).expect("a linker script");
    println!("cargo:rustc-link-search={}", out_dir.display());
    println!("cargo:rustc-link-lib={name}");
}

/// Runs a step of a build script, which must succeed.
pub fn run(command: &mut Command) {
    let status = command.status();
    assert!(
        status.as_ref().is_ok_and(|status| status.success()),
        "{command:?}: {status:?}"
    );
}

fn folder(query: &str) -> PathBuf {
    let answer = llvm_config::llvm_config(query);
    answer.expect("this crate's build script checked it").into()
}
