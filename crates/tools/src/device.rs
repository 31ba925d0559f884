//! `acc-translate`'s options for device modules.

use std::path::PathBuf;

use acclower::llvm::{Device, Error, Module, Options, Printf};
use acclower::melior::pass::PassManager;
use acclower::{ir, melior};
use clap::{Args, ValueEnum};

/// Which GPU to build for, and how.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Device modules", about = None)]
pub struct DeviceArguments {
    /// The GPU to generate code for, such as sm_90, gfx90a or spirv64
    #[arg(long, value_name = "ARCH", conflicts_with = "mcpu")]
    offload_arch: Option<String>,
    /// Run only these transformations, in this order
    #[arg(long, value_enum, value_name = "PASS,...", value_delimiter = ',')]
    device_passes: Option<Vec<Pass>>,
    /// Inline only the kernels that this kernel reaches
    #[arg(long, value_name = "KERNEL")]
    inline_only: Option<String>,
    /// Lower printf to OpenMP offload's __llvm_omp_vprintf
    #[arg(long)]
    openmp_printf: bool,
    /// Approximate division and sqrt of float, and flush its denormals to zero
    #[arg(long)]
    fast_math: bool,
    /// The CUDA installation that holds libdevice and libNVVM
    #[arg(long, value_name = "FOLDER")]
    cuda_path: Option<PathBuf>,
    /// The ROCm installation that holds the device libraries
    #[arg(long, value_name = "FOLDER")]
    rocm_path: Option<PathBuf>,
    /// Have NVIDIA's libNVVM link libdevice and make the PTX (sm_100 and later)
    #[arg(long)]
    libnvvm: bool,
    /// List the functions linked from the device's library
    #[arg(short)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Pass {
    InlineKernels,
    AdaptOpenclTypes,
    LowerPrintf,
    LinkLibrary,
}

impl DeviceArguments {
    /// The device that `--offload-arch` names.
    pub fn named(&self) -> Result<Option<Device>, Error> {
        self.offload_arch.as_deref().map(Device::new).transpose()
    }

    /// Runs the transformations if `module` is for a device.
    pub fn finish(&self, module: &mut Module, options: &Options) -> Result<(), Error> {
        let device = match self.named()? {
            None => module.implied_device(options)?,
            named => named,
        };
        let Some(mut device) = device else {
            if *self
                == (Self {
                    verbose: self.verbose,
                    ..Self::default()
                })
            {
                return Ok(());
            }
            let message = "the module is not for a GPU, so the device options need --offload-arch";
            return Err(Error::Device {
                position: None,
                message: message.into(),
            });
        };
        device.fast_math = self.fast_math;
        device.cuda_path.clone_from(&self.cuda_path);
        device.rocm_path.clone_from(&self.rocm_path);
        device.libnvvm = self.libnvvm;

        module.set_device(&device)?;
        for pass in self
            .device_passes
            .as_deref()
            .unwrap_or(Pass::value_variants())
        {
            match pass {
                Pass::InlineKernels => module.inline_kernels(self.inline_only.as_deref())?,
                Pass::AdaptOpenclTypes => module.adapt_opencl_types()?,
                Pass::LowerPrintf if self.openmp_printf => module.lower_printf(Printf::OpenMp)?,
                Pass::LowerPrintf => module.lower_printf(Printf::Native)?,
                Pass::LinkLibrary => {
                    let linked = module.link_device_library(&device)?;
                    linked
                        .iter()
                        .filter(|_| self.verbose)
                        .for_each(|name| eprintln!("linked {name}"));
                }
            }
        }
        Ok(())
    }
}

/// Gives MLIR the target of `device`, whose data layout the lowering then uses.
pub fn target_mlir(module: &mut melior::ir::Module, device: &Device) -> acclower::Result {
    ir::edit(module, |root| {
        // The first would become host code, and translation would leave out the second.
        let is_misplaced = |op: &ir::Op| acclower::acc::is_acc(*op) || op.is("gpu.module");
        if let Some(op) = root.descendants().into_iter().find(is_misplaced) {
            return Err(acclower::Error::unsupported(
                op,
                format!("'{}' in a device module", op.name()),
            ));
        }
        if !root.has("llvm.target_triple") {
            root.set_attribute("llvm.target_triple", root.editor().string(device.triple()));
        }
        Ok(())
    })
}

/// Makes the positions of lowered MLIR survive its translation, as debug information.
pub fn keep_positions(context: &melior::Context, module: &mut melior::ir::Module) -> bool {
    let manager = PassManager::new(context);
    let pipeline = "builtin.module(ensure-debug-info-scope-on-llvm-func)";
    melior::utility::parse_pass_pipeline(manager.as_operation_pass_manager(), pipeline)
        .expect("MLIR has this pass");
    manager.run(module).is_ok()
}
