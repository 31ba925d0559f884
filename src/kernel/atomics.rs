//! The `atomic` construct. An `if` clause is not consulted: being atomic is always right.

use crate::acc::Acc;
use crate::analysis::idioms;
use crate::emit::{Emitter, EntryPoint};
use crate::ir::{AttributeExt, Builder, Llvm, Op, Type, TypeExt, Value};
use crate::{Error, Result};

const MONOTONIC: &str = "2 : i64";

/// Lowers an `acc.atomic.*` operation that is not a part of a capture.
pub(super) fn lower<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let b = Builder::before(op);
    let mut parts = if op.is(Acc::AtomicCapture) {
        op.children()
    } else {
        vec![op]
    };
    parts.retain(|part| part.acc().is_some_and(Acc::is_atomic));
    let read = parts.iter().copied().find(|part| part.is(Acc::AtomicRead));
    let change = parts.iter().copied().find(|&part| Some(part) != read);

    let access = change.or(read).unwrap_or(op);
    let (address, ty) = (access.operand(0), type_of(access)?);
    let [old, new] = match Cell::of(address, ty).filter(|cell| cell.is_native(op)) {
        Some(cell) => cell.apply(&b, change)?,
        None => {
            emitter.call(&b, EntryPoint::AtomicLock, &[address])?;
            let old = b.load(ty, address);
            let new = change
                .map(|change| new_value(&b, change, old))
                .transpose()?;
            new.inspect(|&new| b.store(new, address));
            emitter.call(&b, EntryPoint::AtomicUnlock, &[address])?;
            [old, new.unwrap_or(old)]
        }
    };
    if let Some(read) = read {
        b.store(if read == parts[0] { old } else { new }, read.operand(1));
    }
    op.erase();
    Ok(())
}

/// The type in which the variable of `op` is stored.
fn type_of(op: Op<'_>) -> Result<Type<'_>> {
    let ty = match op.acc() {
        Some(Acc::AtomicRead) => op.attribute("element_type").and_then(|ty| ty.held_type()),
        Some(Acc::AtomicWrite) => Some(op.operand(1).ty()),
        _ => (op.body().entry()).and_then(|entry| Some(entry.arguments().first()?.ty())),
    };
    let ty = ty.ok_or_else(|| Error::invalid(op, "the atomic operation has no type"))?;
    let unsupported = || Error::unsupported(op, format!("an atomic operation on '{ty}'"));
    op.editor().storage(ty).ok_or_else(unsupported)
}

/// What the write or update `change` makes of the value `old`.
fn new_value<'e>(b: &Builder<'e>, change: Op<'e>, old: Value<'e>) -> Result<Value<'e>> {
    if change.is(Acc::AtomicWrite) {
        return Ok(b.reinterpret(change.operand(1), old.ty()));
    }
    let parameter = change.body().entry_or_new().arguments()[0];
    let yielded = b.splice(change.body(), &[b.reinterpret(old, parameter.ty())])?;
    Ok(b.reinterpret(yielded[0], old.ty()))
}

/// `llvm.atomicrmw`'s number for an exchange.
const EXCHANGE: i64 = 0;

/// Operations with their number in `llvm.atomicrmw`.
/// The additions of integers and of floats come first.
const OPERATIONS: [(Llvm, i64); 11] = [
    (Llvm::Add, 1),
    (Llvm::FAdd, 11),
    (Llvm::Sub, 2),
    (Llvm::FSub, 12),
    (Llvm::And, 3),
    (Llvm::Or, 5),
    (Llvm::Xor, 6),
    (Llvm::SMax, 7),
    (Llvm::SMin, 8),
    (Llvm::UMax, 9),
    (Llvm::UMin, 10),
];

/// An update that one instruction can make.
#[derive(Clone, Copy)]
pub(super) struct Step<'e> {
    /// The operation that makes the new value of the old one and `operand`.
    pub kind: Llvm,
    pub operand: Value<'e>,
    number: i64,
}

impl<'e> Step<'e> {
    pub fn of(update: Op<'e>) -> Option<Self> {
        let parameter = *update.body().entry()?.arguments().first()?;
        let [step, last] = update.children()[..] else {
            return None;
        };
        let &(kind, number) = OPERATIONS.iter().find(|(kind, ..)| step.is(kind))?;
        let operand = idioms::single_step(step, parameter)?;
        (last.operands() == step.results()).then_some(Self {
            kind,
            operand,
            number,
        })
    }

    pub fn adding(operand: Value<'e>) -> Self {
        let (kind, number) = OPERATIONS[usize::from(operand.ty().integer_width().is_none())];
        Self {
            kind,
            operand,
            number,
        }
    }

