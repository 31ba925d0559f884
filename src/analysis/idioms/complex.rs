//! Sums and products of complex numbers, which front ends spell out in their parts.

use super::{Accumulation, Matcher, Move, Update, agree};
use crate::acc::Operator;
use crate::analysis::choices::Term;
use crate::ir::{AttributeExt, Block, Llvm, Op, Type, TypeExt, Value};

/// The most factors of one product.
const MOST_FACTORS: usize = 64;

/// The type of each part, if `ty` is how a complex number is stored.
pub(crate) fn part_type(ty: Type<'_>) -> Option<Type<'_>> {
    match ty.fields()[..] {
        [real, imaginary] if real == imaginary && real.bit_width().is_some() => Some(real),
        _ => None,
    }
}

/// Whether `block` is where C multiplies again, after a product that looks like NaN.
pub(super) fn is_second_attempt(block: Block<'_>) -> bool {
    let callee = block
        .first()
        .filter(|op| op.is(Llvm::Call))
        .and_then(|op| op.text("callee"));
    callee.is_some_and(|name| ["__mulsc3", "__muldc3", "__mulxc3"].contains(&&*name))
        && block.predecessors().len() == 1
}

/// Each update that `stores` make, with its first store. C stores one part straight after the other.
pub(super) fn updates<'e>(stores: &[Move<'e>]) -> Option<Vec<(Op<'e>, Update<'e>)>> {
    let parts: std::collections::HashMap<_, _> = stores.iter().copied().collect();
    let partner = |store: Op<'e>| {
        store
            .next()
            .filter(|next| parts.get(next) == Some(&Some(1)))
    };
    let seconds: std::collections::HashSet<_> = (stores.iter())
        .filter_map(|&(store, part)| partner(store).filter(|_| part == Some(0)))
        .collect();
    let mut updates = Vec::new();
    for &(store, part) in stores.iter().filter(|(store, _)| !seconds.contains(store)) {
        let value = store.operand(0);
        let values = match part {
            None => [Some(inserted(value, 0)?), Some(inserted(value, 1)?)],
            Some(0) => [Some(value), partner(store).map(|next| next.operand(0))],
            Some(_) => [None, Some(value)],
        };
        updates.push((store, Update::Parts(values)));
    }
    Some(updates)
}

fn position(op: Op<'_>) -> Option<usize> {
    Some(*op.attribute("position")?.integers().first()? as usize)
}

fn inserted(mut whole: Value<'_>, part: usize) -> Option<Value<'_>> {
    loop {
        let insertion = whole.defined_by(Llvm::InsertValue)?;
        if position(insertion)? == part {
            return Some(insertion.operand(1));
        }
        whole = insertion.operand(0);
    }
}

/// A part of a product as it is first computed, before C looks for NaN.
fn first_attempt(part: Value<'_>) -> Value<'_> {
    let index = part.block().arguments().iter().position(|&at| at == part);
    let incoming = index.and_then(|index| part.block().incoming(index));
    let ways = incoming.into_iter().flatten();
    let (second, first): (Vec<_>, Vec<_>) = ways.partition(|&(from, _)| is_second_attempt(from));
    match first[..] {
        [(_, x), (_, y)] if x == y && second.len() == 1 => x,
        _ => part,
    }
}

impl<'e> Matcher<'_, 'e> {
    /// Which part of the old value `value` is, or none for the whole. Nothing if it is neither.
    pub(super) fn old_part(&mut self, value: Value<'e>) -> Option<Option<usize>> {
        let extraction = value.defined_by(Llvm::ExtractValue);
        let source = extraction.map_or(value, |op| op.operand(0));
        let part = *self.old.get(&source)?;
        self.loads.extend(source.definition());
        Some(extraction.map_or(part, position))
    }

    /// How the variable is accumulated into, if it is given these parts.
    pub(super) fn complex(
        &mut self,
        parts: [Option<Value<'e>>; 2],
    ) -> Option<Option<Accumulation>> {
        if let [Some(real), Some(imaginary)] = parts
            && self.is_product([real, imaginary])
        {
            return Some(Some(Operator::Multiply.into()));
        }
        let mut how = None;
        for (part, value) in parts.into_iter().enumerate() {
            self.part = Some(part);
            how = agree(
                how,
                self.stored(&value.map_or(Term::Unchanged, Term::Value))?,
            )?;
        }
        agree(how, Some(Operator::Add.into()))
    }

    fn is_product(&mut self, mut parts: [Value<'e>; 2]) -> bool {
        for _ in 0..MOST_FACTORS {
            let Some(factor) = self.carried_factor(parts.map(first_attempt)) else {
                return false;
            };
            parts = factor;
            if parts.map(|part| self.old_part(part)) == [Some(Some(0)), Some(Some(1))] {
                return true;
            }
        }
        false
    }

    /// The parts of `z`, if these are those of `z * data`.
    fn carried_factor(&self, [real, imaginary]: [Value<'e>; 2]) -> Option<[Value<'e>; 2]> {
        let split = |product: Value<'e>| {
            let op = product.defined_by(Llvm::FMul)?;
            let index = self.carrier(op)?;
            Some((op.operand(index), op.operand(1 - index)))
        };
        let same = |(a, x), (b, y)| self.equality.holds(a, b) && self.equality.holds(x, y);
        if let Some(((a, x), (b, y))) = split(real).zip(split(imaginary)) {
            return self.equality.holds(x, y).then_some([a, b]);
        }
        let terms = |op: Op<'e>| split(op.operand(0)).zip(split(op.operand(1)));
        let ((a, x), (b, y)) = terms(real.defined_by(Llvm::FSub)?)?;
        let (first, second) = terms(imaginary.defined_by(Llvm::FAdd)?)?;
        let is_cross = |p, q| same(p, (a, y)) && same(q, (b, x));
        (is_cross(first, second) || is_cross(second, first)).then_some([a, b])
    }
}
