//! Choosing, describing and shutting down devices.

use std::ptr::null;
use std::sync::Mutex;

use crate::support::*;

fn current_type() -> i64 {
    unsafe { acc_get_device_type() }.into()
}

#[test]
fn the_default_is_multicore() {
    passes_in_child(&[], || assert_eq!(current_type(), device::MULTICORE));
}

#[test]
fn each_thread_starts_from_the_environment() {
    passes_in_child(
        &[("ACC_DEVICE_TYPE", "DisCrete"), ("ACC_DEVICE_NUM", "0")],
        || {
            assert_eq!(
                (current_type(), __acclower_separate_memory()),
                (device::DISCRETE, 1)
            );
            use_device(device::HOST);
            assert_eq!(
                std::thread::spawn(current_type).join().unwrap(),
                device::DISCRETE
            );
            assert_eq!(current_type(), device::HOST);
            use_device(device::DEFAULT);
            assert_eq!(current_type(), device::DISCRETE);
        },
    );
}

#[test]
fn directives_choose_the_device() {
    unsafe {
        __tgt_acc_set_device_type(null(), 0, device::HOST);
        __tgt_acc_set_device_num(null(), 0, device::NONE, 0);
        assert_eq!(current_type(), device::HOST);
        __tgt_acc_set_device_num(null(), 0, device::DISCRETE, -7);
        assert_eq!(
            (current_type(), acc_get_device_num(device::DISCRETE as i32)),
            (device::DISCRETE, 0)
        );
        __tgt_acc_init(null(), 0, device::MULTICORE, -1);
        assert_eq!(current_type(), device::MULTICORE);
    }
}

#[test]
fn devices_are_counted() {
    let types = [
        device::NONE,
        device::NVIDIA,
        device::HOST,
        device::NOT_HOST,
        device::DISCRETE,
    ];
    assert_eq!(
        types.map(|kind| unsafe { acc_get_num_devices(kind as i32) }),
        [0, 0, 1, 1, 1]
    );
}

#[test]
fn on_device_knows_where_the_caller_runs() {
    let types = [
        device::HOST,
        device::NOT_HOST,
        device::MULTICORE,
        device::DISCRETE,
    ];
    let answers = || types.map(|kind| unsafe { acc_on_device(kind as i32) });
    for (kind, expected) in [
        (device::HOST, [1, 0, 0, 0]),
        (device::MULTICORE, [0, 1, 1, 0]),
        (device::DISCRETE, [0, 1, 0, 1]),
    ] {
        use_device(kind);
        let seen = Mutex::new(Vec::new());
        Kernel::gangs(2).run(|_| seen.lock().unwrap().push((answers(), current_type())));
        assert_eq!(seen.into_inner().unwrap(), [(expected, kind); 2]);
        assert_eq!(answers(), [1, 0, 0, 0]);
    }
}

#[test]
fn shutdown_finishes_work_and_forgets_mappings() {
    passes_in_child(&[DISCRETE], || {
        let a = Array::of([1]);
        NOW.enter(&[a.slot(INIT_ZERO)]);
        on(1).serial(|| std::thread::sleep(std::time::Duration::from_millis(50)));
        on(1).update(&[a.slot(FROM)]);
        unsafe { __tgt_acc_shutdown(null(), 0, device::NONE, -1) };
        assert_eq!((a.get(), a.is_present()), (vec![0], false));
        NOW.enter(&[a.slot(TO)]);
        assert_eq!(a.on_device().get(), [0]);
    });
}
