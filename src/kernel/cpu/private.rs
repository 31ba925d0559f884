//! The private copies of a construct's or loop's variables.

use crate::Result;
use crate::acc::{self, Acc, Clause, Directive, Group, Recipe};
use crate::analysis::objects;
use crate::emit::Emitter;
use crate::ir::{Builder, Llvm, Op, Value};
use crate::kernel::gang::Gang;
use acclower_abi::EntryPoint;

/// The copies that one directive has made.
pub(super) struct PrivateVariables<'e> {
    directive: Directive<'e>,
    clauses: Vec<Clause<'e>>,
    copies: Vec<(Clause<'e>, Recipe<'e>, Value<'e>)>,
}

impl<'e> PrivateVariables<'e> {
    /// Makes the copies, and has the directive's region use them. One thread runs a loop's share, so
    /// its iterations can take turns with one copy.
    pub fn create(
        b: &Builder<'e>,
        directive: Directive<'e>,
        emitter: &Emitter<'e>,
    ) -> Result<Self> {
        let clauses = directive.privatising_clauses()?;
        let mut copies = Vec::new();
        for &clause in &clauses {
            let mut private = clause.variable();
            if !accumulates_in_place(clause) {
                let recipe = Recipe::of(clause, &emitter.symbols)?;
                private = recipe.create(b, clause)?;
                copies.push((clause, recipe, private));
            }
            clause
                .result()
                .replace_uses_where(private, |user| user.is_inside(directive.0));
        }
        Ok(Self {
            directive,
            clauses,
            copies,
        })
    }

    /// Combines the reductions, frees the copies, and erases the directive.
    pub fn finish(
        self,
        b: &Builder<'e>,
        gang: Option<Gang<'e>>,
        emitter: &mut Emitter<'e>,
    ) -> Result {
        let mut reductions = self.copies.clone();
        reductions.retain(|(clause, ..)| clause.0.is(Acc::Reduction));
        // A routine cannot tell whose variable it was given, so it locks each by its address.
        let by_address = gang.is_none_or(|gang| gang.is_in_routine);
        let (begin, end) = match () {
            () if by_address => (EntryPoint::AtomicLock, EntryPoint::AtomicUnlock),
            // Every gang reaches the end of a kernel exactly once, so there they can keep an order.
            () if !self.directive.0.is(Acc::Loop) => (EntryPoint::TurnBegin, EntryPoint::TurnEnd),
            () => match construct_ended_by(self.directive.0) {
                None => (EntryPoint::Lock, EntryPoint::Unlock),
                // The gang keeps its turn for the construct's own reductions.
                Some(construct) if construct.operand(Group::Reduction).is_some() => {
                    (EntryPoint::TurnBegin, EntryPoint::Unlock)
                }
                Some(_) => (EntryPoint::TurnBegin, EntryPoint::TurnEnd),
            },
        };
        for together in reductions.chunk_by(|_, _| !by_address) {
            let key = gang.map(|gang| match by_address {
                true => together[0].0.variable(),
                false => gang.address,
            });
            key.map(|key| emitter.call(b, begin, &[key])).transpose()?;
            for &(clause, recipe, private) in together {
                recipe.combine(b, clause, private)?;
            }
            key.map(|key| emitter.call(b, end, &[key])).transpose()?;
        }

        for &(clause, recipe, private) in self.copies.iter().rev() {
            recipe.destroy(b, clause, private)?;
        }
        self.directive.0.erase();
        self.clauses.into_iter().for_each(Clause::erase_if_unused);
        Ok(())
    }
}

/// The construct around `op`, if that has one end, and only a few instructions lie between the two.
fn construct_ended_by(op: Op<'_>) -> Option<Directive<'_>> {
    let construct = op.parent().filter(|parent| parent.is(Acc::Parallel))?;
    let mut ends = construct.body().blocks();
    ends.retain(|block| block.terminator().is_none_or(acc::is_acc));
    let mut later = std::iter::successors(op.next(), |op| op.next());
    let is_brief = later.all(|op| !op.is(Llvm::Call) && op.regions().is_empty());
    (ends == [op.block()] && is_brief).then_some(Directive(construct))
}

/// A reduction into a variable that is already the gang's own needs no second copy.
fn accumulates_in_place(clause: Clause<'_>) -> bool {
    let is_in_loop = clause
        .result()
        .users()
        .iter()
        .any(|user| user.is(Acc::Loop));
    let is_own = clause
        .0
        .function()
        .is_some_and(|function| objects::is_private_or_null(clause.variable(), function));
    clause.0.is(Acc::Reduction) && is_in_loop && is_own
}
