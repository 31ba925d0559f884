//! Makes `auto` loops of the loops that array syntax in a `kernels` construct has become.

use crate::raise::region::KERNELS;
use acclower::acc::{self, Acc, DeviceType, Directive, Independence, Loop, Setting};
use acclower::ir::{Builder, Op, Symbols};

/// How the names of flang's functions on whole arrays go on, after `_FortranA`.
#[rustfmt::skip]
const ARRAY_FUNCTIONS: [&str; 16] = [
    "Assign", "Count", "Cshift", "DotProduct", "Eoshift", "Findloc", "Matmul", "Maxloc", "Maxval",
    "Minloc", "Minval", "Norm2", "Product", "Reshape", "Sum", "Transpose",
];

/// Converts what it can in `module`, which is FIR by now, and notes why it leaves the rest.
pub fn expose(module: Op<'_>) {
    let symbols = Symbols::new(module);
    let ops = module.descendants_where(|op| !op.is("fir.global") && !op.has(KERNELS));
    for construct in ops.into_iter().filter(|op| op.is(Acc::Kernels)) {
        let callee = |op| {
            symbols
                .referenced(op, "callee")
                .filter(|op| op.has(KERNELS))
        };
        let Some(procedure) = construct.children().into_iter().find_map(callee) else {
            continue;
        };
        let mut code = procedure.descendants_where(|op| {
            !Loop::of(op).is_some_and(Loop::says_independent) && !carries_values(op)
        });
        for &op in &code {
            let reason = match () {
                () if calls_array_function(op) => "flang leaves it to its library",
                () if op.ancestors().any(|outer| outer.is("fir.do_loop")) => continue,
                () if carries_values(op) => "flang takes its elements in order",
                () => continue,
            };
            acc::add_note(
                construct,
                op,
                &format!("array syntax runs on one gang, because {reason}"),
            );
        }
        code.retain(|&op| op.is("fir.do_loop") && !carries_values(op));
        code.into_iter().rev().for_each(convert);
    }
}

fn carries_values(op: Op<'_>) -> bool {
    op.is("fir.do_loop") && !op.results().is_empty()
}

fn calls_array_function(op: Op<'_>) -> bool {
    let callee = op.text("callee").unwrap_or_default();
    let name = callee.strip_prefix("_FortranA").unwrap_or_default();
    ARRAY_FUNCTIONS.iter().any(|start| name.starts_with(start))
}

fn convert(found: Op<'_>) {
    let b = Builder::before(found);
    let limits = [0, 1, 2].map(|index| b.cast("fir.convert", found.operand(index), b.int(64)));
    let directive = Directive::build(&b, Acc::Loop, 1);
    directive.add(&Setting::Order(Independence::Auto), DeviceType::Unqualified);
    let converted = directive.0;
    Loop(converted).set_limits(&[(limits, true)]);
    converted.set_attribute(acc::GENERATED, b.unit());
    // The language promises this, or a test that the program has just made.
    if found.has("unordered") {
        converted.set_attribute(acc::ARRAYS_INDEPENDENT, b.unit());
    }
    let body = converted.body().append_block(&[b.int(64)]);
    let inside = Builder::at_end(body);
    let index = found.body().entry_or_new().arguments()[0];
    index.replace_uses(inside.cast("fir.convert", body.arguments()[0], index.ty()));
    let code = found.children().into_iter();
    code.filter(|op| !op.is_terminator())
        .for_each(|op| inside.take(op));
    inside.op(Acc::Yield).build();
    found.erase();
}
