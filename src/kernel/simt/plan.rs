//! Decides which loops are threaded, and where the variables around them live.
//!
//! A variable from outside a threaded loop is *replicated*, in each thread's registers, unless the
//! threads must see each other's writes to it. Then it is *shared*. A loop whose variables can be
//! neither is left to the whole block, which is always right.

use super::reduce::Reduction;
use super::{Runner, TOGETHER, is_whole_atomic};
use crate::Result;
use crate::acc::{self, Acc, Clause, Group, Loop, Recipe};
use crate::analysis::effects::{self, Access};
use crate::analysis::objects;
use crate::analysis::scalars::Scalar;
use crate::ir::{self, Llvm, Op, Symbols, Type, TypeExt, Value};
use crate::llvm::is_maths_function;
use std::collections::{HashMap, HashSet};

/// What each thread of a threaded loop has its own copy of, beside the loop's private variables.
#[derive(Default)]
pub(super) struct Threaded<'e> {
    /// Each variable with a clause that says how it is reduced.
    pub reductions: Vec<(Value<'e>, Clause<'e>)>,
    /// Each scalar with its type, and whether a change to it must outlast the loop.
    pub scalars: Vec<(Value<'e>, Type<'e>, bool)>,
}

#[derive(Default)]
pub(super) struct Plan<'e> {
    pub loops: HashMap<Op<'e>, Threaded<'e>>,
    pub shared: HashSet<Value<'e>>,
    /// What only the first thread does.
    pub guarded: Vec<Op<'e>>,
    /// There is work for more than one thread.
    pub is_threaded: bool,
    /// All that it holds is one threaded gang loop.
    pub is_spread: bool,
    pub needs_barriers: bool,
    /// The clauses that were taken off their loops, as they only accumulate into a gang's own variable.
    templates: Vec<(Loop<'e>, Clause<'e>)>,
}

/// An `llvm.alloca`, or the private copy of a clause.
struct Variable<'e> {
    address: Value<'e>,
    /// Its type if it is a scalar.
    scalar: Option<Type<'e>>,
    accesses: Vec<(Op<'e>, Access)>,
}

impl<'e> Plan<'e> {
    pub fn of(function: Op<'e>, runner: Runner, symbols: &Symbols<'e>) -> Result<Self> {
        let templates = take_templates(function)?;
        let variables = variables(function, &templates, symbols)?;
        let mut refused = HashSet::new();
        let mut plan = loop {
            let mut chosen = Vec::new();
            choose_loops(function, &refused, &mut chosen)?;
            let mut planner = Planner {
                function,
                symbols,
                templates: &templates,
                threads_are_gangs: function.has(acc::FEWER_GANGS)
                    && is_all_there_is(function, &chosen)?,
                chosen: &chosen,
                plan: Self::default(),
            };
            match planner.place_variables(&variables)? {
                Some(impossible) => refused.insert(impossible.0),
                None => break planner.finish(runner)?,
            };
        };
        plan.templates = templates;
        Ok(plan)
    }

    pub fn erase_templates(&self) {
        self.templates
            .iter()
            .for_each(|(_, clause)| clause.erase_if_unused());
    }
}

fn take_templates(function: Op<'_>) -> Result<Vec<(Loop<'_>, Clause<'_>)>> {
    let mut templates = Vec::new();
    for found in Loop::all_in(function) {
        for clause in found.directive().clauses(Group::Reduction)? {
            if objects::is_private(clause.variable(), function) {
                found.directive().remove(Group::Reduction, clause.result());
                clause.result().replace_uses(clause.variable());
                templates.push((found, clause));
            }
        }
    }
    Ok(templates)
}

