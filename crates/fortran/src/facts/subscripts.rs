//! Takes a subscript of a section or an associate name back to that of the whole array.
//!
//! With `x => a(3:n:2)`, `x(i)` is `a(3 + (i - 1) * 2)`. Where both count alike, as they mostly do,
//! the subscript stays the value that the program computed.

use crate::fir;
use acclower::ir::{Builder, Value};

/// An integer that the program has, or could read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number<'e> {
    Constant(i64),
    Value(Value<'e>),
    /// The lower bound that a descriptor has in one dimension.
    LowerBound(Value<'e>, i64),
}

impl<'e> Number<'e> {
    pub const ONE: Self = Self::Constant(1);

    pub fn of(value: Value<'e>) -> Self {
        if let Some(constant) = fir::constant(value) {
            return Self::Constant(constant);
        }
        let inquiry = value
            .defined_by("fir.box_dims")
            .filter(|op| op.result() == value);
        let bound =
            inquiry.and_then(|op| Some(Self::LowerBound(op.operand(0), op.operand(1).constant()?)));
        bound.unwrap_or(Self::Value(value))
    }

    /// The value that it is, or is read from.
    pub fn source(self) -> Option<Value<'e>> {
        match self {
            Self::Constant(_) => None,
            Self::Value(value) | Self::LowerBound(value, _) => Some(value),
        }
    }

    /// Computes it as an `index`.
    pub fn build(self, b: &Builder<'e>) -> Value<'e> {
        let index = b.ty("index");
        match self {
            Self::Constant(constant) => fir::index(b, constant),
            Self::Value(value) => b.cast("fir.convert", value, index),
            Self::LowerBound(descriptor, dimension) => {
                let operands = [descriptor, fir::index(b, dimension)];
                let inquiry = b.op("fir.box_dims").operands(&operands);
                inquiry.results(&[index; 3]).build().result()
            }
        }
    }

    fn with(self, b: &Builder<'e>, name: &'static str, other: Self) -> Self {
        let operands = [self.build(b), other.build(b)];
        let op = b.op(name).operands(&operands);
        Self::Value(
            op.parsed("overflowFlags", "#arith.overflow<nsw>")
                .value(b.ty("index")),
        )
    }

    fn times(self, b: &Builder<'e>, other: Self) -> Self {
        match (self, other) {
            (Self::ONE, factor) | (factor, Self::ONE) => factor,
            _ => self.with(b, "arith.muli", other),
        }
    }
}

/// The lower bounds that a `fir.shape`, `fir.shape_shift` or `fir.shift` gives; 1 with no `shape`.
pub(super) fn lower_bounds<'e>(shape: Option<Value<'e>>, rank: usize) -> Option<Vec<Number<'e>>> {
    let Some(shape) = shape else {
        return Some(vec![Number::ONE; rank]);
    };
    let op = shape.definition()?;
    let operands = op.operands().into_iter().map(Number::of);
    let bounds: Vec<_> = match op.name() {
        "fir.shape" => operands.map(|_| Number::ONE).collect(),
        "fir.shape_shift" => operands.step_by(2).collect(),
        "fir.shift" => operands.collect(),
        _ => return None,
    };
    (bounds.len() == rank).then_some(bounds)
}

/// How one dimension of a section runs along a dimension of the whole array.
#[derive(Clone, Copy)]
pub(super) struct Axis<'e> {
    /// Which subscript of the place it gives.
    pub slot: usize,
    pub first: Number<'e>,
    pub step: Number<'e>,
}

impl<'e> Axis<'e> {
    /// The whole array's subscript for the element `index`, if the first is called `lower`.
    pub fn at(self, b: &Builder<'e>, index: Number<'e>, lower: Number<'e>) -> Number<'e> {
        if index == lower {
            self.first
        } else if self.first == lower && self.step == Number::ONE {
            index
        } else {
            let distance = index.with(b, "arith.subi", lower).times(b, self.step);
            self.first.with(b, "arith.addi", distance)
        }
    }

    /// Every `step`th element from the element `index`.
    pub fn from(
        self,
        b: &Builder<'e>,
        index: Number<'e>,
        lower: Number<'e>,
        step: Number<'e>,
    ) -> Self {
        Self {
            first: self.at(b, index, lower),
            step: self.step.times(b, step),
            ..self
        }
    }
}
