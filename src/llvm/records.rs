//! Has LLVM write down what its loop vectoriser decides.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use llvm_sys::prelude::LLVMContextRef;

use super::Error;
use super::message::take;

unsafe extern "C" {
    fn acclowerStartRecords(
        context: LLVMContextRef,
        path: *const u8,
        length: usize,
        file: *mut *mut c_void,
    ) -> *mut c_char;
    fn acclowerEndRecords(file: *mut c_void);
}

/// The file is complete once this is dropped.
pub(super) struct Recording(*mut c_void);

impl Recording {
    /// # Safety
    ///
    /// The context outlives the result.
    pub unsafe fn start(context: LLVMContextRef, path: &Path) -> Result<Self, Error> {
        let (bytes, mut file) = (path.as_os_str().as_bytes(), null_mut());
        // SAFETY: the path is copied, and a message is ours.
        unsafe {
            match acclowerStartRecords(context, bytes.as_ptr(), bytes.len(), &mut file) {
                message if message.is_null() => Ok(Self(file)),
                message => Err(Error::CodeGeneration(format!(
                    "cannot write {}: {}",
                    path.display(),
                    take(message)
                ))),
            }
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: it came from `start`, whose context is still there.
        unsafe { acclowerEndRecords(self.0) }
    }
}
