//! The iterations of a `for` loop, as limits that are signed and of 64 bits.
//!
//! The `acc.loop` keeps the loop's own limits wherever those mean the same with a sign, since the
//! analysis of subscripts reads them. Any other counts from 0, and its variable is computed:
//!
//! ```text
//! for (size_t i = a; i < b; i += 2)    for (k = 0; k < (a < b ? (b - a - 1) / 2 + 1 : 0); k++)
//!                                        i = a + k * 2
//! ```

use crate::report::{Kind, Range, Shape};
use acclower::ir::{Builder, Compare, Llvm, Type, Value};

pub struct Count<'a, 'e> {
    range: &'a Range<'e>,
    /// The first value, the limit and the step of the `acc.loop`.
    pub limits: [Value<'e>; 3],
    pub is_inclusive: bool,
    /// If the `acc.loop` only counts the iterations, what each adds to the variable.
    increment: Option<Value<'e>>,
}

impl<'a, 'e> Count<'a, 'e> {
    pub fn of(b: &Builder<'e>, range: &'a Range<'e>) -> Self {
        let mut step = range
            .stride
            .map_or(range.step, |stride| b.mul(range.step, stride));
        if range.subtracts {
            step = b.sub(b.i64(0), step);
        }
        let limit = limit(b, range);
        let signed_step = wrapped(b, step, &range.index, true);
        if !keeps_limits(range, signed_step.constant()) {
            let (trips, increment) = count(b, range, limit, step);
            let limits = [b.i64(0), trips, b.i64(1)];
            return Self {
                range,
                limits,
                is_inclusive: false,
                increment: Some(increment),
            };
        }
        // The lowering takes the direction from the step. With a wrong one, C makes no trip at all.
        let step = match (signed_step, range.ascends()) {
            (step, _) if step.constant().is_some_and(|size| size != 0) => step,
            (step, true) => b.binary(Llvm::SMax, step, b.i64(1)),
            (step, false) => b.binary(Llvm::SMin, step, b.i64(-1)),
        };
        let limits = [range.first, limit, step];
        Self {
            range,
            limits,
            is_inclusive: range.is_inclusive(),
            increment: None,
        }
    }

    /// The type of the `acc.loop`'s index.
    pub fn ty(&self, b: &Builder<'e>) -> Type<'e> {
        match (self.increment, self.range.index.kind) {
            (None, Kind::Signed) => self.range.index.ty(b),
            _ => b.int(64),
        }
    }

    /// The variable's value when the `acc.loop` has this `index`.
    pub fn value_at(&self, b: &Builder<'e>, index: Value<'e>) -> Value<'e> {
        let (range, ty) = (self.range, self.range.index.ty(b));
        let is_signed = range.index.kind == Kind::Signed;
        let Some(increment) = self.increment else {
            return b.narrow(index, ty, is_signed);
        };
        let distance = b.mul(index, increment);
        match range.index.kind {
            Kind::Pointer => b.offset(range.first, distance),
            // With `!=`, it may wrap round on its way.
            _ if range.comparison == Compare::NotEqual && range.wraps => {
                b.resize(b.add(range.first, distance), ty)
            }
            _ => b.narrow(b.add(range.first, distance), ty, is_signed),
        }
    }

    /// The variable's value after all its `trips`.
    pub fn value_after(&self, b: &Builder<'e>, trips: Value<'e>) -> Value<'e> {
        let distance = b.mul(trips, self.increment.unwrap_or(self.limits[2]));
        match self.range.index.kind {
            Kind::Pointer => b.offset(self.range.first, distance),
            _ => b.resize(b.add(self.range.first, distance), self.range.index.ty(b)),
        }
    }
}

