//! The persistent threads that help a launching thread.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};

use acclower_abi::KernelEntry;

use super::parking::Parking;
use super::team::{Gangs, Team};
use crate::error::{Error, Result};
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
    /// The worker stands in for others too. Looking for them is slow, so it is asked to only when
    /// the last launch lacked some.
    stands_in: AtomicBool,
    worker: Parking,
    launcher: Parking,
}

struct Pool {
    leased: AtomicBool,
    /// Only the holder of the lease touches this.
    started: AtomicUsize,
    /// Likewise. A worker did not come to the last launch.
    was_short: AtomicBool,
    /// The one at index `i` belongs to member `i + 1` of every team.
    mailboxes: Vec<Mailbox>,
}

/// The sole right to use the pool.
struct Lease(&'static Pool);

/// Runs every gang, on the caller's thread among others, and returns when all are done.
pub fn run(
    entry: KernelEntry,
    packed: usize,
    gangs: Gangs,
    device_type: i64,
    links: Vec<(usize, usize)>,
) -> Result {
    let lease = match gangs.members {
        2.. => lease(gangs.threads)?,
        _ => None,
    };
    let members = if lease.is_some() { gangs.members } else { 1 };
    let team = Team::new(entry, packed, gangs, members, device_type, links);
    match lease {
        Some(lease) => lease.run(&team, members as usize),
        None => team.work_as(0),
    }
    Ok(())
}

/// Starts the workers ahead of the first launch.
pub fn start_threads(threads: usize) -> Result {
    lease(threads).map(drop)
}

/// Takes the pool, unless another launch has it. `threads` is the same in every call.
#[inline]
fn lease(threads: usize) -> Result<Option<Lease>> {
    static POOL: PerProcess<Pool> = PerProcess::new();
    let pool = POOL.get_or_init(|| Pool {
        leased: AtomicBool::new(false),
        started: AtomicUsize::new(0),
        was_short: AtomicBool::new(false),
        mailboxes: (1..threads).map(|_| Mailbox::default()).collect(),
    });
    if pool.leased.swap(true, Acquire) {
        return Ok(None);
    }
    let lease = Lease(pool);
    for index in pool.started.load(Relaxed)..pool.mailboxes.len() {
        process::spawn(c"acc-worker", move || serve(&pool.mailboxes, index)).map_err(
            |Error(cause)| {
                Error(format!(
                    "{cause}; {} of {threads} are running, so set ACC_NUM_CORES to fewer",
                    index + 1
                ))
            },
        )?;
        pool.started.store(index + 1, Relaxed);
    }
    Ok(Some(lease))
}

impl Lease {
    /// Runs `team` with the caller as member 0.
    fn run(self, team: &Team, members: usize) {
        let mailboxes = &self.0.mailboxes[..members - 1];
        let was_short = self.0.was_short.load(Relaxed);
        for mailbox in mailboxes {
            mailbox.stands_in.store(was_short, Relaxed);
            mailbox
                .team
                .store(std::ptr::from_ref(team).cast_mut(), Relaxed);
            mailbox.state.store(OFFERED, SeqCst);
            mailbox.worker.wake();
        }
        team.work_as(0);
        let is_short = stand_in(team, mailboxes.iter().enumerate());
        self.0.was_short.store(is_short, Relaxed);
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

/// Does the work of those that have not started by now, since they are asleep or have no core.
/// Returns whether there were any.
fn stand_in<'a>(team: &Team, mailboxes: impl Iterator<Item = (usize, &'a Mailbox)>) -> bool {
    let absent = mailboxes.filter(|(_, mailbox)| mailbox.claim(IDLE));
    absent.map(|(index, _)| team.work_as(index + 1)).count() > 0
}

fn serve(mailboxes: &[Mailbox], index: usize) {
    let mailbox = &mailboxes[index];
    loop {
        mailbox.worker.wait_until(|| mailbox.claim(RUNNING));
        // SAFETY: the launcher keeps the team alive until the state is `IDLE` again.
        let team = unsafe { &*mailbox.team.load(Relaxed) };
        team.help_as(index + 1);
        if mailbox.stands_in.load(Relaxed) {
            // The launcher starts from the other end, so each tends to find its data in its cache.
            stand_in(team, mailboxes.iter().enumerate().rev());
        }
        mailbox.state.store(IDLE, SeqCst);
        mailbox.launcher.wake();
    }
}
