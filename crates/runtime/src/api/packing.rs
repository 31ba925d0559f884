//! Packs a Fortran variable, with all that its allocatable components hold, into one piece of memory
//! from which private copies are made.
//!
//! The piece starts with the variable's elements, and ends with a pair of words for each allocated
//! component: the offsets of its descriptor and of its data.

use super::descriptor::Descriptor;
use crate::error::Error;
use crate::process::guard;

/// Offsets in flang's description of a derived type.
const TYPE_BYTES: usize = 88;
const TYPE_COMPONENTS: usize = 232;
/// Offsets in its description of a component.
const GENRE: usize = 24;
const OFFSET: usize = 32;
const COMPONENT_TYPE: usize = 56;
const BOUNDS: usize = 160;
/// Values of its genre.
const DATA: u8 = 1;
const ALLOCATABLE: u8 = 3;
const AUTOMATIC: u8 = 4;

/// That of the widest number.
const ALIGNMENT: usize = 16;
const WORD_BYTES: usize = 8;

#[derive(Default)]
struct Piece {
    data: Vec<u8>,
    links: Vec<usize>,
    /// Records whose components are still to be packed: an address, its offset, and its type. A
    /// linked list would be too deep for recursion.
    pending: Vec<(usize, usize, usize)>,
}

impl Piece {
    /// Appends `count` of what `described` describes, and returns their offset.
    unsafe fn append(&mut self, described: Descriptor, count: usize) -> usize {
        let (start, bytes) = (self.data.len(), described.element_bytes());
        for first in described.elements() {
            for address in (0..count).map(|index| first + index * bytes) {
                if let Some(ty) = described.derived_type() {
                    self.pending.push((address, self.data.len(), ty));
                }
                // SAFETY: it is an element.
                let element = unsafe { super::slice(address as *const u8, bytes as i64) };
                self.data.extend(element);
            }
        }
        // An array with no elements is still allocated, so it needs an address.
        let end = (self.data.len() + 1).next_multiple_of(ALIGNMENT);
        self.data.resize(end, 0);
        start
    }

    unsafe fn append_components(&mut self, record: usize, at: usize, ty: usize) {
        // SAFETY, throughout: `ty` describes the live record at `record`.
        for component in unsafe { Descriptor::at(ty + TYPE_COMPONENTS) }.elements() {
            let offset: usize = unsafe { read(component + OFFSET) };
            let own_type: usize = unsafe { read(component + COMPONENT_TYPE) };
            match unsafe { read(component + GENRE) } {
                ALLOCATABLE | AUTOMATIC if unsafe { read::<usize>(record + offset) } != 0 => {
                    let data = unsafe { self.append(Descriptor::at(record + offset), 1) };
                    self.links.extend([at + offset, data]);
                }
                DATA if own_type != 0 => {
                    let bytes: usize = unsafe { read(own_type + TYPE_BYTES) };
                    for index in 0..unsafe { elements_of(component) } {
                        let offset = offset + index * bytes;
                        self.pending.push((record + offset, at + offset, own_type));
                    }
                }
                _ => {}
            }
        }
    }
}

unsafe fn read<T>(address: usize) -> T {
    // SAFETY: the caller's.
    unsafe { (address as *const T).read() }
}

unsafe fn elements_of(component: usize) -> usize {
    // SAFETY: each bound is a word that says it is a constant, and then its value.
    let bounds = unsafe { Descriptor::at(component + BOUNDS) }.elements();
    let bounds: Vec<i64> = bounds
        .map(|bound| unsafe { read(bound + WORD_BYTES) })
        .collect();
    let extent = |pair: &[i64]| (pair[1] - pair[0] + 1).max(0) as usize;
    bounds.chunks(2).map(extent).product()
}

/// Returns a piece from `malloc`, and stores its words of data and its number of links in `sizes`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __acclower_fortran_pack(
    variable: Descriptor,
    count: i64,
    sizes: *mut [usize; 2],
) -> *mut u8 {
    let mut piece = Piece::default();
    // SAFETY, throughout: the module's contract.
    unsafe { piece.append(variable, count.max(0) as usize) };
    while let Some((record, at, ty)) = piece.pending.pop() {
        unsafe { piece.append_components(record, at, ty) };
    }
    let Piece {
        mut data, links, ..
    } = piece;
    unsafe { *sizes = [data.len() / WORD_BYTES, links.len() / 2] };
    data.extend(links.into_iter().flat_map(usize::to_ne_bytes));
    guard(&"a private variable", || {
        let copy: *mut u8 = unsafe { libc::malloc(data.len()) }.cast();
        if copy.is_null() {
            return Err(Error(format!("cannot allocate {} bytes", data.len())));
        }
        unsafe { copy.copy_from(data.as_ptr(), data.len()) };
        Ok(copy)
    })
}
