//! How many gangs a launch has on a CPU device, and how many threads run them.

use acclower_abi::KernelArgs;

use crate::cpu::Gangs;
use crate::device::{Device, Launch, Queue, observe};
use crate::error::{Result, fail};
use crate::profile::Watch;
use crate::settings;

/// A gang is worth a thread once its work takes longer than handing it over.
const LEAST_OPERATIONS_PER_GANG: i64 = 8192;

/// A larger `num_gangs` was chosen for a GPU, and would only cost a CPU time.
const MOST_GANGS_HONOURED: i64 = 64;

/// The gangs of an uneven loop: enough for no thread to be left long with the last one, but each
/// with enough iterations to pay for claiming it.
const UNEVEN_GANGS_PER_THREAD: i64 = 32;
const LEAST_ITERATIONS_PER_UNEVEN_GANG: i64 = 4;

/// The gangs on a CPU device with `threads` threads. The choice never depends on which of those
/// are free, so a reduction gives the same bits from run to run.
pub fn choose(args: &KernelArgs, threads: usize) -> Result<Gangs> {
    let KernelArgs {
        gangs: asked,
        trip_count,
        cost,
        flags,
        ..
    } = *args;
    let mut useful = threads as i64;
    if trip_count > 0 {
        useful = useful.min(trip_count);
        if cost > 0 {
            useful = useful.min(trip_count.saturating_mul(cost) / LEAST_OPERATIONS_PER_GANG);
        }
    }
    let is_one_loop = flags & KernelArgs::FEWER_GANGS != 0;
    let mut chosen = useful;
    if flags & KernelArgs::UNEVEN != 0 && useful > 1 {
        chosen = useful * UNEVEN_GANGS_PER_THREAD;
        if trip_count > 0 {
            chosen = (trip_count / LEAST_ITERATIONS_PER_UNEVEN_GANG).clamp(useful, chosen);
        }
    }
    let first = match asked[0] {
        ..=0 => chosen,
        most if is_one_loop && most > MOST_GANGS_HONOURED => chosen.min(most),
        exactly => exactly,
    };
    let [x, y, z] = [first, asked[1], asked[2]].map(|gangs| gangs.max(1));
    if x.checked_mul(y).and_then(|xy| xy.checked_mul(z)).is_none() {
        fail!("num_gangs({x}, {y}, {z}) is too many gangs");
    }
    let mut most = if is_one_loop { useful } else { threads as i64 };
    let take_turns = flags & KernelArgs::REDUCES != 0;
    if is_one_loop && take_turns {
        most = most.min(settings::get()?.cores as i64);
    }
    Ok(Gangs {
        dims: [x, y, z],
        members: (x * y * z).min(most).max(1),
        threads,
        take_turns,
    })
}

/// Tells the profile of a launch of `gangs`.
#[inline]
pub fn watch(device: &dyn Device, launch: &Launch, queue: Queue, gangs: &Gangs) -> Watch {
    observe::kernel(device, launch, queue, || {
        (gangs.dims, ("threads", gangs.members))
    })
}
