//! Which GPU a module is for.

use std::path::PathBuf;

use super::{Result, kernels};
use crate::llvm::ir::{Convention, Editor};
use crate::llvm::target::Machine;
use crate::llvm::{Error, OptLevel};
use crate::target::{self, Architectures, Family, Features, Offload};

/// A GPU architecture, and how to build for it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) architecture: String,
    /// 90 for `sm_90a`, as its family counts.
    pub(super) number: u32,
    pub(crate) family: &'static Family,
    /// Approximates division and `sqrt` of `float`, and flushes its denormals to zero.
    pub fast_math: bool,
    /// The only place to look for libdevice and libNVVM. By default, the usual ones.
    pub cuda_path: Option<PathBuf>,
    /// The only place to look for ROCm's device libraries. By default, the usual ones.
    pub rocm_path: Option<PathBuf>,
    /// NVIDIA's libNVVM links libdevice and makes the PTX, instead of LLVM. For `sm_100` and later.
    pub libnvvm: bool,
}

const WIDE_WAVES: &str = "+wavefrontsize64";

impl Device {
    /// `sm_90`, `gfx90a` or another processor of NVIDIA's or AMD's that LLVM knows, or `spirv64`.
    pub fn new(architecture: &str) -> Result<Self> {
        let architecture = architecture.to_ascii_lowercase();
        let Some((family, number)) = Family::of_architecture(&architecture) else {
            let examples = target::examples(|_| true);
            return Err(Error::Target(format!(
                "'{architecture}' is no GPU architecture like {examples}"
            )));
        };
        let device = Self {
            architecture,
            number,
            family,
            fast_math: false,
            cuda_path: None,
            rocm_path: None,
            libnvvm: false,
        };
        Machine::with(
            device.triple(),
            device.processor(),
            String::new(),
            OptLevel::O0,
        )?;
        Ok(device)
    }

    /// Its target triple. MLIR should have it as `llvm.target_triple` before it is lowered.
    pub fn triple(&self) -> &'static str {
        self.family.triple
    }

    pub(crate) fn architecture(&self) -> &str {
        &self.architecture
    }

    /// How OpenACC's kernels are generated for it. The configuration takes no device that lacks this.
    pub(crate) fn offload(&self) -> &'static Offload {
        self.family.offload.as_ref().expect("it was checked")
    }

    /// Its device type and its architecture, as the runtime numbers them.
    pub(crate) fn numbers(&self) -> [i64; 2] {
        [self.offload().runtime.device_type, self.number.into()]
    }

    pub(super) fn implied(ir: &Editor, processor: Option<&str>) -> Result<Option<Self>> {
        let triple = ir.triple();
        let Some(family) = Family::of_triple(&triple) else {
            return Ok(None);
        };
        let named = processor
            .map(String::from)
            .or_else(|| match family.architectures {
                Architectures::Only(name) => Some(name.into()),
                Architectures::Processors { .. } => ir
                    .functions()
                    .into_iter()
                    .find_map(|function| function.attribute("target-cpu")),
            });
        let unnamed = || {
            let examples = target::examples(|family| {
                matches!(family.architectures, Architectures::Processors { .. })
            });
            Error::device(format!(
                "the module is for {triple}, but no architecture is named, such as {examples}"
            ))
        };
        Self::new(&named.ok_or_else(unnamed)?).map(Some)
    }

    /// Makes the module one for this device.
    pub(super) fn claim(&self, ir: &Editor) -> Result {
        if self.libnvvm {
            super::nvvm::check_architecture(self)?;
        }
        let (own, ours) = (ir.triple(), self.triple());
        let triple = match own.split('-').next().unwrap_or_default() {
            "" => ours,
            name if self.family.older_triples.contains(&name) => ours,
            // SPIR-V's may go on with a version.
            name if ours
                .split('-')
                .next()
                .is_some_and(|kind| name.starts_with(kind)) =>
            {
                &own
            }
            _ => {
                return Err(Error::device(format!(
                    "the module is for {own}, but {} needs {ours}",
                    self.architecture
                )));
            }
        };
        for function in ir
            .functions()
            .into_iter()
            .filter(|_| self.family.binds_processor)
        {
            if let Some(other) = function
                .attribute("target-cpu")
                .filter(|name| *name != self.architecture)
            {
                let message = format!(
                    "'{}' was compiled for {other}, not {}",
                    function.name(),
                    self.architecture
                );
                return Err(Error::at(*function, message));
            }
        }

        let machine = Machine::with(triple, self.processor(), String::new(), OptLevel::O0)?;
        ir.set_target(triple, &machine.data_layout());
        for kernel in kernels::all(ir) {
            kernel.set_convention(Convention(self.family.kernel_convention));
        }
        for &(name, value) in self.family.module_flags {
            if ir.flag(name).is_none() {
                ir.add_flag(name, value);
            }
        }
        self.mark_functions(ir);
        super::mend(ir);
        Ok(())
    }

    /// Gives all functions one processor and the same features, or LLVM would not inline them.
    pub(super) fn mark_functions(&self, ir: &Editor) {
        let common = self.features(ir);
        for function in ir
            .functions()
            .into_iter()
            .filter(|function| !function.is_declaration())
        {
            let own = function.attribute("target-features").unwrap_or_default();
            let features = match self.family.features {
                Features::None => return,
                // AMD's library marks the few functions that need more than every processor has.
                Features::WaveSize if own.contains(&common) => own,
                Features::WaveSize if !own.is_empty() => format!("{own},{common}"),
                Features::WaveSize | Features::PtxVersion => common.clone(),
            };
            function.set_attribute("target-cpu", &self.architecture);
            if !features.is_empty() {
                function.set_attribute("target-features", &features);
            }
        }
    }

    pub(super) fn machine(&self, ir: &Editor, level: OptLevel) -> Result<Machine> {
        Machine::with(&ir.triple(), self.processor(), self.features(ir), level)
    }

    /// Whether AMD's waves have 64 lanes rather than 32.
    pub(super) fn has_wide_waves(&self, ir: &Editor) -> bool {
        self.number < 10000 || !self.features(ir).is_empty()
    }

    fn processor(&self) -> String {
        match self.family.architectures {
            Architectures::Only(_) => String::new(),
            Architectures::Processors { .. } => self.architecture.clone(),
        }
    }

    /// The features that must hold for the whole module.
    fn features(&self, ir: &Editor) -> String {
        let lists: Vec<String> = ir
            .functions()
            .into_iter()
            .filter_map(|function| function.attribute("target-features"))
            .collect();
        let mut asked = lists.iter().flat_map(|list| list.split(','));
        match self.family.features {
            Features::PtxVersion => {
                let versions =
                    asked.filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok());
                format!("+ptx{}", versions.fold(self.ptx_version(), u32::max))
            }
            Features::WaveSize if asked.any(|feature| feature == WIDE_WAVES) => WIDE_WAVES.into(),
            Features::WaveSize | Features::None => String::new(),
        }
    }

    /// The oldest PTX that has the architecture, so that old drivers load it, but at least 7.8.
    fn ptx_version(&self) -> u32 {
        match (self.number, self.architecture.chars().last()) {
            (90, Some('a')) => 80,
            (..=87 | 89 | 90, _) => 78,
            (100 | 101 | 120, Some('f')) | (103 | 121, _) => 88,
            (100 | 101, _) => 86,
            (120, _) => 87,
            _ => 90,
        }
    }
}
