//! Maps libm's functions, and the maths that a GPU has no instruction for, to the device's library.

use super::{Device, Result, declare};
use crate::llvm::Error;
use crate::llvm::ir::{Builder, Editor, Function, Kind, Opcode, Type, Value};
use crate::target::Maths;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Real,
    Integer,
}
use Number::{Integer, Real};

/// A function of libm, by the name of its form for `double`.
#[derive(Clone, Copy)]
struct Routine<'n> {
    name: &'n str,
    inputs: &'static [Number],
    /// libm returns the first and stores the second, but `sincos` and `sincospi` store both.
    results: &'static [Number],
}

/// Inputs, results, and the routines that have them.
const ROUTINES: [(&[Number], &[Number], &str); 9] = [
    (
        &[Real],
        &[Real],
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp10 exp2 expm1 \
         fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint rint round roundeven rsqrt sin \
         sinh sinpi sqrt tan tanh tgamma trunc y0 y1",
    ),
    (
        &[Real, Real],
        &[Real],
        "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    ),
    (&[Real, Real, Real], &[Real], "fma"),
    (&[Real, Integer], &[Real], "ldexp powi scalbn"),
    (&[Integer, Real], &[Real], "jn yn"),
    (&[Real], &[Integer], "ilogb llrint llround lrint lround"),
    (&[Real], &[Real, Real], "modf sincos sincospi"),
    (&[Real], &[Real, Integer], "frexp"),
    (&[Real, Real], &[Real, Integer], "remquo"),
];

/// Every GPU does these intrinsics exactly, so they need no library.
const INSTRUCTIONS: &str = "ceil copysign fabs floor fma nearbyint rint round roundeven sqrt trunc";

/// Whether every device's library has the function that libm or LLVM calls `name`.
pub fn is_maths_function(name: &str) -> bool {
    let names = [Some(name), name.strip_suffix('f')];
    name.starts_with("llvm.")
        || names
            .into_iter()
            .flatten()
            .any(|name| Routine::called(name).is_some())
}

pub fn map(ir: &Editor, device: &Device) -> Result {
    // What an earlier link brought in is written for the hardware already.
    let functions = ir
        .functions()
        .into_iter()
        .filter(|function| !super::library::is_library_name(device.family, &function.name()));
    for instruction in functions.flat_map(Function::instructions) {
        let callee = instruction
            .as_call()
            .and_then(|call| call.callee())
            .filter(|callee| callee.is_declaration());
        let name = match callee {
            Some(callee) => callee.name(),
            // NVIDIA's is x - y * trunc(x / y), which is far off for a large quotient.
            None if instruction.opcode() == Some(Opcode::LLVMFRem) => "llvm.fmod".into(),
            None => continue,
        };
        let intrinsic = name
            .strip_prefix("llvm.")
            .and_then(|rest| rest.split('.').next());
        let site = || Site {
            ir,
            build: ir.before(instruction),
            maths: &device.family.maths,
            instruction,
        };
        match intrinsic {
            Some(name) if INSTRUCTIONS.split(' ').any(|exact| exact == name) => continue,
            Some(name) => match Routine::called(name) {
                Some(routine) => site().replace_operation(routine)?,
                None => continue,
            },
            None => match libm_routine(ir, &name, instruction) {
                Some(routine) => site().replace_libm_call(routine)?,
                None => continue,
            },
        }
        ir.erase(instruction);
        callee
            .into_iter()
            .for_each(|callee| ir.erase_if_unused(*callee));
    }
    Ok(())
}

impl<'n> Routine<'n> {
    fn called(name: &'n str) -> Option<Self> {
        let &(inputs, results, _) = ROUTINES
            .iter()
            .find(|(_, _, names)| names.split(' ').any(|known| known == name))?;
        Some(Self {
            name,
            inputs,
            results,
        })
    }

    /// How many results libm's form returns rather than stores.
    fn returned(self) -> usize {
        usize::from(!self.name.starts_with("sincos"))
    }
}

/// The routine that `call` calls, unless it calls something else of the same name.
fn libm_routine<'n>(ir: &Editor, name: &'n str, call: Value<'_>) -> Option<Routine<'n>> {
    let (routine, real) = match Routine::called(name) {
        Some(routine) => (routine, ir.double()),
        None => (Routine::called(name.strip_suffix('f')?)?, ir.float()),
    };
    let is = |ty: Type<'_>, number| match number {
        Real => ty == real,
        Integer => matches!(ty.kind(), Kind::Integer(32 | 64)),
    };
    let arguments = call.as_call()?.arguments();
    let (inputs, addresses) = arguments.split_at_checked(routine.inputs.len())?;
    let (returned, stored) = routine.results.split_at(routine.returned());
    let fits = inputs
        .iter()
        .zip(routine.inputs)
        .all(|(input, &number)| is(input.ty(), number))
        && addresses.len() == stored.len()
        && addresses.iter().all(|address| address.ty().is_pointer())
        && returned
            .first()
            .map_or(call.ty().kind() == Kind::Void, |&number| {
                is(call.ty(), number)
            });
    fits.then_some(routine)
}