fn variables<'e>(
    function: Op<'e>,
    templates: &[(Loop<'e>, Clause<'e>)],
    symbols: &Symbols<'e>,
) -> Result<Vec<Variable<'e>>> {
    let is_template = |op: Op<'e>| templates.iter().any(|(_, clause)| clause.0 == op);
    let mut variables = Vec::new();
    for op in function
        .descendants()
        .into_iter()
        .filter(|&op| !is_template(op))
    {
        let ty = match Clause::of(op) {
            Some(clause) => clause
                .bounds()
                .is_empty()
                .then(|| clause.storage_type())
                .transpose()?,
            None if op.is(Llvm::Alloca) => ir::fixed_allocation(op)
                .filter(|&(_, count)| count == 1)
                .map(|(ty, _)| ty),
            None => continue,
        };
        let is_number = |ty: &Type<'e>| {
            ty.is_scalar() || matches!(ty.fields()[..], [x, y] if x == y && x.bit_width().is_some())
        };
        let mut accesses = effects::accesses_through_calls(op.result(), symbols);
        accesses.retain(|&(op, access)| access != Access::None && !is_template(op));
        variables.push(Variable {
            address: op.result(),
            scalar: ty.filter(is_number),
            accesses,
        });
    }
    Ok(variables)
}

/// The vector loops, and the worker loops that hold none, unless a routine needs the threads.
fn choose_loops<'e>(
    outer: Op<'e>,
    refused: &HashSet<Op<'e>>,
    chosen: &mut Vec<Loop<'e>>,
) -> Result {
    for found in Loop::outermost_in(outer) {
        let (schedule, before) = (found.schedule()?, chosen.len());
        let is_able = schedule.is_parallel()
            && schedule.collapsed > 0
            && !refused.contains(&found.0)
            && !found.0.descendants().iter().any(|op| op.has(TOGETHER));
        if !(is_able && schedule.vector) {
            choose_loops(found.0, refused, chosen)?;
        }
        if is_able && chosen.len() == before && (schedule.vector || schedule.worker) {
            chosen.push(found);
        }
    }
    Ok(())
}

fn is_all_there_is<'e>(function: Op<'e>, chosen: &[Loop<'e>]) -> Result<bool> {
    match chosen {
        [only] => Ok(only.schedule()?.gang == Some(0) && Loop::outermost_in(function) == [*only]),
        _ => Ok(false),
    }
}

struct Planner<'a, 'e> {
    function: Op<'e>,
    symbols: &'a Symbols<'e>,
    templates: &'a [(Loop<'e>, Clause<'e>)],
    chosen: &'a [Loop<'e>],
    /// Each thread may act as a gang of its own, with all the variables of one.
    threads_are_gangs: bool,
    plan: Plan<'e>,
}

