//! Array sections: `acc.bounds` with every missing operand filled in.

use super::{Acc, Clause};
use crate::ir::{Builder, Op, Type, TypeExt, Value};
use crate::{Error, Result};

/// One dimension of a section. Every value is an `i64`.
#[derive(Clone, Copy)]
pub struct Dimension<'e> {
    /// The first index, counted from zero.
    pub lower: Value<'e>,
    /// The last index, counted from zero.
    pub upper: Value<'e>,
    /// The whole dimension where known, else the section's.
    pub extent: Value<'e>,
    /// Bytes between neighbours.
    pub stride: Value<'e>,
    /// The source language's first index.
    pub start: Value<'e>,
}

/// The part of an array that a clause covers.
pub(crate) struct Section<'e> {
    /// The bytes of one element.
    pub element_size: Value<'e>,
    /// Innermost first.
    pub dimensions: Vec<Dimension<'e>>,
}

/// The operands of an `acc.bounds`.
struct Operands<'e> {
    op: Op<'e>,
    lower: Option<Value<'e>>,
    upper: Option<Value<'e>>,
    extent: Option<Value<'e>>,
    stride: Option<Value<'e>>,
    start: Option<Value<'e>>,
}

impl<'e> Operands<'e> {
    fn read(b: &Builder<'e>, bounds: Value<'e>, user: Op<'e>) -> Result<Self> {
        let op = bounds.defined_by(Acc::Bounds);
        let op =
            op.ok_or_else(|| Error::unsupported(user, "a section that is not an 'acc.bounds'"))?;
        let groups = op.operand_groups();
        let [lower, upper, extent, stride, start] =
            std::array::from_fn(|index| groups[index].first().map(|&value| b.to_i64(value)));
        Ok(Self {
            op,
            lower,
            upper,
            extent,
            stride,
            start,
        })
    }

    /// The lower and upper index, and the extent.
    fn range(&self, b: &Builder<'e>) -> Result<[Value<'e>; 3]> {
        let lower = self.lower.unwrap_or_else(|| b.i64(0));
        match (self.upper, self.extent) {
            (Some(upper), Some(extent)) => Ok([lower, upper, extent]),
            (Some(upper), None) => Ok([lower, upper, b.add(b.sub(upper, lower), b.i64(1))]),
            (None, Some(extent)) => Ok([lower, b.sub(b.add(lower, extent), b.i64(1)), extent]),
            (None, None) => Err(Error::invalid(
                self.op,
                "bounds need an extent or an upper bound",
            )),
        }
    }
}

impl<'e> Dimension<'e> {
    /// Makes its `acc.bounds`.
    pub fn build(&self, b: &Builder<'e>) -> Value<'e> {
        let operands = [self.lower, self.upper, self.extent, self.stride, self.start];
        b.op(Acc::Bounds)
            .groups(&operands.each_ref().map(std::slice::from_ref))
            .parsed("strideInBytes", "true")
            .value(b.ty("!acc.data_bounds_ty"))
    }

    /// The first and last index of `bounds`, which belong to `user`.
    pub(crate) fn range(
        b: &Builder<'e>,
        bounds: Value<'e>,
        user: Op<'e>,
    ) -> Result<(Value<'e>, Value<'e>)> {
        let [lower, upper, _] = Operands::read(b, bounds, user)?.range(b)?;
        Ok((lower, upper))
    }

    /// The `index` that an `acc.get_lowerbound`, or one of its kin, reads.
    pub(crate) fn answer(b: &Builder<'e>, query: Op<'e>) -> Result<Value<'e>> {
        let operands = Operands::read(b, query.operand(0), query)?;
        let [lower, upper, extent] = operands.range(b)?;
        let answer = match query.acc() {
            Some(Acc::GetLowerBound) => lower,
            Some(Acc::GetUpperBound) => upper,
            Some(Acc::GetExtent) => extent,
            _ => operands.stride.unwrap_or_else(|| b.i64(1)),
        };
        Ok(b.resize(answer, query.result().ty()))
    }
}

impl<'e> Section<'e> {
    /// Computes the section of `clause`, if it has bounds.
    pub fn of(b: &Builder<'e>, clause: Clause<'e>) -> Result<Option<Self>> {
        let bounds = clause.bounds();
        if bounds.is_empty() {
            return Ok(None);
        }
        let (element, declared) = peel_arrays(clause.storage_type()?, bounds.len());
        let element_size = b.size_of(element);

        let mut dimensions = Vec::new();
        // The stride that the next dimension has if the array is contiguous.
        let mut packed = element_size;
        let mut has_unit_strides = true;
        for (index, &bounds) in bounds.iter().enumerate() {
            let operands = Operands::read(b, bounds, clause.0)?;
            let [lower, upper, mut extent] = operands.range(b)?;
            if let Some(&length) = declared.get(index).filter(|&&length| length > 0) {
                extent = b.i64(length);
            }
            let in_bytes = operands.op.flag("strideInBytes");
            // Some front ends give each dimension a step of 1, and others the distance in elements.
            let is_unit = |stride: Value<'e>| !in_bytes && stride.constant() == Some(1);
            has_unit_strides &= operands.stride.is_none_or(is_unit);
            let stride = match operands.stride.filter(|_| !has_unit_strides) {
                None => packed,
                Some(stride) if in_bytes => stride,
                Some(stride) => b.mul(stride, element_size),
            };
            if index + 1 < clause.bounds().len() {
                packed = b.mul(stride, extent);
            }
            let start = operands.start.unwrap_or_else(|| b.i64(0));
            dimensions.push(Dimension {
                lower,
                upper,
                extent,
                stride,
                start,
            });
        }
        Ok(Some(Self {
            element_size,
            dimensions,
        }))
    }

    /// The type of the elements of `clause`, and the extent that each of its bounds gives.
    pub fn extents(clause: Clause<'e>) -> Option<(Type<'e>, Vec<Value<'e>>)> {
        let bounds = clause.bounds();
        let (element, declared) = peel_arrays(clause.storage_type().ok()?, bounds.len());
        let extent = |bounds: Value<'e>| bounds.defined_by(Acc::Bounds)?.operand_group(2).pop();
        let extents = bounds.into_iter().map(extent).collect::<Option<_>>()?;
        declared.is_empty().then_some((element, extents))
    }

    /// The address of its first element, given that of the array's element 0.
    pub fn first_element(&self, b: &Builder<'e>, array: Value<'e>) -> Value<'e> {
        let offsets = self.dimensions.iter().map(|d| b.mul(d.lower, d.stride));
        offsets.fold(array, |address, bytes| b.offset(address, bytes))
    }
}

/// The element under at most `rank` array types, and their lengths, innermost first.
fn peel_arrays(mut ty: Type<'_>, rank: usize) -> (Type<'_>, Vec<i64>) {
    let mut lengths = Vec::new();
    while let Some((length, element)) = ty.array_parts().filter(|_| lengths.len() < rank) {
        lengths.insert(0, length);
        ty = element;
    }
    (ty, lengths)
}
