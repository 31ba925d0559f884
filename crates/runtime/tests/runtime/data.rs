//! Reference counts, flags, and slots that alias.

use std::ptr::null;

use crate::support::*;

fn discrete_array(values: impl IntoIterator<Item = i32>) -> Array {
    use_device(device::DISCRETE);
    Array::of(values)
}

#[test]
fn shared_memory_devices_move_nothing() {
    for kind in [device::MULTICORE, device::HOST] {
        use_device(kind);
        let a = Array::of([1, 2]);
        assert_eq!(__acclower_separate_memory(), 0);
        assert!(a.is_present());
        let bases = NOW.begin(&[a.slot(PRESENT | RETURN_PARAM), a.slot(INIT_ZERO)]);
        assert_eq!((bases, a.get()), (vec![a.address, 0], vec![1, 2]));
        assert_eq!(unsafe { acc_copyin(a.pointer(), 8) }, a.pointer());
    }
}

#[test]
fn only_the_outermost_region_copies() {
    let a = discrete_array([1, 2]);
    let copy = [a.slot(TO | FROM | RETURN_PARAM)];
    let copy_on_device = a.at(NOW.begin(&copy)[0]);
    assert_ne!(copy_on_device.address, a.address);
    a.fill(3);
    assert_eq!(NOW.begin(&copy), [copy_on_device.address]);
    NOW.end(&copy);
    assert_eq!((a.get(), copy_on_device.get()), (vec![3, 3], vec![1, 2]));
    NOW.end(&copy);
    assert_eq!((a.get(), a.is_present()), (vec![1, 2], false));
}

#[test]
fn the_two_counts_are_separate() {
    let a = discrete_array([1]);
    NOW.begin(&[a.slot(TO)]);
    NOW.exit(&[a.slot(DELETE)]);
    assert!(a.is_present());
    NOW.enter(&[a.slot(0)]);
    NOW.end(&[a.slot(TO)]);
    assert!(a.is_present());
    a.on_device().fill(7);
    NOW.exit(&[a.slot(FROM)]);
    assert_eq!((a.get(), a.is_present()), (vec![7], false));
}

#[test]
fn finalize_drops_every_dynamic_reference() {
    let a = discrete_array([1]);
    for _ in 0..3 {
        NOW.enter(&[a.slot(TO)]);
    }
    a.on_device().fill(7);
    NOW.exit(&[a.slot(FROM)]);
    assert_eq!(a.get(), [1]);
    NOW.exit(&[a.slot(FROM | DELETE)]);
    assert_eq!((a.get(), a.is_present()), (vec![7], false));
}

#[test]
fn absent_data_may_be_exited_or_updated_if_present() {
    let a = discrete_array([1]);
    NOW.exit(&[a.slot(FROM)]);
    NOW.update(&[a.slot(FROM | IF_PRESENT)]);
    assert_eq!((a.get(), a.is_present()), (vec![1], false));
}

#[test]
fn new_memory_is_poisoned_unless_zeroed() {
    let (a, b) = (discrete_array([1, 2]), Array::of([1, 2]));
    NOW.enter(&[a.slot(0), b.slot(INIT_ZERO)]);
    NOW.enter(&[a.slot(INIT_ZERO)]);
    assert_eq!(b.on_device().get(), [0, 0]);
    let poisoned = a.on_device().pointer();
    assert!(unsafe { poisoned.cast::<f32>().read() }.is_nan());
    assert!(unsafe { poisoned.cast::<f64>().read_unaligned() }.is_nan());
}

#[test]
fn always_copies_present_data() {
    let a = discrete_array([1]);
    NOW.enter(&[a.slot(0)]);
    let always = [a.slot(TO | FROM | ALWAYS_TO | ALWAYS_FROM)];
    NOW.begin(&always);
    assert_eq!(a.on_device().get(), [1]);
    a.on_device().fill(2);
    NOW.end(&always);
    assert_eq!((a.get(), a.is_present()), (vec![2], true));
}

