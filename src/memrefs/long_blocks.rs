//! `convert-scf-to-cf` splits a block at each operation from first to last, which takes quadratic
//! time. Long blocks are cut into pieces for it, last to first.

use crate::acc;
use crate::ir::{Block, Builder, Op, Type};

/// The most `scf` operations in one piece.
const PIECE: usize = 64;

pub(super) fn cut(module: Op<'_>) {
    for parent in acc::own_ops(module) {
        let takes_blocks = parent.takes_blocks();
        if !takes_blocks && !matches!(parent.name(), "scf.for" | "scf.if" | "scf.while") {
            continue;
        }
        for block in parent.regions().iter().flat_map(|region| region.blocks()) {
            let mut structured = block.ops();
            structured.retain(|op| op.name().starts_with("scf.") && !op.is_terminator());
            if structured.len() <= PIECE {
                continue;
            }
            if !takes_blocks {
                wrap_in_region(block);
            }
            for &first in structured.iter().step_by(PIECE).skip(1).rev() {
                let (head, tail) = Builder::before(first).cut();
                head.branch(tail, &[]);
            }
        }
    }
}

/// Moves the code of `block` to an `scf.execute_region`, which may have many blocks.
fn wrap_in_region(block: Block<'_>) {
    let mut code = block.ops();
    let end = code.pop().expect("the block has a terminator");
    let values = end.operands();
    let types: Vec<Type<'_>> = values.iter().map(|value| value.ty()).collect();
    let b = Builder::before(end);
    let wrapper = b
        .op("scf.execute_region")
        .regions(1)
        .results(&types)
        .build();
    let inside = b.appending_to(wrapper.body().append_block(&[]));
    code.into_iter().for_each(|op| inside.take(op));
    inside.op("scf.yield").operands(&values).build();
    for (index, result) in wrapper.results().into_iter().enumerate() {
        end.set_operand(index, result);
    }
}
