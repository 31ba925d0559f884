//! acclower's OpenACC runtime.
//!
//! - `api` is the C boundary: the entry points of generated code and the `acc_*` routines.
//! - `data` gives data clauses their meaning on any device that has its own memory.
//! - `device` is the interface to a device, and the devices themselves.
//! - `cpu` runs gangs on threads.
//! - `libraries` and `fork` keep all that right when a library is unloaded or the process is copied.
//! - `profile` logs and times what the devices do.
//!
//! Addresses travel as `usize`. All of them enter through `api`, whose callers vouch for them, and
//! the `SAFETY` comments elsewhere rest on that.

mod api;
mod cpu;
mod data;
mod device;
mod error;
mod fork;
mod launch;
mod libraries;
mod process;
mod profile;
mod section;
mod selection;
mod slot;

pub use api::{data::*, devices::*, entry_points::*, gpu::*, in_kernels::*, memory::*, queues::*};
