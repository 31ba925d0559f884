//! Runs Rust functions as MLIR passes, and names them in MLIR's registry.

use super::{Op, edit_raw, ffi};
use crate::{Error, Result};
use melior::dialect::DialectHandle;
use melior::ir::OperationRef;
use melior::ir::r#type::TypeId;
use melior::pass::{ExternalPass, OperationPassManager, create_external};
use mlir_sys::*;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A pass's name. Its address identifies the pass, and MLIR wants that aligned to 8 bytes.
#[repr(align(8))]
pub struct PassName(pub &'static str);

pub fn takes_module_passes(manager: OperationPassManager<'_, '_>) -> bool {
    // SAFETY: the manager is live.
    unsafe { ffi::acclowerTakesModulePasses(manager.to_raw()) }
}

/// Appends a module pass that calls `run`, and reports its error or panic as a diagnostic.
pub fn add_pass(
    manager: OperationPassManager<'_, '_>,
    name: &'static PassName,
    run: impl for<'e> Fn(Op<'e>) -> Result + Clone + 'static,
) {
    assert!(
        takes_module_passes(manager),
        "the pass manager must run on modules"
    );
    let run = move |module: OperationRef<'_, '_>, pass: ExternalPass<'_>| {
        let run_and_report = |module: Op<'_>| {
            let error = match catch_unwind(AssertUnwindSafe(|| run(module))) {
                Ok(Ok(())) => return,
                Ok(Err(error)) => error,
                Err(_) => Error::internal(module, format!("{} panicked", name.0)),
            };
            module
                .editor()
                .report_error(error.position(), &error.to_string());
            pass.signal_failure();
        };
        // SAFETY: a pass has its operation to itself.
        unsafe { edit_raw(module.to_raw(), run_and_report) }
    };
    // SAFETY: the name is static and aligned.
    let id = unsafe { TypeId::from_raw(mlirTypeIDCreate(std::ptr::from_ref(name).cast())) };
    let dialects = [DialectHandle::llvm(), DialectHandle::scf()];
    manager.add_pass(create_external(
        run,
        id,
        name.0,
        name.0,
        "",
        "builtin.module",
        &dialects,
    ));
}

/// Passes of MLIR's that run only if there is an operation whose name they want.
pub struct StockPasses {
    pub pipeline: &'static str,
    pub wants: fn(&str) -> bool,
}

/// Appends `passes`, which must be registered.
pub fn add_stock(manager: OperationPassManager<'_, '_>, passes: &'static StockPasses) {
    unsafe extern "C" fn wanted(data: *const c_void, name: MlirStringRef) -> bool {
        // SAFETY: `data` is the static description, and the name lives in the context.
        let (passes, name) = unsafe { (&*data.cast::<StockPasses>(), ffi::bytes(name)) };
        std::str::from_utf8(name).is_ok_and(passes.wants)
    }
    let (pipeline, data) = (
        ffi::string(passes.pipeline),
        std::ptr::from_ref(passes).cast(),
    );
    // SAFETY: everything that MLIR keeps is static.
    let added = unsafe { ffi::acclowerAddConditional(manager.to_raw(), pipeline, wanted, data) };
    assert!(added, "MLIR's own passes are registered");
}

/// A named sequence of passes.
pub struct Pipeline {
    pub name: &'static str,
    pub description: &'static str,
    /// Appends the passes, given the text of the options.
    pub build: fn(OperationPassManager<'_, '_>, &str) -> std::result::Result<(), String>,
}

/// Makes `pipeline` available by name.
pub fn register(pipeline: &'static Pipeline) {
    unsafe extern "C" fn build(
        data: *const c_void,
        manager: MlirOpPassManager,
        options: MlirStringRef,
        complain: ffi::Complain,
        handler: *mut c_void,
    ) -> bool {
        // SAFETY: `data` is the static pipeline, and the rest lives during this call.
        unsafe {
            let pipeline = &*data.cast::<Pipeline>();
            let options = String::from_utf8_lossy(ffi::bytes(options));
            let built = (pipeline.build)(OperationPassManager::from_raw(manager), &options);
            if let Err(message) = &built {
                complain(
                    handler,
                    ffi::string(&format!("{}: {message}", pipeline.name)),
                );
            }
            built.is_ok()
        }
    }
    let (name, description) = (
        ffi::string(pipeline.name),
        ffi::string(pipeline.description),
    );
    // SAFETY: everything that MLIR keeps is static.
    unsafe {
        ffi::acclowerRegisterPipeline(
            name,
            description,
            build,
            std::ptr::from_ref(pipeline).cast(),
        )
    }
}
