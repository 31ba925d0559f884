//! Strings that cross the C boundary.

use std::ffi::c_void;

use mlir_sys::MlirStringRef;

/// # Safety
///
/// The bytes last for `'a`.
pub unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    match string.length {
        // The pointer may then be null.
        0 => &[],
        length => unsafe { std::slice::from_raw_parts(string.data.cast(), length) },
    }
}

pub fn string_ref(bytes: &[u8]) -> MlirStringRef {
    MlirStringRef {
        data: bytes.as_ptr().cast(),
        length: bytes.len(),
    }
}

/// An `MlirStringCallback`.
pub type Write = unsafe extern "C" fn(MlirStringRef, *mut c_void);

/// Everything that `print` writes through the callback and the data that it is given.
pub fn collect(print: impl FnOnce(Write, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(part: MlirStringRef, whole: *mut c_void) {
        unsafe { (*whole.cast::<Vec<u8>>()).extend_from_slice(bytes(part)) }
    }
    let mut whole = Vec::new();
    print(append, (&raw mut whole).cast());
    whole
}
