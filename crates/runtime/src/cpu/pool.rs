//! The persistent threads that help a launching thread.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};

use super::Team;
use super::parking::Parking;
use crate::error::Result;
use crate::process::{self, PerProcess};

const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const RUNNING: u8 = 2;

/// How one worker is given work. Processors fetch cache lines in pairs, hence the alignment.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    state: AtomicU8,
    team: AtomicPtr<Team>,
    worker: Parking,
    launcher: Parking,
}

struct Pool {
    leased: AtomicBool,
    /// Only the holder of the lease touches this.
    started: AtomicUsize,
    /// The one at index `i` belongs to member `i + 1` of every team.
    mailboxes: Vec<Mailbox>,
}

/// The sole right to use the pool.
pub(super) struct Lease(&'static Pool);

/// Starts the workers ahead of the first launch.
pub fn start_threads(threads: usize) -> Result {
    lease(threads).map(drop)
}

/// Takes the pool, unless another launch has it. `threads` is the same in every call.
#[inline]
pub(super) fn lease(threads: usize) -> Result<Option<Lease>> {
    static POOL: PerProcess<Pool> = PerProcess::new();
    let pool = POOL.get_or_init(|| Pool {
        leased: AtomicBool::new(false),
        started: AtomicUsize::new(0),
        mailboxes: (1..threads).map(|_| Mailbox::default()).collect(),
    });
    if pool.leased.swap(true, Acquire) {
        return Ok(None);
    }
    let lease = Lease(pool);
    for (index, mailbox) in pool
        .mailboxes
        .iter()
        .enumerate()
        .skip(pool.started.load(Relaxed))
    {
        process::spawn("acc-worker", move || serve(mailbox, index + 1))?;
        pool.started.store(index + 1, Relaxed);
    }
    Ok(Some(lease))
}

impl Lease {
    /// Runs `team` with the caller as member 0.
    pub(super) fn run(self, team: &Team, members: usize) {
        let mailboxes = &self.0.mailboxes[..members - 1];
        for mailbox in mailboxes {
            mailbox
                .team
                .store(std::ptr::from_ref(team).cast_mut(), Relaxed);
            mailbox.state.store(OFFERED, SeqCst);
            mailbox.worker.wake();
        }
        team.work_as(0);
        // A worker that has not started by now is asleep or has no core, so stand in for it.
        for (index, mailbox) in mailboxes.iter().enumerate() {
            if mailbox.claim(IDLE) {
                team.work_as(index + 1);
            }
        }
        for mailbox in mailboxes {
            mailbox
                .launcher
                .wait_until(|| mailbox.state.load(SeqCst) == IDLE);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.leased.store(false, Release);
    }
}

impl Mailbox {
    /// Takes the offered work, if it is still there.
    fn claim(&self, next: u8) -> bool {
        self.state.load(SeqCst) == OFFERED
            && self
                .state
                .compare_exchange(OFFERED, next, SeqCst, SeqCst)
                .is_ok()
    }
}

fn serve(mailbox: &Mailbox, member: usize) {
    loop {
        mailbox.worker.wait_until(|| mailbox.claim(RUNNING));
        // SAFETY: the launcher keeps the team alive until the state is `IDLE` again.
        unsafe { &*mailbox.team.load(Relaxed) }.help_as(member);
        mailbox.state.store(IDLE, SeqCst);
        mailbox.launcher.wake();
    }
}
