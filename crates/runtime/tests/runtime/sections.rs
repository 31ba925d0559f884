//! Sections with bounds: gaps, negative strides, and nothing at all.

use crate::support::*;

const P: i32 = POISON;

fn numbers(count: i32) -> Array {
    use_device(device::DISCRETE);
    Array::of(0..count)
}

#[test]
fn gaps_are_allocated_but_not_copied() {
    let a = numbers(12);
    let inner = [a.section(TO | FROM | RETURN_PARAM, &[[1, 2, 1], [1, 2, 4]])];
    let span = a.at(NOW.begin(&inner)[0]).part(5, 6);
    assert_eq!(span.get(), [5, 6, P, P, 9, 10]);
    assert!(!a.part(7, 1).is_present());
    span.fill(99);
    NOW.end(&inner);
    assert_eq!(a.get(), [0, 1, 2, 3, 4, 99, 99, 7, 8, 99, 99, 11]);
}

#[test]
fn a_negative_stride_runs_down_from_element_zero() {
    let a = numbers(7);
    let reversed = [a
        .part(6, 1)
        .section(TO | FROM | RETURN_PARAM, &[[1, 3, -2]])];
    let span = a.at(NOW.begin(&reversed)[0] - 24).part(0, 5);
    assert_eq!(span.get(), [0, P, 2, P, 4]);
    span.fill(9);
    NOW.end(&reversed);
    assert_eq!(a.get(), [9, 1, 9, 3, 9, 5, 6]);
}

#[test]
fn the_device_copy_is_aligned_like_the_original() {
    let a = numbers(16);
    for first in 0..16 {
        NOW.enter(&[a.part(first, 1).slot(0)]);
        assert_eq!(
            a.part(first, 1).on_device().address % 64,
            a.part(first, 1).address % 64
        );
    }
}

#[test]
fn a_section_in_the_gaps_of_another_has_its_own_counts() {
    let a = numbers(5);
    let even = [a.section(TO | FROM, &[[0, 2, 2]])];
    let odd = [a.part(1, 1).section(TO | FROM, &[[0, 1, 2]])];
    NOW.begin(&even);
    NOW.begin(&odd);
    assert_eq!(a.on_device().get(), [0, 1, 2, 3, 4]);
    a.on_device().fill(9);
    NOW.end(&odd);
    assert_eq!(a.get(), [0, 9, 2, 9, 4]);
    NOW.end(&even);
    assert_eq!((a.get(), a.part(0, 1).is_present()), (vec![9; 5], false));
}

#[test]
fn rows_in_one_call_may_reach_beyond_each_other() {
    let a = numbers(6);
    let row = |row| a.section(TO, &[[row, row, 1], [0, 1, 3]]);
    NOW.enter(&[row(2), row(0)]);
    assert_eq!(a.on_device().get(), [0, P, 2, 3, P, 5]);
}

#[test]
fn update_copies_only_its_own_elements() {
    let a = numbers(6);
    NOW.enter(&[a.slot(0)]);
    NOW.update(&[a.section(TO, &[[0, 1, 3]])]);
    assert_eq!(a.on_device().get(), [0, P, P, 3, P, P]);
    NOW.update(&[a.section(FROM, &[[1, 2, 2]])]);
    assert_eq!(a.get(), [0, 1, P, 3, P, 5]);
}

#[test]
fn update_skips_the_gaps_of_the_mapping() {
    let a = numbers(3);
    NOW.enter(&[a.section(INIT_ZERO, &[[0, 1, 2]])]);
    NOW.update(&[a.slot(FROM)]);
    assert_eq!(a.get(), [0, 1, 0]);
}

#[test]
fn an_empty_section_maps_nothing() {
    let a = numbers(4);
    let empty = [a.section(PRESENT | RETURN_PARAM, &[[0, 1, 1], [1, 0, 2]])];
    assert_eq!(NOW.begin(&empty), [a.address]);
    NOW.enter(&[a.slot(TO)]);
    NOW.end(&empty);
    assert_eq!(NOW.begin(&empty), [a.on_device().address]);
    NOW.exit(&[a.slot(0)]);
    assert!(!a.is_present());
}
