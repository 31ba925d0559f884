//! Asynchronous work on `discrete`.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use acclower_abi::queue::{DEFAULT, NO_VALUE};

use crate::support::*;

fn discrete_queue() -> i64 {
    use_device(device::DISCRETE);
    new_queue()
}

#[test]
fn shared_memory_devices_run_queued_work_at_once() {
    use_device(device::MULTICORE);
    let a = Array::of([0]);
    on(1).serial(move || a.fill(1));
    assert_eq!((a.get(), unsafe { acc_async_test(1) }), (vec![1], 1));
}

#[test]
fn the_table_changes_at_once_and_the_data_in_order() {
    let (queue, a) = (discrete_queue(), Array::of([1; 100]));
    let gate = Gate::on(queue);
    let copy = [a.slot(TO | FROM)];
    on(queue).begin(&copy);
    let device_copy = a.on_device();
    on(queue).serial(move || device_copy.fill(device_copy.get()[0] * 10));
    on(queue).end(&copy);
    assert!(!a.is_present());
    assert_eq!((a.get()[0], device_copy.get()[0]), (1, POISON));
    a.fill(2);
    drop(gate);
    NOW.wait(&[queue]);
    assert_eq!(
        a.get(),
        [20; 100],
        "a large explicit copy reads the host late"
    );
}

#[test]
fn small_and_implicit_copies_read_the_host_when_queued() {
    let (queue, small, implicit) = (discrete_queue(), Array::of([1; 64]), Array::of([1; 100]));
    let gate = Gate::on(queue);
    on(queue).begin(&[small.slot(TO), implicit.slot(TO | IMPLICIT)]);
    small.fill(2);
    implicit.fill(2);
    drop(gate);
    NOW.wait(&[queue]);
    assert_eq!(
        (small.on_device().get()[63], implicit.on_device().get()[99]),
        (1, 1)
    );
}

#[test]
fn a_copy_in_sees_an_earlier_queued_copy_out() {
    let (queue, sum) = (discrete_queue(), Array::of([0]));
    let gate = Gate::on(queue);
    for _ in 0..3 {
        let copy = [sum.slot(TO | FROM | IMPLICIT | RETURN_PARAM)];
        let sum = sum.at(on(queue).begin(&copy)[0]);
        on(queue).serial(move || sum.fill(sum.get()[0] + 1));
        on(queue).end(&copy);
    }
    drop(gate);
    NOW.wait(&[queue]);
    assert_eq!(sum.get(), [3]);
}

#[test]
fn memory_outlives_earlier_work_on_any_queue() {
    // So large that freeing it returns it to the system.
    let (queue, a, seen) = (discrete_queue(), Array::of(0..10_000_000), Array::of([0]));
    NOW.enter(&[a.slot(TO)]);
    let (gate, element) = (Gate::on(queue), a.on_device().part(5, 1));
    on(queue).serial(move || seen.fill(element.get()[0]));
    NOW.exit(&[a.slot(0)]);
    drop(gate);
    NOW.wait(&[queue]);
    assert_eq!(seen.get(), [5]);
}

#[test]
fn a_queued_wait_holds_back_its_queue_but_not_the_host() {
    let (first, second, other) = (discrete_queue(), new_queue(), new_queue());
    let log = leak(Mutex::new(Vec::new()));
    let note =
        |directive: Directive, text| directive.serial(move || log.lock().unwrap().push(text));
    let gate = Gate::on(first);
    note(on(first), "first");
    on(second).wait(&[first]);
    note(on(second), "second");
    note(on(other), "other");
    NOW.wait(&[other]);
    note(NOW, "synchronous");
    drop(gate);
    NOW.wait(&[second]);
    assert_eq!(
        *log.lock().unwrap(),
        ["other", "synchronous", "first", "second"]
    );
}

#[test]
fn routines_test_and_wait() {
    passes_in_child(&[DISCRETE], || unsafe {
        let gate = Gate::on(1);
        acc_wait_all_async(2);
        on(3).serial(|| ());
        assert_eq!(acc_wait_any(4, [1, -1, 2, 3].as_ptr()), 3);
        assert_eq!(acc_wait_any(1, [-1].as_ptr()), -1);
        assert_eq!([1, 2, 3].map(|queue| acc_async_test(queue)), [0, 0, 1]);
        assert_eq!(acc_async_test_all(), 0);
        drop(gate);
        acc_wait_all();
        assert_eq!(acc_async_test_all_device(0), 1);
    });
}

#[test]
fn each_thread_has_its_own_default_queue() {
    use_device(device::DISCRETE);
    unsafe {
        let initial = acc_get_default_async();
        acc_set_default_async(77);
        let gate = Gate::on(NO_VALUE);
        assert_eq!(acc_async_test(77), 0);
        drop(gate);
        assert_eq!(
            std::thread::spawn(|| acc_get_default_async())
                .join()
                .unwrap(),
            initial
        );
        __tgt_acc_set_default_async(std::ptr::null(), DEFAULT);
        assert_eq!(acc_get_default_async(), initial);
    }
}

#[test]
fn firstprivate_values_and_arguments_are_copied_when_queued() {
    #[repr(C, align(64))]
    struct Packed {
        result: Array,
        initial: usize,
    }
    unsafe extern "C" fn kernel(packed: *const c_void, _: *const Gang) {
        assert_eq!(packed as usize % 64, 0);
        let Packed { result, initial } = unsafe { &*packed.cast() };
        result.fill(result.at(*initial).part(99, 1).get()[0]);
    }
    let (queue, values, result) = (discrete_queue(), Array::of(0..100), Array::of([0]));
    let gate = Gate::on(queue);
    let mut packed = Packed {
        result,
        initial: values.address,
    };
    let base = &raw mut packed.initial as usize;
    let slot = Slot {
        base,
        ..values.section(PRIVATE | TO, &[[1, 99, 1]])
    };
    Kernel {
        queue,
        ..Kernel::gangs(1)
    }
    .launch(kernel, &mut packed, &[slot]);
    assert_eq!(packed.initial, values.address);
    values.fill(0);
    std::hint::black_box(&mut packed).initial = 0;
    drop(gate);
    NOW.wait(&[queue]);
    assert_eq!(result.get(), [99]);
}

#[test]
fn many_busy_queues_share_a_few_threads() {
    passes_in_child(&[DISCRETE], || {
        let (gate, done) = (Gate::on(0), leak(AtomicUsize::new(0)));
        for queue in 1..=5000 {
            on(queue).wait(&[0]);
            on(queue).serial(move || _ = done.fetch_add(1, SeqCst));
        }
        assert_eq!(done.load(SeqCst), 0);
        drop(gate);
        NOW.wait(&[]);
        assert_eq!(done.load(SeqCst), 5000);
        assert!(std::fs::read_dir("/proc/self/task").unwrap().count() < 32);
    });
}

#[test]
fn exit_finishes_queued_work() {
    let outcome = in_child(&[DISCRETE], || {
        on(1).serial(|| std::thread::sleep(std::time::Duration::from_millis(50)));
        on(1).serial(|| eprint!("finished"));
    });
    assert_eq!(
        (outcome.status, outcome.stderr.as_str()),
        (Some(0), "finished")
    );
}

#[test]
fn a_queued_kernel_may_end_the_program() {
    let outcome = in_child(&[DISCRETE], || {
        on(1).serial(|| unsafe { libc::exit(3) });
        NOW.wait(&[]);
    });
    assert_eq!(outcome.status, Some(3));
}
