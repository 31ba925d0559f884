//! Makes the `acc.parallel` that stands for one kernel launch.

use crate::Result;
use crate::acc::{self, Acc, DeviceType, Directive, Group, Loop, Schedule};
use crate::analysis::effects::{self, Access};
use crate::analysis::objects;
use crate::ir::{Builder, Llvm, Op, Value};

const SIZES: [Group; 3] = [Group::NumGangs, Group::NumWorkers, Group::VectorLength];

/// A loop's schedule, and its `gang(static:)`.
type LoopClauses<'e> = (Schedule, Option<Value<'e>>);

/// Everything in a construct's kernels that may differ by `device_type`.
pub(super) fn clauses_for(
    construct: Directive<'_>,
    target: DeviceType,
) -> Result<([Vec<Value<'_>>; 3], Vec<LoopClauses<'_>>)> {
    let schedules: Result<_> = Loop::all_in(construct.0)
        .into_iter()
        .map(|found| Ok((found.requested(target)?, found.chunk(target))))
        .collect();
    Ok((
        SIZES.map(|group| construct.launch_size(group, target)),
        schedules?,
    ))
}

/// An empty launch before `construct`, on the device and queue of its data `region`.
pub(super) fn empty<'e>(construct: Directive<'e>, region: Directive<'e>) -> Directive<'e> {
    let launch = Directive::build(&Builder::before(construct.0), Acc::Parallel, 1);
    region.copy_clause(launch, Group::If);
    region.copy_clause(launch, Group::Async);
    launch
}

/// One launch that takes over all the code and private variables of `construct`.
pub(super) fn of_whole_construct<'e>(
    construct: Directive<'e>,
    region: Directive<'e>,
) -> Directive<'e> {
    let launch = empty(construct, region);
    for group in Directive::PRIVATISING {
        construct.copy_clause(launch, group);
    }
    launch.0.body().take_blocks(construct.0.body());
    launch.0.body().entry_or_new();
    for block in launch.0.body().blocks() {
        if block
            .terminator()
            .is_none_or(|last| last.is(Acc::Terminator))
        {
            block.terminator().inspect(|last| last.erase());
            Builder::at_end(block).op(Acc::Yield).build();
        }
    }
    if construct.is_combined() {
        launch
            .0
            .set_attribute(acc::FEWER_GANGS, launch.0.editor().unit());
    }
    launch
}

/// Says how many gangs `launch` runs on, or leaves that to the device.
pub(super) fn set_sizes<'e>(
    launch: Directive<'e>,
    construct: Directive<'e>,
    target: DeviceType,
    calls_gang_routine: bool,
) -> Result {
    let mut has_gang_loop = calls_gang_routine && !construct.0.is(Acc::Serial);
    for found in Loop::all_in(launch.0) {
        has_gang_loop |= found.schedule()?.gang == Some(0);
    }
    let [mut gangs, workers, vector_length] =
        SIZES.map(|group| construct.launch_size(group, target));
    let in_kernels = construct.0.is(Acc::Kernels);
    let is_shared_out = has_gang_loop && (!in_kernels || launch.0.has(acc::FEWER_GANGS));
    if !is_shared_out && (in_kernels || gangs.is_empty()) {
        gangs = vec![Builder::before(launch.0).i64(1)];
    }
    if !in_kernels && !gangs.is_empty() && is_one_gang_loop(launch)? {
        (launch.0).set_attribute(acc::FEWER_GANGS, launch.0.editor().unit());
    }
    if !is_shared_out || gangs.len() > 1 {
        launch.0.remove_attribute(acc::FEWER_GANGS);
    }
    for (group, values) in SIZES.into_iter().zip([gangs, workers, vector_length]) {
        launch.set_unqualified(group, &values);
    }
    Ok(())
}

/// Whether all else that the gangs do is to prepare for one loop that they share.
fn is_one_gang_loop<'e>(launch: Directive<'e>) -> Result<bool> {
    let Some(only) = Loop::only_gang_loop_in(launch.0)? else {
        return Ok(false);
    };
    let is_unseen = |&(address, how): &(Value<'e>, Access)| {
        let is_local = objects::base_of(address).defined_by(Llvm::Alloca).is_some();
        matches!(how, Access::Read | Access::Reduce)
            || how == Access::Write && is_local && objects::is_private(address, launch.0)
    };
    let prepares = |&op: &Op<'e>| effects::of(op).is_some_and(|all| all.iter().all(is_unseen));
    let around = launch.0.descendants_where(|op| op != only.0);
    Ok(only.chunk(DeviceType::Unqualified).is_none() && around.iter().all(prepares))
}
