//! Subscripts as sums of a loop's indices and of values that the loop does not change.

use crate::fir::Declare;
use acclower::acc::Loop;
use acclower::ir::{AttributeExt, Op, TypeExt, Value};
use std::collections::HashSet;

/// No subscript that a person writes is deeper, and the search doubles with each level.
const DEEPEST: usize = 16;

#[derive(Clone, PartialEq)]
enum Term<'e> {
    /// The loop's index in this dimension.
    Index(usize),
    /// A value from before the loop.
    Value(Value<'e>),
    /// A scalar that the loop does not write.
    Variable(Declare<'e>),
    /// The product of two sums that have no index.
    Product(Box<[Sum<'e>; 2]>),
}

/// A constant, and terms with their factors, none of which is zero.
#[derive(Clone, Default, PartialEq)]
struct Sum<'e> {
    constant: i64,
    terms: Vec<(Term<'e>, i64)>,
}

impl<'e> Sum<'e> {
    fn of(term: Term<'e>) -> Self {
        Self {
            constant: 0,
            terms: vec![(term, 1)],
        }
    }

    /// `self + factor * other`, unless that overflows.
    fn plus(mut self, factor: i64, other: &Self) -> Option<Self> {
        self.constant = self
            .constant
            .checked_add(other.constant.checked_mul(factor)?)?;
        for (term, times) in &other.terms {
            let times = times.checked_mul(factor)?;
            match self.terms.iter_mut().find(|(found, _)| found == term) {
                Some((_, total)) => *total = total.checked_add(times)?,
                None => self.terms.push((term.clone(), times)),
            }
        }
        self.terms.retain(|&(_, times)| times != 0);
        Some(self)
    }

    /// The dimension and the factor of each index in it.
    fn indices(&self) -> Vec<(usize, i64)> {
        let index = |(term, times): &(Term<'e>, i64)| match term {
            Term::Index(dimension) => Some((*dimension, *times)),
            _ => None,
        };
        self.terms.iter().filter_map(index).collect()
    }
}

/// How two subscripts compare, when each is taken in any iteration.
pub(super) enum Relation {
    NeverEqual,
    /// They are equal only if the index of this dimension is.
    EqualOnlyAtSame(usize),
    Unknown,
}

/// Reads the subscripts in one loop.
pub(super) struct Subscripts<'e> {
    found: Loop<'e>,
    /// The variable of each index.
    indices: Vec<Option<Declare<'e>>>,
    written: HashSet<String>,
    /// The pointers that the loop assigns, and the records whose pointers it may.
    reassociated: HashSet<String>,
}

impl<'e> Subscripts<'e> {
    pub fn of(found: Loop<'e>) -> Self {
        let variable = |index: Value<'e>| {
            let store = index.users().into_iter().find(|op| op.is("fir.store"))?;
            Declare::of(store.operand(1))
        };
        let indices = found.0.body().entry_or_new().arguments().into_iter();
        Self {
            found,
            indices: indices.map(variable).collect(),
            written: HashSet::new(),
            reassociated: HashSet::new(),
        }
    }

    pub fn note_write(&mut self, variable: Declare<'e>) {
        self.written.insert(variable.unique_name());
    }

    pub fn note_association(&mut self, variable: Declare<'e>) {
        self.reassociated.insert(variable.unique_name());
    }

    pub fn is_reassociated(&self, variable: Declare<'e>) -> bool {
        self.reassociated.contains(&variable.unique_name())
    }

    pub fn rank(&self) -> usize {
        self.indices.len()
    }

    pub fn is_outside(&self, op: Op<'e>) -> bool {
        !op.is_inside(self.found.0)
    }

    pub fn relate(&self, a: Value<'e>, b: Value<'e>) -> Relation {
        let sums = self.sum(a, DEEPEST).zip(self.sum(b, DEEPEST));
        let difference = sums.and_then(|(a, b)| Some((a.indices(), a.plus(-1, &b)?)));
        let Some((indices, difference)) = difference.filter(|(_, rest)| rest.terms.is_empty())
        else {
            return Relation::Unknown;
        };
        match (&indices[..], difference.constant) {
            ([], 0) => Relation::Unknown,
            ([], _) => Relation::NeverEqual,
            (&[(dimension, _)], 0) => Relation::EqualOnlyAtSame(dimension),
            (&[(dimension, factor)], distance) => {
                let step = self.found.limits(dimension)[2].constant().unwrap_or(1);
                match factor
                    .checked_mul(step)
                    .and_then(|stride| distance.checked_rem(stride))
                {
                    None | Some(0) => Relation::Unknown,
                    Some(_) => Relation::NeverEqual,
                }
            }
            _ => Relation::Unknown,
        }
    }

    /// Whether both lists name one element, and the same in every iteration.
    pub fn are_same_invariants(&self, a: &[Option<Value<'e>>], b: &[Option<Value<'e>>]) -> bool {
        let invariant = |value: &Option<Value<'e>>| {
            self.sum((*value)?, DEEPEST)
                .filter(|sum| sum.indices().is_empty())
        };
        a.iter()
            .zip(b)
            .all(|(a, b)| invariant(a).is_some_and(|a| Some(a) == invariant(b)))
    }

    fn sum(&self, value: Value<'e>, depth: usize) -> Option<Sum<'e>> {
        if let Some(constant) = value.defined_by("arith.constant") {
            return Some(Sum {
                constant: constant.attribute("value")?.integer()?,
                terms: Vec::new(),
            });
        }
        if !value.is_defined_in(self.found.0) {
            return Some(Sum::of(Term::Value(value)));
        }
        let op = value.definition()?;
        let operand = |index| self.sum(op.operand(index), depth.checked_sub(1)?);
        let bits = |value: Value<'e>| value.ty().integer_width().unwrap_or(64);
        match op.name() {
            "hlfir.no_reassoc" => operand(0),
            "fir.convert"
                if is_integer(op.operand(0))
                    && is_integer(value)
                    && bits(op.operand(0)) <= bits(value) =>
            {
                operand(0)
            }
            "arith.addi" | "arith.subi" | "arith.muli" if may_wrap(op) => None,
            "arith.addi" => operand(0)?.plus(1, &operand(1)?),
            "arith.subi" => operand(0)?.plus(-1, &operand(1)?),
            "arith.muli" => match [operand(0)?, operand(1)?] {
                [factor, sum] | [sum, factor] if factor.terms.is_empty() => {
                    Sum::default().plus(factor.constant, &sum)
                }
                both if both.iter().all(|sum| sum.indices().is_empty()) => {
                    Some(Sum::of(Term::Product(Box::new(both))))
                }
                _ => None,
            },
            "fir.load" => {
                let variable = Declare::of(op.operand(0))?;
                if let Some(dimension) = self
                    .indices
                    .iter()
                    .position(|&found| found == Some(variable))
                {
                    return Some(Sum::of(Term::Index(dimension)));
                }
                let is_fixed =
                    self.is_outside(variable.0) && !self.written.contains(&variable.unique_name());
                // An `associate` name may be written under another name.
                let is_own = super::place::is_whole_variable(variable);
                (is_fixed && is_own).then(|| Sum::of(Term::Variable(variable)))
            }
            _ => None,
        }
    }
}

/// Whether two iterations may get one result from `op` by overflow. Fortran forbids overflow, but
/// `-fwrapv` and unsigned kinds define it, and short integers count round in programs that rely on it.
fn may_wrap(op: Op<'_>) -> bool {
    let Some(bits) = op.result().ty().integer_width() else {
        return false;
    };
    let flags = op.attribute("overflowFlags").map(|flags| flags.to_string());
    bits < 32 || op.is("arith.muli") && !flags.is_some_and(|flags| flags.contains("nsw"))
}

fn is_integer(value: Value<'_>) -> bool {
    value.ty().integer_width().is_some() || value.ty() == value.editor().ty("index")
}
