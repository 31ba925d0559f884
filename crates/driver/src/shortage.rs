//! Failures that are the machine's and not the compiler's: a full disk, a limit on the size of
//! files, a thread that cannot start. LLVM reports each as a crash.

use std::path::Path;
use std::process::Output;

use crate::{Error, Result};

/// Makes a write past the limit on a file's size fail, here and in every job, instead of killing.
/// Ignoring the signal would not do, since LLVM installs a handler.
#[allow(unsafe_code)]
pub fn survive_size_limit() {
    // SAFETY: zero is an empty set.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigaddset(&mut signals, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
}

/// Passes on how a program ended, unless it lacked something while it was making `file`.
pub fn check(output: Output, file: Option<&Path>) -> Result<Output> {
    if output.status.success() {
        return Ok(output);
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let after = |start| {
        let is_fatal = |line: &&str| {
            ["LLVM ERROR: ", "fatal error: "]
                .iter()
                .any(|label| line.starts_with(label))
        };
        let mut fatal = messages.lines().filter(is_fatal);
        fatal.find_map(|line| Some(line.split_once(start)?.1))
    };
    let message = if let Some(cause) = after("IO failure on output stream: ") {
        let file = file.map_or("a file".into(), Path::to_string_lossy);
        format!("cannot write {file}: {cause}")
    } else if let Some(cause) = after("pthread_create failed: ") {
        format!("cannot start a thread: {cause}")
    } else {
        return Ok(output);
    };
    Err(Error::Message(message))
}
