//! Links libdevice, or ROCm's `ocml` and `ockl`, and settles the choices that they leave open.

use std::collections::HashSet;
use std::fs;

use super::{Device, Result, installation};
use crate::llvm::ir::{Editor, Function, Opcode, Value};
use crate::llvm::{Error, Module, OptLevel};
use crate::target::{CODE_OBJECT_FLAG, Family, File, Settings};

/// Each of the family's files, with what the names of its functions start with.
fn files(family: &Family) -> &'static [(&'static str, File)] {
    family.maths.libraries.as_ref().map_or(&[], |all| all.files)
}

pub fn is_library_name(family: &Family, name: &str) -> bool {
    files(family)
        .iter()
        .any(|(prefix, _)| name.starts_with(prefix))
}

/// Returns the names of the functions linked.
pub fn link(module: &mut Module, device: &Device) -> Result<Vec<String>> {
    if device.fast_math {
        module.edit(allow_approximations);
    }
    if device.libnvvm {
        return Ok(Vec::new());
    }
    let own: HashSet<String> =
        module.inspect(|ir| definitions(ir).into_iter().map(Value::name).collect());
    for (prefix, file) in files(device.family) {
        link_one(module, device, prefix, file, &own)?;
    }
    let linked_functions = |ir: &Editor| -> Vec<String> {
        let functions = definitions(ir)
            .into_iter()
            .filter(|global| global.as_function().is_some());
        functions
            .map(Value::name)
            .filter(|name| !own.contains(name))
            .collect()
    };
    module.edit(|ir| {
        device.mark_functions(ir);
        if device.fast_math {
            ir.functions().into_iter().for_each(flush_denormals);
        }
        match device
            .family
            .maths
            .libraries
            .as_ref()
            .map(|all| all.settings)
        {
            Some(Settings::Reflection) => reflect(ir, device),
            Some(Settings::Constants) => define_controls(ir, device),
            None => Ok(()),
        }
    })?;
    let linked = module.inspect(linked_functions);
    if linked.is_empty() {
        return Ok(linked);
    }

    // Even at -O0: the branches not taken hold instructions that this processor may lack.
    let machine = module.inspect(|ir| device.machine(ir, OptLevel::O0))?;
    for name in &linked {
        module.run(
            &machine,
            c"sccp,instsimplify,simplifycfg",
            false,
            Some(name),
        )?;
    }
    module.run(&machine, c"globaldce", false, None)?;
    let mut linked = module.inspect(linked_functions);
    linked.sort();
    Ok(linked)
}

fn link_one(
    module: &mut Module,
    device: &Device,
    prefix: &str,
    file: &File,
    own: &HashSet<String>,
) -> Result {
    let wanted: Vec<String> = module.edit(|ir| {
        let (unused, used): (Vec<_>, Vec<_>) = declared(ir, prefix)
            .into_iter()
            .partition(|function| function.users().is_empty());
        unused
            .into_iter()
            .for_each(|function| ir.erase_if_unused(*function));
        used.into_iter().map(|function| function.name()).collect()
    });
    let Some(first) = wanted.first() else {
        return Ok(());
    };
    let path = installation::find(file, device, &format!("for '{first}'"))?;
    let unusable =
        |reason: String| Error::Library(format!("cannot link {}: {reason}", path.display()));
    let bytes = fs::read(&path).map_err(|error| unusable(error.to_string()))?;
    module.link_needed(&bytes).map_err(unusable)?;

    module.edit(|ir| {
        let linked = definitions(ir)
            .into_iter()
            .filter(|global| !own.contains(&global.name()));
        // Such as `llvm.used`, whose linkage is fixed.
        linked
            .filter(|global| !global.name().starts_with("llvm."))
            .for_each(Value::internalise);
        for function in wanted.iter().filter_map(|name| ir.function(name)) {
            let (name, calls) = (function.name(), function.call_sites());
            if function.is_declaration() {
                let place = calls.first().map_or(*function, |call| **call);
                return Err(Error::at(
                    place,
                    format!("{} has no function '{name}'", path.display()),
                ));
            }
            if let Some(call) = calls
                .iter()
                .find(|call| call.signature() != function.signature())
            {
                let message = format!(
                    "'{name}' has the type '{}', but is called as '{}'",
                    function.signature(),
                    call.signature()
                );
                return Err(Error::at(**call, message));
            }
            calls
                .into_iter()
                .for_each(|call| call.set_convention(function.convention()));
        }
        Ok(())
    })
}

