//! Turns the marks into the core form's places, once the code is LLVM's.
//!
//! flang may have merged two addresses by then, and made accesses that had no mark. Each address
//! still gets one place, which is true of all its uses.

use super::marks::{MARK, Mark, Marks, Role, Slot};
use acclower::acc::{self, Acc, Clause, Object, Origin, Place};
use acclower::analysis::{effects, objects};
use acclower::ir::{AttributeExt, Builder, Llvm, Op, TypeExt, Value};
use std::collections::HashMap;

/// The marks of each construct and routine that has loops.
pub struct Found<'a, 'e>(Vec<(Op<'e>, Vec<(Op<'e>, &'a Mark)>)>);

impl Marks {
    /// Finds them again in `module`. Those that say only that a local descriptor is one go at once,
    /// so that it can be read at compile time.
    pub fn find_in<'e>(&self, module: Op<'e>) -> Found<'_, 'e> {
        let mut scopes = Vec::new();
        let mut pending = module.children();
        pending.retain(|op| op.is(Llvm::Func));
        while let Some(scope) = pending.pop() {
            let (mut marks, mut has_loops) = (Vec::new(), false);
            for op in own_code(scope) {
                has_loops |= op.is(Acc::Loop);
                pending.extend(acc::is_compute_construct(op).then_some(op));
                let number = op
                    .is(Llvm::Call)
                    .then(|| op.attribute(MARK)?.integer())
                    .flatten();
                let Some(mark) = number.map(|number| &self.0[number as usize]) else {
                    continue;
                };
                match mark.role == Role::Descriptor
                    && op.operand(0).defined_by(Llvm::Alloca).is_some()
                {
                    true => erase(op),
                    false => marks.push((op, mark)),
                }
            }
            if has_loops || !marks.is_empty() {
                scopes.push((scope, marks));
            }
        }
        Found(scopes)
    }
}

fn own_code(scope: Op<'_>) -> Vec<Op<'_>> {
    scope.descendants_where(|op| !acc::is_compute_construct(op))
}

fn erase(call: Op<'_>) {
    let inputs = call.operands().into_iter().filter_map(Value::definition);
    call.erase();
    inputs
        .filter(|op| !acc::is_acc(*op))
        .for_each(Op::erase_if_dead);
}

impl Found<'_, '_> {
    /// Replaces the marks by places.
    pub fn state(self) {
        for (scope, marks) in self.0 {
            let mut places = Places::default();
            for &(call, mark) in &marks {
                places.add(call, mark);
            }
            places.state_in(scope, &marks);
            super::temporaries::sink(&own_code(scope));
        }
    }
}

/// The places of one construct or routine, each with the operation before which it is to be stated.
#[derive(Default)]
struct Places<'e> {
    all: Vec<(Op<'e>, Place<'e>)>,
    /// By the address, and whether it is as an argument.
    index: HashMap<(Value<'e>, bool), usize>,
}

impl<'e> Places<'e> {
    fn add(&mut self, call: Op<'e>, mark: &Mark) {
        let address = call.operand(0);
        if address.definition().is_some_and(is_no_address) {
            return;
        }
        let mut place = self.unknown(address);
        if let Some(object) = &mark.object {
            let mut arguments = call.operands().into_iter().skip(1);
            let b = Builder::before(call);
            let value = |(slot, _): &(Slot, _)| match *slot {
                Slot::Missing => None,
                Slot::Constant(constant) => Some(b.i64(constant)),
                Slot::Argument => arguments.next(),
            };
            place.object = Object::clone(object);
            place.subscripts = mark.subscripts.iter().map(value).collect();
            place.ranges = mark.subscripts.iter().map(|&(_, range)| range).collect();
            place.selectors = mark.selectors;
        }
        place.is_indirect = mark.role == Role::DescribedArgument;
        let is_argument = matches!(mark.role, Role::Argument | Role::DescribedArgument);
        match self.index.get(&(address, is_argument)) {
            Some(&earlier) => {
                let unknown = self.unknown(address);
                widen(&mut self.all[earlier].1, &place, unknown);
                drop_constants(&place);
            }
            None => {
                self.index.insert((address, is_argument), self.all.len());
                self.all.push((call, place));
            }
        }
    }

    /// A place that may be another each time.
    fn unknown(&self, address: Value<'e>) -> Place<'e> {
        let object = Object::new(format!("unknown#{}", self.all.len()), Origin::Unknown);
        let mut place = Place::whole(address, object);
        (place.subscripts, place.selectors) = (vec![None], 1);
        place
    }

    fn state_in(mut self, scope: Op<'e>, marks: &[(Op<'e>, &Mark)]) {
        let mut code = own_code(scope);
        code.retain(|op| !op.is(Llvm::Call) || !op.has(MARK));
        for op in code {
            let addresses: Vec<Value<'e>> = match op.is(Llvm::Call) {
                true => op
                    .operands()
                    .into_iter()
                    .filter(|value| value.ty().is_pointer())
                    .collect(),
                false if op.acc().is_some() && !op.ancestors().any(|outer| outer.is(Acc::Loop)) => {
                    continue;
                }
                false => effects::of(op)
                    .into_iter()
                    .flatten()
                    .map(|(address, _)| address)
                    .collect(),
            };
            for address in addresses {
                if !self.is_accounted_for(address) {
                    let outermost = op
                        .ancestors()
                        .take_while(|outer| outer.acc().is_some_and(Acc::is_atomic))
                        .last();
                    self.index.insert((address, false), self.all.len());
                    self.all
                        .push((outermost.unwrap_or(op), self.unknown(address)));
                }
            }
        }
        for (number, (before, place)) in self.all.iter().enumerate() {
            let direct = self
                .index
                .get(&(place.address, false))
                .filter(|&&direct| direct != number);
            match direct {
                None => place.state(&Builder::before(*before)),
                Some(&direct) if are_same(&self.all[direct].1, place) => drop_constants(place),
                Some(_) => state_apart(place, *before, scope),
            }
        }
        marks.iter().for_each(|&(call, _)| erase(call));
    }

    /// Whether `address` is an offset from one that has a place, or that the core knows itself.
    fn is_accounted_for(&self, mut address: Value<'e>) -> bool {
        loop {
            if [false, true]
                .iter()
                .any(|&role| self.index.contains_key(&(address, role)))
            {
                return true;
            }
            let Some(op) = address.definition() else {
                return false;
            };
            address = match op.llvm() {
                Some(Llvm::GetElementPtr) => op.operand(0),
                // A string is passed as the two parts of a pair.
                Some(Llvm::ExtractValue) => match first_part(op.operand(0)) {
                    Some(part) => part,
                    None => return false,
                },
                Some(kind) => return kind == Llvm::Alloca || kind.is_constant(),
                None => {
                    return Clause::defining(objects::base_of(address))
                        .is_some_and(Clause::is_privatising);
                }
            };
        }
    }
}

