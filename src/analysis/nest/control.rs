//! Branches and loops, as the conditions that hold inside them.

use super::Reader;
use super::numbers::{DEEPEST, SPARE_BITS};
use super::outline::Repeat;
use crate::analysis::dependence::LevelId;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Block, Compare, Llvm, TypeExt, Value};

/// Of the conditions around a block, only the innermost so many are kept.
const MOST_FACTS: usize = 16;

impl<'e> Reader<'e> {
    /// Some of what is not negative if `condition` is as `holds` says.
    pub(super) fn conditions(&mut self, condition: Value<'e>, holds: bool) -> Vec<Polynomial> {
        let Some(op) = condition.definition().filter(|_| self.depth < DEEPEST) else {
            return Vec::new();
        };
        self.depth += 1;
        let is_zero = |index| {
            op.operand(index).constant() == Some(0)
                || op.operand(index).defined_by(Llvm::Zero).is_some()
        };
        let truth = || {
            op.operand(0)
                .defined_by(Llvm::ZExt)
                .map(|wide| wide.operand(0))
                .filter(|narrow| narrow.ty().integer_width() == Some(1))
        };
        let facts = match (op.llvm(), op.predicate()) {
            (Some(kind @ (Llvm::And | Llvm::Or)), _) if holds == (kind == Llvm::And) => op
                .operands()
                .into_iter()
                .flat_map(|part| self.conditions(part, holds))
                .collect(),
            (Some(Llvm::Xor), _) if op.operand(1).constant().is_some_and(|bit| bit != 0) => {
                self.conditions(op.operand(0), !holds)
            }
            (Some(Llvm::ICmp), Some(Compare::NotEqual)) if is_zero(1) && truth().is_some() => {
                truth().map_or(Vec::new(), |truth| self.conditions(truth, holds))
            }
            (Some(Llvm::ICmp), Some(predicate))
                if op.operand(0).ty().integer_width() >= Some(32) =>
            {
                let [x, y] = [0, 1].map(|index| self.number(op.operand(index)));
                let facts = match (predicate, holds) {
                    _ if op
                        .operands()
                        .iter()
                        .any(|value| self.modular.contains(value)) =>
                    {
                        Vec::new()
                    }
                    (Compare::Equal, true) | (Compare::NotEqual, false) => {
                        vec![x.sub(&y), y.sub(&x)]
                    }
                    (Compare::Less, true) | (Compare::GreaterOrEqual, false) => vec![y.above(&x)],
                    (Compare::LessOrEqual, true) | (Compare::Greater, false) => vec![y.sub(&x)],
                    (Compare::Greater, true) | (Compare::LessOrEqual, false) => vec![x.above(&y)],
                    (Compare::GreaterOrEqual, true) | (Compare::Less, false) => vec![x.sub(&y)],
                    _ => Vec::new(),
                };
                facts.into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        self.depth -= 1;
        facts
    }

    /// What is not negative when `from` branches to `to`.
    fn conditions_of_edge(&mut self, from: Block<'e>, to: Block<'e>) -> Vec<Polynomial> {
        match (
            from.terminator().filter(|last| last.is(Llvm::CondBr)),
            &from.successors()[..],
        ) {
            (Some(branch), &[then, otherwise]) if then != otherwise => {
                self.conditions(branch.operand(0), to == then)
            }
            _ => Vec::new(),
        }
    }

    /// Notes what the branches that lead to `block` have tested.
    pub(super) fn enter_block(&mut self, block: Block<'e>) {
        let Some(dominator) = self.outline.sites[&block].dominator else {
            return;
        };
        let mut facts = self.facts.get(&dominator).cloned().unwrap_or_default();
        if block.predecessors() == [dominator] {
            facts.extend(self.conditions_of_edge(dominator, block));
        }
        facts.drain(..facts.len().saturating_sub(MOST_FACTS));
        self.facts.insert(block, facts);
    }

    /// Adds `level` to the space, and learns its indices.
    pub(super) fn enter_level(&mut self, level: LevelId) {
        let frame = &self.outline.frames[level];
        let parent = frame.parent;
        match frame.repeat {
            Repeat::Dimension(found, dimension) => {
                let [first, limit, step] = found.limits(dimension).map(|value| self.number(value));
                let step = step.as_constant();
                let is_inclusive = found.is_inclusive(dimension);
                let last = step.and_then(|step| {
                    limit.sub(&if is_inclusive { 0 } else { step.signum() }.into())
                });
                self.space.add_level(parent, &first, last.as_ref(), step);
                let index = found
                    .0
                    .body()
                    .entry()
                    .map(|entry| entry.arguments()[dimension]);
                self.numbers
                    .extend(index.map(|index| (index, self.space.levels[level].index.clone())));
            }
            Repeat::Cycle {
                header,
                ref latches,
                has_one_exit,
            } => {
                let latches = latches.clone();
                self.space.add_level(parent, &0.into(), None, Some(1));
                let counter = self.space.levels[level].counter;
                let count = Polynomial::unknown(counter);
                for (index, argument) in header.arguments().into_iter().enumerate() {
                    let value = self
                        .induction(header, index, &latches)
                        .and_then(|(first, step)| self.number(first).plus(&step.into(), &count));
                    self.numbers.extend(value.map(|value| (argument, value)));
                }
                // The header runs once more than the rest, so it must do nothing but test.
                let only_tests = header
                    .ops()
                    .into_iter()
                    .all(|op| op.is_pure() || op.is_terminator());
                let body = header.successors().into_iter().find(|next| {
                    let inner = self.outline.sites[next].level;
                    *next != header && self.outline.outwards(inner).any(|around| around == level)
                });
                let is_one_test = header
                    .terminator()
                    .and_then(|last| last.operands().first()?.defined_by(Llvm::ICmp))
                    .is_some();
                if let Some(body) = body.filter(|_| has_one_exit && only_tests && is_one_test)
                    && let [room] = &self.conditions_of_edge(header, body)[..]
                    && let (factor, rest) = room.split(counter)
                    && factor.as_constant().is_some_and(|factor| factor < 0)
                    && self.space.is_fixed(&rest, level)
                {
                    self.space.levels[level].bounds = Some(vec![count, room.clone()]);
                }
            }
        }
    }

    /// The first value of an argument of `header`, and what each pass adds to it.
    fn induction(
        &self,
        header: Block<'e>,
        index: usize,
        latches: &[Block<'e>],
    ) -> Option<(Value<'e>, i64)> {
        let argument = header.arguments()[index];
        let (again, entering): (Vec<_>, Vec<_>) = header
            .incoming(index)?
            .into_iter()
            .partition(|(from, _)| latches.contains(from));
        let (&[(_, first)], &[(_, next)]) = (&entering[..], &again[..]) else {
            return None;
        };
        let sum = next
            .definition()
            .filter(|_| argument.ty().integer_width() >= Some(32))?;
        let sign = match sum.llvm()? {
            Llvm::Add => 1,
            Llvm::Sub => -1,
            _ => return None,
        };
        let reloaded = sum
            .operand(0)
            .defined_by(Llvm::Load)
            .and_then(|load| self.things.stored_value(&self.outline, load));
        let mut step = sum.operand(1);
        while let Some(cast) = step
            .definition()
            .filter(|op| op.is(Llvm::Trunc) || op.is(Llvm::SExt))
        {
            step = cast.operand(0);
        }
        let step = step
            .constant()
            .filter(|step| step.unsigned_abs() < 1 << SPARE_BITS)?;
        (reloaded.unwrap_or(sum.operand(0)) == argument).then_some((first, sign * step))
    }
}
