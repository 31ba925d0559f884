//! Which exposed reads remain, once conditions that are written twice are seen to agree.
//!
//! The *guards* of an operation are the conditions of the branches that it lies behind. The walk back
//! from a read takes no branch that contradicts one of the read's guards. If a read is still exposed,
//! it is tried against each write, whose guards count too if no iteration can change them.

use super::Usage;
use super::touches::{Certainty, Touches};
use crate::acc::Loop;
use crate::analysis::choices::{parts_of, plain_condition};
use crate::analysis::equality::Equality;
use crate::analysis::flow::Flow;
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, Compare, Dominance, Llvm, Op, Value};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// The most branches that are compared with guards, for one variable.
const MOST_COMPARISONS: usize = 20_000;
/// The most guards of one operation that are kept, innermost first.
const MOST_GUARDS: usize = 16;

/// A condition, and what it is.
type Fact<'e> = (Value<'e>, bool);

/// The conditions in one loop or function.
pub(super) struct Conditions<'a, 'e> {
    code: Op<'e>,
    equality: &'a Equality<'a, 'e>,
    dominance: Dominance<'e>,
    flows: RefCell<HashMap<Block<'e>, Flow<'e>>>,
    comparisons: Cell<usize>,
}

impl<'a, 'e> Conditions<'a, 'e> {
    pub fn new(code: Op<'e>, equality: &'a Equality<'a, 'e>) -> Self {
        Self {
            code,
            equality,
            dominance: Dominance::default(),
            flows: RefCell::default(),
            comparisons: Cell::new(0),
        }
    }

