//! The data that a routine is given.

use std::ffi::c_void;

use crate::error::{Error, Result};
use crate::slot::{Extent, Slot};

/// A variable's address and its bytes.
pub(super) type Variable = (usize, Result<Extent>);

pub(super) fn bytes_at(data: *mut c_void, bytes: usize) -> Variable {
    (data as usize, Extent::contiguous(data as usize, bytes))
}

pub(super) fn slot_for((pointer, extent): Variable, flags: i64) -> Result<Slot<'static>> {
    let mut slot = Slot::new(flags, pointer, Extent::Empty);
    slot.extent = extent.map_err(|Error(cause)| slot.error(cause))?;
    Ok(slot)
}
