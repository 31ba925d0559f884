//! The device's copies of the global variables that its routines use.

use acclower_abi::gpu::role;
use acclower_abi::map;

use super::environment::Environment;
use super::table::Counter;
use crate::device::Global;
use crate::error::{Result, fail};
use crate::section::Section;
use crate::slot::{Extent, Slot};

impl Environment<'_> {
    /// The host and device addresses of the `link` variables that are present now.
    pub fn links(&self) -> Vec<(usize, usize)> {
        let present = |(&host, section): (&usize, &Section)| {
            let slot = Slot::new(0, host, Extent::Known(section.clone()));
            Some((host, self.device_address(&slot)?))
        };
        self.table.links.iter().filter_map(present).collect()
    }

    /// The copy of the `bytes` at `host`, if all of them are present.
    pub fn whole_copy(&self, host: usize, bytes: usize) -> Result<Option<usize>> {
        let slot = Slot::new(0, host, Extent::contiguous(host, bytes)?);
        Ok(self
            .device_address(&slot)
            .filter(|_| self.is_present(&slot)))
    }

    /// The address that a GPU's code is to use for `global`. A constant is copied if it is absent.
    pub fn address_of_global(&mut self, global: &Global) -> Result<usize> {
        let extent = Extent::contiguous(global.address, global.bytes)?;
        let slot = Slot::new(map::TO, global.address, extent);
        if global.role == role::CONSTANT && !self.is_present(&slot) {
            self.enter(std::slice::from_ref(&slot), Counter::Declared)?;
        }
        match self.device_address(&slot) {
            Some(address) => Ok(address),
            None if global.role != role::VARIABLE => Ok(global.address),
            None => {
                let name = global.name.split('#').next().unwrap_or_default();
                fail!(
                    "a routine uses '{name}', which is not present on the device; list it in 'declare create'"
                )
            }
        }
    }
}
