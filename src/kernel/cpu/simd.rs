//! Tells LLVM's vectoriser what the schedule allows.

use super::reordering;
use crate::Result;
use crate::acc::{Acc, Clause, Loop, Recipe};
use crate::analysis::effects::{self, Access};
use crate::analysis::objects;
use crate::ir::{Attribute, AttributeExt, Llvm, Op, Symbols, TypeExt, Value};
use std::collections::HashMap;

/// Marks the accesses and reductions of `function`, and returns each vector loop's annotation.
///
/// LLVM takes a loop for parallel only if every access left in it is marked. Accesses to private
/// storage are not, since the lanes have only one copy of it between them: either they end up in
/// registers, or LLVM must prove the loop safe by itself.
pub(super) fn prepare<'e>(
    function: Op<'e>,
    symbols: &Symbols<'e>,
) -> Result<HashMap<Op<'e>, Attribute<'e>>> {
    let ops = function.descendants();
    for clause in ops
        .iter()
        .copied()
        .filter(|op| op.is(Acc::Reduction))
        .map(Clause)
    {
        if let Some(operator) = Recipe::of(clause, symbols)?.operator() {
            reordering::allow(clause, operator)?;
        }
    }

    let storage_escapes = ops
        .iter()
        .any(|&op| makes_storage(op) && escapes(op.result()));
    let is_shared = |address: Value<'e>| match objects::base_of(address).definition() {
        Some(op) => !makes_storage(op) && (!storage_escapes || op.is(Llvm::AddressOf)),
        None => {
            !storage_escapes || objects::base_of(address).block() == function.body().entry_or_new()
        }
    };
    let mut hints = HashMap::new();
    for found in ops.into_iter().filter_map(Loop::of) {
        if !found.schedule()?.vector {
            continue;
        }
        let (group, annotation) = function.editor().parallel_access_group();
        hints.insert(found.0, annotation);
        for op in found.0.descendants() {
            let address = match op.llvm() {
                Some(Llvm::Load) => op.operand(0),
                Some(Llvm::Store) => op.operand(1),
                _ => continue,
            };
            if is_shared(address) && !op.flag("ordering") && !op.has("volatile_") {
                let groups = op
                    .attribute("access_groups")
                    .map(|groups| groups.items())
                    .unwrap_or_default();
                op.set_attribute(
                    "access_groups",
                    op.editor().list(&[groups, vec![group]].concat()),
                );
            }
        }
    }
    Ok(hints)
}

/// Keeps `kernel` from gathering where separate loads are faster: on Intel's processors from
/// Skylake to Rocket Lake, whose microcode has slowed the instruction for safety.
pub(super) fn avoid_slow_gathers(kernel: Op<'_>) {
    const SLOW: &str = "skylake skylake-avx512 cascadelake cooperlake icelake-client \
                        icelake-server tigerlake rocketlake";
    let cpu = kernel.text("tune_cpu").or(kernel.text("target_cpu"));
    if cpu.is_some_and(|cpu| SLOW.split(' ').any(|slow| slow == cpu)) {
        let mut features = kernel.target_features();
        // A virtual machine may give a later processor the model number of one of those.
        if features.iter().any(|name| name == "+avx512fp16") && !kernel.has("tune_cpu") {
            return;
        }
        features.insert(0, "+prefer-no-gather".into());
        let features = format!("#llvm.target_features<{features:?}>");
        kernel.set_attribute("target_features", kernel.editor().attribute(&features));
    }
}

/// Whether `op` gives the address of storage that may be one gang's alone.
fn makes_storage(op: Op<'_>) -> bool {
    let allocates = op.is(Llvm::Call)
        && op
            .results()
            .first()
            .is_some_and(|result| result.ty().is_pointer());
    allocates || op.is(Llvm::Alloca) || Clause::of(op).is_some_and(Clause::is_privatising)
}

/// Whether some other pointer, of unknown origin, may lead into `storage`.
fn escapes(storage: Value<'_>) -> bool {
    effects::accesses(storage)
        .into_iter()
        .any(|(op, access)| match access {
            Access::Escape => true,
            // A procedure can hand an address back only through memory that holds pointers.
            Access::Call => op
                .operands()
                .into_iter()
                .any(|argument| holds_pointers(objects::base_of(argument))),
            _ => false,
        })
}

fn holds_pointers(address: Value<'_>) -> bool {
    let ty = address
        .defined_by(Llvm::Alloca)
        .and_then(|alloca| alloca.attribute("elem_type")?.held_type());
    ty.is_some_and(|ty| ty.is_pointer() || ty.fields().into_iter().any(TypeExt::is_pointer))
}
