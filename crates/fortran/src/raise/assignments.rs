//! Finds the statements that may assign pointers, in constructs and in the procedures that they call.

use super::captures::{is_static, steps_to};

use super::usage;
use crate::facts::{is_library_function, is_pure_function};
use crate::fir::{Declare, Effect, FirType, Trait};
use acclower::acc::Acc;
use acclower::analysis::liveness::{Liveness, Touch};
use acclower::ir::{Op, Symbols, Type, Use, Value};
use std::collections::{HashMap, HashSet};

/// The pointers that some code may assign, other than its own local ones and its arguments.
#[derive(Clone, Default)]
pub(super) struct Assigned {
    /// Variables, by their unique names.
    pub names: HashSet<String>,
    /// One of those is not on the stack.
    pub has_static: bool,
    /// A component of some record.
    pub has_component: bool,
    /// It calls a procedure of which nothing is known.
    pub is_incomplete: bool,
}

/// What each procedure assigns by its own statements, and the procedures that it calls.
#[derive(Default)]
pub(super) struct Procedures<'e>(HashMap<Op<'e>, (Assigned, Vec<Op<'e>>)>);

impl<'e> Procedures<'e> {
    /// What the operations `code` of `scope` may assign, at any depth of calls.
    pub fn assigned_by(
        &mut self,
        code: &[Op<'e>],
        scope: Op<'e>,
        symbols: &Symbols<'e>,
    ) -> Assigned {
        let (mut all, mut pending) = survey(code, scope, symbols);
        let mut seen = HashSet::new();
        while let Some(procedure) = pending.pop() {
            if seen.insert(procedure) {
                let own = || survey(&procedure.descendants(), procedure, symbols);
                let (own, callees) = self.0.entry(procedure).or_insert_with(own);
                all.names.extend(own.names.iter().cloned());
                all.has_static |= own.has_static;
                all.has_component |= own.has_component;
                all.is_incomplete |= own.is_incomplete;
                pending.extend(callees.iter());
            }
        }
        all
    }
}

fn survey<'e>(code: &[Op<'e>], scope: Op<'e>, symbols: &Symbols<'e>) -> (Assigned, Vec<Op<'e>>) {
    let (mut assigned, mut callees) = (Assigned::default(), Vec::new());
    let is_local = |value: Value<'e>| {
        let first = steps_to(value).last().map_or(value, |op| op.operand(0));
        let local = first.defined_by("fir.alloca");
        local.is_some_and(|op| op.is_inside(scope)) && !steps_to(value).any(|op| op.is("fir.load"))
    };
    for &op in code {
        if is_call(op) {
            match body_of(op, symbols) {
                Some(callee) => callees.push(callee),
                None => assigned.is_incomplete |= !is_runtime(op) && !is_harmless(op),
            }
        } else if is_record_assignment(op) {
            assigned.has_component |= !is_local(op.operand(1));
        }
        if !is_call(op) && !op.is("fir.store") && !op.is("hlfir.yield") {
            continue;
        }
        for (index, operand) in op.operands().into_iter().enumerate() {
            let last = steps_to(operand).find(|step| !step.is("fir.convert"));
            let Some(last) = last.filter(|step| is_pointer(step.result())) else {
                continue;
            };
            // That is how `forall` names what it assigns.
            let assigns =
                op.is("hlfir.yield") || may_assign(Use { op, index }, symbols, &mut HashSet::new());
            if !assigns || is_local(operand) {
                continue;
            } else if !last.is("hlfir.declare") {
                assigned.has_component = true;
            } else if op.function() == Some(scope) {
                assigned.names.insert(Declare(last).unique_name());
                assigned.has_static |= is_static(Declare(last));
            }
        }
    }
    (assigned, callees)
}

pub(super) fn is_call(op: Op<'_>) -> bool {
    op.is("fir.call") || op.is("fir.dispatch")
}

/// Whether `op` assigns a record, and with it the pointers that it holds.
pub(super) fn is_record_assignment(op: Op<'_>) -> bool {
    op.is("hlfir.assign") && data_type(op.operand(1)).has_pointer_component()
}

/// The type of the variable `value`, or of its elements.
pub(super) fn data_type(value: Value<'_>) -> Type<'_> {
    let ty = value.ty().pointee().unwrap_or(value.ty());
    ty.described().unwrap_or(ty).element()
}

/// Whether `value` is the address of a pointer's descriptor.
pub(super) fn is_pointer(value: Value<'_>) -> bool {
    let stored = value.ty().pointee();
    stored.is_some_and(|ty| ty.described().is_some() && ty.has(Trait::Pointer))
}

fn body_of<'e>(call: Op<'e>, symbols: &Symbols<'e>) -> Option<Op<'e>> {
    let callee = symbols.referenced(call, "callee")?;
    callee.body().entry().map(|_| callee)
}

fn is_runtime(call: Op<'_>) -> bool {
    (call.text("callee")).is_some_and(|name| name.starts_with("_Fortran"))
}

fn is_harmless(call: Op<'_>) -> bool {
    is_pure_function(call) || is_library_function(call)
}

/// The uses of the pointer at `address`, seen through changes of its type.
fn uses_of(address: Value<'_>) -> Vec<Use<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![address]);
    while let Some(value) = pending.pop() {
        for used in value
            .uses()
            .into_iter()
            .filter(|used| usage::is_real_use(used.op))
        {
            match used.op.name() {
                "fir.convert" | "hlfir.declare" | "arith.select" => {
                    pending.extend(used.op.results())
                }
                _ => found.push(used),
            }
        }
    }
    found
}

/// The uses of the variable `pointer`.
pub(super) fn uses(pointer: Declare<'_>) -> Vec<Use<'_>> {
    pointer.0.results().into_iter().flat_map(uses_of).collect()
}

/// Whether one use of a pointer may assign it. `seen` holds the dummy arguments already examined.
pub(super) fn may_assign<'e>(
    used: Use<'e>,
    symbols: &Symbols<'e>,
    seen: &mut HashSet<Value<'e>>,
) -> bool {
    if !is_call(used.op) {
        return is_store(used);
    }
    let Some(callee) = body_of(used.op, symbols) else {
        return !is_harmless(used.op);
    };
    let dummies = callee.body().entry_or_new().arguments();
    dummies.get(used.index).is_none_or(|&dummy| {
        // Its address is stored for the callee's internal procedures.
        seen.insert(dummy)
            && (uses_of(dummy).into_iter())
                .any(|inner| inner.op.is("fir.store") || may_assign(inner, symbols, seen))
    })
}

fn is_store(used: Use<'_>) -> bool {
    Effect::of(used) == Effect::Writes
}

/// Whether the code in `scope` that reads a pointer with these `uses` has always assigned it first.
pub(super) fn is_set_first<'e>(uses: &[Use<'e>], scope: Op<'e>) -> bool {
    let touch = |&used: &Use<'e>| match is_store(used) {
        true => (used.op, Touch::Overwrites),
        false => (used.op, Touch::Reads),
    };
    let touches = uses.iter().filter(|used| !used.op.is(Acc::Private));
    !Liveness::new(scope, touches.map(touch)).is_read_first()
}
