//! Addresses, as the subscripts that a front end states and the bytes that `llvm.getelementptr` adds.
//!
//! All offsets from one start become one polynomial, in bytes, so that casts, unions and folded constants
//! need no care. What the types say is kept as conditions: an index into an array type is in its range.

use super::Reader;
use super::things::{Effect, Extent};
use crate::analysis::dependence::{Bytes, Reference};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{self, AttributeExt, Op, Type, TypeExt, Value};
use melior::ir::TypeLike;

/// The bytes from one address to another.
#[derive(Default)]
struct Offset {
    bytes: Polynomial,
    /// What is not negative, since each index is in its range.
    facts: Vec<Polynomial>,
    /// The innermost array that it leads into, unless a component or arithmetic has followed.
    row: Option<Bytes>,
}

impl<'e> Reader<'e> {
    /// Which of several objects `effect` is on, and which part of that. The reference has no level yet.
    pub(super) fn refer(&mut self, effect: Effect<'e>) -> (Vec<Polynomial>, Reference) {
        let mut reference = Reference::default();
        let Some(address) = effect.address else {
            return (Vec::new(), reference);
        };
        let is_described = matches!(effect.extent, Extent::Described);
        let mut path = self.things.path(&self.outline, address, false);
        if is_described {
            (path.start, path.offsets) = (address, Vec::new());
        }
        let thing = &self.things.all[effect.thing];
        let is_start = thing.base.is_none_or(|base| base == path.start);
        let Some(place) = self.things.place(&self.outline, path.start, is_described) else {
            let instance = match thing.is_several || self.outline.level_of(path.start).is_some() {
                true => vec![self.number(path.start)],
                false => Vec::new(),
            };
            if is_start {
                self.add_bytes(&mut reference, &path.offsets, effect.extent);
            }
            return (instance, reference);
        };
        let (subscripts, selectors) = (place.subscripts.clone(), place.selectors);
        reference.subscripts = subscripts
            .into_iter()
            .map(|value| Some(self.number(value?)))
            .collect();
        if reference.subscripts.iter().all(Option::is_some) {
            self.add_bytes(&mut reference, &path.offsets, effect.extent);
        }
        let choosing: Vec<_> = reference.subscripts.drain(..selectors).collect();
        let instance = choosing
            .into_iter()
            .map(|selector| selector.unwrap_or_else(|| self.number(address)));
        (instance.collect(), reference)
    }

    /// The address that `effect` is an offset from, and its bytes from there, whatever is stated.
    pub(super) fn flatten(&mut self, effect: Effect<'e>) -> Option<(Value<'e>, Reference)> {
        let path = self.things.path(&self.outline, effect.address?, true);
        let mut reference = Reference::default();
        self.add_bytes(&mut reference, &path.offsets, effect.extent);
        (!matches!(effect.extent, Extent::Described)).then_some((path.start, reference))
    }

