//! What the operations of HLFIR and FIR do with the variables that they are given.
//!
//! This is the adapter's one table of that. The core's `analysis::effects` has the LLVM dialect's.

use super::FirType;
use acclower::ir::{Op, Use};

/// What an operation does with an address or a descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Its result stands for the variable, for a part of it, or for its data.
    Derives,
    /// It asks for the shape, the size or the presence.
    Measures,
    Reads,
    Writes,
    /// It may keep the address, or do anything else.
    Unknown,
}

/// The intrinsics that HLFIR has operations for, which only read their arguments.
const INTRINSICS: &str = "as_expr sum product maxval minval maxloc minloc dot_product matmul \
    transpose all any count cshift eoshift reshape";

impl Effect {
    pub fn of(Use { op, index }: Use<'_>) -> Self {
        match (op.name(), index) {
            ("fir.load", _) if op.result().ty().described().is_some() => Self::Derives,
            (
                "hlfir.declare" | "hlfir.designate" | "fir.declare" | "fir.array_coor"
                | "fir.coordinate_of",
                _,
            ) => Self::Derives,
            ("fir.convert" | "fir.box_addr" | "fir.embox" | "fir.rebox", _) => Self::Derives,
            ("fir.box_dims" | "fir.box_elesize" | "fir.is_present", _) => Self::Measures,
            ("fir.load" | "hlfir.assign" | "fir.copy", 0) => Self::Reads,
            ("fir.store" | "hlfir.assign" | "fir.copy" | "fir.save_result", 1)
            | ("fir.freemem", 0) => Self::Writes,
            _ if is_intrinsic(op) => Self::Reads,
            _ => Self::Unknown,
        }
    }
}

/// Whether `op` is such an intrinsic.
pub fn is_intrinsic(op: Op<'_>) -> bool {
    let name = op.name().strip_prefix("hlfir.");
    name.is_some_and(|name| INTRINSICS.split(' ').any(|known| known == name))
}

/// Whether `op` reads memory and does nothing else.
pub fn only_reads(op: Op<'_>) -> bool {
    op.is("fir.load") || is_intrinsic(op)
}
