//! The objects of a nest, and which operation uses which. No number is needed for that.

use super::outline::{Outline, Step};
use crate::acc::{Loop, Object, Origin, Place, StatedEffects};
use crate::analysis::dependence::LevelId;
use crate::analysis::effects::{self, Access};
use crate::analysis::objects::{self, base_of};
use crate::analysis::purity::{self, Callees, Source};
use crate::ir::{self, Llvm, Op, Symbols, TypeExt, Value};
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
enum Key<'e> {
    Stated(String),
    Base(Value<'e>),
    /// Whatever a pointer that is read from memory leads to.
    Loaded,
    Callee(Source),
}

/// All that one level, or the whole nest, may write.
#[derive(Default)]
struct Writes {
    things: BTreeSet<ThingId>,
    is_anywhere: bool,
}

#[derive(Default)]
pub(super) struct Things<'e> {
    pub all: Vec<Thing<'e>>,
    /// The effects of each operation, and whether those are all that it does.
    pub effects: HashMap<Op<'e>, (Vec<Effect<'e>>, bool)>,
    ids: HashMap<Key<'e>, ThingId>,
    /// By address and [`Place::is_indirect`], the place's number in the outline.
    places: HashMap<(Value<'e>, bool), usize>,
    /// The object that has places in what starts at each address. Nothing if there are several.
    stated_in: HashMap<Value<'e>, Option<ThingId>>,
    /// The step of each operation.
    positions: HashMap<Op<'e>, usize>,
    /// The operations that write each variable, in order. Nothing if its address is let out.
    assignments: HashMap<Value<'e>, Option<Vec<(usize, Op<'e>)>>>,
    writes: HashMap<Option<LevelId>, Writes>,
    changes: HashMap<(ThingId, Option<LevelId>), bool>,
}

impl<'e> Things<'e> {
    pub fn of(outline: &Outline<'e>, callees: &mut Callees<'e>, symbols: &Symbols<'e>) -> Self {
        let mut things = Self::default();
        for index in 0..outline.places.len() {
            things.add_place(outline, index, symbols);
        }
        let step_op = |(position, step): (usize, &Step<'e>)| match *step {
            Step::Op(op) => Some((op, position)),
            _ => None,
        };
        let ops: Vec<(Op<'e>, usize)> = outline
            .steps
            .iter()
            .enumerate()
            .filter_map(step_op)
            .collect();
        things.positions = ops.iter().copied().collect();
        let mut finder = Finder {
            things,
            outline,
            callees,
            symbols,
        };
        for (op, _) in ops {
            let (effects, is_all) = finder.effects_of(op);
            let level = outline.sites[&op.block()].level;
            for around in outline.outwards(level).map(Some).chain([None]) {
                let writes = finder.things.writes.entry(around).or_default();
                writes.is_anywhere |= !is_all;
                (writes.things).extend(
                    effects
                        .iter()
                        .filter(|effect| effect.how.may_write())
                        .map(|effect| effect.thing),
                );
            }
            finder.things.effects.insert(op, (effects, is_all));
        }
        finder.things
    }

    fn add_place(&mut self, outline: &Outline<'e>, index: usize, symbols: &Symbols<'e>) {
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

    fn intern(&mut self, key: Key<'e>, make: impl FnOnce() -> Thing<'e>) -> ThingId {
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
                own.is_scalar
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
    fn new(object: Object) -> Self {
        Self {
            object,
            base: None,
            home: None,
            is_scalar: false,
            is_several: false,
            is_callees: false,
        }
    }

    fn start_at(&mut self, base: Value<'e>, outline: &Outline<'e>) {
        self.base = Some(base);
        self.is_scalar = objects::is_scalar_variable(base);
        if objects::is_storage(base) || base.definition().is_some_and(purity::is_allocation) {
            let owner = base.users().into_iter().find_map(Loop::of);
            let levels = owner.and_then(|found| outline.loops.get(&found.0)?.clone().next());
            self.home = levels.or(outline.level_of(base));
        }
    }
}

struct Finder<'a, 'e> {
    things: Things<'e>,
    outline: &'a Outline<'e>,
    callees: &'a mut Callees<'e>,
    symbols: &'a Symbols<'e>,
}

impl<'e> Finder<'_, 'e> {
    fn effects_of(&mut self, op: Op<'e>) -> (Vec<Effect<'e>>, bool) {
        if let Some(uses) = effects::of(op) {
            let extent = match (effects::load_or_store(op), op.llvm()) {
                (Some((_, ty)), _) => Extent::Fixed(ir::size_of(ty)),
                (_, Some(kind)) if kind.fills_memory() => Extent::Counted(op.operand(2)),
                _ => Extent::Whole,
            };
            let mut effects: Vec<_> = uses
                .into_iter()
                .map(|(address, how)| self.at(address, how, extent))
                .collect();
            // A copy reads first.
            effects.sort_by_key(|effect| effect.how != Access::Read);
            return (effects, true);
        }
        let summary = op
            .is(Llvm::Call)
            .then(|| self.callees.summary(op, self.symbols))
            .flatten();
        let Some(summary) = summary else {
            let pointers = op
                .operands()
                .into_iter()
                .filter(|operand| operand.ty().is_pointer());
            return (
                pointers
                    .map(|address| self.at(address, Access::Call, Extent::Whole))
                    .collect(),
                false,
            );
        };
        let is_stated = self.symbols.referenced(op, "callee").is_some_and(|callee| {
            StatedEffects::of(callee).is_some() && callee.body().entry().is_none()
        });
        let (arguments, mut effects) = (op.operands(), Vec::new());
        for (source, usage) in summary.iter() {
            let how = if usage.writes {
                Access::Call
            } else {
                Access::Read
            };
            let (&Source::Argument(index) | &Source::BehindArgument(index)) = source else {
                effects.push(self.reached(source, how));
                continue;
            };
            let Some(&address) = arguments
                .get(index)
                .filter(|address| address.ty().is_pointer())
            else {
                return (effects, false);
            };
            let base = base_of(address);
            let is_plain = || {
                let is_number =
                    crate::acc::Clause::defining(base).is_some_and(|clause| clause.is_scalar());
                !purity::holds_pointers(base)
                    || is_stated && (is_number || self.things.stated_in.contains_key(&base))
            };
            match self.things.place(self.outline, address, true) {
                _ if base.defined_by(Llvm::Zero).is_some() => {}
                _ if *source == Source::Argument(index) => effects.push(self.at(
                    address,
                    how,
                    usage.bytes.map_or(Extent::Row, Extent::Fixed),
                )),
                Some(place) => effects.push(Effect {
                    thing: self.things.ids[&Key::Stated(place.object.key.clone())],
                    address: Some(address),
                    how,
                    extent: Extent::Described,
                }),
                None if is_plain() || self.is_constant(base) => {}
                None => effects.push(self.reached(&Source::Anywhere, how)),
            }
        }
        (effects, true)
    }

    fn is_constant(&self, base: Value<'e>) -> bool {
        base.defined_by(Llvm::AddressOf).is_some()
            && objects::variable_global(base, self.symbols).is_none()
    }

    /// What a callee does to memory that it is not given.
    fn reached(&mut self, source: &Source, how: Access) -> Effect<'e> {
        let (origin, symbol) = match source {
            Source::Global(symbol) => (Origin::Static, Some(symbol)),
            Source::BehindGlobal(symbol) => (Origin::Pointer, Some(symbol)),
            Source::AnyGlobal => (Origin::Pointer, None),
            _ => (Origin::Unknown, None),
        };
        let thing = self.things.intern(Key::Callee(source.clone()), || {
            let mut object = Object::new("", origin);
            object.symbol = symbol.cloned();
            Thing {
                is_several: true,
                is_callees: true,
                ..Thing::new(object)
            }
        });
        Effect {
            thing,
            address: None,
            how,
            extent: Extent::Whole,
        }
    }

    fn at(&mut self, address: Value<'e>, how: Access, extent: Extent<'e>) -> Effect<'e> {
        let thing = self.thing_at(address);
        self.study_variable(address);
        Effect {
            thing,
            address: Some(address),
            how,
            extent,
        }
    }

