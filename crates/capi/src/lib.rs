//! `libacclower.so`. `include/acclower.h` documents each function, and what its caller promises.
//!
//! SAFETY, for the whole crate: handles, strings and callbacks are as that header requires.

#![allow(unsafe_code)]

mod config;
mod device;
mod diagnostics;
mod lowering;
mod strings;
