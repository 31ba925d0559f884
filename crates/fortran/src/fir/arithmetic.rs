//! Arithmetic on FIR's integers and reals, in the `arith` dialect, which flang's passes can fold.

use acclower::ir::{Builder, Type, TypeExt, Value};
use melior::ir::TypeLike;

/// An operation on two numbers of one type.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
}

impl Arithmetic {
    pub fn of<'e>(self, b: &Builder<'e>, x: Value<'e>, y: Value<'e>) -> Value<'e> {
        let name = match (self, x.ty().is_float()) {
            (Self::Add, false) => "arith.addi",
            (Self::Add, true) => "arith.addf",
            (Self::Subtract, false) => "arith.subi",
            (Self::Subtract, true) => "arith.subf",
            (Self::Multiply, false) => "arith.muli",
            (Self::Multiply, true) => "arith.mulf",
            (Self::And, _) => "arith.andi",
            (Self::Or, _) => "arith.ori",
        };
        b.op(name).operands(&[x, y]).value(x.ty())
    }
}

/// A comparison of signed integers, or of reals. None holds of a NaN.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
    Greater,
}

impl Comparison {
    pub fn of<'e>(self, b: &Builder<'e>, x: Value<'e>, y: Value<'e>) -> Value<'e> {
        let (of_integers, of_reals) = match self {
            Self::Equal => (0, 1),
            Self::Less => (2, 4),
            Self::LessOrEqual => (3, 5),
            Self::Greater => (4, 2),
        };
        let (name, predicate) = match x.ty().is_float() {
            true => ("arith.cmpf", of_reals),
            false => ("arith.cmpi", of_integers),
        };
        let comparison = b.op(name).operands(&[x, y]);
        (comparison.attribute("predicate", b.integer(b.int(64), predicate))).value(b.int(1))
    }
}

/// A constant of an integer or a real type.
pub fn number<'e>(b: &Builder<'e>, ty: Type<'e>, value: f64) -> Value<'e> {
    let value = match ty.is_float() {
        true => b.float(ty, value),
        false => b.integer(ty, value as i64),
    };
    b.op("arith.constant").attribute("value", value).value(ty)
}

pub fn select<'e>(
    b: &Builder<'e>,
    condition: Value<'e>,
    then: Value<'e>,
    otherwise: Value<'e>,
) -> Value<'e> {
    b.op("arith.select")
        .operands(&[condition, then, otherwise])
        .value(then.ty())
}

const PARTS: [&str; 2] = ["[0 : index]", "[1 : index]"];

/// The real and the imaginary part of a complex number.
pub fn parts<'e>(b: &Builder<'e>, complex: Value<'e>) -> [Value<'e>; 2] {
    let ty = complex.ty().complex_part().expect("a complex number");
    PARTS.map(|part| {
        b.op("fir.extract_value")
            .operands(&[complex])
            .parsed("coor", part)
            .value(ty)
    })
}

/// The complex number of type `ty` that has these parts.
pub fn complex<'e>(b: &Builder<'e>, ty: Type<'e>, parts: [Value<'e>; 2]) -> Value<'e> {
    let insert = |whole, (part, which)| {
        b.op("fir.insert_value")
            .operands(&[whole, part])
            .parsed("coor", which)
            .value(ty)
    };
    (parts.into_iter().zip(PARTS)).fold(b.op("fir.undefined").value(ty), insert)
}
