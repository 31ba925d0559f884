//! Lowers `printf` to what each kind of GPU offers.

use std::collections::HashMap;
use std::ops::Range;

use super::{Result, declare};
use crate::llvm::Error;
use crate::llvm::ir::{Builder, Call, Convention, Editor, Function, Kind, Opcode, Type, Value};
use crate::target::{Family, Printing};

/// What [`Module::lower_printf`](crate::llvm::Module::lower_printf) turns `printf` into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Printf {
    /// `vprintf` for NVIDIA, the hostcall sequence for AMD, and OpenCL's `printf` for SPIR-V.
    #[default]
    Native,
    /// `__llvm_omp_vprintf(format, buffer, size)`, which OpenMP's device runtime defines.
    OpenMp,
}

/// SPIR-V's address space for constants.
pub const CONSTANT_SPACE: u32 = 2;

pub fn lower(ir: &Editor, form: Printf) -> Result {
    // A module that defines its own keeps it.
    let Some(printf) = ir
        .function("printf")
        .filter(|printf| printf.is_declaration())
    else {
        return Ok(());
    };
    let printing = Family::of_triple(&ir.triple()).map(|family| family.printing);
    let printing = match (printing, form) {
        (None, _) => {
            return Err(Error::device(
                "printf can be lowered only in a module whose target is a GPU",
            ));
        }
        (Some(Printing::OpenCl), Printf::OpenMp) => {
            return Err(Error::device(
                "OpenMP's printf is for NVIDIA and AMD, not SPIR-V",
            ));
        }
        (Some(printing), _) => printing,
    };
    let mut calls = printf.call_sites();
    for &call in &calls {
        check(call, printing)?;
    }
    check_only_called(printf)?;
    // The order of uses differs between text and bitcode.
    let order: HashMap<_, _> = ir.instructions().into_iter().zip(0_usize..).collect();
    calls.sort_by_key(|call| order[&**call]);
    if (printing, form) == (Printing::Hostcall, Printf::Native) {
        // Each splits its block, which is quadratic from first to last.
        calls.reverse();
    }

    let mut opencl = None;
    for call in calls {
        let build = ir.before(*call);
        let result = match (printing, form) {
            (Printing::OpenCl, _) => opencl
                .get_or_insert_with(|| OpenCl::new(ir, printf))
                .print(&build, call)?,
            (Printing::Hostcall, Printf::Native) => print_by_hostcall(ir, build, call)?,
            _ => print_from_buffer(ir, &build, call, form)?,
        };
        if call.ty() == result.ty() {
            call.replace_uses(result);
        }
        ir.erase(*call);
    }
    if let Some(opencl) = opencl.filter(|opencl| opencl.printf != printf) {
        opencl.printf.take_name(*printf);
    }
    ir.erase_if_unused(*printf);
    Ok(())
}

fn check(call: Call<'_>, printing: Printing) -> Result {
    let arguments = call.arguments();
    if !arguments
        .first()
        .is_some_and(|format| format.ty().is_pointer())
        || !matches!(call.ty().kind(), Kind::Integer(32) | Kind::Void)
    {
        let message = format!(
            "printf takes a format and returns an i32, but is called as '{}'",
            call.signature()
        );
        return Err(Error::at(*call, message));
    }
    for (index, argument) in arguments.into_iter().enumerate() {
        let ty = argument.ty();
        let in_memory = call.argument_is(index, "byval") || call.argument_is(index, "byref");
        let what = match ty.kind() {
            _ if in_memory || ty.is_aggregate() => "an aggregate".into(),
            Kind::Integer(..=64) | Kind::Float(..=64) | Kind::Pointer(_) => continue,
            Kind::Vector(..) if printing == Printing::OpenCl => continue,
            _ => format!("of type '{ty}'"),
        };
        let message = format!(
            "printf on a GPU cannot take argument {}, which is {what}",
            index + 1
        );
        return Err(Error::at(*call, message));
    }
    Ok(())
}

fn check_only_called(printf: Function<'_>) -> Result {
    let mut pending = printf.users();
    while let Some(user) = pending.pop() {
        let is_passed = |call: Call<'_>| {
            call.arguments()
                .iter()
                .any(|argument| argument.without_casts() == *printf)
        };
        if user.is_constant() && user.held_type().is_none() {
            pending.extend(user.users());
        } else if user.as_call().is_none_or(is_passed) {
            return Err(Error::at(
                user,
                "printf on a GPU has no address: it can only be called",
            ));
        }
    }
    Ok(())
}

/// C's default promotions. An integer is signed unless it is marked `zeroext`.
fn promote<'e>(ir: &'e Editor, build: &Builder<'e>, call: Call<'e>) -> Vec<Value<'e>> {
    let promote = |(index, argument): (usize, Value<'e>)| match argument.ty().kind() {
        Kind::Integer(bits) => {
            let is_unsigned = bits == 1 || call.argument_is(index, "zeroext");
            let extension = if is_unsigned {
                Opcode::LLVMZExt
            } else {
                Opcode::LLVMSExt
            };
            build.cast(
                extension,
                argument,
                ir.integer(if bits <= 32 { 32 } else { 64 }),
            )
        }
        Kind::Float(_) => build.convert(argument, ir.double()),
        _ => argument,
    };
    call.arguments()
        .into_iter()
        .enumerate()
        .map(promote)
        .collect()
}

/// The promoted arguments, with pointers made generic.
fn promote_to_generic<'e>(ir: &'e Editor, build: &Builder<'e>, call: Call<'e>) -> Vec<Value<'e>> {
    let mut arguments = promote(ir, build, call);
    for pointer in arguments
        .iter_mut()
        .filter(|argument| argument.ty().is_pointer())
    {
        *pointer = build.convert(*pointer, ir.pointer(0));
    }
    arguments
}