/// The functions with `prefix` that the module leaves to a library.
pub fn declared<'e>(ir: &'e Editor, prefix: &str) -> Vec<Function<'e>> {
    let mut functions = ir.functions();
    functions.retain(|function| function.is_declaration() && function.name().starts_with(prefix));
    functions
}

fn definitions(ir: &Editor) -> Vec<Value<'_>> {
    let functions = ir.functions().into_iter().map(|function| *function);
    functions
        .chain(ir.variables())
        .filter(|global| !global.is_declaration())
        .collect()
}

/// Only in the module's own code: a library's algorithms rely on the rounding that they ask for.
fn allow_approximations(ir: &Editor) {
    for instruction in ir.instructions() {
        let callee = instruction.as_call().and_then(|call| call.callee());
        let is_root = callee.is_some_and(|callee| callee.name().starts_with("llvm.sqrt."));
        if instruction.ty().scalar() == ir.float()
            && (is_root || instruction.opcode() == Some(Opcode::LLVMFDiv))
        {
            instruction.allow_approximation();
        }
    }
}

fn flush_denormals(function: Function<'_>) {
    if !function.is_declaration() {
        function.set_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
}

/// Answers libdevice's questions. LLVM's own pass can be told `__CUDA_PREC_SQRT` only through an
/// option of the whole process, and without it makes `sqrtf` approximate.
fn reflect(ir: &Editor, device: &Device) -> Result {
    let flushes = device.fast_math || ir.flag("nvvm-reflect-ftz") == Some(1);
    for function in ["__nvvm_reflect", "llvm.nvvm.reflect"]
        .into_iter()
        .filter_map(|name| ir.function(name))
    {
        for call in function.call_sites() {
            let question = call.arguments().first().and_then(|name| name.string());
            let answer = question.map(|question| match &question[..] {
                b"__CUDA_ARCH" => u64::from(device.number) * 10,
                b"__CUDA_FTZ" => flushes.into(),
                b"__CUDA_PREC_SQRT" | b"__CUDA_PREC_DIV" => (!device.fast_math).into(),
                _ => 0,
            });
            let answer = answer.and_then(|answer| call.ty().constant(answer));
            call.replace_uses(answer.ok_or_else(|| {
                Error::at(
                    *call,
                    "__nvvm_reflect takes a constant string and returns an integer",
                )
            })?);
            ir.erase(*call);
        }
        ir.erase_if_unused(*function);
    }
    Ok(())
}

/// Defines the constants that ROCm's libraries read their choices from.
fn define_controls(ir: &Editor, device: &Device) -> Result {
    let wide = device.has_wide_waves(ir);
    for variable in ir
        .variables()
        .into_iter()
        .filter(|variable| variable.is_declaration())
    {
        let name = variable.name();
        let value = match name.strip_prefix("__oclc_") {
            None => continue,
            Some("ISA_version") => Some(device.number.into()),
            Some("ABI_version") => ir.flag(CODE_OBJECT_FLAG),
            Some("wavefrontsize64") => Some(wide.into()),
            Some("wavefrontsize_log2") => Some(5 + u64::from(wide)),
            Some("correctly_rounded_sqrt32") => Some((!device.fast_math).into()),
            Some("daz_opt") => Some(device.fast_math.into()),
            Some("finite_only_opt" | "unsafe_math_opt") => Some(0),
            Some(_) => None,
        };
        let value = value.and_then(|value| variable.held_type()?.constant(value));
        variable.define_constant(value.ok_or_else(|| {
            Error::Library(format!(
                "ROCm's device libraries have a setting that is not known: '{name}'"
            ))
        })?);
    }
    Ok(())
}
