//! Errors, as plain data. [`crate::process::guard`] stops the program with one.

use std::fmt;

/// What went wrong, in the user's terms. The entry point that meets it adds where.
#[derive(Clone, Debug)]
pub struct Error(pub String);

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error(format!($($message)*))) };
}
pub(crate) use fail;

/// The directive or routine that a call comes from. It is formatted only when needed.
pub type Site<'a> = &'a dyn fmt::Display;
