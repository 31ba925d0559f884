//! Kernels for GPUs. A gang is a block of threads.
//!
//! On any path `prepare` has made one loop *threaded*: the block's threads share its iterations, and everything in
//! it is one thread's. All the threads run the code around such loops together, each with its own
//! copy of the scalars, and the first alone does whatever changes memory that they share.

mod plan;
mod private;
mod reduce;
mod team;

use super::gang::Gang;
use super::nest::{Lanes, Nest};
use super::{atomics, cpu, entry};
use crate::Result;
use crate::acc::{self, Acc, Clause, Copying, Directive, Loop};
use crate::analysis::objects;
use crate::emit::Emitter;
use crate::ir::{self, Builder, Llvm, Op, cases};
use acclower_abi::gpu::flag;
use plan::Plan;
use private::{LaneCopies, Privates};
use team::Team;

pub(crate) use team::call_support;

/// On a call: the callee has loops for the threads, so they all make it together.
pub(crate) const TOGETHER: &str = "acclower.together";

/// On a kernel: its gangs have only one dimension.
pub(crate) const FLAT: &str = "acclower.flat";
const RUNNER: &str = "acclower.runner";

cases! {
    /// Who runs a function.
    pub(crate) Runner("\"", "\"") {
        /// One thread, as a `seq` routine.
        Thread = "thread",
        /// All the threads of a block, as a routine of a higher level.
        Block = "block",
        /// The blocks of a grid, as a kernel.
        Grid = "grid",
    }
}

impl Runner {
    pub fn running(function: Op<'_>) -> Option<Self> {
        Self::of(function.attribute(RUNNER)?, function.editor())
    }

    pub fn set_on(self, function: Op<'_>) {
        function.set_attribute(RUNNER, self.attribute(function.editor()));
    }

    pub fn forget(function: Op<'_>) {
        function.remove_attribute(RUNNER);
        function.remove_attribute(FLAT);
    }
}

/// What the runtime must know to launch a kernel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// Of [`flag`].
    pub flags: u32,
    /// The bytes of each gang's partial results.
    pub partial_bytes: u64,
}

/// Lowers the `acc` operations of `function`, for a device with `warp` threads in a warp. A kernel then takes the addresses of its packed
/// arguments and of its gang.
pub(crate) fn lower<'e>(
    function: Op<'e>,
    runner: Runner,
    warp: usize,
    emitter: &mut Emitter<'e>,
) -> Result<Needs> {
    let gang = match runner {
        Runner::Thread => {
            return lower_for_one_thread(function, None, emitter).map(|()| Needs::default());
        }
        Runner::Block => {
            Gang::of_caller(&Builder::at_start(function.body().entry_or_new()), emitter)?
        }
        Runner::Grid => Gang {
            is_flat: function.has(FLAT),
            ..Gang::add_parameter(function)
        },
    };
    for found in Loop::all_in(function)
        .into_iter()
        .filter(|found| !is_one_threads(found.0))
    {
        // A variable that may be null is not known by its address, so it gets a copy after all.
        found.directive().dissolve(|clause| {
            clause.copying() == Some(Copying::None)
                && objects::is_private(clause.variable(), function)
        })?;
    }
    let plan = Plan::of(function, runner, &emitter.symbols)?;
    let mut needs = Needs::default();
    needs.flags |= if plan.is_threaded { flag::THREADED } else { 0 };
    if let Some(only) = plan.spread {
        let is_nest = only.schedule()?.collapsed > 1;
        needs.flags |= flag::SPREAD | if is_nest { flag::COLLAPSED } else { 0 };
    }
    let mut team = Team::new(function, gang, !plan.is_threaded, warp, emitter);

    let ops = function.descendants_where(|op| !op.has(acc::THREADED));
    for &op in &plan.guarded {
        team.leave_to_first_thread(op)?;
    }
    for op in ops.into_iter().rev() {
        match op.acc() {
            Some(Acc::Loop) => lower_loop(Loop(op), &plan, &mut team)?,
            Some(Acc::Parallel) => {
                let b = Builder::before(op);
                let private = Privates::create(&b, Directive(op), &plan, &mut team)?;
                b.splice(op.body(), &[])?;
                needs.partial_bytes = private.finish(&b, &mut team)?;
            }
            None if op.is(Llvm::Alloca) && plan.shared.contains(&op.result()) => team.share(op),
            _ if is_whole_atomic(op) => atomics::lower(op, team.emitter)?,
            // The pass refuses any `acc` operation that is left at the end.
            _ => {}
        }
    }
    team.finish()?;
    hoist_allocas(function);
    if runner != Runner::Block {
        entry::wrap(function, emitter)?;
    }
    Ok(needs)
}

fn is_one_threads(op: Op<'_>) -> bool {
    op.ancestors().any(|outer| outer.has(acc::THREADED))
}

fn is_whole_atomic(op: Op<'_>) -> bool {
    op.acc().is_some_and(Acc::is_atomic) && !op.block().parent().is(Acc::AtomicCapture)
}

fn hoist_allocas(function: Op<'_>) {
    let mut allocas = function.descendants();
    allocas.retain(|op| op.is(Llvm::Alloca));
    allocas.into_iter().for_each(ir::hoist_alloca);
}

/// Lowers what is inside `outer` as the CPU would.
fn lower_for_one_thread<'e>(
    outer: Op<'e>,
    gang: Option<Gang<'e>>,
    emitter: &mut Emitter<'e>,
) -> Result {
    for found in Loop::all_in(outer) {
        found.directive().dissolve(Clause::is_for_lanes)?;
    }
    for op in outer.descendants().into_iter().rev() {
        match op.acc() {
            Some(Acc::Loop) => cpu::loops::lower(Loop(op), gang, None, emitter)?,
            _ if is_whole_atomic(op) => atomics::lower(op, emitter)?,
            // The pass refuses any `acc` operation that is left at the end.
            _ => {}
        }
    }
    if !acc::is_acc(outer) {
        hoist_allocas(outer);
    }
    Ok(())
}

fn lower_loop<'e>(found: Loop<'e>, plan: &Plan<'e>, team: &mut Team<'_, 'e>) -> Result {
    let b = Builder::before(found.0);
    let private = Privates::create(&b, found.directive(), plan, team)?;
    let nest = Nest::of(&b, found, None)?;
    if !found.0.has(acc::THREADED) {
        nest.run(&b, Some(team.gang), None)?;
        return private.finish(&b, team).map(drop);
    }

    // Like a routine, the code inside cannot take for granted that it has a gang to itself.
    let inner_gang = Gang {
        is_in_routine: true,
        ..team.gang
    };
    lower_for_one_thread(found.0, Some(inner_gang), team.emitter)?;
    if plan.needs_barriers {
        team.barrier(&b);
    }
    let copies = LaneCopies::create(&b, found, team)?;
    let lanes = Lanes {
        place: team.place(&b),
        keep_order: copies.depend_on_order(),
        span_gangs: plan.spread.is_some(),
    };
    nest.run(&b, Some(team.gang), Some(lanes))?;
    if plan.needs_barriers {
        team.barrier(&b);
    }
    copies.finish(&b, plan, team)?;
    private.finish(&b, team).map(drop)
}
