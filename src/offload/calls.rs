//! Calls on a GPU. Every function there takes its thread's context as a last argument, and has a
//! suffix that says who runs it.

use crate::Config;
use crate::acc::Routines;
use crate::emit::Emitter;
use crate::ir::{AttributeExt, Builder, Op, Value};
use crate::kernel::simt::{Runner, TOGETHER, call_support};
use crate::llvm::{Refusal, is_maths_function};

pub(crate) use crate::llvm::REFUSAL;

/// On a call: `bind` named its callee.
pub(super) const BOUND: &str = "acclower.bound";

/// The functions that each target defines for itself, which take no context.
const PRIMITIVES: [&str; 5] = ["thread", "threads", "barrier", "shuffle_down", "fence"];

pub(super) fn device_name(symbol: &str, runner: Runner) -> String {
    match runner {
        Runner::Thread => format!("{symbol}__acc"),
        Runner::Block | Runner::Grid { .. } => format!("{symbol}__acc_block"),
    }
}

fn takes_no_context(name: &str) -> bool {
    let is_primitive = name
        .strip_prefix("__acclower_")
        .is_some_and(|name| PRIMITIVES.contains(&name));
    is_primitive || name.starts_with(REFUSAL) || name == "printf" || is_maths_function(name)
}

/// Marks the place of `op` with an error that counts only if it can be reached, and if `unless` is
/// never defined.
pub(super) fn refuse<'e>(
    op: Op<'e>,
    unless: Option<(String, bool)>,
    message: &str,
    emitter: &mut Emitter<'e>,
) {
    let (needed, is_elsewhere) = unless.unwrap_or_default();
    let refusal = Refusal {
        needed,
        is_elsewhere,
        position: op.position(),
        message: message.into(),
    };
    call_support(&Builder::before(op), emitter, &refusal.symbol(), &[], None);
}

/// Erases `call`, which is never to run.
pub(super) fn remove(call: Op<'_>) {
    let b = Builder::before(call);
    let zeros: Vec<_> = call
        .results()
        .into_iter()
        .map(|result| b.zero(result.ty()))
        .collect();
    call.replace_with(&zeros);
}

/// Refuses a call out of the module, unless a library or another file turns out to define its callee.
pub(super) fn check_external<'e>(
    call: Op<'e>,
    runner: Runner,
    routines: &Routines<'e>,
    config: &Config,
    emitter: &mut Emitter<'e>,
) {
    let name = call.text("callee").unwrap_or_default();
    if takes_no_context(&name) {
        return;
    }
    let source_name = config.display_name(&name);
    // flang drops a directive that names an `external`, so only the link step can tell.
    let may_have_directive =
        config.gpus.embeds_units && source_name.is_none() && !config.is_library_function(&name);
    let shown = source_name.unwrap_or_else(|| name.clone());
    let is_elsewhere = routines.contains(&name) || call.has(BOUND) || may_have_directive;
    let message = match () {
        () if is_elsewhere => format!(
            "no file has GPU code for '{shown}'; compile the one that defines it with a 'routine' directive of this level, for the same architecture"
        ),
        () if config.is_library_function(&name) => format!("{shown} cannot run on a GPU"),
        () => format!("'{shown}' is called on a GPU, but has no 'routine' directive"),
    };
    refuse(
        call,
        Some((device_name(&name, runner), is_elsewhere)),
        &message,
        emitter,
    );
}

pub(super) fn add_context_parameter(function: Op<'_>) -> Value<'_> {
    let editor = function.editor();
    let (mut parameters, result) = function.signature_parts();
    parameters.push(editor.ptr());
    function.set_attribute(
        "function_type",
        editor.type_attribute(editor.signature(&parameters, result)),
    );
    add_argument_attributes(function);
    function.body().entry_or_new().add_argument(editor.ptr())
}

fn add_argument_attributes(op: Op<'_>) {
    if let Some(attributes) = op.attribute("arg_attrs") {
        let editor = op.editor();
        op.set_attribute(
            "arg_attrs",
            editor.list(&[attributes.items(), vec![editor.attribute("{}")]].concat()),
        );
    }
}

/// Makes `call` one of the device's version of its callee, which is `on_host` there.
pub(super) fn pass_context<'e>(
    call: Op<'e>,
    runner: Runner,
    context: Value<'e>,
    on_host: Option<Op<'e>>,
    emitter: &mut Emitter<'e>,
) {
    let (editor, mut name) = (call.editor(), call.text("callee").unwrap_or_default());
    [TOGETHER, BOUND, "memory_effects"]
        .into_iter()
        .for_each(|name| call.remove_attribute(name));
    let is_defined = on_host.is_some_and(|callee| callee.body().entry().is_some());
    let mut signature = on_host.and_then(|callee| callee.attribute("function_type")?.held_type());
    if is_defined || !takes_no_context(&name) {
        name = device_name(&name, runner);
        call.set_operand_group(0, &[&call.operand_groups()[0][..], &[context]].concat());
        call.set_attribute("callee", editor.symbol(&name));
        call.remove_attribute("var_callee_type");
        add_argument_attributes(call);
        signature = None;
    }
    if emitter.symbols.get(&name).is_none() {
        let types: Vec<_> = call.operands().into_iter().map(Value::ty).collect();
        let own = editor.signature(&types, call.results().pop().map(Value::ty));
        emitter
            .symbols
            .add_function(&name, signature.unwrap_or(own));
    }
}