fn print_from_buffer<'e>(
    ir: &'e Editor,
    build: &Builder<'e>,
    call: Call<'e>,
    form: Printf,
) -> Result<Value<'e>> {
    let (pointer, int) = (ir.pointer(0), ir.integer(32));
    let callee = match form {
        Printf::Native => declare(ir, *call, "vprintf", int, &[pointer, pointer])?,
        Printf::OpenMp => declare(
            ir,
            *call,
            "__llvm_omp_vprintf",
            int,
            &[pointer, pointer, int],
        )?,
    };
    let mut values = promote_to_generic(ir, build, call);
    let format = values.remove(0);
    let types: Vec<Type<'e>> = values.iter().map(|value| value.ty()).collect();
    let layout = ir.structure(&types);
    let buffer = if values.is_empty() {
        pointer.zero()
    } else {
        build.temporary(layout)
    };
    for (index, value) in values.into_iter().enumerate() {
        build.store(value, build.field_address(layout, buffer, index));
    }
    let arguments = [
        format,
        build.convert(buffer, pointer),
        ir.i32_constant(ir.size_of(layout) as u32),
    ];
    Ok(build.call(callee, &arguments[..callee.parameters().len()]))
}

fn print_by_hostcall<'e>(ir: &'e Editor, build: Builder<'e>, call: Call<'e>) -> Result<Value<'e>> {
    let arguments = call.arguments();
    if arguments[0].string().is_none()
        && arguments[1..]
            .iter()
            .any(|argument| argument.ty().is_pointer())
    {
        let message = "printf on AMD needs a constant format to tell strings from other pointers";
        return Err(Error::at(*call, message));
    }
    // LLVM would call these whatever their types.
    let (int, long) = (ir.integer(32), ir.integer(64));
    let numbers = [&[long, int][..], &[long; 7], &[int]].concat();
    for (name, parameters) in [
        ("__ockl_printf_begin", &[long][..]),
        (
            "__ockl_printf_append_string_n",
            &[long, ir.pointer(0), long, int],
        ),
        ("__ockl_printf_append_args", &numbers),
    ] {
        ir.erase_if_unused(*declare(ir, *call, name, long, parameters)?);
    }
    let arguments = promote_to_generic(ir, &build, call);
    Ok(build.hostcall_printf(&arguments))
}

/// OpenCL's `printf`, whose format and strings are literals in constant memory.
struct OpenCl<'e> {
    ir: &'e Editor,
    printf: Function<'e>,
    literals: HashMap<Vec<u8>, Value<'e>>,
}

impl<'e> OpenCl<'e> {
    fn new(ir: &'e Editor, original: Function<'e>) -> Self {
        let (int, format) = (ir.integer(32), [ir.pointer(CONSTANT_SPACE)]);
        let printf = match original.signature() == Type::function(int, &format, true) {
            true => original,
            false => ir.add_function("_Z6printfPU3AS2Kcz", int, &format, true),
        };
        printf.set_convention(Convention::SPIR_FUNCTION);
        Self {
            ir,
            printf,
            literals: HashMap::new(),
        }
    }

    fn print(&mut self, build: &Builder<'e>, call: Call<'e>) -> Result<Value<'e>> {
        let refuse = |what: &str| Error::at(*call, format!("printf in OpenCL {what}"));
        let mut arguments = promote(self.ir, build, call);
        let format = arguments[0]
            .string()
            .ok_or_else(|| refuse("needs a constant format"))?;
        let (mut adapted, mut copied) = (Vec::new(), 0);
        for (index, range) in (1..).zip(conversions(&format)) {
            let conversion = &format[range.clone()];
            if conversion.contains(&b'*') {
                return Err(refuse("takes no '*' for a width or a precision"));
            }
            let argument = arguments
                .get_mut(index)
                .ok_or_else(|| refuse("is given fewer arguments than its format needs"))?;
            if conversion.ends_with(b"s") {
                let text = argument
                    .string()
                    .ok_or_else(|| refuse("needs a constant string for '%s'"))?;
                *argument = self.literal(*argument, text);
            }
            adapted.extend(&format[copied..range.start]);
            // OpenCL's `long` has 64 bits, and is the only name for them.
            for &byte in conversion {
                let byte = if b"jzt".contains(&byte) { b'l' } else { byte };
                if byte != b'l' || adapted.last() != Some(&b'l') {
                    adapted.push(byte);
                }
            }
            copied = range.end;
        }
        adapted.extend(&format[copied..]);
        arguments[0] = self.literal(arguments[0], adapted);
        Ok(build.call(self.printf, &arguments))
    }

    /// `text` in constant memory, in place of `original`.
    fn literal(&mut self, original: Value<'e>, text: Vec<u8>) -> Value<'e> {
        let ir = self.ir;
        if original.is_variable()
            && original.ty() == ir.pointer(CONSTANT_SPACE)
            && original.string().as_ref() == Some(&text)
        {
            return original;
        }
        *self
            .literals
            .entry(text)
            .or_insert_with_key(|text| ir.add_string(text, CONSTANT_SPACE))
    }
}

/// Where the conversions that take an argument lie in a format, from `%` to their letter.
fn conversions(format: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), None);
    for (index, byte) in format.iter().enumerate() {
        match (start, byte) {
            (None, b'%') => start = Some(index),
            (Some(_), b'%') => start = None,
            (Some(from), letter) if b"diouxXfFeEgGaAcspn".contains(letter) => {
                found.push(from..index + 1);
                start = None;
            }
            _ => {}
        }
    }
    found
}
