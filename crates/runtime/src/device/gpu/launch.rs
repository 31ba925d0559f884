//! Loading a kernel, choosing its grid, and giving it what it needs.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use acclower_abi::gpu::{self, LOG_WORDS, PARTIALS_OFFSET, WARP, flag, role};
use acclower_abi::{KernelArgs, device as types, map};

use super::driver::{Driver, Found, Function, Program};
use super::registry::{self, Global};
use super::{Gpu, State};
use crate::data::{Counter, Environment};
use crate::device::{Command, Device, Owner, Queue};
use crate::error::{Error, Result, Site, fail};
use crate::launch::Launch;
use crate::profile::{self, Watch};
use crate::slot::{Extent, Slot};
use crate::{process, selection};

/// Each thread of a kernel that allocates may hold memory, so there are at most this many.
const MOST_ALLOCATING_THREADS: i64 = 16384;

/// A kernel that is ready to launch.
pub struct Loaded {
    function: Function,
    most_threads: i64,
    facts: registry::Kernel,
    /// The number of its image.
    image: usize,
    /// Those that it reads, each with its entry in the image's table and its name.
    globals: Vec<(usize, String, Global)>,
    place: Arc<str>,
}

pub struct LoadedImage {
    program: Program,
    table: usize,
    /// What the table holds.
    addresses: Vec<usize>,
}

/// The memory that all of a device's kernels use.
#[derive(Clone, Copy)]
pub struct Shared {
    state: usize,
    pub log: usize,
    has_heap: bool,
}

pub(super) fn launch(gpu: &Gpu, kernel: &Loaded, launch: &Launch, queue: Queue) -> Result {
    let driver = gpu.driver()?;
    let has = |flag| kernel.facts.flags & flag != 0;
    let (dims, threads) = grid(launch.args, kernel, &gpu.found)?;
    let blocks: i64 = dims.iter().product();
    let addresses = addresses_of_globals(gpu, kernel, launch.site)?;

    let start = launch.args.packed as usize;
    let mut packed = process::read_memory(start..start + launch.args.packed_bytes as usize);
    let mut temporaries = launch.stage_firstprivates(gpu, packed.as_mut_ptr() as usize, queue)?;
    if has(flag::INDIRECT) {
        let Some(address) = gpu.allocate(packed.len(), 0, Owner::Runtime)? else {
            fail!("the device has no room for the kernel's arguments");
        };
        let bytes = std::mem::replace(&mut packed, address.to_ne_bytes().into());
        gpu.submit(Command::Store { address, bytes }, queue, Watch::default())?;
        temporaries.push(address);
    }
    packed.resize(packed.len().next_multiple_of(8), 0);

    let watch = profile::kernel(gpu, launch, queue, || (dims, ("threads_per_gang", threads)));
    let mut state = gpu.state();
    let start = || {
        let shared = state.shared(driver, &gpu.found, has(flag::ALLOCATES))?;
        let stream = state.lane(driver, queue)?.stream;
        let image = state.images.get_mut(&kernel.image).expect("it was loaded");
        for (&(entry, ..), &address) in kernel.globals.iter().zip(&addresses) {
            if std::mem::replace(&mut image.addresses[entry], address) != address {
                driver.store(image.table + 8 * entry, &address.to_ne_bytes(), stream)?;
                // Another queue's kernels rely on it from now on.
                driver.synchronise(stream)?;
            }
        }
        let table = image.table;
        let partials =
            state.partials(driver, queue, blocks as usize * kernel.facts.partial_bytes)?;
        let mut words = [table, shared.state, shared.log, partials]
            .map(|address| address as u64)
            .to_vec();
        words.extend(dims.map(i64::cast_unsigned).into_iter().chain([0]));
        words.extend(
            packed
                .as_chunks()
                .0
                .iter()
                .map(|&word| u64::from_ne_bytes(word)),
        );
        gpu.timer.time(driver, stream, watch, || {
            driver.launch(kernel.function, [blocks, threads], &words, stream)
        })
    };
    start().map_err(|error| state.blame(error))?;
    state.lane(driver, queue)?.last_kernel = Some(Arc::clone(&kernel.place));
    state.expects_report |= has(flag::REPORTS);
    drop(state);
    let mut temporaries = temporaries.into_iter();
    temporaries.try_for_each(|address| gpu.free(address, Owner::Runtime))
}

