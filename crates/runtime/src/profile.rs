//! `ACC_NOTIFY`, `ACC_TIME` and `ACC_TRACE`: telling the user what the devices do.
//!
//! With none of them set, each hook is one test of a flag.

mod activity;
mod table;
mod trace;

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use self::activity::{Activity, Verb};
use self::table::Table;
use self::trace::Trace;
use crate::cpu::{self, Gangs};
use crate::device::{Command, Device, Queue, Queues};
use crate::error::{Result, Site, guard};
use crate::launch::Launch;
use crate::process::{self, PerProcess, lock};
use crate::selection::integer_variable;
use crate::slot::Slot;

/// The bits of `ACC_NOTIFY`, which are NVHPC's.
mod topic {
    pub const LAUNCHES: u32 = 1;
    pub const TRANSFERS: u32 = 2;
    pub const DIRECTIVES: u32 = 4;
    pub const WAITS: u32 = 8;
    pub const MEMORY: u32 = 16;
    pub const ALL: u32 = 31;
}

/// Beside the topics in [`WANTED`]: there is a table or a trace.
const TIMES: u32 = 32;

static WANTED: AtomicU32 = AtomicU32::new(0);

/// The child of a `fork` gets an empty one, and so leaves its parent's trace alone.
static RECORDS: PerProcess<Mutex<Records>> = PerProcess::new();

#[derive(Default)]
struct Records {
    table: Option<Table>,
    trace: Option<Trace>,
}

fn records() -> MutexGuard<'static, Records> {
    lock(RECORDS.get_or_init(Mutex::default))
}

/// Reads the variables. It comes before any device starts, so at exit their queues drain first.
pub fn start() -> Result {
    let topics = integer_variable("ACC_NOTIFY", 0, topic::ALL.into())?.unwrap_or(0) as u32;
    let wants_table = integer_variable("ACC_TIME", 0, 1)? == Some(1);
    let path = std::env::var_os("ACC_TRACE").filter(|path| !path.is_empty());
    let is_timed = wants_table || path.is_some();
    if is_timed {
        *records() = Records {
            table: wants_table.then(Table::new),
            trace: path.as_deref().map(Trace::create).transpose()?,
        };
        process::at_exit(finish);
    }
    WANTED.store(topics | if is_timed { TIMES } else { 0 }, Ordering::Relaxed);
    Ok(())
}

extern "C" fn finish() {
    process::note_exiting();
    guard(&"at exit", || {
        let Records { table, trace } = std::mem::take(&mut *records());
        table.inspect(|table| say(&table.to_string()));
        trace.map_or(Ok(()), Trace::finish)
    });
}

