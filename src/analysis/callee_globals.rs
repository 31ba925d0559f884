//! Which global variables some code reaches through the procedures that it calls.
//!
//! Unlike a summary from [`purity`], this has an answer for every procedure, but it follows no pointer.

use super::effects::accesses;
use super::objects::variable_global;
use super::purity::{self, entry_of_callee, own_entry};
use crate::acc;
use crate::ir::{Block, Llvm, Op, Symbols};
use std::collections::{HashMap, HashSet};

/// The global variables that the procedures which some code calls use by their own names.
pub(crate) struct CalleeGlobals<'e> {
    /// Whether each may be written.
    named: HashMap<Op<'e>, bool>,
    /// Some of the procedures are in other files.
    is_incomplete: bool,
}

impl<'e> CalleeGlobals<'e> {
    /// `is_library` knows the functions, beyond the maths, that use none of the program's globals.
    pub fn of(caller: Op<'e>, symbols: &Symbols<'e>, is_library: impl Fn(&str) -> bool) -> Self {
        let (mut named, mut is_incomplete) = (HashMap::new(), false);
        let (mut pending, mut seen) = (vec![caller], HashSet::new());
        while let Some(code) = pending.pop() {
            for op in code.descendants() {
                if op.is(Llvm::Call) {
                    let uses_none = |name: String| {
                        name.starts_with("llvm.")
                            || purity::is_maths_function(&name)
                            || is_library(&name)
                    };
                    let callee = own_entry(op, symbols).map(Block::parent);
                    pending.extend(callee.filter(|&callee| seen.insert(callee)));
                    is_incomplete |= entry_of_callee(op, symbols).is_none()
                        && !op.text("callee").is_some_and(uses_none);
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
