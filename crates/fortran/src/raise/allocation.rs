//! A construct works on its own copy of an allocatable's descriptor, so an allocation made there
//! would be lost. OpenACC forbids one; this makes sure that it is reported.

use crate::fir::{self, Declare, FirType, Trait};
use crate::storage::Storage;
use acclower::acc;
use acclower::emit::Emitter;
use acclower::ir::{Builder, Compare, Llvm, Op, Value};
use acclower::{Error, Result};

/// Flang's runtime prints a message with a file and line, and stops the program.
const REPORT: &str = "_FortranAReportFatalUserError";

/// Stops the program if a statement moves the data of the allocatable `declare`. If it is a private
/// copy of the data at `original`, and that is null, the construct may manage it freely.
pub(super) fn guard<'e>(
    declare: Declare<'e>,
    original: Option<Value<'e>>,
    emitter: &mut Emitter<'e>,
) -> Result {
    let name = declare.name();
    for user in declare.users() {
        let is_stored_to = user.is("fir.store") && Declare::of(user.operand(1)) == Some(declare);
        if is_stored_to && original.is_none() {
            let message = format!(
                "'{name}' cannot be allocated or deallocated in a compute construct unless it is private"
            );
            return Err(Error::invalid(user, message));
        }
        let reallocates = user.is("hlfir.assign")
            && user.has("realloc")
            && Declare::of(user.operand(1)) == Some(declare);
        if reallocates && original.is_none() && assign_in_place(user, declare, emitter)? {
            continue;
        }
        if is_stored_to || user.is("fir.call") || reallocates {
            let data =
                |b: &Builder<'e>| b.load(b.ptr(), fir::retype_address(b, declare.raw(), b.ptr()));
            let before = data(&Builder::before(user));
            let b = Builder::after(user);
            let mut is_wrong = b.compare(before, Compare::NotEqual, data(&b));
            if let Some(original) = original {
                is_wrong = b.binary(Llvm::And, is_wrong, b.is_nonzero(original));
            }
            let message =
                format!("the allocation of '{name}' changed in an OpenACC compute construct");
            report_if(&b, is_wrong, user, &message.replace('%', "%%"), emitter);
        }
    }
    Ok(())
}

/// Makes an assignment that may reallocate `declare` a plain one, which needs no temporary, after a
/// check of the shapes. It cannot if a length or a dynamic type may change as well.
fn assign_in_place<'e>(
    assignment: Op<'e>,
    declare: Declare<'e>,
    emitter: &mut Emitter<'e>,
) -> Result<bool> {
    let b = Builder::before(assignment);
    let target = Storage::of(&b, declare.raw(), assignment)?;
    let source = assignment.operand(0);
    let elemental = source.defined_by("hlfir.elemental");
    let shape = elemental.and_then(|elemental| elemental.operand(0).defined_by("fir.shape"));
    let extents: Vec<Option<Value<'e>>> = match shape {
        _ if target.element_type.is_none() => return Ok(false),
        Some(shape) => shape
            .operands()
            .into_iter()
            .map(|extent| Some(b.to_i64(extent)))
            .collect(),
        None if source.ty().data().rank() == 0 && source.ty().data().has(Trait::Trivial) => {
            Vec::new()
        }
        None if source.ty().has(Trait::Expression)
            && source.ty().data().element().has(Trait::Trivial) =>
        {
            let rank = source.ty().data().rank();
            (0..rank)
                .map(|which| Some(b.to_i64(fir::extent_of_expression(&b, source, rank, which))))
                .collect()
        }
        None if source.ty().pointee().or(source.ty().described()).is_some() => {
            Storage::of(&b, source, assignment)?
                .axes
                .iter()
                .map(|axis| axis.extent)
                .collect()
        }
        None => return Ok(false),
    };
    let mut is_wrong = b.not(b.is_nonzero(target.address));
    for (wanted, found) in extents
        .into_iter()
        .zip(&target.axes)
        .filter_map(|(wanted, axis)| wanted.zip(axis.extent))
    {
        is_wrong = b.binary(
            Llvm::Or,
            is_wrong,
            b.compare(wanted, Compare::NotEqual, found),
        );
    }
    let name = declare.name().replace('%', "%%");
    let message =
        format!("assigning to '{name}' would allocate it in an OpenACC compute construct");
    report_if(&b, is_wrong, assignment, &message, emitter);
    let data = fir::load(&b, declare.0.result());
    // flang avoids the temporary only if nothing with an effect comes between the two.
    if let Some(elemental) = elemental {
        b.take(elemental);
        // It must also see that what is read is what is assigned.
        let is_data = |value: &Value<'e>| {
            value
                .defined_by("fir.load")
                .is_some_and(|load| Declare::of(load.operand(0)) == Some(declare))
        };
        let reads = elemental.captures().into_iter().filter(is_data);
        elemental.remap_inside(&reads.map(|read| (read, data)).collect());
    }
    assignment.set_operand(1, data);
    assignment.remove_attribute("realloc");
    Ok(true)
}

/// Whether `op` is one of these checks, which does nothing unless it stops the program.
pub fn is_check(op: Op<'_>) -> bool {
    let is_part = |&op: &Op<'_>| op.is_pure() || op.is_terminator() || is_report(op);
    op.is("fir.if") && op.children().iter().all(is_part)
}

/// Whether `op` stops the program with a message.
pub fn is_report(op: Op<'_>) -> bool {
    op.text("callee").is_some_and(|name| name == REPORT)
}

fn report_if<'e>(
    b: &Builder<'e>,
    condition: Value<'e>,
    at: Op<'e>,
    message: &str,
    emitter: &mut Emitter<'e>,
) {
    let text = b.ty("!fir.ref<i8>");
    if emitter.symbols.get(REPORT).is_none() {
        emitter.symbols.add(REPORT, |b| {
            let signature = b.type_attribute(b.ty("(!fir.ref<i8>, !fir.ref<i8>, i32) -> ()"));
            let function = b
                .op("func.func")
                .regions(1)
                .attribute("function_type", signature);
            function.parsed("sym_visibility", "\"private\"").build()
        });
    }
    let position = at.position();
    let file = position
        .as_ref()
        .map(|at| at.file.as_os_str().as_encoded_bytes())
        .unwrap_or_default();
    fir::when(b, condition, |then| {
        let constant = |bytes| {
            fir::retype_address(
                then,
                emitter.string(then, &acc::symbol("message"), bytes),
                text,
            )
        };
        let [message, file] = [message.as_bytes(), file].map(constant);
        let line = then.i32(position.as_ref().map_or(0, |at| at.line.into()));
        then.op("fir.call")
            .operands(&[message, file, line])
            .attribute("callee", b.symbol(REPORT))
            .build();
    });
}
