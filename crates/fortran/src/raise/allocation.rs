//! A construct works on its own copy of an allocatable's descriptor, so an allocation made there
//! would be lost. OpenACC forbids one; this makes sure that it is reported.

use crate::fir::{self, Declare};
use acclower::emit::Emitter;
use acclower::ir::{Builder, Op, Value};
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
        if user.is("fir.store") && original.is_none() {
            let message = format!(
                "'{name}' cannot be allocated or deallocated in a compute construct unless it is private"
            );
            return Err(Error::invalid(user, message));
        }
        if user.is("fir.store")
            || user.is("fir.call")
            || user.is("hlfir.assign") && user.has("realloc")
        {
            let data =
                |b: &Builder<'e>| b.load(b.ptr(), fir::retype_address(b, declare.raw(), b.ptr()));
            let before = data(&Builder::before(user));
            let b = Builder::after(user);
            let mut is_wrong = b.compare(before, acclower::ir::Compare::NotEqual, data(&b));
            if let Some(original) = original {
                is_wrong = b.binary("llvm.and", is_wrong, b.is_nonzero(original));
            }
            let message =
                format!("the allocation of '{name}' changed in an OpenACC compute construct");
            report_if(&b, is_wrong, user, &message.replace('%', "%%"), emitter);
        }
    }
    Ok(())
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
        let constant =
            |bytes| fir::retype_address(then, emitter.string(then, "acc.message", bytes), text);
        let [message, file] = [message.as_bytes(), file].map(constant);
        let line = then.i32(position.as_ref().map_or(0, |at| at.line.into()));
        then.op("fir.call")
            .operands(&[message, file, line])
            .attribute("callee", b.symbol(REPORT))
            .build();
    });
}
