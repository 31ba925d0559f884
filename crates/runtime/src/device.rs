//! The interface to a device, and the list of devices.

mod discrete;
pub mod gpu;
pub mod heap;
mod queues;
mod shared;

use std::ffi::CStr;

pub use discrete::DISCRETE;
pub use heap::ALIGNMENT;
pub use shared::{HOST, MULTICORE};

use crate::data::PresentTable;
use crate::error::Result;
use crate::launch::Launch;
use crate::profile::Watch;
use crate::section::Span;

static CPUS: [&dyn Device; 3] = [&HOST, &MULTICORE, &DISCRETE];

/// Every device that has been looked for, always in the same order.
pub fn all() -> impl Iterator<Item = &'static dyn Device> {
    CPUS.into_iter()
        .chain(gpu::known().map(|gpu| gpu as &dyn Device))
}

/// The devices of one particular type, by number.
pub fn of_type(kind: i64) -> Vec<&'static dyn Device> {
    let gpus = gpu::of_type(kind).iter().map(|&gpu| gpu as &dyn Device);
    let cpus = CPUS.into_iter().filter(|device| device.kind() == kind);
    cpus.chain(gpus).collect()
}

/// The memory of the CPU devices.
pub fn heaps() -> [&'static heap::Heap; 2] {
    [&shared::HEAP, &DISCRETE.heap]
}

/// When an operation happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Before the call returns, without waiting for any queue.
    Sync,
    /// After what this queue holds already.
    Async(i64),
}

impl Queue {
    pub fn number(self) -> Option<i64> {
        match self {
            Self::Sync => None,
            Self::Async(number) => Some(number),
        }
    }
}

/// The queues that a wait or a test is about.
#[derive(Clone, Copy)]
pub enum Queues<'a> {
    All,
    Listed(&'a [i64]),
}

/// Bytes to copy, each of which moves by the same distance.
pub struct Transfer {
    /// The source, ascending.
    pub runs: Vec<Span>,
    /// Added, wrapping, to a source address to give its destination.
    pub shift: usize,
}

impl Transfer {
    pub fn contiguous(source: Span, destination: usize) -> Self {
        Self {
            shift: destination.wrapping_sub(source.start),
            runs: vec![source],
        }
    }

    /// The transfer in the other direction.
    pub fn reversed(mut self) -> Self {
        for run in &mut self.runs {
            *run = run.start.wrapping_add(self.shift)..run.end.wrapping_add(self.shift);
        }
        Self {
            runs: self.runs,
            shift: self.shift.wrapping_neg(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.runs.iter().map(Span::len).sum()
    }

    /// From the first source byte to the last.
    pub fn source_span(&self) -> Span {
        self.runs
            .first()
            .zip(self.runs.last())
            .map_or(0..0, |(first, last)| first.start..last.end)
    }
}

/// A change to memory.
pub enum Command {
    /// With `capture`, the host's bytes may be gone or changed by the time a queue gets to them,
    /// so they are read at once, unless a queued copy to the host has yet to produce them.
    ToDevice {
        transfer: Transfer,
        capture: bool,
    },
    ToHost(Transfer),
    WithinDevice(Transfer),
    /// Stores `bytes` at a device address.
    Store {
        address: usize,
        bytes: Vec<u8>,
    },
    /// Zeroes device memory.
    Zero(Vec<Span>),
}

/// Who asked for device memory. Only that party may free it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Runtime,
    User,
}

/// Memory, queues and kernels. What the clauses mean is not a device's concern.
pub trait Device: Sync {
    /// One of [`acclower_abi::device`].
    fn kind(&self) -> i64;

    /// Its number among those of its type.
    fn number(&self) -> usize {
        0
    }

    fn name(&self) -> &CStr;

    /// `None` if the device shares the host's memory.
    fn present_table(&self) -> Option<&PresentTable>;

    /// Pays the start-up costs now. Calling it is optional.
    fn init(&self) -> Result;

    fn total_memory(&self) -> usize;

    fn free_memory(&self) -> usize;

    /// Returns the address of `bytes` new bytes, `misalignment` past a multiple of [`ALIGNMENT`],
    /// unless the device is full.
    fn allocate(&self, bytes: usize, misalignment: usize, owner: Owner) -> Result<Option<usize>>;

    /// Frees memory once the work now on any queue is over.
    fn free(&self, address: usize, owner: Owner) -> Result;

    /// The program's own commands come through [`crate::profile::submit`].
    fn submit(&self, command: Command, queue: Queue, watch: Watch) -> Result;

    fn launch(&self, launch: &Launch, queue: Queue) -> Result;

    /// Makes `waiter` wait for the work now on `queues`. [`Queue::Sync`] is the calling thread.
    fn wait(&self, queues: Queues, waiter: Queue) -> Result;

    /// Waits until one of `queues` has done the work now on it, and returns its index.
    fn wait_any(&self, queues: &[i64]) -> usize;

    fn is_idle(&self, queues: Queues) -> bool;
}
