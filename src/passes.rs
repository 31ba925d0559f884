//! The stages as MLIR passes, and the whole lowering in one call.

use crate::ir::Op;
use crate::ir::pass::{self, PassName, Pipeline};
use crate::{Config, Result, host, kernel, outline, prepare};
use melior::ir::Module;
use melior::pass::{OperationPassManager, PassManager};
use std::sync::Once;

/// The outcome of building a pipeline, with a message if it failed.
type Built = std::result::Result<(), String>;

/// One step of the lowering.
struct Stage {
    name: PassName,
    run: for<'e> fn(Op<'e>, &Config) -> Result,
}

static PREPARE: Stage = Stage {
    name: PassName("acc-prepare"),
    run: prepare::run,
};
static OUTLINE: Stage = Stage {
    name: PassName("acc-outline"),
    run: outline::run,
};
static HOST: Stage = Stage {
    name: PassName("acc-lower-host"),
    run: host::lower,
};
static KERNELS: Stage = Stage {
    name: PassName("acc-lower-kernels"),
    run: kernel::lower,
};

/// The analyses of `prepare` read the LLVM dialect, so everything but `acc` is converted first.
const CONVERT_THE_REST: &str =
    "lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts";
/// Guards within single-block regions are `scf`, and `index` operands are behind casts.
const TIDY_UP: &str = "reconcile-unrealized-casts";

static PIPELINES: [Pipeline; 5] = [
    Pipeline {
        name: "acc-to-llvm",
        description: "Lower a module with OpenACC to the LLVM dialect",
        build: |manager, options| add_all_stages(manager, &Config::parse(options)?),
    },
    Pipeline {
        name: "acc-prepare",
        description: "Decide the implicit clauses, kernels and schedules of OpenACC compute constructs",
        build: |manager, options| {
            pass::add_registered(manager, CONVERT_THE_REST)?;
            PREPARE.add_with(manager, options)
        },
    },
    Pipeline {
        name: "acc-outline",
        description: "Move prepared OpenACC compute regions into kernel functions",
        build: |manager, options| OUTLINE.add_with(manager, options),
    },
    Pipeline {
        name: "acc-lower-host",
        description: "Lower OpenACC directives and launches to runtime calls",
        build: |manager, options| HOST.add_with(manager, options),
    },
    Pipeline {
        name: "acc-lower-kernels",
        description: "Lower outlined OpenACC kernels to code for CPU threads and SIMD",
        build: |manager, options| {
            KERNELS.add_with(manager, options)?;
            pass::add_registered(manager, TIDY_UP)
        },
    },
];

impl Stage {
    fn add_with(&'static self, manager: OperationPassManager<'_, '_>, options: &str) -> Built {
        self.add(manager, &Config::parse(options)?);
        Ok(())
    }

    fn add(&'static self, manager: OperationPassManager<'_, '_>, config: &Config) {
        let config = config.clone();
        pass::add_pass(manager, &self.name, move |root| {
            let nested = root.descendants_where(|op| op.is("builtin.module"));
            let mut modules = nested
                .into_iter()
                .filter(|op| op.is("builtin.module"))
                .chain([root]);
            modules.try_for_each(|module| (self.run)(module, &config))
        });
    }
}

fn add_all_stages(manager: OperationPassManager<'_, '_>, config: &Config) -> Built {
    pass::add_registered(manager, CONVERT_THE_REST)?;
    for stage in [&PREPARE, &OUTLINE, &HOST, &KERNELS] {
        stage.add(manager, config);
    }
    pass::add_registered(manager, TIDY_UP)
}

/// Registers `acc-to-llvm` and its stages, with MLIR's own passes, so that pipelines can name them.
pub fn register_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        melior::utility::register_all_passes();
        PIPELINES.iter().for_each(pass::register);
    });
}

/// Lowers `module` to the LLVM dialect, as `acc-to-llvm` does. Its context must have MLIR's
/// dialects and their extensions registered, and gets the diagnostics if it fails.
pub fn lower(
    context: &melior::Context,
    module: &mut Module<'_>,
    config: &Config,
) -> std::result::Result<(), melior::Error> {
    register_passes();
    let manager = PassManager::new(context);
    add_all_stages(manager.as_operation_pass_manager(), config)
        .map_err(melior::Error::ParsePassPipeline)?;
    manager.run(module)
}
