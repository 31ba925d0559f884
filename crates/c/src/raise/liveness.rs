//! What depends on whether a variable is read later, and so waits until its function is raised.

use super::assignments::WriteBack;
use super::region;
use crate::aliasing;
use acclower::acc::{self, Acc, Clause};
use acclower::ir::{Llvm, Op, Value};
use std::collections::HashSet;

#[derive(Default)]
pub struct Pending<'e> {
    /// Each stores a loop's last index, and says whether that may outlast the compute construct.
    last_indices: Vec<(Op<'e>, bool)>,
    write_backs: Vec<WriteBack<'e>>,
}

impl<'e> Pending<'e> {
    pub fn keep_if_read(&mut self, store: Op<'e>, reaches_host: bool) {
        self.last_indices.push((store, reaches_host));
    }

    pub fn is_last_index(&self, op: Op<'e>) -> bool {
        self.last_indices.iter().any(|&(store, _)| store == op)
    }

    pub fn write_back_if_read(&mut self, write_back: WriteBack<'e>) {
        self.write_backs.push(write_back);
    }

    pub fn settle(self) {
        for write_back in self.write_backs {
            let (after, variable) = (write_back.construct.0.next(), write_back.variable);
            if !aliasing::is_exposed(variable) && !is_read_from(after, variable, true) {
                write_back.erase();
            }
        }
        for (store, reaches_host) in self.last_indices {
            let variable = store.operand(1);
            let is_open = reaches_host || !store.ancestors().any(acc::is_compute_construct);
            let is_needed = is_open && aliasing::is_exposed(variable)
                || is_read_from(store.next(), variable, is_open);
            if !is_needed {
                region::erase_with_inputs(store);
            }
        }
    }
}

/// Whether the code from `start` on may read `variable` before it writes it. The search goes on past
/// the end of a compute construct only if it `leaves`.
pub fn is_read_from<'e>(start: Option<Op<'e>>, variable: Value<'e>, leaves: bool) -> bool {
    let overwrites = |op: Op<'e>| op.is(Llvm::Store) && op.operand(1) == variable;
    let reads = |op: Op<'e>| {
        let only_names = op.llvm().is_some_and(Llvm::is_annotation)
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
                Some(outer) if outer.is(Acc::Loop) => Some(outer),
                Some(outer) => outer
                    .next()
                    .filter(|_| leaves || !acc::is_compute_construct(outer)),
                None => op.next(),
            },
        );
    }
    false
}
