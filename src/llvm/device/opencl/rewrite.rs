//! Changes the types that a plan lists.

use std::collections::HashSet;

use super::evidence::{SAMPLER_INITIALISER, is_builtin};
use super::flow::{Node, Plan, is_copy};
use super::handle::Handle;
use crate::llvm::ir::{Call, Convention, Editor, Function, Type, Value};

pub fn apply<'e>(ir: &'e Editor, plan: &Plan<'e>) {
    let type_of = |node| plan.handle(node).map(|handle| handle.ty(ir));
    let (mut functions, mut calls, mut copies) = (HashSet::new(), HashSet::new(), Vec::new());
    for &node in plan.nodes() {
        match node {
            Node::Value(value) | Node::Slot(value) => {
                value.change_type(type_of(node).expect("each node has a handle"));
                functions.extend(value.parent().filter(|_| value.is_argument()));
                copies.extend(is_copy(value).then_some(value));
            }
            Node::Result(function) => _ = functions.insert(function),
            Node::Passed(call, _) => _ = calls.insert(call),
        }
    }
    for function in ir
        .functions()
        .into_iter()
        .filter(|function| functions.contains(function))
    {
        retype(
            ir,
            function,
            type_of(Node::Result(function)).unwrap_or(function.result_type()),
        );
    }
    materialise_constants(ir, plan);
    // There is no cast between these types.
    for copy in copies {
        copy.replace_uses(copy.operands()[0]);
        ir.erase(copy);
    }
    if !calls.is_empty() {
        let in_order = ir.instructions().into_iter().filter_map(Value::as_call);
        in_order
            .filter(|call| calls.contains(call))
            .for_each(|call| redeclare_builtin(ir, plan, call));
    }
}

/// Gives a function the signature that its arguments now have.
fn retype<'e>(ir: &'e Editor, old: Function<'e>, result: Type<'e>) {
    let parameters: Vec<_> = old.parameters().into_iter().map(Value::ty).collect();
    let new = old.with_signature(result, &parameters);
    new.take_name(*old);
    old.call_sites()
        .into_iter()
        .for_each(|call| call.set_callee(new));
    old.replace_uses(*new);
    ir.erase_if_unused(*old);
}

fn materialise_constants<'e>(ir: &'e Editor, plan: &Plan<'e>) {
    let mut made = std::collections::HashMap::new();
    for constant in &plan.constants {
        let ty = plan
            .handle(constant.node)
            .expect("each node has a handle")
            .ty(ir);
        let old = constant.user.operands()[constant.index];
        let new = match (constant.flags, constant.user.parent()) {
            // At the entry, it is there for a phi too.
            (Some(flags), Some(function)) => *made.entry((function, flags)).or_insert_with(|| {
                let initialiser = ir.function(SAMPLER_INITIALISER).unwrap_or_else(|| {
                    let declared = ir.add_function(SAMPLER_INITIALISER, ty, &[flags.ty()], false);
                    declared.set_convention(Convention::SPIR_FUNCTION);
                    declared
                });
                ir.at_entry(function).call(initialiser, &[flags])
            }),
            _ => ty.poison(),
        };
        constant.user.set_operand(constant.index, new);
        if !old.is_constant() && old.users().is_empty() {
            ir.erase(old);
        }
    }
}

/// Calls the overload for the arguments' types, under the name that clang gives it today. The
/// back end reads from the name whether a sampler is passed.
fn redeclare_builtin<'e>(ir: &'e Editor, plan: &Plan<'e>, call: Call<'e>) {
    let old = call
        .callee()
        .filter(|&callee| is_builtin(callee))
        .expect("it calls a builtin");
    let name = modern_name(
        &old.name(),
        [0, 1].map(|index| plan.handle(Node::Passed(call, index))),
    );
    let parameters: Vec<_> = call.arguments().into_iter().map(Value::ty).collect();
    let signature = Type::function(old.result_type(), &parameters, false);
    let existing = ir.function(&name);
    let new = existing
        .filter(|existing| existing.signature() == signature)
        .unwrap_or_else(|| {
            // Its other calls have yet to be moved, and need its name for that.
            if let Some(unadapted) = existing {
                unadapted.set_name(&format!("{name}{RETIRED}"));
            }
            let new = old.with_signature(old.result_type(), &parameters);
            new.set_name(&name);
            new
        });
    call.set_callee(new);
    ir.erase_if_unused(*old);
}

const RETIRED: &str = ".unadapted";

/// Respells the image that is a builtin's first parameter, and a sampler that is its second.
fn modern_name(name: &str, handles: [Option<Handle>; 2]) -> String {
    let name = name.trim_end_matches(RETIRED);
    let respelt = || {
        let [Some(Handle::Image(image)), second] = handles else {
            return None;
        };
        let (function, parameters) = split_identifier(name.strip_prefix("_Z")?)?;
        let (_, mut rest) = split_identifier(
            parameters
                .trim_start_matches("PU3AS1")
                .trim_start_matches('P'),
        )?;
        let mut sampler = "";
        if let (Some(Handle::Sampler), Some(after)) = (second, rest.strip_prefix(['i', 'j'])) {
            (sampler, rest) = ("11ocl_sampler", after);
        }
        Some(format!("_Z{function}{}{sampler}{rest}", image.mangled()))
    };
    respelt().unwrap_or_else(|| name.into())
}

/// Splits after a length and that many characters.
fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let digits = text.find(|character: char| !character.is_ascii_digit())?;
    text.split_at_checked(digits.checked_add(text[..digits].parse().ok()?)?)
}
