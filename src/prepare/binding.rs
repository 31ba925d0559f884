//! Makes the code under a privatising clause use the private copy, whichever name it used.

use crate::Result;
use crate::acc::{self, Acc, Directive};
use crate::analysis::objects::variable_global;
use crate::ir::{Builder, Llvm, Op, Symbols, Value, ValueMap};
use std::collections::HashMap;

/// Binds the private variables of `tops`, the outermost constructs and loops of `function`.
pub(super) fn bind_private_variables<'e>(
    function: Op<'e>,
    tops: &[Op<'e>],
    symbols: &Symbols<'e>,
) -> Result {
    unify_global_addresses(function, symbols);
    for &top in tops {
        // Inner clauses first, so that an outer one binds what they name and not what they cover.
        for op in top.descendants().into_iter().rev().chain([top]) {
            if op.is(Acc::Loop) || acc::is_compute_construct(op) {
                let clauses = Directive(op).privatising_clauses()?.into_iter();
                let named = clauses.filter(|clause| !names_nothing(clause.variable()));
                let map: ValueMap<'e> = named
                    .map(|clause| (clause.variable(), clause.result()))
                    .collect();
                op.remap_inside(&map);
            }
        }
    }
    Ok(())
}

/// A `private` clause may have no original, as it reads none.
pub(super) fn names_nothing(variable: Value<'_>) -> bool {
    let is_placeholder =
        |op: Op<'_>| matches!(op.llvm(), Some(Llvm::Zero | Llvm::Undef | Llvm::Poison));
    variable.definition().is_some_and(is_placeholder)
}

/// Gives each global variable one address, outside every construct, so that equal variables are
/// equal values.
fn unify_global_addresses<'e>(function: Op<'e>, symbols: &Symbols<'e>) {
    let mut addresses = HashMap::new();
    for op in function
        .descendants()
        .into_iter()
        .filter(|op| op.is(Llvm::AddressOf))
    {
        if let Some(global) = variable_global(op.result(), symbols) {
            let at_entry = || Builder::at_start(function.body().entry_or_new());
            let address = *addresses
                .entry(global)
                .or_insert_with(|| at_entry().clone_op(op, &mut ValueMap::new()).result());
            op.replace_with(&[address]);
        }
    }
}
