//! The copies of variables: a directive's for its gang, and a threaded loop's for each thread.

use super::plan::{Plan, Threaded};
use super::reduce::{self, Reduction};
use super::team::Team;
use crate::Result;
use crate::acc::{Acc, Clause, Directive, Loop, Recipe};
use crate::ir::{self, Builder, Llvm, Type, Value};
use acclower_abi::EntryPoint;

struct Private<'e> {
    clause: Clause<'e>,
    recipe: Recipe<'e>,
    address: Value<'e>,
    is_shared: bool,
}

/// The copies that one directive's clauses ask for.
pub(super) struct Privates<'e> {
    directive: Directive<'e>,
    copies: Vec<Private<'e>>,
}

impl<'e> Privates<'e> {
    pub fn create(
        b: &Builder<'e>,
        directive: Directive<'e>,
        plan: &Plan<'e>,
        team: &mut Team<'_, 'e>,
    ) -> Result<Self> {
        let mut copies = Vec::new();
        for clause in directive.privatising_clauses()? {
            let recipe = Recipe::of(clause, &team.emitter.symbols)?;
            let is_shared = plan.shared.contains(&clause.result());
            let address = if is_shared {
                let mut on_stack = None;
                let on_heap = team.once(b, |b, _| {
                    let address = recipe.create(b, clause)?;
                    on_stack = address.defined_by(Llvm::Alloca);
                    Ok(on_stack.is_none().then_some(address))
                })?;
                on_stack.inspect(|&alloca| team.share(alloca));
                on_heap
                    .or(on_stack.map(|alloca| alloca.result()))
                    .expect("one of the two")
            } else {
                recipe.create(b, clause)?
            };
            copies.push(Private {
                clause,
                recipe,
                address,
                is_shared,
            });
        }
        Ok(Self { directive, copies })
    }

    /// Combines the reductions, frees the copies, and erases the directive. Returns the bytes that
    /// each gang needs for its partial results.
    pub fn finish(self, b: &Builder<'e>, team: &mut Team<'_, 'e>) -> Result<u64> {
        let mut at_end_of_kernel = Vec::new();
        for &Private {
            clause,
            recipe,
            address,
            ..
        } in self
            .copies
            .iter()
            .filter(|copy| copy.clause.0.is(Acc::Reduction))
        {
            if self.directive.0.is(Acc::Parallel) && Reduction::is_small(recipe) {
                at_end_of_kernel.push((Reduction { clause, recipe }, address));
                continue;
            }
            team.once(b, |b, team| {
                team.emitter
                    .call(b, EntryPoint::AtomicLock, &[clause.variable()])?;
                recipe.combine(b, clause, address)?;
                team.emitter
                    .call(b, EntryPoint::AtomicUnlock, &[clause.variable()])
                    .map(|_| None)
            })?;
        }
        let partial_bytes = reduce::across_gangs(b, &at_end_of_kernel, team)?;

        for &Private {
            clause,
            recipe,
            address,
            is_shared,
        } in self.copies.iter().rev()
        {
            match is_shared && recipe.destroys() {
                true => {
                    _ = team.once(b, |b, _| recipe.destroy(b, clause, address).map(|()| None))?;
                }
                false => recipe.destroy(b, clause, address)?,
            }
        }
        self.directive.0.erase();
        for copy in self.copies {
            copy.clause.result().replace_uses(copy.address);
            copy.clause.erase_if_unused();
        }
        Ok(partial_bytes)
    }
}

/// The copies that a threaded loop needs of the variables around it.
pub(super) struct LaneCopies<'e> {
    /// Each reduces into the gang's variable.
    reductions: Vec<(Reduction<'e>, Value<'e>)>,
    /// The gang's variable, the thread's copy, its type, and the bits that it started with.
    outlasting: Vec<(Value<'e>, Value<'e>, Type<'e>, Vec<Value<'e>>)>,
}

impl<'e> LaneCopies<'e> {
    pub fn create(
        b: &Builder<'e>,
        found: Loop<'e>,
        threaded: &Threaded<'e>,
        team: &mut Team<'_, 'e>,
    ) -> Result<Self> {
        let redirect = |variable: Value<'e>, own| {
            variable.replace_uses_where(own, |user| user.is_inside(found.0))
        };
        let mut copies = Self {
            reductions: Vec::new(),
            outlasting: Vec::new(),
        };
        for &(variable, template) in &threaded.reductions {
            let reduction = Reduction::into_private(b, template, variable, &team.emitter.symbols)?;
            let own = reduction.recipe.create(b, reduction.clause)?;
            redirect(variable, own);
            copies.reductions.push((reduction, own));
        }
        for &(variable, ty, outlasts) in &threaded.scalars {
            let own = b.frame_slot(ty);
            b.store(
                b.op(Llvm::Freeze)
                    .operands(&[b.load(ty, variable)])
                    .value(ty),
                own,
            );
            redirect(variable, own);
            if outlasts {
                copies
                    .outlasting
                    .push((variable, own, ty, ir::bits_at(b, own, ty)));
            }
        }
        if !copies.outlasting.is_empty() {
            team.barrier(b);
        }
        Ok(copies)
    }

    /// Whether each thread's iterations must all come before the next thread's.
    pub fn depend_on_order(&self) -> bool {
        self.reductions
            .iter()
            .any(|(reduction, _)| reduction.keeps_last_value())
    }

    /// Brings the threads' results into the gang's variables.
    pub fn finish(self, b: &Builder<'e>, plan: &Plan<'e>, team: &mut Team<'_, 'e>) -> Result {
        for (variable, own, ty, before) in &self.outlasting {
            let after = ir::bits_at(b, *own, *ty);
            b.guard(Some(ir::differ(b, before, &after)), |b| {
                b.store(b.load(*ty, *own), *variable);
                Ok(())
            })?;
        }
        if !self.outlasting.is_empty() {
            team.barrier(b);
        }
        for (reduction, own) in self.reductions {
            let is_shared = plan.shared.contains(&reduction.clause.variable());
            reduction.across_threads(b, own, is_shared, team)?;
            reduction.recipe.destroy(b, reduction.clause, own)?;
            reduction.clause.erase_if_unused();
        }
        Ok(())
    }
}
