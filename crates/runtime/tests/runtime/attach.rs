//! Pointers inside mapped data.

use crate::support::*;

/// A structure of a descriptor, which is a pointer and a length, and one more field.
struct Parent {
    whole: Array,
    target: Array,
}

impl Parent {
    fn new() -> Self {
        use_device(device::DISCRETE);
        let parent = Self {
            whole: Array::of([0, 0, 2, 7]),
            target: Array::of([1, 2]),
        };
        parent.point_at(parent.target.address);
        parent
    }

    fn point_at(&self, address: usize) {
        unsafe {
            self.whole
                .pointer()
                .cast::<usize>()
                .write_unaligned(address)
        };
    }

    fn target_slot(&self, flags: i64) -> Slot {
        Slot {
            base: self.whole.address,
            ..self.target.slot(flags | PTR_AND_OBJ)
        }
    }

    fn host_pointer(&self) -> usize {
        unsafe { self.whole.pointer().cast::<usize>().read_unaligned() }
    }

    fn device_pointer(&self) -> usize {
        unsafe {
            self.whole
                .on_device()
                .pointer()
                .cast::<usize>()
                .read_unaligned()
        }
    }

    fn is_attached(&self) -> bool {
        self.device_pointer() == self.target.on_device().address
    }
}

#[test]
fn an_unmapped_pointer_only_maps_its_target() {
    let p = Parent::new();
    let bases = NOW.begin(&[p.target_slot(TO | RETURN_PARAM)]);
    assert_eq!(bases, [p.target.on_device().address]);
    assert_eq!(
        (p.host_pointer(), p.whole.is_present()),
        (p.target.address, false)
    );
}

#[test]
fn one_call_attaches_in_any_order_and_gives_the_host_its_pointer_back() {
    for order in [[0, 1], [1, 0]] {
        let p = Parent::new();
        let slots = order.map(|i| [p.target_slot(TO | RETURN_PARAM), p.whole.slot(TO | FROM)][i]);
        NOW.begin(&slots);
        assert!(p.is_attached());
        NOW.end(&slots);
        assert_eq!(
            (p.host_pointer(), p.target.is_present()),
            (p.target.address, false)
        );
    }
}

#[test]
fn attachments_are_counted() {
    let p = Parent::new();
    NOW.enter(&[p.whole.slot(TO), p.target.slot(TO)]);
    let attach = [p.target_slot(ATTACH).of_unknown_size()];
    NOW.begin(&attach);
    unsafe { acc_attach(p.whole.pointer().cast()) };
    NOW.exit(&[p.target_slot(DETACH)]);
    assert!(p.is_attached());
    NOW.end(&attach);
    assert_eq!(p.device_pointer(), p.target.address);

    NOW.enter(&attach);
    NOW.enter(&attach);
    unsafe { acc_detach_finalize(p.whole.pointer().cast()) };
    assert_eq!(
        (p.device_pointer(), p.target.is_present()),
        (p.target.address, true)
    );
}

#[test]
fn attaching_to_an_absent_target_does_nothing() {
    let p = Parent::new();
    NOW.enter(&[p.whole.slot(INIT_ZERO)]);
    NOW.enter(&[p.target_slot(ATTACH)]);
    assert_eq!((p.device_pointer(), p.target.is_present()), (0, false));
}

#[test]
fn a_new_target_restarts_the_count() {
    let mut p = Parent::new();
    NOW.enter(&[p.whole.slot(TO), p.target_slot(TO), p.target_slot(ATTACH)]);
    p.target = Array::of([3]);
    p.point_at(p.target.address);
    NOW.enter(&[p.target_slot(TO)]);
    assert!(p.is_attached());
    NOW.exit(&[p.target_slot(DETACH)]);
    assert_eq!(p.device_pointer(), p.target.address);
}

#[test]
fn copies_go_round_an_attached_pointer() {
    let p = Parent::new();
    NOW.enter(&[p.whole.slot(0), p.target_slot(TO)]);
    NOW.update(&[p.whole.slot(TO)]);
    assert!(p.is_attached());
    assert_eq!(p.whole.on_device().get()[2..], [2, 7]);
    p.whole.on_device().part(3, 1).fill(8);
    NOW.update(&[p.whole.part(1, 3).slot(FROM)]);
    assert_eq!((p.host_pointer(), p.whole.get()[3]), (p.target.address, 8));
    NOW.exit(&[p.whole.slot(FROM)]);
    assert_eq!(p.host_pointer(), p.target.address);
}

#[test]
fn a_descriptor_is_copied_whole_and_its_pointer_biased() {
    let p = Parent::new();
    NOW.enter(&[p.whole.slot(0)]);
    let tail = Slot {
        base: p.whole.address,
        ..p.target.section(TO | PTR_AND_OBJ, &[[1, 1, 1]])
    };
    let slots = [p.whole.part(0, 3).slot(DESCRIPTOR), tail];
    NOW.enter(&slots);
    assert_eq!(
        p.device_pointer(),
        p.target.part(1, 1).on_device().address - 4
    );
    assert_eq!(p.whole.on_device().get()[2..], [2, POISON]);

    p.whole.part(2, 1).fill(1);
    NOW.begin(&slots);
    assert_eq!(
        p.whole.on_device().get()[2],
        1,
        "new bounds reach the device"
    );
    NOW.end(&slots);
    NOW.exit(&slots);
    assert_eq!(p.device_pointer(), p.target.address);
}

#[test]
fn a_null_pointer_is_null_on_the_device() {
    let p = Parent::new();
    p.point_at(0);
    NOW.enter(&[
        p.whole.slot(0),
        Slot {
            pointer: 0,
            ..p.target_slot(TO)
        },
    ]);
    assert_eq!(p.device_pointer(), 0);
}
