//! What the tools do about bad input files and failed writes.

use std::ffi::c_int;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::OnceLock;

/// Says whether MLIR's readers may be given `bytes`, and if not, prints why.
pub fn admit_mlir(bytes: &[u8], name: &str) -> bool {
    if acclower_nesting::is_bytecode(bytes) {
        exit_on_crash(name);
        return true;
    }
    acclower_nesting::check(bytes)
        .inspect_err(|error| eprintln!("{name}:{}:{}: error: {error}", error.line, error.column))
        .is_ok()
}

/// Turns a crash into an error about the input `name`. It is for bytecode and LLVM IR, which their
/// readers trust in many places, and which nothing else can check first.
pub fn exit_on_crash(name: &str) {
    static MESSAGE: OnceLock<String> = OnceLock::new();
    extern "C" fn report(_signal: c_int) {
        let message = MESSAGE.get().map_or("", String::as_str);
        // SAFETY: both calls are allowed in a signal handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(1);
        }
    }
    MESSAGE.get_or_init(|| {
        format!("{name}: error: crashed on this input, which may be damaged or nested too deeply\n")
    });
    // SAFETY: zero is a valid `sigaction`, and Rust has given this thread a stack for signals.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = report as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGABRT,
            libc::SIGILL,
            libc::SIGFPE,
        ] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Makes a write past the limit on a file's size fail, instead of killing the tool.
pub fn survive_size_limit() {
    // SAFETY: zero is an empty set.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigaddset(&mut signals, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
}

/// Writes a file so that it appears whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link stays a link, and a device or a pipe is written through.
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(&folder)
        // Its own message would name the temporary file.
        .map_err(|error| folder.metadata().err().unwrap_or(error.kind().into()))?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
