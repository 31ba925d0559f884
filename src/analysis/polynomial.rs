//! Polynomials with integer coefficients, over unknowns that are numbered.
//!
//! Arithmetic gives nothing where a coefficient would overflow or the result would be too long, and
//! callers then treat the value as unknown.

use std::collections::BTreeMap;

/// No subscript that a person writes has more terms.
const MOST_TERMS: usize = 64;

/// The number of an integer that is not known.
pub type Unknown = usize;

/// A sorted list of unknowns, to be multiplied.
pub type Product = Vec<Unknown>;

/// The coefficient, never zero, of each product.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Product, i64>);

impl From<i64> for Polynomial {
    fn from(value: i64) -> Self {
        Self::term(Product::new(), value)
    }
}

impl Polynomial {
    pub fn unknown(unknown: Unknown) -> Self {
        Self::term(vec![unknown], 1)
    }

    pub fn term(product: Product, coefficient: i64) -> Self {
        Self(
            (coefficient != 0)
                .then_some((product, coefficient))
                .into_iter()
                .collect(),
        )
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Product, i64)> {
        self.0
            .iter()
            .map(|(product, &coefficient)| (product, coefficient))
    }

    pub fn coefficient(&self, product: &[Unknown]) -> i64 {
        self.0.get(product).copied().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.unknowns()
            .next()
            .is_none()
            .then(|| self.coefficient(&[]))
    }

    /// Its unknowns, some of them more than once.
    pub fn unknowns(&self) -> impl Iterator<Item = Unknown> {
        self.0.keys().flatten().copied()
    }

    /// The terms whose products pass `wanted`.
    pub fn filter(&self, wanted: impl Fn(&Product) -> bool) -> Self {
        let mut terms = self.0.clone();
        terms.retain(|product, _| wanted(product));
        Self(terms)
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: &Self, other: &Self) -> Option<Self> {
        let mut sum = self.0.clone();
        for (left, a) in factor.terms() {
            for (right, b) in other.terms() {
                let mut product = [&left[..], right].concat();
                product.sort_unstable();
                let coefficient = sum.entry(product).or_default();
                *coefficient = coefficient
                    .checked_add(a.checked_mul(b)?)
                    .filter(|&sum| sum != i64::MIN)?;
            }
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= MOST_TERMS && sum.keys().all(|product| product.len() <= MOST_TERMS))
            .then_some(Self(sum))
    }

    pub fn add(&self, other: &Self) -> Option<Self> {
        self.plus(&1.into(), other)
    }

    pub fn sub(&self, other: &Self) -> Option<Self> {
        self.plus(&(-1).into(), other)
    }

    pub fn mul(&self, other: &Self) -> Option<Self> {
        Self::default().plus(self, other)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        self.mul(&factor.into())
    }

    /// What is not negative exactly if `self` is greater than `other`.
    pub fn above(&self, other: &Self) -> Option<Self> {
        self.sub(other)?.sub(&1.into())
    }

    /// `(factor, rest)` such that it is `factor * unknown + rest`, where `rest` lacks the unknown.
    pub fn split(&self, unknown: Unknown) -> (Self, Self) {
        let (mut factor, mut rest) = (Self::default(), Self::default());
        for (product, coefficient) in self.terms() {
            match without(product, &[unknown]) {
                Some(others) => factor.0.insert(others, coefficient),
                None => rest.0.insert(product.clone(), coefficient),
            };
        }
        (factor, rest)
    }

    /// With `value` in the place of `unknown`.
    pub fn substitute(&self, unknown: Unknown, value: &Self) -> Option<Self> {
        match self.split(unknown) {
            (factor, rest) if factor.is_zero() => Some(rest),
            (factor, rest) => rest.plus(&factor.substitute(unknown, value)?, value),
        }
    }

    /// With other numbers for its unknowns, no two of which may get the same.
    pub fn rename(&self, new: impl Fn(Unknown) -> Unknown) -> Self {
        let renamed = |(product, coefficient): (&Product, i64)| {
            let mut product: Product = product.iter().map(|&unknown| new(unknown)).collect();
            product.sort_unstable();
            (product, coefficient)
        };
        Self(self.terms().map(renamed).collect())
    }

    /// `(quotient, rest)` such that it is `quotient * divisor + rest`. The quotient takes the terms
    /// that are whole multiples of the divisor's highest.
    pub fn divide(&self, divisor: &Self) -> Option<(Self, Self)> {
        let by_degree = |&(product, _): &(&Product, i64)| (product.len(), product.clone());
        let (highest, factor) = divisor.terms().max_by_key(by_degree)?;
        let (mut quotient, mut rest) = (Self::default(), self.clone());
        for _ in 0..MOST_TERMS {
            let is_multiple = |&(product, coefficient): &(&Product, i64)| {
                coefficient.checked_rem(factor) == Some(0) && without(product, highest).is_some()
            };
            let Some((product, coefficient)) =
                rest.terms().filter(is_multiple).max_by_key(by_degree)
            else {
                break;
            };
            let part = Self::term(without(product, highest)?, coefficient / factor);
            rest = rest.sub(&part.mul(divisor)?)?;
            quotient = quotient.add(&part)?;
        }
        Some((quotient, rest))
    }

    /// The greatest number that divides every coefficient.
    pub fn content(&self) -> u64 {
        self.terms().fold(0, |divisor, (_, coefficient)| {
            gcd(divisor, coefficient.unsigned_abs())
        })
    }
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// `product` divided by `factors`, if it has them.
fn without(product: &[Unknown], factors: &[Unknown]) -> Option<Product> {
    let mut rest = product.to_vec();
    for factor in factors {
        rest.remove(rest.iter().position(|found| found == factor)?);
    }
    Some(rest)
}

#[cfg(test)]
impl Polynomial {
    /// Reads a sum such as `2ij - n + 1`, in which each letter is the unknown with its place in `letters`.
    pub fn read(text: &str, letters: &str) -> Self {
        let text = text.replace(' ', "").replace('-', "+-");
        let term = |term: &str| {
            let (number, names) =
                term.split_at(term.find(char::is_alphabetic).unwrap_or(term.len()));
            let coefficient = number.parse().unwrap_or(if number == "-" { -1 } else { 1 });
            Self::term(
                names
                    .chars()
                    .map(|name| letters.find(name).unwrap())
                    .collect(),
                coefficient,
            )
        };
        let terms = text.split('+').filter(|term| !term.is_empty()).map(term);
        terms.fold(Self::default(), |sum, term| sum.add(&term).unwrap())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Polynomial {
        Polynomial::read(text, "ijn")
    }

    #[test]
    fn a_row_divides_out() {
        let (row, column) = read("in + 2i + n + 2 + j").divide(&read("n + 2")).unwrap();
        assert_eq!((row, column), (read("i + 1"), read("j")));
    }

    #[test]
    fn substitution_reaches_powers() {
        assert_eq!(
            read("ii + j").substitute(0, &read("n - 1")),
            Some(read("nn - 2n + 1 + j"))
        );
    }

    #[test]
    fn overflow_gives_nothing() {
        assert_eq!(read("4611686018427387904i").times(4), None);
    }
}
