//! LLVM IR: translating lowered MLIR to it, optimising it, finishing device modules, and generating
//! code.

mod device;
mod ir;
mod message;
mod module;
mod records;
mod shim;
mod target;
mod vector_maths;

pub use device::{Device, Printf};
pub(crate) use device::{Image, KERNEL_FACTS, REFUSAL, Refusal, TABLE_ENTRY, is_maths_function};
pub use module::Module;

use crate::Position;

/// What [`Module::emit`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// LLVM IR as text.
    Text,
    /// LLVM bitcode.
    Bitcode,
    /// The target's assembly language: PTX for NVIDIA.
    Assembly,
    /// A position-independent object file, a relocatable AMD code object, or a SPIR-V binary.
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
    /// Where to write the loop vectoriser's records on CPU code, for
    /// [`list_report`](crate::list_report).
    pub vectoriser_records: Option<std::path::PathBuf>,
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
    /// The target has no such processor.
    #[error("'{name}' is not a processor of the target {triple}")]
    Processor {
        /// The processor.
        name: String,
        /// The target.
        triple: String,
    },
    /// The module holds something that a device pass cannot transform, or the device cannot run.
    #[error("{message}")]
    Device {
        /// Where, if the module has debug information.
        position: Option<Position>,
        /// What, and in which function.
        message: String,
    },
    /// libdevice, libNVVM or a library of ROCm's is missing or unusable.
    #[error("{0}")]
    Library(String),
}

impl Error {
    /// An [`Error::Device`] about an instruction, an argument or a global.
    fn at(place: ir::Value<'_>, message: impl Into<String>) -> Self {
        let (mut message, function) = (message.into(), place.parent());
        let position = place.position();
        if let Some(function) = function {
            message = format!("in function '{}': {message}", function.name());
        }
        if position.is_none() && place.opcode().is_some() {
            message = format!("{message}\n  {place}");
        }
        let position = position.or_else(|| function?.position());
        Self::Device { position, message }
    }

    /// An [`Error::Device`] about the whole module.
    fn device(message: impl Into<String>) -> Self {
        Self::Device {
            position: None,
            message: message.into(),
        }
    }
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
