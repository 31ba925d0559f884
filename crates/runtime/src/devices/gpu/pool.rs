//! Device memory that is kept when it is freed, since a driver's allocation is slow and its free
//! waits for the whole device.

use std::collections::{BTreeMap, HashMap};

use super::driver::Driver;
use crate::device::Owner;
use crate::error::{Result, fail};

/// How far each busy queue must come before a block is unused.
pub type Pending = Vec<(Option<i64>, u64)>;

#[derive(Clone, Copy)]
struct Block {
    address: usize,
    bytes: usize,
}

#[derive(Default)]
pub struct Pool {
    /// By the address that was handed out.
    live: HashMap<usize, (Block, Owner)>,
    retired: Vec<(Block, Pending)>,
    /// By size.
    spare: BTreeMap<usize, Vec<usize>>,
}

/// Sizes that differ by less than a sixteenth are the same, so that blocks are used again.
fn rounded(bytes: usize) -> Option<usize> {
    let step = bytes.checked_next_power_of_two()? / 32;
    bytes.max(1).checked_next_multiple_of(step.max(256))
}

impl Pool {
    pub fn allocate(
        &mut self,
        driver: &dyn Driver,
        bytes: usize,
        misalignment: usize,
        owner: Owner,
    ) -> Result<Option<usize>> {
        let Some(bytes) = bytes.checked_add(misalignment).and_then(rounded) else {
            return Ok(None);
        };
        let mut address = match self.spare.get_mut(&bytes).and_then(Vec::pop) {
            None => driver.allocate(bytes)?,
            spare => spare,
        };
        if address.is_none() {
            let mut spare = std::mem::take(&mut self.spare).into_values().flatten();
            spare.try_for_each(|address| driver.free(address))?;
            address = driver.allocate(bytes)?;
        }
        Ok(address.map(|address| {
            self.live
                .insert(address + misalignment, (Block { address, bytes }, owner));
            address + misalignment
        }))
    }

    pub fn free(&mut self, address: usize, owner: Owner, pending: Pending) -> Result {
        let Some(&(block, _)) = self.live.get(&address).filter(|entry| entry.1 == owner) else {
            fail!("{address:#x} did not come from acc_malloc on this device, or was freed already");
        };
        self.live.remove(&address);
        self.retired.push((block, pending));
        Ok(())
    }

    /// Makes spare the blocks whose work is over, oldest first.
    pub fn reclaim(&mut self, is_over: impl Fn(Option<i64>, u64) -> bool) {
        let is_unused = |(_, pending): &&(Block, Pending)| {
            pending.iter().all(|&(queue, count)| is_over(queue, count))
        };
        let count = self.retired.iter().take_while(is_unused).count();
        for (block, _) in self.retired.drain(..count) {
            self.spare
                .entry(block.bytes)
                .or_default()
                .push(block.address);
        }
    }

    pub fn live_bytes(&self) -> usize {
        self.live.values().map(|(block, _)| block.bytes).sum()
    }

    pub fn unused_bytes(&self) -> usize {
        let spare = self
            .spare
            .iter()
            .map(|(bytes, blocks)| bytes * blocks.len());
        spare
            .chain(self.retired.iter().map(|(block, _)| block.bytes))
            .sum()
    }
}
