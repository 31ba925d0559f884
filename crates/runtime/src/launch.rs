//! A request to run a kernel.

use acclower_abi::{KernelArgs, KernelEntry};

use crate::cpu::Gangs;
use crate::data;
use crate::device::{Command, Device, Queue, Transfer, heap};
use crate::error::{Result, Site, fail};
use crate::slot::{POINTER_BYTES, Slot};
use crate::{profile, section, selection};

/// A gang is worth a thread once its work takes longer than handing it over.
const LEAST_OPERATIONS_PER_GANG: i64 = 8192;

/// A larger `num_gangs` was chosen for a GPU, and would only cost a CPU time.
const MOST_GANGS_HONOURED: i64 = 64;

/// The gangs of an uneven loop: enough for no thread to be left long with the last one, but each
/// with enough iterations to pay for claiming it.
const UNEVEN_GANGS_PER_THREAD: i64 = 32;
const LEAST_ITERATIONS_PER_UNEVEN_GANG: i64 = 4;

pub struct Launch<'a> {
    pub site: Site<'a>,
    pub entry: KernelEntry,
    /// Gives the sizes and the packed arguments.
    pub args: &'a KernelArgs,
    /// The initial values of `firstprivate` variables. The record of each is the pointer in the
    /// packed arguments that leads to it. Left empty for a device that shares the host's memory.
    pub firstprivates: &'a [Slot<'a>],
}

impl Launch<'_> {
    /// The gangs on a CPU device with `threads` threads. The choice never depends on which of those
    /// are free, so a reduction gives the same bits from run to run.
    pub fn cpu_gangs(&self, threads: usize) -> Result<Gangs> {
        let KernelArgs {
            gangs: asked,
            trip_count,
            cost,
            flags,
            ..
        } = *self.args;
        let mut useful = threads as i64;
        if trip_count > 0 {
            useful = useful.min(trip_count);
            if cost > 0 {
                useful = useful.min(trip_count.saturating_mul(cost) / LEAST_OPERATIONS_PER_GANG);
            }
        }
        let is_one_loop = flags & KernelArgs::FEWER_GANGS != 0;
        let mut chosen = useful;
        if flags & KernelArgs::UNEVEN != 0 && useful > 1 {
            chosen = useful * UNEVEN_GANGS_PER_THREAD;
            if trip_count > 0 {
                chosen = (trip_count / LEAST_ITERATIONS_PER_UNEVEN_GANG).clamp(useful, chosen);
            }
        }
        let first = match asked[0] {
            ..=0 => chosen,
            most if is_one_loop && most > MOST_GANGS_HONOURED => chosen.min(most),
            exactly => exactly,
        };
        let [x, y, z] = [first, asked[1], asked[2]].map(|gangs| gangs.max(1));
        if x.checked_mul(y).and_then(|xy| xy.checked_mul(z)).is_none() {
            fail!("num_gangs({x}, {y}, {z}) is too many gangs");
        }
        let mut most = if is_one_loop { useful } else { threads as i64 };
        let take_turns = flags & KernelArgs::REDUCES != 0;
        if is_one_loop && take_turns {
            most = most.min(selection::settings()?.cores as i64);
        }
        Ok(Gangs {
            dims: [x, y, z],
            members: (x * y * z).min(most).max(1),
            threads,
            take_turns,
        })
    }

    /// Copies each `firstprivate` value to the device, and makes `packed` point at the copies.
    /// The caller frees those after the launch.
    pub fn stage_firstprivates(
        &self,
        device: &dyn Device,
        packed: usize,
        queue: Queue,
    ) -> Result<Vec<usize>> {
        let original = self.args.packed as usize;
        let original = original..original + self.args.packed_bytes as usize;
        let mut copies = Vec::new();
        for slot in self.firstprivates {
            let Some(section) = slot.extent.known() else {
                continue;
            };
            let Some(field) = slot
                .record
                .as_ref()
                .filter(|f| section::contains(&original, f))
            else {
                return Err(slot.error("is firstprivate, but is not among the kernel's arguments"));
            };
            let span = section.span();
            let copy = data::allocate_like(device, &span, slot)?;
            copies.push(copy);
            let shift = copy.wrapping_sub(span.start);
            let transfer = Transfer {
                runs: section.runs().collect(),
                shift,
            };
            let command = Command::ToDevice {
                transfer,
                capture: true,
            };
            profile::submit(device, command, queue, self.site, Some(slot))?;
            let pointer = slot.pointer.wrapping_add(shift);
            let field = packed + (field.start - original.start);
            heap::copy(&raw const pointer as usize, field, POINTER_BYTES);
        }
        Ok(copies)
    }
}
