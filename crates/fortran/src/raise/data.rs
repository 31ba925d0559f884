//! Data clauses and `use_device`.

use super::{Declared, pointers};
use crate::fir::Declare;
use crate::storage::Storage;
use acclower::Result;
use acclower::acc::{Acc, Clause, Directive, Group, NewClause};
use acclower::emit::Emitter;
use acclower::ir::{Builder, Op, Value};
use std::collections::HashMap;

/// A data clause that is in the core form now, with what it named before.
#[derive(Clone)]
pub(super) struct Raised<'e> {
    pub clause: Clause<'e>,
    pub variable: Value<'e>,
    pub storage: Storage<'e>,
}

impl<'e> Raised<'e> {
    /// Whether it names `declare`, or the common block that holds it.
    pub fn covers(&self, declare: Declare<'e>) -> bool {
        let block = self
            .variable
            .defined_by("fir.address_of")
            .and_then(|address| address.text("symbol"));
        self.names(declare) || block.is_some() && block == declare.block_symbol()
    }

    pub fn names(&self, declare: Declare<'e>) -> bool {
        Declare::of(self.variable) == Some(declare)
    }
}

/// The data clauses of one function's directives, as far as they have been raised.
pub(super) struct DataClauses<'a, 'e> {
    pub declared: &'a Declared,
    by_directive: HashMap<Op<'e>, Vec<Raised<'e>>>,
    /// The function's own `declare` directives.
    declarations: Vec<Op<'e>>,
}

/// The plainest value that stands for a variable: without a descriptor if it came without one.
pub(super) fn plainest(variable: Value<'_>) -> Value<'_> {
    Declare::of(variable).map_or(variable, Declare::raw)
}

impl<'a, 'e> DataClauses<'a, 'e> {
    pub fn new(declared: &'a Declared) -> Self {
        Self {
            declared,
            by_directive: HashMap::new(),
            declarations: Vec::new(),
        }
    }

    /// Rewrites the data clauses of `directive`.
    pub fn raise(&mut self, directive: Directive<'e>, emitter: &mut Emitter<'e>) -> Result {
        let mut raised = Vec::new();
        for clause in directive.clauses(Group::Data)? {
            // All of a directive's sections are evaluated before any clause takes effect.
            let b = Builder::before(clause.0);
            let variable = clause.variable();
            // These two are how the host gives the device's pointer a new target.
            if !directive.0.is(Acc::EnterData) && !clause.0.is(Acc::Attach) {
                pointers::follow(&b, variable, emitter)?;
            }
            let storage = Storage::of(&b, plainest(variable), clause.0)?;
            let mut data = storage.covered(&b, &clause.bounds());
            if clause.0.is(Acc::UseDevice) {
                data = self.visible_section(directive.0, variable).unwrap_or(data);
                data.name = None;
                use_device(directive.0, clause)?;
            }
            let exits = clause.exits(directive.0);
            data.apply_to(clause);
            exits.into_iter().for_each(|exit| clause.lead(exit));
            raised.push(Raised {
                clause,
                variable,
                storage,
            });
        }
        if !raised.is_empty() {
            self.by_directive.insert(directive.0, raised);
        }
        if directive.0.is(Acc::DeclareEnter) {
            self.declarations.push(directive.0);
        }
        Ok(())
    }

    /// The clauses of `directive`.
    pub fn of(&self, directive: Op<'e>) -> &[Raised<'e>] {
        self.by_directive.get(&directive).map_or(&[], Vec::as_slice)
    }

    /// The innermost clause of a `data` construct or `declare` around `op` that covers `declare`.
    pub fn visible(&self, op: Op<'e>, declare: Declare<'e>) -> Option<&Raised<'e>> {
        let constructs = op.ancestors().filter(|outer| outer.is(Acc::Data));
        constructs
            .chain(self.declarations.iter().copied())
            .flat_map(|outer| self.of(outer))
            .find(|raised| raised.covers(declare))
    }

    /// What a `data` construct around `op` has mapped of `variable`, if that cannot have moved.
    pub fn visible_section(&self, op: Op<'e>, variable: Value<'e>) -> Option<NewClause<'e>> {
        let declare = Declare::of(variable)?;
        let outer = self
            .visible(op, declare)
            .filter(|outer| outer.names(declare))?;
        outer
            .clause
            .pointer()
            .is_none()
            .then(|| outer.clause.to_new())
    }
}

/// Has the code of a `host_data` construct use a variable whose data is at the clause's result.
fn use_device<'e>(construct: Op<'e>, clause: Clause<'e>) -> Result {
    let variable = clause.variable();
    let storage = Storage::of(&Builder::before(clause.0), variable, clause.0)?;
    let mut uses = clause.result().uses();
    uses.retain(|found| found.op.is_inside(construct));

    let b = Builder::at_start(construct.body().entry_or_new());
    clause.result().set_type(b.ptr());
    let name = clause.name().unwrap_or_default();
    let on_device = storage.relocated(&b, variable.ty(), clause.result(), &[], &name);
    uses.into_iter()
        .for_each(|found| found.op.set_operand(found.index, on_device));
    Ok(())
}
