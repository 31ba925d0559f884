//! What the runtime asks of the operating system: threads, signals, libraries, `fork` and `exit`.
#![allow(unsafe_code)]

pub mod loader;
pub mod output;
pub mod signals;
mod threads;

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use threads::{as_helper, is_helper, spawn};

/// Locks `mutex`. Poison means nothing here, since a panic stops the program.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The value of `cell`, which is made under `making`, so that a `fork` can wait for that to end.
#[inline]
pub fn init_once<'a, T>(
    cell: &'a OnceLock<T>,
    making: &Mutex<()>,
    make: impl FnOnce() -> T,
) -> &'a T {
    #[cold]
    #[inline(never)]
    fn first<'a, T>(cell: &'a OnceLock<T>, making: &Mutex<()>, make: impl FnOnce() -> T) -> &'a T {
        let _making = lock(making);
        cell.get_or_init(make)
    }
    cell.get().unwrap_or_else(|| first(cell, making, make))
}

/// Bytes of physical memory.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let (pages, page) = unsafe {
        (
            libc::sysconf(libc::_SC_PHYS_PAGES),
            libc::sysconf(libc::_SC_PAGESIZE),
        )
    };
    (pages as usize).saturating_mul(page as usize)
}

static EXITING: AtomicBool = AtomicBool::new(false);

/// Has `handler` called at exit. The handler must call [`note_exiting`] before it blocks.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// As a thread-local, has its handler called when the main thread exits. That is before any handler of
/// [`at_exit`], and so before libraries are torn down, however late they registered for it.
pub struct BeforeExit(pub extern "C" fn());

impl Drop for BeforeExit {
    fn drop(&mut self) {
        // SAFETY: these have no preconditions.
        if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
            self.0();
        }
    }
}

/// Records that some thread is inside `exit`, which another must then not enter.
pub fn note_exiting() {
    EXITING.store(true, Ordering::SeqCst);
}

fn is_exiting() -> bool {
    EXITING.load(Ordering::SeqCst) || crate::error::is_stopping()
}

/// Ends the program through C's `exit`, whose handlers flush Fortran's units.
pub fn exit(status: i32) -> ! {
    if EXITING.load(Ordering::SeqCst) {
        exit_without_handlers(status);
    }
    // SAFETY: the caller lets only one thread come here.
    unsafe { libc::exit(status) }
}

pub fn exit_without_handlers(status: i32) -> ! {
    // SAFETY: a null stream means every stream.
    unsafe {
        libc::fflush(null_mut());
        libc::_exit(status)
    }
}

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Records that this process is the child of a `fork`.
pub fn note_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// A number that differs from that of each of the process's ancestors.
#[inline]
pub fn generation() -> u32 {
    FORKS.load(Ordering::Relaxed)
}

/// A lazily made value that the child of a `fork` makes afresh, since the threads that the value
/// speaks of are gone there. It is never dropped.
pub struct PerProcess<T> {
    current: AtomicPtr<(u32, T)>,
    shared: PhantomData<T>,
}

impl<T: Sync + 'static> PerProcess<T> {
    pub const fn new() -> Self {
        Self {
            current: AtomicPtr::new(null_mut()),
            shared: PhantomData,
        }
    }

    #[inline]
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &'static T {
        loop {
            let seen = self.current.load(Ordering::Acquire);
            // SAFETY: a published value is never freed.
            match unsafe { seen.as_ref() } {
                Some((forks, value)) if *forks == generation() => return value,
                _ => self.replace(seen, make()),
            }
        }
    }

    #[cold]
    fn replace(&self, seen: *mut (u32, T), value: T) {
        let new = Box::into_raw(Box::new((generation(), value)));
        let (success, failure) = (Ordering::Release, Ordering::Relaxed);
        if self
            .current
            .compare_exchange(seen, new, success, failure)
            .is_err()
        {
            // SAFETY: `new` was never published.
            drop(unsafe { Box::from_raw(new) });
        }
    }
}

/// A number that no other live thread has. Unlike Rust's own, it works during `exit`.
pub fn thread_id() -> usize {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor) as usize)
}

/// The bytes of a record that the program passed by address.
pub fn read_memory(span: Range<usize>) -> Vec<u8> {
    // SAFETY: the program vouches for the record.
    unsafe { std::slice::from_raw_parts(span.start as *const u8, span.len()) }.to_vec()
}

/// Changes a record that the program passed by address.
pub fn write_memory(address: usize, bytes: &[u8]) {
    // SAFETY: the program vouches for the record.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, bytes.len()) }
        .copy_from_slice(bytes);
}