#[test]
fn aliases_in_one_call_combine_in_any_order() {
    for flags in [
        [TO, FROM],
        [FROM, TO],
        [PRESENT, TO | FROM],
        [NO_CREATE, TO | FROM],
    ] {
        let a = discrete_array([1, 2]);
        let slots = flags.map(|flags| a.slot(flags));
        NOW.begin(&slots);
        assert_eq!(a.on_device().get(), [1, 2]);
        a.on_device().fill(5);
        NOW.end(&slots);
        assert_eq!((a.get(), a.is_present()), (vec![5, 5], false));
    }
}

#[test]
fn a_member_may_come_before_or_after_its_parent() {
    for order in [[0, 1], [1, 0]] {
        let parent = discrete_array([1, 2, 3]);
        let slots = order.map(|i| [parent.part(1, 1).slot(TO | FROM), parent.slot(0)][i]);
        NOW.begin(&slots);
        assert_eq!(parent.on_device().get(), [POISON, 2, POISON]);
        parent.on_device().fill(5);
        NOW.end(&slots);
        assert_eq!((parent.get(), parent.is_present()), (vec![1, 5, 3], false));
    }
}

#[test]
fn overlapping_slots_of_one_call_share_memory() {
    let a = discrete_array([1, 2, 3]);
    let slots = [a.part(1, 2).slot(TO | FROM), a.part(0, 2).slot(TO)];
    NOW.begin(&slots);
    assert_eq!(a.on_device().get(), [1, 2, 3]);
    a.on_device().fill(5);
    NOW.end(&slots);
    assert_eq!((a.get(), a.part(1, 1).is_present()), (vec![1, 5, 5], false));
}

#[test]
fn no_create_holds_a_reference_only_to_present_data() {
    let a = discrete_array([1]);
    let no_create = [a.slot(NO_CREATE | RETURN_PARAM)];
    assert_eq!(NOW.begin(&no_create), [a.address]);
    std::thread::spawn(move || {
        use_device(device::DISCRETE);
        NOW.begin(&[a.slot(TO)]);
    })
    .join()
    .unwrap();
    NOW.end(&no_create);
    assert!(a.is_present());

    assert_eq!(NOW.begin(&no_create), [a.on_device().address]);
    NOW.end(&[a.slot(TO)]);
    assert!(a.is_present());
    NOW.end(&no_create);
    assert!(!a.is_present());
}

#[test]
fn an_implicit_clause_uses_the_section_that_the_user_mapped() {
    let a = discrete_array([1, 2, 3, 4]);
    let (middle, whole) = (a.part(1, 2), [a.slot(TO | FROM | IMPLICIT | RETURN_PARAM)]);
    NOW.enter(&[middle.slot(TO)]);
    assert_eq!(NOW.begin(&whole), [middle.on_device().address - 4]);
    middle.on_device().fill(9);
    NOW.exit(&[middle.slot(0)]);
    NOW.end(&whole);
    assert_eq!((a.get(), middle.is_present()), (vec![1, 9, 9, 4], false));
}

#[test]
fn an_unknown_size_finds_data_but_maps_none() {
    let a = discrete_array([1, 2]);
    let inside = [a
        .part(1, 1)
        .slot(TO | FROM | RETURN_PARAM)
        .of_unknown_size()];
    assert_eq!(NOW.begin(&inside), [a.address + 4]);
    NOW.end(&inside);
    NOW.enter(&[a.slot(TO)]);
    assert_eq!(NOW.begin(&inside), [a.on_device().address + 4]);
    NOW.end(&inside);
    NOW.exit(&[a.slot(0)]);
    assert!(!a.is_present());
}

#[test]
fn null_and_device_pointers_are_left_alone() {
    let a = discrete_array([1]);
    let absent = Slot {
        pointer: 0,
        base: 8,
        ..a.slot(PRESENT | RETURN_PARAM)
    };
    assert_eq!(
        NOW.begin(&[absent, a.slot(DEVPTR | RETURN_PARAM)]),
        [0, a.address]
    );
    assert!(!a.is_present());
}

