//! Reads FIR's types through `types.cpp`.
//!
//! SAFETY, for the whole file: types live as long as their context, and each function of the shim
//! checks the kind of its argument, except where this file does.

#![allow(unsafe_code)]

use acclower::ir::{Op, Type};
use melior::StringRef;
use melior::ir::TypeLike;
use mlir_sys::{MlirOperation, MlirStringRef, MlirType};

unsafe extern "C" {
    fn acclowerPointee(ty: MlirType) -> MlirType;
    fn acclowerDescribed(ty: MlirType) -> MlirType;
    fn acclowerElement(ty: MlirType) -> MlirType;
    fn acclowerRank(ty: MlirType) -> i32;
    fn acclowerExtent(array: MlirType, dimension: i32) -> i64;
    fn acclowerCharacterKind(ty: MlirType) -> i32;
    fn acclowerComponent(ty: MlirType, name: MlirStringRef) -> MlirType;
    fn acclowerComponentName(ty: MlirType, index: usize) -> MlirStringRef;
    fn acclowerCharacterLength(ty: MlirType) -> i64;
    fn acclowerData(ty: MlirType) -> MlirType;
    fn acclowerArrayOf(element: MlirType, rank: usize) -> MlirType;
    fn acclowerHeapOf(ty: MlirType) -> MlirType;
    fn acclowerHasTrait(ty: MlirType, which: i32) -> bool;
    fn acclowerReferenceTo(ty: MlirType) -> MlirType;
    fn acclowerBoxOf(ty: MlirType) -> MlirType;
    fn acclowerStoredBytes(op: MlirOperation, ty: MlirType) -> i64;
    fn acclowerStoredAs(module: MlirOperation, ty: MlirType) -> MlirType;
}

/// What a type may be.
#[derive(Clone, Copy)]
pub enum Trait {
    Record,
    Polymorphic,
    /// The descriptor of an allocatable, or a reference to one.
    Allocatable,
    /// The descriptor of a pointer, or a reference to one.
    Pointer,
    /// Its extents or length are not constant.
    DynamicSize,
    AllocatableComponents,
    /// A number or a logical.
    Trivial,
    Logical,
    /// The address of a string, with its length.
    StringWithLength,
    Procedure,
    /// A procedure, or a record from which one can be reached.
    LeadsToProcedure,
    /// A record from which a pointer's target can be reached, as far as its type shows or leaves open.
    LeadsToTarget,
    /// What an internal procedure gets of its host.
    Tuple,
    /// The address of a pointer's target, or of a variable in an `equivalence`.
    SharedAddress,
    /// A value of HLFIR's that has no storage yet.
    Expression,
}

fn optional<'e>(raw: MlirType) -> Option<Type<'e>> {
    (!raw.ptr.is_null()).then(|| unsafe { Type::from_raw(raw) })
}

/// Reads a FIR type.
pub trait FirType<'e>: Sized {
    /// What a reference points at.
    fn pointee(self) -> Option<Type<'e>>;
    /// The array or scalar that a descriptor describes.
    fn described(self) -> Option<Type<'e>>;
    /// The array or scalar that a variable or an expression stands for.
    fn data(self) -> Type<'e>;
    /// The number of an array's dimensions; 0 if it is assumed.
    fn rank(self) -> usize;
    /// An array's element, or a scalar itself.
    fn element(self) -> Type<'e>;
    /// The extents that are constant, innermost first; nothing if the rank is assumed.
    fn extents(self) -> Option<Vec<Option<i64>>>;
    /// The bytes of one character of a string.
    fn character_kind(self) -> Option<i64>;
    /// The length of a string, if it is constant.
    fn character_length(self) -> Option<i64>;
    /// The type of a record's component.
    fn component(self, name: &str) -> Option<Type<'e>>;
    /// The names and types of a record's components.
    fn components(self) -> Vec<(String, Type<'e>)>;
    /// Whether a record holds a data pointer, at any depth.
    fn has_pointer_component(self) -> bool;
    fn has(self, which: Trait) -> bool;
    fn reference(self) -> Type<'e>;
    fn boxed(self) -> Type<'e>;
    fn on_heap(self) -> Type<'e>;
    /// An array of these whose extents are not constant.
    fn array(self, rank: usize) -> Type<'e>;
}

