//! The storage that is each gang's own, and how a loop may get at it without naming it.

use super::code_of;
use crate::Result;
use crate::acc::{Acc, Binding, Clause, Directive, Loop};
use crate::analysis::effects::{self, Access};
use crate::analysis::{objects, purity};
use crate::ir::{self, Llvm, Op, Symbols, TypeExt, Value};
use std::collections::HashSet;

pub(super) type Accesses<'e> = Vec<(Op<'e>, Access)>;

/// An `llvm.alloca`, the copy that a clause makes, or memory that a call gives.
pub(super) struct Variable<'e> {
    pub address: Value<'e>,
    /// With each call as a call.
    pub uses: Accesses<'e>,
    /// With each call as what its callee does, where that can be seen.
    pub accesses: Accesses<'e>,
}

impl<'e> Variable<'e> {
    /// Those of a launch, or of a function outside its constructs.
    pub fn all_in(scope: Op<'e>, symbols: &Symbols<'e>) -> Result<Vec<Self>> {
        let listed = Directive(scope)
            .privatising_clauses()?
            .into_iter()
            .map(Clause::result);
        let made = code_of(scope).into_iter().flat_map(Op::results);
        let variable = |address| {
            let mut uses = effects::accesses(address);
            uses.retain(|(op, _)| op.is_inside(scope));
            // `bind` puts another callee in place of the one that can be seen.
            let is_bound = |&(op, _): &(Op<'e>, Access)| Binding::of(op).is_some();
            let mut accesses = effects::accesses_through_calls(address, symbols);
            accesses.retain(|access| access.0.is_inside(scope) && !is_bound(access));
            accesses.extend(uses.iter().copied().filter(is_bound));
            Self {
                address,
                uses,
                accesses,
            }
        };
        let own = listed.chain(made.filter(|&value| objects::may_be_own(value)));
        Ok(own.map(variable).collect())
    }

    pub fn definition(&self) -> Op<'e> {
        self.address.definition().expect("an operation made it")
    }

    /// The clause whose partial result it is.
    pub fn reduction(&self) -> Option<Clause<'e>> {
        self.address.defined_by(Acc::Reduction).map(Clause)
    }

    /// Whether a call or a growing stack gives it, so that it is made once for all of a gang's lanes.
    pub fn is_allocated(&self) -> bool {
        let op = self.definition();
        op.is(Llvm::Call) || op.is(Llvm::Alloca) && ir::fixed_allocation(op).is_none()
    }

    /// Whether each iteration of `found` has its own already.
    pub fn is_local_to(&self, found: Loop<'e>) -> bool {
        self.address.is_defined_in(found.0)
            || self.reduction().is_none() && self.address.users().contains(&found.0)
    }
}

/// The addresses that some code uses which are no plain offsets into a variable.
#[derive(Default)]
pub(super) struct Indirect<'e> {
    /// The variables that a choice between addresses may lead to.
    chosen: HashSet<Value<'e>>,
    /// One may lead to anything whose address has been let out.
    is_open: bool,
}

impl<'e> Indirect<'e> {
    /// Those that `found` uses at all, and those through which it may write.
    pub fn in_loop(found: Loop<'e>, scope: Op<'e>) -> [Self; 2] {
        let [mut used, mut written] = [Self::default(), Self::default()];
        for op in found.0.descendants() {
            let lent = || {
                let addresses = op
                    .operands()
                    .into_iter()
                    .filter(|value| value.ty().is_pointer());
                addresses.map(|address| (address, Access::Call)).collect()
            };
            for (address, how) in effects::of(op).unwrap_or_else(lent) {
                used.add(address, how, scope);
                if how.may_write() {
                    written.add(address, how, scope);
                }
            }
        }
        [used, written]
    }

    pub fn of(addresses: impl Iterator<Item = Value<'e>>, scope: Op<'e>) -> Self {
        let mut all = Self::default();
        addresses.for_each(|address| all.add(address, Access::Read, scope));
        all
    }

    fn add(&mut self, address: Value<'e>, how: Access, scope: Op<'e>) {
        let base = objects::base_of(address);
        if let Some(select) = base.defined_by(Llvm::Select) {
            for &choice in &select.operands()[1..] {
                self.chosen.insert(objects::base_of(choice));
                self.add(choice, how, scope);
            }
            return;
        }
        let is_older = match base.definition() {
            Some(op) => !op.is_inside(scope) || op.llvm().is_some_and(Llvm::is_constant),
            None => !base.is_defined_in(scope) || scope.body().entry() == Some(base.block()),
        };
        let is_descriptor =
            || base.defined_by(Llvm::Alloca).is_some() && purity::holds_pointers(base);
        self.is_open |=
            !is_older && !objects::may_be_own(base) || how == Access::Call && is_descriptor();
    }

    pub fn may_choose(&self, variable: &Variable<'e>) -> bool {
        self.chosen.contains(&variable.address)
    }

    /// Whether one may lead to `variable`, whose address has been let out.
    pub fn may_reach(&self, variable: &Variable<'e>) -> bool {
        self.is_open || self.may_choose(variable)
    }
}
