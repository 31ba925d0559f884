//! Proves from subscripts that the iterations of an `auto` loop keep out of each other's arrays.
//! The core judges the scalars, and decides.

mod place;
mod polynomial;
mod separation;

use crate::places::Objects;
use crate::{aliasing, maths};
use acclower::acc::{self, Clause, Loop, Origin};
use acclower::analysis::objects::{base_of, may_overlap};
use acclower::ir::{AttributeExt, Op, Symbols, TypeExt, Value};
use place::{Place, Reader, Unknown};
use polynomial::Polynomial;
use separation::Separation;
use std::collections::{HashMap, HashSet};

/// Tells the core what is known of each `auto` loop in `construct`.
pub fn examine<'e>(construct: Op<'e>, objects: &Objects<'e>, symbols: &Symbols<'e>) {
    for found in Loop::all_in(construct) {
        let (op, editor) = (found.0, construct.editor());
        if op.has("auto_") && (construct.is("acc.kernels") || !op.has(acc::NO_DIRECTIVE)) {
            match prove(construct, found, objects, symbols) {
                Ok(()) => op.set_attribute(acc::ARRAYS_INDEPENDENT, editor.unit()),
                Err(reason) => op.set_attribute(acc::OBSTACLE, editor.string(reason)),
            }
        }
    }
}

struct Object {
    name: String,
    origin: Origin,
    is_scalar: bool,
}

struct Access<'e> {
    op: Op<'e>,
    writes: bool,
    place: Place<'e>,
    object: Object,
}

fn prove<'e>(
    construct: Op<'e>,
    found: Loop<'e>,
    objects: &Objects<'e>,
    symbols: &Symbols<'e>,
) -> Result<(), String> {
    if found.rank() == 0 {
        return Err("its iterations cannot be counted before it starts".into());
    }
    let mut effects = Vec::new();
    for op in found.0.descendants() {
        effects.extend(
            effects_of(op, symbols, &mut HashSet::new())?
                .into_iter()
                .map(|effect| (op, effect)),
        );
    }
    let mut writes: HashMap<Value<'e>, Vec<Op<'e>>> = HashMap::new();
    for &(op, (address, _)) in effects.iter().filter(|(_, (_, writes))| *writes) {
        writes.entry(base_of(address)).or_default().push(op);
    }
    let mut reader = Reader::new(construct, found, writes);

    let mut accesses = Vec::new();
    let mut reads_anywhere = false;
    for (op, (address, writes)) in effects {
        let Some(mut place) = reader.place(address) else {
            if writes {
                return Err("it writes through a pointer that changes in it".into());
            }
            reads_anywhere = true;
            continue;
        };
        let last = place
            .subscripts
            .as_ref()
            .and_then(|subscripts| subscripts.last());
        let accessed = ["llvm.load", "llvm.store"]
            .contains(&op.name())
            .then(|| if writes { op.operand(0) } else { op.result() }.ty());
        if last.is_some_and(|last| Some(last.element) != accessed) {
            place.subscripts = None;
        }
        if let Some(mut object) = shared_object(&reader, place.base, found, objects, symbols) {
            object.is_scalar &= reader.unknowns[place.base] == Unknown::Value(address);
            accesses.push(Access {
                op,
                writes,
                place,
                object,
            });
        }
    }
    for written in accesses.iter().filter(|access| access.writes) {
        let name = &written.object.name;
        if reads_anywhere && written.object.origin != Origin::Unique {
            return Err(format!(
                "it reads through a pointer that may lead to {name}"
            ));
        }
        match accesses
            .iter()
            .find(|other| may_meet(&mut reader, found, written, other))
        {
            None => {}
            Some(other) if other.place.base == written.place.base => {
                return Err(format!(
                    "one iteration may write a part of {name} that another uses{}",
                    line_of(other.op)
                ));
            }
            Some(other) => {
                return Err(format!(
                    "{name} may overlap {}{}",
                    other.object.name,
                    line_of(other.op)
                ));
            }
        }
    }
    Ok(())
}

fn line_of(op: Op<'_>) -> String {
    op.position()
        .map_or(String::new(), |at| format!(" (line {})", at.line))
}

/// The object that starts at the unknown `base`, unless each iteration has its own.
fn shared_object<'e>(
    reader: &Reader<'e>,
    base: usize,
    found: Loop<'e>,
    objects: &Objects<'e>,
    symbols: &Symbols<'e>,
) -> Option<Object> {
    let address = match &reader.unknowns[base] {
        Unknown::Value(address) => *address,
        Unknown::Unsigned(_) => unreachable!("a number is no address"),
        Unknown::Content(place, _) => {
            let holder = shared_object(reader, place.base, found, objects, symbols)?;
            let name = format!("a pointer in {}", holder.name);
            return Some(Object {
                name,
                origin: Origin::Pointer,
                is_scalar: false,
            });
        }
    };
    if address.is_defined_in(found.0) || found.0.operands().contains(&address) {
        return None;
    }
    let stated = objects.get(address).map(|object| Object {
        name: format!("'{}'", object.name.clone().unwrap_or_default()),
        origin: object.origin,
        is_scalar: aliasing::type_at(address, symbols).is_some_and(TypeExt::is_scalar)
            && (address.defined_by("llvm.alloca"))
                .is_none_or(|op| op.operand(0).constant() == Some(1)),
    });
    stated.or_else(|| {
        let (op, clause) = (address.definition(), Clause::defining(address));
        let is_own = op.is_some_and(|op| op.is("llvm.alloca") || op.is("llvm.mlir.addressof"))
            || clause.is_some_and(Clause::is_privatising);
        let held = op.and_then(|op| op.attribute("elem_type")?.held_type());
        let ty = held.or(clause
            .filter(|clause| clause.bounds().is_empty())
            .map(Clause::variable_type));
        Some(Object {
            name: clause.map_or("a local variable".into(), Clause::quoted_name),
            origin: match is_own {
                true if aliasing::is_exposed(address) => Origin::Local,
                true => Origin::Unique,
                false => Origin::Unknown,
            },
            is_scalar: is_own
                && ty.is_some_and(TypeExt::is_scalar)
                && op.is_none_or(|op| !op.is("llvm.alloca") || op.operand(0).constant() == Some(1)),
        })
    })
}

