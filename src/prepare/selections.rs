//! Makes selections of the branches that take a maximum or minimum into a reduction's variable.
//!
//! ```c
//! if (x > m) m = x;      // becomes  m = x > m ? x : m, with no branch
//! ```
//!
//! The copy is private, so it may always be stored to. A selection can then be told what to do with a
//! NaN, and be vectorised.

use crate::acc::{Clause, Loop};
use crate::analysis::choices::{Fork, Term, plain_condition};
use crate::analysis::equality::{Equality, path_between};
use crate::analysis::idioms::{is_conversion, order_of};
use crate::analysis::objects;
use crate::ir::{Block, Builder, Llvm, Op, Symbols, TypeExt, Value};
use std::collections::HashSet;

/// Rewrites the branches in the parallel loops that the `max` or `min` reduction `clause` covers.
pub(super) fn make<'e>(clause: Clause<'e>, owner: Op<'e>, symbols: &Symbols<'e>) {
    let is_parallel =
        |op| Loop::of(op).is_some_and(|found| found.schedule().is_ok_and(|s| s.is_parallel()));
    let mut seen = HashSet::new();
    let mut loads = crate::analysis::effects::accesses(clause.result());
    loads.retain(|&(op, _)| op.is(Llvm::Load) && op.ancestors().any(is_parallel));
    // Uses are listed last first.
    for (load, _) in loads.into_iter().rev() {
        while !load.is_erased()
            && let Some(branch) = load.block().terminator().filter(|&end| seen.insert(end))
            && rewrite(branch, clause.result(), &Equality::new(owner, symbols)).is_some()
        {}
    }
}

fn rewrite<'e>(branch: Op<'e>, variable: Value<'e>, equality: &Equality<'_, 'e>) -> Option<()> {
    let fork = Fork::starting_at(branch).filter(Fork::is_closed)?;
    let comparison = plain_condition(branch.operand(0)).0;
    let compared = comparison
        .definition()
        .filter(|&op| order_of(op).is_some())?
        .operands();
    let mut others = fork.ops().filter(|&op| !equality.only_reads(op));
    let store = others.next();
    let is_update = |op: Op<'e>| {
        op.is(Llvm::Store) && !op.has("volatile_") && objects::base_of(op.operand(1)) == variable
    };
    let term = match (store, others.next(), &fork.join.arguments()[..]) {
        (None, _, [_]) => fork.argument(0)?,
        (Some(store), None, []) if is_update(store) => fork.stored(&[store])?,
        _ => return None,
    };
    let Term::Choice(_, sides) = term else {
        return None;
    };
    // The load that gave `value`, if that is still what the store's variable holds.
    let old_load = |value: Value<'e>| {
        let cast = value
            .definition()
            .filter(|op| op.operand_count() == 1 && !op.is(Llvm::Load));
        let load = cast
            .map_or(value, |op| op.operand(0))
            .defined_by(Llvm::Load)?;
        let is_current = path_between(load, branch)?
            .ops()
            .all(|op| equality.only_reads(op));
        let is_same = equality.holds(load.operand(0), store?.operand(1));
        (is_current && is_same && is_conversion(value, load.result(), equality)).then_some(load)
    };
    let compared_as = |side: &Term<'e>| {
        compared.iter().copied().find(|&value| match *side {
            Term::Value(chosen) => is_conversion(value, chosen, equality),
            Term::Unchanged => old_load(value).is_some(),
            Term::Choice(..) => false,
        })
    };
    let mut chosen = [compared_as(&sides[0])?, compared_as(&sides[1])?];
    if !plain_condition(branch.operand(0)).1 {
        chosen.reverse();
    }
    let address = match store {
        Some(_) => Some(
            compared
                .iter()
                .find_map(|&value| old_load(value))?
                .operand(0),
        ),
        None => None,
    };

    let b = Builder::before(branch);
    let ty = store
        .map_or_else(|| fork.join.arguments()[0], |store| store.operand(0))
        .ty();
    let narrowing = if ty.integer_width().is_some() {
        Llvm::Trunc
    } else {
        Llvm::FpTrunc
    };
    let value = b.cast(narrowing, b.select(comparison, chosen[0], chosen[1]), ty);
    if let Some((store, address)) = store.zip(address) {
        store.set_operand(0, value);
        store.set_operand(1, address);
        b.take(store);
    }
    let is_inside = |from: Block<'e>| from == branch.block() || fork.arms.contains(&from);
    let passed = store.is_none().then_some(value);
    let mut dead = fork.arms.clone();
    if fork.join.predecessors().into_iter().all(is_inside) {
        passed.inspect(|&value| fork.join.arguments()[0].replace_uses(value));
        fork.join.ops().into_iter().for_each(|op| b.take(op));
        dead.push(fork.join);
    } else {
        b.branch(fork.join, passed.as_slice());
    }
    let condition = branch.operand(0).definition();
    branch.erase();
    dead.into_iter().for_each(Block::erase);
    condition.inspect(|op| op.erase_if_dead());
    Some(())
}