#[test]
fn use_device_looks_up_one_address_and_translates_another() {
    let a = discrete_array([1, 2, 3]);
    let tail = a.part(2, 1);
    let translate =
        |flags| unsafe { __tgt_acc_get_deviceptr(null(), a.pointer(), flags, tail.pointer()) };
    assert_eq!(translate(IF_PRESENT), a.pointer());
    NOW.enter(&[tail.slot(TO)]);
    assert_eq!(translate(0) as usize, tail.on_device().address - 8);
}

#[test]
fn routines_share_the_dynamic_count() {
    let a = discrete_array([1, 2]);
    unsafe {
        let copy = acc_pcopyin(a.pointer(), 8);
        assert_eq!(acc_create(a.pointer(), 8), copy);
        assert_eq!(acc_hostptr(copy.byte_add(4)), a.part(1, 1).pointer());
        assert_eq!(
            (
                acc_is_present(a.pointer(), 0),
                acc_is_present(a.pointer(), 9)
            ),
            (1, 0)
        );
        a.fill(3);
        acc_update_device(a.pointer(), 4);
        NOW.exit(&[a.slot(FROM)]);
        acc_copyout(a.pointer(), 8);
        assert_eq!(a.get(), [3, 2]);
        assert!(acc_deviceptr(a.pointer()).is_null());
    }
}

#[test]
fn mapped_user_memory_stays_until_unmapped() {
    let (a, b) = (discrete_array([1, 2]), Array::of([0, 0]));
    unsafe {
        let memory = acc_malloc(16);
        acc_memcpy_to_device(memory, a.pointer(), 8);
        acc_memcpy_device(memory.byte_add(8), memory, 8);
        acc_map_data(b.pointer(), memory.byte_add(8), 8);
        NOW.begin(&[b.slot(TO | FROM)]);
        NOW.end(&[b.slot(TO | FROM)]);
        assert_eq!((b.get(), b.on_device().get()), (vec![0, 0], vec![1, 2]));
        acc_unmap_data(b.pointer());
        assert!(!b.is_present());
        acc_memcpy_from_device(b.pointer(), memory.byte_add(4), 8);
        assert_eq!(b.get(), [2, 1]);
        acc_free(memory);
        assert!(acc_malloc(0).is_null() && acc_malloc(usize::MAX / 4).is_null());
    }
}

#[test]
fn host_threads_map_launch_and_wait_at_once() {
    const ROUNDS: i32 = 500;
    passes_in_child(&[DISCRETE, FOUR_THREADS], || {
        let free_memory = || unsafe { acc_get_property(0, device::DISCRETE as i32, 2) };
        let (before, shared) = (free_memory(), Array::of([1; 100]));
        let work = move || {
            let (own, queue) = (Array::of([0; 8]), new_queue());
            for round in 0..ROUNDS {
                let directive = if round % 3 == 0 { NOW } else { on(queue) };
                let step = shared.at(NOW.begin(&[shared.slot(TO | RETURN_PARAM)])[0]);
                let copy = [own.slot(TO | FROM | RETURN_PARAM)];
                let sums = own.at(directive.begin(&copy)[0]);
                Kernel {
                    queue: directive.queue,
                    ..Kernel::gangs(8)
                }
                .run(move |gang| {
                    let sum = sums.part(gang.index as usize, 1);
                    sum.fill(sum.get()[0] + step.get()[99]);
                });
                directive.end(&copy);
                NOW.end(&[shared.slot(TO)]);
                if round % 3 == 2 {
                    NOW.wait(&[queue]);
                }
            }
            NOW.wait(&[]);
            own.get()
        };
        for thread in Vec::from_iter((0..8).map(|_| std::thread::spawn(work))) {
            assert_eq!(thread.join().unwrap(), [ROUNDS; 8]);
        }
        assert_eq!(free_memory(), before);
    });
}
