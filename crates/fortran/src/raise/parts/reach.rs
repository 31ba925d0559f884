//! What a use of the whole array, or of a section, reaches beyond one part.

use super::{INDICES, Parts, Subscript, are_alike, operands_of};
use crate::fir::{self, Declare, Effect, FirType, Flag};
use crate::raise::usage;
use acclower::acc::{self, Acc, Clause};
use acclower::ir::{AttributeExt, Op, Use, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// It lies in one part, or in none.
    OnePlace,
    SeveralParts,
    /// It may hold shared elements too.
    Rest,
}

/// The subscripts that a use has in one dimension.
#[derive(Clone, Copy)]
struct Span<'e> {
    first: Subscript<'e>,
    last: Subscript<'e>,
    /// It goes on to the array's upper bound.
    is_open: bool,
}

/// How a span lies to a part's. A use lies as the greatest of its spans does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Inside,
    Unknown,
    SticksOut,
    Apart,
}

/// Whether `user` needs no element of the array.
pub(super) fn is_measure(user: Op<'_>) -> bool {
    let is_compared = |op: Op<'_>| {
        op.is("fir.convert") && (op.result().users().iter()).all(|op| op.is("arith.cmpi"))
    };
    match user.name() {
        _ if Effect::of(Use { op: user, index: 0 }) == Effect::Measures => true,
        "fir.box_addr" => user.result().users().into_iter().all(is_compared),
        _ => false,
    }
}

/// Whether `designator` is how an array expression visits each element of a whole array.
pub(super) fn visits_all<'e>(designator: Op<'e>) -> bool {
    let is_counter = |value| {
        let mut around = designator.ancestors().filter(|op| op.is("hlfir.elemental"));
        around.any(|op| op.body().entry_or_new().arguments().contains(&value))
    };
    let is_shifted = |op: Op<'e>| op.is("arith.addi") && is_counter(op.operand(0));
    let indices = designator.operand_groups().swap_remove(INDICES);
    (indices.into_iter())
        .all(|index| is_counter(index) || index.definition().is_some_and(is_shifted))
}

/// If the element that `designator` gives is passed as the start of an array, that array's size,
/// where it is constant.
fn length_as_sequence(designator: Op<'_>) -> Option<Option<i64>> {
    let mut users = designator.result().users().into_iter();
    let dummy = users.find(|user| user.is("fir.convert"))?.result().ty();
    let extents = dummy.pointee()?.extents().filter(|all| !all.is_empty())?;
    Some(extents.into_iter().product())
}

impl<'e> Parts<'e> {
    /// The reach of a user of the whole array.
    pub(super) fn reach_of_whole(&self, user: Op<'e>) -> Reach {
        if is_measure(user) {
            return Reach::OnePlace;
        }
        let bounds = self.clauses[0].bounds().into_iter().enumerate();
        let spans = bounds.map(|(dimension, bounds)| {
            let first = Subscript::of(operands_of(bounds)[2]);
            let last = match (first, self.constant_extent(dimension)) {
                (Subscript::Number(first), Some(extent)) => Subscript::Number(first + extent - 1),
                _ => Subscript::Unknown,
            };
            Span {
                first,
                last,
                is_open: true,
            }
        });
        let reach = self.reach(&spans.collect::<Vec<_>>());
        if Clause::of(user).is_some() || self.is_all_that_is_used(user) {
            return reach.min(Reach::SeveralParts);
        }
        reach
    }

    /// The reach of a designator or an inner clause.
    pub(super) fn reach_of_selection(&self, op: Op<'e>) -> Reach {
        let spans = match Clause::of(op) {
            Some(clause) => (clause.bounds().into_iter().map(Subscript::range))
                .map(|[first, last]| Span {
                    first,
                    last,
                    is_open: false,
                })
                .collect(),
            None if op
                .result()
                .ty()
                .pointee()
                .is_some_and(|ty| ty.element() == ty) =>
            {
                let Some(length) = length_as_sequence(op) else {
                    return Reach::OnePlace;
                };
                let mut spans = self.spans_of(op);
                match (spans[0].first, length) {
                    (Subscript::Number(first), Some(length)) => {
                        spans[0].last = Subscript::Number(first + length - 1)
                    }
                    (Subscript::Number(_), None) => {
                        (spans[0].last, spans[0].is_open) = (Subscript::Unknown, true)
                    }
                    _ => spans[0].last = Subscript::Unknown,
                }
                spans
            }
            None => self.spans_of(op),
        };
        let reach = self.reach(&spans);
        if Clause::of(op).is_some() || self.is_all_that_is_used(op) {
            return reach.min(Reach::SeveralParts);
        }
        reach
    }

