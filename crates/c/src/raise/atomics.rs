//! The `atomic` construct. The plugin has made its statement change a copy of the variable.

use super::region;
use crate::report::{Atomic, Marker};
use acclower::acc::{self, Acc};
use acclower::ir::{AttributeExt, Builder, Llvm, Op, Symbols, Type, Value, ValueMap};

pub fn raise<'e>(marker: &Marker<'e>, symbols: &mut Symbols<'e>) {
    let atomic = marker.atomic.as_ref().expect("the plugin describes it");
    let held = |alloca: Op<'e>| alloca.attribute("elem_type")?.held_type();
    let ty = atomic
        .copy
        .definition()
        .and_then(held)
        .expect("the copy is a local variable");
    let b = Builder::before(marker.begin);
    let read = |b: &Builder<'e>| {
        let read = b
            .op(Acc::AtomicRead)
            .operands(&[atomic.variable, atomic.copy]);
        read.attribute("element_type", b.type_attribute(ty)).build();
    };
    if !atomic.is_changed {
        return read(&b);
    }
    let update = b
        .op(Acc::AtomicUpdate)
        .operands(&[atomic.variable])
        .regions(1)
        .build();
    region::enclose(update, marker, Acc::Yield);
    if !keep_in_registers(update, atomic, ty) {
        move_to_function(update, atomic, ty, symbols);
    }
    let change = as_write(update).unwrap_or(update);
    if atomic.is_read {
        let capture = Builder::before(change)
            .op(Acc::AtomicCapture)
            .regions(1)
            .build();
        let inside = Builder::at_end(capture.body().append_block(&[]));
        inside.take(change);
        read(&if atomic.reads_first {
            Builder::before(change)
        } else {
            inside.clone()
        });
        inside.op(Acc::Terminator).build();
    }
}

/// Leaves only what depends on the old value in the region, so that the lowering can recognise an
/// instruction. Says whether the code is plain enough for that.
fn keep_in_registers<'e>(update: Op<'e>, atomic: &Atomic<'e>, ty: Type<'e>) -> bool {
    let [block] = update.body().blocks()[..] else {
        return false;
    };
    let is_plain = |op: Op<'e>| match op.llvm() {
        Some(Llvm::Load) => op.operand(0) != atomic.copy || op.result().ty() == ty,
        Some(Llvm::Store) => op.operand(1) == atomic.copy && op.operand(0).ty() == ty,
        _ => op.is_terminator() || op.is_pure() && !op.operands().contains(&atomic.copy),
    };
    if !block.ops().into_iter().all(is_plain) {
        return false;
    }
    let mut current = block.add_argument(ty);
    for op in block.ops() {
        if op.is(Llvm::Store) {
            current = op.operand(0);
            op.erase();
        } else if op.operands() == [atomic.copy] {
            op.replace_with(&[current]);
        } else if op.is_terminator() {
            Builder::before(op)
                .op(Acc::Yield)
                .operands(&[current])
                .build();
            op.erase();
        } else if !op
            .operands()
            .iter()
            .any(|operand| operand.is_defined_in(update))
        {
            Builder::before(update).take(op);
        }
    }
    true
}

/// The region may have only one block, so code that branches goes to a function.
fn move_to_function<'e>(
    update: Op<'e>,
    atomic: &Atomic<'e>,
    ty: Type<'e>,
    symbols: &mut Symbols<'e>,
) {
    let editor = update.editor();
    let mut arguments = update.captures();
    arguments.retain(|&value| value != atomic.copy);
    let types: Vec<Type<'e>> = [ty]
        .into_iter()
        .chain(arguments.iter().map(|value| value.ty()))
        .collect();
    let name = symbols.free_name(&acc::symbol("atomic"));
    let function = symbols.add_function(&name, editor.signature(&types, Some(ty)));
    function.set_attribute("linkage", editor.attribute("#llvm.linkage<internal>"));
    function.body().take_blocks(update.body());

    let inside = region::start_of(function);
    let copy = inside.alloca(ty);
    inside.store(inside.block().add_argument(ty), copy);
    let parameter = |&value: &Value<'e>| (value, inside.block().add_argument(value.ty()));
    let mut map: ValueMap<'e> = arguments.iter().map(parameter).collect();
    map.insert(atomic.copy, copy);
    function.remap_inside(&map);
    for op in function.descendants() {
        op.set_location(editor.location(op.position().as_ref()));
        if op.is(Acc::Yield) {
            let b = Builder::before(op);
            b.op(Llvm::Return).operands(&[b.load(ty, copy)]).build();
            op.erase();
        }
    }

    let b = Builder::at_end(update.body().append_block(&[ty]));
    let new = b.call(
        &name,
        &[b.block().arguments(), arguments].concat(),
        Some(ty),
    );
    b.op(Acc::Yield).operands(&new.results()).build();
}

/// Replaces an update that ignores the old value.
fn as_write(update: Op<'_>) -> Option<Op<'_>> {
    let block = update.body().entry()?;
    let value = block.terminator()?.operand(0);
    if value.is_defined_in(update) {
        return None;
    }
    let b = Builder::before(update);
    let write = b
        .op(Acc::AtomicWrite)
        .operands(&[update.operand(0), value])
        .build();
    update.erase();
    Some(write)
}
