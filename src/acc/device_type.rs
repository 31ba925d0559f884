//! The argument of a `device_type` clause, and choosing among clauses by it.

use crate::ir::{AttributeExt, Op, cases};
use acclower_abi::device;

cases! {
    /// What a `device_type` clause can name.
    #[non_exhaustive]
    pub DeviceType("#acc.device_type<", ">") {
        /// Marks the clauses that come before any `device_type`.
        Unqualified = "none",
        /// `*`: any type that the directive does not name.
        Star = "star",
        /// `default`.
        Default = "default",
        /// `host`.
        Host = "host",
        /// `multicore`.
        Multicore = "multicore",
        /// `nvidia`.
        Nvidia = "nvidia",
        /// `radeon`.
        Radeon = "radeon",
    }
}

impl DeviceType {
    /// The types that an attribute of `op` lists, or the one that it is.
    pub(crate) fn listed(op: Op<'_>, attribute: &str) -> Vec<Self> {
        let Some(attribute) = op.attribute(attribute) else {
            return Vec::new();
        };
        let items = match melior::ir::AttributeLike::is_array(&attribute) {
            true => attribute.items(),
            false => vec![attribute],
        };
        items
            .into_iter()
            .filter_map(|item| Self::of(item, op.editor()))
            .collect()
    }

    /// Its number in the runtime's calls.
    pub(crate) fn number(self) -> i64 {
        match self {
            Self::Unqualified | Self::Star => device::NONE,
            Self::Default => device::DEFAULT,
            Self::Host => device::HOST,
            Self::Multicore => device::MULTICORE,
            Self::Nvidia => device::NVIDIA,
            Self::Radeon => device::RADEON,
        }
    }

    /// What `find` gives for this type, else for `*`, else for no type.
    pub(crate) fn choose<T>(self, find: impl FnMut(Self) -> Option<T>) -> Option<T> {
        [self, Self::Star, Self::Unqualified]
            .into_iter()
            .find_map(find)
    }
}
