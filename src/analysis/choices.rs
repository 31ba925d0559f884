//! Branches that only choose among values, seen as the selections that they stand for.
//!
//! A *fork* is a conditional branch with the blocks, its *arms*, that lie between it and the block
//! where all its paths join again. What a block argument or a variable holds at the join is then a
//! [`Term`]: a tree of the conditions on the way. An `llvm.select` is a term too.
//!
//! The search is local. A fork has no cycle, no other way out and at most [`MOST_ARMS`] arms, which is
//! enough for `?:`, `&&`, `||` and a short `if`, and keeps the cost of a question constant.

use crate::ir::{Block, Compare, Llvm, Op, TypeExt, Value};
use std::collections::HashMap;
use std::rc::Rc;

const MOST_ARMS: usize = 24;

/// A value, as it depends on conditions.
#[derive(Clone, PartialEq)]
pub(crate) enum Term<'e> {
    Value(Value<'e>),
    /// What the variable held before.
    Unchanged,
    /// A condition, with the terms if it holds and if it does not.
    Choice(Value<'e>, Rc<[Term<'e>; 2]>),
}

impl<'e> Term<'e> {
    /// The choice that `value` is, if it is a selection or the argument of a fork's join.
    pub fn of(value: Value<'e>) -> Option<Self> {
        if let Some(op) = value.definition() {
            let choice =
                || Self::choice(op.operand(0), [1, 2].map(|at| Self::Value(op.operand(at))));
            return op.is(Llvm::Select).then(choice);
        }
        let join = value.block();
        let index = join.arguments().iter().position(|&found| found == value)?;
        Fork::ending_at(join)?.argument(index)
    }

    /// Whether no path leaves the variable as it was.
    pub fn is_always_set(&self) -> bool {
        match self {
            Self::Value(_) => true,
            Self::Unchanged => false,
            Self::Choice(_, sides) => sides.iter().all(Self::is_always_set),
        }
    }

    pub fn choice(condition: Value<'e>, [then, otherwise]: [Self; 2]) -> Self {
        match then == otherwise {
            true => then,
            false => Self::Choice(condition, Rc::new([then, otherwise])),
        }
    }
}

/// A conditional branch, as far as its paths are apart.
pub(crate) struct Fork<'e> {
    pub branch: Op<'e>,
    pub arms: Vec<Block<'e>>,
    pub join: Block<'e>,
}

impl<'e> Fork<'e> {
    /// The fork that `branch` begins.
    pub fn starting_at(branch: Op<'e>) -> Option<Self> {
        let start = Some(branch.block()).filter(|_| branch.is(Llvm::CondBr))?;
        let (join, arms) = meeting(start, Block::successors)?;
        Some(Self { branch, arms, join })
    }

    /// The fork through which all paths come to `join`.
    pub fn ending_at(join: Block<'e>) -> Option<Self> {
        Self::starting_at(branch_before(join)?).filter(|fork| fork.join == join)
    }

