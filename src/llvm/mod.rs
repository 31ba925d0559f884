//! LLVM IR: translating lowered MLIR to it, optimising it, and generating code.

mod message;
mod module;
mod target;

pub use module::Module;

/// What [`Module::emit`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// LLVM IR as text.
    Text,
    /// LLVM bitcode.
    Bitcode,
    /// The target's assembly language.
    Assembly,
    /// A position-independent object file.
    Object,
}

/// How much to optimise, as with clang's `-O`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// No optimisation.
    #[default]
    O0,
    /// Quick optimisations.
    O1,
    /// Most optimisations, vectorisation among them.
    O2,
    /// Also those that trade size for speed.
    O3,
}

/// How [`Module::emit`] optimises and generates code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How much to optimise.
    pub opt_level: OptLevel,
    /// The processor for functions that name none: `native`, or a name that LLVM knows for the
    /// module's target. By default, code runs on every processor of the target.
    pub cpu: Option<String>,
}

/// Why a module could not be read or compiled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// MLIR's translation failed, and has reported where through the context's diagnostics.
    #[error("the module cannot be translated to LLVM IR")]
    Translation,
    /// The input is neither LLVM IR nor bitcode. The message is LLVM's, with the position.
    #[error("{0}")]
    Parse(String),
    /// The module fails LLVM's verifier.
    #[error("invalid LLVM IR: {0}")]
    Invalid(String),
    /// LLVM cannot generate code for the module's target triple.
    #[error("unsupported target: {0}")]
    Target(String),
    /// The optimiser or the code generator refused the module.
    #[error("code generation failed: {0}")]
    CodeGeneration(String),
}

/// Gives a module that has no data layout that of its target, by default the host. Translation
/// folds sizes and offsets, and without a layout it aligns an `i64` to 4 bytes.
pub(crate) fn give_data_layout(module: crate::ir::Op<'_>) -> crate::Result {
    if !module.has("llvm.data_layout") && !module.has("dlti.dl_spec") {
        let triple = module
            .text("llvm.target_triple")
            .unwrap_or_else(target::host_triple);
        let machine = target::Machine::new(&triple, &Options::default());
        let machine = machine.map_err(|error| crate::Error::invalid(module, error.to_string()))?;
        module.set_attribute(
            "llvm.data_layout",
            module.editor().string(machine.data_layout()),
        );
    }
    Ok(())
}
