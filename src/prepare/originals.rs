//! Reads of a shared variable that come before the gang loop which changes it.
//!
//! With `reduction(+:n)` on `do i = 1, n`, one gang may add its result to `n` before another has
//! read the limit. So a launch of one gang saves such values first, and the gangs read its copies.

use super::crossings::device_variable;
use super::launch;
use crate::Result;
use crate::acc::{Acc, Clause, Directive, Group, Loop};
use crate::analysis::effects::{self, Access};
use crate::analysis::{flow, objects};
use crate::ir::{Block, Builder, Llvm, Op, Symbols, Type, TypeExt, Value, ValueMap};
use std::collections::{HashMap, HashSet};

/// An operation that only reads a `ty` at `address`.
struct Read<'e> {
    op: Op<'e>,
    address: Value<'e>,
    ty: Type<'e>,
}

/// Gives the early reads of `gangs`, a launch in the data `region`, the values from before it.
pub(super) fn save<'e>(
    gangs: Directive<'e>,
    region: Directive<'e>,
    symbols: &Symbols<'e>,
) -> Result {
    let mut reads = Vec::new();
    for clause in region.clauses(Group::Data)? {
        reads.extend(early_reads(clause, gangs.0, symbols)?);
    }
    if reads.is_empty() {
        return Ok(());
    }
    let saver = launch::empty(gangs, region);
    saver.set_unqualified(Group::NumGangs, &[Builder::before(saver.0).i64(1)]);
    let entry = saver.0.body().entry_or_new();
    let b = Builder::before(Builder::at_end(entry).op(Acc::Yield).build());
    for Read { op, address, ty } in reads {
        let (original, copy) = (repeat(&b, address, gangs.0), device_variable(region, ty));
        // An absent argument has no value.
        b.guard(Some(b.is_nonzero(original)), |b| {
            b.store(b.load(ty, original), copy);
            Ok(())
        })?;
        address.replace_uses_where(copy, |user| user == op);
        // They describe the original.
        for name in ["tbaa", "alias_scopes", "noalias_scopes"] {
            op.remove_attribute(name);
        }
    }
    Ok(())
}

/// The reads of the variable of `clause` that no write in `launch` comes before, if it is a scalar
/// that a gang loop writes, or anything that one reduces into.
fn early_reads<'e>(
    clause: Clause<'e>,
    launch: Op<'e>,
    symbols: &Symbols<'e>,
) -> Result<Vec<Read<'e>>> {
    let variable = clause.result();
    let is_reduced = || {
        let mut accesses = effects::accesses(variable).into_iter();
        accesses.any(|(_, access)| access == Access::Reduce)
    };
    let is_scalar = clause.variable_type().is_scalar() && clause.bounds().is_empty();
    if !is_scalar && !is_reduced() {
        return Ok(Vec::new());
    }
    let mut accesses = effects::accesses_through_calls(variable, symbols);
    accesses.retain(|(op, _)| op.is_inside(launch));
    let (mut writes, mut is_changed_by_gangs) = (Vec::new(), false);
    let count = accesses.len();
    accesses.retain(|&(_, access)| access != Access::Escape);
    for &(op, access) in accesses.iter().filter(|(_, access)| access.may_write()) {
        // A reduction takes effect at its loop.
        let loops = (access == Access::Reduce).then(|| op.result().users());
        let write = (loops.into_iter().flatten().find(|op| op.is(Acc::Loop))).unwrap_or(op);
        for found in write.ancestors().chain([write]).filter_map(Loop::of) {
            is_changed_by_gangs |= found.schedule()?.gang.is_some();
        }
        writes.push(write);
    }
    if !is_changed_by_gangs {
        return Ok(Vec::new());
    }

    // The address is in a descriptor or a pointer, so more may write there.
    if accesses.len() < count {
        writes.extend(
            launch
                .descendants()
                .into_iter()
                .filter(|&op| may_write_anywhere(op, launch)),
        );
    }
    let follows_write = after_any(&writes, launch);
    let (mut reads, mut seen) = (Vec::new(), HashSet::new());
    for (op, _) in accesses {
        let (address, ty) = match op.llvm() {
            _ if follows_write(op) || !seen.insert(op) => continue,
            Some(Llvm::Load) => (op.operand(0), op.result().ty()),
            Some(Llvm::Call) if is_scalar => (variable, clause.storage_type()?),
            _ => continue,
        };
        // A read that may not happen may be of something that is not there.
        let is_there = Some(op.block()) == launch.body().entry()
            || address == variable && !clause.0.is(Acc::NoCreate);
        if is_there && is_known_before(address, launch) {
            reads.push(Read { op, address, ty });
        }
    }
    Ok(reads)
}

fn may_write_anywhere<'e>(op: Op<'e>, launch: Op<'e>) -> bool {
    let is_unknown = |address| {
        let base = objects::base_of(address);
        !objects::is_private(base, launch) && Clause::defining(base).is_none()
    };
    op.is(Llvm::Call) || op.is(Llvm::Store) && is_unknown(op.operand(1))
}

/// Tells whether a gang of `launch` may get to an operation at or after one of `ops`.
fn after_any<'e>(ops: &[Op<'e>], launch: Op<'e>) -> impl Fn(Op<'e>) -> bool + use<'e> {
    let top = move |op: Op<'e>| {
        let around = op.ancestors().take_while(|&outer| outer != launch);
        around.last().unwrap_or(op)
    };
    let mut first: HashMap<Block<'e>, Op<'e>> = HashMap::new();
    for op in ops.iter().copied().map(top) {
        let earliest = first.entry(op.block()).or_insert(op);
        if op.precedes(*earliest) {
            *earliest = op;
        }
    }
    let reached = flow::blocks_after(first.keys().copied());
    move |op| {
        let op = top(op);
        let is_later = |&earliest: &Op<'e>| !op.precedes(earliest);
        reached.contains(&op.block()) || first.get(&op.block()).is_some_and(is_later)
    }
}

/// Whether a launch before `launch` can compute `value`.
fn is_known_before<'e>(value: Value<'e>, launch: Op<'e>) -> bool {
    if !value.is_defined_in(launch) {
        return !objects::is_private(value, launch);
    }
    let is_unchanged = |address| {
        let base = objects::base_of(address);
        let mut accesses = effects::accesses(base).into_iter();
        Clause::defining(base).is_some()
            && !accesses.any(|(op, access)| access.may_write() && op.is_inside(launch))
    };
    value.definition().is_some_and(|op| {
        (op.is_pure() || op.is(Llvm::Load) && is_unchanged(op.operand(0)))
            && (op.operands().into_iter()).all(|operand| is_known_before(operand, launch))
    })
}

/// Computes again a `value` that [`is_known_before`] `launch`.
fn repeat<'e>(b: &Builder<'e>, value: Value<'e>, launch: Op<'e>) -> Value<'e> {
    let Some(op) = value.definition().filter(|op| op.is_inside(launch)) else {
        return value;
    };
    let repeated = |operand| (operand, repeat(b, operand, launch));
    let mut map: ValueMap<'e> = op.operands().into_iter().map(repeated).collect();
    b.clone_op(op, &mut map);
    map[&value]
}
