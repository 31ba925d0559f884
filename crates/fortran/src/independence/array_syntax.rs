//! Makes `auto` loops of the loops that flang writes for array syntax in a `kernels` construct.

use crate::fir;
use crate::raise::region::KERNELS;
use acclower::acc;
use acclower::acc::Acc;
use acclower::ir::{Builder, Op, Symbols, TypeExt, Value};

/// A nest with fewer elements than this is not worth a kernel.
const FEWEST_ELEMENTS: i64 = 256;

/// How the names of flang's functions on whole arrays go on, after `_FortranA`.
#[rustfmt::skip]
const ARRAY_FUNCTIONS: [&str; 16] = [
    "Assign", "Count", "Cshift", "DotProduct", "Eoshift", "Findloc", "Matmul", "Maxloc", "Maxval",
    "Minloc", "Minval", "Norm2", "Product", "Reshape", "Sum", "Transpose",
];

/// Converts what it can in `module`, which is FIR by now, and notes why it leaves the rest.
pub fn parallelise(module: Op<'_>) {
    let symbols = Symbols::new(module);
    let ops = module.descendants_where(|op| !op.is("fir.global"));
    for construct in ops.into_iter().filter(|op| op.is(Acc::Kernels)) {
        let mut calls = construct.children().into_iter();
        let callee = |op| {
            symbols
                .referenced(op, "callee")
                .filter(|op| op.has(KERNELS))
        };
        let Some(procedure) = calls.find_map(callee) else {
            continue;
        };
        // flang optimises its own loops better, so those in a parallel loop are left to it.
        let is_sequential = |op: Op<'_>| {
            !op.is("fir.do_loop") && !op.has("independent") && !op.has(acc::ARRAYS_INDEPENDENT)
        };
        for outermost in procedure.descendants_where(is_sequential) {
            let nest: Vec<Op<'_>> =
                std::iter::successors(Some(outermost), sole_inner_loop).collect();
            let reason = if calls_array_function(outermost) {
                "flang leaves it to its library".into()
            } else if !outermost.is("fir.do_loop") {
                continue;
            } else if is_small(&nest) {
                format!("it has fewer than {FEWEST_ELEMENTS} elements")
            } else if !is_independent(&nest) {
                "its elements are not proved independent".into()
            } else {
                if !outermost.results().is_empty() {
                    accumulate_in_memory(&nest);
                }
                nest.into_iter().rev().for_each(convert);
                continue;
            };
            let text = format!("array syntax runs on one gang, because {reason}");
            acc::add_note(construct, outermost, &text);
        }
    }
}

fn calls_array_function(op: Op<'_>) -> bool {
    let callee = op.text("callee").unwrap_or_default();
    let name = callee.strip_prefix("_FortranA").unwrap_or_default();
    ARRAY_FUNCTIONS.iter().any(|start| name.starts_with(start))
}

fn sole_inner_loop<'e>(outer: &Op<'e>) -> Option<Op<'e>> {
    let mut inner = outer
        .children()
        .into_iter()
        .filter(|op| op.is("fir.do_loop"));
    let passes_on = |op: &Op<'e>| {
        let carried = &outer.body().entry_or_new().arguments()[1..];
        op.operands()[3..] == *carried && end_of(*outer).operands() == op.results()
    };
    inner
        .next()
        .filter(|op| outer.is("fir.do_loop") && inner.next().is_none() && passes_on(op))
}

fn index_of(found: Op<'_>) -> Value<'_> {
    found.body().entry_or_new().arguments()[0]
}

fn end_of(found: Op<'_>) -> Op<'_> {
    found
        .body()
        .entry_or_new()
        .terminator()
        .expect("a valid loop")
}

fn is_small(nest: &[Op<'_>]) -> bool {
    let trips = |op: &Op<'_>| {
        op.operand(1)
            .constant()?
            .checked_sub(op.operand(0).constant()?)?
            .checked_add(1)
    };
    let total = nest
        .iter()
        .try_fold(1i64, |total, op| total.checked_mul(trips(op)?));
    total.is_some_and(|total| total < FEWEST_ELEMENTS)
}

fn is_independent<'e>(nest: &[Op<'e>]) -> bool {
    let outermost = nest[0];
    let ops = outermost.descendants();
    let carries_number = match outermost.results()[..] {
        [] => true,
        [result] => result.ty().is_scalar(),
        _ => false,
    };
    let is_understood = |op: &Op<'_>| match op.name() {
        "fir.call" => {
            crate::facts::is_library_function(*op)
                || crate::facts::is_pure_function(*op) && outermost.has("unordered")
        }
        "fir.load" | "fir.store" | "fir.if" | "fir.do_loop" | "fir.result" | "fir.alloca"
        | "fir.declare" => true,
        _ => op.is_pure(),
    };
    let is_own_element = |store: &Op<'e>| {
        let address = store.operand(1);
        // The core judges scalars.
        let is_local = |op: Op<'_>| op.is("fir.alloca") && store.operand(0).ty().is_scalar();
        root_of(address).definition().is_some_and(is_local)
            && address.defined_by("fir.array_coor").is_none()
            || nest
                .iter()
                .all(|&found| varies_with(address, found, outermost))
                && (outermost.has("unordered")
                    || ops
                        .iter()
                        .all(|&other| keeps_to_its_element(other, address)))
    };
    carries_number
        && nest
            .iter()
            .all(|op| !op.has("finalValue") && op.operand_count() == 3 + outermost.results().len())
        && ops.iter().all(is_understood)
        && ops
            .iter()
            .filter(|op| op.is("fir.store"))
            .all(is_own_element)
}

