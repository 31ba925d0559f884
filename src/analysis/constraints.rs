//! Whether polynomials can be zero, and others not negative, at the same integers.
//!
//! Each product of unknowns is taken for an unknown of its own, which makes the system linear and only
//! adds solutions. Equations are then solved exactly, by Euclid's algorithm. Inequalities are projected
//! one unknown at a time, after Fourier and Motzkin, and rounded to whole numbers as they go.
//!
//! That alone loses a flattened subscript such as `i * n + j`. So first, where an equation is
//! `row * quotient + rest` and the system keeps `rest` smaller than `row`, it becomes the two equations
//! `quotient = 0` and `rest = 0`.
//!
//! [`Answer::No`] and [`Answer::Yes`] are certain. The answer is [`Answer::Maybe`] if the system has
//! products left, if a projection may have filled a gap between integers, or if it grew too large.

use super::polynomial::{Polynomial, Product, Unknown, gcd};
use std::collections::BTreeMap;

/// A projection that leaves more inequalities than this is given up.
const MOST_ROWS: usize = 256;

/// Whether a system has a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Maybe,
    Yes,
}

/// Conditions on integers.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub zero: Vec<Polynomial>,
    pub natural: Vec<Polynomial>,
}

impl System {
    pub fn all(&self) -> impl Iterator<Item = &Polynomial> {
        self.zero.iter().chain(&self.natural)
    }

    /// The same, with one more polynomial that is not negative. One that is missing adds nothing.
    pub fn and(&self, natural: Option<Polynomial>) -> Self {
        let mut system = self.clone();
        system.natural.extend(natural);
        system
    }

    /// With `value` in the place of `unknown`.
    pub fn substitute(&self, unknown: Unknown, value: &Polynomial) -> Option<Self> {
        let each = |all: &[Polynomial]| {
            all.iter()
                .map(|one| one.substitute(unknown, value))
                .collect::<Option<_>>()
        };
        Some(Self {
            zero: each(&self.zero)?,
            natural: each(&self.natural)?,
        })
    }

    pub fn solve(&self) -> Answer {
        let mut columns: BTreeMap<&Product, usize> = BTreeMap::new();
        for (product, _) in self.all().flat_map(Polynomial::terms) {
            let next = columns.len() + 1;
            if !product.is_empty() {
                columns.entry(product).or_insert(next);
            }
        }
        let row = |polynomial: &Polynomial| {
            let mut row = vec![0; columns.len() + 1];
            for (product, coefficient) in polynomial.terms() {
                row[columns.get(product).copied().unwrap_or(0)] = coefficient;
            }
            row
        };
        let [zero, natural] = [&self.zero, &self.natural].map(|all| all.iter().map(row).collect());
        let answer = solve_linear(zero, natural).unwrap_or(Answer::Maybe);
        match columns.keys().all(|product| product.len() == 1) {
            true => answer,
            false => answer.min(Answer::Maybe),
        }
    }

    /// Splits each equation into one for each dimension that was flattened into it. Rows are looked
    /// for among the factors of the unknowns that `count`.
    pub fn unflatten(&mut self, counts: &impl Fn(Unknown) -> bool) {
        let mut pending = std::mem::take(&mut self.zero);
        while let Some(equation) = pending.pop() {
            match self.split(&equation, counts) {
                Some(parts) => pending.extend(parts),
                None => self.zero.push(equation),
            }
        }
    }

    fn split(
        &self,
        equation: &Polynomial,
        counts: &impl Fn(Unknown) -> bool,
    ) -> Option<[Polynomial; 2]> {
        let is_counting = |product: &Product| product.iter().any(|&unknown| counts(unknown));
        let counted = equation.filter(is_counting);
        let fixed = equation.filter(|product| !is_counting(product));
        let factors = counted.unknowns().filter(|&unknown| counts(unknown));
        let mut rows: Vec<Polynomial> = factors.map(|unknown| counted.split(unknown).0).collect();
        rows.retain(|row| !row.unknowns().any(counts));
        // Two planes of one array differ by a multiple of its row, though no index has that factor.
        for whole in [fixed.filter(|product| !product.is_empty()), fixed]
            .iter()
            .filter(|whole| whole.as_constant().is_none())
        {
            let unit: i64 = (whole.content() / equation.content()).try_into().ok()?;
            rows.push(whole.divide(&Polynomial::from(unit))?.0);
        }
        let leading =
            |row: &Polynomial| row.terms().last().map_or(0, |(_, factor)| factor.signum());
        let mut rows: Vec<_> = rows
            .iter()
            .filter_map(|row| row.times(leading(row)))
            .collect();
        rows.sort();
        rows.dedup();

        for row in rows {
            for dividend in [equation, &counted] {
                let Some((mut quotient, _)) = dividend.divide(&row) else {
                    continue;
                };
                let mut rest = equation.sub(&quotient.mul(&row)?)?;
                if let Some(length) = row.as_constant().filter(|_| dividend == equation) {
                    let nearest = (rest.coefficient(&[]) as f64 / length as f64).round() as i64;
                    quotient = quotient.add(&nearest.into())?;
                    rest = rest.sub(&row.times(nearest)?)?;
                }
                // With no rest, nothing is gained unless a product goes.
                let is_progress = !quotient.is_zero()
                    && !(rest.is_zero()
                        && (row.as_constant().is_some() || quotient.as_constant().is_some()));
                let is_within = |row: &Polynomial| {
                    [rest.sub(row), rest.add(row).and_then(|sum| sum.times(-1))]
                        .into_iter()
                        .all(|excess| self.and(excess).solve() == Answer::No)
                };
                if is_progress
                    && (is_within(&row)
                        || row.as_constant().is_none() && is_within(&row.times(-1)?))
                {
                    return Some([quotient, rest]);
                }
            }
        }
        None
    }
}