impl<'e> FirType<'e> for Type<'e> {
    fn pointee(self) -> Option<Type<'e>> {
        optional(unsafe { acclowerPointee(self.to_raw()) })
    }

    fn described(self) -> Option<Type<'e>> {
        optional(unsafe { acclowerDescribed(self.to_raw()) })
    }

    fn data(self) -> Type<'e> {
        unsafe { Type::from_raw(acclowerData(self.to_raw())) }
    }

    fn rank(self) -> usize {
        unsafe { acclowerRank(self.to_raw()) }.max(0) as usize
    }

    fn character_length(self) -> Option<i64> {
        Some(unsafe { acclowerCharacterLength(self.to_raw()) }).filter(|&length| length >= 0)
    }

    fn on_heap(self) -> Type<'e> {
        unsafe { Type::from_raw(acclowerHeapOf(self.to_raw())) }
    }

    fn array(self, rank: usize) -> Type<'e> {
        unsafe { Type::from_raw(acclowerArrayOf(self.to_raw(), rank)) }
    }

    fn element(self) -> Type<'e> {
        unsafe { Type::from_raw(acclowerElement(self.to_raw())) }
    }

    fn extents(self) -> Option<Vec<Option<i64>>> {
        let rank = unsafe { acclowerRank(self.to_raw()) };
        let extent = |dimension| {
            Some(unsafe { acclowerExtent(self.to_raw(), dimension) }).filter(|&extent| extent >= 0)
        };
        (rank >= 0).then(|| (0..rank).map(extent).collect())
    }

    fn character_kind(self) -> Option<i64> {
        Some(unsafe { acclowerCharacterKind(self.to_raw()) }.into()).filter(|&kind| kind > 0)
    }

    fn component(self, name: &str) -> Option<Type<'e>> {
        optional(unsafe { acclowerComponent(self.to_raw(), StringRef::new(name).to_raw()) })
    }

    fn components(self) -> Vec<(String, Type<'e>)> {
        let component = |index| {
            let name = unsafe { acclowerComponentName(self.to_raw(), index) };
            let name = (name.length > 0).then(|| unsafe { StringRef::from_raw(name) })?;
            let name = name.as_str().ok()?;
            Some((name.into(), self.component(name)?))
        };
        (0..).map_while(component).collect()
    }

    fn has_pointer_component(self) -> bool {
        let mut types = self.components().into_iter().map(|(_, ty)| ty);
        types.any(|ty| ty.has(Trait::Pointer) || ty.element().has_pointer_component())
    }

    fn has(self, which: Trait) -> bool {
        unsafe { acclowerHasTrait(self.to_raw(), which as i32) }
    }

    fn reference(self) -> Type<'e> {
        unsafe { Type::from_raw(acclowerReferenceTo(self.to_raw())) }
    }

    fn boxed(self) -> Type<'e> {
        unsafe { Type::from_raw(acclowerBoxOf(self.to_raw())) }
    }
}

/// The LLVM type in which a `ty` is stored in the module that holds `op`; for a box, its
/// descriptor. A record with a procedure pointer has none until flang has rewritten it.
pub fn stored_as<'e>(op: Op<'e>, ty: Type<'e>) -> Option<Type<'e>> {
    let module = op
        .ancestors()
        .last()
        .filter(|root| root.is("builtin.module"))?;
    if ty.has(Trait::Procedure) {
        return Some(op.editor().ptr());
    }
    if ty.element().has(Trait::Record) && ty.has(Trait::LeadsToProcedure) {
        return None;
    }
    optional(unsafe { acclowerStoredAs(module.to_raw(), ty.to_raw()) })
}

/// The bytes of that LLVM type, if the size is constant.
pub fn stored_bytes<'e>(op: Op<'e>, ty: Type<'e>) -> Option<i64> {
    let stored = stored_as(op, ty).filter(|_| !ty.has(Trait::DynamicSize))?;
    Some(unsafe { acclowerStoredBytes(op.to_raw(), stored.to_raw()) })
}
