//! With `_FORTIFY_SOURCE`, glibc's headers call a checking `printf` that no GPU has.

use acclower::ir::{Builder, Op, Symbols};

/// Makes such a call a plain one if its format is a constant, which leaves nothing to check.
pub fn drop_check<'e>(call: Op<'e>, symbols: &mut Symbols<'e>) {
    let arguments = call.operands();
    let is_constant = |format: &acclower::ir::Value<'e>| {
        let global = format
            .definition()
            .and_then(|op| symbols.referenced(op, "global_name"));
        global.is_some_and(|global| global.has("constant"))
    };
    if !arguments.get(1).is_some_and(is_constant) {
        return;
    }
    let b = Builder::before(call);
    let signature = b.ty("!llvm.func<i32 (ptr, ...)>");
    if symbols.get("printf").is_none() {
        symbols.add_function("printf", signature);
    }
    let plain = b.call("printf", &arguments[1..], Some(b.int(32)));
    plain.set_attribute("var_callee_type", b.type_attribute(signature));
    call.replace_with(&plain.results());
}
