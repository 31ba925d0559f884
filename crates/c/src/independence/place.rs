//! Addresses in a loop, as a base and subscripts that are polynomials.
//!
//! Where arithmetic may wrap round, a polynomial is right only modulo a power of two.

use super::polynomial::Polynomial;
use crate::aliasing;
use acclower::acc::Loop;
use acclower::ir::{AttributeExt, Op, Type, TypeExt, Value};
use std::collections::HashMap;

/// No expression that a person writes is deeper.
const DEEPEST: usize = 48;

#[derive(Clone, PartialEq)]
pub enum Unknown<'e> {
    /// A loop's index, an object's address, or a value from before the construct.
    Value(Value<'e>),
    /// What is in memory at one place, which the loop is taken not to write.
    Content(Place<'e>, Type<'e>),
    /// A narrow number that the loop does not change, read without its sign.
    Unsigned(Polynomial),
}

#[derive(Clone, PartialEq)]
pub struct Place<'e> {
    /// The number of the unknown that it starts from.
    pub base: usize,
    /// Outermost first. Missing if a cast lets it reach anywhere in the object.
    pub subscripts: Option<Vec<Subscript<'e>>>,
}

#[derive(Clone, PartialEq)]
pub struct Subscript<'e> {
    pub element: Type<'e>,
    /// How many of those make one step, in an array of variable length.
    pub row: Option<Polynomial>,
    pub index: Option<Polynomial>,
}

/// Reads the expressions of one loop.
pub struct Reader<'e> {
    construct: Op<'e>,
    found: Loop<'e>,
    /// The operations in the loop that write to each base.
    writes: HashMap<Value<'e>, Vec<Op<'e>>>,
    pub unknowns: Vec<Unknown<'e>>,
    /// The bits of the narrowest arithmetic so far that may wrap round.
    pub wraps_at: Option<u32>,
    numbers: HashMap<Value<'e>, Option<Polynomial>>,
    depth: usize,
}

impl<'e> Reader<'e> {
    pub fn new(
        construct: Op<'e>,
        found: Loop<'e>,
        writes: HashMap<Value<'e>, Vec<Op<'e>>>,
    ) -> Self {
        Self {
            construct,
            found,
            writes,
            unknowns: Vec::new(),
            wraps_at: None,
            numbers: HashMap::new(),
            depth: 0,
        }
    }

    pub fn number_of(&mut self, unknown: Unknown<'e>) -> usize {
        let known = self.unknowns.iter().position(|other| *other == unknown);
        known.unwrap_or_else(|| {
            self.unknowns.push(unknown);
            self.unknowns.len() - 1
        })
    }

    /// The loop and dimension whose index the unknown is, if it is that of this loop or one in it.
    pub fn index_at(&self, number: usize) -> Option<(Loop<'e>, usize)> {
        let Unknown::Value(value) = self.unknowns[number] else {
            return None;
        };
        let block = value.block();
        let owner = Loop::of(block.parent())
            .filter(|owner| *owner == self.found || owner.0.is_inside(self.found.0))?;
        Some((
            owner,
            block.arguments().iter().position(|&index| index == value)?,
        ))
    }

