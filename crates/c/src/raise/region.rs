//! Moves the code between two markers into a region, and changes the variables that it uses.

use super::thread_locals;
use crate::report::Marker;
use acclower::acc::Acc;
use acclower::ir::{Block, Builder, Llvm, Op, Use, Value, ValueMap};
use std::collections::HashSet;

/// Gives `op`, which comes just before `marker`, the code of that construct.
pub fn enclose<'e>(op: Op<'e>, marker: &Marker<'e>, terminator: Acc) {
    let first = marker.begin.next().expect("a call is no terminator");
    let b = Builder::before(op);
    if let Some(end) = marker.end.filter(|end| end.block() == first.block()) {
        let inside = b.appending_to(op.body().append_block(&[]));
        let code = std::iter::successors(Some(first), |op| op.next());
        let code: Vec<Op<'e>> = code.take_while(|&op| op != end).collect();
        code.into_iter().for_each(|op| inside.take(op));
        inside.op(terminator).build();
        return;
    }
    let tail = marker.end.map(|end| {
        let (last, tail) = Builder::before(end).cut();
        last.op(terminator).build();
        tail
    });
    let (head, entry) = Builder::before(first).located(op.location()).cut();
    match tail {
        Some(tail) => head.branch(tail, &[]),
        None => head.op(Llvm::Unreachable).build(),
    };
    for block in reached_from(entry) {
        block.move_to(op.body());
    }
}

/// In an order in which only loops branch back.
fn reached_from(entry: Block<'_>) -> Vec<Block<'_>> {
    let mut seen = HashSet::from([entry]);
    let mut path = vec![(entry, own_successors(entry))];
    let mut finished = Vec::new();
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, own_successors(next))),
            Some(_) => {}
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}

/// clang shares the blocks that only stop the program among all of a function, so they are copied.
fn own_successors(block: Block<'_>) -> Vec<Block<'_>> {
    let only_stops = |op: &Op<'_>| {
        matches!(
            op.llvm(),
            Some(Llvm::Unreachable | Llvm::Trap | Llvm::UbsanTrap)
        )
    };
    for (index, next) in block.successors().into_iter().enumerate() {
        if next.first().filter(only_stops).is_some() && next.ops().iter().all(only_stops) {
            let copy = Builder::at_end(next.new_after(&[]));
            for op in next.ops() {
                copy.clone_op(op, &mut ValueMap::new());
            }
            let branch = block.terminator().expect("it has successors");
            branch.set_successor(index, copy.block());
        }
    }
    block.successors()
}

/// A builder at the start of the region of `op`.
pub fn start_of(op: Op<'_>) -> Builder<'_> {
    Builder::at_start(op.body().entry_or_new())
}

/// A builder before the code that the region of `op` has now, and so after whatever [`start_of`] adds.
pub fn before_code(op: Op<'_>) -> Builder<'_> {
    let first = op.body().entry().and_then(|block| block.first());
    Builder::before(first.expect("a region has a terminator"))
}

/// clang and the importer put some things at the top of the function: every variable, and every
/// constant offset from a global. Those that are the region's own move into it. A marker uses each
/// variable that is declared outside, so that stays.
pub fn take_own_values<'e>(op: Op<'e>, marker: &Marker<'e>) {
    let inside = start_of(op);
    let named: HashSet<Value<'e>> = marker.begin.operands().into_iter().collect();
    let mut copies = ValueMap::new();
    for value in op.captures() {
        let may_move =
            |alloca: &Op<'_>| !named.contains(&value) && alloca.operand(0).constant().is_some();
        let local = value.defined_by(Llvm::Alloca).filter(may_move);
        let mut outside = local.map(|_| value.users()).unwrap_or_default();
        outside.retain(|user| !user.is_inside(op));
        match local {
            Some(alloca) if outside.iter().all(|user| user.is(Llvm::DbgDeclare)) => {
                inside.take(alloca);
                outside
                    .into_iter()
                    .for_each(|declaration| inside.take(declaration));
            }
            _ => repeat_offset(&inside, value, &mut copies),
        }
    }
    op.remap_inside(&copies);
}

fn repeat_offset<'e>(b: &Builder<'e>, value: Value<'e>, copies: &mut ValueMap<'e>) {
    let Some(op) = value.definition().filter(|&op| is_offset_from_global(op)) else {
        return;
    };
    if !copies.contains_key(&value) {
        (op.operands().into_iter()).for_each(|operand| repeat_offset(b, operand, copies));
        b.clone_op(op, copies);
    }
}

fn is_offset_from_global(op: Op<'_>) -> bool {
    let is_global = |op: Op<'_>| op.is(Llvm::AddressOf) || is_offset_from_global(op);
    let operands = op.operands();
    let mut varying = operands
        .iter()
        .filter(|operand| operand.constant().is_none())
        .peekable();
    op.is_pure()
        && !op.is(thread_locals::ADDRESS)
        && varying.peek().is_some()
        && varying.all(|operand| operand.definition().is_some_and(is_global))
}

/// The uses of `value` in the region of `op`.
pub fn uses_in<'e>(op: Op<'e>, value: Value<'e>) -> Vec<Use<'e>> {
    let mut uses = value.uses();
    uses.retain(|found| found.op.is_inside(op));
    uses
}

pub fn redirect<'e>(uses: &[Use<'e>], address: Value<'e>) {
    uses.iter()
        .for_each(|found| found.op.set_operand(found.index, address));
}

/// Makes the `uses` of a scalar in the region of `op` those of a copy that starts as `value`. Returns
/// the copy, unless they only read it.
pub fn give_value<'e>(op: Op<'e>, uses: &[Use<'e>], value: Value<'e>) -> Option<Value<'e>> {
    if uses.iter().all(|found| reads_whole(found.op, value)) {
        uses.iter()
            .for_each(|found| found.op.replace_with(&[value]));
        return None;
    }
    let computed = value.definition().filter(|step| step.is_inside(op));
    let inside = computed.map_or_else(|| start_of(op), Builder::after);
    let copy = inside.alloca(value.ty());
    inside.store(value, copy);
    redirect(uses, copy);
    Some(copy)
}

pub fn reads_whole<'e>(op: Op<'e>, like: Value<'e>) -> bool {
    op.is(Llvm::Load) && op.result().ty() == like.ty()
}

pub fn erase_if_unused(op: Op<'_>) {
    if !op.is_erased() && op.is_unused() {
        erase_with_inputs(op);
    }
}

/// Erases `op`, and the arithmetic and loads that only it needed.
pub fn erase_with_inputs(op: Op<'_>) {
    let mut pending = vec![op];
    while let Some(dead) = pending.pop() {
        let is_idle = || dead.is_pure() || dead.is(Llvm::Load) && !dead.has("volatile_");
        if !dead.is_erased() && (dead == op || dead.is_unused() && is_idle()) {
            pending.extend(dead.operands().into_iter().filter_map(Value::definition));
            dead.erase();
        }
    }
}
