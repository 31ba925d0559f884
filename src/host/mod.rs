//! Lowers the directives that run on the host to calls of the runtime.
//!
//! Each family of directives has a file of patterns. They are applied last to first and without
//! folding: splitting a block first to last would be quadratic, and canonicalising `acc`
//! operations changes their meaning.

mod data;
mod devices;
mod flags;
mod host_data;
mod launch;
mod slots;
mod wait;

use crate::acc::{self, Clause, Dimension, Recipe};
use crate::emit::Emitter;
use crate::ir::{Builder, Op};
use crate::{Config, Error, Result, support};
use std::collections::HashMap;

/// A rewrite pattern: the name of an operation, and what replaces and erases it.
type Pattern = (&'static str, for<'e> fn(Op<'e>, &mut Emitter<'e>) -> Result);

const FAMILIES: [&[Pattern]; 6] = [
    data::PATTERNS,
    devices::PATTERNS,
    host_data::PATTERNS,
    launch::PATTERNS,
    wait::PATTERNS,
    &[
        ("acc.get_lowerbound", bounds_query),
        ("acc.get_upperbound", bounds_query),
        ("acc.get_extent", bounds_query),
        ("acc.get_stride", bounds_query),
    ],
];

/// Lowers every directive of `module` that is outside its kernels.
pub fn lower<'e>(module: Op<'e>, config: &Config) -> Result {
    support::check(module)?;
    let patterns: HashMap<_, _> = FAMILIES.concat().into_iter().collect();
    let mut emitter = Emitter::new(module, config);
    let is_host_code =
        |op: Op<'e>| !op.is("builtin.module") && !op.has(acc::KERNEL) && !Recipe::is_recipe(op);
    let mut ops = module.descendants_where(is_host_code);
    ops.retain(|&op| acc::is_acc(op));

    if !ops.is_empty() {
        crate::llvm::give_data_layout(module)?;
    }
    for &op in ops.iter().rev() {
        if let Some(rewrite) = patterns.get(op.name()) {
            rewrite(op, &mut emitter)?;
        }
    }
    ops.into_iter()
        .rev()
        .filter(|op| !op.is_erased())
        .try_for_each(dispose_of_leftover)
}

fn bounds_query<'e>(op: Op<'e>, _: &mut Emitter<'e>) -> Result {
    op.replace_with(&[Dimension::answer(&Builder::before(op), op)?]);
    Ok(())
}

/// Refuses a clause that no directive took, since dropping it would lose its meaning.
fn dispose_of_leftover(op: Op<'_>) -> Result {
    let is_stray_entry =
        Clause::of(op).is_some_and(|clause| !clause.is_privatising() && !op.is("acc.cache"));
    if is_stray_entry || Clause::is_exit(op) {
        return Err(Error::invalid(
            op,
            format!("'{}' is not a clause of any directive", op.name()),
        ));
    }
    if op.is("acc.bounds") && !op.is_erased() && op.is_unused() {
        op.erase();
    }
    Ok(())
}
