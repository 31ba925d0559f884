//! flang's dialects: its pipelines, its types, and views of the operations that the adapter reads.

mod declare;
mod pipelines;
mod types;

pub use declare::Declare;
pub use pipelines::{Flang, Settings};
pub use types::{FirType, Trait, stored_as};

use acclower::ir::{Builder, Type, Value};

/// Gives the same address another type: a FIR reference, a descriptor's `!fir.box`, or `!llvm.ptr`.
pub fn retype_address<'e>(b: &Builder<'e>, address: Value<'e>, ty: Type<'e>) -> Value<'e> {
    // Code generation turns a box into the address of its descriptor, and then these casts cancel.
    if address.ty().described().is_some() || ty.described().is_some() {
        return b.reinterpret(address, ty);
    }
    b.cast("fir.convert", address, ty)
}

/// A local variable of type `ty`.
pub fn local<'e>(b: &Builder<'e>, ty: Type<'e>, name: &str) -> Value<'e> {
    b.op("fir.alloca")
        .groups(&[&[], &[]])
        .attribute("in_type", b.type_attribute(ty))
        .attribute("uniq_name", b.string(name))
        .value(ty.reference())
}

/// Reads through a FIR reference.
pub fn load<'e>(b: &Builder<'e>, reference: Value<'e>) -> Value<'e> {
    let ty = reference.ty().pointee().expect("a reference");
    b.op("fir.load").operands(&[reference]).value(ty)
}

/// Writes through a FIR reference.
pub fn store<'e>(b: &Builder<'e>, value: Value<'e>, reference: Value<'e>) {
    b.op("fir.store").operands(&[value, reference]).build();
}
