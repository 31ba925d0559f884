//! Turns the IR into what libNVVM's reader, that of LLVM 20, understands.

use crate::llvm::device::{Result, declare, expand, is_lifetime_marker, library};
use crate::llvm::ir::{Call, Editor, Opcode};

/// All are hints. `memory` is older, but its bits have moved.
const NEWER_ATTRIBUTES: [&str; 5] = [
    "captures",
    "dead_on_return",
    "memory",
    "nocreateundeforpoison",
    "sanitize_alloc_token",
];

/// What follows `llvm.nvvm.` now, and then, in intrinsics whose types have not changed.
const RENAMED: [(&str, &str); 11] = [
    ("barrier.cta.sync.aligned.all", "barrier.n"),
    ("barrier.cta.sync.aligned.count", "barrier"),
    ("barrier.cta.sync.all", "barrier.sync"),
    ("barrier.cta.sync.count", "barrier.sync.cnt"),
    ("ex2.approx.f32", "ex2.approx.f"),
    ("ex2.approx.f64", "ex2.approx.d"),
    ("ex2.approx.ftz.f32", "ex2.approx.ftz.f"),
    ("ex2.approx.v2f16", "ex2.approx.f16x2"),
    ("fabs.f32", "fabs.f"),
    ("fabs.f64", "fabs.d"),
    ("fabs.ftz.f32", "fabs.ftz.f"),
];

/// These were only for barrier 0, and took and gave an `i32`.
const FIRST_BARRIER: [(&str, &str); 4] = [
    ("barrier.cta.red.and.aligned.all", "barrier0.and"),
    ("barrier.cta.red.or.aligned.all", "barrier0.or"),
    ("barrier.cta.red.popc.aligned.all", "barrier0.popc"),
    ("barrier.cta.sync.aligned.all", "barrier0"),
];

pub fn run(ir: &Editor) -> Result {
    // Its records have changed too.
    ir.strip_debug_info();
    if ir.named_metadata("nvvmir.version").is_empty() {
        ir.add_named_metadata("nvvmir.version", &[2, 0]);
    }
    expand::intrinsics(ir, &["canonicalize", "maximumnum", "minimumnum"]);
    for intrinsic in library::declared(ir, "llvm.nvvm.") {
        let name = intrinsic.name();
        for call in intrinsic.call_sites() {
            respell(ir, call, &name["llvm.nvvm.".len()..])?;
        }
        ir.erase_if_unused(*intrinsic);
    }
    let functions = ir.functions().into_iter().map(|function| *function);
    for value in functions.chain(ir.instructions()) {
        value.remove_attributes(&NEWER_ATTRIBUTES);
        // A marker had a size then.
        if is_lifetime_marker(value) {
            ir.erase(value);
        }
    }
    library::declared(ir, "llvm.lifetime.")
        .into_iter()
        .for_each(|marker| ir.erase_if_unused(*marker));
    Ok(())
}

fn respell<'e>(ir: &'e Editor, call: Call<'e>, name: &str) -> Result {
    let find = |table: &[(&str, &'static str)]| {
        let entry = table.iter().find(|(new, _)| *new == name);
        entry.map(|&(_, old)| old)
    };
    let (build, int) = (ir.before(*call), ir.integer(32));
    let (mut arguments, mut result) = (call.arguments(), call.ty());
    let old = match (find(&FIRST_BARRIER), find(&RENAMED)) {
        (Some(old), _) if arguments[0].integer() == Some(0) => {
            arguments.remove(0);
            if let Some(vote) = arguments.first_mut() {
                (*vote, result) = (build.cast(Opcode::LLVMZExt, *vote, int), int);
            }
            old
        }
        (_, Some(old)) => old,
        _ => return Ok(()),
    };
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let callee = declare(ir, *call, &format!("llvm.nvvm.{old}"), result, &parameters)?;
    let answer = build.call(callee, &arguments);
    if result != ir.void() {
        call.replace_uses(build.convert(answer, call.ty()));
    }
    ir.erase(*call);
    Ok(())
}
