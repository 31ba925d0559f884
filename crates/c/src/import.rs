//! Reads LLVM bitcode into MLIR, through `import.cpp`.

#![allow(unsafe_code)]

use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::Module;
use mlir_sys::{MlirContext, MlirModule};
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

unsafe extern "C" {
    fn acclowerImport(context: MlirContext, path: *const c_char) -> MlirModule;
}

/// If it cannot, the context's handler has been told why.
pub fn read<'c>(context: &'c Context, path: &Path) -> Option<Module<'c>> {
    let path = CString::new(path.as_os_str().as_bytes()).expect("it came from a command line");
    // The importer warns of each hint that it drops, in terms that mean nothing to the user.
    let quiet = context.attach_diagnostic_handler(|diagnostic| {
        !matches!(diagnostic.severity(), DiagnosticSeverity::Error)
    });
    // SAFETY: the path outlives the call, and the module is ours.
    let module =
        unsafe { Module::from_option_raw(acclowerImport(context.to_raw(), path.as_ptr())) };
    context.detach_diagnostic_handler(quiet);
    module
}
