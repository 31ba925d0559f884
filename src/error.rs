//! What can go wrong while lowering.

use crate::ir::{Op, Position};

/// Why a module could not be lowered.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input breaks a rule of OpenACC or of the core form.
    #[error("{message}")]
    Invalid {
        /// Where, if the operation has a source position.
        position: Option<Position>,
        /// Which rule.
        message: String,
    },
    /// The input is valid, but acclower cannot lower it.
    #[error("{what} is not supported yet")]
    Unsupported {
        /// Where, if the operation has a source position.
        position: Option<Position>,
        /// The operation, clause or type.
        what: String,
    },
}

/// The result of a step of the lowering.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// An [`Error::Invalid`] at `op`.
    pub fn invalid(op: Op<'_>, message: impl Into<String>) -> Self {
        Self::Invalid {
            position: op.position(),
            message: message.into(),
        }
    }

    /// An [`Error::Unsupported`] at `op`.
    pub fn unsupported(op: Op<'_>, what: impl Into<String>) -> Self {
        Self::Unsupported {
            position: op.position(),
            what: what.into(),
        }
    }

    /// Where in the source the error lies.
    pub fn position(&self) -> Option<&Position> {
        match self {
            Self::Invalid { position, .. } | Self::Unsupported { position, .. } => {
                position.as_ref()
            }
        }
    }
}
