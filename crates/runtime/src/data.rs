//! What data clauses and data routines do on a device that has its own memory.
//!
//! The table changes at once, on the calling thread. Copies and frees go to the device in order.

mod assigned;
mod attach;
mod declared;
mod enter;
mod exit;
mod table;
mod user_memory;

use std::sync::{Mutex, MutexGuard};

use acclower_abi::map;

pub use self::assigned::ASSIGNS_UNLISTED;
pub use self::declared::{declare, forget, forget_library, hold_still, leave_procedure};
use self::table::{Block, Lookup, Mapping, Table};
use crate::device::{ALIGNMENT, Command, Device, Owner, Queue, Queues, Transfer};
use crate::error::{Result, Site};
use crate::process::lock;
use crate::section::{Section, Span};
use crate::slot::{Extent, Slot};
use crate::{libraries, profile};

/// Slots with one of these flags take no reference and copy no data.
const MAPS_NOTHING: i64 =
    map::DEVPTR | map::PRIVATE | map::DESCRIPTOR | map::ATTACH | map::DETACH | map::LINK;

/// Which reference counter a call changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Structured,
    Dynamic,
    /// The one reference of a `declare` directive that no region bounds.
    Declared,
}

/// A device's record of which host data has a copy on it.
pub struct PresentTable(Mutex<Table>);

impl PresentTable {
    pub const fn new() -> Self {
        Self(Mutex::new(Table::new()))
    }
}

/// One call's hold on a device's data. It lasts through synchronous copies, so that no other
/// thread finds data present before it has arrived.
pub struct Environment<'a> {
    table: MutexGuard<'a, Table>,
    device: &'a dyn Device,
    queue: Queue,
    site: Site<'a>,
    /// The `declare` directive to name instead of `site`, while its data is being mapped.
    declared_at: Option<String>,
}

impl<'a> Environment<'a> {
    /// Returns `None` if `device` shares the host's memory.
    #[inline(always)]
    pub fn of(device: &'a dyn Device, queue: Queue, site: Site<'a>) -> Result<Option<Self>> {
        libraries::forget_unloaded()?;
        let Some(mut data) = Self::hold(device, site) else {
            return Ok(None);
        };
        if !data.table.has_declared_data {
            data.add_declared_data()?;
        }
        data.queue = queue;
        Ok(Some(data))
    }

    /// Like [`Environment::of`], but leaves a device that has not been used as it is.
    #[inline]
    fn hold(device: &'a dyn Device, site: Site<'a>) -> Option<Self> {
        Some(Self {
            table: lock(&device.present_table()?.0),
            device,
            queue: Queue::Sync,
            site,
            declared_at: None,
        })
    }

    /// `update`.
    pub fn update(&self, slots: &[Slot]) -> Result {
        for slot in slots.iter().filter(|slot| !slot.has(MAPS_NOTHING)) {
            let Some(probe) = slot.extent.probe() else {
                continue;
            };
            let block = match self.table.look_up(probe) {
                Lookup::Present(place) => self.table.block(place.block),
                // The span is there, so the parts of it that are mapped can be copied.
                Lookup::Partly(place) if self.table.block(place.block).spans(probe) => {
                    self.table.block(place.block)
                }
                Lookup::Partly(place) if slot.has(map::IMPLICIT) => self.table.block(place.block),
                Lookup::Partly(place) | Lookup::Scattered(place) => {
                    return Err(self.table.partly_present(slot, place));
                }
                Lookup::Absent if slot.has(map::IF_PRESENT) => continue,
                Lookup::Absent => return Err(slot.not_present()),
            };
            for mapping in &block.mappings {
                if slot.has(map::TO) {
                    self.copy_in(slot, block, &mapping.section)?;
                }
                if slot.has(map::FROM) {
                    self.copy_out(slot, block, &mapping.section)?;
                }
            }
        }
        Ok(())
    }

    /// Makes a pointer with no extent stand for the section of its array that was mapped, even if
    /// that does not hold element 0.
    pub fn find_later_section(&self, slot: &mut Slot) {
        let starts_block = |block: &Block| block.host.start == slot.pointer;
        if let Extent::Unknown(probe) = &mut slot.extent
            && probe.span().start == slot.pointer
            && let Some(&first) = self.table.later_sections.get(&slot.pointer)
            && !self.table.block_at(slot.pointer).is_some_and(starts_block)
        {
            *probe = Section::from_span(first..first + 1);
        }
    }

