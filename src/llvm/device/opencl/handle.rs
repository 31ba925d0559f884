//! What is known of an image or a sampler.

use std::fmt;

use crate::llvm::ir::{Editor, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handle {
    Sampler,
    Image(Image),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Image {
    /// One of [`SHAPES`].
    shape: &'static str,
    /// Old mangled names do not give it.
    pub declared: Option<Access>,
    /// What builtins do with it.
    pub used: Option<Access>,
}

/// In the order of SPIR-V's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// Each access with its qualifier and its suffix in a mangled name.
const ACCESSES: [(Access, &str, &str); 3] = [
    (Access::ReadOnly, "read_only", "_ro"),
    (Access::WriteOnly, "write_only", "_wo"),
    (Access::ReadWrite, "read_write", "_rw"),
];

const SHAPES: [&str; 12] = [
    "1d",
    "1d_array",
    "1d_buffer",
    "2d",
    "2d_array",
    "2d_depth",
    "2d_array_depth",
    "2d_msaa",
    "2d_array_msaa",
    "2d_msaa_depth",
    "2d_array_msaa_depth",
    "3d",
];

impl Access {
    pub fn from_qualifier(text: &str) -> Option<Self> {
        ACCESSES
            .iter()
            .find(|(_, qualifier, _)| *qualifier == text.trim_start_matches('_'))
            .map(|entry| entry.0)
    }
}

impl Image {
    /// `shape` may lack its underscores, as in SPIR 1.2's mangled names.
    fn new(shape: &str, declared: Option<Access>) -> Option<Self> {
        let shape = SHAPES
            .into_iter()
            .find(|known| known.replace('_', "") == shape.replace('_', ""))?;
        Some(Self {
            shape,
            declared,
            used: None,
        })
    }

    /// With no qualifier, an image is read-only unless it is written.
    fn access(self) -> Access {
        self.declared.or(self.used).unwrap_or(Access::ReadOnly)
    }

    /// Its type as clang spells it in a mangled name, length included.
    pub fn mangled(self) -> String {
        let name = format!(
            "ocl_image{}{}",
            self.shape,
            ACCESSES[self.access() as usize].2
        );
        format!("{}{name}", name.len())
    }
}

impl Handle {
    /// From a name in OpenCL C, such as `image2d_t`.
    pub fn from_source(name: &str) -> Option<Self> {
        match name.strip_suffix("_t")? {
            "sampler" => Some(Self::Sampler),
            name => Image::new(name.strip_prefix("image")?, None).map(Self::Image),
        }
    }

    /// From a name in a mangled one, such as `ocl_image2d_ro`.
    pub fn from_mangled(name: &str) -> Option<Self> {
        if name == "ocl_sampler" {
            return Some(Self::Sampler);
        }
        let shape = name.strip_prefix("ocl_image")?;
        let qualified = ACCESSES
            .iter()
            .find_map(|&(access, _, suffix)| Image::new(shape.strip_suffix(suffix)?, Some(access)));
        qualified
            .or_else(|| Image::new(shape, None))
            .map(Self::Image)
    }

    /// What both say, unless they disagree.
    pub fn merge(self, other: Self) -> Option<Self> {
        let (Self::Image(one), Self::Image(other)) = (self, other) else {
            return (self == other).then_some(self);
        };
        let used = match (one.used, other.used) {
            (Some(first), Some(second)) if first != second => Some(Access::ReadWrite),
            (first, second) => first.or(second),
        };
        let declared = one.declared.or(other.declared);
        let agree = one.shape == other.shape
            && other.declared.is_none_or(|access| declared == Some(access))
            && declared
                .zip(used)
                .is_none_or(|(declared, used)| declared == used || declared == Access::ReadWrite);
        agree.then_some(Self::Image(Image {
            declared,
            used,
            ..one
        }))
    }

    pub fn ty(self, ir: &Editor) -> Type<'_> {
        let Self::Image(image) = self else {
            return ir.target_type("spirv.Sampler", &[], &[]);
        };
        let is = |part| u32::from(image.shape.contains(part));
        let dimension = match image.shape {
            "1d_buffer" => 5,
            _ => is("2d") + 2 * is("3d"),
        };
        // Whether it is sampled, and its format, are known only when the kernel runs.
        let parameters = [
            dimension,
            is("depth"),
            is("array"),
            is("msaa"),
            0,
            0,
            image.access() as u32,
        ];
        ir.target_type("spirv.Image", &[ir.void()], &parameters)
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Image(image) = self else {
            return out.write_str("sampler_t");
        };
        if let Some(access) = image.declared.or(image.used) {
            write!(out, "{} ", ACCESSES[access as usize].1)?;
        }
        write!(out, "image{}_t", image.shape)
    }
}
