//! When an array assignment can store each element as soon as it has computed it.
//!
//! Fortran evaluates all of the right side first. That makes no difference if each variable that it
//! reads lies apart from the left side, or is the left side and is read only at the element that is
//! being assigned. Where the declarations and the sections' limits do not show that, this builds the
//! test: on the limits for two sections of one array, and else on the addresses.

use super::elements::{self, element_type};
use crate::facts;
use crate::fir::designate::{INDICES, SUBSTRING};
use crate::fir::{self, Arithmetic, Comparison, FirType, Trait};
use crate::raise::captures::steps_to;
use acclower::analysis::objects;
use acclower::ir::{AttributeExt, Builder, Op, Value};

/// A condition that may be known already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Test<'e> {
    Known(bool),
    If(Value<'e>),
}

/// `tests` joined by "and" if `all`, and else by "or".
pub(super) fn join<'e>(
    b: &Builder<'e>,
    all: bool,
    tests: impl IntoIterator<Item = Test<'e>>,
) -> Test<'e> {
    let how = if all { Arithmetic::And } else { Arithmetic::Or };
    (tests.into_iter()).fold(Test::Known(all), |x, y| match (x, y) {
        (Test::If(x), Test::If(y)) => Test::If(how.of(b, x, y)),
        (Test::Known(known), other) | (other, Test::Known(known)) if known == all => other,
        _ => Test::Known(!all),
    })
}

/// A variable that an assignment uses.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Operand<'e> {
    pub variable: Value<'e>,
    /// It is used only at the position of the element that is being assigned.
    pub is_elementwise: bool,
}

/// The variables that are read for the elements of `source`, if that is all that happens.
pub(super) fn operands_of(source: Value<'_>) -> Option<Vec<Operand<'_>>> {
    let Some(elemental) = source.defined_by("hlfir.elemental") else {
        let is_elementwise = elements::is_plain_array(source);
        let operand = (!source.ty().has(Trait::Trivial)).then_some(Operand {
            variable: source,
            is_elementwise,
        });
        return Some(Vec::from_iter(operand));
    };
    let mut operands = Vec::new();
    for op in elemental.descendants() {
        let is_flow = op.is_terminator() || op.is("fir.if") || op.is("fir.do_loop");
        // flang may yet put the other expression's code here.
        if op.is("hlfir.apply") {
            return None;
        } else if is_flow || op.is_pure() || op.is("fir.call") && facts::is_library_function(op) {
            continue;
        } else if !op.is("fir.load") || elements::is_descriptor_address(op.operand(0)) {
            return None;
        }
        let inside = steps_to(op.operand(0)).take_while(|step| step.is_inside(elemental));
        let variable = inside.last().map_or(op.operand(0), |step| step.operand(0));
        let designator = op.operand(0).defined_by("hlfir.designate");
        let is_elementwise = designator
            .is_some_and(|found| found.operand(0) == variable && follows(found, elemental));
        if variable.is_defined_in(elemental) {
            return None;
        }
        operands.push(Operand {
            variable,
            is_elementwise,
        });
    }
    Some(operands)
}

/// Whether `designator` always runs, and its subscripts go in step with those of `elemental`. If the
/// array has the same extents, it must then start at its first element.
fn follows<'e>(designator: Op<'e>, elemental: Op<'e>) -> bool {
    fn is_fixed<'e>(value: Value<'e>, elemental: Op<'e>) -> bool {
        let is_computed = |op: Op<'e>| {
            op.is_pure()
                && op
                    .operands()
                    .iter()
                    .all(|&operand| is_fixed(operand, elemental))
        };
        !value.is_defined_in(elemental) || value.definition().is_some_and(is_computed)
    }
    let indices = elemental.body().entry_or_new().arguments();
    let subscripts = designator.operand_groups().swap_remove(INDICES);
    let is_in_step = |(&subscript, &index): (&Value<'e>, &Value<'e>)| {
        let sum = subscript.defined_by("arith.addi");
        subscript == index
            || sum.is_some_and(|sum| sum.operand(0) == index && is_fixed(sum.operand(1), elemental))
    };
    designator.parent() == Some(elemental)
        && !designator.has("component")
        && subscripts.len() == indices.len()
        && subscripts.iter().zip(&indices).all(is_in_step)
}

/// Whether the declarations let two variables share memory.
pub(super) fn may_share<'e>(a: Value<'e>, b: Value<'e>) -> bool {
    let both = facts::object_at(a).zip(facts::object_at(b));
    both.is_none_or(|(a, b)| a.key == b.key || objects::may_overlap(&a, &b))
}

