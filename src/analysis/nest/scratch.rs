//! Arrays that each iteration of a loop overwrites before it reads them.
//!
//! This finds which writes are sure to come before which reads, and
//! [`is_covered`](dependence::is_covered) whether they hold all that is read. It works on the bytes from
//! the array's start and not on stated subscripts, so that a `memset` can cover a subscripted read.

use super::addresses::in_range;
use super::{Nest, Touch, TouchId};
use crate::acc::Loop;
use crate::analysis::dependence::{self, Bytes, Earlier, LevelId, Reference};
use crate::analysis::effects::{self, Access};
use crate::analysis::objects::base_of;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Llvm, Value};

/// An object with more pairs of a read and a write than this is not taken for scratch space.
const MOST_PAIRS: usize = 250_000;

/// A declared extent below this is believed only if the subscripts are proved to keep to it.
const SHORTEST_TRUE_EXTENT: i64 = 3;

/// The size of an array with no gaps: some bytes, times the length of each dimension, innermost first.
pub struct Shape<'e> {
    pub bytes: u64,
    pub lengths: Vec<Value<'e>>,
}

/// An array that each iteration of a loop writes before it reads.
#[derive(Clone)]
pub struct Scratch<'e> {
    /// The address that all its uses are offsets from.
    pub base: Value<'e>,

    /// Each iteration writes the same part, so what the last leaves is what the loop leaves.
    pub is_uniform: bool,
}

