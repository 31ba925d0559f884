//! Writes out the array assignments whose two sides may overlap.
//!
//! ```fortran
//! a(1:h) = a(n-h+1:n)     if (h < n-h+1 .or. n < 1) then
//!                           do i = 1, h; a(i) = a(n-h+i); end do
//!                         else
//!                           do i = 1, h; t(i) = a(n-h+i); end do
//!                           do i = 1, h; a(i) = t(i); end do
//!                         end if
//! ```
//!
//! Only one branch is built if the [test](super::overlap) is known. The iterations of each loop may
//! run in any order.

use super::elements::{self, element_type, is_plain_array};
use super::masked;
use super::overlap::{self, Test};
use crate::fir::{self, Declare, FirType, Trait};
use crate::raise::allocation::is_check;

use crate::raise::captures::root_of;
use acclower::acc::Acc;
use acclower::ir::{Builder, Op, Value};

/// The source and the target, if `op` assigns to an array of numbers or logicals that keeps its shape.
fn sides(op: Op<'_>) -> Option<[Value<'_>; 2]> {
    let is_plain = op.is("hlfir.assign") && !op.has("realloc") && is_plain_array(op.operand(1));
    is_plain.then(|| [op.operand(0), op.operand(1)])
}

/// Rewrites `op` if it is such an assignment, or a `where` construct.
pub(super) fn rewrite<'e>(op: Op<'e>) {
    if op.is_erased() {
        return;
    } else if op.is("hlfir.where") {
        return masked::rewrite(op);
    }
    let Some([source, target]) = sides(op).filter(|&[source, _]| is_plain_array(source)) else {
        return;
    };
    let elemental = source.defined_by("hlfir.elemental");
    if source.ty().has(Trait::Expression) && !elemental.is_some_and(|found| can_move(found, op)) {
        return;
    }
    let operands = overlap::operands_of(source);
    let is_apart = |found: &overlap::Operand<'e>| !overlap::may_share(target, found.variable);
    // flang's own loop is then as good.
    let follows_source = elemental.is_none_or(|found| !between(found, op).any(is_check));
    if follows_source && operands.as_ref().is_none_or(|all| all.iter().all(is_apart)) {
        return;
    }

    let b = Builder::before(op);
    let extents = elements::extents(&b, target);
    let in_place = |b: &Builder<'e>| {
        elements::for_each(b, &extents, |b, indices| {
            assign(b, elements::computed(b, source, indices), target, indices)
        });
    };
    let copying = |b: &Builder<'e>| through_temporary(b, source, target, &extents);
    let test = operands.map_or(Test::Known(false), |all| {
        overlap::join(
            &b,
            true,
            all.into_iter()
                .map(|operand| overlap::is_harmless(&b, target, operand)),
        )
    });
    match test {
        Test::Known(true) => in_place(&b),
        Test::Known(false) => copying(&b),
        Test::If(condition) => fir::either(&b, condition, in_place, copying),
    }
    op.erase();
    if let Some(elemental) = elemental {
        source.users().into_iter().for_each(Op::erase);
        elemental.erase();
    }
}

fn between<'e>(first: Op<'e>, last: Op<'e>) -> impl Iterator<Item = Op<'e>> {
    std::iter::successors(first.next(), |op| op.next()).take_while(move |&op| op != last)
}

/// Whether the elements of `elemental` may as well be computed where `assignment` is.
fn can_move<'e>(elemental: Op<'e>, assignment: Op<'e>) -> bool {
    let users = elemental.result().users();
    let writes_nothing =
        |op: Op<'e>| op.is_pure() || fir::only_reads(op) || op.is("llvm.load") || is_check(op);
    elemental.has("unordered")
        && elemental.precedes(assignment)
        && users
            .iter()
            .all(|&user| user == assignment || user.is("hlfir.destroy"))
        && between(elemental, assignment).all(writes_nothing)
}

/// Stores `value` in an element of `target`.
pub(super) fn assign<'e>(
    b: &Builder<'e>,
    value: Value<'e>,
    target: Value<'e>,
    indices: &[Value<'e>],
) {
    let value = b.cast("fir.convert", value, element_type(target));
    fir::store(b, value, elements::address(b, target, indices));
}

fn through_temporary<'e>(
    b: &Builder<'e>,
    source: Value<'e>,
    target: Value<'e>,
    extents: &[Value<'e>],
) {
    let element = element_type(target);
    let ty = element.array(extents.len());
    // The two loops may be kernels of their own, which share no stack.
    let temporary = (b.op("fir.allocmem").groups(&[&[], extents]))
        .attribute("in_type", b.type_attribute(ty))
        .parsed("fir.must_be_heap", "true")
        .value(ty.on_heap());
    let shape = Some(fir::shape(b, extents));
    elements::for_each(b, extents, |b, indices| {
        let value = b.cast(
            "fir.convert",
            elements::computed(b, source, indices),
            element,
        );
        fir::store(b, value, elements::address_in(b, temporary, shape, indices));
    });
    elements::for_each(b, extents, |b, indices| {
        assign(
            b,
            fir::load(b, elements::address_in(b, temporary, shape, indices)),
            target,
            indices,
        );
    });
    b.op("fir.freemem").operands(&[temporary]).build();
}

/// Gives a loop for each dimension to `w = 0`, in a loop whose iterations share `w`. flang would make
/// one for them all, which shows that every element is overwritten only if their number is constant.
pub(super) fn spell_out_fill<'e>(op: Op<'e>) {
    let Some([source, target]) = sides(op).filter(|[source, _]| source.ty().has(Trait::Trivial))
    else {
        return;
    };
    let data = target.ty().data();
    let is_shared = |variable: Declare<'e>| {
        let is_in_loop = |op: Op<'e>| op.ancestors().any(|outer| outer.is(Acc::Loop));
        variable.raw().ty().data().rank() == data.rank()
            && is_in_loop(op)
            && !is_in_loop(variable.0)
    };
    if data.rank() > 1 && data.has(Trait::DynamicSize) && root_of(target).is_some_and(is_shared) {
        let b = Builder::before(op);
        elements::for_each(&b, &elements::extents(&b, target), |b, indices| {
            assign(b, source, target, indices)
        });
        op.erase();
    }
}
