//! What a call may do.

use super::effects::accesses;
use super::objects::variable_global;
use crate::Config;
use crate::acc;
use crate::ir::{Block, Llvm, Op, Symbols};
use std::collections::{HashMap, HashSet};

/// The first block of the function that `call` calls, if this module defines it.
pub(super) fn entry_of_callee<'e>(call: Op<'e>, symbols: &Symbols<'e>) -> Option<Block<'e>> {
    symbols
        .referenced(call, "callee")?
        .regions()
        .first()?
        .entry()
}

/// The global variables that the procedures which some code calls use by their own names.
pub(crate) struct CalleeGlobals<'e> {
    /// Whether each may be written.
    named: HashMap<Op<'e>, bool>,
    /// Some of the procedures are in other files.
    is_incomplete: bool,
}

impl<'e> CalleeGlobals<'e> {
    pub fn of(caller: Op<'e>, symbols: &Symbols<'e>, config: &Config) -> Self {
        let (mut named, mut is_incomplete) = (HashMap::new(), false);
        let (mut pending, mut seen) = (vec![caller], HashSet::new());
        while let Some(code) = pending.pop() {
            for op in code.descendants() {
                if op.is(Llvm::Call) {
                    let is_library = |name: String| {
                        crate::llvm::is_maths_function(&name) || config.is_library_function(&name)
                    };
                    match entry_of_callee(op, symbols).map(Block::parent) {
                        Some(callee) => pending.extend(seen.insert(callee).then_some(callee)),
                        None => is_incomplete |= !op.text("callee").is_some_and(is_library),
                    }
                } else if op.is(Llvm::AddressOf)
                    && code != caller
                    && let Some(global) = variable_global(op.result(), symbols)
                {
                    let mut uses = accesses(op.result()).into_iter();
                    *named.entry(global).or_default() |= uses.any(|(_, how)| how.may_write());
                }
            }
        }
        Self {
            named,
            is_incomplete,
        }
    }

    /// Whether one of the procedures may write `global`.
    pub fn may_write(&self, global: Op<'e>) -> bool {
        self.named.get(&global) == Some(&true) || self.is_incomplete && !global.is_internal()
    }

    /// Like [`CalleeGlobals::may_write`], but other files count only for a declared `global`.
    pub fn are_meant_to_write(&self, global: Op<'e>) -> bool {
        self.named.get(&global) == Some(&true) || self.is_incomplete && global.has(acc::DECLARED)
    }

    /// The same for any use.
    pub fn include(&self, global: Op<'e>) -> bool {
        self.named.contains_key(&global) || self.are_meant_to_write(global)
    }
}
