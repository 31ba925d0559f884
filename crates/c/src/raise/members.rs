//! Finds where a region names the same member or element as a clause does. clang emits the same
//! operations for each mention.

use super::region;
use crate::aliasing;
use crate::report::Reference;
use acclower::analysis::objects::base_of;
use acclower::analysis::purity::is_pure_external_call;
use acclower::ir::{AttributeExt, Builder, Llvm, Op, TypeExt, Use, Value, ValueMap};

/// The operations of an expression with no side effects.
#[rustfmt::skip]
const STEPS: [Llvm; 28] = [
    Llvm::GetElementPtr, Llvm::Load, Llvm::SExt, Llvm::ZExt, Llvm::Trunc, Llvm::Add, Llvm::Sub,
    Llvm::Mul, Llvm::FAdd, Llvm::FSub, Llvm::FMul, Llvm::FDiv, Llvm::FNeg, Llvm::FpExt,
    Llvm::FpTrunc, Llvm::SiToFp, Llvm::FAbs, Llvm::Abs, Llvm::FMulAdd,
    Llvm::SDiv, Llvm::UDiv, Llvm::SRem, Llvm::URem, Llvm::And, Llvm::Shl, Llvm::AShr,
    Llvm::LShr, Llvm::FpToSi,
];

pub fn step_to(value: Value<'_>) -> Option<Op<'_>> {
    value
        .definition()
        .filter(|op| op.llvm().is_some_and(|kind| STEPS.contains(&kind)) && !op.has("volatile_"))
}

/// Whether two values are spelled alike.
pub fn are_alike<'e>(a: Value<'e>, b: Value<'e>) -> bool {
    let same_step = |(a, b): (Op<'e>, Op<'e>)| {
        a.name() == b.name()
            && a.operand_count() == b.operand_count()
            && ["elem_type", "rawConstantIndices"]
                .iter()
                .all(|name| a.attribute(name) == b.attribute(name))
            && a.operands()
                .into_iter()
                .zip(b.operands())
                .all(|(a, b)| are_alike(a, b))
    };
    a == b || a.ty() == b.ty() && step_to(a).zip(step_to(b)).is_some_and(same_step)
}

/// The uses, in the region of `op`, of the address of the variable or part that `reference` names.
/// A part has none if the region changes what leads to it.
pub fn uses_of<'e>(op: Op<'e>, reference: &Reference<'e>) -> Vec<Use<'e>> {
    let Some(part) = reference.part else {
        return region::uses_in(op, reference.variable);
    };
    let ops = op.descendants();
    if depends_on(part, &Changes::by(&ops)) {
        return Vec::new();
    }
    let mut uses = Vec::new();
    for op in ops {
        for (index, operand) in op.operands().into_iter().enumerate() {
            if operand.ty().is_pointer()
                && are_alike(operand, part)
                && !selects_sibling(op, reference)
            {
                uses.push(Use { op, index });
            }
        }
    }
    uses
}

/// Where the region of `op` copies, fills or passes on a structure that holds the part `reference`.
pub fn uses_of_holders<'e>(op: Op<'e>, reference: &Reference<'e>) -> Vec<Use<'e>> {
    let outer = |&address: &Value<'e>| Some(address.defined_by(Llvm::GetElementPtr)?.operand(0));
    let holders: Vec<_> = std::iter::successors(reference.part, outer).collect();
    let takes_whole = |op: &Op<'e>| op.is(Llvm::Call) || op.llvm().is_some_and(Llvm::fills_memory);
    let is_holder = |found: &Use<'e>| {
        holders
            .iter()
            .any(|&holder| are_alike(holder, found.op.operand(found.index)))
    };
    let ops = op.descendants().into_iter().filter(takes_whole);
    ops.flat_map(|op| (0..op.operand_count()).map(move |index| Use { op, index }))
        .filter(is_holder)
        .collect()
}

/// What some code may change.
struct Changes<'e> {
    stored: Vec<Value<'e>>,
    /// The addresses that it does more with than to load and store there.
    handed_on: Vec<Value<'e>>,
    /// It calls a function that may use memory.
    calls: bool,
}

impl<'e> Changes<'e> {
    fn by(ops: &[Op<'e>]) -> Self {
        let (mut stored, mut handed_on) = (Vec::new(), Vec::new());
        for &op in ops.iter().filter(|op| !op.is(Llvm::GetElementPtr)) {
            for (index, address) in op.operands().into_iter().enumerate() {
                if op.is(Llvm::Store) && index == 1 {
                    stored.push(address);
                } else if address.ty().is_pointer() && !op.is(Llvm::Load) {
                    handed_on.push(address);
                }
            }
        }
        let calls = ops
            .iter()
            .any(|&op| op.is(Llvm::Call) && !is_pure_external_call(op));
        Self {
            stored,
            handed_on,
            calls,
        }
    }

    /// Whether they may reach the subscript that `load` reads, other than by its name.
    fn reach_subscript(&self, load: Op<'e>) -> bool {
        let variable = base_of(load.operand(0));
        let is_through_pointer = |address: &Value<'e>| address.defined_by(Llvm::Load).is_some();
        (self.handed_on.iter()).any(|&address| are_alike(base_of(address), variable))
            || self.stored.iter().any(is_through_pointer) && aliasing::is_exposed(variable)
            || self.calls && variable.defined_by(Llvm::AddressOf).is_some()
    }
}

fn depends_on<'e>(value: Value<'e>, changes: &Changes<'e>) -> bool {
    step_to(value).is_some_and(|step| {
        let is_changed = || {
            (changes.stored.iter()).any(|&address| are_alike(address, step.operand(0)))
                || !value.ty().is_pointer() && changes.reach_subscript(step)
        };
        step.is(Llvm::Load) && is_changed()
            || (step.operands().into_iter()).any(|operand| depends_on(operand, changes))
    })
}

/// Whether a subscript on the way to `part` reads `variable`.
pub fn has_subscript<'e>(part: Value<'e>, variable: Value<'e>) -> bool {
    step_to(part).is_some_and(|step| {
        step.is(Llvm::Load) && !part.ty().is_pointer() && base_of(step.operand(0)) == variable
            || (step.operands().into_iter()).any(|operand| has_subscript(operand, variable))
    })
}

/// The first part of a global has the global's own address, from which `op` may go to another.
fn selects_sibling<'e>(op: Op<'e>, reference: &Reference<'e>) -> bool {
    let Some(ty) = op.attribute("elem_type").and_then(|ty| ty.held_type()) else {
        return false;
    };
    let is_array = !reference.is_pointer && !reference.dimensions.is_empty();
    reference.part == Some(reference.variable) && (!is_array || ty.is_llvm_struct())
}

/// The address of the variable or part. That of a part is never the same value as the variable's,
/// which the lowering would take for all of it.
pub fn distinct_address<'e>(b: &Builder<'e>, reference: &Reference<'e>) -> Value<'e> {
    match reference.part == Some(reference.variable) {
        true => b.field(b.int(8), reference.variable, &[]),
        false => reference.object(),
    }
}

/// Computes `value` again, from what the variables that it names hold now.
pub fn evaluate_again<'e>(b: &Builder<'e>, value: Value<'e>, variable: Value<'e>) -> Value<'e> {
    let Some(step) = step_to(value).filter(|_| value != variable) else {
        return value;
    };
    let again = |operand| (operand, evaluate_again(b, operand, variable));
    let mut map: ValueMap<'e> = step.operands().into_iter().map(again).collect();
    b.clone_op(step, &mut map).result()
}
