//! How many threads a process should run when it is not told.

use std::thread;

/// How MPI launchers give the number of ranks on this node: Open MPI, MPICH with those that derive
/// from it, MVAPICH's `mpirun_rsh`, and Cray's PALS.
const LOCAL_RANKS: [&str; 4] = [
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
    "MV2_COMM_WORLD_LOCAL_SIZE",
    "PALS_LOCAL_SIZE",
];

/// The cores that this process may use, but no more than its share of an MPI job's.
pub fn default_threads() -> usize {
    let number = |name| std::env::var(name).ok()?.parse::<usize>().ok();
    let own = usable_cores();
    match LOCAL_RANKS.into_iter().find_map(number) {
        // A rank that is bound to its own cores has its share already, so divide the job's.
        Some(ranks @ 2..) => (launchers_cores().unwrap_or(own) / ranks).clamp(1, own),
        _ => own,
    }
}

/// This takes both the calling thread's affinity mask and the cgroup's quota into account.
pub fn usable_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// A launcher makes each rank the leader of a process group, so the leader's parent is the
/// launcher even if the rank is a wrapper script.
fn launchers_cores() -> Option<usize> {
    // SAFETY: no preconditions.
    let leader = unsafe { libc::getpgrp() };
    let status = std::fs::read_to_string(format!("/proc/{leader}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    let launcher = parent.trim().parse().ok()?;
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: zero is an empty set, and each call is given its size.
    unsafe {
        let (mut own, mut launchers) = std::mem::zeroed();
        let adopted = libc::sched_getaffinity(0, size, &mut own) == 0
            && libc::sched_getaffinity(launcher, size, &mut launchers) == 0
            && libc::sched_setaffinity(0, size, &launchers) == 0;
        adopted.then(|| {
            let cores = usable_cores();
            libc::sched_setaffinity(0, size, &own);
            cores
        })
    }
}
