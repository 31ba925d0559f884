//! Waiting that is quick when the wait is short and free when it is long.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::process::lock;

const SPINS_BETWEEN_YIELDS: u32 = 128;
/// Long enough to bridge the host code between two launches of a time step.
const SPIN_TIME: Duration = Duration::from_micros(500);

/// A place to wait for a condition on atomics. The condition must be read, and changed before
/// [`Parking::wake`], with `SeqCst`; otherwise a wake-up can be lost.
#[derive(Default)]
pub struct Parking {
    has_sleepers: AtomicBool,
    mutex: Mutex<()>,
    woken: Condvar,
}

impl Parking {
    /// Returns as soon as `ready` has returned true once.
    #[inline]
    pub fn wait_until(&self, ready: impl Fn() -> bool) {
        // A thread that was woken for nothing spins again: more work is likely to follow.
        while !spin_until(&ready) {
            let guard = lock(&self.mutex);
            self.has_sleepers.store(true, SeqCst);
            if ready() {
                return;
            }
            drop(self.woken.wait(guard));
        }
    }

    #[inline]
    pub fn wake(&self) {
        if self.has_sleepers.load(SeqCst) {
            let guard = lock(&self.mutex);
            self.has_sleepers.store(false, SeqCst);
            drop(guard);
            self.woken.notify_all();
        }
    }
}

#[inline]
fn spin_until(ready: impl Fn() -> bool) -> bool {
    let mut started = None;
    loop {
        for _ in 0..SPINS_BETWEEN_YIELDS {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if started.get_or_insert_with(Instant::now).elapsed() > SPIN_TIME {
            return false;
        }
        // With more threads than cores, the thread being waited for may need this core.
        std::thread::yield_now();
    }
}
