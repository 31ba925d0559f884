//! The `declare` directive: for a procedure's run, for the program's, and for an allocation's.

use super::Pattern;
use super::data::DataCalls;
use crate::Result;
use crate::acc::{self, Acc, Directive, Group};
use crate::emit::Emitter;
use crate::ir::{Builder, Llvm, Op};
use acclower_abi::EntryPoint;

pub(super) const PATTERNS: &[Pattern] = &[
    (Acc::DeclareEnter, enter),
    (Acc::DeclareExit, exit),
    (Acc::Declare, super::data::data),
    (Acc::GlobalCtor, |op, emitter| {
        into_function(op, emitter);
        Ok(())
    }),
    // Queued work may use declared data until the process ends, and the runtime sees an unloading.
    (Acc::GlobalDtor, |op, _| {
        op.erase();
        Ok(())
    }),
];

fn enter<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    // The call's arguments need a function's frame.
    if let Some(constructor) = op.parent().filter(|outer| outer.is(Acc::GlobalCtor)) {
        into_function(constructor, emitter);
    }
    let ends = op.result().users();
    let b = Builder::before(op);
    let calls = DataCalls::start(&b, op, emitter)?;
    let function = match () {
        () if !ends.is_empty() => EntryPoint::DataBegin,
        () if calls.has_pointer() => EntryPoint::MirrorAlloc,
        () => EntryPoint::Declare,
    };
    calls.call(&b, emitter, function, None)?;
    for end in ends {
        calls.call(&Builder::before(end), emitter, EntryPoint::DataEnd, None)?;
        end.erase();
    }
    calls.finish()
}

fn exit<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let has_token = Directive(op).operand(Group::Token).is_some();
    if has_token || op.ancestors().any(|outer| outer.is(Acc::GlobalDtor)) {
        return Ok(());
    }
    let b = Builder::before(op);
    let calls = DataCalls::start(&b, op, emitter)?;
    calls.call(&b, emitter, EntryPoint::MirrorDealloc, None)?;
    calls.finish()
}

/// Replaces an `acc.global_ctor` by a function that runs when the program starts.
fn into_function<'e>(constructor: Op<'e>, emitter: &mut Emitter<'e>) {
    let editor = constructor.editor();
    let stem = constructor.text("sym_name").unwrap_or_default();
    let name = emitter.symbols.free_name(&acc::symbol(&stem));
    let function = emitter
        .symbols
        .add_function(&name, editor.signature(&[], None));
    function.set_attribute("linkage", editor.attribute("#llvm.linkage<internal>"));
    function.body().take_blocks(constructor.body());
    function.body().entry_or_new();
    for block in function.body().blocks() {
        let end = block.terminator();
        if end.is_none_or(|end| end.is(Acc::Terminator)) {
            end.inspect(|end| end.erase());
            Builder::at_end(block).op(Llvm::Return).build();
        }
    }
    // It comes before the constructors of the user's own, which may use the data.
    Builder::after(function)
        .op(Llvm::GlobalCtors)
        .attribute("ctors", editor.list(&[editor.symbol(&name)]))
        .parsed("priorities", "[102 : i32]")
        .parsed("data", "[#llvm.zero]")
        .build();
    constructor.erase();
}
