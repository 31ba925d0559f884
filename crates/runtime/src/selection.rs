//! Which device and queue a call goes to: the environment, then each host thread's choices.

use std::cell::Cell;
use std::sync::{Mutex, OnceLock};

use acclower_abi::{device as types, queue};

use crate::cpu;
use crate::device::{self, Device, Queue};
use crate::error::{Error, Result, fail};
use crate::process;

/// The queue that a bare `async` means until the program chooses another.
const INITIAL_DEFAULT_QUEUE: i64 = 0;

/// More threads than any machine has cores; it keeps a typing mistake from exhausting memory.
const MOST_THREADS: i64 = 4096;

const TYPE_NAMES: &[(&str, i64)] = &[
    ("multicore", types::MULTICORE),
    ("host", types::HOST),
    ("discrete", types::DISCRETE),
    ("nvidia", types::NVIDIA),
    ("opencl", types::OPENCL),
    ("radeon", types::RADEON),
    ("default", types::DEFAULT),
    ("not_host", types::NOT_HOST),
];

/// What `ACC_DEVICE_TYPE` calls a type.
pub fn type_name(kind: i64) -> &'static str {
    let named = TYPE_NAMES.iter().find(|named| named.1 == kind);
    named.map_or("unknown", |named| named.0)
}

/// The types of which there is a device, for a message.
fn available() -> String {
    let mut names = TYPE_NAMES.to_vec();
    names.retain(|&(_, kind)| !device::of_type(kind).is_empty());
    let names: Vec<_> = names.into_iter().map(|(name, _)| name).collect();
    let (last, others) = names.split_last().expect("the host is there");
    format!("the available types are {} and {last}", others.join(", "))
}

/// The numbers of device types are below this.
const TYPES: usize = 32;

thread_local! {
    static CHOSEN_DEVICE: Cell<Option<&'static dyn Device>> = const { Cell::new(None) };
    /// For each type, the device of it that was last chosen.
    static CHOSEN_OF_TYPE: [Cell<Option<&'static dyn Device>>; TYPES] = const { [const { Cell::new(None) }; TYPES] };
    static DEFAULT_QUEUE: Cell<i64> = const { Cell::new(INITIAL_DEFAULT_QUEUE) };
}

/// What the environment asks for.
pub struct Settings {
    device: &'static dyn Device,
    pub threads: usize,
    /// How many threads can run at once, whatever other MPI ranks there are.
    pub cores: usize,
    /// The size of the heap that a GPU's kernels allocate from.
    pub heap_bytes: Option<usize>,
}

/// Held while the settings are read.
pub static READING: Mutex<()> = Mutex::new(());

#[inline]
pub fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceLock<Result<Settings>> = OnceLock::new();
    let settings = process::init_once(&SETTINGS, &READING, read_settings);
    settings.as_ref().map_err(Error::clone)
}

fn read_settings() -> Result<Settings> {
    let mut kind = None;
    if let Some(value) = variable("ACC_DEVICE_TYPE") {
        match TYPE_NAMES
            .iter()
            .find(|(name, _)| value.eq_ignore_ascii_case(name))
        {
            Some((_, types::DEFAULT | types::NOT_HOST)) => {}
            Some(&(_, named)) if !device::of_type(named).is_empty() => kind = Some(named),
            _ => fail!(
                "ACC_DEVICE_TYPE is '{value}', but there is no such device; {}",
                available()
            ),
        }
    }
    let kind = kind
        .or_else(device::gpu::default_type)
        .unwrap_or(types::MULTICORE);
    let number = integer_variable("ACC_DEVICE_NUM", 0, i32::MAX.into())?.unwrap_or(0);
    let device = numbered(kind, number)
        .map_err(|Error(cause)| Error(format!("ACC_DEVICE_NUM is '{number}', but {cause}")))?;
    let threads = match integer_variable("ACC_NUM_CORES", 1, MOST_THREADS)? {
        Some(threads) => threads as usize,
        None => cpu::default_threads(),
    };
    let heap_bytes =
        integer_variable("ACC_HEAP_SIZE", 1, 1 << 16)?.map(|size| (size as usize) << 20);
    crate::profile::start()?;
    Ok(Settings {
        device,
        threads,
        cores: cpu::usable_cores(),
        heap_bytes,
    })
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

pub fn integer_variable(name: &str, least: i64, most: i64) -> Result<Option<i64>> {
    let Some(value) = variable(name) else {
        return Ok(None);
    };
    match value.parse() {
        Ok(number) if (least..=most).contains(&number) => Ok(Some(number)),
        _ => fail!("{name} is '{value}', but must be a whole number from {least} to {most}"),
    }
}

/// The calling thread's device.
#[inline]
pub fn current() -> Result<&'static dyn Device> {
    match cpu::executing_on() {
        // Every address that a kernel sees is usable as it is, so its own directives move no
        // data. Nor may they wait for the queue that the kernel is on.
        Some(types::HOST) => Ok(&device::HOST),
        Some(_) => Ok(&device::MULTICORE),
        None => CHOSEN_DEVICE
            .get()
            .map_or_else(|| Ok(settings()?.device), Ok),
    }
}

