//! The control flow among the blocks of one region: their order, their cycles, and which always run.
//!
//! A *cycle* is a natural loop: a header, and the blocks that can return to it without leaving what
//! it dominates. Blocks are ordered so that each comes after those that can lead to it, apart from
//! such returns, and so that each cycle's blocks are together. Blocks that nothing reaches are left out.
//!
//! A jump into the middle of a cycle has no such order. The region is then *tangled*: its order is
//! still a good one to visit it in, but its cycles are not all listed.
//!
//! A path that ends in `llvm.unreachable` stops the program, so it does not count as a way out.

use crate::ir::{Block, Dominance, Llvm, Region};
use std::collections::{HashMap, HashSet};

/// A natural loop.
pub struct Cycle<'e> {
    /// The block through which it is entered.
    pub header: Block<'e>,
    /// The cycle around it.
    pub parent: Option<usize>,
    /// The blocks that return to the header.
    pub latches: Vec<Block<'e>>,
    /// The blocks from which it can be left.
    pub exits: Vec<Block<'e>>,
}

/// The blocks of one region.
#[derive(Default)]
pub struct Flow<'e> {
    /// In order.
    pub blocks: Vec<Block<'e>>,
    /// Each before those that it holds.
    pub cycles: Vec<Cycle<'e>>,
    /// Whether a jump enters a cycle in its middle.
    pub is_tangled: bool,
    innermost: HashMap<Block<'e>, usize>,
    dominators: HashMap<Block<'e>, Block<'e>>,
    certain: HashSet<Block<'e>>,
    repeated: HashSet<Block<'e>>,
}

impl<'e> Flow<'e> {
    /// Studies `region`.
    pub fn of(region: Region<'e>, dominance: &Dominance<'e>) -> Self {
        let mut flow = Self {
            blocks: region.entry().map(reverse_postorder).unwrap_or_default(),
            ..Self::default()
        };
        let rank: HashMap<Block<'e>, usize> = flow.blocks.iter().copied().zip(0..).collect();
        let mut predecessors: HashMap<Block<'e>, Vec<Block<'e>>> = HashMap::new();
        for &block in &flow.blocks {
            for next in block.successors() {
                predecessors.entry(next).or_default().push(block);
            }
        }
        for block in flow.blocks.clone().into_iter().skip(1) {
            let mut before = predecessors[&block][0];
            while !dominance.leads_to(before, block) {
                before = flow.dominators[&before];
            }
            flow.dominators.insert(block, before);

            let mut latches = predecessors[&block].clone();
            latches.retain(|from| rank[from] >= rank[&block]);
            if !latches.iter().all(|&from| dominance.leads_to(block, from)) {
                flow.is_tangled = true;
            } else if !latches.is_empty() {
                flow.add_cycle(block, latches, &predecessors);
            }
        }

        let mut blocks = std::mem::take(&mut flow.blocks);
        blocks.sort_by_cached_key(|block| {
            let headers = flow.cycles_around(*block).map(|at| flow.cycles[at].header);
            let mut path: Vec<usize> = headers.map(|header| rank[&header]).collect();
            path.reverse();
            path.push(rank[block]);
            path
        });
        flow.blocks = blocks;
        flow.find_certain_blocks(dominance);
        flow.find_repeated_blocks();
        flow
    }

