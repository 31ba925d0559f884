//! Traces the addresses and descriptors of one FIR procedure back to their variables.
//!
//! Storage that a loop's body declares is a new one in each iteration, so its path starts with the
//! indices of those loops. The target of a pointer is an object of its own, whose path starts with
//! whatever chose the pointer.

use super::objects;
use super::part::{Part, Subscript};
use super::pointers::{Assignments, indices_around};
use super::subscripts::{Number, lower_bounds};
use crate::fir::{self, Declare, FirType, Flag, Trait};
use acclower::acc::{Object, Origin};
use acclower::ir::{AttributeExt, Builder, Dominance, Op, Type, TypeExt, Value};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// On a conversion: it passes an element as an array, which stands for all that follow it.
const SEQUENCE: &str = "acclower.sequence";

/// Notes such conversions in HLFIR's `code`. Later, sections look the same.
pub fn describe_sequences(code: &[Op<'_>]) {
    let is_array = |value: Value<'_>| value.ty().data().rank() > 0;
    for &conversion in code
        .iter()
        .filter(|op| op.is("fir.convert") && is_array(op.result()))
    {
        let element = fir::unconverted(conversion.result());
        if element.defined_by("hlfir.designate").is_some()
            && !is_array(element)
            && element.ty().pointee().is_some()
        {
            // flang would join two conversions in a new one.
            conversion.set_operand(0, element);
            conversion.set_attribute(SEQUENCE, conversion.editor().unit());
        }
    }
}

pub(super) struct Views<'e> {
    known: HashMap<Value<'e>, Option<Part<'e>>>,
    /// Tells apart in keys the operations that have no name of their own.
    numbers: HashMap<Op<'e>, usize>,
    /// The declarations that share bytes of a common block with another.
    overlapping: HashSet<Op<'e>>,
    assignments: Assignments<'e>,
    dominance: Dominance<'e>,
}

