//! Gangs, threads and turns.

use std::collections::HashSet;
use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};
use std::thread;

use crate::support::*;

/// The launch's dimensions, having checked that each gang ran once.
fn gangs_of(kernel: Kernel) -> [i64; 3] {
    let seen = Mutex::new(Vec::new());
    kernel.run(|gang| {
        seen.lock()
            .unwrap()
            .push((gang.index, gang.count, gang.dims))
    });
    let mut seen = seen.into_inner().unwrap();
    seen.sort();
    let (dims, count) = (seen[0].2, seen[0].2.iter().product());
    assert_eq!(
        seen,
        Vec::from_iter((0..count).map(|index| (index, count, dims)))
    );
    dims
}

/// Runs `body` on four threads at once.
fn on_four_threads(body: impl Fn() + Sync) {
    let all_started = Barrier::new(4);
    Kernel::gangs(4).run(|_| {
        all_started.wait();
        body();
    });
}

#[test]
fn the_number_of_gangs_follows_from_the_arguments() {
    passes_in_child(&[FOUR_THREADS], || {
        let chosen = |trip_count, cost| {
            gangs_of(Kernel {
                trip_count,
                cost,
                ..Kernel::gangs(0)
            })[0]
        };
        assert_eq!(
            [chosen(0, 0), chosen(3, 0), chosen(100, 0), chosen(0, 5)],
            [4, 3, 4, 4]
        );
        assert_eq!(
            [chosen(500, 4), chosen(5000, 4), chosen(i64::MAX, 9)],
            [1, 2, 4]
        );

        let exact = Kernel {
            gangs: [3, -1, 5],
            trip_count: 1,
            cost: 1,
            ..Kernel::gangs(0)
        };
        assert_eq!(gangs_of(exact), [3, 1, 5]);
        let at_most = |most| Kernel {
            flags: KernelArgs::FEWER_GANGS,
            ..Kernel::gangs(most)
        };
        assert_eq!(
            [gangs_of(at_most(1000))[0], gangs_of(at_most(9))[0]],
            [4, 9]
        );

        let uneven = |trip_count| {
            gangs_of(Kernel {
                trip_count,
                flags: KernelArgs::UNEVEN,
                ..Kernel::gangs(0)
            })[0]
        };
        assert_eq!([0, 1, 6, 100, 9999].map(uneven), [128, 1, 4, 25, 128]);

        use_device(device::HOST);
        assert_eq!(uneven(9999), 1);
        assert_eq!(
            [gangs_of(Kernel::gangs(0))[0], gangs_of(Kernel::gangs(7))[0]],
            [1, 7]
        );
    });
}

#[test]
fn a_loop_that_reduces_gets_no_more_threads_than_cores() {
    passes_in_child(&[("ACC_NUM_CORES", "64")], || {
        let threads = Mutex::new(Vec::new());
        let kernel = Kernel {
            flags: KernelArgs::FEWER_GANGS | KernelArgs::REDUCES,
            ..Kernel::gangs(0)
        };
        kernel.run(|_| {
            threads.lock().unwrap().push(thread::current().id());
            thread::sleep(std::time::Duration::from_millis(1));
        });
        let threads = threads.into_inner().unwrap();
        assert_eq!(threads.len(), 64);
        let cores = thread::available_parallelism().unwrap().get();
        assert!(HashSet::<_>::from_iter(threads).len() <= cores);
    });
}

#[test]
fn a_loop_that_reduces_may_use_more_than_its_ranks_share() {
    let environment = [("ACC_NUM_CORES", "2"), ("MPI_LOCALNRANKS", "4096")];
    passes_in_child(&environment, || {
        let threads = Mutex::new(HashSet::new());
        let wanted = thread::available_parallelism().unwrap().get().min(2);
        let kernel = Kernel {
            flags: KernelArgs::FEWER_GANGS | KernelArgs::REDUCES,
            ..Kernel::gangs(0)
        };
        kernel.run(|_| {
            threads.lock().unwrap().insert(thread::current().id());
            for _ in 0..10_000 {
                if threads.lock().unwrap().len() < wanted {
                    thread::sleep(std::time::Duration::from_millis(1));
                }
            }
        });
        assert_eq!(threads.into_inner().unwrap().len(), wanted);
    });
}

#[test]
fn the_same_threads_run_the_same_gangs() {
    passes_in_child(&[FOUR_THREADS], || {
        let threads = || {
            let (all_started, threads) = (Barrier::new(4), Mutex::new([None; 4]));
            Kernel::gangs(0).run(|gang| {
                all_started.wait();
                threads.lock().unwrap()[gang.index as usize] = Some(thread::current().id());
            });
            threads.into_inner().unwrap()
        };
        let first = threads();
        assert_eq!(
            (first[0], HashSet::from(first).len()),
            (Some(thread::current().id()), 4)
        );
        // By now the workers have gone to sleep.
        thread::sleep(std::time::Duration::from_millis(20));
        assert_eq!(threads(), first);
    });
}

#[test]
fn a_thread_runs_neighbouring_gangs() {
    passes_in_child(&[FOUR_THREADS], || {
        let (in_step, threads) = (Barrier::new(4), Mutex::new([None; 12]));
        Kernel::gangs(12).run(|gang| {
            in_step.wait();
            threads.lock().unwrap()[gang.index as usize] = Some(thread::current().id());
        });
        let threads = threads.into_inner().unwrap();
        let blocks: Vec<usize> = threads.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        assert_eq!(blocks, [3; 4]);
    });
}

