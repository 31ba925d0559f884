//! Builds calls as the compiler does, and runs tests in child processes.

use std::ffi::{CStr, c_char, c_void};
use std::process::Command;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};

pub use acclower_abi::map::*;
pub use acclower_abi::queue::SYNC;
pub use acclower_abi::{Bounds, Gang, Ident, KernelArgs, device};
pub use acclower_rt::*;

pub const POISON: i32 = -1;

pub fn use_device(kind: i64) {
    unsafe { acc_set_device_type(kind as i32) };
}

/// Host memory that stays put and outlives any queued work.
#[derive(Clone, Copy)]
pub struct Array {
    pub address: usize,
    length: usize,
}

impl Array {
    pub fn of(values: impl IntoIterator<Item = i32>) -> Self {
        let values = Vec::from_iter(values).leak();
        Self {
            address: values.as_mut_ptr() as usize,
            length: values.len(),
        }
    }

    pub fn part(self, first: usize, length: usize) -> Self {
        Self {
            address: self.address + 4 * first,
            length,
        }
    }

    /// An array of the same length at `address`.
    pub fn at(self, address: usize) -> Self {
        Self { address, ..self }
    }

    pub fn pointer(self) -> *mut c_void {
        self.address as *mut c_void
    }

    pub fn bytes(self) -> usize {
        4 * self.length
    }

    pub fn get(self) -> Vec<i32> {
        unsafe { std::slice::from_raw_parts(self.address as *const i32, self.length) }.to_vec()
    }

    pub fn fill(self, value: i32) {
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut i32, self.length) }
            .fill(value);
    }

    pub fn is_present(self) -> bool {
        unsafe { acc_is_present(self.pointer(), self.bytes()) != 0 }
    }

    pub fn on_device(self) -> Self {
        let address = unsafe { acc_deviceptr(self.pointer()) } as usize;
        assert_ne!(address, 0, "the array is absent");
        self.at(address)
    }

    pub fn slot(self, flags: i64) -> Slot {
        Slot {
            flags,
            pointer: self.address,
            size: self.bytes() as i64,
            ..Slot::default()
        }
    }

    /// Each dimension is a lower index, an upper index and a stride in elements.
    pub fn section(self, flags: i64, dimensions: &[[i64; 3]]) -> Slot {
        let column = |value: fn(&[i64; 3]) -> i64| {
            Vec::from_iter(dimensions.iter().map(value)).leak().as_ptr()
        };
        let bounds = Bounds {
            kind: Bounds::KIND,
            padding: 0,
            rank: dimensions.len() as i8,
            element_size: 4,
            lower: column(|d| d[0]),
            upper: column(|d| d[1]),
            extents: column(|d| d[1] - d[0] + 1),
            strides: column(|d| 4 * d[2]),
            starts: column(|_| 1),
        };
        Slot {
            size: 0,
            bounds: Some(Box::leak(Box::new(bounds))),
            ..self.slot(flags)
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub flags: i64,
    pub base: usize,
    pub pointer: usize,
    pub size: i64,
    pub bounds: Option<&'static Bounds>,
    pub name: Option<&'static CStr>,
}

impl Slot {
    pub fn named(self, name: &'static CStr) -> Self {
        Self {
            name: Some(name),
            ..self
        }
    }

    pub fn of_unknown_size(self) -> Self {
        Self { size: 0, ..self }
    }
}

struct SlotArrays {
    bases: Vec<*mut c_void>,
    pointers: Vec<*mut c_void>,
    sizes: Vec<i64>,
    types: Vec<i64>,
    names: Vec<*const c_char>,
    descs: Vec<*const Bounds>,
}

impl SlotArrays {
    fn new(slots: &[Slot]) -> Self {
        Self {
            bases: slots.iter().map(|slot| slot.base as _).collect(),
            pointers: slots.iter().map(|slot| slot.pointer as _).collect(),
            sizes: slots.iter().map(|slot| slot.size).collect(),
            types: slots.iter().map(|slot| slot.flags).collect(),
            names: slots
                .iter()
                .map(|slot| slot.name.map_or(null(), CStr::as_ptr))
                .collect(),
            descs: slots
                .iter()
                .map(|slot| slot.bounds.map_or(null(), |b| b as _))
                .collect(),
        }
    }
}

/// What a directive has besides its data.
#[derive(Clone, Copy)]
pub struct Directive {
    pub source: Option<&'static CStr>,
    pub queue: i64,
}

pub const NOW: Directive = Directive {
    source: None,
    queue: SYNC,
};

pub fn on(queue: i64) -> Directive {
    Directive { queue, ..NOW }
}

pub fn at(source: &'static CStr) -> Directive {
    Directive {
        source: Some(source),
        ..NOW
    }
}

macro_rules! data_calls {
    ($($method:ident = $entry:ident;)*) => {$(
        /// Returns the bases as the call leaves them.
        pub fn $method(self, slots: &[Slot]) -> Vec<usize> {
            let mut a = SlotArrays::new(slots);
            let ident = self.source.map(|text| Ident { reserved: [0; 4], source: text.as_ptr() });
            unsafe {
                $entry(
                    ident.as_ref().map_or(null(), |ident| ident), 0, device::NONE,
                    slots.len() as i32, a.bases.as_mut_ptr(), a.pointers.as_ptr(), a.sizes.as_ptr(),
                    a.types.as_ptr(), a.names.as_ptr(), null(), a.descs.as_ptr(), self.queue,
                );
            }
            a.bases.iter().map(|&base| base as usize).collect()
        }
    )*};
}

impl Directive {
    data_calls! {
        begin = __tgt_acc_data_begin;
        end = __tgt_acc_data_end;
        enter = __tgt_acc_data_enter;
        exit = __tgt_acc_data_exit;
        update = __tgt_acc_data_update;
    }

    pub fn wait(self, queues: &[i64]) {
        let count = queues.len() as i32;
        unsafe {
            __tgt_acc_wait(
                null(),
                0,
                device::NONE,
                -1,
                count,
                queues.as_ptr(),
                self.queue,
            )
        };
    }

    /// Runs `body` as a kernel of one gang.
    pub fn serial(self, body: impl Fn() + Sync + Copy + 'static) {
        Kernel {
            queue: self.queue,
            ..Kernel::gangs(1)
        }
        .run(move |_| body());
    }
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub version: i32,
    pub device_type: i64,
    pub queue: i64,
    pub gangs: [i64; 3],
    pub trip_count: i64,
    pub cost: i64,
    pub flags: i64,
}

impl Kernel {
    pub fn gangs(count: i64) -> Self {
        let (version, device_type) = (KernelArgs::VERSION, device::NONE);
        let gangs = [count, 0, 0];
        Self {
            version,
            device_type,
            queue: SYNC,
            gangs,
            trip_count: 0,
            cost: 0,
            flags: 0,
        }
    }

    /// The closure's captures are the packed arguments.
    pub fn run<F: Fn(&Gang) + Sync + Copy>(self, mut body: F) {
        unsafe extern "C" fn entry<F: Fn(&Gang)>(packed: *const c_void, gang: *const Gang) {
            unsafe { (*packed.cast::<F>())(&*gang) }
        }
        self.launch(entry::<F>, &mut body, &[]);
    }

    pub fn launch<T>(self, entry: acclower_abi::KernelEntry, packed: &mut T, slots: &[Slot]) {
        let Self {
            version,
            device_type,
            queue,
            gangs,
            trip_count,
            cost,
            flags,
        } = self;
        let mut arrays = SlotArrays::new(slots);
        let args = KernelArgs {
            version,
            count: slots.len() as i32,
            bases: arrays.bases.as_mut_ptr(),
            pointers: arrays.pointers.as_ptr(),
            sizes: arrays.sizes.as_ptr(),
            types: arrays.types.as_ptr(),
            names: null(),
            mappers: null(),
            descs: arrays.descs.as_ptr(),
            trip_count,
            gangs,
            workers: 0,
            vector_length: 0,
            shared_bytes: 0,
            cost,
            flags,
            packed: std::ptr::from_mut(packed).cast(),
            packed_bytes: size_of::<T>() as i64,
        };
        let status = unsafe {
            __tgt_acc_kernel(
                null(),
                Some(entry),
                0,
                device_type,
                &args,
                queue,
                null(),
                null_mut(),
            )
        };
        assert_eq!(status, 0);
    }
}

pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// A queue that no other test uses. Its low 32 bits are those of every other.
pub fn new_queue() -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    NEXT.fetch_add(1, SeqCst) << 32
}

