//! Tells LLVM's vectoriser what the schedule allows.

use super::reordering;
use crate::Result;
use crate::acc::{Acc, Clause, Loop, Recipe};
use crate::analysis::effects;
use crate::analysis::objects;
use crate::ir::{Attribute, AttributeExt, Llvm, Op, Symbols, Value};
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
        .flat_map(|op| op.results())
        .any(|value| objects::may_be_own(value) && objects::is_kept(value));
    let is_shared = |address: Value<'e>| {
        let base = objects::base_of(address);
        let is_parameter =
            base.definition().is_none() && function.body().entry() == Some(base.block());
        is_parameter
            || base.defined_by(Llvm::AddressOf).is_some()
            || !storage_escapes && !objects::may_be_own(base)
    };
    let mut hints = HashMap::new();
    for found in ops.into_iter().filter_map(Loop::of) {
        if !found.is_vectorisable()? {
            continue;
        }
        let (group, annotation) = function.editor().parallel_access_group();
        hints.insert(found.0, annotation);
        for op in found.0.descendants() {
            let is_marked =
                effects::load_or_store(op).is_some_and(|(address, _)| is_shared(address));
            if is_marked && !effects::is_ordered(op) {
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
