//! A GPU, whichever driver is behind it.

mod cuda;
mod driver;
mod launch;
mod log;
mod opencl;
mod pool;
pub mod registry;
mod timer;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use acclower_abi::device as types;

use self::driver::{Direction, Driver, Found, Rows, Stream};
use self::pool::Pool;
use self::timer::Timer;
use super::{Command, Device, Owner, Queue, Queues, Transfer};
use crate::data::PresentTable;
use crate::error::{self, Error, Result, fail};
use crate::launch::Launch;
use crate::process::{self, PerProcess, lock, signals};
use crate::profile::Watch;
use crate::section::Span;

static NVIDIA: OnceLock<Vec<&'static Gpu>> = OnceLock::new();
static OPENCL: OnceLock<Vec<&'static Gpu>> = OnceLock::new();
/// Held while either list is made.
pub static FINDING: Mutex<()> = Mutex::new(());

/// The devices of a GPU type. Only this loads its driver.
pub fn of_type(kind: i64) -> &'static [&'static Gpu] {
    let (list, find): (_, fn() -> Vec<Found>) = match kind {
        types::NVIDIA => (&NVIDIA, cuda::find),
        types::OPENCL => (&OPENCL, opencl::find),
        _ => return &[],
    };
    let keep = |(number, found)| &*Box::leak(Box::new(Gpu::new(kind, number, found)));
    let make = || set_up(find).into_iter().enumerate().map(keep).collect();
    process::init_once::<Vec<_>>(list, &FINDING, make)
}

/// Runs `work`, in which a driver may start threads and take over signals.
fn set_up<T>(work: impl FnOnce() -> T) -> T {
    process::as_helper(|| {
        let outcome = signals::keeping_handlers(work);
        // It may do without the file. If not, its own error will not say why.
        if signals::take_size_signal() {
            eprintln!(
                "acclower: warning: a GPU's driver cannot write a file: File too large (see 'ulimit -f')"
            );
        }
        outcome
    })
}

/// Forgets the code of the library that lay at `span`.
pub fn forget_library(span: &Span) {
    let images = registry::remove(span.start);
    for mut state in known().map(Gpu::state) {
        state.kernels.retain(|host_key, _| !span.contains(host_key));
        state.images.retain(|number, _| !images.contains(number));
    }
}

/// The devices that have been looked for.
pub fn known() -> impl Iterator<Item = &'static Gpu> {
    let lists = [&NVIDIA, &OPENCL].into_iter().filter_map(OnceLock::get);
    lists.flatten().copied()
}

/// The type of a GPU for which the program holds code.
pub fn default_type() -> Option<i64> {
    [types::NVIDIA, types::OPENCL].into_iter().find(|&kind| {
        let first = || of_type(kind).first().map(|gpu| &gpu.found);
        registry::has_code(kind, i64::MAX)
            && first().is_some_and(|gpu| gpu.is_gpu && registry::has_code(kind, gpu.architecture))
    })
}

pub struct Gpu {
    kind: i64,
    number: usize,
    name: CString,
    found: Found,
    /// That of the process which loaded the driver. No driver works in the child of a `fork`.
    generation: u32,
    /// Starting one takes a while, so it waits for the first use.
    driver: OnceLock<Result<Box<dyn Driver>>>,
    table: PerProcess<PresentTable>,
    /// It is locked after the table, and never while waiting for a kernel that may be long.
    state: PerProcess<Mutex<State>>,
    /// It is locked after the state.
    timer: Timer,
}

#[derive(Default)]
struct State {
    /// By queue number; synchronous work has none.
    lanes: BTreeMap<Option<i64>, Lane>,
    pool: Pool,
    kernels: HashMap<usize, Arc<launch::Loaded>>,
    images: HashMap<usize, launch::LoadedImage>,
    shared: Option<launch::Shared>,
    /// Whether a kernel that was launched may yet write to the log.
    expects_report: bool,
}

/// A stream, and how far it is known to have come.
struct Lane {
    stream: Stream,
    submitted: u64,
    finished: u64,
    /// The program has the stream, and may add work of its own.
    is_lent: bool,
    /// The address and size of its buffer for partial results.
    partials: (usize, usize),
    /// Where the last kernel that is not known to have finished is in the source.
    last_kernel: Option<Arc<str>>,
}

impl State {
    /// The lane of `queue`, which is about to get more work.
    fn lane(&mut self, driver: &dyn Driver, queue: Queue) -> Result<&mut Lane> {
        if let Entry::Vacant(place) = self.lanes.entry(queue.number()) {
            let lane = Lane {
                stream: driver.new_stream(queue == Queue::Sync)?,
                submitted: 0,
                finished: 0,
                is_lent: false,
                partials: (0, 0),
                last_kernel: None,
            };
            place.insert(lane);
        }
        let lane = self.lanes.get_mut(&queue.number()).expect("it was made");
        lane.submitted += 1;
        Ok(lane)
    }

