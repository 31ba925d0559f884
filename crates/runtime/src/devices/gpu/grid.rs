//! How many blocks and threads a launch has on a GPU.

use acclower_abi::KernelArgs;
use acclower_abi::gpu::{Family, flag};

use super::driver::Found;
use super::state::Loaded;
use crate::error::{Result, fail};

/// Each thread of a kernel that allocates may hold memory, so there are at most this many.
const MOST_ALLOCATING_THREADS: i64 = 16384;

/// The gangs in each dimension, and the threads of each.
pub fn choose(
    args: &KernelArgs,
    kernel: &Loaded,
    family: &Family,
    device: &Found,
) -> Result<([i64; 3], i64)> {
    let width = family.warp as i64;
    let has = |flag| kernel.facts.flags & flag != 0;
    let usual = match (device.is_gpu, has(flag::SPREAD)) {
        (true, true) => 256,
        (true, false) => 128,
        (false, _) => 64,
    };
    let mut threads = match (args.vector_length, args.workers) {
        (..=0, ..=0) => usual,
        (..=0, workers) => workers.saturating_mul(width),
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
        true if kernel.most_threads < width => {
            fail!("the device cannot run {width} threads of this kernel together")
        }
        true => ((threads - 1) / width + 1).min(kernel.most_threads / width) * width,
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
