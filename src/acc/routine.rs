//! `acc.routine`: what a procedure does when a kernel calls it.

use super::{Acc, DeviceType, Directive};
use crate::ir::{Attribute, AttributeExt, Builder, Llvm, Op, Symbols};
use std::collections::HashMap;

/// The attributes that give a routine's level, highest first.
const LEVELS: [&str; 5] = ["gang", "gangDimDeviceType", "worker", "vector", "seq"];

/// An `acc.routine`.
#[derive(Clone, Copy)]
pub struct Routine<'e>(pub Op<'e>);

impl<'e> Routine<'e> {
    /// Makes one with no clauses, for the procedure `symbol`.
    pub fn build(b: &Builder<'e>, symbol: &str) -> Self {
        Self(
            b.op(Acc::Routine)
                .attribute("func_name", b.symbol(symbol))
                .build(),
        )
    }

    /// The procedure that it is for.
    pub fn procedure(self, symbols: &Symbols<'e>) -> Option<Op<'e>> {
        symbols.referenced(self.0, "func_name")
    }

    /// Changes the symbols of its procedure, and of those that `bind` names by an identifier.
    pub fn rename_procedures(self, rename: impl Fn(Attribute<'e>) -> Attribute<'e>) {
        if let Some(symbol) = self.0.attribute("func_name") {
            self.0.set_attribute("func_name", rename(symbol));
        }
        if let Some(bound) = self.0.attribute("bindIdName") {
            let renamed: Vec<_> = bound.items().into_iter().map(rename).collect();
            (self.0).set_attribute("bindIdName", self.0.editor().list(&renamed));
        }
    }
}

/// The `routine` directives of a module, by the symbol of their procedure.
pub(crate) struct Routines<'e>(HashMap<String, Op<'e>>);

impl<'e> Routines<'e> {
    pub fn of(module: Op<'e>) -> Self {
        let mut routines = module.children();
        routines.retain(|op| op.is(Acc::Routine));
        let entry = |op: Op<'e>| Some((op.text("func_name")?, op));
        Self(routines.into_iter().filter_map(entry).collect())
    }

    /// The procedures that have a directive, in no order.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether the procedure `symbol` has a `bind` clause, for any device.
    pub fn binds(&self, symbol: &str) -> bool {
        (self.0.get(symbol)).is_some_and(|op| op.has("bindIdName") || op.has("bindStrName"))
    }

    /// Whether the procedure `symbol` has a directive.
    pub fn contains(&self, symbol: &str) -> bool {
        self.0.contains_key(symbol)
    }

    /// Whether the gangs share out loops in the procedure `symbol`, on the device `target`.
    pub fn is_gang(&self, symbol: &str, target: DeviceType) -> bool {
        self.has_level(symbol, target, &LEVELS[..2])
    }

    /// Whether the procedure `symbol` has any level but `seq`.
    pub fn is_parallel(&self, symbol: &str, target: DeviceType) -> bool {
        self.has_level(symbol, target, &LEVELS[..4])
    }

    /// Whether it has such a level on any device.
    pub fn may_be_parallel(&self, symbol: &str) -> bool {
        DeviceType::ALL
            .iter()
            .any(|&ty| self.is_parallel(symbol, ty))
    }

    fn has_level(&self, symbol: &str, target: DeviceType, wanted: &[&str]) -> bool {
        let level = |routine: Directive<'e>, ty| {
            let lists = |names: &[&str]| names.iter().any(|name| routine.lists(name, ty));
            lists(&LEVELS).then(|| lists(wanted))
        };
        let routine = self.0.get(symbol);
        routine.is_some_and(|&op| target.choose(|ty| level(Directive(op), ty)) == Some(true))
    }

    /// Whether anything in `op` calls such a procedure.
    pub fn calls_gang(&self, op: Op<'e>, target: DeviceType) -> bool {
        let is_gang_call = |call: &Op<'e>| {
            call.is(Llvm::Call) && (call.text("callee")).is_some_and(|f| self.is_gang(&f, target))
        };
        !self.0.is_empty() && op.descendants().iter().any(is_gang_call)
    }

    /// The symbol that `bind` puts in place of `symbol` on the device `target`.
    pub fn bound(&self, symbol: &str, target: DeviceType) -> Option<String> {
        let routine = *self.0.get(symbol)?;
        let named = |attribute: &str, ty| {
            let types = DeviceType::listed(routine, &format!("{attribute}DeviceType"));
            let index = types.into_iter().position(|found| found == ty)?;
            let name = routine.attribute(attribute)?.items().get(index)?.bytes()?;
            Some(String::from_utf8_lossy(name).into_owned())
        };
        target.choose(|ty| named("bindIdName", ty).or_else(|| named("bindStrName", ty)))
    }
}
