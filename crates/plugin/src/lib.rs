//! `libacclower_plugin.so`: the passes of `acc-opt`, for any tool with `--load-pass-plugin`.

#![allow(unsafe_code)]

use std::ffi::c_char;

const MLIR_PLUGIN_API_VERSION: u32 = 1;

/// `mlir::PassPluginLibraryInfo`.
#[repr(C)]
pub struct PassPluginLibraryInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register_passes: extern "C" fn(),
}

/// The function that MLIR looks up in a pass plugin.
#[unsafe(no_mangle)]
pub extern "C" fn mlirGetPassPluginInfo() -> PassPluginLibraryInfo {
    extern "C" fn register_passes() {
        acclower::register_passes();
    }
    PassPluginLibraryInfo {
        api_version: MLIR_PLUGIN_API_VERSION,
        name: c"acclower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register_passes,
    }
}