pub(super) fn load(gpu: &Gpu, host_key: usize, site: Site) -> Result<Arc<Loaded>> {
    let (driver, mut state) = (gpu.driver()?, gpu.state());
    if let Some(kernel) = state.kernels.get(&host_key) {
        return Ok(Arc::clone(kernel));
    }
    let architecture = match gpu.kind {
        types::NVIDIA => format!("sm_{}", gpu.found.architecture),
        _ => "spirv64".into(),
    };
    let missing = || {
        Error(format!(
            "this construct has no code for {}; compile and link it with --offload-arch={architecture}, or set ACC_DEVICE_TYPE=multicore",
            gpu.found.name
        ))
    };
    let code = registry::code_of(host_key, gpu.kind, gpu.found.architecture).ok_or_else(missing)?;
    let (image, key) = (&code.image, code.image.number);
    if let Entry::Vacant(place) = state.images.entry(key) {
        let loaded = LoadedImage {
            program: profile::load_code(gpu, site, image.code.len())
                .time(|| driver.load(image.code))?,
            table: reserve(driver, 8 * image.globals.len().max(1))?,
            addresses: vec![0; image.globals.len()],
        };
        place.insert(loaded);
    }
    let (function, most_threads) = driver.function(state.images[&key].program, &code.name)?;
    let kernel = Arc::new(Loaded {
        function,
        most_threads,
        facts: code.facts,
        image: key,
        globals: code.globals,
        place: code.place,
    });
    state.kernels.insert(host_key, Arc::clone(&kernel));
    Ok(kernel)
}

/// The gangs in each dimension, and the threads of each.
fn grid(args: &KernelArgs, kernel: &Loaded, device: &Found) -> Result<([i64; 3], i64)> {
    const WIDTH: i64 = WARP as i64;
    let has = |flag| kernel.facts.flags & flag != 0;
    let usual = match (device.is_gpu, has(flag::SPREAD)) {
        (true, true) => 256,
        (true, false) => 128,
        (false, _) => 64,
    };
    let mut threads = match (args.vector_length, args.workers) {
        (..=0, ..=0) => usual,
        (..=0, workers) => workers.saturating_mul(WIDTH),
        (lanes, workers) => lanes.saturating_mul(workers.max(1)),
    };
    let mut wanted = Some(args.trip_count)
        .filter(|&trips| trips > 0)
        .unwrap_or(i64::MAX);
    if has(flag::SPREAD) {
        threads = threads.min(wanted);
    }
    threads = match has(flag::THREADED) {
        false => 1,
        true if kernel.most_threads < WIDTH => {
            fail!("the device cannot run {WIDTH} threads of this kernel together")
        }
        true => ((threads - 1) / WIDTH + 1).min(kernel.most_threads / WIDTH) * WIDTH,
    };
    if has(flag::SPREAD) {
        wanted = (wanted - 1) / threads + 1;
    }

    let mut most = match () {
        // Each block has a partial result to combine.
        () if kernel.facts.partial_bytes > 0 || !device.is_gpu => device.units * 8,
        () if args.trip_count <= 0 || !has(flag::SPREAD) => device.units * 64,
        // More iterations for a thread would put a stencil's neighbours out of the cache.
        () if has(flag::COLLAPSED) => (device.units * 16).max(wanted / 4),
        // Short blocks keep the device evenly busy.
        () => wanted,
    }
    .min(i32::MAX.into());
    if has(flag::ALLOCATES) {
        most = most.min(MOST_ALLOCATING_THREADS / threads);
    }
    let first = match args.gangs[0] {
        ..=0 => wanted.min(most),
        asked if args.flags & KernelArgs::FEWER_GANGS != 0 => asked.min(wanted),
        exactly => exactly,
    };
    let dims @ [x, y, z] = [first, args.gangs[1], args.gangs[2]].map(|gangs| gangs.max(1));
    if x.saturating_mul(y).saturating_mul(z) > i32::MAX.into() {
        fail!("num_gangs({x}, {y}, {z}) is too many gangs");
    }
    Ok((dims, threads))
}