    /// Returns the old value.
    pub fn apply_atomically(self, b: &Builder<'e>, address: Value<'e>) -> Value<'e> {
        modify(b, address, self.number, self.operand)
    }
}

fn modify<'e>(
    b: &Builder<'e>,
    address: Value<'e>,
    operation: i64,
    operand: Value<'e>,
) -> Value<'e> {
    b.op(Llvm::AtomicRmw)
        .operands(&[address, operand])
        .attribute("bin_op", b.integer(b.int(64), operation))
        .parsed("ordering", MONOTONIC)
        .value(operand.ty())
}

/// The variable that an atomic operation acts on.
struct Cell<'e> {
    address: Value<'e>,
    ty: Type<'e>,
    /// The integer type of the same size, which the hardware compares and exchanges.
    word: Type<'e>,
}

impl<'e> Cell<'e> {
    /// The variable at `address`, if the hardware can act on all of it at once.
    fn of(address: Value<'e>, ty: Type<'e>) -> Option<Self> {
        let parts = if ty.is_llvm_struct() {
            ty.fields()
        } else {
            vec![ty]
        };
        let width = |part: Type<'e>| {
            if part.is_pointer() {
                Some(64)
            } else {
                part.bit_width()
            }
        };
        let bits = parts.into_iter().map(width).sum::<Option<u32>>()?;
        matches!(bits, 8 | 16 | 32 | 64).then(|| Self {
            address,
            ty,
            word: address.editor().int(bits),
        })
    }

    /// Some GPUs have no atomics on narrow words.
    fn is_native(&self, op: Op<'e>) -> bool {
        let triple = op
            .ancestors()
            .find_map(|outer| outer.text("llvm.target_triple"));
        let family = triple.and_then(|triple| crate::target::Family::of_triple(&triple));
        family.is_none_or(|family| self.word.bit_width() >= Some(family.limits.narrowest_atomic))
    }

    /// Makes `change`, or only reads if there is none, and returns the values before and after.
    fn apply(&self, b: &Builder<'e>, change: Option<Op<'e>>) -> Result<[Value<'e>; 2]> {
        match change {
            None => Ok([self.value(b, self.load(b)); 2]),
            Some(write) if write.is(Acc::AtomicWrite) => {
                let new = b.reinterpret(write.operand(1), self.ty);
                let old = modify(b, self.address, EXCHANGE, self.bits(b, new));
                Ok([self.value(b, old), new])
            }
            Some(update) => self.update(b, update),
        }
    }

    fn alignment(&self) -> String {
        format!("{} : i64", self.word.bit_width().unwrap_or(8) / 8)
    }

    fn bits(&self, b: &Builder<'e>, value: Value<'e>) -> Value<'e> {
        self.same_bits(b, value, self.word)
    }

    fn value(&self, b: &Builder<'e>, bits: Value<'e>) -> Value<'e> {
        self.same_bits(b, bits, self.ty)
    }

    fn same_bits(&self, b: &Builder<'e>, value: Value<'e>, ty: Type<'e>) -> Value<'e> {
        if self.ty.bit_width().is_some() {
            return b.cast(Llvm::Bitcast, value, ty);
        }
        let slot = b.frame_slot(self.word);
        b.store(value, slot);
        b.load(ty, slot)
    }

    fn load(&self, b: &Builder<'e>) -> Value<'e> {
        let load = b
            .op(Llvm::Load)
            .operands(&[self.address])
            .parsed("ordering", MONOTONIC);
        load.parsed("alignment", &self.alignment()).value(self.word)
    }

    fn update(&self, b: &Builder<'e>, update: Op<'e>) -> Result<[Value<'e>; 2]> {
        if let Some(step) = Step::of(update) {
            let old = step.apply_atomically(b, self.address);
            return Ok([old, new_value(b, update, old)?]);
        }

        let (head, done) = b.cut();
        let retry = head.block().new_after(&[self.word]);
        head.branch(retry, &[self.load(&head)]);
        let inside = b.appending_to(retry);
        let expected = retry.arguments()[0];
        let old = self.value(&inside, expected);
        let new = new_value(&inside, update, old)?;
        let outcome = inside
            .op(Llvm::CmpXchg)
            .operands(&[self.address, expected, self.bits(&inside, new)])
            .parsed("success_ordering", "6 : i64")
            .parsed("failure_ordering", MONOTONIC)
            .value(b.structure(&[self.word, b.int(1)]));
        let found = inside.extract(outcome, &[0], self.word);
        inside.branch_if(
            inside.extract(outcome, &[1], b.int(1)),
            (done, &[]),
            (retry, &[found]),
        );
        Ok([old, new])
    }
}
