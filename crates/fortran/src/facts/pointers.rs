//! Over which stretch of a procedure a pointer keeps its target.
//!
//! The target of a pointer that is assigned is one object in each stretch, and is chosen anew in
//! each iteration of the loops around that. A callee that assigns a pointer which it is not given is
//! no concern here: the core sees that, or knows nothing of the call.

use crate::fir::{self, FirType, Trait};
use acclower::acc::Acc;
use acclower::ir::{Op, Value};
use std::collections::{HashMap, HashSet};

/// The assignments of one procedure's pointers.
pub(super) struct Assignments<'e> {
    procedure: Op<'e>,
    /// Each pointer with each operation that holds an assignment of it. Components have no value.
    holders: HashSet<(Option<Value<'e>>, Op<'e>)>,
    /// Whether an operation's own blocks may form a loop.
    branches_back: HashMap<Op<'e>, bool>,
}

/// The variable that the pointer at `address` is, unless it is a component.
fn variable_at(address: Value<'_>) -> Option<Value<'_>> {
    let address = fir::unconverted(address);
    let is_whole = |op: Op<'_>| op.is("fir.declare") || op.is("fir.alloca");
    address
        .definition()
        .is_some_and(is_whole)
        .then_some(address)
}

impl<'e> Assignments<'e> {
    pub fn in_code(procedure: Op<'e>, code: &[Op<'e>]) -> Self {
        let mut holders = HashSet::new();
        let only_reads = |op: Op<'e>| ["fir.load", "llvm.load", "fir.declare"].contains(&op.name());
        for &op in code.iter().filter(|&&op| !only_reads(op) && !op.is_pure()) {
            for operand in op.operands().into_iter().map(fir::unconverted) {
                let ty = operand.ty();
                let Some(held) = ty.pointee().or(ty.described()) else {
                    continue;
                };
                let is_pointer = held.described().is_some() && held.has(Trait::Pointer);
                let is_given_away = op.is("fir.call") && !super::is_pure_function(op);
                let pointer = match () {
                    () if is_pointer => variable_at(operand),
                    () if op.is("fir.call") && !is_given_away => continue,
                    () if ty.data().element().has_pointer_component() => None,
                    () => continue,
                };
                holders.extend(op.ancestors().map(|holder| (pointer, holder)));
            }
        }
        Self {
            procedure,
            holders,
            branches_back: HashMap::new(),
        }
    }

    /// If the pointer at `address` is ever assigned: the outermost operation around its `reader`
    /// in which it is not, and what tells the runs of that apart.
    pub fn stretch(
        &mut self,
        address: Value<'e>,
        reader: Op<'e>,
    ) -> Option<(Op<'e>, Vec<Option<Value<'e>>>)> {
        let pointer = variable_at(address);
        let assigns = |op: &Op<'e>| self.holders.contains(&(pointer, *op));
        if !assigns(&self.procedure) {
            return None;
        }
        let stretch = reader
            .ancestors()
            .take_while(|op| !assigns(op))
            .last()
            .unwrap_or(reader);
        let mut runs: Vec<_> = indices_around(stretch).into_iter().map(Some).collect();
        let mut around = stretch
            .ancestors()
            .take_while(|op| !op.is("builtin.module"));
        if around.any(|op| {
            *self
                .branches_back
                .entry(op)
                .or_insert_with(|| branches_back(op))
        }) {
            runs.push(None);
        }
        Some((stretch, runs))
    }
}

fn branches_back(op: Op<'_>) -> bool {
    let mut seen = HashSet::new();
    let mut blocks = op.regions().into_iter().flat_map(|region| region.blocks());
    blocks.any(|block| {
        seen.insert(block) && block.successors().iter().any(|next| seen.contains(next))
    })
}

/// The indices of the counted loops around `op`, outermost first.
pub(super) fn indices_around(op: Op<'_>) -> Vec<Value<'_>> {
    let mut indices = Vec::new();
    for outer in op.ancestors() {
        let arguments = || outer.body().entry_or_new().arguments();
        if outer.is(Acc::Loop) {
            indices.extend(arguments().into_iter().rev());
        } else if outer.is("fir.do_loop") || outer.is("fir.iterate_while") {
            indices.push(arguments()[0]);
        }
    }
    indices.reverse();
    indices
}