    /// The usage of one `part` of a variable that has exposed reads, and is not accumulated into.
    pub fn judge(
        &self,
        touches: &Touches<'e>,
        part: usize,
        life: &Liveness<'e>,
        has_value: &dyn Fn() -> bool,
    ) -> Usage {
        let mut exposed = Vec::new();
        for read in touches
            .all
            .iter()
            .filter(|touch| touch.is_on(part) && touch.reads().is_some())
        {
            let guards = self.guards(read.op);
            let sources = life.sources(&[read.op], |from, to| self.allows(&guards, from, to));
            if !sources.is_from_start {
                continue;
            }
            // In `if (i == 1) t = x; y = t`, the other iterations are sure to read it.
            // So is the first turn of an inner loop that writes only afterwards.
            let is_late = |write| {
                (write == read.op || self.dominance.comes_first(read.op, write)) && has_value()
            };
            let is_rare = |&write: &Op<'e>| {
                guards.is_empty() && (self.is_for_some_indices(write) || is_late(write))
            };
            if read.reads() == Some(Certainty::Surely)
                && sources.writes.iter().all(is_rare)
                && !self.is_set_alike(touches, life, &[(read.op, guards.clone())])
            {
                return Usage::Carried;
            }
            exposed.push((read.op, guards));
            if self.comparisons.get() > MOST_COMPARISONS {
                return Usage::PartlySet;
            }
        }
        match exposed.is_empty() {
            true => Usage::SetFirst,
            false if self.is_set_alike(touches, life, &exposed) => Usage::SetAlike,
            false => Usage::PartlySet,
        }
    }

    /// Whether none of the `exposed` reads stays so in a run of the loop in which any write happens.
    fn is_set_alike(
        &self,
        touches: &Touches<'e>,
        life: &Liveness<'e>,
        exposed: &[(Op<'e>, Vec<Fact<'e>>)],
    ) -> bool {
        let excludes_exposure = |write: Op<'e>| {
            let mut fixed = self.guards(write);
            fixed.retain(|&(condition, _)| self.equality.is_invariant(condition));
            exposed.iter().all(|(read, guards)| {
                let facts = [&fixed[..], guards].concat();
                let is_open = |from, to| self.allows(&facts, from, to);
                guards.iter().any(|&guard| self.contradicts(&fixed, guard))
                    || !life.sources(&[*read], is_open).is_from_start
            })
        };
        Loop::of(self.code).is_some() && touches.writes().all(|write| excludes_exposure(write.op))
    }

    /// Whether the branch from one block to another can be taken if `facts` hold.
    fn allows(&self, facts: &[Fact<'e>], from: Block<'e>, to: Block<'e>) -> bool {
        facts.is_empty() || !taken(from, to).is_some_and(|fact| self.contradicts(facts, fact))
    }

    fn contradicts(&self, facts: &[Fact<'e>], (condition, truth): Fact<'e>) -> bool {
        self.comparisons.set(self.comparisons.get() + 1);
        if self.comparisons.get() > MOST_COMPARISONS {
            return false;
        }
        let (condition, is_same) = plain_condition(condition);
        let truth = truth == is_same;
        let is_opposed = |&(known, is_true): &Fact<'e>| match self.equality.holds(known, condition)
        {
            true => is_true != truth,
            false => self.excludes((known, is_true), (condition, truth)),
        };
        facts.iter().any(is_opposed)
            || parts_of(condition).is_some_and(|(is_conjunction, parts)| {
                let mut opposed = parts
                    .into_iter()
                    .map(|part| self.contradicts(facts, (part, truth)));
                match is_conjunction == truth {
                    true => opposed.any(|is_opposed| is_opposed),
                    false => opposed.all(|is_opposed| is_opposed),
                }
            })
    }

    /// Whether two different comparisons of the same integers cannot both be as they are said to.
    fn excludes(&self, a: Fact<'e>, b: Fact<'e>) -> bool {
        // The orders that a fact allows, as bits: less, equal, greater.
        let orders = |(condition, truth): Fact<'e>| {
            let op = condition.defined_by(Llvm::ICmp)?;
            let allowed = match op.predicate()? {
                Compare::Less => 0b100,
                Compare::LessOrEqual => 0b110,
                Compare::Equal => 0b010,
                Compare::NotEqual => 0b101,
                Compare::GreaterOrEqual => 0b011,
                Compare::Greater => 0b001,
                _ => return None,
            };
            Some((op, if truth { allowed } else { 0b111 ^ allowed }))
        };
        let Some(((x, these), (y, those))) = orders(a).zip(orders(b)) else {
            return false;
        };
        let is_same = |index| self.equality.holds(x.operand(index), y.operand(index));
        let constants = x.operand(1).constant().zip(y.operand(1).constant());
        match (these, those) {
            (0b010, 0b010) => constants.is_some_and(|(x, y)| x != y) && is_same(0),
            _ => these & those == 0 && is_same(0) && is_same(1),
        }
    }

    /// Whether no branch in `code` leads past `op`.
    pub fn is_unguarded(op: Op<'e>, code: Op<'e>, dominance: &Dominance<'e>) -> bool {
        let holders = op.ancestors().take_while(|&outer| outer != code);
        let mut blocks = std::iter::once(op).chain(holders).map(Op::block);
        blocks.all(|block| Flow::of(block.region(), dominance).always_runs(block))
    }

    /// What must hold for `op` to run.
    fn guards(&self, op: Op<'e>) -> Vec<Fact<'e>> {
        let (mut pending, mut flows) = (Vec::new(), self.flows.borrow_mut());
        let holders = op.ancestors().take_while(|&outer| outer != self.code);
        for block in std::iter::once(op).chain(holders).map(Op::block) {
            let Some(entry) = block.region().entry().filter(|&entry| entry != block) else {
                continue;
            };
            let flow =
                (flows.entry(entry)).or_insert_with(|| Flow::of(block.region(), &self.dominance));
            let before = std::iter::successors(Some(block), |&block| flow.dominator(block));
            let entered = |to: Block<'e>| match to.predecessors()[..] {
                [from] => taken(from, to),
                _ => None,
            };
            let unsure =
                before.take_while(|&at| flow.cycle_of(at).is_some() || !flow.always_runs(at));
            pending.extend(unsure.filter_map(entered).take(MOST_GUARDS));
        }
        let mut facts = Vec::new();
        while let Some((condition, truth)) = pending.pop().filter(|_| facts.len() < 4 * MOST_GUARDS)
        {
            let (condition, is_same) = plain_condition(condition);
            let truth = truth == is_same;
            let parts = parts_of(condition).filter(|&(is_conjunction, _)| is_conjunction == truth);
            pending.extend(
                parts
                    .into_iter()
                    .flat_map(|(_, parts)| parts.map(|part| (part, truth))),
            );
            facts.push((condition, truth));
        }
        facts
    }

    /// Whether `write` runs only if the loop's index, or a remainder of it, has one value.
    fn is_for_some_indices(&self, write: Op<'e>) -> bool {
        let indices = Loop::of(self.code).and_then(|found| found.0.body().entry());
        let indices = indices.map(Block::arguments).unwrap_or_default();
        let is_index = |mut value: Value<'e>| loop {
            let Some(op) = value.definition() else {
                return indices.contains(&value);
            };
            value = match op.llvm() {
                Some(Llvm::SExt | Llvm::ZExt | Llvm::Trunc | Llvm::SRem | Llvm::URem) => {
                    op.operand(0)
                }
                Some(Llvm::Load) => {
                    let store = crate::analysis::equality::sole_store(op.operand(0));
                    return store.is_some_and(|store| indices.contains(&store.operand(0)));
                }
                _ => return false,
            };
        };
        self.guards(write).into_iter().any(|(condition, truth)| {
            condition.defined_by(Llvm::ICmp).is_some_and(|test| {
                let wanted = if truth {
                    Compare::Equal
                } else {
                    Compare::NotEqual
                };
                let picks = |at: usize| {
                    is_index(test.operand(at)) && self.equality.is_invariant(test.operand(1 - at))
                };
                test.predicate() == Some(wanted) && (picks(0) || picks(1))
            })
        })
    }
}

/// What the branch from one block to another shows.
fn taken<'e>(from: Block<'e>, to: Block<'e>) -> Option<Fact<'e>> {
    let branch = from.terminator().filter(|op| op.is(Llvm::CondBr))?;
    let [then, otherwise] = branch.successors()[..] else {
        return None;
    };
    (then != otherwise).then(|| (branch.operand(0), to == then))
}
