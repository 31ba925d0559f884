//! The part of a variable that an HLFIR value stands for.

use super::subscript::{Relation, Subscripts};
use crate::fir::{Declare, FirType, Flag, Trait};
use crate::raise::captures::steps_to;
use acclower::ir::{AttributeExt, Op, Type, TypeExt, Value};
use std::collections::HashSet;

/// One step from a variable towards a part of it.
#[derive(Clone, PartialEq)]
enum Step<'e> {
    Component(String),
    /// An element, or with a subscript missing, a section.
    Subscripts(Vec<Option<Value<'e>>>),
    /// The data of an allocatable.
    Allocation,
    /// The target of a pointer.
    Pointee,
    /// A change of bounds or type, after which only places that share it can be compared.
    View(Op<'e>),
}

/// What a value leads to.
pub(super) enum Origin<'e> {
    Variable(Place<'e>),
    /// Storage of the compiler's, or a constant.
    Temporary,
    Unknown,
}

/// A part of a variable.
pub(super) struct Place<'e> {
    pub variable: Declare<'e>,
    steps: Vec<Step<'e>>,
    /// The type of what is there, or of its elements.
    pub element: Type<'e>,
    /// A pointer may lead there.
    pub is_target: bool,
    /// Where the source uses it.
    pub line: Option<u32>,
}

impl<'e> Place<'e> {
    pub fn of(value: Value<'e>, user: Op<'e>) -> Origin<'e> {
        let chain: Vec<Op<'e>> = steps_to(value).collect();
        let Some(root) = chain.iter().rposition(|op| op.is("hlfir.declare")) else {
            let source = chain.last().map_or(value, |op| op.operand(0)).definition();
            let is_temporary = |op: Op<'e>| match op.name() {
                "fir.address_of" => op
                    .text("symbol")
                    .is_some_and(|name| name.starts_with("_QQ")),
                name => matches!(name, "fir.alloca" | "hlfir.associate" | "fir.absent"),
            };
            return match source.is_some_and(is_temporary) {
                true => Origin::Temporary,
                false => Origin::Unknown,
            };
        };
        let variable = Declare(chain[root]);
        let mut steps = vec![Step::View(variable.0)];
        for &op in chain[..root].iter().rev() {
            add_steps(op, &mut steps);
        }
        let ty = value.ty();
        Origin::Variable(Self {
            variable,
            element: ty.pointee().or(ty.described()).unwrap_or(ty).element(),
            is_target: variable.is(Flag::Target)
                || is_equivalenced(variable)
                || steps.contains(&Step::Pointee),
            steps,
            line: user.position().map(|at| at.line),
        })
    }

    pub fn is_through_pointer(&self) -> bool {
        self.steps.contains(&Step::Pointee)
    }

    /// Whether this place in one iteration may overlap `other` in another.
    pub fn may_meet(&self, other: &Self, subscripts: &Subscripts<'e>) -> bool {
        let ([base, rest], [other_base, other_rest]) = (self.split(), other.split());
        let is_same_variable = self.variable.unique_name() == other.variable.unique_name();
        let is_same_step = |(a, b): (&Step<'e>, &Step<'e>)| match (a, b) {
            (Step::Subscripts(a), Step::Subscripts(b)) => subscripts.are_same_invariants(a, b),
            (Step::View(op), _) => a == b && subscripts.is_outside(*op),
            _ => a == b,
        };
        // Each iteration may aim a private pointer elsewhere.
        let is_moved = !base.is_empty() && subscripts.is_reassociated(self.variable);
        if !is_same_variable
            || is_moved
            || base.len() != other_base.len()
            || !base.iter().zip(other_base).all(is_same_step)
        {
            return self.may_alias(other);
        }
        !(self.is_plain_scalar() && self.steps == other.steps
            || are_apart(rest, other_rest, subscripts))
    }

    fn is_plain_scalar(&self) -> bool {
        let ty = self.variable.raw().ty().pointee();
        let is_simple = |ty: Type<'e>| ty.is_scalar() || ty.to_string().starts_with("!fir.logical");
        self.steps.len() == 1 && ty.is_some_and(is_simple)
    }

    /// The steps up to the last pointer's target, and those within it.
    fn split(&self) -> [&[Step<'e>]; 2] {
        let last = self.steps.iter().rposition(|step| *step == Step::Pointee);
        self.steps
            .split_at(last.map_or(0, |index| index + 1))
            .into()
    }

    /// Whether two places that are reached by different routes may be the same memory.
    fn may_alias(&self, other: &Self) -> bool {
        let both = [self, other];
        // A Cray pointer may lead to anything, whatever its type and attributes.
        let is_anywhere = |place: &&Self| place.variable.is(Flag::CrayPointee);
        if both.iter().all(|place| is_equivalenced(place.variable))
            || self.variable.overlaps_in_block(other.variable)
            || both.iter().any(is_anywhere)
        {
            return true;
        }
        let is_movable = |place: &&Self| place.is_through_pointer() || is_dummy(place.variable);
        let may_hold = |place: &&Self| {
            place.element.has(Trait::Record)
                || place.element.complex_part().is_some()
                || place.element.character_kind().is_some()
        };
        both.iter().all(|place| place.is_target)
            && both.iter().any(is_movable)
            && (self.element == other.element || both.iter().any(may_hold))
    }
}