impl<'e> Views<'e> {
    pub fn new(procedure: Op<'e>, code: &[Op<'e>]) -> Self {
        let declarations = code.iter().copied().filter(|op| op.is("fir.declare"));
        let variables: Vec<_> = declarations.map(Declare).collect();
        let overlapping = objects::overlapping_in_blocks(&variables).into_iter();
        Self {
            known: HashMap::new(),
            numbers: HashMap::new(),
            overlapping: overlapping.map(|index| variables[index].0).collect(),
            assignments: Assignments::in_code(procedure, code),
            dominance: Dominance::default(),
        }
    }

    /// What `value` points to or describes, if that can be told.
    pub fn of(&mut self, value: Value<'e>) -> Option<Part<'e>> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let part = self.trace(value);
        self.known.insert(value, part.clone());
        part
    }

    fn number(&mut self, op: Op<'e>) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(op).or_insert(next)
    }

    fn trace(&mut self, value: Value<'e>) -> Option<Part<'e>> {
        let op = value.definition()?;
        let b = Builder::before(op);
        let data = held_by(value.ty());
        let only = |group: &Vec<Value<'e>>| group.first().copied();
        Some(match op.name() {
            "fir.declare" => return self.declared(Declare(op)),
            "fir.alloca" | "fir.allocmem" | "llvm.alloca" | "fir.address_of" => self.storage(op),
            "fir.box_addr" | "fir.emboxchar" | "fir.unboxchar" | "fir.volatile_cast" => {
                self.of(op.operand(0))?
            }
            "fir.convert" if op.has(SEQUENCE) => self.of(op.operand(0))?.onwards().retyped(),
            "fir.convert" => converted(self.of(op.operand(0))?, value.ty())?,
            "fir.load" if value.ty().described().is_some() => {
                self.behind(op.operand(0), op, Some(value))?
            }
            // That is how the adapter reads the address in a descriptor.
            "llvm.extractvalue" => {
                let load = op.operand(0).defined_by("llvm.load")?;
                self.behind(load.operand(0), load, None)?
            }
            "fir.array_coor" => {
                let (part, groups) = (self.of(op.operand(0))?, op.operand_groups());
                match only(&groups[2]) {
                    Some(_) => part.piece(),
                    None => part.element(&b, only(&groups[1]), &groups[3], data?),
                }
            }
            "fir.coordinate_of" => {
                let part = self.of(op.operand(0))?;
                let is_record = held_by(op.operand(0).ty())?.has(Trait::Record);
                let fields = op.attribute("field_indices").map(|all| all.integers());
                match fields.as_deref() {
                    Some(&[number]) if is_record => part.component(number, data?),
                    _ => part.piece_of_type(data?),
                }
            }
            "fir.embox" | "fir.rebox" => {
                let (part, groups) = (self.of(op.operand(0))?, op.operand_groups());
                let shape = only(&groups[1]);
                let reshapes = op.is("fir.rebox")
                    && shape.is_some_and(|s| s.defined_by("fir.shift").is_none());
                match only(&groups[2]) {
                    Some(slice) => part.section(&b, shape, slice.definition()?, data?),
                    None if reshapes => part.retyped(),
                    None => converted(part, value.ty())?,
                }
            }
            "arith.select" | "llvm.select" => self.one_of(&op.operands()[1..])?,
            "fir.if" => {
                let index = op.results().iter().position(|&result| result == value)?;
                let given = |region: acclower::ir::Region<'e>| {
                    Some(region.entry()?.terminator()?.operand(index))
                };
                let choices: Option<Vec<_>> = op.regions().into_iter().map(given).collect();
                self.one_of(&choices?)?.outside(op)
            }
            _ => return None,
        })
    }

    /// Storage as the compiler sees it, before any variable is declared there.
    fn storage(&mut self, op: Op<'e>) -> Part<'e> {
        let ty = op.result().ty();
        let data = ty.pointee().unwrap_or(ty);
        let symbol = op.text("symbol");
        let key = symbol
            .clone()
            .unwrap_or_else(|| format!("#{}", self.number(op)));
        let mut object = Object::new(key, Origin::Unique);
        object.symbol = symbol;
        let indices = match op.name() {
            "fir.address_of" => Vec::new(),
            "fir.allocmem" => indices_around(op),
            // flang puts these at the top of the procedure.
            _ => {
                let around = op.result().users().into_iter().map(indices_around);
                let common = around.reduce(|mut all, one| {
                    all.truncate(all.iter().zip(&one).take_while(|(x, y)| x == y).count());
                    all
                });
                common.unwrap_or_default()
            }
        };
        Part::whole(
            object,
            instance(indices, data),
            data,
            lower_bounds(None, data.rank()),
        )
    }

    fn declared(&mut self, variable: Declare<'e>) -> Option<Part<'e>> {
        let data = held_by(variable.raw().ty())?;
        let (object, path) = if let Some(mut object) = objects::described(variable) {
            object.key += &format!("#{}", self.number(variable.0));
            let indices = indices_around(variable.0);
            // Only a private copy is known to be new in each iteration.
            if object.origin == Origin::Unknown && !indices.is_empty() {
                return None;
            }
            (object, instance(indices, data))
        } else {
            let mut object = objects::declared(variable);
            let storage = self.of(variable.memory());
            if self.overlapping.contains(&variable.0) {
                object.storage = Some(objects::ASSOCIATED.into());
            }
            match storage {
                Some(part) if part.is_declared => return Some(part),
                Some(part) if object.symbol.is_none() => {
                    let indices = part.path.iter().take_while(|step| step.value.is_some());
                    let path = indices.copied().collect();
                    object.key = match part.is_whole() {
                        true => part.object.key.clone(),
                        false => format!("{}{}", object.key, part.object.key),
                    };
                    if object.origin == Origin::Unknown && !variable.is(Flag::CrayPointee) {
                        object.origin = part.object.origin;
                    }
                    (object, path)
                }
                None if object.origin == Origin::Unknown => return None,
                _ => (object, Vec::new()),
            }
        };
        let mut part = Part::whole(
            object,
            path,
            data,
            lower_bounds(variable.shape(), data.rank()),
        );
        part.is_declared = true;
        Some(part)
    }

    /// The data of the descriptor at `address`, when `reader` runs. Subscripts count from the lower
    /// bounds in its `contents`, if those are at hand.
    pub fn behind(
        &mut self,
        address: Value<'e>,
        reader: Op<'e>,
        contents: Option<Value<'e>>,
    ) -> Option<Part<'e>> {
        let holder = self.of(address)?;
        let data = holder.holds.described()?;
        if !holder.is_declared
            && let Some(temporary) = fir::unconverted(address).defined_by("fir.alloca")
        {
            let mut stores = temporary.result().users();
            stores.retain(|op| op.is("fir.store") && !is_null(op.operand(0)));
            match stores[..] {
                // The library fills it.
                [] if holder.holds.has(Trait::Allocatable) || holder.holds.has(Trait::Pointer) => {}
                [store] if self.dominance.comes_first(store, reader) => {
                    return self.of(store.operand(0));
                }
                _ => return None,
            }
        }
        let bound = |dimension| Some(Number::LowerBound(contents?, dimension as i64));
        let bounds = (0..data.rank()).map(bound).collect();
        if !holder.holds.has(Trait::Pointer) {
            return Some(holder.entering(data, bounds));
        }

        let mut target = objects::target_of(&holder.object, data);
        let mut selectors = Vec::new();
        for step in &holder.path {
            match step.value {
                Some(Number::Constant(number)) if step.is_component => {
                    target.key += &format!("%{number}")
                }
                _ => selectors.push(*step),
            }
        }
        if let Some((stretch, runs)) = self.assignments.stretch(address, reader) {
            target.key += &format!("#{}", self.number(stretch));
            selectors.extend(runs.into_iter().map(Subscript::of));
        }
        let count = selectors.len();
        let mut part = Part::whole(target, selectors, data, bounds);
        (part.selectors, part.is_declared) = (count, true);
        Some(part)
    }

    /// The one variable among `choices`. The others may be absent, or a temporary copy of it.
    fn one_of(&mut self, choices: &[Value<'e>]) -> Option<Part<'e>> {
        let present = choices.iter().filter(|&&choice| !is_null(choice));
        let mut parts: Vec<_> = present
            .map(|&choice| self.of(choice))
            .collect::<Option<_>>()?;
        if parts.len() > 1 {
            parts.retain(|part| part.is_declared);
        }
        let part = parts.pop()?;
        match parts.pop() {
            None => Some(part),
            Some(other) if Rc::ptr_eq(&other.object, &part.object) => Some(part.anywhere()),
            Some(_) => None,
        }
    }
}

/// What a reference points at, or a descriptor describes.
fn held_by(ty: Type<'_>) -> Option<Type<'_>> {
    ty.pointee().or(ty.described())
}

/// What tells apart the copies of `data` that iterations have. The core follows scalars itself.
fn instance<'e>(indices: Vec<Value<'e>>, data: Type<'e>) -> Vec<Subscript<'e>> {
    let indices = indices.into_iter().filter(|_| !data.has(Trait::Trivial));
    indices.map(|index| Subscript::of(Some(index))).collect()
}

/// `part` as seen through a value of type `ty`.
fn converted<'e>(part: Part<'e>, ty: Type<'e>) -> Option<Part<'e>> {
    if ty.is_pointer() {
        return Some(part);
    }
    let data = held_by(ty)?;
    let [old, new] = [part.holds, data].map(|ty| (ty.rank(), ty.element()));
    let are_strings = old.1.character_kind().is_some() && new.1.character_kind().is_some();
    let is_as_characters = are_strings && new.1.character_length() == Some(1);
    Some(match () {
        () if old.0 == new.0 && (old.1 == new.1 || are_strings) => part,
        // That is how flang makes a contiguous section of constant shape.
        () if old.0 == 0 && old.1 == new.1 => part.section_from_here(data),
        () if old.0 == 0 && new.0 > 0 && !is_as_characters => part.onwards().retyped(),
        () => part.retyped(),
    })
}

fn is_null(value: Value<'_>) -> bool {
    let source = fir::unconverted(value).definition();
    source.is_some_and(|op| match op.name() {
        "fir.embox" => is_null(op.operand(0)),
        name => ["fir.absent", "fir.zero_bits", "llvm.mlir.zero"].contains(&name),
    })
}