    fn add_bytes(&mut self, reference: &mut Reference, offsets: &[Op<'e>], extent: Extent<'e>) {
        let Some(offset) = self.offset(offsets) else {
            return;
        };
        let at = |width| {
            Some(Bytes {
                offset: offset.bytes.clone(),
                width,
            })
        };
        reference.bytes = match extent {
            Extent::Fixed(bytes) => at(Polynomial::from(bytes as i64)),
            Extent::Counted(bytes) => at(self.number(bytes)),
            // The first row is often given for the whole array.
            Extent::Row => offset
                .row
                .clone()
                .filter(|row| row.offset.as_constant().is_none()),
            Extent::Described | Extent::Whole => None,
        };
        // A callee may be given the end of an array, and nothing may be copied there.
        if matches!(extent, Extent::Fixed(_)) {
            reference
                .facts
                .extend(offset.facts.into_iter().filter(|fact| self.is_open(fact)));
        }
    }

    /// Whether the limits of the loops leave `fact` open. If they settle it, it is either known already or
    /// false, as where `m[0][i]` runs through the whole of `m`, and would then hide every dependence.
    fn is_open(&self, fact: &Polynomial) -> bool {
        let space = &self.space;
        let has_fixed_limits = |unknown: usize| {
            let level = space.variables[unknown]
                .scope
                .filter(|_| space.is_counter(unknown));
            let bounds = level.and_then(|level| space.levels[level].bounds.as_ref());
            bounds.is_some_and(|bounds| {
                bounds
                    .iter()
                    .flat_map(Polynomial::unknowns)
                    .all(|other| other == unknown)
            })
        };
        let at_first =
            fact.filter(|product| !product.iter().any(|&unknown| space.is_counter(unknown)));
        !fact.unknowns().all(has_fixed_limits)
            && at_first.as_constant().is_none_or(|room| room >= 0)
    }

    /// Each stated subscript of `effect` that has a constant range, with that.
    pub(super) fn ranges(&mut self, effect: Effect<'e>) -> Vec<(Polynomial, [i64; 2])> {
        let start = effect
            .address
            .map(|address| self.things.path(&self.outline, address, false).start);
        let place = start.and_then(|start| self.things.place(&self.outline, start, false));
        let pairs = place
            .iter()
            .flat_map(|place| place.subscripts.iter().zip(&place.ranges));
        let pairs: Vec<_> = pairs
            .filter_map(|(subscript, range)| subscript.zip(*range))
            .collect();
        pairs
            .into_iter()
            .map(|(subscript, range)| (self.number(subscript), range))
            .collect()
    }

    fn offset(&mut self, steps: &[Op<'e>]) -> Option<Offset> {
        let mut offset = Offset::default();
        // The conditions on the last index, which arithmetic on the pointer may yet move.
        let mut last = Vec::new();
        for step in steps {
            let mut ty = step.attribute("elem_type")?.held_type()?;
            for (position, index) in step.indices().into_iter().enumerate() {
                let index = index.map_or_else(|value| self.number(value), Polynomial::from);
                if position == 0 {
                    if !index.is_zero() {
                        last.clear();
                        offset.row = None;
                    }
                    offset.bytes = offset.bytes.plus(&self.size_of(ty)?.into(), &index)?;
                    continue;
                }
                offset.facts.append(&mut last);
                let start = offset.bytes.clone();
                if let Some((length, element)) = ty.array_parts() {
                    let width = self.size_of(ty)?.into();
                    // An array of one element or none at the end of a record is as long as its allocation.
                    offset.row = (length > 1).then(|| Bytes {
                        offset: start.clone(),
                        width,
                    });
                    last.extend(in_range(&index, 0, length - 1).filter(|_| length > 1));
                    (ty, offset.bytes) =
                        (element, start.plus(&self.size_of(element)?.into(), &index)?);
                } else {
                    let field = usize::try_from(index.as_constant()?).ok()?;
                    let key = (ty.to_raw().ptr as usize, Some(field));
                    let bytes = *self
                        .sizes
                        .entry(key)
                        .or_insert_with(|| ir::field_offset(step.editor(), ty, field));
                    (ty, offset.bytes) =
                        (*ty.fields().get(field)?, start.add(&(bytes as i64).into())?);
                    offset.row = None;
                }
            }
        }
        offset.facts.append(&mut last);
        Some(offset)
    }

    fn size_of(&mut self, ty: Type<'e>) -> Option<i64> {
        let key = (ty.to_raw().ptr as usize, None);
        (*self.sizes.entry(key).or_insert_with(|| ir::size_of(ty)))
            .try_into()
            .ok()
    }
}

/// What is not negative if `number` is in the range. A constant says nothing, even if it is not.
pub(super) fn in_range(
    number: &Polynomial,
    least: i64,
    most: i64,
) -> impl Iterator<Item = Polynomial> {
    let facts = [
        number.sub(&least.into()),
        Polynomial::from(most).sub(number),
    ];
    facts
        .into_iter()
        .flatten()
        .filter(|fact| fact.as_constant().is_none())
}
