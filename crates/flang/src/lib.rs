//! flang's front end, linked from its static libraries, with the rewrites in `rewrites.h`.
//!
//! A program that calls [`run`] must be linked with `--wrap` for each symbol that its build script
//! finds in `DEP_ACCLOWER_FLANG_FRONT_END_INTERCEPTED`.

#![allow(unsafe_code)]

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;

unsafe extern "C" {
    fn acclowerRunFlang(count: c_int, arguments: *const *const c_char) -> c_int;
}

/// Does what the command would: the path of stock flang, `-fc1` and its flags. Returns whether it
/// succeeded. flang's state is global, so call it once in a process.
pub fn run(command: impl IntoIterator<Item = OsString>) -> bool {
    let words = command.into_iter().map(OsString::into_vec);
    let words: Vec<CString> = words
        .map(|word| CString::new(word).expect("an argument has no zero byte"))
        .collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: the strings outlive the call.
    unsafe { acclowerRunFlang(pointers.len() as c_int, pointers.as_ptr()) == 0 }
}
