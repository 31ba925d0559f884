//! The stages, as MLIR passes and as one call.

use crate::ir::pass::{self, PassName, Pipeline, StockPasses};
use crate::ir::{self, Op};
use crate::offload::DeviceModule;
use crate::{
    Config, Error, Patterns, Position, Result, host, kernel, memrefs, offload, outline, prepare,
};
use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use melior::pass::{OperationPassManager, PassManager};
use std::sync::{Arc, Mutex, Once};

/// One part of the lowering. Each leaves valid IR, and needs those before it to have run if the
/// module has compute constructs.
///
/// ```
/// use acclower::{Config, Stage, melior};
///
/// let context = acclower::context();
/// let text = "func.func @f() { acc.wait \n return }";
/// let mut module = melior::ir::Module::parse(&context, text).unwrap();
/// let manager = melior::pass::PassManager::new(&context);
/// Stage::Host.add_to(manager.as_operation_pass_manager(), &Config::default());
/// manager.run(&mut module)?;
/// assert!(module.as_operation().to_string().contains("__tgt_acc_wait"));
/// # Ok::<(), melior::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// `acc-prepare`: converts everything but `acc` to the LLVM dialect, then decides the implicit
    /// clauses, the kernels and the schedules.
    Prepare,
    /// `acc-outline`: moves each kernel into a function.
    Outline,
    /// `acc-offload`: embeds code for the GPUs that the configuration names, if any. It is
    /// [`Stage::Extract`], [`Stage::Simt`] and [`Stage::Embed`].
    Offload,
    /// `acc-lower-host`: lowers the directives and launches to runtime calls.
    Host,
    /// `acc-lower-kernels`: lowers the kernels to code for CPU threads and SIMD.
    Kernels,
    /// `acc-extract-gpu`: copies the kernels and all that they reach into a nested module for each GPU.
    Extract,
    /// `acc-lower-simt`: lowers such a module to code for blocks of threads.
    Simt,
    /// `acc-embed-gpu`: compiles each, and replaces it by its code.
    Embed,
}

const STAGES: [Stage; 5] = [
    Stage::Prepare,
    Stage::Outline,
    Stage::Offload,
    Stage::Host,
    Stage::Kernels,
];

/// One pass of ours, or some of MLIR's.
enum Step {
    Ours(PassName, for<'e> fn(Op<'e>, &Config) -> Result),
    /// One of ours that is for device modules, which the others leave alone.
    OnDevice(PassName, for<'e> fn(Op<'e>, &Config) -> Result),
    Stock(StockPasses),
}

impl Step {
    /// Runs one of ours. Each module has its own symbols, so it is lowered by itself.
    fn run(&self, root: Op<'_>, config: &Config) -> Result {
        for_each_module(root, |module| match (self, DeviceModule::of(module)) {
            (Self::Ours(_, run), None) | (Self::OnDevice(_, run), Some(_)) => run(module, config),
            (Self::Ours(..) | Self::OnDevice(..) | Self::Stock(_), _) => Ok(()),
        })
    }
}

static PREPARE: [Step; 9] = [
    // The adapter reads the loops and accesses that these leave.
    Step::Stock(StockPasses {
        pipeline: "lower-affine",
        wants: |name| name.starts_with("affine."),
    }),
    Step::Stock(StockPasses {
        pipeline: "scf-forall-to-parallel",
        wants: |name| name == "scf.forall",
    }),
    Step::Ours(PassName("acc-adapt-memrefs"), memrefs::run),
    Step::Stock(StockPasses {
        pipeline: "expand-realloc",
        wants: |name| name == "memref.realloc",
    }),
    // The first of these also folds, and is slow on large functions.
    Step::Stock(StockPasses {
        pipeline: "expand-strided-metadata,lower-affine",
        wants: |name| {
            name.starts_with("affine.")
                || matches!(
                    name,
                    "memref.subview" | "memref.expand_shape" | "memref.collapse_shape"
                )
        },
    }),
    Step::Stock(StockPasses {
        pipeline: "convert-scf-to-cf",
        wants: |name| name.starts_with("scf."),
    }),
    Step::Stock(StockPasses {
        pipeline: "convert-math-to-llvm,convert-math-to-libm",
        wants: |name| name.starts_with("math."),
    }),
    // The analyses that follow read the LLVM dialect.
    Step::Stock(StockPasses {
        pipeline: "convert-to-llvm",
        wants: |name| {
            !["llvm.", crate::acc::DIALECT, "builtin."]
                .iter()
                .any(|dialect| name.starts_with(dialect))
        },
    }),
    Step::Ours(PassName("acc-prepare"), prepare::run),
];
static OUTLINE: [Step; 1] = [Step::Ours(PassName("acc-outline"), outline::run)];
static OFFLOAD: [Step; 3] = [
    Step::Ours(PassName("acc-extract-gpu"), offload::extract),
    Step::OnDevice(PassName("acc-lower-simt"), offload::lower),
    Step::Ours(PassName("acc-embed-gpu"), offload::embed),
];
static HOST: [Step; 1] =
    [Step::Ours(
        PassName("acc-lower-host"),
        |module, config| match DeviceModule::all_in(module).first() {
            Some(left) => Err(Error::invalid(
                left.0,
                "a device module must first go through acc-embed-gpu",
            )),
            None => host::lower(module, config),
        },
    )];
