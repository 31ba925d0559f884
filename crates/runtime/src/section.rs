//! The bytes that an array section covers.

use std::ops::Range;

use crate::error::{Error, Result};

/// A range of addresses.
pub type Span = Range<usize>;

/// `count` things, `stride` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Repeat {
    stride: usize,
    count: usize,
}

/// One dimension of a section as the source has it.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// Counted from zero.
    pub lower: i64,
    /// Counted from zero, and inclusive.
    pub upper: i64,
    /// In bytes.
    pub stride: i64,
}

/// A set of bytes that is never empty: runs of equal length, repeated at regular distances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    span: Span,
    run_bytes: usize,
    /// Innermost first. Each stride is at least the span of what it repeats, so runs ascend.
    repeats: Vec<Repeat>,
}

impl Section {
    /// `bytes` bytes from `start`, or `None` if there are none.
    pub fn contiguous(start: usize, bytes: usize) -> Result<Option<Self>> {
        let end = start.checked_add(bytes).ok_or_else(too_large)?;
        Ok((bytes > 0).then(|| Self::from_span(start..end)))
    }

    /// The elements that `dimensions` select from the array whose element 0 is at `origin`, or
    /// `None` if there are none.
    pub fn strided(
        origin: usize,
        element_bytes: usize,
        dimensions: &[Dimension],
    ) -> Result<Option<Self>> {
        if element_bytes == 0 || dimensions.iter().any(|d| d.upper < d.lower) {
            return Ok(None);
        }
        Self::normalise(origin, element_bytes, dimensions)
            .map(Some)
            .ok_or_else(too_large)
    }

    /// Returns `None` on overflow.
    fn normalise(origin: usize, element_bytes: usize, dimensions: &[Dimension]) -> Option<Self> {
        let mut start = origin;
        let mut repeats = Vec::new();
        for &Dimension {
            lower,
            upper,
            stride,
        } in dimensions
        {
            let lowest = if stride < 0 { upper } else { lower };
            start = start.checked_add_signed(lowest.checked_mul(stride)? as isize)?;
            if upper > lower && stride != 0 {
                let count = upper.checked_sub(lower)? as usize + 1;
                repeats.push(Repeat {
                    stride: stride.unsigned_abs() as usize,
                    count,
                });
            }
        }
        repeats.sort_by_key(|repeat| repeat.stride);

        let (mut run_bytes, mut bytes, mut merged) = (element_bytes, element_bytes, 0);
        for (index, repeat) in repeats.iter().enumerate() {
            // Repeats that overlap each other, which no Fortran section has, lose their gaps.
            let merges = repeat.stride < bytes || (repeat.stride == bytes && run_bytes == bytes);
            bytes = bytes.checked_add(repeat.stride.checked_mul(repeat.count - 1)?)?;
            if merges {
                (run_bytes, merged) = (bytes, index + 1);
            }
        }
        repeats.drain(..merged);
        Some(Self {
            span: start..start.checked_add(bytes)?,
            run_bytes,
            repeats,
        })
    }

    /// Every byte of `span`, which must not be empty.
    pub fn from_span(span: Span) -> Self {
        Self {
            run_bytes: span.len(),
            span,
            repeats: Vec::new(),
        }
    }

    /// From the first byte to the last, gaps included.
    pub fn span(&self) -> Span {
        self.span.clone()
    }

    /// The number of bytes, without gaps.
    pub fn bytes(&self) -> usize {
        self.run_bytes * self.run_count()
    }

    fn run_count(&self) -> usize {
        self.repeats.iter().map(|repeat| repeat.count).product()
    }

    fn run(&self, mut index: usize) -> Span {
        let mut start = self.span.start;
        for repeat in &self.repeats {
            start += index % repeat.count * repeat.stride;
            index /= repeat.count;
        }
        start..start + self.run_bytes
    }

    /// The contiguous runs, ascending.
    pub fn runs(&self) -> impl Iterator<Item = Span> {
        (0..self.run_count()).map(|index| self.run(index))
    }