    fn spans_of(&self, designator: Op<'e>) -> Vec<Span<'e>> {
        let operands = designator.operand_groups().swap_remove(INDICES);
        let mut operands = operands.into_iter().map(Subscript::of);
        let mut next = || operands.next().unwrap_or(Subscript::Unknown);
        let span = |is_triplet| {
            let first = next();
            let (first, last) = match (is_triplet != 0).then(|| (next(), next())) {
                None => (first, first),
                Some((last, Subscript::Number(..0))) => (last, first),
                Some((last, _)) => (first, last),
            };
            let is_open = is_triplet != 0 && self.follows_extent(last);
            Span {
                first,
                last,
                is_open,
            }
        };
        let triplets = designator.attribute("is_triplet").map(|all| all.integers());
        triplets.unwrap_or_default().into_iter().map(span).collect()
    }

    fn reach(&self, spans: &[Span<'e>]) -> Reach {
        let mut met = Vec::new();
        for &clause in &self.clauses {
            let pairs = clause.bounds().into_iter().zip(spans).enumerate();
            let fits = pairs.map(|(dimension, (bounds, &span))| self.fit(span, bounds, dimension));
            let fits: Vec<Fit> = fits.collect();
            match fits.iter().max() {
                None | Some(Fit::Inside) => return Reach::OnePlace,
                Some(Fit::Apart) => {}
                Some(_) => met.push((clause, fits)),
            }
        }
        let sticks_out = met.iter().any(|(_, fits)| fits.contains(&Fit::SticksOut));
        match met.len() {
            _ if sticks_out && is_filled(spans, &met) != Some(true) => Reach::Rest,
            0 | 1 => Reach::OnePlace,
            _ => Reach::SeveralParts,
        }
    }

    fn fit(&self, span: Span<'e>, bounds: Value<'e>, dimension: usize) -> Fit {
        let [lower, upper] = Subscript::range(bounds);
        let is_less = |a, b| match (a, b) {
            (Subscript::Number(a), Subscript::Number(b)) => Some(a < b),
            _ => self.are_same(a, b).then_some(false),
        };
        let (before, beyond) = (is_less(span.first, lower), is_less(upper, span.last));
        let leaves_element = self.is_one_subscript(bounds)
            && (self.are_same(span.first, lower) || self.are_same(span.last, lower));
        if is_less(span.last, lower) == Some(true) || is_less(upper, span.first) == Some(true) {
            Fit::Apart
        } else if [before, beyond] == [Some(false); 2] || self.is_full(bounds, dimension) {
            Fit::Inside
        } else if before == Some(true) || beyond == Some(true) || span.is_open || leaves_element {
            Fit::SticksOut
        } else {
            Fit::Unknown
        }
    }

    /// Whether the only part is a section that `user` is taken to keep within. The rest may be
    /// large or absent, as with `private(work(1:n))` and `call solve(work, n)`.
    fn is_all_that_is_used(&self, user: Op<'e>) -> bool {
        let [clause] = self.clauses[..] else {
            return false;
        };
        let bounds = clause.bounds();
        let mut limits = bounds.iter().flat_map(|&bounds| Subscript::range(bounds));
        let has_variable_limit = limits.any(|limit| !matches!(limit, Subscript::Number(_)));
        let mut around = self.scope.ancestors().chain([self.scope]);
        let maps_nothing = around.any(|op| {
            acc::is_acc(op)
                && acc::Directive(op).default_clause() == Some(acc::DefaultClause::Present)
        });
        let enters_section = |op: Op<'e>| {
            Clause::of(op).is_some_and(|clause| !clause.bounds().is_empty())
                && op
                    .results()
                    .into_iter()
                    .flat_map(Value::users)
                    .any(|op| op.is(Acc::EnterData))
        };
        let may_write = self.may_write(user);
        let maps_nothing =
            maps_nothing || may_write && self.array.users().into_iter().any(enters_section);
        !bounds.iter().all(|&bounds| self.is_one_subscript(bounds))
            && (has_variable_limit && may_write
                || maps_nothing && (has_variable_limit || may_write))
    }

    /// Whether `user` of the array may write to it.
    pub(super) fn may_write(&self, user: Op<'e>) -> bool {
        match (user.name(), &user.results()[..]) {
            ("hlfir.assign", _) => self.stands_for_array(user.operand(1)),
            _ if is_measure(user) || fir::is_intrinsic(user) => false,
            ("fir.call", _) => true,
            (_, &[part]) => !usage::is_only_read(part, self.scope),
            _ => true,
        }
    }

    fn constant_extent(&self, dimension: usize) -> Option<i64> {
        *self.data_type().extents()?.get(dimension)?
    }

    /// The operands of the array's shape that are extents.
    fn declared_extents(&self) -> Vec<Value<'e>> {
        match self.array.shape().and_then(Value::definition) {
            Some(op) if op.is("fir.shape") => op.operands(),
            Some(op) if op.is("fir.shape_shift") => {
                op.operands().into_iter().skip(1).step_by(2).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_extent(&self, value: Value<'e>) -> bool {
        let is_measured =
            |op: Op<'e>| self.stands_for_array(op.operand(0)) && op.results()[1] == value;
        value.defined_by("fir.box_dims").is_some_and(is_measured)
            || self.declared_extents().contains(&value)
    }

    /// Whether `subscript` is computed from one of the array's extents, as the end of `:` is.
    fn follows_extent(&self, subscript: Subscript<'e>) -> bool {
        let Subscript::Value(value) = subscript else {
            return false;
        };
        let sum = value
            .defined_by("arith.addi")
            .or(value.defined_by("arith.subi"));
        let mut terms = sum.into_iter().flat_map(Op::operands);
        self.is_extent(value) || terms.any(|term| self.follows_extent(Subscript::of(term)))
    }

    /// Whether `bounds` are known to hold all of a dimension whose extent is not constant.
    fn is_full(&self, bounds: Value<'e>, dimension: usize) -> bool {
        let [lower, upper, start] = operands_of(bounds);
        let starts = lower.constant() == Some(0)
            || self.are_same(Subscript::range(bounds)[0], Subscript::of(start));
        let count = upper.defined_by("arith.subi");
        let count = count.filter(|op| starts && op.operand(1).constant() == Some(1));
        let Some(Subscript::Value(count)) = count.map(|op| Subscript::of(op.operand(0))) else {
            return false;
        };
        // flang makes a negative extent zero.
        let declared = self.declared_extents().get(dimension).copied();
        let written = declared.and_then(|extent| extent.defined_by("arith.select"));
        let is_fixed = |variable: Declare<'e>| {
            let is_unchanged = |function| usage::is_only_read(variable.0.result(), function);
            variable.is(Flag::IntentIn) || self.scope.function().is_some_and(is_unchanged)
        };
        self.is_extent(count)
            || written.is_some_and(|op| {
                are_alike(
                    Subscript::Value(count),
                    Subscript::of(op.operand(1)),
                    &is_fixed,
                )
            })
    }
}

/// Whether the parts that `spans` meet hold all their elements, if that can be counted.
fn is_filled<'e>(spans: &[Span<'e>], met: &[(Clause<'e>, Vec<Fit>)]) -> Option<bool> {
    let numbers = |limits: [Subscript<'e>; 2]| match limits {
        [Subscript::Number(first), Subscript::Number(last)] => Some((first, last)),
        _ => None,
    };
    let (mut needed, mut held) = (1, vec![1; met.len()]);
    for (dimension, span) in spans.iter().enumerate() {
        if met.iter().all(|(_, fits)| fits[dimension] == Fit::Inside) {
            continue;
        }
        let (first, last) = numbers([span.first, span.last])?;
        needed *= last - first + 1;
        for (count, (clause, _)) in held.iter_mut().zip(met) {
            let (lower, upper) = numbers(Subscript::range(clause.bounds()[dimension]))?;
            *count *= upper.min(last) - lower.max(first) + 1;
        }
    }
    Some(held.iter().sum::<i64>() == needed)
}
