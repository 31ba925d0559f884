//! The objects of a nest, what its variables are sure to hold, and what each level may write.

use super::outline::Outline;
use crate::acc::{Loop, Object, Origin, Place};
use crate::analysis::dependence::LevelId;
use crate::analysis::effects::{self, Access};
use crate::analysis::objects::{self, base_of};
use crate::analysis::purity::{self, Source};
use crate::ir::{Llvm, Op, Symbols, Value};
use std::collections::{BTreeSet, HashMap};

/// An object, by its place in [`Things::all`].
pub type ThingId = usize;

/// An object, as one nest has it.
pub struct Thing<'e> {
    pub object: Object,
    /// The address that all of it is reached from, if there is one.
    pub base: Option<Value<'e>>,
    /// The level whose iterations each have their own.
    pub home: Option<LevelId>,
    /// It is a variable that holds one number or pointer.
    pub is_scalar: bool,
    /// It stands for the targets of several pointers, or for whatever a callee reaches.
    pub is_several: bool,
    /// Its symbol is how a callee reaches it. With none, the callee may use any global.
    pub is_callees: bool,
}

impl Thing<'_> {
    /// Whether it is a scalar that is no element of any array, as an argument may be.
    pub fn is_whole_scalar(&self) -> bool {
        self.is_scalar
            && matches!(self.object.origin, Origin::Local | Origin::Static)
            && self.object.storage.is_none()
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        let names = |callees: &Self, own: &Self| {
            let (named, symbol) = (&callees.object.symbol, &own.object.symbol);
            callees.is_callees && symbol.is_some() && (named.is_none() || named == symbol)
        };
        objects::may_overlap(&self.object, &other.object)
            || names(self, other)
            || names(other, self)
    }
}

/// How many bytes an effect covers from its address.
#[derive(Clone, Copy)]
pub(super) enum Extent<'e> {
    Fixed(u64),
    Counted(Value<'e>),
    /// The row or the stated place that the address is in.
    Row,
    /// What a descriptor there leads to.
    Described,
    Whole,
}

/// One use of memory.
#[derive(Clone, Copy)]
pub(super) struct Effect<'e> {
    pub thing: ThingId,
    pub address: Option<Value<'e>>,
    pub how: Access,
    pub extent: Extent<'e>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key<'e> {
    Stated(String),
    Base(Value<'e>),
    /// Whatever a pointer that is read from memory leads to.
    Loaded,
    Callee(Source),
}

/// All that one level, or the whole nest, may write.
#[derive(Default)]
pub(super) struct Writes {
    pub things: BTreeSet<ThingId>,
    pub is_anywhere: bool,
}

#[derive(Default)]
pub(super) struct Things<'e> {
    pub all: Vec<Thing<'e>>,
    /// The effects of each operation, and whether those are all that it does.
    pub effects: HashMap<Op<'e>, (Vec<Effect<'e>>, bool)>,
    pub ids: HashMap<Key<'e>, ThingId>,
    /// By address and [`Place::is_indirect`], the place's number in the outline.
    places: HashMap<(Value<'e>, bool), usize>,
    /// The object that has places in what starts at each address. Nothing if there are several.
    pub stated_in: HashMap<Value<'e>, Option<ThingId>>,
    /// The step of each operation.
    pub positions: HashMap<Op<'e>, usize>,
    /// The operations that write each variable, in order. Nothing if its address is let out.
    pub assignments: HashMap<Value<'e>, Option<Vec<(usize, Op<'e>)>>>,
    pub writes: HashMap<Option<LevelId>, Writes>,
    changes: HashMap<(ThingId, Option<LevelId>), bool>,
}

impl<'e> Things<'e> {
    pub fn add_place(&mut self, outline: &Outline<'e>, index: usize, symbols: &Symbols<'e>) {
        let place = &outline.places[index];
        let known = |index: usize| outline.places[index].subscripts.iter().flatten().count();
        let chosen = self
            .places
            .entry((place.address, place.is_indirect))
            .or_insert(index);
        if known(index) < known(*chosen) {
            *chosen = index;
        }
        let base = Some(base_of(place.address)).filter(|_| !place.is_indirect);
        let id = self.intern(Key::Stated(place.object.key.clone()), || {
            Thing::new(place.object.clone())
        });
        self.all[id].is_several |= place.selectors > 0;
        let Some(base) = base else {
            return;
        };
        let is_new = !self.stated_in.contains_key(&base);
        let holder = self.stated_in.entry(base).or_insert(Some(id));
        *holder = holder.filter(|&other| other == id);
        let thing = &mut self.all[id];
        if thing.base.is_none() && is_new && !thing.is_several {
            thing.start_at(base, outline);
            if thing.object.symbol.is_none() && thing.object.origin == Origin::Static {
                thing.object.symbol = objects::of_base(base, symbols).symbol;
            }
        } else if thing.base != Some(base) {
            // Its places are reached in several ways, so none says what the others are.
            (thing.home, thing.is_scalar) = (None, false);
        }
    }

    pub fn intern(&mut self, key: Key<'e>, make: impl FnOnce() -> Thing<'e>) -> ThingId {
        *self.ids.entry(key).or_insert_with(|| {
            self.all.push(make());
            self.all.len() - 1
        })
    }