/// Whether `address` is another element for each index of the loop `found`.
fn varies_with<'e>(address: Value<'e>, found: Op<'e>, nest: Op<'e>) -> bool {
    let is_invariant = |value: Value<'e>| is_invariant(value, nest);
    let Some(op) = address.definition() else {
        return address == index_of(found);
    };
    let varies = |index| varies_with(op.operand(index), found, nest);
    match op.name() {
        "fir.convert" | "fir.coordinate_of" => varies(0),
        "arith.addi" | "arith.subi" => {
            varies(0) && is_invariant(op.operand(1)) || varies(1) && is_invariant(op.operand(0))
        }
        "fir.array_coor" => {
            let groups = op.operand_groups();
            let subscript_varies = || {
                groups[3]
                    .iter()
                    .any(|&subscript| varies_with(subscript, found, nest))
            };
            groups[..3].concat().into_iter().all(is_invariant) && subscript_varies()
        }
        _ => false,
    }
}

fn is_invariant<'e>(value: Value<'e>, nest: Op<'e>) -> bool {
    let is_computed = |op: Op<'e>| {
        op.is_pure()
            && op
                .operands()
                .into_iter()
                .all(|operand| is_invariant(operand, nest))
    };
    !value.is_defined_in(nest) || value.definition().is_some_and(is_computed)
}

/// Whether `op` touches the array that `written` is an element of only at that element.
fn keeps_to_its_element<'e>(op: Op<'e>, written: Value<'e>) -> bool {
    let address = match op.name() {
        "fir.load" => op.operand(0),
        "fir.store" => op.operand(1),
        _ => return true,
    };
    let roots = [address, written].map(root_of);
    let is_exclusive = |root: &Value<'e>| {
        root.definition().is_some_and(|op| {
            let attributes = op.attribute("fortran_attrs").map(|found| found.to_string());
            let is_shared =
                attributes.is_some_and(|text| text.contains("target") || text.contains("pointer"));
            matches!(op.name(), "fir.declare" | "fir.alloca" | "fir.allocmem") && !is_shared
        })
    };
    roots[0] != roots[1] && roots.iter().any(is_exclusive) || are_same(address, written)
}

fn are_same<'e>(a: Value<'e>, b: Value<'e>) -> bool {
    let same_operands = |x: Op<'e>, y: Op<'e>| {
        let pairs = x.operands().into_iter().zip(y.operands());
        x.operand_count() == y.operand_count() && pairs.into_iter().all(|(x, y)| are_same(x, y))
    };
    a == b
        || a.definition().zip(b.definition()).is_some_and(|(x, y)| {
            let is_address_step = matches!(
                x.name(),
                "fir.array_coor" | "fir.convert" | "arith.addi" | "arith.subi"
            );
            is_address_step
                && x.name() == y.name()
                && a.ty() == b.ty()
                && x.attribute("operandSegmentSizes") == y.attribute("operandSegmentSizes")
                && same_operands(x, y)
        })
}

/// The variable or temporary that `address` lies in.
fn root_of(mut address: Value<'_>) -> Value<'_> {
    const STEPS: [&str; 6] = [
        "fir.array_coor",
        "fir.convert",
        "fir.embox",
        "fir.rebox",
        "fir.box_addr",
        "fir.load",
    ];
    // An allocatable's data is its own, but nothing is known of what else a load leads to.
    let goes_on = |op: &Op<'_>| {
        STEPS.contains(&op.name())
            && (!op.is("fir.load") || op.operand(0).defined_by("fir.declare").is_some())
    };
    while let Some(op) = address.definition().filter(goes_on) {
        address = op.operand(0);
    }
    address
}

/// Keeps the value that `nest` carries in a variable, where the core can find the reduction.
fn accumulate_in_memory(nest: &[Op<'_>]) {
    let (outermost, innermost) = (nest[0], nest[nest.len() - 1]);
    let b = Builder::before(outermost);
    let variable = fir::local(&b.frame_entry(), outermost.result().ty(), "accumulator");
    fir::store(&b, outermost.operand(3), variable);
    outermost
        .result()
        .replace_uses(fir::load(&Builder::after(outermost), variable));

    let body = innermost.body().entry_or_new();
    body.arguments()[1].replace_uses(fir::load(&Builder::at_start(body), variable));
    fir::store(
        &Builder::before(end_of(innermost)),
        end_of(innermost).operand(0),
        variable,
    );
}

fn convert(found: Op<'_>) {
    let b = Builder::before(found);
    let [first, last, step] =
        [0, 1, 2].map(|index| [b.cast("fir.convert", found.operand(index), b.int(64))]);
    let mut groups = [&[][..]; 11];
    groups[..3].copy_from_slice(&[&first, &last, &step]);
    let converted = b
        .op(Acc::Loop)
        .groups(&groups)
        .parsed("auto_", "[#acc.device_type<none>]")
        .parsed("inclusiveUpperbound", "array<i1: true>")
        .attribute(acc::ARRAYS_INDEPENDENT, b.unit())
        .attribute(acc::GENERATED, b.unit())
        .regions(1)
        .build();
    let body = converted.body().append_block(&[b.int(64)]);
    let inside = Builder::at_end(body);
    let index = index_of(found);
    index.replace_uses(inside.cast("fir.convert", body.arguments()[0], index.ty()));
    end_of(found).erase();
    found.children().into_iter().for_each(|op| inside.take(op));
    inside.op(Acc::Yield).build();
    found.erase();
}