    pub fn number(&mut self, value: Value<'e>) -> Option<Polynomial> {
        if let Some(known) = self.numbers.get(&value) {
            return known.clone();
        }
        let number = self.deeper(|reader| reader.expand(value));
        self.numbers.insert(value, number.clone());
        number
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < DEEPEST).then(|| read(self)).flatten();
        self.depth -= 1;
        result
    }

    fn expand(&mut self, value: Value<'e>) -> Option<Polynomial> {
        if let Some(constant) = value.constant() {
            return Some(Polynomial::constant(constant));
        }
        let block = value.block();
        let is_index = value.definition().is_none()
            && block.parent().is("acc.loop")
            && block.region().entry() == Some(block);
        if is_index || !value.is_defined_in(self.construct) {
            return Some(Polynomial::unknown(self.number_of(Unknown::Value(value))));
        }
        let op = value.definition()?;
        let is_wide = |value: Value<'e>| value.ty().integer_width() >= Some(32);
        match op.name() {
            "llvm.sext" => self.number(op.operand(0)),
            "llvm.zext" if is_wide(op.operand(0)) => {
                let cut = op.operand(0).defined_by("llvm.trunc");
                if !cut.is_some_and(|cut| cut.cannot_wrap(false)) {
                    self.note_wrap(op.operand(0));
                }
                self.number(op.operand(0))
            }
            "llvm.zext" => self.unsigned(op.operand(0)),
            "llvm.trunc" | "llvm.add" | "llvm.sub" | "llvm.mul" if is_wide(value) => {
                if !op.cannot_wrap(true) && !op.cannot_wrap(false) {
                    self.note_wrap(value);
                }
                let left = self.number(op.operand(0))?;
                match op.name() {
                    "llvm.trunc" => Some(left),
                    "llvm.add" => left.add(&self.number(op.operand(1))?),
                    "llvm.sub" => left.sub(&self.number(op.operand(1))?),
                    _ => left.mul(&self.number(op.operand(1))?),
                }
            }
            "llvm.load" => match self.stored_value(op) {
                Some(stored) => self.number(stored),
                None => self.content(op).map(Polynomial::unknown),
            },
            _ if value.is_defined_in(self.found.0) => None,
            _ => Some(Polynomial::unknown(self.number_of(Unknown::Value(value)))),
        }
    }

    fn note_wrap(&mut self, value: Value<'e>) {
        let widths = self.wraps_at.into_iter().chain(value.ty().integer_width());
        self.wraps_at = widths.min();
    }

    /// The `narrow` value without a sign, which is another number than it is with one.
    fn unsigned(&mut self, narrow: Value<'e>) -> Option<Polynomial> {
        let (signed, bits) = (self.number(narrow)?, narrow.ty().integer_width()?);
        if let Some(constant) = signed.as_constant() {
            return Some(Polynomial::constant(constant & ((1 << bits) - 1)));
        }
        let is_fixed = signed
            .unknowns()
            .all(|number| self.index_at(number).is_none());
        is_fixed.then(|| Polynomial::unknown(self.number_of(Unknown::Unsigned(signed))))
    }

    /// What `load` gets, if the loop's one write to that variable is sure to have come first.
    fn stored_value(&self, load: Op<'e>) -> Option<Value<'e>> {
        let [store] = self.writes.get(&load.operand(0))?[..] else {
            return None;
        };
        let mut holders = std::iter::once(load).chain(load.ancestors());
        let later = holders.find(|op| op.parent() == store.parent())?;
        let comes_first = match later.block() == store.block() {
            true => store.precedes(later),
            false => store.block().region().entry() == Some(store.block()),
        };
        let is_whole = store.is("llvm.store")
            && store.operand(1) == load.operand(0)
            && store.operand(0).ty() == load.result().ty();
        (comes_first && is_whole && !aliasing::escapes(load.operand(0))).then(|| store.operand(0))
    }

    /// The unknown for what `load` gets, if that is the same in every iteration.
    fn content(&mut self, load: Op<'e>) -> Option<usize> {
        let place = self.place(load.operand(0))?;
        let is_changed = match self.unknowns[place.base] {
            Unknown::Value(base) => {
                self.writes.contains_key(&base) || base.is_defined_in(self.found.0)
            }
            _ => false,
        };
        let is_fixed = |subscript: &Subscript<'e>| {
            let index = subscript.index.as_ref();
            index.is_some_and(|index| {
                index
                    .unknowns()
                    .all(|unknown| self.index_at(unknown).is_none())
            })
        };
        let is_invariant = !is_changed && place.subscripts.as_ref()?.iter().all(is_fixed);
        is_invariant.then(|| self.number_of(Unknown::Content(place, load.result().ty())))
    }

    pub fn place(&mut self, address: Value<'e>) -> Option<Place<'e>> {
        self.deeper(|reader| {
            let op = address
                .definition()
                .filter(|_| address.is_defined_in(reader.construct));
            let base = match op.map(|op| (op, op.name())) {
                Some((op, "llvm.getelementptr")) => return reader.offset(op),
                Some((load, "llvm.load")) => match reader.stored_value(load) {
                    Some(stored) => return reader.place(stored),
                    None => reader.content(load)?,
                },
                Some((_, "llvm.alloca" | "acc.private" | "acc.reduction")) => {
                    reader.number_of(Unknown::Value(address))
                }
                _ if address.is_defined_in(reader.construct) => return None,
                _ => reader.number_of(Unknown::Value(address)),
            };
            Some(Place {
                base,
                subscripts: Some(Vec::new()),
            })
        })
    }

    fn offset(&mut self, op: Op<'e>) -> Option<Place<'e>> {
        let place = self.place(op.operand(0))?;
        let subscripts = place.subscripts.and_then(|outer| self.extend(outer, op));
        Some(Place {
            subscripts,
            ..place
        })
    }

    /// Adds the indices of an `llvm.getelementptr`.
    fn extend(
        &mut self,
        mut subscripts: Vec<Subscript<'e>>,
        op: Op<'e>,
    ) -> Option<Vec<Subscript<'e>>> {
        let mut element = op.attribute("elem_type")?.held_type()?;
        let mut operands = op.operands().into_iter().skip(1);
        for (position, constant) in op
            .attribute("rawConstantIndices")?
            .integers()
            .into_iter()
            .enumerate()
        {
            let operand = (constant == i64::from(i32::MIN))
                .then(|| operands.next())
                .flatten();
            let (operand, row) = match operand
                .filter(|_| position == 0)
                .and_then(|index| self.in_rows(index))
            {
                Some((index, row)) => (Some(index), Some(row)),
                None => (operand, None),
            };
            let index = operand.map_or(Some(Polynomial::constant(constant)), |index| {
                self.number(index)
            });
            if position > 0 {
                let field = || {
                    element
                        .fields()
                        .get(index.as_ref()?.as_constant()? as usize)
                        .copied()
                };
                element = element
                    .array_parts()
                    .map(|(_, inner)| inner)
                    .or_else(field)?;
            } else if let Some(last) = subscripts.last_mut() {
                if last.element != element {
                    return None;
                } else if last.row == row {
                    last.index = last.index.take().zip(index).and_then(|(a, b)| a.add(&b));
                    continue;
                }
                last.row.as_ref()?;
            }
            subscripts.push(Subscript {
                element,
                row,
                index,
            });
        }
        Some(subscripts)
    }

    /// The subscript and the row's length, if `index` steps through an array of variable length. Only
    /// such a length comes from outside the construct, apart from a firstprivate value, which is frozen.
    fn in_rows(&mut self, index: Value<'e>) -> Option<(Value<'e>, Polynomial)> {
        let product = index.defined_by("llvm.mul")?;
        let row = self.number(product.operand(1))?;
        let is_length = |number: usize| match self.unknowns[number] {
            Unknown::Value(value) => {
                !value.is_defined_in(self.construct) && value.defined_by("llvm.freeze").is_none()
            }
            _ => false,
        };
        (row.as_constant().is_none() && row.unknowns().all(is_length))
            .then(|| (product.operand(0), row))
    }
}
