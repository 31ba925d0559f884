//! What depends on whether a variable is read later, and so waits until its function is raised.

use super::assignments::WriteBack;
use super::region;
use crate::aliasing;
use acclower::acc::{self, Clause};
use acclower::analysis::liveness::{self, Liveness, Touch};
use acclower::ir::{Llvm, Op, Use, Value};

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
            let (construct, variable) = (write_back.construct.0, write_back.variable);
            if !aliasing::is_exposed(variable) && !is_read_after(construct, variable, true) {
                write_back.erase();
            }
        }
        for (store, reaches_host) in self.last_indices {
            let variable = store.operand(1);
            let is_open = reaches_host || !store.ancestors().any(acc::is_compute_construct);
            let is_needed = is_open && aliasing::is_exposed(variable)
                || is_read_after(store, variable, is_open);
            if !is_needed {
                region::erase_with_inputs(store);
            }
        }
    }
}

/// Whether the region of `construct` may read `variable` before it writes it.
pub fn is_read_first<'e>(construct: Op<'e>, variable: Value<'e>) -> bool {
    Liveness::new(construct, touches(variable)).is_read_first()
}

/// Whether the code after `op` may read `variable` before it writes it. The search goes on past the
/// end of a compute construct only if it `leaves`.
fn is_read_after<'e>(op: Op<'e>, variable: Value<'e>, leaves: bool) -> bool {
    let construct = op
        .ancestors()
        .find(|&outer| !leaves && acc::is_compute_construct(outer));
    let scope = construct.or(op.function());
    scope.is_some_and(|scope| liveness::is_read_after(op, scope, touches(variable)))
}

fn touches(variable: Value<'_>) -> impl Iterator<Item = (Op<'_>, Touch)> {
    variable.uses().into_iter().filter_map(|Use { op, index }| {
        let only_names = op.llvm().is_some_and(Llvm::is_annotation)
            || Clause::of(op).is_some_and(Clause::is_implicit);
        let overwrites = op.is(Llvm::Store) && index == 1;
        (!only_names).then_some((
            op,
            if overwrites {
                Touch::Overwrites
            } else {
                Touch::Reads
            },
        ))
    })
}