/// One write, so that the lines of several threads or processes do not mix.
fn say(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

#[inline]
fn wants(bits: u32) -> bool {
    WANTED.load(Ordering::Relaxed) & bits != 0
}

/// Whether work is being timed.
pub fn is_timing() -> bool {
    wants(TIMES)
}

/// Work that has been asked for. Whoever carries it out says how long that took.
#[must_use]
#[derive(Default)]
pub struct Watch(Option<Box<Activity>>);

impl Watch {
    #[inline]
    fn of(topic: u32, describe: impl FnOnce() -> Activity) -> Self {
        #[cold]
        #[inline(never)]
        fn begin(topic: u32, describe: impl FnOnce() -> Activity) -> Watch {
            // What a kernel's own directives do is a part of that kernel.
            if cpu::executing_on().is_some() {
                return Watch(None);
            }
            let activity = describe();
            if wants(topic) {
                say(&format!("acclower: {activity}\n"));
            }
            Watch(is_timing().then(|| Box::new(activity)))
        }
        match wants(topic | TIMES) {
            true => begin(topic, describe),
            false => Self(None),
        }
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Carries out the work on the calling thread.
    #[inline]
    pub fn time<T>(self, work: impl FnOnce() -> T) -> T {
        #[cold]
        #[inline(never)]
        fn timed<T>(watch: Watch, work: impl FnOnce() -> T) -> T {
            let start = Instant::now();
            let outcome = work();
            watch.record(start, start.elapsed());
            outcome
        }
        match self.0 {
            None => work(),
            running => timed(Self(running), work),
        }
    }

    pub fn record(self, start: Instant, length: Duration) {
        let Some(activity) = self.0 else { return };
        let Records { table, trace } = &mut *records();
        if let Some(trace) = trace {
            trace.add(&activity, start, length);
        }
        if let Some(table) = table {
            table.add(*activity, length);
        }
    }
}

/// A launch on CPU threads.
#[inline]
pub fn cpu_kernel(device: &dyn Device, launch: &Launch, queue: Queue, gangs: &Gangs) -> Watch {
    kernel(device, launch, queue, || {
        (gangs.dims, ("threads", gangs.members))
    })
}

/// A launch, whose `size` is the gangs in each dimension and a count of threads.
#[inline]
pub fn kernel(
    device: &dyn Device,
    launch: &Launch,
    queue: Queue,
    size: impl FnOnce() -> ([i64; 3], (&'static str, i64)),
) -> Watch {
    Watch::of(topic::LAUNCHES, || {
        let (gangs, threads) = size();
        let mut activity = Activity::new(Verb::Launch, launch.site, device, queue);
        activity.counts = vec![("gangs", gangs.iter().product()), threads];
        let trips = Some(launch.args.trip_count).filter(|&trips| trips > 0);
        (activity.counts).extend(trips.map(|trips| ("iterations", trips)));
        activity
    })
}

/// Loading `bytes` of GPU code, for the launch at `site`.
pub fn load_code(device: &dyn Device, site: Site, bytes: usize) -> Watch {
    Watch::of(topic::MEMORY, || {
        Activity::new(Verb::LoadCode, site, device, Queue::Sync).on_data(None, bytes)
    })
}

/// Submits a command that the program asked for, on behalf of `slot` if there is one.
pub fn submit(
    device: &dyn Device,
    command: Command,
    queue: Queue,
    site: Site,
    slot: Option<&Slot>,
) -> Result {
    let watch = Watch::of(topic::TRANSFERS, || {
        let (verb, bytes) = match &command {
            Command::ToDevice { transfer, .. } => (Verb::Upload, transfer.bytes()),
            Command::ToHost(transfer) => (Verb::Download, transfer.bytes()),
            Command::WithinDevice(transfer) => (Verb::Copy, transfer.bytes()),
            Command::Store { bytes, .. } => (Verb::SetPointer, bytes.len()),
            Command::Zero(runs) => (Verb::Zero, runs.iter().map(|run| run.len()).sum()),
        };
        Activity::new(verb, site, device, queue).on_data(slot, bytes)
    });
    device.submit(command, queue, watch)
}

/// A wait of `waiter` for `queues`. Only the host's own waiting takes time.
#[inline]
pub fn wait(device: &dyn Device, site: Site, queues: Queues, waiter: Queue) -> Watch {
    let watch = Watch::of(topic::WAITS, || {
        let mut activity = Activity::new(Verb::Wait, site, device, waiter);
        activity.subject = match queues {
            Queues::All => "for all queues".into(),
            Queues::Listed(listed) => {
                let numbers: Vec<_> = listed.iter().map(i64::to_string).collect();
                format!("for queue {}", numbers.join(" or "))
            }
        };
        activity
    });
    Watch(watch.0.filter(|_| waiter == Queue::Sync))
}

/// A call for the data clauses of a directive, which does `what`.
#[inline]
pub fn directive(device: &dyn Device, site: Site, queue: Queue, what: &'static str) {
    if wants(topic::DIRECTIVES) {
        _ = Watch::of(topic::DIRECTIVES, || {
            Activity::new(Verb::Other(what), site, device, queue)
        });
    }
}

/// The device has allocated `bytes` for a copy of `slot`.
pub fn allocated(device: &dyn Device, site: Site, slot: &Slot, bytes: usize) {
    change_memory(bytes as i64, || {
        Activity::new(Verb::Other("allocate"), site, device, Queue::Sync).on_data(Some(slot), bytes)
    });
}

/// The device is to free the `bytes` that [`allocated`] told of, which held the data `name`.
pub fn freed(device: &dyn Device, site: Site, name: impl FnOnce() -> String, bytes: usize) {
    change_memory(-(bytes as i64), || {
        let activity = Activity::new(Verb::Other("free"), site, device, Queue::Sync);
        Activity {
            subject: name(),
            ..activity.on_data(None, bytes)
        }
    });
}

#[inline]
fn change_memory(bytes: i64, describe: impl FnOnce() -> Activity) {
    if let Watch(Some(activity)) = Watch::of(topic::MEMORY, describe) {
        let Records { table, trace } = &mut *records();
        if let Some(trace) = trace {
            trace.change_memory(activity.device, bytes);
        }
        if let Some(table) = table {
            table.change_memory(activity.device, bytes);
        }
    }
}