/// Whether an `acc.loop` with the first value, limit and `step` of `range` has the same iterations.
fn keeps_limits(range: &Range<'_>, step: Option<i64>) -> bool {
    let is_signed = range.index.kind == Kind::Signed && range.compared.kind != Kind::Unsigned;
    let step = step.filter(|&step| step != 0);
    let (ascends, low) = match range.comparison {
        Compare::NotEqual => return is_signed && !range.wraps && step.is_some(),
        Compare::Less | Compare::LessOrEqual => (true, range.first),
        _ => (false, range.limit),
    };
    // From a low end that is small, short steps would take for ever to reach one that seems negative.
    let starts_low = low
        .constant()
        .is_some_and(|low| (0..1 << 31).contains(&low));
    let is_natural = match range.index.kind {
        Kind::Pointer => false,
        Kind::Signed => starts_low && ascends,
        _ => starts_low || range.index.bytes < 8 && range.compared.bytes < 8,
    };
    let is_short = |step: i64| (step > 0) == ascends && step.unsigned_abs() < 1 << 16;
    is_signed || is_natural && step.is_some_and(is_short)
}

/// The limit as an integer.
fn limit<'e>(b: &Builder<'e>, range: &Range<'e>) -> Value<'e> {
    let rounding = match (range.compared.kind, range.comparison) {
        (Kind::Real, Compare::Less | Compare::GreaterOrEqual) => Llvm::Ceil,
        (Kind::Real, _) => Llvm::Floor,
        _ => return b.cast(Llvm::PtrToInt, range.limit, b.int(64)),
    };
    let whole = b
        .op(rounding)
        .operands(&[range.limit])
        .value(range.limit.ty());
    b.cast(Llvm::FpToSi, whole, b.int(64))
}

/// The number of iterations, and what each adds to the variable.
fn count<'e>(
    b: &Builder<'e>,
    range: &Range<'e>,
    limit: Value<'e>,
    step: Value<'e>,
) -> (Value<'e>, Value<'e>) {
    let is_signed = matches!(range.compared.kind, Kind::Signed | Kind::Real);
    let mut first = b.cast(Llvm::PtrToInt, range.first, b.int(64));
    if !is_signed {
        first = wrapped(b, first, &range.compared, false);
    }
    let signed_step = wrapped(b, step, &range.index, true);
    let ascends = match range.comparison {
        Compare::NotEqual => signed_step.constant().map(|size| size > 0),
        _ => Some(range.ascends()),
    };
    let pick = |up, down| match ascends {
        Some(ascends) => {
            if ascends {
                up
            } else {
                down
            }
        }
        None => b.select(b.compare(signed_step, Compare::Greater, b.i64(0)), up, down),
    };
    let negated = |value| b.sub(b.i64(0), value);
    let mut distance = wrapped(b, pick(step, negated(step)), &range.index, false);
    if distance.constant().is_none_or(|size| size == 0) {
        distance = b.binary(Llvm::UMax, distance, b.i64(1));
    }
    let (low, high) = (pick(first, limit), pick(limit, first));
    let span = b.sub(high, low);
    let increment = pick(distance, negated(distance));
    if range.comparison == Compare::NotEqual {
        return (
            b.udiv(wrapped(b, span, &range.index, false), distance),
            increment,
        );
    }
    let is_inclusive = range.is_inclusive();
    let order = match (is_signed, is_inclusive) {
        (true, true) => Compare::LessOrEqual,
        (true, false) => Compare::Less,
        (false, true) => Compare::UnsignedLessOrEqual,
        (false, false) => Compare::UnsignedLess,
    };
    let steps = b.udiv(b.sub(span, b.i64((!is_inclusive).into())), distance);
    let trips = b.select(
        b.compare(low, order, high),
        b.add(steps, b.i64(1)),
        b.i64(0),
    );
    (trips, increment)
}

/// `value` cut to the width of `shape`, and extended again.
fn wrapped<'e>(b: &Builder<'e>, value: Value<'e>, shape: &Shape, is_signed: bool) -> Value<'e> {
    let spare = 64 - shape.bytes as u32 * 8;
    match (value.constant(), is_signed) {
        (Some(number), true) => b.i64(number << spare >> spare),
        (Some(number), false) => b.i64(((number as u64) << spare >> spare) as i64),
        (None, _) => {
            let extension = if is_signed { Llvm::SExt } else { Llvm::ZExt };
            b.cast(extension, b.resize(value, b.int(64 - spare)), b.int(64))
        }
    }
}
