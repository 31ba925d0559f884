//! Fortran's C descriptors, and the routines whose Fortran form differs from C's in its own way.

use std::ffi::c_int;

use acclower_abi::queue::SYNC;

use super::data::Variable;
use super::queues::{self, CURRENT_DEVICE};
use super::{devices, memory, slice};
use crate::error::{Error, guard};
use crate::section::Dimension;
use crate::slot::{Extent, POINTER_BYTES};

/// flang's `CFI_cdesc_t`, up to its dimensions.
#[repr(C)]
struct Header {
    base: usize,
    element_bytes: usize,
    version: c_int,
    rank: u8,
    type_code: i8,
    attribute: u8,
    extra: u8,
}

/// In [`Header::extra`]: a pointer to the dynamic type follows the dimensions.
const HAS_ADDENDUM: u8 = 1;

/// `CFI_dim_t`.
#[repr(C)]
struct Axis {
    lower_bound: i64,
    /// -1 in the last dimension of an assumed-size array.
    extent: i64,
    stride: i64,
}

/// An argument passed by descriptor. Only a Fortran caller can make one, so it is valid.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Descriptor(*const Header);

impl Descriptor {
    /// # Safety
    ///
    /// A valid descriptor must lie at `address`.
    pub(super) unsafe fn at(address: usize) -> Self {
        Self(address as *const Header)
    }

    fn header(&self) -> &Header {
        // SAFETY: the descriptor is valid.
        unsafe { &*self.0 }
    }

    fn axes(&self) -> &[Axis] {
        // SAFETY: `rank` dimensions follow the header.
        unsafe { slice(self.0.add(1).cast(), self.header().rank) }
    }

    pub(super) fn element_bytes(self) -> usize {
        self.header().element_bytes
    }

    /// The address of flang's description of the elements' type, if that is a derived one.
    pub(super) fn derived_type(self) -> Option<usize> {
        let addendum = self.axes().as_ptr_range().end.cast::<usize>();
        // SAFETY: the flag says that it is there.
        let described = (self.header().extra & HAS_ADDENDUM != 0).then(|| unsafe { *addendum });
        described.filter(|&address| address != 0)
    }

    /// The address of each element, in array order.
    pub(super) fn elements(self) -> impl Iterator<Item = usize> {
        let extent = |axis: &Axis| axis.extent.max(0);
        let count = match self.header().base {
            0 => 0,
            _ => self.axes().iter().map(extent).product(),
        };
        (0..count).map(move |mut index| {
            let mut offset = 0;
            for axis in self.axes() {
                offset += index % axis.extent * axis.stride;
                index /= axis.extent;
            }
            self.header().base.wrapping_add_signed(offset as isize)
        })
    }

    /// Every element.
    pub fn whole(self) -> Variable {
        let &Header {
            base,
            element_bytes,
            ..
        } = self.header();
        // The bounds of a null pointer are undefined.
        if base == 0 || self.axes().last().is_some_and(|axis| axis.extent == -1) {
            return (base, Extent::unknown(base));
        }
        let dimension = |axis: &Axis| Dimension {
            lower: 0,
            upper: axis.extent - 1,
            stride: axis.stride,
        };
        let dimensions: Vec<_> = self.axes().iter().map(dimension).collect();
        (base, Extent::strided(base, element_bytes, &dimensions))
    }

    /// `bytes` bytes from the first element on.
    pub fn first_bytes(self, bytes: i64) -> Variable {
        let base = self.header().base;
        let length = usize::try_from(bytes).map_err(|_| Error(format!("has a length of {bytes}")));
        (
            base,
            length.and_then(|bytes| Extent::contiguous(base, bytes)),
        )
    }

    /// The address and size of the descriptor itself.
    pub fn record(self) -> (usize, usize) {
        let addendum = if self.header().extra & HAS_ADDENDUM != 0 {
            POINTER_BYTES
        } else {
            0
        };
        (
            self.0 as usize,
            size_of::<Header>() + size_of_val(self.axes()) + addendum,
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn __acclower_fortran_get_property_string(
    number: c_int,
    kind: c_int,
    property: c_int,
    string: Descriptor,
) {
    let text = guard(&"acc_get_property_string", || {
        devices::text_property(number, kind, property)
    });
    let padded = text
        .unwrap_or_default()
        .to_bytes()
        .iter()
        .chain(std::iter::repeat(&b' '));
    let &Header {
        base,
        element_bytes,
        ..
    } = string.header();
    for (address, &byte) in (base..base + element_bytes).zip(padded) {
        // SAFETY: the string is writable, and this long.
        unsafe { *(address as *mut u8) = byte };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __acclower_fortran_wait_any(count: c_int, listed: *const c_int) -> c_int {
    // SAFETY: the contract is the same.
    unsafe { __acclower_fortran_wait_any_device(count, listed, CURRENT_DEVICE) }
}

/// Unlike C's, the index counts from 1.
#[unsafe(no_mangle)]
unsafe extern "C" fn __acclower_fortran_wait_any_device(
    count: c_int,
    listed: *const c_int,
    device: c_int,
) -> c_int {
    // SAFETY: the module's contract.
    let listed = unsafe { slice(listed, count) };
    guard(&"acc_wait_any", || queues::wait_any(device, listed)).map_or(-1, |index| index + 1)
}

macro_rules! memcpy_d2d_forms {
    ($($name:ident($length:ty $(, $queue:ident)?) on $on:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            to: Descriptor,
            from: Descriptor,
            bytes: $length,
            to_device: c_int,
            from_device: c_int,
            $($queue: c_int)?
        ) {
            let [to, from] = [to, from].map(|data| data.first_bytes(bytes.into()));
            guard(&"acc_memcpy_d2d", || {
                memory::copy_between_devices((to, to_device), (from, from_device), $on)
            });
        }
    )*};
}

memcpy_d2d_forms! {
    __acclower_fortran_memcpy_d2d_bytes4(i32) on SYNC;
    __acclower_fortran_memcpy_d2d_bytes8(i64) on SYNC;
    __acclower_fortran_memcpy_d2d_async_bytes4(i32, queue) on queue.into();
    __acclower_fortran_memcpy_d2d_async_bytes8(i64, queue) on queue.into();
}
