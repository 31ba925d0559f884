//! Fortran's C descriptors.

use std::ffi::c_int;

use super::slice;
use super::variable::Variable;
use crate::error::Error;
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

    /// The address of the first element.
    pub(super) fn base(self) -> usize {
        self.header().base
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
