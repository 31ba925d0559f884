//! C spells a maximum or minimum with a branch. As a selection, the lowering recognises it as a
//! reduction, and LLVM may vectorise it.

use super::members::{are_alike, step_to};
use super::region::erase_with_inputs;
use acclower::ir::{Block, Builder, Llvm, Op, Value};
use std::collections::HashSet;

/// Rewrites `x > y ? x : y` and its like in the region of `found`, and also `if (x > m) m = x` if
/// the variable `m` is one that `may_always_store` to.
pub fn make_selections<'e>(found: Op<'e>, may_always_store: impl Fn(Value<'e>) -> bool) {
    // An inner choice is the later block, and must go first.
    for block in found.body().blocks().into_iter().rev() {
        if let Some(choice) = Choice::ending(block) {
            choice
                .rewrite_conditional()
                .or_else(|| choice.rewrite_assignment(&may_always_store));
        }
    }
}

/// A branch on the comparison of two values that cannot have changed since.
struct Choice<'e> {
    branch: Op<'e>,
    compared: [Value<'e>; 2],
    then: Block<'e>,
    otherwise: Block<'e>,
}

impl<'e> Choice<'e> {
    fn ending(block: Block<'e>) -> Option<Self> {
        let branch = block
            .terminator()
            .filter(|op| op.is(Llvm::CondBr) && op.operand_count() == 1)?;
        let is_comparison = |op: &Op<'e>| op.is(Llvm::ICmp) || op.is(Llvm::FCmp);
        let comparison = branch.operand(0).definition().filter(is_comparison)?;
        let before = block.ops().into_iter().rev().skip(1);
        let recent: HashSet<Op<'e>> = before.take_while(|&op| only_reads(op)).collect();
        let compared = [comparison.operand(0), comparison.operand(1)];
        let [then, otherwise] = branch.successors()[..] else {
            return None;
        };
        let is_current = compared.iter().all(|&value| is_read_by(value, &recent));
        is_current.then_some(Self {
            branch,
            compared,
            then,
            otherwise,
        })
    }

    fn compared_like(&self, value: Value<'e>) -> Option<Value<'e>> {
        self.compared
            .into_iter()
            .find(|&compared| are_alike(compared, value))
    }

    fn rewrite_conditional(&self) -> Option<()> {
        let arm = |block: Block<'e>| {
            let ops = block.ops();
            let (end, code) = ops.split_last()?;
            let is_plain = end.is(Llvm::Br)
                && end.operand_count() == 1
                && code.iter().all(|&op| only_reads(op));
            Some((
                is_plain.then(|| end.successors()[0])?,
                self.compared_like(end.operand(0))?,
            ))
        };
        let ((join, first), (other_join, second)) = (arm(self.then)?, arm(self.otherwise)?);
        (join == other_join && self.is_only_way_to(join)).then_some(())?;
        let chosen = Builder::before(self.branch).select(self.branch.operand(0), first, second);
        join.arguments()[0].replace_uses(chosen);
        self.go_straight_to(join);
        Some(())
    }

    fn rewrite_assignment(&self, may_always_store: impl Fn(Value<'e>) -> bool) -> Option<()> {
        let [ref code @ .., store, end] = self.then.ops()[..] else {
            return None;
        };
        let is_plain = store.is(Llvm::Store)
            && !store.has("volatile_")
            && end.successors() == [self.otherwise];
        (is_plain && code.iter().all(|&op| only_reads(op)) && may_always_store(store.operand(1)))
            .then_some(())?;
        let new = self.compared_like(store.operand(0))?;
        let is_old = |value: &Value<'e>| {
            value
                .defined_by(Llvm::Load)
                .is_some_and(|load| load.operand(0) == store.operand(1))
        };
        let old = self.compared.into_iter().find(is_old)?;
        self.is_only_way_to(self.otherwise).then_some(())?;
        let b = Builder::before(self.branch);
        store.set_operand(0, b.select(self.branch.operand(0), new, old));
        b.take(store);
        self.go_straight_to(self.otherwise);
        Some(())
    }

    /// Whether the arms are entered only from the branch, and `join` only from the two paths.
    fn is_only_way_to(&self, join: Block<'e>) -> bool {
        let blocks = join.region().blocks().into_iter();
        let targets: Vec<Block<'e>> = blocks.flat_map(Block::successors).collect();
        let is_entered = |block: Block<'e>, ways| {
            targets.iter().filter(|&&target| target == block).count() == ways
        };
        is_entered(join, 2)
            && [self.then, self.otherwise]
                .into_iter()
                .all(|arm| arm == join || is_entered(arm, 1))
    }

    /// Replaces the branch by the code of `join`.
    fn go_straight_to(&self, join: Block<'e>) {
        let b = Builder::before(self.branch);
        join.ops().into_iter().for_each(|op| b.take(op));
        HashSet::from([self.then, self.otherwise, join])
            .into_iter()
            .for_each(Block::erase);
        erase_with_inputs(self.branch);
    }
}

fn only_reads(op: Op<'_>) -> bool {
    op.is_pure() || op.is(Llvm::Load) && !op.has("volatile_")
}

/// Whether each load that `value` depends on is among `ops`.
fn is_read_by<'e>(value: Value<'e>, ops: &HashSet<Op<'e>>) -> bool {
    step_to(value).is_none_or(|step| {
        (ops.contains(&step) || !step.is(Llvm::Load))
            && step
                .operands()
                .into_iter()
                .all(|operand| is_read_by(operand, ops))
    })
}