/// Whether storing into `target` leaves as they were the elements of `operand` that are still needed.
pub(super) fn is_harmless<'e>(
    b: &Builder<'e>,
    target: Value<'e>,
    operand: Operand<'e>,
) -> Test<'e> {
    let Operand {
        variable,
        is_elementwise,
    } = operand;
    if !may_share(target, variable) || is_elementwise && are_one(target, variable) {
        return Test::Known(true);
    } else if are_one(target, variable) {
        return Test::Known(false);
    }
    let sections = Section::of(target).zip(Section::of(variable));
    if let Some((x, y)) = sections.filter(|(x, y)| x.has_parent_of(y)) {
        let pairs = || x.ranges.iter().zip(&y.ranges);
        // With the same triplets, they are one section or have no element in common.
        if is_elementwise && x.is_plain && y.is_plain && pairs().all(|(x, y)| x.is_like(y)) {
            return Test::Known(true);
        }
        return join(b, false, pairs().map(|(x, y)| x.avoids(b, y)));
    }
    let is_measurable = |value: Value<'e>| {
        let is_sized = value.ty().described().is_some()
            || value
                .ty()
                .pointee()
                .is_some_and(|held| !held.has(Trait::DynamicSize));
        is_sized
            && !elements::is_descriptor_address(value)
            && element_type(value).has(Trait::Trivial)
    };
    if !is_measurable(variable) {
        return Test::Known(false);
    }
    let [x, y] = [target, variable].map(|value| Layout::of(b, value));
    let may_be_one = is_elementwise && element_type(target) == element_type(variable);
    let equal = |(&x, &y): (&Value<'e>, &Value<'e>)| Test::If(Comparison::Equal.of(b, x, y));
    let are_one = match may_be_one && x.fields.len() == y.fields.len() {
        true => join(b, true, x.fields.iter().zip(&y.fields).map(equal)),
        false => Test::Known(false),
    };
    let precedes =
        |x: &Layout<'e>, y: &Layout<'e>| Test::If(Comparison::LessOrEqual.of(b, x.end, y.start));
    join(b, false, [are_one, precedes(&x, &y), precedes(&y, &x)])
}

/// No statement changes a descriptor between two of its own reads of it.
fn are_one<'e>(a: Value<'e>, b: Value<'e>) -> bool {
    let read = |value: Value<'e>| Some(value.defined_by("fir.load")?.operand(0));
    a == b || read(a).is_some() && read(a) == read(b)
}

/// A designator with subscripts.
struct Section<'e> {
    op: Op<'e>,
    ranges: Vec<Range<'e>>,
    /// It takes all of each element.
    is_plain: bool,
}

/// The subscripts that a section takes in one dimension. A single one has no step.
struct Range<'e> {
    first: Value<'e>,
    last: Value<'e>,
    step: Option<Value<'e>>,
}

impl<'e> Section<'e> {
    fn of(value: Value<'e>) -> Option<Self> {
        let op = value.defined_by("hlfir.designate")?;
        let groups = op.operand_groups();
        let mut operands = groups[INDICES].iter().copied();
        let range = |is_triplet| {
            let first = operands.next()?;
            Some(match is_triplet {
                0 => Range {
                    first,
                    last: first,
                    step: None,
                },
                _ => Range {
                    first,
                    last: operands.next()?,
                    step: operands.next(),
                },
            })
        };
        let triplets = op.attribute("is_triplet")?.integers().into_iter();
        let ranges: Vec<_> = triplets.map(range).collect::<Option<_>>()?;
        let is_plain = groups[SUBSTRING].is_empty() && !op.has("complex_part");
        (!ranges.is_empty()).then_some(Self {
            op,
            ranges,
            is_plain,
        })
    }

    fn has_parent_of(&self, other: &Self) -> bool {
        are_one(self.op.operand(0), other.op.operand(0))
            && self.op.text("component") == other.op.text("component")
    }
}

impl<'e> Range<'e> {
    fn is_like(&self, other: &Self) -> bool {
        let same = |x, y| distance(x, y) == Some(0);
        match (self.step, other.step) {
            (None, None) => true,
            (Some(x), Some(y)) => {
                same(x, y) && same(self.first, other.first) && same(self.last, other.last)
            }
            _ => false,
        }
    }

