//! The Fortran front end's adapter: from the HLFIR that stock flang emits to acclower's core form,
//! and on to LLVM IR.

mod device;
mod diagnostics;
mod fir;
mod independence;
mod module_flags;
mod modules;
mod options;
mod raise;
mod storage;

pub use options::{Emit, Options};

use acclower::ir::{self, Op};
use acclower::llvm;
use diagnostics::Diagnostics;
use fir::Flang;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::PassManager;
use std::path::Path;

/// Compilation failed, and the reason has been printed.
#[derive(Debug)]
pub struct Failed;

/// Whether flang alone would compile this HLFIR wrongly: it has a directive, maps data through a
/// routine, or may allocate a variable that its module lists in `declare`.
pub fn needs_lowering(hlfir: &str, options: &Options) -> bool {
    let mut modules = options.modules();
    // MLIR prints one operation on a line, with its name first or after its results.
    hlfir.lines().map(str::trim_start).any(|line| {
        let op = match line.split_once(" = ") {
            Some((results, rest)) if results.starts_with('%') => rest,
            _ => line,
        };
        let symbol = |prefix| op.strip_prefix(prefix)?.split([' ', '(']).next();
        op.trim_start_matches('"').starts_with("acc.")
            || symbol("fir.call @").is_some_and(raise::is_mapping_routine)
            || symbol("fir.global @").is_some_and(|name| {
                op.contains(" : !fir.box<") | op.contains(" : !fir.class<")
                    && modules.clause_of(name).is_some()
            })
    })
}

/// Compiles the output of `flang -fc1 -fopenacc -emit-hlfir`, printed with its locations. Errors and
/// warnings go to standard error.
pub fn compile(hlfir: &Path, options: &Options) -> Result<String, Failed> {
    let flang = Flang::new();
    let diagnostics = Diagnostics::attach(&flang.0, options);
    let report = |error| diagnostics.report(&error);
    let settings = options.settings();

    let mut module = flang.read(hlfir).ok_or(Failed)?;
    let raise = |module: Op<'_>| raise::raise(module, &mut options.modules());
    let declared = ir::edit(&mut module, raise).map_err(report)?;
    // Only when it optimises does flang write out the intrinsics that a GPU has no library for.
    let early = fir::Settings {
        optimisation: settings
            .optimisation
            .max(if options.has_gpus { 2 } else { 0 }),
        ..options.settings()
    };
    flang
        .hlfir_to_fir(&mut module, &early)
        .map_err(|_| Failed)?;
    ir::edit(&mut module, independence::array_syntax::parallelise);
    flang
        .fir_to_llvm(&mut module, &settings)
        .map_err(|_| Failed)?;
    let finish = |module: Op<'_>| raise::finish(module, &declared, settings.underscoring);
    ir::edit(&mut module, finish).map_err(report)?;
    ir::edit(&mut module, |module| module_flags::add(module, options));

    if options.emit != Emit::Core {
        let mut config = options.config.clone();
        config.set_display_name(|symbol| device::purpose_of(symbol).or(source_name(symbol)));
        device::add_library(&mut config);
        acclower::lower(&mut module, &config).map_err(report)?;
        if settings.debug_info > 0 {
            give_kernels_line_tables(&flang, &mut module)?;
        }
    }
    if diagnostics.has_error() {
        return Err(Failed);
    }
    let text = match options.emit {
        Emit::LlvmIr => translate(&mut module, options),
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

fn translate(module: &mut Module<'_>, options: &Options) -> Result<String, String> {
    let mut translated = llvm::Module::from_mlir(module).map_err(|error| error.to_string())?;
    if !options.chooses_vector_library() {
        translated.vectorise_maths();
    }
    Ok(translated.to_string())
}
