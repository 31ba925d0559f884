//! The calls of the C library that kernels make.

use crate::{maths, printf};
use acclower::acc;
use acclower::ir::{Op, Symbols};
use std::collections::HashSet;

/// Changes the calls in the compute constructs and routines of `module`, and in what those call.
pub fn simplify<'e>(module: Op<'e>, symbols: &mut Symbols<'e>) {
    let ops = module.descendants_where(|op| !acc::is_compute_construct(op));
    let root = |op: Op<'e>| match op.is("acc.routine") {
        true => symbols.referenced(op, "func_name"),
        false => acc::is_compute_construct(op).then_some(op),
    };
    let mut pending: Vec<Op<'e>> = ops.into_iter().filter_map(root).collect();
    let mut seen: HashSet<Op<'e>> = pending.iter().copied().collect();
    while let Some(code) = pending.pop() {
        let calls = code
            .descendants()
            .into_iter()
            .filter(|op| op.is("llvm.call"));
        for call in calls {
            match symbols.referenced(call, "callee") {
                Some(callee) if maths::is_defined(callee) => {
                    pending.extend(seen.insert(callee).then_some(callee))
                }
                _ if call
                    .text("callee")
                    .is_some_and(|name| name == "__printf_chk") =>
                {
                    printf::drop_check(call, symbols)
                }
                _ => maths::make_pure(call),
            }
        }
    }
}