    fn thing_at(&mut self, address: Value<'e>) -> ThingId {
        let start = self.things.path(self.outline, address, false).start;
        let things = &mut self.things;
        if let Some(place) = things.place(self.outline, start, false) {
            return things.ids[&Key::Stated(place.object.key.clone())];
        }
        match things.stated_in.get(&start).copied() {
            Some(Some(stated)) => stated,
            None if start.defined_by(Llvm::Load).is_some()
                && self.outline.sites.contains_key(&start.block()) =>
            {
                things.intern(Key::Loaded, || Thing {
                    is_several: true,
                    ..Thing::new(Object::new("", Origin::Pointer))
                })
            }
            stated => things.intern(Key::Base(start), || {
                let mut thing = Thing::new(objects::of_base(start, self.symbols));
                thing.start_at(start, self.outline);
                if stated.is_some() {
                    thing.object.origin = Origin::Unknown;
                } else if start.definition().is_some_and(purity::is_allocation) {
                    thing.object.origin = Origin::Local;
                }
                thing
            }),
        }
    }

    /// Lists the writes to the variable at `address`, if it is a scalar.
    fn study_variable(&mut self, address: Value<'e>) {
        if self.things.assignments.contains_key(&address) || !objects::is_scalar_variable(address) {
            return;
        }
        let mut writes = Some(Vec::new());
        for (op, how) in effects::accesses(address) {
            let is_read_by_call = how == Access::Call
                && self
                    .callees
                    .summary(op, self.symbols)
                    .is_some_and(|summary| {
                        let is_written = |index| {
                            summary
                                .get(&Source::Argument(index))
                                .is_some_and(|usage| usage.writes)
                        };
                        let mut arguments = op.operands().into_iter().enumerate();
                        !arguments.any(|(index, argument)| {
                            base_of(argument) == address && is_written(index)
                        })
                    });
            match (&mut writes, self.things.positions.get(&op)) {
                _ if how == Access::Escape && op.acc().is_none() => writes = None,
                // A reduction takes effect when its loop ends.
                (Some(writes), _) if how == Access::Reduce => {
                    let loops = op
                        .result()
                        .users()
                        .into_iter()
                        .filter(|user| user.acc().is_some());
                    writes.extend(
                        loops.filter_map(|user| Some((*self.things.positions.get(&user)?, op))),
                    );
                }
                (Some(writes), Some(&position)) if how.may_write() && !is_read_by_call => {
                    writes.push((position, op))
                }
                _ => {}
            }
        }
        writes
            .iter_mut()
            .for_each(|writes| writes.sort_by_key(|&(position, _)| position));
        self.things.assignments.insert(address, writes);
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
