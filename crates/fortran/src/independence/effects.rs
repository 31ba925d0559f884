//! Everything that the body of a loop reads and writes.

use super::place::{Origin, Place};
use super::subscript::Subscripts;
use crate::facts::{is_library_function, is_pure_function};
use crate::fir::{Declare, FirType, Trait};
use crate::raise::captures::steps_to;
use crate::raise::usage::reads_operands;
use acclower::acc::{self, Loop};
use acclower::ir::{Op, Value};

/// What a loop does to variables that its iterations share.
pub(super) struct Effects<'e> {
    pub reads: Vec<Place<'e>>,
    pub writes: Vec<Place<'e>>,
    /// It calls a pure function of the user's.
    pub makes_calls: bool,
    pub subscripts: Subscripts<'e>,
}

impl<'e> Effects<'e> {
    /// The effects of `found`, or why they are not known.
    pub fn of(found: Loop<'e>) -> Result<Self, String> {
        let mut effects = Self {
            reads: Vec::new(),
            writes: Vec::new(),
            makes_calls: false,
            subscripts: Subscripts::of(found),
        };
        for op in found.0.descendants() {
            if op.name().starts_with("acc.atomic.") {
                return Err(at_line("it has an atomic operation", op));
            } else if op.is("fir.call") || op.is("fir.dispatch") {
                effects.makes_calls |= !is_library_function(op);
                if !is_library_function(op) && !is_pure_function(op) {
                    return Err(at_line(
                        "it calls a procedure that is not a pure function",
                        op,
                    ));
                }
            } else if acc::is_acc(op) {
                continue;
            }
            for (index, operand) in op.operands().into_iter().enumerate() {
                effects.note(found, op, index, operand)?;
            }
        }
        Ok(effects)
    }

    fn note(
        &mut self,
        found: Loop<'e>,
        op: Op<'e>,
        index: usize,
        operand: Value<'e>,
    ) -> Result<(), String> {
        let is_written = match (op.name(), index) {
            _ if !is_variable(operand) => return Ok(()),
            ("hlfir.assign" | "fir.store", 1) => true,
            // No construct allocates what its iterations share, so such a descriptor is constant.
            ("fir.load", _) if op.result().ty().has(Trait::Allocatable) => return Ok(()),
            ("fir.load" | "hlfir.assign" | "hlfir.copy_in" | "fir.call", _) => false,
            // These only compute an address, or read a descriptor that is a value already.
            (
                "hlfir.declare" | "hlfir.designate" | "fir.convert" | "fir.embox" | "fir.rebox",
                _,
            )
            | ("fir.box_addr" | "fir.box_dims" | "fir.box_elesize" | "fir.is_present", _)
            | ("hlfir.end_associate" | "hlfir.copy_out", _) => return Ok(()),
            (name, _) if reads_operands(name) => false,
            _ => return Err(at_line(UNKNOWN, op)),
        };
        let place = match Place::of(operand, op) {
            Origin::Temporary => return Ok(()),
            Origin::Unknown => return Err(at_line(UNKNOWN, op)),
            Origin::Variable(place) => place,
        };
        if is_written {
            self.subscripts.note_write(place.variable);
            if operand.ty().has(Trait::Pointer) && op.is("fir.store")
                || place.element.has_pointer_component()
            {
                self.subscripts.note_association(place.variable);
            }
        }
        if op.is("fir.call") && place.element.has(Trait::Record) {
            return Err(at_line("it passes a derived type to a function", op));
        }
        if place.is_through_pointer() || !is_private(place.variable, operand, op, found)? {
            match is_written {
                true => self.writes.push(place),
                false => self.reads.push(place),
            }
        }
        Ok(())
    }
}

const UNKNOWN: &str = "what it reads and writes is not known";

fn at_line(reason: &str, op: Op<'_>) -> String {
    let with_line = |at: acclower::Position| format!("{reason} (line {})", at.line);
    op.position().map_or(reason.into(), with_line)
}

fn is_variable(value: Value<'_>) -> bool {
    let ty = value.ty();
    ty.pointee().or(ty.described()).is_some() || ty.to_string().starts_with("!fir.boxchar")
}

/// Whether each iteration of `found` has its own `part` of `variable` where `user` is.
fn is_private<'e>(
    variable: Declare<'e>,
    part: Value<'e>,
    user: Op<'e>,
    found: Loop<'e>,
) -> Result<bool, String> {
    if variable.0.is_inside(found.0) && variable.memory().defined_by("fir.address_of").is_none() {
        return Ok(true);
    }
    let mut names = steps_to(part).filter(|op| op.is("hlfir.declare"));
    // A clause on a part of an array has a name of its own for it.
    let alias = names.next().map(Declare);
    let is_named = |named| named == variable || Some(named) == alias;
    let loops = user
        .ancestors()
        .take_while(|&op| op != found.0)
        .filter_map(Loop::of);
    for outer in loops.chain([found]) {
        let clauses = outer
            .directive()
            .privatising_clauses()
            .map_err(|error| error.to_string())?;
        // An inner loop's reduction ends by writing the original.
        let hides = |clause: &acc::Clause<'e>| outer == found || clause.0.is("acc.private");
        if clauses
            .into_iter()
            .filter(hides)
            .any(|clause| Declare::of(clause.variable()).is_some_and(is_named))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
