//! Which GPU a module is for.

use std::path::PathBuf;

use super::{Result, kernels};
use crate::llvm::ir::{Convention, Editor};
use crate::llvm::target::Machine;
use crate::llvm::{Error, OptLevel};

/// A GPU architecture, and how to build for it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) architecture: String,
    pub(super) family: Family,
    /// Approximates division and `sqrt` of `float`, and flushes its denormals to zero.
    pub fast_math: bool,
    /// The only place to look for libdevice and libNVVM. By default, the usual ones.
    pub cuda_path: Option<PathBuf>,
    /// The only place to look for ROCm's device libraries. By default, the usual ones.
    pub rocm_path: Option<PathBuf>,
    /// NVIDIA's libNVVM links libdevice and makes the PTX, instead of LLVM. For `sm_100` and later.
    pub libnvvm: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Nvidia,
    Amd,
    Spirv,
}

/// ROCm has read this version since 5.2, and Debian's device libraries know no later one.
const CODE_OBJECT_VERSION: u32 = 500;
pub(super) const CODE_OBJECT_FLAG: &str = "amdhsa_code_object_version";
const WIDE_WAVES: &str = "+wavefrontsize64";

impl Family {
    pub fn of(triple: &str) -> Option<Self> {
        match triple.split('-').next()? {
            "nvptx" | "nvptx64" => Some(Self::Nvidia),
            "amdgcn" => Some(Self::Amd),
            name if name.starts_with("spir") => Some(Self::Spirv),
            _ => None,
        }
    }

    pub fn stack_space(self) -> u32 {
        if self == Self::Amd { 5 } else { 0 }
    }

    pub fn kernel_convention(self) -> Convention {
        match self {
            Self::Nvidia => Convention::PTX_KERNEL,
            Self::Amd => Convention::AMDGPU_KERNEL,
            Self::Spirv => Convention::SPIR_KERNEL,
        }
    }
}

impl Device {
    /// `sm_90`, `gfx90a` or another processor of NVIDIA's or AMD's that LLVM knows, or `spirv64`.
    pub fn new(architecture: &str) -> Result<Self> {
        let architecture = architecture.to_ascii_lowercase();
        let family = match architecture.as_str() {
            "spirv64" => Family::Spirv,
            name if name.starts_with("sm_") => Family::Nvidia,
            name if name.starts_with("gfx") && !name.contains("generic") => Family::Amd,
            name => {
                return Err(Error::Target(format!(
                    "'{name}' is no GPU architecture like sm_90, gfx90a or spirv64"
                )));
            }
        };
        let device = Self {
            architecture,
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
        match self.family {
            Family::Nvidia => "nvptx64-nvidia-cuda",
            Family::Amd => "amdgcn-amd-amdhsa",
            Family::Spirv => "spirv64-unknown-unknown",
        }
    }

    pub(crate) fn architecture(&self) -> &str {
        &self.architecture
    }

    pub(crate) fn is_nvidia(&self) -> bool {
        self.family == Family::Nvidia
    }

    /// Its device type and its architecture, as the runtime numbers them.
    pub(crate) fn numbers(&self) -> [i64; 2] {
        use acclower_abi::device::{NVIDIA, OPENCL};
        [
            if self.is_nvidia() { NVIDIA } else { OPENCL },
            self.number().into(),
        ]
    }

    pub(super) fn implied(ir: &Editor, processor: Option<&str>) -> Result<Option<Self>> {
        let triple = ir.triple();
        let Some(family) = Family::of(&triple) else {
            return Ok(None);
        };
        let named = processor.map(String::from).or_else(|| match family {
            Family::Spirv => Some("spirv64".into()),
            _ => ir
                .functions()
                .into_iter()
                .find_map(|function| function.attribute("target-cpu")),
        });
        let unnamed = || {
            Error::device(format!(
                "the module is for {triple}, but no architecture is named, such as sm_90 or gfx90a"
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
            "spir64" if self.family == Family::Spirv => ours,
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
        // Code for one of AMD's processors has its wave size and instructions built in.
        for function in ir
            .functions()
            .into_iter()
            .filter(|_| self.family == Family::Amd)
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
            kernel.set_convention(self.family.kernel_convention());
        }
        if self.family == Family::Amd && ir.flag(CODE_OBJECT_FLAG).is_none() {
            ir.add_flag(CODE_OBJECT_FLAG, CODE_OBJECT_VERSION);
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
            let features = match self.family {
                Family::Spirv => return,
                // AMD's library marks the few functions that need more than every processor has.
                Family::Amd if own.contains(&common) => own,
                Family::Amd if !own.is_empty() => format!("{own},{common}"),
                _ => common.clone(),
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

    /// 90 for `sm_90a`; 9010 for `gfx90a`, whose last two digits are hexadecimal.
    pub(super) fn number(&self) -> u32 {
        let name = &self.architecture;
        let number = |digits: &str, radix| u32::from_str_radix(digits, radix).unwrap_or_default();
        match self.family {
            Family::Nvidia => number(name.trim_matches(|c: char| !c.is_ascii_digit()), 10),
            Family::Amd => {
                let (major, rest) = name["gfx".len()..].split_at(name.len() - "gfx0a".len());
                number(major, 10) * 1000 + number(&rest[..1], 16) * 100 + number(&rest[1..], 16)
            }
            Family::Spirv => 0,
        }
    }

    /// Whether AMD's waves have 64 lanes rather than 32.
    pub(super) fn has_wide_waves(&self, ir: &Editor) -> bool {
        self.number() < 10000 || !self.features(ir).is_empty()
    }

    fn processor(&self) -> String {
        match self.family {
            Family::Spirv => String::new(),
            _ => self.architecture.clone(),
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
        match self.family {
            Family::Nvidia => {
                let versions =
                    asked.filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok());
                format!("+ptx{}", versions.fold(self.ptx_version(), u32::max))
            }
            Family::Amd if asked.any(|feature| feature == WIDE_WAVES) => WIDE_WAVES.into(),
            _ => String::new(),
        }
    }

    /// The oldest PTX that has the architecture, so that old drivers load it, but at least 7.8.
    fn ptx_version(&self) -> u32 {
        match (self.number(), self.architecture.chars().last()) {
            (90, Some('a')) => 80,
            (..=87 | 89 | 90, _) => 78,
            (100 | 101 | 120, Some('f')) | (103 | 121, _) => 88,
            (100 | 101, _) => 86,
            (120, _) => 87,
            _ => 90,
        }
    }
}
