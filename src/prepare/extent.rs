//! How much memory a variable takes, as its clause or its allocation says.

use crate::Result;
use crate::acc::{Acc, Clause, Section};
use crate::analysis::nest::Shape;
use crate::ir::{self, AttributeExt, Builder, Llvm, Op, Value};

/// The size of the variable at an address.
#[derive(Clone, Copy)]
pub(super) enum Extent<'e> {
    /// So many bytes.
    Fixed(u64),
    /// That of an `llvm.alloca` of run-time size.
    Allocation(Op<'e>),
    /// That of the array which a clause has a section of.
    Array(Clause<'e>),
}

/// Offsets in bytes from a variable's address: the first, and the one after the last.
pub(super) type Span<'e> = [Value<'e>; 2];

impl<'e> Extent<'e> {
    /// `has_shape` says that a clause's bounds give the whole array, and not only the section of a pointer's target.
    pub fn of(base: Value<'e>, has_shape: bool) -> Option<Self> {
        if let Some(alloca) = base.defined_by(Llvm::Alloca) {
            let fixed = ir::fixed_allocation(alloca)
                .map(|(ty, count)| ir::size_of(ty) * count.max(0) as u64);
            return Some(fixed.map_or(Self::Allocation(alloca), Self::Fixed));
        }
        let clause =
            Clause::defining(base).filter(|clause| clause.row_pointers().next().is_none())?;
        if clause.bounds().is_empty() {
            return Some(ir::size_of(clause.storage_type().ok()?))
                .filter(|&bytes| bytes > 0)
                .map(Self::Fixed);
        }
        // A `present` clause often names one element of all that is used.
        let allocates =
            matches!(clause.0.acc(), Some(Acc::CopyIn | Acc::Create)) || clause.is_privatising();
        (has_shape || allocates).then_some(Self::Array(clause))
    }

    /// Its shape, for an array with no gaps. `has_shape` is as for [`Extent::of`].
    pub fn shape(self, has_shape: bool) -> Option<Shape<'e>> {
        let (bytes, lengths) = match self {
            Self::Fixed(bytes) => (bytes, Vec::new()),
            Self::Allocation(alloca) => (
                ir::size_of(alloca.attribute("elem_type")?.held_type()?),
                alloca.operands(),
            ),
            Self::Array(clause) => {
                let (element, extents) = Section::extents(clause).filter(|_| has_shape)?;
                (ir::size_of(element), extents)
            }
        };
        Some(Shape { bytes, lengths })
    }

    /// How many dimensions it has whose lengths are not known.
    pub fn open_dimensions(self) -> usize {
        match self {
            Self::Fixed(_) => 0,
            Self::Allocation(_) => 1,
            Self::Array(clause) => clause.bounds().len(),
        }
    }

    /// All of the variable, and the part of it that is sure to be on the device.
    pub fn spans(self, b: &Builder<'e>) -> Result<[Span<'e>; 2]> {
        let zero = b.i64(0);
        let clause = match self {
            Self::Fixed(bytes) => return Ok([[zero, b.i64(bytes as i64)]; 2]),
            Self::Allocation(alloca) => {
                let element = alloca.attribute("elem_type").and_then(|ty| ty.held_type());
                let size = b.size_of(element.expect("the verifier demands it"));
                return Ok([[zero, b.mul(b.to_i64(alloca.operand(0)), size)]; 2]);
            }
            Self::Array(clause) => clause,
        };
        let section = Section::of(b, clause)?.expect("it has bounds");
        let (mut spans, mut is_empty) = ([[zero, section.element_size]; 2], b.bool(false));
        for d in section.dimensions {
            let last = b.binary(Llvm::SMax, b.sub(d.extent, b.i64(1)), d.upper);
            for ([low, high], ends) in spans.iter_mut().zip([[zero, last], [d.lower, d.upper]]) {
                let [x, y] = ends.map(|index| b.mul(index, d.stride));
                *low = b.add(*low, b.binary(Llvm::SMin, x, y));
                *high = b.add(*high, b.binary(Llvm::SMax, x, y));
            }
            is_empty = b.binary(
                Llvm::Or,
                is_empty,
                b.compare(d.upper, ir::Compare::Less, d.lower),
            );
        }
        // An absent argument has a shape, but no data.
        is_empty = b.binary(Llvm::Or, is_empty, b.not(b.is_nonzero(clause.result())));
        Ok(spans.map(|span| span.map(|end| b.select(is_empty, zero, end))))
    }
}
