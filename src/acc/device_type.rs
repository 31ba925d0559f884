//! The argument of a `device_type` clause, and choosing among clauses by it.

use crate::ir::{AttributeExt, Op};
use acclower_abi::device;

/// What a `device_type` clause can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceType {
    /// Marks the clauses that come before any `device_type`.
    Unqualified,
    /// `*`: any type that the directive does not name.
    Star,
    /// `default`.
    Default,
    /// `host`.
    Host,
    /// `multicore`.
    Multicore,
    /// `nvidia`.
    Nvidia,
    /// `radeon`.
    Radeon,
}

impl DeviceType {
    /// The type that the dialect spells `name`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "none" => Self::Unqualified,
            "star" => Self::Star,
            "default" => Self::Default,
            "host" => Self::Host,
            "multicore" => Self::Multicore,
            "nvidia" => Self::Nvidia,
            "radeon" => Self::Radeon,
            _ => return None,
        })
    }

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
            .filter_map(|item| Self::named(&item.cases()[0]))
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