#[test]
fn others_take_over_the_gangs_of_a_busy_thread() {
    passes_in_child(&[FOUR_THREADS], || {
        for slow in 0..14 {
            let done = Mutex::new(Vec::new());
            Kernel::gangs(14).run(|gang| {
                for _ in 0..10_000 {
                    if gang.index == slow && done.lock().unwrap().len() < 13 {
                        thread::sleep(std::time::Duration::from_millis(1));
                    }
                }
                done.lock().unwrap().push(gang.index);
            });
            let mut done = done.into_inner().unwrap();
            assert_eq!(done.last(), Some(&slow));
            done.sort();
            assert_eq!(done, Vec::from_iter(0..14));
        }
    });
}

#[test]
fn turns_come_in_order_with_more_gangs_than_threads() {
    passes_in_child(&[FOUR_THREADS], || {
        let flags = [0, KernelArgs::REDUCES].into_iter().cycle();
        for (count, flags) in (1..40).cycle().zip(flags).take(2000) {
            let order = Mutex::new(Vec::new());
            let kernel = Kernel {
                flags,
                ..Kernel::gangs(count)
            };
            kernel.run(|gang| unsafe {
                __acclower_turn_begin(gang);
                order.try_lock().unwrap().push(gang.index);
                __acclower_turn_end(gang);
            });
            assert_eq!(order.into_inner().unwrap(), Vec::from_iter(0..count));
        }
    });
}

#[test]
fn the_lock_excludes_other_gangs() {
    passes_in_child(&[FOUR_THREADS], || {
        let sum = AtomicI64::new(0);
        Kernel::gangs(500).run(|gang| unsafe {
            __acclower_lock(gang);
            let old = sum.load(SeqCst);
            thread::yield_now();
            sum.store(old + 1, SeqCst);
            __acclower_unlock(gang);
        });
        assert_eq!(sum.into_inner(), 500);
    });
}

#[test]
fn a_kernel_may_launch_and_wait() {
    passes_in_child(&[DISCRETE, FOUR_THREADS], || {
        let inner_gangs = leak(AtomicI64::new(0));
        Kernel {
            queue: 1,
            ..Kernel::gangs(4)
        }
        .run(move |_| {
            assert_eq!(__acclower_separate_memory(), 0);
            inner_gangs.fetch_add(
                gangs_of(Kernel {
                    queue: 1,
                    ..Kernel::gangs(0)
                })[0],
                SeqCst,
            );
            NOW.wait(&[1]);
        });
        NOW.wait(&[1]);
        assert_eq!(inner_gangs.load(SeqCst), 16);
    });
}

#[test]
fn a_launch_on_the_host_ignores_the_current_device_and_its_queues() {
    use_device(device::DISCRETE);
    let (queue, caller, ran) = (new_queue(), thread::current().id(), AtomicI64::new(0));
    let _gate = Gate::on(queue);
    Kernel {
        device_type: device::HOST,
        queue,
        ..Kernel::gangs(3)
    }
    .run(|_| {
        assert_eq!(thread::current().id(), caller);
        ran.fetch_add(unsafe { acc_on_device(device::HOST as i32) }.into(), SeqCst);
    });
    assert_eq!(ran.into_inner(), 3);
}

#[test]
fn workers_round_as_the_launcher_does() {
    const UPWARD: i32 = if cfg!(target_arch = "x86_64") {
        0x800
    } else {
        0x40_0000
    };
    unsafe extern "C" {
        safe fn fesetround(mode: i32) -> i32;
    }
    passes_in_child(&[FOUR_THREADS], || {
        for mode in [0, UPWARD, 0] {
            assert_eq!(fesetround(mode), 0);
            on_four_threads(|| {
                assert_eq!(black_box(1.0f64) + black_box(1e-30) > 1.0, mode == UPWARD)
            });
        }
    });
}

#[test]
fn workers_have_room_for_large_private_arrays() {
    #[inline(never)]
    fn use_32_mib() -> i64 {
        black_box(&mut [1u8; 32 << 20])[0].into()
    }
    passes_in_child(&[FOUR_THREADS], || {
        let (launcher, workers) = (thread::current().id(), AtomicI64::new(0));
        on_four_threads(|| {
            if thread::current().id() != launcher {
                workers.fetch_add(use_32_mib(), SeqCst);
            }
        });
        assert_eq!(workers.into_inner(), 3);
    });
}

#[test]
fn the_child_of_a_fork_gets_new_threads() {
    passes_in_child(&[DISCRETE, FOUR_THREADS], || unsafe {
        let use_threads = || {
            on(1).serial(|| ());
            NOW.wait(&[]);
            on_four_threads(|| ());
        };
        use_threads();
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(60);
            use_threads();
            libc::exit(0);
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    });
}

#[test]
fn private_storage_is_aligned_and_never_null() {
    for bytes in [-8, 0, 1, 1000] {
        let storage = __acclower_private_alloc(bytes);
        assert!(!storage.is_null() && (storage as usize).is_multiple_of(64));
        unsafe { __acclower_private_free(storage) };
    }
}