static KERNELS: [Step; 2] = [
    Step::Ours(PassName("acc-lower-kernels"), kernel::lower),
    Step::Ours(
        PassName("acc-keep-positions"),
        crate::report::keep_positions,
    ),
];

impl Stage {
    fn steps(self) -> &'static [Step] {
        match self {
            Self::Prepare => &PREPARE,
            Self::Outline => &OUTLINE,
            Self::Offload => &OFFLOAD,
            Self::Extract => &OFFLOAD[..1],
            Self::Simt => &OFFLOAD[1..2],
            Self::Embed => &OFFLOAD[2..],
            Self::Host => &HOST,
            Self::Kernels => &KERNELS,
        }
    }

    /// Appends it to a manager that runs on modules. Errors become diagnostics.
    ///
    /// # Panics
    ///
    /// If the manager runs on another operation.
    pub fn add_to(self, manager: OperationPassManager<'_, '_>, config: &Config) {
        for step in self.steps() {
            match step {
                Step::Stock(passes) => add_stock(manager, passes),
                Step::Ours(name, _) | Step::OnDevice(name, _) => {
                    let config = config.clone();
                    pass::add_pass(manager, name, move |root| step.run(root, &config));
                }
            }
        }
    }
}

impl Patterns {
    /// Appends a pass that applies the patterns to a manager that runs on modules.
    ///
    /// # Panics
    ///
    /// If the manager runs on another operation.
    pub fn add_to(&self, manager: OperationPassManager<'_, '_>, config: &Config) {
        static NAME: PassName = PassName("acc-apply-patterns");
        let (patterns, config) = (self.clone(), config.clone());
        pass::add_pass(manager, &NAME, move |root| {
            for_each_module(root, |module| patterns.apply(module, &config))
        });
    }
}

fn add_stock(manager: OperationPassManager<'_, '_>, passes: &'static StockPasses) {
    register_passes();
    pass::add_stock(manager, passes);
}

fn for_each_module<'e>(root: Op<'e>, run: impl FnMut(Op<'e>) -> Result) -> Result {
    let nested = root.descendants_where(|op| op.is("builtin.module"));
    nested
        .into_iter()
        .filter(|op| op.is("builtin.module"))
        .chain([root])
        .try_for_each(run)
}

fn build(
    stages: &[Stage],
    manager: OperationPassManager<'_, '_>,
    options: &str,
) -> Result<(), String> {
    if !pass::takes_module_passes(manager) {
        return Err("this pass must run on a 'builtin.module'".into());
    }
    let config = Config::parse(options).map_err(|error| error.to_string())?;
    stages
        .iter()
        .for_each(|stage| stage.add_to(manager, &config));
    Ok(())
}

static PIPELINES: [Pipeline; 9] = [
    Pipeline {
        name: "acc-to-llvm",
        description: "Lower a module with OpenACC to the LLVM dialect",
        build: |manager, options| build(&STAGES, manager, options),
    },
    Pipeline {
        name: "acc-prepare",
        description: "Decide the implicit clauses, kernels and schedules of OpenACC compute constructs",
        build: |manager, options| build(&[Stage::Prepare], manager, options),
    },
    Pipeline {
        name: "acc-outline",
        description: "Move prepared OpenACC compute regions into kernel functions",
        build: |manager, options| build(&[Stage::Outline], manager, options),
    },
    Pipeline {
        name: "acc-offload",
        description: "Embed GPU code for outlined OpenACC kernels",
        build: |manager, options| build(&[Stage::Offload], manager, options),
    },
    Pipeline {
        name: "acc-extract-gpu",
        description: "Copy outlined OpenACC kernels into a module for each GPU",
        build: |manager, options| build(&[Stage::Extract], manager, options),
    },
    Pipeline {
        name: "acc-lower-simt",
        description: "Lower the OpenACC kernels of GPUs' modules to code for blocks of threads",
        build: |manager, options| build(&[Stage::Simt], manager, options),
    },
    Pipeline {
        name: "acc-embed-gpu",
        description: "Compile GPUs' modules, and embed their code",
        build: |manager, options| build(&[Stage::Embed], manager, options),
    },
    Pipeline {
        name: "acc-lower-host",
        description: "Lower OpenACC directives and launches to runtime calls",
        build: |manager, options| build(&[Stage::Host], manager, options),
    },
    Pipeline {
        name: "acc-lower-kernels",
        description: "Lower outlined OpenACC kernels to code for CPU threads and SIMD",
        build: |manager, options| build(&[Stage::Kernels], manager, options),
    },
];

