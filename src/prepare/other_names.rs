//! Writes that reach a variable by another name than its own.
//!
//! OpenACC's implicit clause is `copy`. Where a construct only reads a variable it gets `copyin`,
//! which must not lose what a routine or a pointer writes to the same memory.

use crate::Result;
use crate::acc::{self, Acc, Clause, DataClause, Directive, Group, NewClause};
use crate::analysis::callee_globals::CalleeGlobals;
use crate::analysis::effects;
use crate::analysis::objects::{self, variable_global};
use crate::emit::Emitter;
use crate::ir::{self, AttributeExt, Builder, Op, Value};
use std::cell::LazyCell;
use std::collections::HashSet;

/// Has `construct` copy back the globals that it has implicit clauses on, if its routines write them.
pub(super) fn follow_routines<'e>(construct: Directive<'e>, emitter: &Emitter<'e>) -> Result {
    let (symbols, config) = (&emitter.symbols, &emitter.config);
    let callees = LazyCell::new(|| {
        CalleeGlobals::of(construct.0, symbols, |name| {
            config.is_library_function(name)
        })
    });
    let mut clauses = construct.clauses(Group::Data)?;
    clauses.retain(|clause| clause.is_implicit() && clause.0.is(Acc::CopyIn));
    let mut completed = HashSet::new();
    for clause in clauses {
        let global_at = |address: Value<'e>| variable_global(objects::base_of(address), symbols);
        // A routine finds the device's copy of a target through a declared pointer.
        let pointer = clause.pointer().and_then(global_at);
        if pointer.is_some_and(|global| global.has(acc::DECLARED) && callees.include(global)) {
            copy_back(clause);
        }
        let base = objects::base_of(clause.host_variable());
        let Some(global) = global_at(base).filter(|&global| callees.may_write(global)) else {
            continue;
        };
        let ty = global
            .attribute("global_type")
            .and_then(|ty| ty.held_type());
        let ty = ty.expect("the verifier demands a type");
        let is_whole =
            clause.bounds().is_empty() && ir::size_of(clause.storage_type()?) == ir::size_of(ty);
        if is_whole {
            copy_back(clause);
        } else if callees.are_meant_to_write(global) && completed.insert(global) {
            // A routine uses the device's copy of a record or a common block only if it is complete.
            let symbol = global.text("sym_name").unwrap_or_default();
            let whole = NewClause {
                name: config.display_name(&symbol).or(Some(symbol)),
                ..NewClause::whole(base, ty)
            };
            let whole = whole.build(&Builder::before(construct.0), Acc::CopyIn);
            copy_back(whole);
            construct.push(Group::Data, whole.result());
        }
    }
    Ok(())
}

/// Only the runtime can tell whether another clause leads to the data of an implicit `copyin`. This
/// marks the clauses through which it might then be written, and not copied back.
pub(super) fn follow_pointers(construct: Directive<'_>) -> Result {
    let is_spared =
        |clause: &Clause<'_>| clause.is_implicit() && clause.source() == DataClause::CopyIn;
    let clauses = construct.clauses(Group::Data)?.into_iter();
    let (spared, others): (Vec<_>, Vec<_>) = clauses.partition(is_spared);
    for clause in others.into_iter().filter(|_| !spared.is_empty()) {
        // The region may follow an attached pointer instead of using the clause's result.
        let is_attached = clause.pointer().is_some() || clause.row_pointers().next().is_some();
        let is_written =
            is_attached && !clause.is_only_read() || is_written_in(clause, construct.0);
        if is_written && clause.source() != DataClause::Copy {
            (clause.0).set_attribute(acc::WRITTEN, clause.0.editor().unit());
        }
    }
    Ok(())
}

fn is_written_in<'e>(clause: Clause<'e>, construct: Op<'e>) -> bool {
    let mut accesses = effects::accesses(clause.result()).into_iter();
    !clause.is_only_read() && accesses.any(|(op, how)| how.may_write() && op.is_inside(construct))
}

fn copy_back(clause: Clause<'_>) {
    if clause.source() == DataClause::CopyIn {
        DataClause::Copy.set_on(clause.0);
    }
}
