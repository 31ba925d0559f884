//! Errors, and how they stop the program.

use std::cell::Cell;
use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::process;

/// What went wrong, in the user's terms. [`guard`] adds where.
#[derive(Clone, Debug)]
pub struct Error(pub String);

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error(format!($($message)*))) };
}
pub(crate) use fail;

/// The directive or routine that a call comes from. It is formatted only when needed.
pub type Site<'a> = &'a dyn fmt::Display;

static STOPPING: AtomicBool = AtomicBool::new(false);

/// Runs the body of a C entry point. An error or a panic stops the program, once the body has
/// released its locks.
#[inline]
pub fn guard<T>(site: Site, body: impl FnOnce() -> Result<T>) -> T {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => value,
        Ok(Err(Error(message))) => stop(site, &message),
        Err(_) => stop(site, "internal error in the runtime"),
    }
}

/// Whether an error is ending the program.
pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::SeqCst)
}

#[cold]
fn stop(site: Site, message: &str) -> ! {
    thread_local!(static STOPPING_HERE: Cell<bool> = const { Cell::new(false) });
    if STOPPING_HERE.replace(true) {
        // An exit handler made a second mistake.
        process::exit_without_handlers(1);
    }
    if STOPPING.swap(true, Ordering::SeqCst) {
        // `exit` may run only once, and the first message is the one that matters.
        loop {
            std::thread::park();
        }
    }
    let line = format!("acclower: error: {site}: {message}\n");
    let _ = std::io::stderr().write_all(line.as_bytes());
    process::exit(1)
}