    /// Whether they have no subscript in common.
    fn avoids(&self, b: &Builder<'e>, other: &Self) -> Test<'e> {
        let below = |x: Value<'e>, y: Value<'e>| match distance(x, y) {
            Some(distance) => Test::Known(distance > 0),
            None => {
                let [x, y] = [x, y].map(|value| b.cast("fir.convert", value, b.ty("index")));
                Test::If(Comparison::Less.of(b, x, y))
            }
        };
        let precedes = |low: &Self, high: &Self| {
            let pairs = low
                .ends(true)
                .into_iter()
                .flat_map(|x| high.ends(false).into_iter().map(move |y| (x, y)));
            join(b, true, pairs.map(|(x, y)| below(x, y)))
        };
        let steps = [self.step, other.step].map(|step| fir::constant(step?));
        let interleave = match (steps, distance(self.first, other.first)) {
            ([Some(x), Some(y)], Some(distance)) if x == y => {
                distance.checked_rem(x).is_some_and(|rest| rest != 0)
            }
            _ => false,
        };
        join(
            b,
            false,
            [
                Test::Known(interleave),
                precedes(self, other),
                precedes(other, self),
            ],
        )
    }

    /// The limits of which one is its highest, or its lowest.
    fn ends(&self, highest: bool) -> Vec<Value<'e>> {
        match self.step.map_or(Some(1), fir::constant) {
            Some(step) if (step > 0) == highest => vec![self.last],
            Some(_) => vec![self.first],
            None => vec![self.first, self.last],
        }
    }
}

/// `to - from`, if they differ only by constants that are added.
fn distance<'e>(from: Value<'e>, to: Value<'e>) -> Option<i64> {
    fn split(value: Value<'_>) -> Option<(Option<Value<'_>>, i64)> {
        if let Some(constant) = fir::constant(value) {
            return Some((None, constant));
        }
        let bits =
            |value: Value<'_>| acclower::ir::TypeExt::integer_width(value.ty()).unwrap_or(64);
        let Some(op) = value
            .definition()
            .filter(|op| op.operand_count() > 0 && bits(value) >= 32)
        else {
            return Some((Some(value), 0));
        };
        let is_widened = bits(op.operand(0)) <= bits(value)
            && !melior::ir::TypeLike::is_float(&op.operand(0).ty());
        let added = match op.name() {
            "fir.convert" | "hlfir.no_reassoc" if is_widened => Some(0),
            "arith.addi" => fir::constant(op.operand(1)),
            "arith.subi" => fir::constant(op.operand(1)).and_then(i64::checked_neg),
            _ => None,
        };
        let Some(added) = added else {
            return Some((Some(value), 0));
        };
        let (base, offset) = split(op.operand(0))?;
        Some((base, offset.checked_add(added)?))
    }
    let ((x, from), (y, to)) = (split(from)?, split(to)?);
    to.checked_sub(from).filter(|_| x == y)
}

/// Where a variable lies in memory.
struct Layout<'e> {
    /// Its address, and each extent and stride.
    fields: Vec<Value<'e>>,
    start: Value<'e>,
    end: Value<'e>,
}

impl<'e> Layout<'e> {
    fn of(b: &Builder<'e>, variable: Value<'e>) -> Self {
        let (data, index) = (variable.ty().data(), b.ty("index"));
        let descriptor = match variable.ty().described() {
            Some(_) => variable,
            None => {
                let shape =
                    (data.rank() > 0).then(|| fir::shape(b, &elements::extents(b, variable)));
                (b.op("fir.embox")
                    .groups(&[&[variable], shape.as_slice(), &[], &[], &[]]))
                .value(data.boxed())
            }
        };
        let address = b
            .op("fir.box_addr")
            .operands(&[descriptor])
            .value(data.reference());
        let start = b.cast("fir.convert", address, index);
        let bytes = b.op("fir.box_elesize").operands(&[descriptor]).value(index);
        let mut layout = Self {
            fields: vec![start],
            start,
            end: Arithmetic::Add.of(b, start, bytes),
        };
        let [zero, one] = [0, 1].map(|constant| fir::index(b, constant));
        for which in 0..data.rank() {
            let fields = elements::dimension(b, descriptor, which);
            let reach =
                Arithmetic::Multiply.of(b, Arithmetic::Subtract.of(b, fields[1], one), fields[2]);
            let descends = Comparison::Less.of(b, reach, zero);
            layout.start =
                Arithmetic::Add.of(b, layout.start, fir::select(b, descends, reach, zero));
            layout.end = Arithmetic::Add.of(b, layout.end, fir::select(b, descends, zero, reach));
            layout.fields.extend(&fields[1..]);
        }
        layout
    }
}