/// Registers `acc-to-llvm` and its stages, with MLIR's own passes, so that pipelines can name them.
pub fn register_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        melior::utility::register_all_passes();
        PIPELINES.iter().for_each(pass::register);
    });
}

/// Lowers `module` to the LLVM dialect, as `acc-to-llvm` does.
///
/// Operations of a dialect that MLIR cannot convert, such as your own, are left as they are.
/// Warnings go to the diagnostic handlers of the module's context. After an error the module is
/// partly lowered, and good only for dropping. Modules of different contexts can be lowered on
/// different threads at once.
pub fn lower(module: &mut Module<'_>, config: &Config) -> Result {
    ir::edit(module, |root| {
        root.editor()
            .context()
            .append_dialect_registry(&ir::all_dialects());
        crate::support::check_nesting(root)
    })?;
    verify(module).map_err(|(position, message)| match config.has_own_front_end {
        true => Error::Internal {
            position,
            message: format!("the front end left invalid MLIR: {message}"),
        },
        false => Error::Invalid { position, message },
    })?;
    // The input is valid, so whatever MLIR refuses from here on is beyond the lowering.
    let unsupported = |(position, message)| Error::Unsupported {
        position,
        what: format!("converting this to the LLVM dialect ({message})"),
    };
    for step in STAGES.iter().flat_map(|stage| stage.steps()) {
        match step {
            Step::Ours(..) | Step::OnDevice(..) => ir::edit(module, |root| step.run(root, config))?,
            Step::Stock(passes) => first_error(module, |context, module| {
                let manager = PassManager::new(context);
                manager.enable_verifier(false);
                add_stock(manager.as_operation_pass_manager(), passes);
                manager.run(module).is_ok()
            })
            .map_err(unsupported)?,
        }
    }
    verify(module).map_err(
        |(position, message)| match ir::edit(module, has_foreign_ops) {
            // Such an operation may forbid the blocks that the conversions make inside it.
            true => unsupported((position, message)),
            false => Error::Internal {
                position,
                message: format!("the lowering left invalid MLIR: {message}"),
            },
        },
    )
}

fn has_foreign_ops(module: Op<'_>) -> bool {
    let is_ours = |op: Op<'_>| {
        crate::acc::is_acc(op)
            || op.name().starts_with("llvm.")
            || op.name().starts_with("builtin.")
    };
    !module.descendants().into_iter().all(is_ours)
}

type Complaint = (Option<Position>, String);

fn verify(module: &mut Module<'_>) -> Result<(), Complaint> {
    first_error(module, |_, module| module.as_operation().verify())
}

/// Runs something of MLIR's, and if it fails, returns the first error that it reported.
fn first_error<'c>(
    module: &mut Module<'c>,
    action: impl FnOnce(&Context, &mut Module<'c>) -> bool,
) -> Result<(), Complaint> {
    let errors = Arc::new(Mutex::new(Vec::new()));
    let reported = Arc::clone(&errors);
    let succeeded = ir::with_context(module, |context, module| {
        let handler = context.attach_diagnostic_handler(move |diagnostic| {
            let is_error = matches!(diagnostic.severity(), DiagnosticSeverity::Error);
            if is_error && let Ok(mut errors) = reported.lock() {
                errors.push((Position::of(diagnostic.location()), diagnostic.to_string()));
            }
            is_error
        });
        let succeeded = action(context, module);
        context.detach_diagnostic_handler(handler);
        succeeded
    });
    if succeeded {
        return Ok(());
    }
    let first = errors
        .lock()
        .ok()
        .and_then(|errors| errors.first().cloned());
    Err(first.unwrap_or((None, "a pass of MLIR's failed".into())))
}