    /// The index of the last run that starts at or before `address`, else 0.
    fn run_index_at(&self, address: usize) -> usize {
        let mut offset = address.saturating_sub(self.span.start);
        self.repeats.iter().rev().fold(0, |index, repeat| {
            let step = (offset / repeat.stride).min(repeat.count - 1);
            offset -= step * repeat.stride;
            index * repeat.count + step
        })
    }

    fn runs_within(&self, limit: Span) -> impl Iterator<Item = Span> {
        (self.run_index_at(limit.start)..=self.run_index_at(limit.end - 1))
            .map(move |index| intersect(&self.run(index), &limit))
            .filter(|run| !run.is_empty())
    }

    /// The bytes that are in both sections, ascending.
    pub fn common_runs(&self, other: &Self) -> impl Iterator<Item = Span> {
        let both = intersect(&self.span, &other.span);
        let runs = (!both.is_empty()).then(|| self.runs_within(both));
        runs.into_iter()
            .flatten()
            .flat_map(|run| other.runs_within(run))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.common_runs(other).next().is_some()
    }

    pub fn covers(&self, other: &Self) -> bool {
        let common_bytes = || other.common_runs(self).map(|run| run.len()).sum::<usize>();
        contains(&self.span, &other.span)
            && (self.repeats.is_empty() || self == other || common_bytes() == other.bytes())
    }
}

pub fn contains(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn intersect(a: &Span, b: &Span) -> Span {
    a.start.max(b.start)..a.end.min(b.end)
}

fn too_large() -> Error {
    Error("does not fit in the address space".to_owned())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const ORIGIN: usize = 1000;

    fn dimension(lower: i64, upper: i64, stride: i64) -> Dimension {
        Dimension {
            lower,
            upper,
            stride,
        }
    }

    fn bytes_of(runs: impl Iterator<Item = Span>) -> BTreeSet<usize> {
        runs.flatten().collect()
    }

    /// Sections of a 6 × 4 array of 2-byte elements, each with the bytes found by enumeration.
    fn samples() -> Vec<(Section, BTreeSet<usize>)> {
        let rows = [
            (0, 5, 2),
            (1, 3, 2),
            (0, 2, 4),
            (0, 1, 10),
            (-5, 0, -2),
            (2, 2, 2),
        ];
        let columns = [
            (0, 3, 12),
            (1, 2, 12),
            (0, 1, 24),
            (-3, -1, -12),
            (1, 1, 12),
        ];
        let pairs = rows
            .iter()
            .flat_map(|row| columns.map(|column| [column, *row]));
        pairs
            .map(|pair| {
                let [a, b] = pair.map(|(lower, upper, stride)| dimension(lower, upper, stride));
                let offsets = (a.lower..=a.upper)
                    .flat_map(|i| (b.lower..=b.upper).map(move |j| i * a.stride + j * b.stride));
                let elements = offsets.map(|at| ORIGIN + at as usize).map(|at| at..at + 2);
                (
                    Section::strided(ORIGIN, 2, &[a, b]).unwrap().unwrap(),
                    bytes_of(elements),
                )
            })
            .collect()
    }

    #[test]
    fn set_operations_agree_with_enumeration() {
        for (a, a_bytes) in samples() {
            assert_eq!(bytes_of(a.runs()), a_bytes);
            assert_eq!(a.bytes(), a_bytes.len());
            for (b, b_bytes) in samples() {
                assert_eq!(bytes_of(a.common_runs(&b)), &a_bytes & &b_bytes);
                assert_eq!(a.covers(&b), a_bytes.is_superset(&b_bytes));
                assert_eq!(a.overlaps(&b), !a_bytes.is_disjoint(&b_bytes));
            }
        }
    }

    #[test]
    fn whole_columns_merge_into_one_run() {
        let columns = Section::strided(ORIGIN, 2, &[dimension(0, 5, 2), dimension(1, 2, 12)]);
        assert_eq!(columns.unwrap(), Some(Section::from_span(1012..1036)));
    }

    #[test]
    fn overflow_is_an_error() {
        assert!(Section::strided(ORIGIN, 8, &[dimension(0, i64::MAX, 8)]).is_err());
        assert!(Section::contiguous(ORIGIN, usize::MAX).is_err());
    }
}