/// The device's copy of each global variable that the kernel's routines use.
fn addresses_of_globals(gpu: &Gpu, kernel: &Loaded, site: Site) -> Result<Vec<usize>> {
    if kernel.globals.is_empty() {
        return Ok(Vec::new());
    }
    let mut data = Environment::of(gpu, Queue::Sync, site)?.expect("a GPU has its own memory");
    let find = |(_, name, global): &(usize, String, Global)| {
        let slot = Slot::new(
            map::TO,
            global.address,
            Extent::contiguous(global.address, global.bytes)?,
        );
        if global.role == role::CONSTANT && !data.is_present(&slot) {
            data.enter(std::slice::from_ref(&slot), Counter::Declared)?;
        }
        match data.device_address(&slot) {
            Some(address) => Ok(address),
            None if global.role != role::VARIABLE => Ok(global.address),
            None => {
                let name = name.split('#').next().unwrap_or_default();
                fail!(
                    "a routine uses '{name}', which is not present on the device; list it in 'declare create'"
                )
            }
        }
    };
    kernel.globals.iter().map(find).collect()
}

/// Memory for the runtime's own use.
fn reserve(driver: &dyn Driver, bytes: usize) -> Result<usize> {
    let full = || {
        Error(format!(
            "the device has no room for {bytes} bytes that kernels need"
        ))
    };
    driver.allocate(bytes)?.ok_or_else(full)
}

impl State {
    fn shared(&mut self, driver: &dyn Driver, device: &Found, needs_heap: bool) -> Result<Shared> {
        if let Some(shared) = self.shared.filter(|shared| shared.has_heap || !needs_heap) {
            return Ok(shared);
        }
        let stream = self.lane(driver, Queue::Sync)?.stream;
        let mut shared = match self.shared {
            Some(shared) => shared,
            None => {
                let state = reserve(driver, size_of::<gpu::State>())?;
                driver.zero(state, size_of::<gpu::State>(), stream)?;
                let log = driver.allocate_log(size_of::<gpu::Log>() + 8 * LOG_WORDS)?;
                driver.write_log(log, &[0; size_of::<gpu::Log>()])?;
                Shared {
                    state,
                    log,
                    has_heap: false,
                }
            }
        };
        if needs_heap {
            let usual = (device.memory / 16).min(1 << 30);
            let bytes = selection::settings()?.heap_bytes.unwrap_or(usual);
            let fields = [reserve(driver, bytes)?, bytes].map(usize::to_ne_bytes);
            driver.store(shared.state, fields.as_flattened(), stream)?;
            shared.has_heap = true;
        }
        driver.synchronise(stream)?;
        Ok(*self.shared.insert(shared))
    }

    /// The queue's buffer for partial results, which only ever grows.
    fn partials(&mut self, driver: &dyn Driver, queue: Queue, bytes: usize) -> Result<usize> {
        let lane = self.lane(driver, queue)?;
        if bytes > lane.partials.1 {
            if lane.partials.1 > 0 {
                driver.synchronise(lane.stream)?;
                driver.free(lane.partials.0)?;
            }
            let bytes = bytes.next_power_of_two().max(1 << 16);
            lane.partials = (reserve(driver, PARTIALS_OFFSET + bytes)?, bytes);
            driver.zero(lane.partials.0, PARTIALS_OFFSET, lane.stream)?;
        }
        Ok(lane.partials.0)
    }
}
