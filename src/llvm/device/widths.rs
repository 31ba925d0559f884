//! Computes integers of a width that SPIR-V lacks in 64-bit halves. An optimiser makes them from
//! plain code: `i65` for the closed form of a sum, and `i2` for a switch on two bits.

use std::collections::HashMap;

use super::{Result, declare};
use crate::llvm::ir::{Builder, Editor, Function, Kind, Opcode, Value};

/// The low and the high half. The bits above the integer's width are zero.
type Halves<'e> = [Value<'e>; 2];

pub fn is_legal(bits: u32) -> bool {
    [1, 8, 16, 32, 64].contains(&bits)
}

/// The names of the functions that have vectors of such integers, which must be split first.
pub fn in_vectors(ir: &Editor) -> Vec<String> {
    let is_odd = |value: Value<'_>| {
        let (ty, scalar) = (value.ty(), value.ty().scalar());
        ty != scalar && matches!(scalar.kind(), Kind::Integer(bits) if !is_legal(bits))
    };
    let mut functions = ir.functions();
    functions.retain(|function| function.instructions().into_iter().any(is_odd));
    functions.iter().map(|function| function.name()).collect()
}

/// Rewrites the operations that [`Site::compute`] knows, and leaves the others.
pub fn legalise<'e>(ir: &'e Editor, function: Function<'e>) -> Result {
    let is_odd = |value: Value<'_>| width(value).is_some_and(|bits| !is_legal(bits));
    let mut pending = function.instructions();
    pending.retain(|&value| is_odd(value) || value.operands().into_iter().any(is_odd));
    let (mut known, mut replaced) = (HashMap::new(), Vec::new());
    // A use may be laid out before its definition.
    loop {
        let count = pending.len();
        for instruction in std::mem::take(&mut pending) {
            let site = Site {
                ir,
                build: ir.before(instruction),
                instruction,
            };
            if instruction.opcode() == Some(Opcode::LLVMSwitch) {
                match site.operand(0, &known) {
                    Some([low, _]) if width(instruction.operands()[0]) < Some(64) => {
                        instruction.widen_switch(low)
                    }
                    _ => pending.push(instruction),
                }
                continue;
            }
            let Some(halves) = site.compute(&known)? else {
                pending.push(instruction);
                continue;
            };
            if is_odd(instruction) {
                known.insert(instruction, halves);
            } else {
                instruction.replace_uses(site.build.convert(halves[0], instruction.ty()));
            }
            replaced.push(instruction);
        }
        if pending.len() == count {
            break;
        }
    }
    for instruction in replaced.into_iter().rev() {
        if instruction.users().is_empty() {
            ir.erase(instruction);
        }
    }
    Ok(())
}

/// Nothing unless it is an integer that fits in two halves.
fn width(value: Value<'_>) -> Option<u32> {
    match value.ty().kind() {
        Kind::Integer(bits @ ..=128) => Some(bits),
        _ => None,
    }
}

/// An instruction that is being replaced.
struct Site<'e> {
    ir: &'e Editor,
    build: Builder<'e>,
    instruction: Value<'e>,
}