    fn numbers(&self, queues: Queues) -> Vec<Option<i64>> {
        let mut numbers: Vec<_> = match queues {
            Queues::All => self.lanes.keys().copied().collect(),
            Queues::Listed(listed) => listed.iter().copied().map(Some).collect(),
        };
        numbers.retain(|number| number.is_some() && self.lanes.contains_key(number));
        numbers
    }

    /// A kernel's failure shows in whichever call comes next, so this says which it may have been.
    fn blame(&self, Error(cause): Error) -> Error {
        let running = self
            .lanes
            .values()
            .filter_map(|lane| lane.last_kernel.as_deref());
        match running.collect::<Vec<_>>().join(", ") {
            kernels if kernels.is_empty() => Error(cause),
            kernels => Error(format!("{cause}; the last kernel launched is at {kernels}")),
        }
    }
}

impl Gpu {
    fn new(kind: i64, number: usize, found: Found) -> Self {
        Self {
            kind,
            number,
            name: CString::new(found.name.replace('\0', "")).expect("it has no NUL"),
            found,
            generation: process::generation(),
            driver: OnceLock::new(),
            table: PerProcess::new(),
            state: PerProcess::new(),
            timer: Timer::default(),
        }
    }

    fn driver(&self) -> Result<&dyn Driver> {
        if self.generation != process::generation() {
            fail!(
                "{} cannot be used after a fork, since the parent had loaded its driver; fork first, or call acc_set_device_type(acc_device_multicore) in the child",
                self.found.name
            );
        }
        drain_before_exit();
        let start = || set_up(&self.found.start).inspect(|_| process::at_exit(drain));
        let driver = self.driver.get_or_init(start);
        driver.as_deref().map_err(Error::clone)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.state.get_or_init(Mutex::default))
    }

    fn launch_for_first_time(&self, launch: &Launch, queue: Queue) -> Result {
        set_up(|| {
            let kernel = launch::load(self, launch.entry as usize, launch.site)?;
            launch::launch(self, &kernel, launch, queue)
        })?;
        // A driver for CPUs compiles a kernel when its turn comes. Its compiler then adds exit
        // handlers that tear it down, and ours must be newer to run before them.
        if queue == Queue::Sync || !self.found.is_gpu {
            self.finish(queue.number())?;
        }
        process::at_exit(drain);
        Ok(())
    }

    /// Waits for the work now on a lane, and passes on what its kernels have reported.
    fn finish(&self, number: Option<i64>) -> Result {
        let driver = self.driver()?;
        let progress = |lane: &Lane| (lane.stream, lane.submitted);
        let Some((stream, submitted)) = self.state().lanes.get(&number).map(progress) else {
            return Ok(());
        };
        let outcome = driver.synchronise(stream);
        self.timer.collect(stream);
        let mut state = self.state();
        // A kernel that stops the program also fails, and its own reason comes first.
        log::pass_on(driver, &mut state)
            .and(outcome)
            .map_err(|error| state.blame(error))?;
        let lane = state.lanes.get_mut(&number).expect("lanes stay");
        lane.finished = lane.finished.max(submitted);
        if lane.finished == lane.submitted {
            lane.last_kernel = None;
        }
        let is_done = |lane: &Lane| lane.finished == lane.submitted;
        state.expects_report &= !state.lanes.values().all(is_done);
        Ok(())
    }

    fn finish_all(&self) -> Result {
        let numbers: Vec<_> = self.state().lanes.keys().copied().collect();
        numbers
            .into_iter()
            .try_for_each(|number| self.finish(number))
    }

    /// The driver's stream for `queue`, for the program's own work.
    pub fn lend_stream(&self, queue: Queue) -> Result<usize> {
        let (driver, mut state) = (self.driver()?, self.state());
        let lane = state.lane(driver, queue)?;
        lane.is_lent = true;
        Ok(lane.stream)
    }
}

/// A driver may be compiling another thread's kernel, and crash if its compiler is torn down.
extern "C" fn drain_before_exit() {
    thread_local!(static DRAIN: process::BeforeExit = const { process::BeforeExit(drain) });
    _ = DRAIN.try_with(|_| ());
}

/// The main thread may leave the GPU to others, but it usually loads the runtime.
#[used]
#[allow(unsafe_code)]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = drain_before_exit;

extern "C" fn drain() {
    process::note_exiting();
    for gpu in known().filter(|gpu| gpu.driver.get().is_some() && !error::is_stopping()) {
        if !log::is_stopping() {
            error::guard(&"at exit", || gpu.finish_all());
        }
    }
}

/// Groups the runs of `transfer` that are alike and evenly spaced.
fn rows_of(transfer: &Transfer) -> Vec<Rows> {
    let mut all: Vec<Rows> = Vec::new();
    for run in transfer.runs.iter().filter(|run| !run.is_empty()) {
        match all.last_mut() {
            Some(rows) if rows.width == run.len() && rows.count == 1 => {
                (rows.pitch, rows.count) = (run.start - rows.from, 2);
            }
            Some(rows)
                if rows.width == run.len() && run.start == rows.from + rows.count * rows.pitch =>
            {
                rows.count += 1
            }
            _ => all.push(Rows::contiguous(
                run.start,
                run.start.wrapping_add(transfer.shift),
                run.len(),
            )),
        }
    }
    all
}

