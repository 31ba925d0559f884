//! One thing that a device was asked to do.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::error::Site;
use crate::slot::Slot;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Launch,
    /// A GPU's driver compiles an image.
    LoadCode,
    Upload,
    Download,
    /// Within the device.
    Copy,
    Zero,
    /// An attach or a detach.
    SetPointer,
    Wait,
    /// Something that is logged, but not timed.
    Other(&'static str),
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Launch => "launch",
            Self::LoadCode => "load code",
            Self::Upload => "upload",
            Self::Download => "download",
            Self::Copy => "copy",
            Self::Zero => "zero",
            Self::SetPointer => "set pointer",
            Self::Wait => "wait",
            Self::Other(name) => name,
        }
    }
}

/// Shown as its type, and its number unless it is the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeviceName(pub &'static str, pub usize);

impl fmt::Display for DeviceName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self(kind, 0) => write!(out, "{kind}"),
            Self(kind, number) => write!(out, "{kind}:{number}"),
        }
    }
}

/// It displays as a line of the log.
pub struct Activity {
    pub verb: Verb,
    /// The directive's position and procedure, or the routine's name.
    pub site: String,
    pub device: DeviceName,
    pub queue: Option<i64>,
    /// The host thread that the work holds up, if it does.
    pub thread: Option<u32>,
    /// The data with its section, or the queues that are waited for.
    pub subject: String,
    /// The data as the source names it.
    pub variable: String,
    pub counts: Vec<(&'static str, i64)>,
}

impl Activity {
    /// Work that `runs_at_once` holds up the calling thread, even if it names a queue.
    pub fn new(
        verb: Verb,
        site: Site,
        device: DeviceName,
        queue: Option<i64>,
        runs_at_once: bool,
    ) -> Self {
        Self {
            verb,
            site: format!("{site:#}"),
            device,
            queue,
            thread: runs_at_once.then(thread_number),
            subject: String::new(),
            variable: String::new(),
            counts: Vec::new(),
        }
    }

    pub fn on_data(mut self, slot: Option<&Slot>, bytes: usize) -> Self {
        if let Some(slot) = slot {
            self.subject = slot.to_string();
            let name = slot.name.variable.unwrap_or_default();
            self.variable = name.to_string_lossy().into();
        }
        self.counts.push(("bytes", bytes as i64));
        self
    }

    pub fn bytes(&self) -> u64 {
        let found = self.counts.iter().find(|(name, _)| *name == "bytes");
        found.map_or(0, |&(_, bytes)| bytes as u64)
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.site, self.verb.name())?;
        if !self.subject.is_empty() {
            write!(out, " {}", self.subject)?;
        }
        for (name, count) in &self.counts {
            write!(out, " {name}={count}")?;
        }
        write!(out, " device={}", self.device)?;
        self.queue
            .map_or(Ok(()), |queue| write!(out, " queue={queue}"))
    }
}

/// Host threads count from 1, in the order in which they are first seen.
fn thread_number() -> u32 {
    static SEEN: AtomicU32 = AtomicU32::new(0);
    thread_local!(static NUMBER: Cell<u32> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(SEEN.fetch_add(1, Ordering::Relaxed) + 1);
    }
    NUMBER.get()
}