impl<'e> Site<'e> {
    /// Nothing for an operation that is not known, or whose operands are not computed yet.
    fn compute(&self, known: &HashMap<Value<'e>, Halves<'e>>) -> Result<Option<Halves<'e>>> {
        use Opcode::*;
        let (Some(opcode), Some(bits)) = (self.instruction.opcode(), width(self.instruction))
        else {
            return Ok(None);
        };
        let operands = self.instruction.operands();
        let make = |opcode, left, right| self.build.binary(opcode, left, right);
        let halves = match (opcode, self.operand(0, known), self.operand(1, known)) {
            (LLVMZExt | LLVMTrunc, Some(halves), _) => halves,
            (LLVMSExt, Some(halves), _) => self.extend_sign(halves, operands[0]),
            (LLVMAnd | LLVMOr | LLVMXor, Some(a), Some(b)) => {
                [0, 1].map(|half| make(opcode, a[half], b[half]))
            }
            (LLVMAdd | LLVMSub | LLVMMul, Some(a), Some(b)) if bits < 64 => {
                [make(opcode, a[0], b[0]), self.word(0)]
            }
            (LLVMAdd, Some(a), Some(b)) => {
                let low = make(LLVMAdd, a[0], b[0]);
                let high = make(LLVMAdd, a[1], b[1]);
                [low, make(LLVMAdd, high, self.build.is_below(low, a[0]))]
            }
            (LLVMSub, Some(a), Some(b)) => {
                let [low, high] = [0, 1].map(|half| make(LLVMSub, a[half], b[half]));
                [low, make(LLVMSub, high, self.build.is_below(a[0], b[0]))]
            }
            (LLVMMul, Some(a), Some(b)) => {
                let word = self.ir.integer(64);
                let mul_hi = declare(self.ir, self.instruction, "_Z6mul_himm", word, &[word; 2])?;
                let carried = self.build.call(mul_hi, &[a[0], b[0]]);
                let crossed = make(
                    LLVMAdd,
                    make(LLVMMul, a[0], b[1]),
                    make(LLVMMul, a[1], b[0]),
                );
                [make(LLVMMul, a[0], b[0]), make(LLVMAdd, carried, crossed)]
            }
            (LLVMShl | LLVMLShr, Some(halves), Some([count, _])) => match count.integer() {
                Some(count) => self.shift(opcode, halves, count),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(self.keep_low(halves, bits)))
    }

    fn operand(&self, index: usize, known: &HashMap<Value<'e>, Halves<'e>>) -> Option<Halves<'e>> {
        let operand = *self.instruction.operands().get(index)?;
        let (bits, word) = (width(operand)?, self.ir.integer(64));
        let truncate = |value| self.build.cast(Opcode::LLVMTrunc, value, word);
        if !is_legal(bits) && !operand.is_constant() {
            known.get(&operand).copied()
        } else if bits <= 64 {
            let low = self.build.cast(Opcode::LLVMZExt, operand, word);
            Some([low, self.word(0)])
        } else {
            // The builder folds these.
            let count = operand.ty().constant(64)?;
            Some([operand, self.build.binary(Opcode::LLVMLShr, operand, count)].map(truncate))
        }
    }

    fn extend_sign(&self, [low, high]: Halves<'e>, original: Value<'e>) -> Halves<'e> {
        let shift = |opcode, half, count| self.build.binary(opcode, half, self.word(count));
        let extend =
            |half, spare| shift(Opcode::LLVMAShr, shift(Opcode::LLVMShl, half, spare), spare);
        match width(original).map_or(0, u64::from) {
            bits @ ..=64 => {
                let low = extend(low, 64 - bits);
                [low, shift(Opcode::LLVMAShr, low, 63)]
            }
            bits => [low, extend(high, 128 - bits)],
        }
    }

    fn shift(&self, opcode: Opcode, [low, high]: Halves<'e>, count: u64) -> Halves<'e> {
        let by = |opcode, half, count| self.build.binary(opcode, half, self.word(count));
        // Bits move from one half into the other.
        let (from, into, back) = match opcode {
            Opcode::LLVMShl => (low, high, Opcode::LLVMLShr),
            _ => (high, low, Opcode::LLVMShl),
        };
        let (from, into) = match count {
            0 => (from, into),
            1..64 => {
                let (kept, moved) = (by(opcode, into, count), by(back, from, 64 - count));
                let into = self.build.binary(Opcode::LLVMOr, kept, moved);
                (by(opcode, from, count), into)
            }
            _ => (self.word(0), by(opcode, from, count % 64)),
        };
        match opcode {
            Opcode::LLVMShl => [from, into],
            _ => [into, from],
        }
    }

    fn keep_low(&self, [low, high]: Halves<'e>, bits: u32) -> Halves<'e> {
        let keep = |half, bits: u32| {
            let mask = self.word(u64::MAX >> (64 - bits));
            self.build.binary(Opcode::LLVMAnd, half, mask)
        };
        match bits {
            ..=64 => [keep(low, bits), self.word(0)],
            _ => [low, keep(high, bits - 64)],
        }
    }

    fn word(&self, value: u64) -> Value<'e> {
        self.ir
            .integer(64)
            .constant(value)
            .expect("i64 is an integer")
    }
}