impl Device for Gpu {
    fn kind(&self) -> i64 {
        self.kind
    }

    fn number(&self) -> usize {
        self.number
    }

    fn name(&self) -> &CStr {
        &self.name
    }

    fn present_table(&self) -> Option<&PresentTable> {
        Some(self.table.get_or_init(PresentTable::new))
    }

    fn init(&self) -> Result {
        self.driver().map(drop)
    }

    fn total_memory(&self) -> usize {
        self.found.memory
    }

    fn free_memory(&self) -> usize {
        let free = self.driver().ok().and_then(|driver| driver.free_memory());
        let pool = &self.state().pool;
        let at_most = self.found.memory.saturating_sub(pool.live_bytes());
        free.map_or(at_most, |free| free + pool.unused_bytes())
    }

    fn allocate(&self, bytes: usize, misalignment: usize, owner: Owner) -> Result<Option<usize>> {
        let driver = self.driver()?;
        let attempt = || {
            let state = &mut *self.state();
            let is_over = |number, submitted| state.lanes[&number].finished >= submitted;
            state.pool.reclaim(is_over);
            state.pool.allocate(driver, bytes, misalignment, owner)
        };
        if let Some(address) = attempt().map_err(|error| self.state().blame(error))? {
            return Ok(Some(address));
        }
        // What queued work still holds may be enough.
        self.finish_all()?;
        attempt()
    }

    fn free(&self, address: usize, owner: Owner) -> Result {
        let state = &mut *self.state();
        let mut busy = Vec::new();
        for (&number, lane) in &mut state.lanes {
            lane.submitted += u64::from(lane.is_lent);
            busy.extend((lane.finished < lane.submitted).then_some((number, lane.submitted)));
        }
        state.pool.free(address, owner, busy)
    }

    fn submit(&self, command: Command, queue: Queue, watch: Watch) -> Result {
        let driver = self.driver()?;
        let stream = self.state().lane(driver, queue)?.stream;
        let copy = |direction, transfer: &Transfer| {
            let mut rows = rows_of(transfer).into_iter();
            rows.try_for_each(|rows| driver.copy(direction, rows, stream))
        };
        let outcome = self.timer.time(driver, stream, watch, || match &command {
            Command::ToDevice { transfer, .. } => copy(Direction::ToDevice, transfer),
            Command::ToHost(transfer) => copy(Direction::ToHost, transfer),
            Command::WithinDevice(transfer) => copy(Direction::WithinDevice, transfer),
            Command::Store { address, bytes } => driver.store(*address, bytes, stream),
            Command::Zero(runs) => runs
                .iter()
                .try_for_each(|run| driver.zero(run.start, run.len(), stream)),
        });
        // Counted again, since a wait on another thread may have ended meanwhile.
        self.state().lane(driver, queue)?;
        if queue == Queue::Sync || outcome.is_err() {
            self.finish(queue.number())?;
        }
        outcome
    }

    fn launch(&self, launch: &Launch, queue: Queue) -> Result {
        let known = self.state().kernels.get(&(launch.entry as usize)).cloned();
        let Some(kernel) = known else {
            return self.launch_for_first_time(launch, queue);
        };
        launch::launch(self, &kernel, launch, queue)?;
        match queue {
            Queue::Sync => self.finish(None),
            Queue::Async(_) => Ok(()),
        }
    }

    fn wait(&self, queues: Queues, waiter: Queue) -> Result {
        let numbers = self.state().numbers(queues);
        if waiter == Queue::Sync {
            return numbers
                .into_iter()
                .try_for_each(|number| self.finish(number));
        }
        let (driver, mut state) = (self.driver()?, self.state());
        let stream = state.lane(driver, waiter)?.stream;
        let mut others = numbers.iter().filter(|&&number| number != waiter.number());
        others.try_for_each(|number| driver.order(state.lanes[number].stream, stream))
    }

    fn wait_any(&self, queues: &[i64]) -> usize {
        loop {
            let is_idle = |queue| self.is_idle(Queues::Listed(std::slice::from_ref(queue)));
            if let Some(index) = queues.iter().position(is_idle) {
                return index;
            }
            std::thread::yield_now();
        }
    }

    fn is_idle(&self, queues: Queues) -> bool {
        let state = self.state();
        let is_idle = |number| {
            self.driver()
                .is_ok_and(|driver| driver.is_idle(state.lanes[&number].stream))
        };
        state.numbers(queues).into_iter().all(is_idle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evenly_spaced_runs_are_one_copy() {
        let runs = vec![0..8, 32..40, 64..72, 100..108, 200..204];
        let rows = rows_of(&Transfer { runs, shift: 1000 });
        let summary: Vec<_> = rows
            .iter()
            .map(|rows| (rows.to, rows.width, rows.count))
            .collect();
        assert_eq!(summary, [(1000, 8, 3), (1100, 8, 1), (1200, 4, 1)]);
        assert_eq!(rows[0].pitch, 32);
    }
}
