//! `host` and `multicore`: CPU threads on the host's own memory. Queued work runs at once.

use std::ffi::CStr;

use acclower_abi::device as types;

use super::gangs;
use super::heap::{self, Heap};
use crate::device::{Command, Device, Launch, Owner, Queue, Queues};
use crate::error::Result;
use crate::profile::Watch;
use crate::{cpu, settings};

pub static HOST: Shared = Shared {
    kind: types::HOST,
    name: c"host",
};
pub static MULTICORE: Shared = Shared {
    kind: types::MULTICORE,
    name: c"multicore",
};

pub(super) static HEAP: Heap = Heap::new(None);

pub struct Shared {
    kind: i64,
    name: &'static CStr,
}

impl Shared {
    fn threads(&self) -> Result<usize> {
        Ok(if self.kind == types::HOST {
            1
        } else {
            settings::get()?.threads
        })
    }
}

impl Device for Shared {
    fn kind(&self) -> i64 {
        self.kind
    }

    fn name(&self) -> &'static CStr {
        self.name
    }

    fn runs_queues_at_once(&self) -> bool {
        true
    }

    fn init(&self) -> Result {
        match self.threads()? {
            1 => Ok(()),
            threads => cpu::start_threads(threads),
        }
    }

    fn total_memory(&self) -> usize {
        heap::capacity()
    }

    fn free_memory(&self) -> usize {
        HEAP.free_memory()
    }

    fn allocate(&self, bytes: usize, misalignment: usize, owner: Owner) -> Result<Option<usize>> {
        Ok(HEAP.allocate(bytes, misalignment, owner))
    }

    fn free(&self, address: usize, owner: Owner) -> Result {
        HEAP.take(address, owner).map(drop)
    }

    fn submit(&self, command: Command, _: Queue, watch: Watch) -> Result {
        watch.time(|| heap::execute(&command));
        Ok(())
    }

    fn launch(&self, launch: &Launch, queue: Queue) -> Result {
        let threads = self.threads()?;
        let gangs = gangs::choose(launch.args, threads)?;
        let packed = launch.args.packed as usize;
        gangs::watch(self, launch, queue, &gangs)
            .time(|| cpu::run(launch.entry, packed, gangs, self.kind, Vec::new()))
    }

    fn wait(&self, _: Queues, _: Queue) -> Result {
        Ok(())
    }

    fn wait_any(&self, _: &[i64]) -> usize {
        0
    }

    fn is_idle(&self, _: Queues) -> bool {
        true
    }
}
