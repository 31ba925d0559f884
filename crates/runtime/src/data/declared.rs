//! `declare`: data that is on every device for as long as it exists on the host.
//!
//! The process keeps one list of it. A device copies the list when it is first used, and again after
//! a shutdown; from then on it follows each change. The functions that change the list are given
//! the `devices` that follow it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Mutex;

use acclower_abi::map;

use super::environment::Environment;
use super::table::Counter;
use crate::error::{Result, Site};
use crate::process::lock;
use crate::section::{Section, Span};
use crate::slot::{Extent, Slot};

/// It is locked after the present tables.
static LIST: Mutex<BTreeMap<Key, Declared>> = Mutex::new(BTreeMap::new());

/// Variables sort first, since an allocation is attached to one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// A global variable at this address.
    Variable(usize),
    /// The data of the allocatable whose descriptor is at this address.
    Allocation(usize),
}

impl Key {
    fn of(slot: &Slot) -> Self {
        match &slot.record {
            Some(record) => Self::Allocation(record.start),
            None => Self::Variable(slot.pointer),
        }
    }
}

/// A slot that outlives the call that brought it.
struct Declared {
    flags: i64,
    pointer: usize,
    section: Section,
    record: Option<Span>,
    name: Option<CString>,
    site: String,
}

impl Declared {
    fn of(slot: &Slot, site: Site) -> Option<Self> {
        Some(Self {
            flags: slot.flags,
            pointer: slot.pointer,
            section: slot.extent.known()?.clone(),
            record: slot.record.clone(),
            name: slot.name.variable.map(CString::from),
            site: site.to_string(),
        })
    }

    fn slot(&self) -> Slot<'_> {
        let extent = Extent::Known(self.section.clone());
        let mut slot = Slot::new(self.flags, self.pointer, extent);
        slot.record = self.record.clone();
        slot.name.variable = self.name.as_deref();
        slot
    }
}

/// Records what `slots` cover now. That replaces what their descriptors led to before.
pub fn declare(slots: &[Slot], site: Site, devices: &mut [Environment]) -> Result {
    let mut list = lock(&LIST);
    let slots = || slots.iter().filter(|slot| !slot.has(map::DESCRIPTOR));
    for slot in slots() {
        let old = match Declared::of(slot, site) {
            Some(new) => list.insert(Key::of(slot), new),
            None => list.remove(&Key::of(slot)),
        };
        // `move_alloc` hands data from one variable to another, and its copy goes with it.
        let is_kept = |old: &Declared| slots().any(|s| s.extent.known() == Some(&old.section));
        if let Some(old) = old.filter(|old| old.record.is_some() && !is_kept(old)) {
            devices
                .iter_mut()
                .try_for_each(|data| data.evict(&old.section))?;
        }
    }
    (devices.iter_mut()).try_for_each(|data| slots().try_for_each(|slot| data.pin(slot)))
}

/// Removes every copy of what `slots` cover, which the host is about to free.
pub fn forget(slots: &[Slot], devices: &mut [Environment]) -> Result {
    let mut list = lock(&LIST);
    for slot in slots.iter().filter(|slot| !slot.has(map::DESCRIPTOR)) {
        list.remove(&Key::of(slot));
        if let Some(freed) = slot.extent.known() {
            devices.iter_mut().try_for_each(|data| data.evict(freed))?;
        }
    }
    Ok(())
}

/// Lets go of what a procedure allocated under its own `declare`, unless a module declares it too.
pub fn leave_procedure(slots: &[Slot], devices: &mut [Environment]) -> Result {
    let mut list = lock(&LIST);
    for Span { start, .. } in slots.iter().filter_map(|slot| slot.record.clone()) {
        if !list.contains_key(&Key::Variable(start))
            && let Some(old) = list.remove(&Key::Allocation(start))
        {
            for data in devices.iter_mut() {
                data.exit(&[old.slot()], Counter::Declared)?;
            }
        }
    }
    Ok(())
}

/// Removes the variables of the library that lay at `span` from every device, with what its declared
/// allocatables led to.
pub fn forget_library(span: &Span, devices: &mut [Environment]) -> Result {
    let mut gone = vec![Section::from_span(span.clone())];
    lock(&LIST).retain(
        |&(Key::Variable(address) | Key::Allocation(address)), declared| {
            gone.extend(span.contains(&address).then(|| declared.section.clone()));
            !span.contains(&address)
        },
    );
    devices.iter_mut().try_for_each(|data| {
        data.table.links.retain(|host, _| !span.contains(host));
        gone.iter().try_for_each(|section| data.evict(section))
    })
}

/// Keeps other threads from the list, for as long as the result lives.
pub fn hold_still() -> impl Sized {
    lock(&LIST)
}

impl Environment<'_> {
    /// Whether the device has been used, and so follows the list.
    #[inline]
    pub fn has_declared_data(&self) -> bool {
        self.table.has_declared_data
    }

    /// Gives the device all declared data.
    #[cold]
    pub fn add_declared_data(&mut self) -> Result {
        self.table.has_declared_data = true;
        lock(&LIST).values().try_for_each(|declared| {
            self.declared_at = Some(declared.site.clone());
            let pinned = self.pin(&declared.slot());
            self.declared_at = None;
            pinned
        })
    }

    fn pin(&mut self, slot: &Slot) -> Result {
        if !slot.has(map::LINK) {
            return self.enter(std::slice::from_ref(slot), Counter::Declared);
        }
        let link = slot.extent.known().cloned();
        (self.table.links).extend(link.map(|section| (slot.pointer, section)));
        Ok(())
    }

    /// Removes the copy of memory that the host has freed, whoever else refers to it.
    fn evict(&mut self, freed: &Section) -> Result {
        while let Some(place) = self.table.look_up(freed).place() {
            self.remove_mapping(place)?;
        }
        Ok(())
    }
}
