//! Arrays that each iteration of a parallel loop overwrites before it reads them.
//!
//! ```fortran
//! !$acc parallel loop
//! do i = 1, n
//!   w(:) = a(:, i)
//!   r(i) = sum(w)
//! end do
//! ```
//!
//! Such an array gets a `private` clause, listed or not. If what the loop leaves in it may be read, the
//! last iteration's copy starts as the original and is copied back, which gives the serial result.

use super::extent::Extent;
use crate::Result;
use crate::acc::{Acc, Clause, Dimension, Group, Loop, NewClause, PRIVATE_STACK_BYTES, RecipeKind};
use crate::analysis::effects::{self, Access};
use crate::analysis::nest::{Nest, Thing};
use crate::analysis::objects;
use crate::analysis::purity::Callees;
use crate::emit::Emitter;
use crate::ir::{AttributeExt, Builder, Compare, Llvm, Op, Symbols, Value};
use std::collections::HashMap;

/// A copy is made of words, which is all the alignment that it has.
const WORD: i64 = 8;

pub(super) struct WorkArray<'e> {
    pub base: Value<'e>,
    /// What the loop leaves in it is needed.
    pub keeps_last: bool,
    name: Option<String>,
    extent: Extent<'e>,
}

impl<'e> WorkArray<'e> {
    /// `thing`, if `found` can be given a copy of it.
    pub fn of(thing: &Thing<'e>, extent: Extent<'e>, found: Loop<'e>) -> Option<Self> {
        let is_outside =
            |base: &Value<'e>| !base.is_defined_in(found.0) && !found.0.operands().contains(base);
        let base = thing
            .base
            .filter(|base| !thing.object.is_strided && is_outside(base))?;
        let mut uses = effects::accesses(base).into_iter();
        let is_let_out = uses.any(|(op, how)| how == Access::Escape && op.is_inside(found.0));
        (!is_let_out).then(|| Self {
            base,
            keeps_last: true,
            name: thing.object.name.clone(),
            extent,
        })
    }

    /// Whether it is a local variable that nothing but `found` reads or writes.
    pub fn is_only_for(&self, found: Loop<'e>) -> bool {
        uses_of_local(self.base)
            .is_some_and(|uses| uses.iter().all(|(_, op, _)| op.is_inside(found.0)))
    }

    pub fn fixed_bytes(&self) -> Option<u64> {
        match self.extent {
            Extent::Fixed(bytes) => Some(bytes),
            Extent::Allocation(_) | Extent::Array(_) => None,
        }
    }

    /// Whether every thread of a GPU can be expected to have room for one. If not, the loops inside are
    /// the better ones to share out.
    pub fn is_modest(&self) -> bool {
        (self.fixed_bytes()).map_or(self.extent.open_dimensions() == 1, |bytes| {
            bytes <= PRIVATE_STACK_BYTES
        })
    }

    /// Gives `found` its own copy in the place of `original`, and returns the copy's address.
    fn privatise(
        &self,
        found: Loop<'e>,
        original: Value<'e>,
        emitter: &mut Emitter<'e>,
    ) -> Result<Value<'e>> {
        let b = Builder::before(found.0);
        let mut data = NewClause {
            name: self.name.clone(),
            ..NewClause::whole(b.null(), b.int(64))
        };
        let [[_, end], [low, high]] = self.extent.spans(&b)?;
        match self
            .fixed_bytes()
            .filter(|&bytes| bytes <= PRIVATE_STACK_BYTES)
        {
            Some(bytes) => data.ty = b.array(data.ty, bytes.div_ceil(WORD as u64) as usize),
            None => {
                let (zero, stride) = (b.i64(0), b.i64(WORD));
                let upper = b.udiv(end, stride);
                let extent = b.add(upper, b.i64(1));
                data.bounds.push(
                    Dimension {
                        lower: zero,
                        upper,
                        extent,
                        stride,
                        start: zero,
                    }
                    .build(&b),
                );
            }
        }
        let clause = data.build(&b, Acc::Private);
        emitter.give_recipe(clause, RecipeKind::Private)?;
        found.directive().push(Group::Private, clause.result());
        let copy = clause.result();
        original.replace_uses_where(copy, |user| user.is_inside(found.0));
        for (op, _) in effects::accesses(copy) {
            op.remove_attribute("arg_attrs");
            if op.attribute("alignment").and_then(|bytes| bytes.integer()) > Some(WORD) {
                op.set_attribute("alignment", b.integer(b.int(64), WORD));
            }
        }
        if !self.keeps_last {
            [end, low, high]
                .into_iter()
                .filter_map(Value::definition)
                .for_each(Op::erase_if_dead);
            return Ok(copy);
        }

