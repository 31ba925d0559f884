//! Lowers MLIR's OpenACC dialect to the LLVM dialect: runtime calls for the host, and kernels for
//! CPU threads and SIMD.
//!
//! [`lower`] does it in one call, and [`register_passes`] lets a pipeline name `acc-to-llvm` or its
//! stages. `docs/architecture.md` describes the input, which is called the core form.

// The building blocks of front ends are not stable yet, so they are kept out of the documentation.
#[doc(hidden)]
pub mod acc;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod support;

mod config;
mod error;
mod host;
mod kernel;
pub mod llvm;
mod memory;
mod outline;
mod passes;
mod prepare;

pub use acc::DeviceType;
pub use config::Config;
pub use error::{Error, Result};
pub use ir::Position;
pub use melior;
pub use passes::{lower, register_passes};
