//! flang's dialects: its pipelines, its types, and views of the operations that the adapter reads.

mod arithmetic;
mod declare;
mod effects;
mod flags;
mod pipelines;
mod types;

pub use arithmetic::{Arithmetic, Comparison, complex, number, parts, select};
pub use declare::Declare;
pub use effects::{Effect, is_intrinsic, only_reads};
pub use flags::{Flag, Flags, Promise};
pub use pipelines::{Flang, Settings};
pub use types::{FirType, Trait, stored_as, stored_bytes};

use acclower::ir::{Builder, Type, Value};
use melior::ir::TypeLike;

/// Groups of the operands of `hlfir.designate`.
pub mod designate {
    pub const COMPONENT_SHAPE: usize = 1;
    pub const INDICES: usize = 2;
    pub const SUBSTRING: usize = 3;
    pub const SHAPE: usize = 4;
}

/// Gives the same address another type: a FIR reference, or `!llvm.ptr`.
pub fn retype_address<'e>(b: &Builder<'e>, address: Value<'e>, ty: Type<'e>) -> Value<'e> {
    b.cast("fir.convert", address, ty)
}

/// Builds code that runs only if `condition` holds.
pub fn when<'e>(b: &Builder<'e>, condition: Value<'e>, build: impl FnOnce(&Builder<'e>)) {
    let branch = b.op("fir.if").operands(&[condition]).regions(2).build();
    let then = b.appending_to(branch.body().append_block(&[]));
    build(&then);
    then.op("fir.result").build();
}

/// Builds code for when `condition` holds, and code for when it does not.
pub fn either<'e>(
    b: &Builder<'e>,
    condition: Value<'e>,
    then: impl FnOnce(&Builder<'e>),
    otherwise: impl FnOnce(&Builder<'e>),
) {
    let branch = b.op("fir.if").operands(&[condition]).regions(2).build();
    let [first, second] = [0, 1].map(|side| {
        let block = branch.regions()[side].append_block(&[]);
        Builder::before(b.appending_to(block).op("fir.result").build())
    });
    then(&first);
    otherwise(&second);
}

/// One extent of an array expression that has `rank` dimensions.
pub fn extent_of_expression<'e>(
    b: &Builder<'e>,
    array: Value<'e>,
    rank: usize,
    dimension: usize,
) -> Value<'e> {
    let (index, ty) = (b.ty("index"), b.ty(&format!("!fir.shape<{rank}>")));
    let shape = b.op("hlfir.shape_of").operands(&[array]).value(ty);
    let extent = b.op("hlfir.get_extent").operands(&[shape]);
    extent
        .attribute("dim", b.integer(index, dimension as i64))
        .value(index)
}

/// A constant of the type `index`.
pub fn index<'e>(b: &Builder<'e>, value: i64) -> Value<'e> {
    let ty = b.ty("index");
    let constant = b.op("arith.constant");
    constant.attribute("value", b.integer(ty, value)).value(ty)
}

/// The value of a constant, which may have been converted to an `index`.
pub fn constant(value: Value<'_>) -> Option<i64> {
    let conversion = value
        .defined_by("fir.convert")
        .filter(|_| value.ty().is_index());
    conversion.map_or(value, |op| op.operand(0)).constant()
}

/// The shape of an array whose lower bounds are 1.
pub fn shape<'e>(b: &Builder<'e>, extents: &[Value<'e>]) -> Value<'e> {
    let ty = b.ty(&format!("!fir.shape<{}>", extents.len()));
    b.op("fir.shape").operands(extents).value(ty)
}

/// `value` before the conversions that gave it its type.
pub fn unconverted(mut value: Value<'_>) -> Value<'_> {
    while let Some(conversion) = value.defined_by("fir.convert") {
        value = conversion.operand(0);
    }
    value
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