        let body = found.0.body();
        let ends: Vec<_> = body
            .blocks()
            .into_iter()
            .filter_map(|block| block.terminator())
            .collect();
        let start = Builder::at_start(body.entry_or_new());
        let mut is_last = start.bool(true);
        for (dimension, index) in body.entry_or_new().arguments().into_iter().enumerate() {
            let limits @ [first, _, step] = found.limits(dimension);
            let before = b.sub(found.trip_count(&b, dimension, limits), b.i64(1));
            let last = b.add(b.to_i64(first), b.mul(before, b.to_i64(step)));
            is_last = start.binary(
                Llvm::And,
                is_last,
                start.compare(start.to_i64(index), Compare::Equal, last),
            );
        }
        let copy_if_last = |b: &Builder<'e>, to, from| {
            b.guard(Some(is_last), |b| {
                b.copy_bytes(b.offset(to, low), b.offset(from, low), b.sub(high, low));
                Ok(())
            })
        };
        copy_if_last(&start, copy, original)?;
        for end in ends.into_iter().filter(|end| end.is(Acc::Yield)) {
            copy_if_last(&Builder::before(end), original, copy)?;
        }
        Ok(copy)
    }
}

/// Gives each loop its work arrays. A loop comes before those that it holds.
pub(super) fn privatise<'e>(
    arrays: &[(Loop<'e>, WorkArray<'e>)],
    emitter: &mut Emitter<'e>,
) -> Result {
    let mut copies: HashMap<(Op<'e>, Value<'e>), Value<'e>> = HashMap::new();
    for (found, array) in arrays {
        let outer = found
            .0
            .ancestors()
            .find_map(|outer| copies.get(&(outer, array.base)).copied());
        let copy = array.privatise(*found, outer.unwrap_or(array.base), emitter)?;
        copies.insert((found.0, array.base), copy);
    }
    Ok(())
}

/// Which loops overwrite which arrays before they read them.
#[derive(Default)]
pub(super) struct Overwrites<'e>(HashMap<(Op<'e>, Value<'e>), bool>);

impl<'e> Overwrites<'e> {
    /// Whether anything but `found` may read what that leaves in the array at `base`.
    pub fn is_needed_after(
        &mut self,
        base: Value<'e>,
        found: Loop<'e>,
        callees: &mut Callees<'e>,
        symbols: &Symbols<'e>,
    ) -> bool {
        uses_of_local(base).is_none_or(|uses| {
            uses.into_iter().any(|(name, op, how)| {
                let loops = op.ancestors().filter_map(Loop::of);
                let mut others = loops.take_while(|other| !found.0.is_inside(other.0));
                how != Access::Write
                    && !op.is_inside(found.0)
                    && (how == Access::Escape
                        || !others.any(|other| self.overwrites(other, name, callees, symbols)))
            })
        })
    }

    fn overwrites(
        &mut self,
        found: Loop<'e>,
        base: Value<'e>,
        callees: &mut Callees<'e>,
        symbols: &Symbols<'e>,
    ) -> bool {
        *self.0.entry((found.0, base)).or_insert_with(|| {
            let mut nest = Nest::of(found.0, callees, symbols);
            let is_on_it =
                |&id: &usize| nest.touches[id].address().map(objects::base_of) == Some(base);
            let uses: Vec<_> = (0..nest.touches.len()).filter(is_on_it).collect();
            nest.knows(found) && nest.scratch(&uses, found, None).is_some()
        })
    }
}

/// Every access to the variable at `base`, on the host or under a clause, with the address that it starts
/// from. Nothing if other functions may use the variable.
fn uses_of_local(base: Value<'_>) -> Option<Vec<(Value<'_>, Op<'_>, Access)>> {
    let mapping = Clause::defining(base).filter(|clause| !clause.is_privatising());
    let variable = mapping.map_or(base, Clause::host_variable);
    let (mut names, mut uses) = (vec![variable], Vec::new());
    while let Some(name) = names.pop() {
        for (op, how) in effects::accesses(name) {
            match Clause::of(op) {
                Some(clause) if !clause.is_privatising() => names.push(clause.result()),
                None if op.acc().is_some_and(|kind| !kind.is_atomic()) => {}
                _ => uses.push((name, op, how)),
            }
        }
    }
    // These have a value from elsewhere, or give theirs to another.
    let is_tied = [Acc::Reduction, Acc::FirstPrivate]
        .iter()
        .any(|kind| variable.defined_by(kind).is_some());
    (objects::is_storage(variable) && !is_tied).then_some(uses)
}