fn is_equivalenced(variable: Declare<'_>) -> bool {
    variable.0.has(crate::raise::host_link::EQUIVALENCED)
}

/// Whether it may be a dummy argument, of this procedure or of its host.
fn is_dummy(variable: Declare<'_>) -> bool {
    let memory = variable.memory().definition();
    !memory.is_some_and(|op| op.is("fir.alloca") || op.is("fir.address_of"))
}

fn add_steps<'e>(op: Op<'e>, steps: &mut Vec<Step<'e>>) {
    let data = |value: Value<'e>| value.ty().pointee().or(value.ty().described());
    match op.name() {
        "hlfir.designate" => {
            steps.extend(op.text("component").map(Step::Component));
            let mut operands = op.operand_groups().swap_remove(2).into_iter();
            let triplets = op.attribute("is_triplet").map(|flags| flags.integers());
            let subscript = |is_triplet| match is_triplet {
                0 => operands.next(),
                _ => operands.nth(2).and(None),
            };
            let subscripts: Vec<_> = triplets
                .unwrap_or_default()
                .into_iter()
                .map(subscript)
                .collect();
            steps.extend((!subscripts.is_empty()).then_some(Step::Subscripts(subscripts)));
            let is_piece = op.has("complex_part") || !op.operand_groups()[3].is_empty();
            steps.extend(is_piece.then_some(Step::View(op)));
        }
        "fir.load" if op.result().ty().has(Trait::Allocatable) => steps.push(Step::Allocation),
        "fir.load" => steps.push(Step::Pointee),
        "fir.box_addr" => {}
        _ if op.is("fir.convert") && data(op.result()) == data(op.operand(0)) => {}
        _ => {
            // An element that is passed as an array stands for all that follow it.
            if op.is("fir.convert") && matches!(steps.last(), Some(Step::Subscripts(_))) {
                steps.pop();
            }
            steps.push(Step::View(op));
        }
    }
}

/// Whether two routes into one variable lead apart whenever they are in different iterations.
fn are_apart<'e>(a: &[Step<'e>], b: &[Step<'e>], subscripts: &Subscripts<'e>) -> bool {
    let mut pinned = HashSet::new();
    for pair in a.iter().zip(b) {
        match pair {
            (Step::Component(x), Step::Component(y)) if x != y => return true,
            (Step::Subscripts(x), Step::Subscripts(y)) => {
                for (x, y) in x.iter().zip(y).filter_map(|(x, y)| x.zip(*y)) {
                    match subscripts.relate(x, y) {
                        Relation::NeverEqual => return true,
                        Relation::EqualOnlyAtSame(index) => drop(pinned.insert(index)),
                        Relation::Unknown => {}
                    }
                }
                if pinned.len() == subscripts.rank() {
                    return true;
                }
                // What follows a section counts from the section's start.
                if x.iter().chain(y).any(Option::is_none) {
                    return false;
                }
            }
            (Step::View(op), _) if !subscripts.is_outside(*op) => return false,
            (x, y) if x != y => return false,
            _ => {}
        }
    }
    false
}

/// Whether `variable` is one in its own right, and not a name for a part of another.
pub(super) fn is_whole_variable(variable: Declare<'_>) -> bool {
    !steps_to(variable.memory()).any(|op| op.is("hlfir.declare"))
}