/// The constant, and then the coefficient of each unknown.
type Row = Vec<i64>;

/// Nothing if a number overflows.
fn solve_linear(mut zero: Vec<Row>, mut natural: Vec<Row>) -> Option<Answer> {
    while let Some(mut equation) = zero.pop() {
        let divisor = divisor_of(&equation)?;
        if divisor == 0 && equation[0] == 0 {
            continue;
        } else if equation[0].checked_rem(divisor) != Some(0) {
            return Some(Answer::No);
        }
        equation.iter_mut().for_each(|number| *number /= divisor);
        let used = (1..equation.len()).filter(|&column| equation[column] != 0);
        let pivot = used.min_by_key(|&column| equation[column].unsigned_abs())?;
        // The pivot's unknown gives way to a new one, which leaves remainders in the other columns.
        // If its coefficient is 1 nothing is left, and the new unknown is 0.
        let mut quotients: Row = equation
            .iter()
            .map(|number| number / equation[pivot])
            .collect();
        if equation[pivot].abs() > 1 {
            quotients[pivot] = 0;
            zero.push(equation);
        }
        for row in zero
            .iter_mut()
            .chain(&mut natural)
            .filter(|row| row[pivot] != 0)
        {
            *row = combine((1, row), (row[pivot].checked_neg()?, &quotients))?;
        }
    }
    project(natural)
}

fn project(mut rows: Vec<Row>) -> Option<Answer> {
    let mut answer = Answer::Yes;
    loop {
        for row in &mut rows {
            match divisor_of(row)? {
                0 if row[0] < 0 => return Some(Answer::No),
                0 => {}
                divisor => row
                    .iter_mut()
                    .for_each(|number| *number = number.div_euclid(divisor)),
            }
        }
        rows.retain(|row| row[1..].iter().any(|&factor| factor != 0));
        // Of parallel bounds, the tightest comes first and stays.
        rows.sort_by(|a, b| (&a[1..], a[0]).cmp(&(&b[1..], b[0])));
        rows.dedup_by(|later, earlier| later[1..] == earlier[1..]);
        let Some(width) = rows.first().map(Vec::len) else {
            return Some(answer);
        };

        let cost = |column: usize| {
            let side = |sign: i64| {
                rows.iter()
                    .map(move |row| row[column].saturating_mul(sign))
                    .filter(|&factor| factor > 0)
            };
            let has_gaps = side(1).any(|factor| factor > 1) && side(-1).any(|factor| factor > 1);
            (has_gaps, side(1).count() * side(-1).count(), column)
        };
        let used = (1..width).filter(|&column| rows.iter().any(|row| row[column] != 0));
        let (has_gaps, count, column) = used.map(cost).min()?;
        if count + rows.len() > MOST_ROWS {
            return None;
        } else if has_gaps {
            answer = Answer::Maybe;
        }
        let (bounds, others): (Vec<Row>, Vec<Row>) =
            rows.into_iter().partition(|row| row[column] != 0);
        rows = others;
        for lower in bounds.iter().filter(|row| row[column] > 0) {
            for upper in bounds.iter().filter(|row| row[column] < 0) {
                rows.push(combine(
                    (upper[column].checked_neg()?, lower),
                    (lower[column], upper),
                )?);
            }
        }
    }
}

fn divisor_of(row: &Row) -> Option<i64> {
    row[1..]
        .iter()
        .fold(0, |divisor, factor| gcd(divisor, factor.unsigned_abs()))
        .try_into()
        .ok()
}

fn combine((a, first): (i64, &Row), (b, second): (i64, &Row)) -> Option<Row> {
    let sum = |(x, y): (&i64, &i64)| {
        a.checked_mul(*x)?
            .checked_add(b.checked_mul(*y)?)
            .filter(|&sum| sum != i64::MIN)
    };
    first.iter().zip(second).map(sum).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn solve(zero: &[&str], natural: &[&str]) -> Answer {
        let read = |all: &[&str]| {
            all.iter()
                .map(|text| Polynomial::read(text, "ijkmn"))
                .collect()
        };
        let mut system = System {
            zero: read(zero),
            natural: read(natural),
        };
        system.unflatten(&|unknown| unknown < 3);
        system.solve()
    }

    #[test]
    fn only_integers_count() {
        assert_eq!(solve(&["2i - 2j + 1"], &[]), Answer::No);
        assert_eq!(solve(&["3i + 5j - 1"], &[]), Answer::Yes);
        assert_eq!(solve(&["3i + 5j - 1"], &["i", "j"]), Answer::No);
        assert_eq!(solve(&[], &["3i - 1", "2 - 3i"]), Answer::No);
    }

    #[test]
    fn a_flattened_subscript_comes_apart() {
        let differences = ["i - 1", "n - 1 - j", "n - 1 + j"];
        assert_eq!(solve(&["in + j"], &differences), Answer::No);
        assert_eq!(solve(&["in + 2i + j + 2"], &differences), Answer::No);
        assert_eq!(solve(&["in + j + 1"], &differences), Answer::Maybe);
        assert_eq!(solve(&["im + j"], &differences), Answer::Maybe);
    }

    #[test]
    fn three_dimensions_come_apart() {
        let differences = ["i - 1", "m - 1 - j", "m - 1 + j", "n - 1 - k", "n - 1 + k"];
        assert_eq!(solve(&["imn + jn + k"], &differences), Answer::No);
    }
}
