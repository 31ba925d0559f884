//! `ACC_NOTIFY`, `ACC_TIME` and `ACC_TRACE`: telling the user what the devices do.
//!
//! It is given each [`Activity`] as plain data, and knows no device. With none of the variables set,
//! each hook is one test of a flag, and no activity is described.

mod activity;
mod table;
mod trace;

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub use self::activity::{Activity, DeviceName, Verb};
use self::table::Table;
use self::trace::Trace;
use crate::cpu;
use crate::error::Result;
use crate::process::{self, PerProcess, guard, lock};
use crate::settings::integer_variable;

/// The bits of `ACC_NOTIFY`, which are NVHPC's.
pub mod topic {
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
    /// Logs the work if its [`topic`] is wanted.
    #[inline]
    pub fn of(topic: u32, describe: impl FnOnce() -> Activity) -> Self {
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

/// Logs something that takes no time, if its [`topic`] is wanted.
#[inline]
pub fn log(topic: u32, describe: impl FnOnce() -> Activity) {
    if wants(topic) {
        _ = Watch::of(topic, describe);
    }
}

/// Logs that a device holds `bytes` more of mapped data, and keeps count.
#[inline]
pub fn change_memory(bytes: i64, describe: impl FnOnce() -> Activity) {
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
