//! The Fortran front end's adapter: from the HLFIR that stock flang emits to acclower's core form,
//! and on to LLVM IR.

mod diagnostics;
mod fir;
mod options;
mod raise;
mod storage;

pub use options::{Emit, Options};

use acclower::ir::{self, Op};
use acclower::{Config, llvm};
use diagnostics::Diagnostics;
use fir::Flang;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::PassManager;
use std::path::Path;

/// Compilation failed, and the reason has been printed.
#[derive(Debug)]
pub struct Failed;

/// Compiles the output of `flang -fc1 -fopenacc -emit-hlfir`, printed with its locations. Errors and
/// warnings go to standard error.
pub fn compile(hlfir: &Path, options: &Options) -> Result<String, Failed> {
    let flang = Flang::new();
    let diagnostics = Diagnostics::attach(&flang.0, options);
    let edit = |module: &mut Module<'_>, step: for<'e> fn(Op<'e>) -> acclower::Result| {
        ir::edit(module, step).map_err(|error| diagnostics.report(&error))
    };
    let settings = options.settings();

    let mut module = flang.read(hlfir).ok_or(Failed)?;
    edit(&mut module, raise::raise)?;
    flang
        .hlfir_to_fir(&mut module, &settings)
        .map_err(|_| Failed)?;
    flang
        .fir_to_llvm(&mut module, &settings)
        .map_err(|_| Failed)?;
    edit(&mut module, raise::finish)?;

    if options.emit != Emit::Core {
        let mut config = Config::default();
        config.set_display_name(source_name);
        acclower::lower(&mut module, &config).map_err(|error| diagnostics.report(&error))?;
        if settings.debug_info > 0 {
            give_kernels_line_tables(&flang, &mut module)?;
        }
    }
    if diagnostics.has_error() {
        return Err(Failed);
    }
    let text = match options.emit {
        Emit::LlvmIr => translate(&mut module),
        _ => print(&module),
    };
    text.map_err(|message| {
        eprintln!("error: {message}");
        Failed
    })
}

/// The name of a module's or internal procedure. In its symbol, capitals separate the scopes.
fn source_name(symbol: &str) -> Option<String> {
    Some(
        symbol
            .strip_prefix("_Q")?
            .rsplit(|c: char| c.is_ascii_uppercase())
            .next()?
            .into(),
    )
}

fn give_kernels_line_tables(flang: &Flang, module: &mut Module<'_>) -> Result<(), Failed> {
    let manager = PassManager::new(&flang.0);
    let pipeline = "builtin.module(ensure-debug-info-scope-on-llvm-func)";
    melior::utility::parse_pass_pipeline(manager.as_operation_pass_manager(), pipeline)
        .expect("a stock pass");
    manager.run(module).map_err(|_| Failed)
}

fn print(module: &Module<'_>) -> Result<String, String> {
    // Idents are made from locations, so text without them would lower differently.
    let flags = OperationPrintingFlags::new().enable_debug_info(true, false);
    module
        .as_operation()
        .to_string_with_flags(flags)
        .map_err(|error| error.to_string())
}

fn translate(module: &mut Module<'_>) -> Result<String, String> {
    let translated = llvm::Module::from_mlir(module).map_err(|error| error.to_string())?;
    Ok(translated.to_string())
}