/// An instruction that is being replaced.
struct Site<'e> {
    ir: &'e Editor,
    build: Builder<'e>,
    maths: &'static Maths,
    instruction: Value<'e>,
}

impl<'e> Site<'e> {
    fn replace_libm_call(&self, routine: Routine<'_>) -> Result {
        let operands = self.instruction.operands();
        let (inputs, addresses) = operands.split_at(routine.inputs.len());
        let results = self.compute(routine, inputs)?;
        let (returned, stored) = results.split_at(routine.returned());
        for (&result, &address) in stored.iter().zip(addresses) {
            self.build.store(result, address);
        }
        if let [result] = *returned {
            self.instruction
                .replace_uses(self.build.convert(result, self.instruction.ty()));
        }
        Ok(())
    }

    /// These may work on vectors, and return two results as a struct.
    fn replace_operation(&self, routine: Routine<'_>) -> Result {
        let (build, ty) = (&self.build, self.instruction.ty());
        let operands = self.instruction.operands();
        let mut results: Vec<_> = ty.fields().into_iter().map(Type::poison).collect();
        for lane in 0..operands[0].ty().lanes() {
            let inputs: Vec<_> = operands[..routine.inputs.len()]
                .iter()
                .map(|&input| build.lane(input, lane))
                .collect();
            for (whole, part) in results.iter_mut().zip(self.compute(routine, &inputs)?) {
                *whole = build.with_lane(*whole, lane, build.convert(part, whole.ty().scalar()));
            }
        }
        self.instruction.replace_uses(match results[..] {
            [only] => only,
            _ => results
                .into_iter()
                .enumerate()
                .fold(ty.poison(), |whole, (index, part)| {
                    build.with_field(whole, index, part)
                }),
        });
        Ok(())
    }

    /// The results for scalar inputs, in the library's types, which the caller converts.
    fn compute(&self, routine: Routine<'_>, inputs: &[Value<'e>]) -> Result<Vec<Value<'e>>> {
        let (ir, build) = (self.ir, &self.build);
        let mut real = ir.float();
        let mut arguments = Vec::new();
        for &input in inputs {
            let ty = match input.ty().kind() {
                Kind::Float(..=32) => real,
                Kind::Float(64) => {
                    real = ir.double();
                    real
                }
                Kind::Integer(..=32) => ir.integer(32),
                _ => return Err(self.lacks(&format!("{} of '{}'", routine.name, input.ty()))),
            };
            arguments.push(build.convert(input, ty));
        }
        let type_of = |number| if number == Real { real } else { ir.integer(32) };
        Ok(match (routine.name, routine.results) {
            ("sincos", _) => vec![
                self.call("sin", real, real, &arguments)?,
                self.call("cos", real, real, &arguments)?,
            ],
            ("sincospi", _) => vec![
                self.call("sinpi", real, real, &arguments)?,
                self.call("cospi", real, real, &arguments)?,
            ],
            ("lrint" | "llrint" | "roundeven", _) => {
                vec![self.call("rint", real, real, &arguments)?]
            }
            ("lround" | "llround", _) => vec![self.call("round", real, real, &arguments)?],
            // The libraries store a second result only to the stack.
            (name, &[_, second]) => {
                let slot = build.temporary(type_of(second));
                arguments.push(slot);
                vec![
                    self.call(name, real, real, &arguments)?,
                    build.load(type_of(second), slot),
                ]
            }
            (name, results) => vec![self.call(name, real, type_of(results[0]), &arguments)?],
        })
    }

    fn call(
        &self,
        name: &str,
        real: Type<'e>,
        result: Type<'e>,
        arguments: &[Value<'e>],
    ) -> Result<Value<'e>> {
        let is_float = real == self.ir.float();
        if self.maths.missing.contains(&name) {
            return Err(self.lacks(name));
        }
        let renamed = self.maths.renamed.iter().find(|(libm, _)| *libm == name);
        let name = renamed.map_or(name, |(_, own)| own);
        let mangled: String = arguments.iter().map(|&argument| mangle(argument)).collect();
        let symbol = (self.maths.symbol)(name, is_float, &mangled);
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let callee = declare(self.ir, self.instruction, &symbol, result, &parameters)?;
        Ok(self.build.call(callee, arguments))
    }

    fn lacks(&self, what: &str) -> Error {
        Error::at(
            self.instruction,
            format!("the device's maths library has no {what}"),
        )
    }
}

/// The type of a number, or of a temporary's address, in the name of an OpenCL function.
fn mangle(argument: Value<'_>) -> String {
    let held = argument.held_type();
    let letter = match held.unwrap_or(argument.ty()).kind() {
        Kind::Float(32) => 'f',
        Kind::Float(_) => 'd',
        _ => 'i',
    };
    format!("{}{letter}", if held.is_some() { "P" } else { "" })
}
