//! What a kernel knows of the gang that runs it.

use crate::ir::{Builder, Compare, Op, Value};
use std::mem::offset_of;

type Layout = acclower_abi::Gang;

/// The address of the runtime's [`acclower_abi::Gang`].
#[derive(Clone, Copy)]
pub(super) struct Gang<'e>(pub Value<'e>);

impl<'e> Gang<'e> {
    /// Adds it to the arguments of the kernel's entry block.
    pub fn add_parameter(kernel: Op<'e>) -> Self {
        Self(
            kernel
                .body()
                .entry_or_new()
                .add_argument(kernel.editor().ptr()),
        )
    }

    fn read(self, b: &Builder<'e>, offset: usize) -> Value<'e> {
        b.load(b.int(64), b.offset(self.0, b.i64(offset as i64)))
    }

    fn count(self, b: &Builder<'e>, dimension: usize) -> Value<'e> {
        self.read(b, offset_of!(Layout, dims) + dimension * size_of::<i64>())
    }

    fn index(self, b: &Builder<'e>, dimension: usize) -> Value<'e> {
        let flat = self.read(b, offset_of!(Layout, index));
        let outer = (0..dimension).fold(flat, |index, inner| b.udiv(index, self.count(b, inner)));
        b.binary("llvm.urem", outer, self.count(b, dimension))
    }

    /// Whether this is the first gang along the first dimension.
    pub fn is_first(self, b: &Builder<'e>) -> Value<'e> {
        b.compare(self.index(b, 0), Compare::Equal, b.i64(0))
    }

    /// This gang's part of `0..total`, which the gangs along `dimension` share. The parts are
    /// contiguous and in the gangs' order, and depend on nothing but the two counts.
    pub fn share(
        self,
        b: &Builder<'e>,
        dimension: usize,
        total: Value<'e>,
    ) -> (Value<'e>, Value<'e>) {
        let (index, count) = (self.index(b, dimension), self.count(b, dimension));
        let (each, spare) = (b.udiv(total, count), b.binary("llvm.urem", total, count));
        let start = |index| b.add(b.mul(index, each), b.binary("llvm.intr.umin", index, spare));
        (start(index), start(b.add(index, b.i64(1))))
    }
}