fn is_no_address(op: Op<'_>) -> bool {
    matches!(op.llvm(), Some(Llvm::Zero | Llvm::Undef | Llvm::Poison))
}

fn first_part(mut aggregate: Value<'_>) -> Option<Value<'_>> {
    while let Some(insertion) = aggregate
        .defined_by(Llvm::InsertValue)
        .filter(|_| aggregate.ty().fields().len() == 2)
    {
        if insertion.attribute("position")?.integers() == [0] {
            return Some(insertion.operand(1));
        }
        aggregate = insertion.operand(0);
    }
    None
}

fn is_same_subscript<'e>(a: Option<Value<'e>>, b: Option<Value<'e>>) -> bool {
    let constant = |value: Option<Value<'e>>| value?.constant();
    a == b || constant(a).is_some() && constant(a) == constant(b)
}

fn are_same<'e>(a: &Place<'e>, b: &Place<'e>) -> bool {
    let mut pairs = a.subscripts.iter().zip(&b.subscripts);
    (&a.object, a.is_indirect, a.subscripts.len()) == (&b.object, b.is_indirect, b.subscripts.len())
        && pairs.all(|(&a, &b)| is_same_subscript(a, b))
}

/// Makes `place` hold what `other` does too.
fn widen<'e>(place: &mut Place<'e>, other: &Place<'e>, mut unknown: Place<'e>) {
    if place.object.key != other.object.key || place.is_indirect != other.is_indirect {
        unknown.is_indirect = place.is_indirect;
        unknown.object.key += &format!(" or {}", place.object.key);
        *place = unknown;
        return;
    }
    let common = place.subscripts.len().min(other.subscripts.len());
    if place.subscripts.len() != other.subscripts.len() {
        place.subscripts.truncate(common);
        place.subscripts.push(None);
        place.ranges.resize(common + 1, None);
    }
    for (own, &other) in place.subscripts.iter_mut().zip(&other.subscripts) {
        *own = own.filter(|_| is_same_subscript(*own, other));
    }
}

fn drop_constants(place: &Place<'_>) {
    let constants = place.subscripts.iter().flatten();
    constants
        .filter_map(|value| value.defined_by(Llvm::Constant))
        .for_each(Op::erase_if_dead);
}

/// Gives the calls in `scope` an address of their own, since a callee may reach more through it than
/// a load does.
fn state_apart<'e>(place: &Place<'e>, before: Op<'e>, scope: Op<'e>) {
    let address = place.address;
    let b = match address.definition().filter(|op| op.is_inside(scope)) {
        Some(definition) => Builder::after(definition),
        None if address.is_defined_in(scope) => Builder::at_start(address.block()),
        None => Builder::at_start(scope.body().entry_or_new()),
    };
    let mut own = place.clone();
    own.address = b.field(b.int(8), address, &[]);
    address.replace_uses_where(own.address, |user| {
        user.is(Llvm::Call) && !user.has(MARK) && user.is_inside(scope)
    });
    own.state(&Builder::before(before));
}