    /// What is stated of `address`, or of the descriptor there.
    pub fn place<'o>(
        &self,
        outline: &'o Outline<'e>,
        address: Value<'e>,
        is_indirect: bool,
    ) -> Option<&'o Place<'e>> {
        self.places
            .get(&(address, is_indirect))
            .map(|&index| &outline.places[index])
    }

    /// The value that `load` is sure to get, from the last store to a variable.
    pub fn stored_value(&self, outline: &Outline<'e>, load: Op<'e>) -> Option<Value<'e>> {
        let variable = load.operand(0);
        let (writes, &at) = (
            self.assignments.get(&variable)?.as_ref()?,
            self.positions.get(&load)?,
        );
        let next = writes.partition_point(|&(position, _)| position < at);
        let (before, store) = writes[next.checked_sub(1)?];
        let level = outline.sites[&load.block()].level;
        // A later write comes first too, by way of any level that the store is not in.
        let repeated = outline
            .outwards(level)
            .map(|level| &outline.frames[level].steps);
        let repeated = repeated.take_while(|steps| !steps.contains(&before)).last();
        let is_overtaken = repeated
            .zip(writes.get(next))
            .is_some_and(|(steps, (later, _))| steps.contains(later));
        let object = &self.all[self.of_variable(variable)?].object;
        // Other names are ruled out only for one loop at a time.
        let is_safe =
            object.origin == Origin::Unique && object.symbol.is_none() && object.storage.is_none()
                || outline.sites[&store.block()].level == level && level.is_some();
        let is_whole = effects::load_or_store(store) == Some((variable, load.result().ty()));
        let is_sure = is_whole
            && is_safe
            && !is_overtaken
            && !outline.is_tangled
            && !effects::is_ordered(load);
        (is_sure && outline.dominance.comes_first(store, load)).then(|| store.operand(0))
    }

    fn of_variable(&self, base: Value<'e>) -> Option<ThingId> {
        (self.stated_in.get(&base).copied())
            .unwrap_or_else(|| self.ids.get(&Key::Base(base)).copied())
    }

    /// Whether `thing` may be written while `level` runs, or with none, anywhere in the nest.
    pub fn may_change(&mut self, thing: ThingId, level: Option<LevelId>) -> bool {
        let (all, assignments) = (&self.all, &self.assignments);
        let writes = self.writes.get(&level);
        *self.changes.entry((thing, level)).or_insert_with(|| {
            let own = &all[thing];
            let is_kept = own.object.origin == Origin::Unique
                && own.object.symbol.is_none()
                && own
                    .base
                    .is_some_and(|base| assignments.get(&base).is_some_and(Option::is_some));
            // An array that holds a scalar variable is for the loop that writes it to rule out.
            let is_array = |other: &Thing<'e>| {
                own.is_whole_scalar()
                    && !other.is_scalar
                    && other.object.origin != Origin::Unknown
                    && !other.is_callees
                    && other.object.storage.is_none()
            };
            let reaches = |&other: &ThingId| {
                other == thing || own.may_overlap(&all[other]) && !is_array(&all[other])
            };
            writes.is_some_and(|writes| {
                writes.is_anywhere && !is_kept || writes.things.iter().any(reaches)
            })
        })
    }
}

impl<'e> Thing<'e> {
    pub(super) fn new(object: Object) -> Self {
        Self {
            object,
            base: None,
            home: None,
            is_scalar: false,
            is_several: false,
            is_callees: false,
        }
    }

    pub(super) fn start_at(&mut self, base: Value<'e>, outline: &Outline<'e>) {
        self.base = Some(base);
        self.is_scalar = objects::is_scalar_variable(base);
        if objects::is_storage(base) || base.definition().is_some_and(purity::is_allocation) {
            let owner = base.users().into_iter().find_map(Loop::of);
            let levels = owner.and_then(|found| outline.loops.get(&found.0)?.clone().next());
            self.home = levels.or(outline.level_of(base));
        }
    }
}

/// How an address is computed.
pub(super) struct Path<'e> {
    pub start: Value<'e>,
    /// The `llvm.getelementptr` operations from there, first to last.
    pub offsets: Vec<Op<'e>>,
}

impl<'e> Things<'e> {
    /// Follows `address` back through offsets and variables, as far as a stated place, or `to_base`.
    pub fn path(&self, outline: &Outline<'e>, mut address: Value<'e>, to_base: bool) -> Path<'e> {
        let mut offsets = Vec::new();
        while to_base || !self.places.contains_key(&(address, false)) {
            let Some(op) = address.definition() else {
                break;
            };
            let stored = || op.is(Llvm::Load).then(|| self.stored_value(outline, op))?;
            if op.is(Llvm::GetElementPtr) {
                offsets.push(op);
            }
            match op
                .is(Llvm::GetElementPtr)
                .then(|| op.operand(0))
                .or_else(stored)
            {
                Some(earlier) => address = earlier,
                None => break,
            }
        }
        offsets.reverse();
        Path {
            start: address,
            offsets,
        }
    }
}
