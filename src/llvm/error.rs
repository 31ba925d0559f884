//! What can go wrong with LLVM IR.

use super::ir;
use crate::error::{Fault, bug};
use crate::position::Position;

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
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: std::path::PathBuf,
        /// The system's reason.
        cause: String,
    },
    /// acclower has made IR that is not valid.
    #[error("{}", bug(.0))]
    Internal(String),
}

impl Error {
    /// What has to change for the error to go.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Translation
            | Self::Parse(_)
            | Self::Invalid(_)
            | Self::Processor { .. }
            | Self::Device { .. } => Fault::Input,
            Self::Target(_) | Self::CodeGeneration(_) => Fault::Unsupported,
            Self::Library(_) | Self::Write { .. } => Fault::Environment,
            Self::Internal(_) => Fault::Bug,
        }
    }

    /// The same error about a module that no user wrote, where invalid IR is the fault of the `step`
    /// that made it.
    pub fn after(self, step: &str) -> Self {
        match self {
            Self::Invalid(why) => Self::Internal(format!("{step} left invalid LLVM IR: {why}")),
            other => other,
        }
    }

    /// As an error of the lowering, whose position is `near` if it has none of its own.
    pub(crate) fn in_lowering(self, near: Option<Position>) -> crate::Error {
        let (position, message) = match self {
            Self::Internal(message) => {
                return crate::Error::Internal {
                    position: near,
                    message,
                };
            }
            Self::Device { position, message } => (position.or(near), message),
            _ if self.fault() == Fault::Environment => {
                return crate::Error::Environment {
                    message: self.to_string(),
                };
            }
            _ => (near, self.to_string()),
        };
        crate::Error::Invalid { position, message }
    }

    /// An [`Error::Device`] about an instruction, an argument or a global.
    pub(super) fn at(place: ir::Value<'_>, message: impl Into<String>) -> Self {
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
    pub(super) fn device(message: impl Into<String>) -> Self {
        Self::Device {
            position: None,
            message: message.into(),
        }
    }
}