    pub fn is_present(&self, slot: &Slot) -> bool {
        let present = |probe| matches!(self.table.look_up(probe), Lookup::Present(_));
        slot.extent.probe().is_none_or(present)
    }

    /// The device address of the slot's element 0, if any of the slot is mapped.
    pub fn device_address(&self, slot: &Slot) -> Option<usize> {
        let block = match slot.extent.probe() {
            Some(probe) => self.table.block(self.table.look_up(probe).place()?.block),
            None => self.table.block_at(slot.pointer)?,
        };
        Some(block.to_device(slot.pointer))
    }

    /// The device address of a pointer with no extent that is just past the data of one of `slots`,
    /// or that a kernel left just past other data.
    pub fn end_address(&self, slot: &Slot, slots: &[Slot]) -> Option<usize> {
        let block = self.table.block_at(slot.pointer.checked_sub(1)?)?;
        let is_in_block = |other: &Slot| {
            (other.extent.probe()).is_some_and(|probe| block.host.contains(&probe.span().start))
        };
        let is_pointer = slot.has(map::NO_CREATE) && matches!(slot.extent, Extent::Unknown(_));
        (is_pointer && (block.has_pointer_to_end || slots.iter().any(is_in_block)))
            .then(|| block.to_device(slot.pointer))
    }

    pub fn host_address(&self, device_address: usize) -> Option<usize> {
        self.table.host_address(device_address)
    }

    /// Copies those of the slot's bytes that are also in `mapped` to the device.
    fn copy_in(&self, slot: &Slot, block: &Block, mapped: &Section) -> Result {
        let Some(transfer) = block.transfer(slot, mapped) else {
            return Ok(());
        };
        let capture = slot.has(map::IMPLICIT) || is_small(&transfer);
        self.submit(Command::ToDevice { transfer, capture }, slot)
    }

    /// Copies those of the slot's bytes that are also in `mapped` to the host.
    fn copy_out(&self, slot: &Slot, block: &Block, mapped: &Section) -> Result {
        let Some(transfer) = block.transfer(slot, mapped) else {
            return Ok(());
        };
        self.submit(Command::ToHost(transfer.reversed()), slot)
    }

    fn submit(&self, command: Command, slot: &Slot) -> Result {
        profile::submit(self.device, command, self.queue, self.site(), Some(slot))
    }

    /// The directive or routine that asked for what is being done.
    fn site(&self) -> Site<'_> {
        self.declared_at.as_ref().map_or(self.site, |site| site)
    }

    /// Frees a block, whose last mapping was `last`.
    fn free(&self, block: &Block, last: Option<&Mapping>) -> Result {
        if block.owner == Owner::User {
            return Ok(());
        }
        let name = || last.map(Mapping::name).unwrap_or_default().into();
        profile::freed(self.device, self.site, name, block.host.len());
        self.device.free(block.device, Owner::Runtime)
    }
}

/// Finishes the device's queued work and removes every mapping.
pub fn shut_down(device: &dyn Device) -> Result {
    device.wait(Queues::All, Queue::Sync)?;
    let Some(mut data) = Environment::hold(device, &"shutdown") else {
        return Ok(());
    };
    data.table
        .take_all()
        .try_for_each(|block| data.free(&block, block.mappings.first()))
}

/// Allocates a device copy of `host`, aligned as the original is, since a kernel may rely on that.
pub fn allocate_like(device: &dyn Device, host: &Span, slot: &Slot) -> Result<usize> {
    device
        .allocate(host.len(), host.start % ALIGNMENT, Owner::Runtime)?
        .ok_or_else(|| {
            let (needed, free) = (host.len(), device.free_memory());
            slot.error(format!(
                "does not fit on the device: it needs {needed} bytes, and {free} are free"
            ))
        })
}

/// Whether a copy is of a scalar or a descriptor, which programs change right after queueing it.
pub fn is_small(transfer: &Transfer) -> bool {
    transfer.bytes() <= 256
}
