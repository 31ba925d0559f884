//! What depends on whether a variable is read later, and so waits until its function is raised.

use super::region;
use crate::aliasing;
use acclower::acc::{self, Clause};
use acclower::ir::{Op, Value};
use std::collections::HashSet;

#[derive(Default)]
pub struct Pending<'e> {
    /// Each stores a loop's last index, and says whether that may outlast the compute construct.
    last_indices: Vec<(Op<'e>, bool)>,
    /// Each construct with a pointer that it changes only in a copy.
    lost_pointers: Vec<(Op<'e>, Value<'e>, String)>,
}

impl<'e> Pending<'e> {
    pub fn keep_if_read(&mut self, store: Op<'e>, reaches_host: bool) {
        self.last_indices.push((store, reaches_host));
    }

    pub fn is_last_index(&self, op: Op<'e>) -> bool {
        self.last_indices.iter().any(|&(store, _)| store == op)
    }

    pub fn warn_if_read(&mut self, construct: Op<'e>, pointer: Value<'e>, name: &str) {
        self.lost_pointers.push((construct, pointer, name.into()));
    }

    pub fn settle(self) {
        for (store, reaches_host) in self.last_indices {
            let variable = store.operand(1);
            let is_open = reaches_host || !store.ancestors().any(acc::is_compute_construct);
            let is_needed = is_open && aliasing::is_exposed(variable)
                || is_read_from(store.next(), variable, is_open);
            if !is_needed {
                region::erase_with_inputs(store);
            }
        }
        for (construct, pointer, name) in self.lost_pointers {
            if is_read_from(construct.next(), pointer, true) {
                construct.warn(&format!(
                    "the pointer '{name}' is firstprivate here, so the code after the construct does not see it change"
                ));
            }
        }
    }
}

/// Whether the code from `start` on may read `variable` before it writes it. The search goes on past
/// the end of a compute construct only if it `leaves`.
pub fn is_read_from<'e>(start: Option<Op<'e>>, variable: Value<'e>, leaves: bool) -> bool {
    let overwrites = |op: Op<'e>| op.is("llvm.store") && op.operand(1) == variable;
    let reads = |op: Op<'e>| {
        let only_names = op.name().starts_with("llvm.intr.dbg.")
            || Clause::of(op).is_some_and(Clause::is_implicit);
        !overwrites(op) && !only_names
    };
    let readers: HashSet<Op<'e>> = variable
        .users()
        .into_iter()
        .filter(|&op| reads(op))
        .collect();
    let mut pending = Vec::from_iter(start.filter(|_| !readers.is_empty()));
    let mut seen = HashSet::new();
    while let Some(op) = pending.pop() {
        if readers.contains(&op) {
            return true;
        }
        if overwrites(op) || !seen.insert(op) {
            continue;
        }
        let inner = op.regions().into_iter().filter_map(|region| region.entry());
        pending.extend(
            inner
                .chain(op.successors())
                .filter_map(|block| block.first()),
        );
        pending.extend(
            match op
                .parent()
                .filter(|_| op.is_terminator() && acc::is_acc(op))
            {
                Some(outer) if outer.is("acc.loop") => Some(outer),
                Some(outer) => outer
                    .next()
                    .filter(|_| leaves || !acc::is_compute_construct(outer)),
                None => op.next(),
            },
        );
    }
    false
}
