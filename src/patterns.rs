//! Rewrite patterns, and the driver that applies them.

use crate::acc::{self, Recipe};
use crate::emit::Emitter;
use crate::ir::Op;
use crate::{Config, Result};
use std::collections::HashMap;
use std::sync::Arc;

type Rewrite = dyn for<'e> Fn(Op<'e>, &mut Emitter<'e>) -> Result + Send + Sync;

/// Patterns for host code, each of which rewrites the operations of one name.
///
/// The operations are collected first and then rewritten last to first, inner before outer, with no
/// folding: splitting a block first to last would be quadratic, and canonicalising `acc` operations
/// changes their meaning. Operations that a pattern creates are not visited.
///
/// ```
/// use acclower::acc::{Queue, Wait};
/// use acclower::ir::{self, Builder};
/// use acclower::{Config, Family, Patterns, melior};
///
/// let context = acclower::context();
/// context.set_allow_unregistered_dialects(true);
/// let text = r#"func.func @f() { "my.barrier"() : () -> () acc.init return }"#;
/// let mut module = melior::ir::Module::parse(&context, text).unwrap();
///
/// let mut patterns = Patterns::of(&[Family::Devices]);
/// patterns.insert("my.barrier", |op, emitter| {
///     let b = Builder::before(op);
///     let host = emitter.queue_number(&b, Queue::Sync);
///     emitter.wait(&b, op, &Wait::default(), host)?;
///     op.erase();
///     Ok(())
/// });
/// ir::edit(&mut module, |module| patterns.apply(module, &Config::default()))?;
///
/// let lowered = module.as_operation().to_string();
/// assert!(lowered.contains("@__tgt_acc_wait(") && lowered.contains("@__tgt_acc_init("));
/// # Ok::<(), acclower::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Patterns(HashMap<String, Arc<Rewrite>>);

impl std::fmt::Debug for Patterns {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_set().entries(self.0.keys()).finish()
    }
}

impl Patterns {
    /// Has `rewrite` replace each operation called `name`, instead of any pattern that did.
    pub fn insert(
        &mut self,
        name: impl AsRef<str>,
        rewrite: impl for<'e> Fn(Op<'e>, &mut Emitter<'e>) -> Result + Send + Sync + 'static,
    ) {
        self.0.insert(name.as_ref().into(), Arc::new(rewrite));
    }

    /// Rewrites the host code of `module`. Operations that have no pattern are left.
    pub fn apply<'e>(&self, module: Op<'e>, config: &Config) -> Result {
        let mut ops = host_code(module);
        ops.retain(|op| self.0.contains_key(op.name()));
        if ops.is_empty() {
            return Ok(());
        }
        crate::support::check(module)?;
        crate::llvm::give_data_layout(module)?;
        let mut emitter = Emitter::new(module, config);
        let mut remaining = ops.into_iter().rev().filter(|op| !op.is_erased());
        remaining.try_for_each(|op| self.0[op.name()](op, &mut emitter))
    }
}

/// The operations of `module` that run on the host.
pub(crate) fn host_code<'e>(module: Op<'e>) -> Vec<Op<'e>> {
    module.descendants_where(|op| {
        !op.is("builtin.module") && !op.has(acc::KERNEL) && !Recipe::is_recipe(op)
    })
}
