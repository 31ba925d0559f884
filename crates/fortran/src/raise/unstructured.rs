//! Gives back its bounds to a loop whose body has `cycle`, `do while`, `select case` or `stop`.
//!
//! flang spells such a loop out in blocks: the entry computes the trip count, a header tests it, and
//! a latch counts down and advances the index.

use crate::fir;
use acclower::Result;
use acclower::acc::{Acc, Loop};
use acclower::ir::{Block, Builder, Op, Value};
use std::collections::HashSet;

/// The parts of a spelled-out loop.
struct Spelled<'e> {
    entry: Block<'e>,
    header: Block<'e>,
    latch: Block<'e>,
    exit: Block<'e>,
    first_block: Block<'e>,
    index: Value<'e>,
    /// The first index, the last, and the step.
    limits: [Value<'e>; 3],
    /// The variable that holds the iterations still to run.
    counter: Value<'e>,
}

/// Computes before `found` the limits of the loops that it spells out, where they would otherwise
/// read its private copies, as in `reduction(+:n)` on `do i = 1, n`.
pub(super) fn hoist_limits<'e>(found: Loop<'e>) -> Result {
    if !found.is_unstructured() {
        return Ok(());
    }
    let clauses = found.directive().privatising_clauses()?;
    let variables = |is_index| -> Vec<Value<'e>> {
        let clauses = clauses
            .iter()
            .filter(|clause| clause.is_implicit() == is_index);
        clauses.map(|clause| clause.variable()).collect()
    };
    let (indices, listed) = (variables(true), variables(false));
    for (position, block) in found.0.body().blocks().into_iter().enumerate() {
        let [ref code @ .., set_count, set_index, _] = block.ops()[..] else {
            continue;
        };
        if !set_count.is("fir.store")
            || set_count.operand(0).defined_by("arith.divsi").is_none()
            || !set_index.is("fir.store")
            || !indices.contains(&set_index.operand(1))
        {
            continue;
        }
        let mut needed = HashSet::from([set_count.operand(0)]);
        let mut steps = Vec::new();
        for &op in code.iter().rev() {
            if op.results().iter().any(|result| needed.contains(result)) {
                needed.extend(op.operands());
                steps.push(op);
            }
        }
        let uses = |variables: &[Value<'e>]| variables.iter().any(|at| needed.contains(at));
        // An inner loop's limit may depend on an outer index.
        let is_wanted = match position {
            0 => uses(&listed) || uses(&indices),
            _ => uses(&listed) && !uses(&indices),
        };
        let is_at_hand =
            |value: &Value<'e>| value.block() == block || !value.is_defined_in(found.0);
        if is_wanted
            && needed.iter().all(is_at_hand)
            && steps.iter().all(|op| op.is_pure() || op.is("fir.load"))
        {
            let outside = Builder::before(found.0);
            steps.into_iter().rev().for_each(|op| outside.take(op));
        }
    }
    Ok(())
}

/// Makes the outermost loop in `found` a structured one, unless the body leaves it early.
pub(super) fn recover_bounds<'e>(found: Loop<'e>) {
    let Some(spelled) = Some(found.0)
        .filter(|_| found.is_unstructured())
        .and_then(recognise)
    else {
        return;
    };
    let Spelled {
        entry,
        header,
        latch,
        exit,
        first_block,
        index,
        limits,
        counter,
    } = spelled;
    let controls = |op: &Op<'e>| op.is("fir.store") && [index, counter].contains(&op.operand(1));

    let outside = Builder::before(found.0);
    for op in entry.ops() {
        match controls(&op) || op.is_terminator() {
            true => op.erase(),
            false => outside.take(op),
        }
    }
    let inside = Builder::at_end(entry);
    fir::store(&inside, entry.add_argument(limits[0].ty()), index);
    inside.op("cf.br").successors(&[first_block]).build();

    // The last two such stores are the latch's own; the body's last statements come before them.
    let mut stores = latch.ops();
    stores.retain(controls);
    stores.into_iter().rev().take(2).for_each(Op::erase);
    latch.terminator().inspect(|branch| branch.erase());
    Builder::at_end(latch).op(Acc::Yield).build();

    header.erase();
    exit.erase();

    found.set_limits(&[(limits, true)]);
}

fn recognise(op: Op<'_>) -> Option<Spelled<'_>> {
    let entry = op.body().entry()?;
    let [.., set_count, set_index, branch] = entry.ops()[..] else {
        return None;
    };
    let [header] = branch.successors()[..] else {
        return None;
    };
    let [first_block, exit] = header.successors()[..] else {
        return None;
    };
    let blocks = op.body().blocks();
    let branching_to = |target| {
        blocks
            .iter()
            .copied()
            .filter(move |block| block.successors().contains(&target))
    };
    let [latch] = branching_to(header)
        .filter(|&block| block != entry)
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let leaves = |block: &&Block<'_>| {
        block.terminator().is_some_and(|last| last.is(Acc::Yield)) && !stops(**block)
    };
    let ends_only_at_exit = branching_to(exit).count() == 1
        && exit.ops().len() == 1
        && blocks.iter().filter(leaves).eq([&exit]);
    if !ends_only_at_exit
        || !set_count.is("fir.store")
        || !set_index.is("fir.store")
        || latch.successors().len() != 1
    {
        return None;
    }

    // count = (last - first + step) / step
    let quotient = set_count.operand(0).defined_by("arith.divsi")?;
    let difference = quotient
        .operand(0)
        .defined_by("arith.addi")?
        .operand(0)
        .defined_by("arith.subi")?;
    let limits = [
        difference.operand(1),
        difference.operand(0),
        quotient.operand(1),
    ];
    (limits[0] == set_index.operand(0)).then(|| Spelled {
        entry,
        header,
        latch,
        exit,
        first_block,
        index: set_index.operand(1),
        limits,
        counter: set_count.operand(1),
    })
}

/// flang ends such a block as if it left the loop.
fn stops(block: Block<'_>) -> bool {
    const ROUTINES: [&str; 3] = ["_FortranAStopStatement", "_FortranAExit", "_FortranAAbort"];
    let mut callees = block.ops().into_iter().filter_map(|op| op.text("callee"));
    callees.any(|callee| ROUTINES.iter().any(|name| callee.starts_with(name)))
}
