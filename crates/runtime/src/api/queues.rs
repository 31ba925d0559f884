//! The routines that test and wait for queues.

use std::ffi::c_int;

use acclower_abi::device::NONE as CURRENT_TYPE;
use acclower_abi::queue::SYNC;

use super::{routines, slice};
use crate::context::selection;
use crate::device::{Queue, Queues, observe};
use crate::error::{Result, Site};

pub(super) const CURRENT_DEVICE: c_int = acclower_abi::device::CURRENT_NUMBER as c_int;

/// Makes `waiter`, a queue of the current device, wait for the queues of device `number` that
/// `arguments` name, or for all.
pub(super) fn wait(
    site: Site,
    kind: i64,
    number: c_int,
    arguments: Option<&[i64]>,
    waiter: i64,
) -> Result {
    let device = selection::find(kind, number.into())?.device;
    let mut waiter = selection::queue(waiter)?;
    // No driver orders the queues of two devices for us, so the host holds back what is to follow.
    if !std::ptr::addr_eq(device, selection::find(kind, CURRENT_DEVICE.into())?.device) {
        waiter = Queue::Sync;
    }
    let wait_for = |queues: Queues| {
        observe::wait(device, site, queues, waiter).time(|| device.wait(queues, waiter))
    };
    let Some(arguments) = arguments else {
        return wait_for(Queues::All);
    };
    for &argument in arguments {
        if let Some(queue) = selection::queue(argument)?.number() {
            wait_for(Queues::Listed(&[queue]))?;
        }
    }
    Ok(())
}

fn wait_one(number: c_int, argument: c_int, waiter: impl Into<i64>) -> Result {
    wait(
        &"acc_wait",
        CURRENT_TYPE,
        number,
        Some(&[argument.into()]),
        waiter.into(),
    )
}

fn wait_all(number: c_int, waiter: impl Into<i64>) -> Result {
    wait(&"acc_wait_all", CURRENT_TYPE, number, None, waiter.into())
}

/// The index in `arguments` of a queue that has finished, or `None` if they name no queue.
pub(super) fn wait_any(number: c_int, arguments: &[c_int]) -> Result<Option<c_int>> {
    let device = selection::find(CURRENT_TYPE, number.into())?.device;
    let (mut indices, mut queues) = (Vec::new(), Vec::new());
    for (index, &argument) in (0..).zip(arguments) {
        if let Some(queue) = selection::queue(argument.into())?.number() {
            indices.push(index);
            queues.push(queue);
        }
    }
    if queues.is_empty() {
        return Ok(None);
    }
    let watch = observe::wait(
        device,
        &"acc_wait_any",
        Queues::Listed(&queues),
        Queue::Sync,
    );
    let first = watch.time(|| device.wait_any(&queues));
    device.wait(Queues::Listed(&queues[first..=first]), Queue::Sync)?;
    Ok(Some(indices[first]))
}

fn test(number: c_int, queues: Queues) -> Result<c_int> {
    let device = selection::find(CURRENT_TYPE, number.into())?.device;
    let is_idle = device.is_idle(queues);
    // A GPU's kernels print, stop and fail only when they are waited for.
    if is_idle {
        device.wait(queues, Queue::Sync)?;
    }
    Ok(is_idle.into())
}

fn test_one(number: c_int, argument: c_int) -> Result<c_int> {
    test(
        number,
        Queues::Listed(selection::queue(argument.into())?.number().as_slice()),
    )
}

routines! {
    /// Whether a queue is idle.
    fn acc_async_test(queue: c_int) -> c_int { test_one(CURRENT_DEVICE, queue) }
    /// Whether a queue of the given device is idle.
    fn acc_async_test_device(queue: c_int, device: c_int) -> c_int { test_one(device, queue) }
    /// Whether every queue is idle.
    fn acc_async_test_all() -> c_int { test(CURRENT_DEVICE, Queues::All) }
    /// Whether every queue of the given device is idle.
    fn acc_async_test_all_device(device: c_int) -> c_int { test(device, Queues::All) }

    /// Waits for a queue.
    fn acc_wait(queue: c_int) { wait_one(CURRENT_DEVICE, queue, SYNC) }
    /// The old name of [`acc_wait`].
    fn acc_async_wait(queue: c_int) { wait_one(CURRENT_DEVICE, queue, SYNC) }
    /// Waits for a queue of the given device.
    fn acc_wait_device(queue: c_int, device: c_int) { wait_one(device, queue, SYNC) }
    /// Makes one queue wait for another.
    fn acc_wait_async(queue: c_int, waiter: c_int) { wait_one(CURRENT_DEVICE, queue, waiter) }
    /// Makes a queue of the current device wait for one of the given device.
    fn acc_wait_device_async(queue: c_int, waiter: c_int, device: c_int) {
        wait_one(device, queue, waiter)
    }

    /// Waits for every queue.
    fn acc_wait_all() { wait_all(CURRENT_DEVICE, SYNC) }
    /// The old name of [`acc_wait_all`].
    fn acc_async_wait_all() { wait_all(CURRENT_DEVICE, SYNC) }
    /// Waits for every queue of the given device.
    fn acc_wait_all_device(device: c_int) { wait_all(device, SYNC) }
    /// Makes one queue wait for all others.
    fn acc_wait_all_async(waiter: c_int) { wait_all(CURRENT_DEVICE, waiter) }
    /// Makes a queue of the current device wait for all of the given device.
    fn acc_wait_all_device_async(waiter: c_int, device: c_int) { wait_all(device, waiter) }

    /// Waits for one of the queues and returns its index, or -1 if all are `acc_async_sync`.
    fn acc_wait_any(count: c_int, queues: *const c_int) -> c_int {
        // SAFETY: the module's contract.
        Ok(wait_any(CURRENT_DEVICE, unsafe { slice(queues, count) })?.unwrap_or(-1))
    }
    /// [`acc_wait_any`] on the given device.
    fn acc_wait_any_device(count: c_int, queues: *const c_int, device: c_int) -> c_int {
        // SAFETY: the module's contract.
        Ok(wait_any(device, unsafe { slice(queues, count) })?.unwrap_or(-1))
    }

    /// The queue that a bare `async` means on the calling thread.
    fn acc_get_default_async() -> c_int { Ok(selection::default_queue() as c_int) }
    /// Chooses the queue that a bare `async` means on the calling thread.
    fn acc_set_default_async(queue: c_int) { selection::set_default_queue(queue.into()) }
}
