//! Host association. An internal procedure reaches its host's variables through a record of their
//! addresses, so a call from a compute construct gets a new record, with the construct's addresses.

use crate::fir::{self, Declare, FirType, Flag, Trait};
use acclower::acc;
use acclower::ir::{Builder, Op, Symbols, Value, ValueMap};
use std::collections::HashSet;

/// On a declaration: the variable is in an `equivalence`.
pub const EQUIVALENCED: &str = "acclower.equivalenced";

/// Marks the variables in an `equivalence`. Only their own scope's declaration shows it, by having
/// the type of a pointer's target.
pub(super) fn mark_equivalences(ops: &[Op<'_>]) {
    let declarations = || {
        ops.iter()
            .filter(|op| op.is("hlfir.declare"))
            .map(|&op| Declare(op))
    };
    let shows_it = |found: &Declare<'_>| found.memory().ty().has(Trait::SharedAddress);
    let names: HashSet<String> = declarations()
        .filter(shows_it)
        .map(Declare::unique_name)
        .collect();
    for found in declarations().filter(|found| names.contains(&found.unique_name())) {
        found.0.set_attribute(EQUIVALENCED, found.0.editor().unit());
    }
}

/// Gives each call of an internal procedure in the compute constructs of `function` its own record.
pub(super) fn rebuild_links<'e>(function: Op<'e>, directives: &[Op<'e>], symbols: &Symbols<'e>) {
    let constructs = directives
        .iter()
        .filter(|&&op| acc::is_compute_construct(op));
    for call in constructs.flat_map(|op| op.descendants()) {
        let Some(&link) = call.operands().last().filter(|_| call.is("fir.call")) else {
            continue;
        };
        let record = link.ty().pointee().filter(|ty| ty.has(Trait::Tuple));
        let Some(record) = record else { continue };
        let b = Builder::before(call);
        let own = fir::local(&b, record, "");
        fir::store(&b, b.op("fir.zero_bits").value(record), own);
        let visible = function.children();
        for (field, name) in fields_used(call, symbols, &mut HashSet::new()) {
            let is_same =
                |op: &&Op<'e>| op.is("hlfir.declare") && Declare(**op).unique_name() == name;
            if let Some(&variable) = visible.iter().find(is_same) {
                let mut map = ValueMap::from([(field.operand(0), own)]);
                for index in field.operands()[1..]
                    .iter()
                    .filter_map(|index| index.definition())
                {
                    b.clone_op(index, &mut map);
                }
                fill(&b, b.clone_op(field, &mut map).result(), Declare(variable));
            }
        }
        call.set_operand(call.operand_count() - 1, own);
    }
}

/// The operations that address the fields which `call` may use, each with its variable's name.
fn fields_used<'e>(
    call: Op<'e>,
    symbols: &Symbols<'e>,
    seen: &mut HashSet<Op<'e>>,
) -> Vec<(Op<'e>, String)> {
    let callee = symbols
        .referenced(call, "callee")
        .filter(|&callee| seen.insert(callee));
    let link = callee.and_then(|callee| callee.body().entry()?.arguments().pop());
    let mut fields = Vec::new();
    for user in link.map(Value::users).unwrap_or_default() {
        if user.is("fir.call") {
            fields.extend(fields_used(user, symbols, seen));
        } else if user.is("fir.coordinate_of") {
            let reached = unpacking(user);
            let declared = reached.iter().find(|op| op.is("hlfir.declare"));
            let is_used = reached.iter().any(|&op| !is_unpacking(op));
            fields.extend(
                declared
                    .filter(|_| is_used)
                    .map(|&op| (user, Declare(op).unique_name())),
            );
        }
    }
    fields.sort_by(|a, b| a.1.cmp(&b.1));
    fields
}

/// Whether `op` may be a step from a field to the declaration of its variable.
fn is_unpacking(op: Op<'_>) -> bool {
    op.is_pure() && !op.is("hlfir.designate")
        || op.is("hlfir.declare")
        || op.is("fir.load") && op.operand(0).defined_by("fir.coordinate_of").is_some()
}

/// Those steps from `field`, and the operations that use them, nearest first.
fn unpacking(field: Op<'_>) -> Vec<Op<'_>> {
    let (mut reached, mut next) = (vec![field], 0);
    while let Some(&op) = reached.get(next) {
        for user in op
            .results()
            .into_iter()
            .flat_map(Value::users)
            .filter(|_| is_unpacking(op))
        {
            if !reached.contains(&user) {
                reached.push(user);
            }
        }
        next += 1;
    }
    reached
}

/// Stores in `field` what stands for `variable` there.
fn fill<'e>(b: &Builder<'e>, field: Value<'e>, variable: Declare<'e>) {
    let ty = field.ty().pointee().expect("a reference");
    let (whole, raw) = (variable.0.result(), variable.raw());
    let store = |b: &Builder<'e>| {
        let value = if ty.has(Trait::StringWithLength) {
            let length = variable.length().expect("a string has a length");
            b.op("fir.emboxchar").operands(&[raw, length]).value(ty)
        } else if ty.described().is_none() {
            b.cast("fir.convert", raw, ty)
        } else if whole.ty().described().is_some() {
            b.cast("fir.convert", whole, ty)
        } else {
            let length = variable.length().filter(|_| {
                ty.described()
                    .is_some_and(|data| data.element().has(Trait::DynamicSize))
            });
            let shape = variable.shape();
            let parts = [&[raw][..], shape.as_slice(), &[], length.as_slice(), &[]];
            b.op("fir.embox").groups(&parts).value(ty)
        };
        fir::store(b, value, field);
    };
    match variable.is(Flag::Optional) {
        true => fir::when(
            b,
            b.op("fir.is_present").operands(&[raw]).value(b.int(1)),
            store,
        ),
        false => store(b),
    }
}
