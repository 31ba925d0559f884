//! Shows that two subscripts differ whenever a loop's index does.

use super::place::{Reader, Unknown};
use super::polynomial::Polynomial;
use acclower::acc::Loop;
use acclower::ir::{AttributeExt, Op};

/// Subscripts are taken not to wrap round if that needs more than two to this power of iterations,
/// each with an element of its own.
const UNREACHED_BITS: u32 = 28;

/// Compares subscripts in two iterations of `found` that agree in the dimensions before `dimension`,
/// and differ in that.
pub struct Separation<'r, 'e> {
    reader: &'r mut Reader<'e>,
    found: Loop<'e>,
    dimension: usize,
    /// What cannot be negative, since the loops around the two accesses run.
    spans: Vec<Polynomial>,
}

impl<'r, 'e> Separation<'r, 'e> {
    pub fn new(
        reader: &'r mut Reader<'e>,
        found: Loop<'e>,
        dimension: usize,
        accesses: [Op<'e>; 2],
    ) -> Self {
        let mut separation = Self {
            reader,
            found,
            dimension,
            spans: Vec::new(),
        };
        for around in accesses
            .into_iter()
            .flat_map(Op::ancestors)
            .filter_map(Loop::of)
        {
            // The limits of a loop further out may name variables that have changed since.
            let is_current = around == found || around.0.is_inside(found.0);
            for dimension in (0..around.rank()).filter(|_| is_current) {
                let span = separation
                    .range(around, dimension)
                    .and_then(|[low, high]| high.sub(&low));
                let span = span.filter(|span| separation.is_fixed(span));
                separation.spans.extend(span);
            }
        }
        separation
    }

    pub fn holds(&mut self, a: &Polynomial, b: &Polynomial) -> Option<bool> {
        let index = self.found.0.body().entry_or_new().arguments()[self.dimension];
        let index = self.reader.number_of(Unknown::Value(index));
        let ((stride, a), (other_stride, b)) = (a.split(index), b.split(index));
        if stride != other_stride || !self.is_fixed(&stride) {
            return None;
        }
        let ([low_a, high_a], [low_b, high_b]) = (self.extremes(a)?, self.extremes(b)?);
        let (a_above, b_above) = (high_a.sub(&low_b)?, high_b.sub(&low_a)?);
        if self.may_wrap(&stride, [&a_above, &b_above]) {
            return None;
        }
        let exceeds = |x: &Polynomial, y: &Polynomial| {
            let excess = x
                .sub(y)
                .and_then(|excess| excess.sub(&Polynomial::constant(1)));
            excess.is_some_and(|excess| self.is_natural(&excess))
        };
        if stride.as_constant() == Some(0) {
            return Some(exceeds(&stride, &a_above) || exceeds(&stride, &b_above));
        }
        // What one iteration covers must fit in the distance to the next.
        let step = self.found.limits(self.dimension)[2].constant().unwrap_or(1);
        let mut distances = [step, step.checked_neg()?]
            .into_iter()
            .filter_map(|step| stride.mul(&Polynomial::constant(step)));
        Some(distances.any(|distance| exceeds(&distance, &a_above) && exceeds(&distance, &b_above)))
    }

    /// Whether subscripts that differ as polynomials may yet be equal, because they wrap round. They
    /// move by `stride`, and differ by at most `gaps` in one iteration.
    fn may_wrap(&mut self, stride: &Polynomial, gaps: [&Polynomial; 2]) -> bool {
        let range = self.range(self.found, self.dimension);
        let Some(bits) = self.reader.wraps_at else {
            return false;
        };
        let gap = u128::from(gaps[0].magnitude().max(gaps[1].magnitude()));
        let step = self.found.limits(self.dimension)[2].constant();
        let Some(step) = step.filter(|_| gap < 1 << UNREACHED_BITS) else {
            return true;
        };
        let length = range.and_then(|[low, high]| high.sub(&low)?.mul(stride)?.as_constant());
        let distance = u128::from(stride.magnitude()) * u128::from(step.unsigned_abs());
        match length {
            Some(length) => u128::from(length.unsigned_abs()) + gap >= 1 << bits.min(64),
            None => distance > (gap + 1) << (bits.min(64) - UNREACHED_BITS),
        }
    }

    /// Whether the unknown may differ between the two accesses.
    fn varies(&self, unknown: usize) -> bool {
        let index = self.reader.index_at(unknown);
        index.is_some_and(|(owner, dimension)| owner != self.found || dimension >= self.dimension)
    }

    fn is_fixed(&self, number: &Polynomial) -> bool {
        !number.unknowns().any(|unknown| self.varies(unknown))
    }

    /// Whether it cannot be negative.
    fn is_natural(&self, number: &Polynomial) -> bool {
        let is_at_least = |number: &Polynomial, floor: &Polynomial| {
            number
                .sub(floor)
                .and_then(|excess| excess.as_constant())
                .is_some_and(|excess| excess >= 0)
        };
        let is_known = |number: &Polynomial| {
            is_at_least(number, &Polynomial::default())
                || self.spans.iter().any(|span| is_at_least(number, span))
        };
        is_known(number)
            || number.is_positive_product()
                && number
                    .unknowns()
                    .all(|factor| is_known(&Polynomial::unknown(factor)))
    }

    /// The least and the greatest that `number` is, over the loops inside.
    fn extremes(&mut self, number: Polynomial) -> Option<[Polynomial; 2]> {
        let Some(index) = number.unknowns().find(|&unknown| self.varies(unknown)) else {
            return Some([number.clone(), number]);
        };
        let (owner, dimension) = self.reader.index_at(index)?;
        let (factor, rest) = number.split(index);
        if (owner, dimension) == (self.found, self.dimension) || !self.is_fixed(&factor) {
            return None;
        }
        let mut ends = self.range(owner, dimension)?;
        if !self.is_natural(&factor) {
            self.is_natural(&Polynomial::default().sub(&factor)?)
                .then_some(())?;
            ends.reverse();
        }
        let [low, _] = self.extremes(rest.plus(&factor, &ends[0])?)?;
        let [_, high] = self.extremes(rest.plus(&factor, &ends[1])?)?;
        Some([low, high])
    }

    /// The least and the greatest that an index can be.
    fn range(&mut self, owner: Loop<'e>, dimension: usize) -> Option<[Polynomial; 2]> {
        let [first, limit, step] = owner.limits(dimension);
        let direction = step.constant()?.signum();
        let is_inclusive = owner.0.attribute("inclusiveUpperbound")?.integers()[dimension] != 0;
        // A count of trips is chosen from 0, which it is only if the index is never used.
        let limit = limit
            .defined_by("llvm.select")
            .filter(|choice| {
                choice.operand(2).constant() == Some(0)
                    && first.constant() == Some(0)
                    && direction > 0
                    && !is_inclusive
            })
            .map_or(limit, |choice| choice.operand(1));
        let overshoot = Polynomial::constant(if is_inclusive { 0 } else { direction });
        let wraps_at = self.reader.wraps_at;
        let (first, last) = (
            self.reader.number(first)?,
            self.reader.number(limit)?.sub(&overshoot)?,
        );
        if owner == self.found && self.found.rank() == 1 && Loop::all_in(owner.0).is_empty() {
            self.reader.wraps_at = wraps_at;
        }
        Some(if direction > 0 {
            [first, last]
        } else {
            [last, first]
        })
    }
}
