//! Array syntax, as loops that the core can examine.
//!
//! flang writes loops for most of it. In `kernels`, this writes those for which flang would call its
//! library, copy an array that needs no copy, or carry a value from one element to the next:
//! [reductions](reductions), and [assignments](assignments) whose two sides may overlap. Then each
//! loop [becomes an `acc.loop`](loops), and the core decides what is parallel.
//!
//! Array syntax in a loop that the user calls `independent` stays flang's, which is best for one
//! thread. Beside any `acc.loop`, and in what is called from there, it is written out at every level
//! of optimisation, so that the core sees the same accesses and gives the same schedules.

mod assignments;
mod elements;
pub mod loops;
mod masked;
mod overlap;
mod reductions;

use crate::fir::{FirType, Flang};
use crate::raise::region::KERNELS;
use acclower::acc::{Acc, Loop};
use acclower::ir::{self, Op, Symbols};
use melior::ir::Module;
use std::collections::HashSet;

/// On a procedure that the core will examine: it has array syntax.
const HAS_ARRAYS: &str = "acclower.array_syntax";

/// Rewrites the HLFIR of `module`, on which flang's pipeline may be about to run unoptimised.
pub fn lower(
    flang: &Flang,
    module: &mut Module<'_>,
    will_optimise: bool,
) -> Result<(), melior::Error> {
    ir::edit(module, |module| {
        examined(module).into_iter().for_each(prepare)
    });
    flang.simplify(module, HAS_ARRAYS)?;
    ir::edit(module, |module| {
        let procedures = module.children().into_iter();
        for procedure in procedures.filter(|op| op.has(HAS_ARRAYS) && op.has(KERNELS)) {
            statements(procedure)
                .into_iter()
                .for_each(assignments::rewrite);
        }
    });
    if !will_optimise {
        flang.inline_assignments(module, HAS_ARRAYS)?;
    }
    ir::edit(module, |module| {
        module
            .children()
            .into_iter()
            .for_each(|op| op.remove_attribute(HAS_ARRAYS))
    });
    Ok(())
}

/// The procedures of `module` whose code the core will read: those with loops, and their callees.
fn examined(module: Op<'_>) -> Vec<Op<'_>> {
    let has_loops = |procedure: Op<'_>| procedure.descendants().iter().any(|op| op.is(Acc::Loop));
    let mut procedures = module.children();
    procedures.retain(|&op| op.is("func.func") && (op.has(KERNELS) || has_loops(op)));
    let symbols = Symbols::new(module);
    let mut seen: HashSet<_> = procedures.iter().copied().collect();
    let mut next = 0;
    while let Some(&caller) = procedures.get(next) {
        let calls = caller
            .descendants()
            .into_iter()
            .filter(|op| op.is("fir.call"));
        let callees = calls.filter_map(|call| symbols.referenced(call, "callee"));
        procedures.extend(callees.filter(|&callee| seen.insert(callee)));
        next += 1;
    }
    procedures
}

/// Does what must come before flang's simplification.
fn prepare(procedure: Op<'_>) {
    let code = procedure.descendants();
    if !code.iter().any(|&op| is_array_syntax(op)) {
        return;
    }
    procedure.set_attribute(HAS_ARRAYS, procedure.editor().unit());

    code.into_iter().for_each(assignments::spell_out_fill);
    if procedure.has(KERNELS) {
        statements(procedure)
            .into_iter()
            .for_each(masked::hoist_operands);
        statements(procedure)
            .into_iter()
            .for_each(reductions::rewrite);
    }
}

fn is_array_syntax(op: Op<'_>) -> bool {
    let takes_array = || {
        op.operands()
            .iter()
            .any(|operand| operand.ty().data().rank() > 0)
    };
    let only_names = || op.is("hlfir.declare") || op.is("hlfir.designate");
    op.name().starts_with("hlfir.") && !only_names() && (op.is("hlfir.forall") || takes_array())
}

/// The operations of a `kernels` construct, apart from those in a loop that is said to be parallel
/// and those within an array expression.
fn statements(procedure: Op<'_>) -> Vec<Op<'_>> {
    procedure.descendants_where(|op| {
        op.is("fir.if") || Loop::of(op).is_some_and(|found| !found.says_independent())
    })
}