impl<'e> Nest<'e> {
    /// The object of `group` as scratch space, if each iteration of `found` reads only what it has
    /// written there, and where it writes does not depend on the iteration.
    pub fn scratch(
        &mut self,
        group: &[TouchId],
        found: Loop<'e>,
        shape: Option<Shape<'e>>,
    ) -> Option<Scratch<'e>> {
        let levels = self.levels(found);
        let mut sizes = Vec::new();
        if let Some(Shape { bytes, lengths }) = shape {
            sizes.push(Polynomial::from(bytes as i64));
            for length in lengths {
                sizes.push(sizes.last()?.mul(&self.reader.number(length))?);
            }
        }
        let (mut base, mut flat) = (None, Vec::new());
        for &id in group {
            let Touch { op, effect, .. } = self.touches[id];
            let (start, mut reference) = self.reader.flatten(effect)?;
            let is_plain =
                !effects::is_ordered(op) && self.reader.things.effects[&op].1 && op.acc().is_none();
            (is_plain && *base.get_or_insert(start) == start && base_of(effect.address?) == start)
                .then_some(())?;
            reference.level = self.touches[id].reference.level;
            reference
                .facts
                .extend(self.touches[id].reference.facts.iter().cloned());
            for (subscript, [least, most]) in self.reader.ranges(effect) {
                let facts: Vec<_> = in_range(&subscript, least, most).collect();
                // Old programs declare a dummy as `w(1)`, whatever its length.
                let is_true = most - least + 1 >= SHORTEST_TRUE_EXTENT
                    || facts
                        .iter()
                        .all(|fact| self.reader.space.implies(&reference, fact));
                is_true.then(|| reference.facts.extend(facts))?;
            }
            match &reference.bytes {
                Some(bytes) if effects::load_or_store(op).is_some() => reference
                    .facts
                    .extend(in_bounds(bytes, &sizes).into_iter().flatten()),
                Some(_) => {}
                None => {
                    reference.bytes = Some(Bytes {
                        offset: 0.into(),
                        width: sizes.last()?.clone(),
                    })
                }
            }
            flat.push((id, reference));
        }
        let space = &self.reader.space;
        let (writes, reads): (Vec<_>, Vec<_>) = flat
            .iter()
            .partition(|(id, _)| self.touches[*id].how() == Access::Write);
        let is_local = |number: &Polynomial| self.is_local(number, found);
        let is_in_place = |(_, write): &&(TouchId, Reference)| write.position().all(is_local);
        if self.reader.outline.is_tangled
            || reads.len() * writes.len() > MOST_PAIRS
            || reads.is_empty()
            || !writes.iter().any(is_in_place)
        {
            return None;
        }
        let innermost = levels.end - 1;
        let is_covered = |(id, read): &&(TouchId, Reference)| {
            let earlier = writes.iter().flat_map(|(write, reference)| {
                self.orders([*write, *id], innermost)
                    .map(move |(shared, is_in_past)| Earlier {
                        write: reference,
                        shared,
                        is_in_past,
                    })
            });
            dependence::is_covered(space, read, earlier)
        };
        let is_uniform = |write @ (id, reference): &&(TouchId, Reference)| {
            let inner = space
                .outwards(reference.level)
                .take_while(|&level| level > innermost);
            let mut bounds = inner.map(|level| space.levels[level].bounds.as_ref());
            let width = reference.bytes.as_ref().map(|bytes| &bytes.width);
            is_in_place(write)
                && width.is_some_and(is_local)
                && self.always_runs(*id, levels.start)
                && bounds.all(|bounds| bounds.is_some_and(|bounds| bounds.iter().all(is_local)))
        };
        let (uniform, others): (Vec<_>, Vec<_>) = writes.iter().copied().partition(is_uniform);
        let is_within_uniform = |(_, other): &(TouchId, Reference)| {
            dependence::is_covered(
                space,
                other,
                uniform.iter().map(|(_, write)| Earlier {
                    write,
                    shared: Some(innermost),
                    is_in_past: false,
                }),
            )
        };
        reads.iter().all(is_covered).then(|| Scratch {
            base: base.expect("it has a read"),

            is_uniform: others.into_iter().all(is_within_uniform),
        })
    }

    /// Whether iterations of `found` write a part of the object of `group` that is the same for all, and
    /// then read there. That is how scratch space is used, even where it cannot be proved.
    pub fn looks_like_scratch(&self, group: &[TouchId], found: Loop<'e>) -> bool {
        let is_in_place = |&id: &TouchId| {
            let Touch { op, reference, .. } = &self.touches[id];
            let is_seen = op.is(Llvm::Call)
                && self.reader.things.effects[op].1
                && self.touches[id].how().may_write();
            (reference.bytes.is_some() || is_seen)
                && !effects::is_ordered(*op)
                && reference
                    .position()
                    .all(|number| self.is_local(number, found))
        };
        let in_place: Vec<TouchId> = group.iter().copied().filter(is_in_place).collect();
        // Any number of iterations may set a flag.
        let constants = in_place
            .iter()
            .map(|&id| &self.touches[id])
            .filter(|touch| touch.how().may_write());
        let mut constants: Vec<_> = constants
            .map(|touch| {
                touch
                    .op
                    .is(Llvm::Store)
                    .then(|| touch.op.operand(0).constant())
                    .flatten()
            })
            .collect();
        constants.dedup();
        let is_then_read = |write: TouchId, read: TouchId| {
            write < read && self.touches[read].how() == Access::Read
        };
        let mut searches = self
            .levels(found)
            .map(|level| self.search(&in_place, level, is_then_read));
        !matches!(constants[..], [Some(_)]) && searches.any(|search| matches!(search, Ok(Some(_))))
    }

    /// Whether one iteration of `found` alone makes some write in `group`, as where the first sets it up.
    pub fn is_set_once(&self, group: &[TouchId], found: Loop<'e>) -> bool {
        let mut writes = group
            .iter()
            .filter(|&&id| self.touches[id].how().may_write());
        writes.any(|&id| !self.may_be_carried(&[id], found))
    }

    /// Whether `number` takes the same values in each iteration of `found`.
    fn is_local(&self, number: &Polynomial, found: Loop<'e>) -> bool {
        let (space, levels) = (&self.reader.space, self.levels(found));
        let is_inner = |unknown| {
            space.is_counter(unknown) && space.variables[unknown].scope >= Some(levels.end)
        };
        number
            .unknowns()
            .all(|unknown| !space.varies(unknown, levels.start) || is_inner(unknown))
    }

    /// The ways in which `write` is sure to come before `read` in one iteration of `outermost`, each as
    /// [`Earlier`] has it.
    fn orders(
        &self,
        [write, read]: [TouchId; 2],
        outermost: LevelId,
    ) -> impl Iterator<Item = (Option<LevelId>, bool)> {
        let (outline, space) = (&self.reader.outline, &self.reader.space);
        let [from, to] = [write, read].map(|id| &self.touches[id]);
        let common = space.common(from.reference.level, to.reference.level);
        let own = space
            .outwards(from.reference.level)
            .take_while(|&level| Some(level) != common)
            .last();
        let start = own.map_or(from.op, |level| outline.frames[level].start());
        let is_complete = own.is_none_or(|level| self.always_runs(write, level));
        let now =
            (is_complete && !from.op.is(Llvm::Call) && outline.dominance.comes_first(start, to.op))
                .then_some((common, false));
        let repeated = space
            .outwards(common)
            .take_while(move |&level| level > outermost && self.always_runs(write, level));
        now.into_iter()
            .chain(repeated.map(|level| (space.levels[level].parent, true)))
    }
}

/// What is not negative if `bytes` lie in an array whose rows, planes and whole have these `sizes`.
fn in_bounds(bytes: &Bytes, sizes: &[Polynomial]) -> Option<Vec<Polynomial>> {
    let (mut rest, mut size, mut facts) = (bytes.offset.clone(), sizes.last()?, Vec::new());
    for row in sizes
        .iter()
        .rev()
        .skip(1)
        .take_while(|row| row.as_constant().is_none())
    {
        let (index, inner) = rest.divide(row)?;
        facts.extend([size.divide(row)?.0.above(&index)?, index]);
        (rest, size) = (inner, row);
    }
    // A product that is left is a row that was not recognised.
    let is_in_row = facts.is_empty() || rest.terms().all(|(product, _)| product.len() < 2);
    facts.extend([size.sub(&rest)?.sub(&bytes.width)?, rest]);
    is_in_row.then_some(facts)
}
