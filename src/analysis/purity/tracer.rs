//! Traces a function's addresses back to its arguments, its globals and its own storage.

use super::{Source, holds_pointers, is_allocation, may_hold_pointer};
use crate::acc;
use crate::analysis::effects::{Access, accesses};
use crate::analysis::objects::{self, base_of};
use crate::ir::{Llvm, Op, Symbols, TypeExt, Value};
use std::collections::HashSet;

#[derive(Clone)]
pub(super) enum Root {
    /// Storage of the function's own.
    Own,
    Outside(Source),
}

/// One thing that an address may lead into.
#[derive(Clone)]
pub(super) struct Lead {
    pub root: Root,
    pub is_at_start: bool,
}

impl Lead {
    pub fn outside(source: Source) -> Self {
        Self {
            root: Root::Outside(source),
            is_at_start: false,
        }
    }
}

/// Traces the addresses of one function.
pub(super) struct Tracer<'a, 'e> {
    pub function: Op<'e>,
    pub symbols: &'a Symbols<'e>,
}

/// A value, how often memory is to be read through it, and whether no offset has been added.
type Question<'e> = (Value<'e>, u8, bool);

impl<'e> Tracer<'_, 'e> {
    pub fn is_own(&self, address: Value<'e>) -> bool {
        let mut leads = self.leads(address).into_iter();
        leads.all(|lead| matches!(lead.root, Root::Own))
    }

    pub fn leads(&self, address: Value<'e>) -> Vec<Lead> {
        self.trace((address, 0, true))
    }

    /// Where the pointers at `address` lead, and the pointers there.
    pub fn behind(&self, address: Value<'e>) -> Vec<Lead> {
        [1, MANY]
            .into_iter()
            .flat_map(|loads| self.trace((address, loads, false)))
            .collect()
    }

    fn trace(&self, first: Question<'e>) -> Vec<Lead> {
        let (mut leads, mut pending, mut seen) = (Vec::new(), vec![first], HashSet::new());
        while let Some(question @ (_, _, is_at_start)) = pending.pop() {
            if seen.insert(question)
                && let Some(root) = self.step(question, &mut pending)
            {
                leads.push(Lead { root, is_at_start });
            }
        }
        leads
    }

    /// Answers a question, or adds those that it comes down to.
    fn step(
        &self,
        (value, loads, is_at_start): Question<'e>,
        pending: &mut Vec<Question<'e>>,
    ) -> Option<Root> {
        let anywhere = Some(Root::Outside(Source::Anywhere));
        if !may_hold_pointer(value.ty()) {
            return None;
        }
        let Some(op) = value.definition() else {
            let block = value.block();
            let index = block.arguments().iter().position(|&found| found == value)?;
            if self.function.body().entry() == Some(block) {
                let is_direct = loads == 0 && value.ty().is_pointer();
                return Some(Root::Outside(match is_direct {
                    true => Source::Argument(index),
                    false if value.ty().is_pointer() => Source::BehindArgument(index),
                    false => Source::Anywhere,
                }));
            }
            let Some(incoming) = block.incoming(index) else {
                return anywhere;
            };
            pending.extend(
                incoming
                    .into_iter()
                    .map(|(_, from)| (from, loads, is_at_start)),
            );
            return None;
        };
        match op.llvm() {
            Some(Llvm::GetElementPtr) => pending.push((op.operand(0), loads, false)),
            Some(Llvm::Load) => pending.push((op.operand(0), MANY.min(loads + 1), is_at_start)),
            Some(Llvm::Select | Llvm::Freeze | Llvm::InsertValue | Llvm::ExtractValue) => {
                pending.extend(
                    op.operands()
                        .into_iter()
                        .map(|from| (from, loads, is_at_start)),
                );
            }
            Some(Llvm::Zero | Llvm::Undef | Llvm::Poison | Llvm::Constant) => {}
            Some(Llvm::AddressOf) => {
                let symbol = op.text("global_name")?;
                let global = self.symbols.get(&symbol)?;
                return match loads {
                    0 if global.has("constant") || global.is(Llvm::Func) => None,
                    0 => Some(Root::Outside(Source::Global(symbol))),
                    _ => Some(Root::Outside(Source::BehindGlobal(symbol))),
                };
            }
            _ if !objects::is_storage(value) && !is_allocation(op) => return anywhere,
            _ if loads == 0 => return Some(Root::Own),
            _ => return self.contents((value, loads, is_at_start), pending),
        }
        None
    }

    /// Asks of all that is put in the function's own `storage`.
    fn contents(
        &self,
        (storage, loads, is_at_start): Question<'e>,
        pending: &mut Vec<Question<'e>>,
    ) -> Option<Root> {
        let mut is_lost = storage.defined_by(acc::Acc::FirstPrivate).is_some();
        for (op, how) in accesses(storage) {
            match (op.llvm(), how) {
                (_, Access::Read) | (Some(Llvm::Memset), _) => {}
                (Some(Llvm::Store), Access::Write) => {
                    pending.push((op.operand(0), loads - 1, is_at_start));
                    pending.extend((loads == MANY).then(|| (op.operand(0), MANY, false)));
                }
                (Some(Llvm::Memcpy | Llvm::Memmove), _) => {
                    pending.push((op.operand(1), loads, is_at_start))
                }
                // A callee with a summary stores no address outside its own frame, but may copy one.
                (Some(Llvm::Call), _) => {
                    let others = op
                        .operands()
                        .into_iter()
                        .filter(|&other| base_of(other) != storage);
                    pending.extend(others.map(|other| (other, loads, false)));
                }
                _ => is_lost |= op.acc().is_none() && holds_pointers(storage),
            }
        }
        is_lost.then_some(Root::Outside(Source::Anywhere))
    }
}

/// This many loads stand for any more.
const MANY: u8 = 3;
