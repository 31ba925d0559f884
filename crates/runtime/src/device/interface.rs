//! What every device does.

use std::ffi::CStr;

use super::command::{Command, Owner, Queue, Queues};
use super::launch::Launch;
use crate::error::Result;
use crate::profile::Watch;

/// Memory, queues and kernels. What the clauses mean is not a device's concern.
pub trait Device: Sync {
    /// One of [`acclower_abi::device`].
    fn kind(&self) -> i64;

    /// Its number among those of its type.
    fn number(&self) -> usize {
        0
    }

    fn name(&self) -> &CStr;

    /// Whether work on a queue is over before the call that brought it returns.
    fn runs_queues_at_once(&self) -> bool {
        false
    }

    /// Whether a copy within the device may end in the memory of another of its type.
    fn reaches_peers(&self) -> bool {
        true
    }

    /// The `CUstream` of `queue`, for the program's own work. It is 0 unless CUDA drives the device.
    fn lend_cuda_stream(&self, _queue: Queue) -> Result<usize> {
        Ok(0)
    }

    /// Pays the start-up costs now. Calling it is optional.
    fn init(&self) -> Result;

    fn total_memory(&self) -> usize;

    fn free_memory(&self) -> usize;

    /// Returns the address of `bytes` new bytes, `misalignment` past a multiple of `ALIGNMENT`,
    /// unless the device is full.
    fn allocate(&self, bytes: usize, misalignment: usize, owner: Owner) -> Result<Option<usize>>;

    /// Frees memory once the work now on any queue is over.
    fn free(&self, address: usize, owner: Owner) -> Result;

    /// The program's own commands come through [`super::observe::submit`].
    fn submit(&self, command: Command, queue: Queue, watch: Watch) -> Result;

    fn launch(&self, launch: &Launch, queue: Queue) -> Result;

    /// Makes `waiter` wait for the work now on `queues`. [`Queue::Sync`] is the calling thread.
    fn wait(&self, queues: Queues, waiter: Queue) -> Result;

    /// Waits until one of `queues` has done the work now on it, and returns its index.
    fn wait_any(&self, queues: &[i64]) -> usize;

    fn is_idle(&self, queues: Queues) -> bool;
}
