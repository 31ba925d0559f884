//! Polynomials with integer coefficients, over unknowns that are numbered.

use std::collections::BTreeMap;

/// No subscript that a person writes has more terms.
const MOST_TERMS: usize = 64;

/// The coefficient, never zero, of each sorted product of unknowns.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<usize>, i64>);

impl Polynomial {
    pub fn constant(value: i64) -> Self {
        Self(
            (value != 0)
                .then_some((Vec::new(), value))
                .into_iter()
                .collect(),
        )
    }

    pub fn unknown(number: usize) -> Self {
        Self(BTreeMap::from([(vec![number], 1)]))
    }

    pub fn as_constant(&self) -> Option<i64> {
        let value = || self.0.values().next().copied().unwrap_or(0);
        self.unknowns().next().is_none().then(value)
    }

    pub fn unknowns(&self) -> impl Iterator<Item = usize> {
        self.0.keys().flatten().copied()
    }

    /// The greatest size of a coefficient.
    pub fn magnitude(&self) -> u64 {
        let sizes = self
            .0
            .values()
            .map(|coefficient| coefficient.unsigned_abs());
        sizes.max().unwrap_or(0)
    }

    /// Whether it is one product, with a positive coefficient.
    pub fn is_positive_product(&self) -> bool {
        self.0.len() == 1 && self.0.values().all(|&coefficient| coefficient > 0)
    }

    /// `self + factor * other`, unless that overflows or grows too large.
    pub fn plus(&self, factor: &Self, other: &Self) -> Option<Self> {
        let mut sum = self.0.clone();
        for (left, a) in &factor.0 {
            for (right, b) in &other.0 {
                let mut product = [&left[..], right].concat();
                product.sort_unstable();
                let coefficient = sum.entry(product).or_default();
                *coefficient = coefficient.checked_add(a.checked_mul(*b)?)?;
            }
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= MOST_TERMS).then_some(Self(sum))
    }

    pub fn add(&self, other: &Self) -> Option<Self> {
        self.plus(&Self::constant(1), other)
    }

    pub fn sub(&self, other: &Self) -> Option<Self> {
        self.plus(&Self::constant(-1), other)
    }

    pub fn mul(&self, other: &Self) -> Option<Self> {
        Self::default().plus(self, other)
    }

    /// `(factor, rest)` such that it is `factor * unknown + rest`, where `rest` lacks the unknown.
    pub fn split(&self, unknown: usize) -> (Self, Self) {
        let (mut factor, mut rest) = (Self::default(), Self::default());
        for (product, &coefficient) in &self.0 {
            match product.iter().position(|&found| found == unknown) {
                Some(at) => factor
                    .0
                    .insert([&product[..at], &product[at + 1..]].concat(), coefficient),
                None => rest.0.insert(product.clone(), coefficient),
            };
        }
        (factor, rest)
    }
}
