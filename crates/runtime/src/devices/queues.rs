//! Queues of host work that run beside the threads that fill them.
//!
//! Every job has a ticket, and tickets ascend. A queue exists only while it holds work, and takes
//! a thread only while that work can run, so a program may use any number of queues.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::heap::Buffer;
use crate::device::Queues;
use crate::error::Result;
use crate::process::{self, guard, lock};

const MOST_THREADS: usize = 16;
/// How long a thread with nothing to do stays.
const LINGER: Duration = Duration::from_millis(200);

type Ticket = u64;
type Work = Box<dyn FnOnce() -> Result + Send>;

struct Job {
    ticket: Ticket,
    /// The host thread that queued it.
    thread: usize,
    /// Jobs on other queues that must finish first.
    after: Vec<Ticket>,
    work: Option<Work>,
}

#[derive(Default)]
struct State {
    next_ticket: Ticket,
    unfinished: BTreeSet<Ticket>,
    /// No queue here is empty. Its first job stays in place while it runs.
    queues: HashMap<i64, VecDeque<Job>>,
    /// Queues whose first job only lacks a thread.
    ready: VecDeque<i64>,
    /// Queues whose first job waits for this ticket.
    blocked: HashMap<Ticket, Vec<i64>>,
    /// Memory to free once every ticket below this one has finished.
    retired: VecDeque<(Ticket, Buffer)>,
    threads: usize,
    running: usize,
    sleeping_threads: usize,
    waiting_hosts: usize,
}

#[derive(Default)]
pub struct Scheduler {
    state: Mutex<State>,
    work_ready: Condvar,
    job_finished: Condvar,
}

impl Scheduler {
    pub fn push(
        &'static self,
        queue: i64,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Result {
        let mut state = lock(&self.state);
        state.push(queue, Vec::new(), Some(Box::new(work)));
        self.find_threads(&mut state)
    }

    /// Holds back later work on `queue` until the work now on `others` is over.
    pub fn push_wait(&'static self, queue: i64, others: Queues) -> Result {
        let mut state = lock(&self.state);
        let after = state.last_tickets(others);
        if !after.is_empty() {
            state.push(queue, after, None);
        }
        self.find_threads(&mut state)
    }

    pub fn wait(&self, queues: Queues) {
        let state = lock(&self.state);
        let tickets = state.last_tickets(queues);
        self.wait_for(state, tickets);
    }

    /// Waits for the work that the calling thread has queued.
    pub fn wait_for_own(&self) {
        let (state, thread) = (lock(&self.state), process::thread_id());
        let own = state
            .queues
            .values()
            .flatten()
            .filter(|job| job.thread == thread);
        let tickets = own.map(|job| job.ticket).collect();
        self.wait_for(state, tickets);
    }

    fn wait_for(&self, state: MutexGuard<State>, mut tickets: Vec<Ticket>) {
        self.block_until(state, |state| {
            state.first_unfinished(&mut tickets).is_none().then_some(())
        });
    }

    pub fn wait_any(&self, queues: &[i64]) -> usize {
        let state = lock(&self.state);
        let tickets: Vec<_> = queues
            .iter()
            .map(|queue| state.last_ticket(queue))
            .collect();
        self.block_until(state, |state| {
            tickets
                .iter()
                .position(|last| last.is_none_or(|t| !state.unfinished.contains(&t)))
        })
    }

    pub fn is_idle(&self, queues: Queues) -> bool {
        lock(&self.state).last_tickets(queues).is_empty()
    }

    /// Frees `buffer` once the work now on any queue is over.
    pub fn retire(&self, buffer: Buffer) {
        let mut state = lock(&self.state);
        if !state.unfinished.is_empty() {
            let next = state.next_ticket;
            state.retired.push_back((next, buffer));
        }
    }

    fn block_until<T>(
        &self,
        mut state: MutexGuard<State>,
        mut outcome: impl FnMut(&State) -> Option<T>,
    ) -> T {
        loop {
            if let Some(outcome) = outcome(&state) {
                return outcome;
            }
            state.waiting_hosts += 1;
            state = self
                .job_finished
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.waiting_hosts -= 1;
        }
    }

    /// Sees to it that a thread comes for every ready queue.
    fn find_threads(&'static self, state: &mut State) -> Result {
        for _ in 0..state.ready.len().min(state.sleeping_threads) {
            self.work_ready.notify_one();
        }
        while state.threads < MOST_THREADS.min(state.running + state.ready.len()) {
            process::spawn(c"acc-queue", || guard(&"queued work", || self.serve()))?;
            state.threads += 1;
        }
        Ok(())
    }

    fn serve(&'static self) -> Result {
        let mut state = lock(&self.state);
        loop {
            if let Some(queue) = state.ready.pop_front() {
                let work = state.first_job(queue).work.take();
                state.running += 1;
                self.find_threads(&mut state)?;
                drop(state);
                work.map_or(Ok(()), |work| work())?;
                state = lock(&self.state);
                state.running -= 1;
                state.finish_first_job(queue);
                if state.waiting_hosts > 0 {
                    self.job_finished.notify_all();
                }
                continue;
            }
            state.sleeping_threads += 1;
            let woken = self.work_ready.wait_timeout(state, LINGER);
            let timeout;
            (state, timeout) = woken.unwrap_or_else(PoisonError::into_inner);
            state.sleeping_threads -= 1;
            if timeout.timed_out() && state.ready.is_empty() {
                state.threads -= 1;
                return Ok(());
            }
        }
    }
}

impl State {
    fn last_ticket(&self, queue: &i64) -> Option<Ticket> {
        Some(self.queues.get(queue)?.back()?.ticket)
    }