pub fn set_current(device: &'static dyn Device) {
    CHOSEN_DEVICE.set(Some(device));
    CHOSEN_OF_TYPE.with(|chosen| chosen[device.kind() as usize].set(Some(device)));
}

/// The device of a particular type that a thread uses until it chooses another.
pub fn default_of_type(kind: i64) -> Result<&'static dyn Device> {
    match settings()?.device {
        device if device.kind() == kind => Ok(device),
        _ => numbered(kind, 0),
    }
}

/// Turns a type such as "default" into a particular one.
pub fn resolve_type(kind: i64) -> Result<i64> {
    Ok(match kind {
        types::NONE | types::CURRENT => current()?.kind(),
        types::DEFAULT => settings()?.device.kind(),
        types::NOT_HOST => [current()?.kind(), settings()?.device.kind()]
            .into_iter()
            .find(|&kind| kind != types::HOST)
            .unwrap_or(types::MULTICORE),
        particular => particular,
    })
}

/// The device with this type and number. A negative number means the calling thread's device of
/// that type.
#[inline]
pub fn find(kind: i64, number: i64) -> Result<&'static dyn Device> {
    let current = current()?;
    if kind == types::NONE && number < 0 {
        return Ok(current);
    }
    match resolve_type(kind)? {
        kind if number >= 0 => numbered(kind, number),
        kind if kind == current.kind() => Ok(current),
        kind => CHOSEN_OF_TYPE
            .with(|chosen| chosen.get(kind as usize)?.get())
            .map_or_else(|| default_of_type(kind), Ok),
    }
}

fn numbered(kind: i64, number: i64) -> Result<&'static dyn Device> {
    let devices = device::of_type(kind);
    if let Some(&device) = devices.get(number as usize) {
        return Ok(device);
    }
    match (
        TYPE_NAMES.iter().find(|named| named.1 == kind),
        devices.len(),
    ) {
        (None, _) => fail!("{kind} is not a device type"),
        (Some((name, _)), 0) => fail!("there is no {name} device; {}", available()),
        (Some((name, _)), count) => {
            fail!(
                "there is no {name} device {number}; the last is number {}",
                count - 1
            )
        }
    }
}

/// The queue that an `async` argument names.
#[inline]
pub fn queue(argument: i64) -> Result<Queue> {
    match argument {
        0.. => Ok(Queue::Async(argument)),
        queue::SYNC => Ok(Queue::Sync),
        queue::NO_VALUE => queue(DEFAULT_QUEUE.get()),
        queue::DEFAULT => Ok(Queue::Async(INITIAL_DEFAULT_QUEUE)),
        _ => fail!("{argument} is not a valid async argument"),
    }
}

pub fn default_queue() -> i64 {
    DEFAULT_QUEUE.get()
}

pub fn set_default_queue(argument: i64) -> Result {
    DEFAULT_QUEUE.set(queue(argument)?.number().unwrap_or(queue::SYNC));
    Ok(())
}