impl<'e> Planner<'_, 'e> {
    /// The threaded loop that holds `op`.
    fn loop_of(&self, op: Op<'e>) -> Option<Loop<'e>> {
        op.ancestors()
            .map(Loop)
            .find(|outer| self.chosen.contains(outer))
    }

    /// Returns a loop that cannot be threaded, if it finds one.
    fn place_variables(&mut self, variables: &[Variable<'e>]) -> Result<Option<Loop<'e>>> {
        let ops = self.function.descendants();
        let allocates = ops.into_iter().any(|op| {
            let gives_memory =
                op.is(Llvm::Call) && op.results().iter().any(|result| result.ty().is_pointer());
            gives_memory && !is_harmless_call(op) && self.loop_of(op).is_none()
        });
        for &found in self.chosen {
            // A gang loop may take whatever its gang has allocated for scratch space.
            if allocates && !self.threads_are_gangs && found.schedule()?.gang.is_some() {
                return Ok(Some(found));
            }
            self.plan.loops.insert(found.0, Threaded::default());
        }
        for variable in variables {
            let op = variable.address.definition().expect("an operation made it");
            let is_for = |found: &Loop<'e>| {
                !op.is(Acc::Reduction) && found.0.operands().contains(&variable.address)
            };
            if self.loop_of(op).is_some() || self.chosen.iter().any(is_for) {
                continue;
            }
            let outside = || {
                variable
                    .accesses
                    .iter()
                    .filter(|(op, _)| self.loop_of(*op).is_none())
            };
            let escapes = outside().any(|&(_, access)| access == Access::Escape);
            // What the first thread does by itself, the others must see.
            let is_lent =
                outside().any(|(op, _)| op.is(Llvm::Call) || op.acc().is_some_and(Acc::is_atomic));
            if (escapes || is_lent) && !self.threads_are_gangs {
                self.plan.shared.insert(variable.address);
            }
            for &found in self.chosen {
                if !self.place(variable, found, escapes)? {
                    return Ok(Some(found));
                }
            }
        }
        // Another loop may have made a variable shared that this one needs for each thread.
        let is_scratch = |variable: &&Variable<'e>| {
            variable.scalar.is_none() && self.plan.shared.contains(&variable.address)
        };
        for variable in variables.iter().filter(is_scratch) {
            for &(op, access) in variable
                .accesses
                .iter()
                .filter(|(_, access)| access.may_write())
            {
                let Some(found) = self.loop_of(op).filter(|_| access != Access::Atomic) else {
                    continue;
                };
                let is_reduced = self.plan.loops[&found.0]
                    .reductions
                    .iter()
                    .any(|&(address, _)| address == variable.address);
                if found.schedule()?.gang.is_some() && !is_reduced {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    /// Decides how the threads of `found` use `variable`, and returns whether they can.
    fn place(&mut self, variable: &Variable<'e>, found: Loop<'e>, escapes: bool) -> Result<bool> {
        let address = variable.address;
        let is_gang_loop = found.schedule()?.gang.is_some();
        if escapes {
            let is_reduction = address.defined_by(Acc::Reduction).is_some();
            return Ok(!is_reduction && (self.threads_are_gangs || !is_gang_loop));
        }
        let (inside, outside): (Vec<_>, Vec<_>) = variable
            .accesses
            .iter()
            .partition(|(op, _)| op.is_inside(found.0));
        let has = |wanted| inside.iter().any(|&(_, access)| access == wanted);
        if !inside.iter().any(|(_, access)| access.may_write()) {
            return Ok(true);
        }
        if has(Access::Atomic) {
            self.plan.shared.insert(address);
            return Ok(true);
        }
        let is_read_first = |ty| Scalar { address, ty }.is_read_first(found.0, self.symbols);
        let carries_value = variable.scalar.is_none_or(is_read_first);
        if let Some(clause) = self.reduction_of(address, found, carries_value) {
            if !Reduction::is_small(Recipe::of(clause, self.symbols)?) {
                self.plan.shared.insert(address);
            }
            self.threaded(found).reductions.push((address, clause));
            return Ok(!clause
                .bounds()
                .iter()
                .any(|bounds| bounds.is_defined_in(found.0)));
        }

        if let Some(ty) = variable.scalar {
            let is_overwritten = |op: Op<'e>| {
                let mut loops = op
                    .ancestors()
                    .filter(|outer| outer.is(Acc::Loop) && !found.0.is_inside(*outer));
                loops.any(|outer| !Scalar { address, ty }.is_read_first(outer, self.symbols))
            };
            let is_needed =
                |&(op, access): &(Op<'e>, Access)| access != Access::Write && !is_overwritten(op);
            let outlasts = !self.threads_are_gangs && outside.iter().any(is_needed);
            if outlasts {
                self.plan.shared.insert(address);
            }
            self.threaded(found).scalars.push((address, ty, outlasts));
            let stores = inside.iter().any(|(op, _)| op.is(Llvm::Store));
            return Ok(!(stores && carries_value));
        }
        if is_gang_loop {
            let is_in_gang_loop = |op| {
                self.loop_of(op)
                    .is_some_and(|other| other.schedule().is_ok_and(|s| s.gang.is_some()))
            };
            let is_harmless = |&(op, access): &(Op<'e>, Access)| {
                is_in_gang_loop(op) || access == Access::Write && self.loop_of(op).is_none()
            };
            return Ok(self.threads_are_gangs || outside.iter().all(is_harmless));
        }
        let allocation = address
            .defined_by(Llvm::Alloca)
            .and_then(ir::fixed_allocation);
        match allocation.filter(|_| outside.is_empty()) {
            // It may be one of the body's, moved out, or hold values from one run to the next.
            Some((ty, count)) => Ok(count == 1 && ty.array_parts().is_none() || runs_once(found)),
            None => {
                self.plan.shared.insert(address);
                Ok(true)
            }
        }
    }

    fn threaded(&mut self, found: Loop<'e>) -> &mut Threaded<'e> {
        self.plan.loops.get_mut(&found.0).expect("it was chosen")
    }

    /// The nearest clause by which `found` accumulates into `address`. That of a loop inside counts
    /// only if the iterations do not each start the variable afresh.
    fn reduction_of(
        &self,
        address: Value<'e>,
        found: Loop<'e>,
        carries_value: bool,
    ) -> Option<Clause<'e>> {
        let on_it = || {
            self.templates
                .iter()
                .filter(|(_, clause)| clause.variable() == address)
        };
        let own = on_it().find(|(owner, _)| *owner == found);
        let inner = || on_it().find(|(owner, _)| carries_value && owner.0.is_inside(found.0));
        let outer = || on_it().rev().find(|(owner, _)| found.0.is_inside(owner.0));
        let template = own.or_else(inner).or_else(outer).map(|&(_, clause)| clause);
        template.or(address.defined_by(Acc::Reduction).map(Clause))
    }

    fn finish(mut self, runner: Runner) -> Result<Plan<'e>> {
        let ops = self.function.descendants_where(|op| {
            !self.chosen.contains(&Loop(op)) && !op.acc().is_some_and(Acc::is_atomic)
        });
        let is_routine = runner == Runner::Block;
        self.plan.is_threaded =
            is_routine || !self.chosen.is_empty() || ops.iter().any(|op| op.has(TOGETHER));
        if !self.plan.is_threaded {
            return Ok(Plan::default());
        }
        if !self.threads_are_gangs {
            self.plan.guarded = ops
                .into_iter()
                .filter(|&op| self.changes_shared_memory(op))
                .collect();
        }
        self.plan.is_spread = !is_routine && is_all_there_is(self.function, self.chosen)?;
        self.plan.needs_barriers = !(self.plan.is_spread
            && self.plan.guarded.is_empty()
            && self.plan.shared.is_empty()
            && runs_once(self.chosen[0]));
        Ok(self.plan)
    }

    fn changes_shared_memory(&self, op: Op<'e>) -> bool {
        let is_shared = |index| {
            let base = objects::base_of(op.operand(index));
            !objects::is_private(base, self.function) || self.plan.shared.contains(&base)
        };
        match op.llvm() {
            Some(Llvm::Store) => is_shared(1),
            Some(Llvm::Memcpy | Llvm::Memmove | Llvm::Memset) => is_shared(0),
            // The threads might see different values.
            Some(Llvm::Load) => op.flag("ordering") || op.has("volatile_"),
            Some(Llvm::Call) => !op.has(TOGETHER) && !is_harmless_call(op),
            Some(Llvm::Alloca | Llvm::Assume) => false,
            _ => is_whole_atomic(op) || !op.is_pure() && !op.is_terminator() && !acc::is_acc(op),
        }
    }
}

/// Whether every thread may make `call`, and gets the same answer.
fn is_harmless_call(call: Op<'_>) -> bool {
    let callee = call.text("callee").unwrap_or_default();
    let takes_numbers = call
        .operands()
        .iter()
        .all(|operand| !operand.ty().is_pointer());
    let asks = [
        "__acclower_current_gang",
        "__acclower_globals",
        "acc_on_device",
    ];
    takes_numbers && is_maths_function(&callee)
        || asks.contains(&callee.as_str())
        || callee.starts_with(crate::llvm::REFUSAL)
}

/// Whether nothing in its function can bring a gang to `found` again.
fn runs_once(found: Loop<'_>) -> bool {
    let start = found.0.block();
    let (mut seen, mut pending) = (HashSet::new(), start.successors());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    !seen.contains(&start) && !start.parent().is(Acc::Loop)
}
