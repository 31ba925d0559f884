//! The shape of a nest, before any number in it is read: its levels, and its operations in order.

use crate::acc::{Loop, Place};
use crate::analysis::dependence::LevelId;
use crate::analysis::flow::Flow;
use crate::ir::{Block, Dominance, Op, Region, Value};
use std::collections::HashMap;
use std::ops::Range;

/// What repeats the code of a level.
pub(super) enum Repeat<'e> {
    /// This dimension of an `acc.loop`.
    Dimension(Loop<'e>, usize),
    /// A cycle of blocks.
    Cycle {
        header: Block<'e>,
        latches: Vec<Block<'e>>,
        /// Only its header leads out of it.
        has_one_exit: bool,
    },
}

/// A level.
pub(super) struct Frame<'e> {
    pub repeat: Repeat<'e>,
    pub parent: Option<LevelId>,
    /// Each iteration of the level around it gets to it.
    pub is_always_entered: bool,
    /// The [`Outline::steps`] in it.
    pub steps: Range<usize>,
}

impl<'e> Frame<'e> {
    /// An operation that comes first if the whole level does, for code outside it.
    pub fn start(&self) -> Op<'e> {
        match self.repeat {
            Repeat::Dimension(found, _) => found.0,
            Repeat::Cycle { header, .. } => header.first().expect("a header branches"),
        }
    }
}

/// Where a block is.
#[derive(Clone, Copy)]
pub(super) struct Site<'e> {
    pub level: Option<LevelId>,
    /// It runs in each iteration of that.
    pub always_runs: bool,
    /// The last block that every path to it goes through.
    pub dominator: Option<Block<'e>>,
}

/// One thing that the reader comes to.
#[derive(Clone, Copy)]
pub(super) enum Step<'e> {
    Level(LevelId),
    Block(Block<'e>),
    /// An operation that may use memory.
    Op(Op<'e>),
}

#[derive(Default)]
pub(super) struct Outline<'e> {
    /// Each comes after all that can lead to it in one iteration, and each level's are together.
    pub steps: Vec<Step<'e>>,
    pub frames: Vec<Frame<'e>>,
    pub sites: HashMap<Block<'e>, Site<'e>>,
    /// The levels of each `acc.loop`.
    pub loops: HashMap<Op<'e>, Range<LevelId>>,
    /// What is stated of addresses, in order.
    pub places: Vec<Place<'e>>,
    /// Some code may repeat outside any level, so nothing follows from the order of the steps.
    pub is_tangled: bool,
    pub dominance: Dominance<'e>,
}

impl<'e> Outline<'e> {
    pub fn of(top: Op<'e>) -> Self {
        let mut outline = Self::default();
        let outside = Site {
            level: None,
            always_runs: true,
            dominator: None,
        };
        outline.add_regions(top, outside);
        outline
    }

    /// The innermost level in which `value` is computed.
    pub fn level_of(&self, value: Value<'e>) -> Option<LevelId> {
        self.sites.get(&value.block())?.level
    }

    pub fn outwards(&self, level: Option<LevelId>) -> impl Iterator<Item = LevelId> {
        std::iter::successors(level, |&at| self.frames[at].parent)
    }

    /// `site` is that of the block that holds `op`, with that block as its dominator.
    fn add_regions(&mut self, op: Op<'e>, mut site: Site<'e>) {
        let first = self.frames.len();
        if let Some(found) = Loop::of(op) {
            for dimension in 0..found.rank() {
                site.level = Some(self.open(Repeat::Dimension(found, dimension), site));
                site.always_runs = true;
            }
            self.loops.insert(op, first..self.frames.len());
        }
        let own = first..self.frames.len();
        site.always_runs &= op.acc().is_some() || op.has("function_type");
        for region in op.regions() {
            self.add_blocks(region, site);
        }
        own.for_each(|level| self.frames[level].steps.end = self.steps.len());
    }

    fn add_blocks(&mut self, region: Region<'e>, outer: Site<'e>) {
        let flow = Flow::of(region, &self.dominance);
        self.is_tangled |= flow.is_tangled;
        let mut levels: HashMap<usize, LevelId> = HashMap::new();
        for &block in &flow.blocks {
            let site_in = |cycle: Option<usize>, levels: &HashMap<usize, LevelId>| Site {
                level: cycle.map_or(outer.level, |cycle| Some(levels[&cycle])),
                always_runs: flow.always_runs(block) && (cycle.is_some() || outer.always_runs),
                dominator: flow.dominator(block).or(outer.dominator),
            };
            let own = flow.cycle_of(block);
            let entered = own.filter(|&at| flow.cycles[at].header == block);
            if let Some(at) = entered {
                let cycle = &flow.cycles[at];
                let repeat = Repeat::Cycle {
                    header: block,
                    latches: cycle.latches.clone(),
                    has_one_exit: cycle.exits == [block],
                };
                let level = self.open(repeat, site_in(cycle.parent, &levels));
                levels.insert(at, level);
            }
            let mut site = site_in(own, &levels);
            site.always_runs |= entered.is_some();
            self.sites.insert(block, site);
            self.steps.push(Step::Block(block));
            for op in block
                .ops()
                .into_iter()
                .filter(|op| !op.is_pure() && !op.is_terminator())
            {
                if Place::is_stated_by(op) {
                    self.places.extend(Place::of(op));
                    continue;
                }
                self.steps.push(Step::Op(op));
                self.add_regions(
                    op,
                    Site {
                        dominator: Some(block),
                        ..site
                    },
                );
            }
            for cycle in flow.cycles_around(block) {
                self.frames[levels[&cycle]].steps.end = self.steps.len();
            }
        }
    }

    fn open(&mut self, repeat: Repeat<'e>, site: Site<'e>) -> LevelId {
        let level = self.frames.len();
        self.frames.push(Frame {
            repeat,
            parent: site.level,
            is_always_entered: site.always_runs,
            steps: self.steps.len()..self.steps.len(),
        });
        self.steps.push(Step::Level(level));
        level
    }
}
