//! The elements of HLFIR's arrays, and loops over them. Subscripts count from 1 here.

use crate::fir::{self, FirType, Trait};
use acclower::ir::{Builder, Op, Type, Value, ValueMap};

/// Builds a nest over `extents`, whose iterations may run in any order.
pub(super) fn for_each<'e>(
    b: &Builder<'e>,
    extents: &[Value<'e>],
    body: impl FnOnce(&Builder<'e>, &[Value<'e>]),
) {
    let one = fir::index(b, 1);
    let (mut inside, mut indices) = (b.clone(), Vec::new());
    for &extent in extents.iter().rev() {
        let nest = inside
            .op("fir.do_loop")
            .groups(&[&[one], &[extent], &[one], &[], &[]]);
        let nest = nest.attribute("unordered", b.unit()).regions(1).build();
        let block = nest.body().append_block(&[one.ty()]);
        indices.insert(0, block.arguments()[0]);
        inside = Builder::before(b.appending_to(block).op("fir.result").build());
    }
    body(&inside, &indices);
}

/// Whether `value` is an array of numbers or logicals.
pub(super) fn is_plain_array(value: Value<'_>) -> bool {
    let data = value.ty().data();
    data.rank() > 0 && data.element().has(Trait::Trivial) && !is_descriptor_address(value)
}

pub(super) fn is_descriptor_address(value: Value<'_>) -> bool {
    value
        .ty()
        .pointee()
        .is_some_and(|held| held.described().is_some())
}

pub(super) fn element_type(array: Value<'_>) -> Type<'_> {
    array.ty().data().element()
}

/// The lower bound, the extent and the stride in bytes of one dimension of a `descriptor`.
pub(super) fn dimension<'e>(
    b: &Builder<'e>,
    descriptor: Value<'e>,
    which: usize,
) -> Vec<Value<'e>> {
    let which = fir::index(b, which as i64);
    let inquiry = b.op("fir.box_dims").operands(&[descriptor, which]);
    inquiry.results(&[which.ty(); 3]).build().results()
}

/// The extents of a variable or an expression.
pub(super) fn extents<'e>(b: &Builder<'e>, array: Value<'e>) -> Vec<Value<'e>> {
    let constants = array.ty().data().extents().unwrap_or_default();
    let rank = constants.len();
    // A shape that the program gave is known to the host as well.
    let given = array.definition().and_then(|op| match op.name() {
        "hlfir.elemental" => Some(op.operand(0)),
        "hlfir.designate" => op.operand_groups()[fir::designate::SHAPE].first().copied(),
        _ => None,
    });
    let given = given.and_then(|shape| shape.defined_by("fir.shape"));
    let extent = |(which, constant): (usize, Option<i64>)| match (constant, given) {
        (Some(constant), _) => fir::index(b, constant),
        (None, Some(shape)) => b.cast("fir.convert", shape.operand(which), b.ty("index")),
        (None, None) if array.ty().has(Trait::Expression) => {
            fir::extent_of_expression(b, array, rank, which)
        }
        (None, None) => dimension(b, array, which)[1],
    };
    constants.into_iter().enumerate().map(extent).collect()
}

/// The address of an element of the variable `array`.
pub(super) fn address<'e>(b: &Builder<'e>, array: Value<'e>, indices: &[Value<'e>]) -> Value<'e> {
    let is_bare = array.ty().described().is_none();
    address_in(
        b,
        array,
        is_bare.then(|| fir::shape(b, &extents(b, array))),
        indices,
    )
}

/// The same, for an array that has no descriptor if it has a `shape`.
pub(super) fn address_in<'e>(
    b: &Builder<'e>,
    array: Value<'e>,
    shape: Option<Value<'e>>,
    indices: &[Value<'e>],
) -> Value<'e> {
    let coordinate =
        b.op("fir.array_coor")
            .groups(&[&[array], shape.as_slice(), &[], indices, &[]]);
    coordinate.value(element_type(array).reference())
}

/// An element of a variable or an expression. A scalar's elements are all itself.
pub(super) fn value<'e>(b: &Builder<'e>, array: Value<'e>, indices: &[Value<'e>]) -> Value<'e> {
    match () {
        () if array.ty().has(Trait::Trivial) => array,
        () if array.ty().data().rank() == 0 => fir::load(b, array),
        () if array.ty().has(Trait::Expression) => {
            (b.op("hlfir.apply").groups(&[&[array], indices, &[]])).value(element_type(array))
        }
        () => fir::load(b, address(b, array, indices)),
    }
}

/// Like [`value`], but it computes the element of an `hlfir.elemental` here and now.
pub(super) fn computed<'e>(b: &Builder<'e>, array: Value<'e>, indices: &[Value<'e>]) -> Value<'e> {
    let Some(elemental) = array.defined_by("hlfir.elemental") else {
        return value(b, array, indices);
    };
    let arguments = elemental.body().entry_or_new().arguments();
    let mut map: ValueMap<'e> = arguments.into_iter().zip(indices.iter().copied()).collect();
    let mut code: Vec<Op<'e>> = elemental.children();
    let element = code.pop().expect("it yields an element").operand(0);
    for op in code {
        b.clone_op(op, &mut map);
    }
    map.get(&element).copied().unwrap_or(element)
}

/// A logical as a condition.
pub(super) fn truth<'e>(b: &Builder<'e>, logical: Value<'e>) -> Value<'e> {
    b.cast("fir.convert", logical, b.int(1))
}
