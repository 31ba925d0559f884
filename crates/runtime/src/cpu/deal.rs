//! Which gangs each member of a team runs, when there are more gangs than members.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Each member has its first gang to itself. The rest lie in piles, from which any member may take.
pub(super) enum Deal {
    /// Gangs that take turns start in order, or all would wait for the first member's.
    InOrder(Box<Pile>),
    /// A member has neighbouring gangs, and the same in each launch, so their data stays in its cache.
    InBlocks(Vec<Pile>),
}

#[repr(align(128))] // Processors fetch cache lines in pairs.
pub(super) struct Pile {
    first: i64,
    next: AtomicI64,
    end: i64,
}

impl Deal {
    pub(super) fn new(gangs: i64, members: i64, take_turns: bool) -> Self {
        if take_turns {
            return Self::InOrder(Box::new(Pile::after(members - 1, gangs)));
        }
        let start = |member: i64| member * (gangs / members) + member.min(gangs % members);
        let block = |member| Pile::after(start(member), start(member + 1));
        Self::InBlocks((0..members).map(block).collect())
    }

    /// Runs the member's own gangs, then those that the others have not come to. All take from the
    /// front, so the lowest unfinished gang is always running or about to, and turns cannot deadlock.
    pub(super) fn for_each(&self, member: usize, mut run: impl FnMut(i64)) {
        match self {
            Self::InOrder(pile) => {
                run(member as i64);
                pile.drain(run);
            }
            Self::InBlocks(piles) => {
                run(piles[member].first);
                for pile in piles[member..].iter().chain(&piles[..member]) {
                    pile.drain(&mut run);
                }
            }
        }
    }
}

impl Pile {
    fn after(first: i64, end: i64) -> Self {
        let next = AtomicI64::new(first + 1);
        Self { first, next, end }
    }

    fn drain(&self, mut run: impl FnMut(i64)) {
        // Only reading an empty pile leaves its cache line shared.
        while self.next.load(Relaxed) < self.end {
            let index = self.next.fetch_add(1, Relaxed);
            if index < self.end {
                run(index);
            }
        }
    }
}