    /// The operations of its arms, without their branches.
    pub fn ops(&self) -> impl Iterator<Item = Op<'e>> {
        let all = self.arms.iter().flat_map(|arm| arm.ops());
        all.filter(|op| !op.is_terminator())
    }

    /// Whether its arms are entered only through its branch.
    pub fn is_closed(&self) -> bool {
        let mut sources = self.arms.iter().flat_map(|arm| arm.predecessors());
        sources.all(|from| from == self.branch.block() || self.arms.contains(&from))
    }

    /// What it passes as one argument of its join.
    pub fn argument(&self, index: usize) -> Option<Term<'e>> {
        let incoming: HashMap<_, _> = self.join.incoming(index)?.into_iter().collect();
        let passed = |from| incoming.get(&from).copied().map(Term::Value);
        self.term(self.branch.block(), &passed, &[], &mut HashMap::new())
    }

    /// What a variable holds at its join, if `stores` are all that write it, and no path has two.
    pub fn stored(&self, stores: &[Op<'e>]) -> Option<Term<'e>> {
        let passed = |_| Some(Term::Unchanged);
        self.term(self.branch.block(), &passed, stores, &mut HashMap::new())
    }

    fn term(
        &self,
        block: Block<'e>,
        passed: &dyn Fn(Block<'e>) -> Option<Term<'e>>,
        stores: &[Op<'e>],
        known: &mut HashMap<Block<'e>, Term<'e>>,
    ) -> Option<Term<'e>> {
        if let Some(term) = known.get(&block) {
            return Some(term.clone());
        }
        let mut follow = |next| match next == self.join {
            true => passed(block),
            false => self.term(next, passed, stores, known),
        };
        let end = block.terminator()?;
        let mut term = match (end.llvm()?, &end.successors()[..]) {
            (Llvm::Br, &[next]) => follow(next)?,
            (Llvm::CondBr, &[then, otherwise]) if then != otherwise => {
                Term::choice(end.operand(0), [follow(then)?, follow(otherwise)?])
            }
            _ => return None,
        };
        for store in stores.iter().filter(|store| store.block() == block) {
            term = (term == Term::Unchanged).then(|| Term::Value(store.operand(0)))?;
        }
        known.insert(block, term.clone());
        Some(term)
    }
}

/// The last branch that all paths to `block` take, if it is near.
pub(crate) fn branch_before(block: Block<'_>) -> Option<Op<'_>> {
    meeting(block, Block::predecessors)?.0.terminator()
}

/// The nearest block that all paths from `start` reach by steps to `next`, and those between.
fn meeting<'e>(
    start: Block<'e>,
    next: impl Fn(Block<'e>) -> Vec<Block<'e>>,
) -> Option<(Block<'e>, Vec<Block<'e>>)> {
    let between = |goal| {
        let (mut found, mut path) = (Vec::new(), vec![(start, next(start))]);
        while let Some((_, steps)) = path.last_mut() {
            match steps.pop() {
                None => drop(path.pop()),
                Some(block) if block == goal => {}
                Some(block) if path.iter().any(|&(open, _)| open == block) => return None,
                Some(block) if found.contains(&block) => {}
                Some(block) => {
                    let steps = next(block);
                    (found.len() < MOST_ARMS && !steps.is_empty()).then_some(())?;
                    found.push(block);
                    path.push((block, steps));
                }
            }
        }
        Some((goal, found))
    };
    let one_path = std::iter::successors(Some(start), |&block| next(block).first().copied());
    one_path.skip(1).take(MOST_ARMS).find_map(between)
}

/// The two operands of `condition` if it is a conjunction (`true`) or a disjunction (`false`).
pub(crate) fn parts_of(condition: Value<'_>) -> Option<(bool, [Value<'_>; 2])> {
    let op = condition.definition()?;
    let is_conjunction = op.is(Llvm::And);
    (is_conjunction || op.is(Llvm::Or)).then(|| (is_conjunction, [op.operand(0), op.operand(1)]))
}

/// The plainest condition that decides `condition`, and whether the two are equal or opposite.
pub(crate) fn plain_condition(mut condition: Value<'_>) -> (Value<'_>, bool) {
    let mut is_same = true;
    while let Some(op) = condition.definition() {
        let [left, right] = op.operands()[..] else {
            break;
        };
        let widened = (left.defined_by(Llvm::ZExt).map(|cast| cast.operand(0)))
            .filter(|truth| truth.ty().integer_width() == Some(1));
        let (inner, keeps) = match (op.predicate(), right.constant(), widened) {
            (None, Some(1 | -1), _) if op.is(Llvm::Xor) => (left, false),
            (Some(Compare::NotEqual), Some(0), Some(truth)) => (truth, true),
            (Some(Compare::Equal), Some(0), Some(truth)) => (truth, false),
            _ => break,
        };
        (condition, is_same) = (inner, is_same == keeps);
    }
    (condition, is_same)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::with_function;

    /// The term that `blocks` return, with each parameter as its letter.
    fn returned(blocks: &str) -> Option<String> {
        fn spell<'e>(term: &Term<'e>, parameters: &[Value<'e>]) -> String {
            let letter = |value| parameters.iter().zip('a'..).find(|(at, _)| *at == value);
            match term {
                Term::Value(value) => letter(value).unwrap().1.into(),
                Term::Unchanged => unreachable!(),
                Term::Choice(condition, sides) => {
                    let [then, otherwise] = [0, 1].map(|side| spell(&sides[side], parameters));
                    format!("({} ? {then} : {otherwise})", letter(condition).unwrap().1)
                }
            }
        }
        let head = "llvm.func @f(%a: i1, %b: i1, %c: i1, %d: i1) -> i1";
        let text = format!("{head} {{ {blocks} ^end(%r: i1): llvm.return %r : i1 }}");
        with_function(&text, |function| {
            let result = function.children().pop().unwrap().operand(0);
            let parameters = function.body().entry_or_new().arguments();
            Some(spell(&Term::of(result)?, &parameters))
        })
    }

    #[test]
    fn short_circuits_are_nested_choices() {
        let blocks = "llvm.cond_br %a, ^end(%d : i1), ^1
            ^1: llvm.cond_br %b, ^end(%d : i1), ^2
            ^2: llvm.br ^end(%c : i1)";
        assert_eq!(returned(blocks).unwrap(), "(a ? d : (b ? d : c))");
    }

    #[test]
    fn a_cycle_is_no_choice() {
        let blocks = "llvm.cond_br %a, ^end(%d : i1), ^1  ^1: llvm.cond_br %b, ^end(%c : i1), ^1";
        assert_eq!(returned(blocks), None);
    }
}