/// Holds up a queue until it is dropped, which makes the order of events certain.
pub struct Gate(&'static AtomicBool);

impl Gate {
    pub fn on(queue: i64) -> Self {
        let open = leak(AtomicBool::new(false));
        on(queue).serial(move || {
            while !open.load(SeqCst) {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        Self(open)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stderr: String,
}

/// Runs `body` in a new process with only these `ACC_` variables. A test may call this once.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Outcome {
    const MARKER: &str = "ACCLOWER_TEST_CHILD";
    if std::env::var_os(MARKER).is_some() {
        // A deadlock then fails the test instead of hanging it.
        unsafe { libc::alarm(120) };
        body();
        std::process::exit(0);
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
        ])
        .env(MARKER, "1")
        // The messages list the devices, so the machine's own GPUs must stay out of sight.
        .env("CUDA_VISIBLE_DEVICES", "")
        .env("OCL_ICD_VENDORS", "/nonexistent");
    for name in ["ACC_DEVICE_TYPE", "ACC_DEVICE_NUM", "ACC_NUM_CORES"] {
        child.env_remove(name);
    }
    let output = child.envs(variables.iter().copied()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"));
    Outcome {
        status: output.status.code(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub const DISCRETE: (&str, &str) = ("ACC_DEVICE_TYPE", "discrete");
pub const FOUR_THREADS: (&str, &str) = ("ACC_NUM_CORES", "4");

pub fn passes_in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    let Outcome { status, stderr } = in_child(variables, body);
    assert_eq!((status, stderr.as_str()), (Some(0), ""));
}
