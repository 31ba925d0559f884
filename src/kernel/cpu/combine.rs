//! Combines a gang's reductions into variables that other gangs use too.

use crate::Result;
use crate::acc::{self, Acc, Directive, Group};
use crate::emit::{Copies, Emitter};
use crate::ir::{Builder, Llvm, Op};
use crate::kernel::gang::Gang;
use acclower_abi::EntryPoint;

/// Combines the reductions of `copies`, frees them all, and erases their directive.
pub(super) fn finish<'e>(
    copies: Copies<'e>,
    b: &Builder<'e>,
    gang: Option<Gang<'e>>,
    emitter: &mut Emitter<'e>,
) -> Result {
    let reductions = copies.reductions();
    // A routine cannot tell whose variable it was given, so it locks each by its address.
    let by_address = gang.is_none_or(|gang| gang.is_in_routine);
    let (begin, end) = match () {
        () if by_address => (EntryPoint::AtomicLock, EntryPoint::AtomicUnlock),
        // Every gang reaches the end of a kernel exactly once, so there they can keep an order.
        () if !copies.directive.0.is(Acc::Loop) => (EntryPoint::TurnBegin, EntryPoint::TurnEnd),
        () => match construct_ended_by(copies.directive.0) {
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
    copies.finish(b)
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
