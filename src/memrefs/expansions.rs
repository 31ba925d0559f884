//! The operations that MLIR's own conversions do not make runnable.

use crate::acc;
use crate::ir::{Builder, MemRefLayout, Op};

pub(super) fn expand(module: Op<'_>) {
    for op in acc::own_ops(module) {
        match op.name() {
            "math.clampf" => expand_clamp(op),
            "memref.copy" => expand_strided_copy(op),
            _ => {}
        }
    }
}

/// `math-expand-ops` swaps the two limits.
fn expand_clamp(clamp: Op<'_>) {
    let b = Builder::before(clamp);
    let below = b.binary("arith.minimumf", clamp.operand(0), clamp.operand(2));
    clamp.replace_with(&[b.binary("arith.maximumf", below, clamp.operand(1))]);
}

/// MLIR would call its runner library, which programs do not link.
fn expand_strided_copy(copy: Op<'_>) {
    let (source, target) = (copy.operand(0), copy.operand(1));
    let [Some(from), Some(to)] = [source, target].map(|memref| MemRefLayout::of(memref.ty()))
    else {
        return;
    };
    let mut b = Builder::before(copy);
    if [&from, &to].iter().all(|layout| layout.is_identity) {
        return;
    }
    let index = b.ty("index");
    let mut indices = Vec::new();
    for dimension in 0..from.sizes.len() {
        let [zero, one, dimension] = [0, 1, dimension as i64].map(|number| {
            let constant = b.op("arith.constant");
            constant
                .attribute("value", b.integer(index, number))
                .value(index)
        });
        let size = b
            .op("memref.dim")
            .operands(&[source, dimension])
            .value(index);
        let repeat = b
            .op("scf.for")
            .operands(&[zero, size, one])
            .regions(1)
            .build();
        repeat.set_attribute(acc::GENERATED, b.unit());
        let body = repeat.body().append_block(&[index]);
        indices.extend(body.arguments());
        b = Builder::before(b.appending_to(body).op("scf.yield").build());
    }
    let load = b.op("memref.load").operands(&[source]).operands(&indices);
    let element = load.value(from.element);
    b.op("memref.store")
        .operands(&[element, target])
        .operands(&indices)
        .build();
    copy.erase();
}
