//! Text that crosses LLVM's C API.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::LLVMDisposeMessage;

/// Copies a message and frees it.
///
/// # Safety
///
/// `message` is null, or a string from LLVM that the caller owns.
pub(super) unsafe fn take(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim_end().into();
        LLVMDisposeMessage(message);
        text
    }
}

/// `text` up to its first NUL, which is all that C would read of it.
pub(super) fn c_string(text: &str) -> CString {
    let bytes: Vec<u8> = text.bytes().take_while(|&byte| byte != 0).collect();
    CString::new(bytes).expect("no NUL is left")
}
