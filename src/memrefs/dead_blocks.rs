//! MLIR's conversions skip a block that cannot be reached, which leaves it in the old dialects. Its
//! values may also depend on themselves, which would send the analyses round in circles.

use crate::acc;
use crate::ir::{Block, Llvm, Op};
use std::collections::HashSet;

pub(super) fn erase(module: Op<'_>) {
    let mut dead = Vec::new();
    for region in acc::own_ops(module).into_iter().flat_map(Op::regions) {
        let blocks = region.blocks();
        if blocks.len() < 2 {
            continue;
        }
        // A global may hold the address of a tagged block.
        let is_tagged = |block: &Block<'_>| block.ops().iter().any(|op| op.is(Llvm::BlockTag));
        let mut pending = vec![blocks[0]];
        pending.extend(blocks.iter().copied().filter(is_tagged));
        let mut reached = HashSet::new();
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(block.successors());
            }
        }
        dead.extend(blocks.into_iter().filter(|block| !reached.contains(block)));
    }
    dead.into_iter().for_each(Block::erase);
}