    fn last_tickets(&self, queues: Queues) -> Vec<Ticket> {
        match queues {
            Queues::All => self
                .queues
                .keys()
                .filter_map(|q| self.last_ticket(q))
                .collect(),
            Queues::Listed(listed) => listed.iter().filter_map(|q| self.last_ticket(q)).collect(),
        }
    }

    /// Returns one of `tickets` that is unfinished, dropping finished ones on the way.
    fn first_unfinished(&self, tickets: &mut Vec<Ticket>) -> Option<Ticket> {
        while tickets
            .pop_if(|ticket| !self.unfinished.contains(ticket))
            .is_some()
        {}
        tickets.last().copied()
    }

    fn first_job(&mut self, queue: i64) -> &mut Job {
        &mut self
            .queues
            .get_mut(&queue)
            .expect("a scheduled queue exists")[0]
    }

    fn push(&mut self, queue: i64, after: Vec<Ticket>, work: Option<Work>) {
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        self.unfinished.insert(ticket);
        let jobs = self.queues.entry(queue).or_default();
        jobs.push_back(Job {
            ticket,
            thread: process::thread_id(),
            after,
            work,
        });
        if jobs.len() == 1 {
            self.schedule(queue);
        }
    }

    /// Files `queue` as ready or as blocked.
    fn schedule(&mut self, queue: i64) {
        let mut after = std::mem::take(&mut self.first_job(queue).after);
        match self.first_unfinished(&mut after) {
            Some(ticket) => self.blocked.entry(ticket).or_default().push(queue),
            None => self.ready.push_back(queue),
        }
        self.first_job(queue).after = after;
    }

    fn finish_first_job(&mut self, queue: i64) {
        let jobs = self.queues.get_mut(&queue).expect("a running queue exists");
        let ticket = jobs
            .pop_front()
            .expect("a running job stays on its queue")
            .ticket;
        self.unfinished.remove(&ticket);
        if jobs.is_empty() {
            self.queues.remove(&queue);
        } else {
            self.schedule(queue);
        }
        for waiter in self.blocked.remove(&ticket).unwrap_or_default() {
            self.schedule(waiter);
        }
        let oldest = self.unfinished.first().copied().unwrap_or(self.next_ticket);
        while self
            .retired
            .front()
            .is_some_and(|&(needed_below, _)| needed_below <= oldest)
        {
            self.retired.pop_front();
        }
    }
}