    fn add_cycle(
        &mut self,
        header: Block<'e>,
        latches: Vec<Block<'e>>,
        predecessors: &HashMap<Block<'e>, Vec<Block<'e>>>,
    ) {
        let (mut members, mut seen) = (vec![header], HashSet::from([header]));
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                members.push(block);
                pending.extend(&predecessors[&block]);
            }
        }
        let parent = self.cycle_of(header);
        let index = self.cycles.len();
        (self.innermost).extend(members.iter().map(|&block| (block, index)));
        let is_outside = |next: &Block<'e>| !seen.contains(next) && !stops(*next);
        members.retain(|block| block.successors().iter().any(is_outside));
        self.cycles.push(Cycle {
            header,
            parent,
            latches,
            exits: members,
        });
    }

    /// The blocks that dominate all the ends of a pass through their cycle, or through the region.
    fn find_certain_blocks(&mut self, dominance: &Dominance<'e>) {
        let leaves = |block: &Block<'e>| block.successors().is_empty() && !stops(*block);
        let last = self.blocks.iter().copied().filter(leaves).collect();
        let passes = self.cycles.iter().map(|cycle| cycle.latches.clone());
        let passes = passes.enumerate().map(|(index, ends)| (Some(index), ends));
        for (cycle, ends) in passes.chain([(None, last)]).collect::<Vec<(_, Vec<_>)>>() {
            let header = cycle.map(|index| self.cycles[index].header);
            let chain = std::iter::successors(ends.first().copied(), |&block| {
                self.dominator(block).filter(|_| Some(block) != header)
            });
            let common =
                chain.skip_while(|&block| !ends.iter().all(|&end| dominance.leads_to(block, end)));
            // A header belongs to the pass that enters its cycle. In its own, it always runs.
            let is_member = |&block: &Block<'e>| match self.cycle_of(block) {
                Some(own) if self.cycles[own].header == block => self.cycles[own].parent == cycle,
                own => own == cycle,
            };
            let common: Vec<_> = common.filter(is_member).collect();
            self.certain.extend(common);
        }
    }

    /// The blocks that a backward branch spans. Every way back to a block has one, however tangled.
    fn find_repeated_blocks(&mut self) {
        let rank: HashMap<Block<'e>, usize> = self.blocks.iter().copied().zip(0..).collect();
        let mut earliest = usize::MAX;
        for (at, &block) in self.blocks.iter().enumerate().rev() {
            let targets = block.successors().into_iter().map(|next| rank[&next]);
            earliest = targets.fold(earliest, usize::min);
            self.repeated.extend((earliest <= at).then_some(block));
        }
    }

    /// Whether any block may run twice in one pass through the region.
    pub fn has_cycle(&self) -> bool {
        !self.repeated.is_empty()
    }

    /// Whether `block` may.
    pub fn may_repeat(&self, block: Block<'e>) -> bool {
        self.repeated.contains(&block)
    }

    /// Whether `block` runs exactly once, whichever way the branches go.
    pub fn runs_once(&self, block: Block<'e>) -> bool {
        self.always_runs(block) && !self.may_repeat(block)
    }

    /// The innermost cycle that holds `block`.
    pub fn cycle_of(&self, block: Block<'e>) -> Option<usize> {
        self.innermost.get(&block).copied()
    }

    /// The cycles that hold `block`, innermost first.
    pub fn cycles_around(&self, block: Block<'e>) -> impl Iterator<Item = usize> {
        std::iter::successors(self.cycle_of(block), |&at| self.cycles[at].parent)
    }

    /// The last block that every path to `block` goes through.
    pub fn dominator(&self, block: Block<'e>) -> Option<Block<'e>> {
        self.dominators.get(&block).copied()
    }

    /// Whether `block` runs in each whole pass through its innermost cycle, or through the region if
    /// it is in none. Of a header, this says whether its cycle is always entered.
    pub fn always_runs(&self, block: Block<'e>) -> bool {
        self.certain.contains(&block)
    }
}

/// The blocks that may run after one of `blocks` has ended.
pub fn blocks_after<'e>(blocks: impl IntoIterator<Item = Block<'e>>) -> HashSet<Block<'e>> {
    let mut pending: Vec<_> = blocks.into_iter().flat_map(Block::successors).collect();
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(block.successors());
        }
    }
    reached
}

fn stops(block: Block<'_>) -> bool {
    (block.terminator()).is_some_and(|last| last.is(Llvm::Unreachable))
}

fn reverse_postorder(entry: Block<'_>) -> Vec<Block<'_>> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::with_function;

    /// Each block's number in the text, with `?` if it may not run and `*` for each cycle around it.
    fn describe(blocks: &str) -> String {
        with_function(
            &format!("llvm.func @f(%c: i1) {{ {blocks} }}"),
            |function| {
                let flow = Flow::of(function.body(), &Dominance::default());
                let written = function.body().blocks();
                let word = |&block| {
                    let number = written.iter().position(|&other| other == block).unwrap();
                    let doubt = if flow.always_runs(block) { "" } else { "?" };
                    format!(
                        "{number}{doubt}{}",
                        "*".repeat(flow.cycles_around(block).count())
                    )
                };
                let tangled = flow.is_tangled.then(|| "tangled".to_owned());
                flow.blocks
                    .iter()
                    .map(word)
                    .chain(tangled)
                    .collect::<Vec<_>>()
                    .join(" ")
            },
        )
    }

    #[test]
    fn a_cycle_is_kept_together() {
        let blocks = "llvm.br ^1
            ^1: llvm.cond_br %c, ^2, ^3
            ^2: llvm.return
            ^3: llvm.cond_br %c, ^4, ^5
            ^4: llvm.br ^5
            ^5: llvm.br ^1";
        assert_eq!(describe(blocks), "0 1* 3* 4?* 5* 2");
    }

    #[test]
    fn stopping_the_program_is_no_way_out() {
        let blocks =
            "llvm.cond_br %c, ^1, ^2  ^1: llvm.unreachable  ^2: llvm.return  ^3: llvm.br ^2";
        assert_eq!(describe(blocks), "0 1? 2");
    }

    #[test]
    fn a_block_in_a_tangle_does_not_run_once() {
        let text = "llvm.func @f(%c: i1) {
            llvm.cond_br %c, ^1, ^2  ^1: llvm.br ^2  ^2: llvm.cond_br %c, ^1, ^3  ^3: llvm.return }";
        with_function(text, |function| {
            let flow = Flow::of(function.body(), &Dominance::default());
            let blocks = function.body().blocks();
            let once: Vec<_> = blocks.iter().map(|&block| flow.runs_once(block)).collect();
            assert_eq!(once, [true, false, false, true]);
            assert!(flow.has_cycle() && blocks_after([blocks[2]]).len() == 3);
        });
    }

    #[test]
    fn a_jump_into_a_cycle_tangles_the_region() {
        let blocks =
            "llvm.cond_br %c, ^1, ^2  ^1: llvm.br ^2  ^2: llvm.cond_br %c, ^1, ^3  ^3: llvm.return";
        assert!(describe(blocks).ends_with("tangled"));
    }
}