/// Whether `other`, in another iteration, may touch what `written` writes.
fn may_meet<'e>(
    reader: &mut Reader<'e>,
    found: Loop<'e>,
    written: &Access<'e>,
    other: &Access<'e>,
) -> bool {
    let levels = written
        .place
        .subscripts
        .iter()
        .flatten()
        .zip(other.place.subscripts.iter().flatten());
    if written.place.base != other.place.base {
        // Only `p[0]` could be a scalar variable, and a subscript that stays the same may be 0.
        let leaves_zero = |index: &Polynomial| {
            let is_index = |unknown| {
                reader
                    .index_at(unknown)
                    .is_some_and(|(owner, _)| owner == found)
            };
            index.as_constant().is_some_and(|index| index != 0) || index.unknowns().any(is_index)
        };
        let is_array = |access: &Access<'e>| match access.place.subscripts.as_deref() {
            Some([only]) => only.index.as_ref().is_none_or(leaves_zero),
            Some([_, _, ..]) => true,
            _ => false,
        };
        let excludes =
            |scalar: &Access<'e>, other: &Access<'e>| scalar.object.is_scalar && is_array(other);
        let [a, b] = [written, other].map(|access| acc::Object::new("", access.object.origin));
        return !(!may_overlap(&a, &b) || excludes(written, other) || excludes(other, written));
    }
    if written.object.is_scalar && other.object.is_scalar {
        return false;
    }
    let levels = levels.take_while(|(a, b)| a.element == b.element && a.row == b.row);
    let pairs: Vec<_> = levels
        .filter_map(|(a, b)| a.index.as_ref().zip(b.index.as_ref()))
        .collect();
    !(0..found.rank()).all(|dimension| {
        let mut separation = Separation::new(reader, found, dimension, [written.op, other.op]);
        pairs
            .iter()
            .any(|(a, b)| separation.holds(a, b) == Some(true))
    })
}

/// Each address that `op` uses with whether it writes there, or else what stands in the way.
fn effects_of<'e>(
    op: Op<'e>,
    symbols: &Symbols<'e>,
    callers: &mut HashSet<Op<'e>>,
) -> Result<Vec<(Value<'e>, bool)>, String> {
    let name = op.name();
    Ok(match name {
        _ if op.has("volatile_") || op.flag("ordering") || name.starts_with("acc.atomic.") => {
            return Err("it has an atomic or volatile access".into());
        }
        "llvm.load" => vec![(op.operand(0), false)],
        "llvm.store" => vec![(op.operand(1), true)],
        "llvm.intr.memset" | "acc.reduction" => vec![(op.operand(0), true)],
        "llvm.intr.memcpy" | "llvm.intr.memmove" => {
            vec![(op.operand(0), true), (op.operand(1), false)]
        }
        "llvm.call" if !is_pure_call(op, symbols, callers) => {
            let callee = op
                .text("callee")
                .map_or("a function".into(), |name| format!("'{name}'"));
            return Err(format!("it calls {callee}, which may use any memory"));
        }
        "llvm.call"
        | "llvm.alloca"
        | "llvm.intr.stacksave"
        | "llvm.intr.stackrestore"
        | "llvm.intr.assume" => Vec::new(),
        _ if op.is_pure()
            || op.is_terminator()
            || acc::is_acc(op)
            || name.starts_with("llvm.intr.dbg.") =>
        {
            Vec::new()
        }
        _ => return Err("it has an operation that may use any memory".into()),
    })
}

/// Whether the callee uses only its own variables and constants.
fn is_pure_call<'e>(call: Op<'e>, symbols: &Symbols<'e>, seen: &mut HashSet<Op<'e>>) -> bool {
    let Some(callee) = symbols
        .referenced(call, "callee")
        .filter(|&callee| maths::is_defined(callee))
    else {
        return maths::is_pure(call);
    };
    let is_own = |(address, _): &(Value<'e>, bool)| {
        base_of(*address).definition().is_some_and(|op| {
            op.is("llvm.alloca")
                || symbols
                    .referenced(op, "global_name")
                    .is_some_and(|global| global.has("constant"))
        })
    };
    !seen.insert(callee)
        || (callee.descendants().into_iter())
            .all(|op| effects_of(op, symbols, seen).is_ok_and(|effects| effects.iter().all(is_own)))
}
