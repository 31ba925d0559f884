//! Writes out the intrinsics that reduce a whole array, each as an accumulation into a variable.
//!
//! ```fortran
//! n = count(a > 0)        t = 0
//!                         do i = 1, size(a)
//!                           t = t + merge(1, 0, a(i) > 0)
//!                         end do
//!                         n = t
//! ```
//!
//! flang's own loops start from the first element, or carry a flag, which orders their iterations.
//! What is not written here is left to it: a mask that is a scalar or may be absent, unsigned
//! integers, a complex product, and the extremes of reals of other kinds than 4 and 8.

use super::elements::{self, element_type, is_plain_array, truth};
use crate::fir::{self, Arithmetic, Comparison, Declare, FirType, Flag, Trait};
use acclower::ir::{Builder, Op, Type, TypeExt, Value};
use melior::ir::TypeLike;

/// Rewrites `op` if it is such a reduction.
pub(super) fn rewrite(op: Op<'_>) {
    if let Some(result) = Reduction::of(op).and_then(|reduction| reduction.build()) {
        let b = Builder::before(op);
        op.replace_with(&[b.cast("fir.convert", result, op.result().ty())]);
    }
}

struct Reduction<'e> {
    op: Op<'e>,
    arrays: Vec<Value<'e>>,
    mask: Option<Value<'e>>,
}

impl<'e> Reduction<'e> {
    fn of(op: Op<'e>) -> Option<Self> {
        let (arrays, mask) = match op.name().strip_prefix("hlfir.")? {
            "sum" | "product" | "maxval" | "minval" => {
                (vec![op.operand(0)], op.operand_groups()[2].pop())
            }
            "any" | "all" | "count" => (vec![op.operand(0)], None),
            "dot_product" => (op.operands(), None),
            _ => return None,
        };
        let may_be_absent = |mask: Value<'e>| {
            mask.defined_by("arith.select").is_some()
                || Declare::of(mask).is_some_and(|found| found.is(Flag::Optional))
        };
        let is_unsigned = |ty: Type<'e>| {
            ty.integer_width()
                .is_some_and(|bits| ty != op.editor().int(bits))
        };
        let is_plain =
            |&array: &Value<'e>| is_plain_array(array) && !is_unsigned(element_type(array));
        let is_total = op.result().ty().has(Trait::Trivial);
        (is_total && arrays.iter().chain(&mask).all(is_plain) && !mask.is_some_and(may_be_absent))
            .then_some(Self { op, arrays, mask })
    }

    /// The result, unless it is left to flang, in which case nothing has been built.
    fn build(&self) -> Option<Value<'e>> {
        let (b, ty) = (&Builder::before(self.op), self.op.result().ty());
        let flag = b.int(32);
        let counted = |b: &Builder<'e>, condition, ty| b.cast("arith.extui", condition, ty);
        Some(match self.op.name().strip_prefix("hlfir.")? {
            "count" => self.total(Arithmetic::Add, (ty, 0), |b, x| {
                counted(b, truth(b, x[0]), ty)
            }),
            "all" => b.is_nonzero(self.total(Arithmetic::And, (flag, 1), |b, x| {
                counted(b, truth(b, x[0]), flag)
            })),
            _ if ty.has(Trait::Logical) => {
                b.is_nonzero(self.total(Arithmetic::Or, (flag, 0), |b, x| {
                    let each = x.iter().map(|&element| counted(b, truth(b, element), flag));
                    each.reduce(|x, y| Arithmetic::And.of(b, x, y))
                        .expect("it has an array")
                }))
            }
            "product" if ty.complex_part().is_some() => return None,
            "product" => self.total(Arithmetic::Multiply, (ty, 1), |_, x| x[0]),
            "maxval" => self.extreme(b, Comparison::Greater)?,
            "minval" => self.extreme(b, Comparison::Less)?,
            _ if ty.complex_part().is_some() => self.complex_sum(b)?,
            _ => self.total(Arithmetic::Add, (ty, 0), |b, x| {
                let factors = x.iter().map(|&element| b.cast("fir.convert", element, ty));
                factors
                    .reduce(|x, y| self.apply(b, Arithmetic::Multiply, x, y))
                    .expect("it has an array")
            }),
        })
    }

    /// Gives variables that hold `first` their `next` values at each element, and returns the last.
    fn accumulate<const N: usize>(
        &self,
        first: [Value<'e>; N],
        next: impl FnOnce(&Builder<'e>, [Value<'e>; N], &[Value<'e>]) -> [Value<'e>; N],
    ) -> [Value<'e>; N] {
        let b = Builder::before(self.op);
        let variables = first.map(|value| {
            let variable = fir::local(&b.frame_entry(), value.ty(), "accumulator");
            let name = b.string(self.op.name().trim_start_matches("hlfir."));
            variable
                .definition()
                .inspect(|op| op.set_attribute("bindc_name", name));
            fir::store(&b, value, variable);
            variable
        });
        elements::for_each(&b, &elements::extents(&b, self.arrays[0]), |b, indices| {
            let update = |b: &Builder<'e>| {
                let element = |&array: &Value<'e>| elements::value(b, array, indices);
                let operands: Vec<_> = self.arrays.iter().map(element).collect();
                let values = next(
                    b,
                    variables.map(|variable| fir::load(b, variable)),
                    &operands,
                );
                (values.into_iter().zip(variables))
                    .for_each(|(value, variable)| fir::store(b, value, variable));
            };
            match self.mask {
                Some(mask) => fir::when(b, truth(b, elements::value(b, mask, indices)), update),
                None => update(b),
            }
        });
        variables.map(|variable| fir::load(&b, variable))
    }

    /// Arithmetic with the liberties that the intrinsic was given.
    fn apply(&self, b: &Builder<'e>, how: Arithmetic, x: Value<'e>, y: Value<'e>) -> Value<'e> {
        let result = how.of(b, x, y);
        let liberties = self
            .op
            .attribute("fastmath")
            .filter(|_| result.ty().is_float());
        if let Some((op, liberties)) = result.definition().zip(liberties) {
            op.set_attribute("fastmath", liberties);
        }
        result
    }

    fn total(
        &self,
        how: Arithmetic,
        (ty, first): (Type<'e>, i64),
        term: impl FnOnce(&Builder<'e>, &[Value<'e>]) -> Value<'e>,
    ) -> Value<'e> {
        let first = fir::number(&Builder::before(self.op), ty, first as f64);
        self.accumulate([first], |b, [total], x| {
            [self.apply(b, how, total, term(b, x))]
        })[0]
    }

    /// `sum` or `dot_product`, which conjugates its first argument, by real and imaginary parts.
    fn complex_sum(&self, b: &Builder<'e>) -> Option<Value<'e>> {
        use Arithmetic::{Add, Multiply, Subtract};
        let ty = self.op.result().ty();
        if self.arrays.iter().any(|&array| element_type(array) != ty) {
            return None;
        }
        let zero = fir::number(b, ty.complex_part()?, 0.0);
        let parts = self.accumulate([zero; 2], |b, totals, x| {
            let times = |x, y| self.apply(b, Multiply, x, y);
            let [real, imaginary] = fir::parts(b, x[0]);
            let terms = match x.get(1).map(|&other| fir::parts(b, other)) {
                None => [real, imaginary],
                Some([c, d]) => [
                    self.apply(b, Add, times(real, c), times(imaginary, d)),
                    self.apply(b, Subtract, times(real, d), times(imaginary, c)),
                ],
            };
            [0, 1].map(|part| self.apply(b, Add, totals[part], terms[part]))
        });
        Some(fir::complex(b, ty, parts))
    }

    /// The element that `beats` all others. With none it is the number that is furthest the other way,
    /// and a NaN counts only if there is nothing else.
    fn extreme(&self, b: &Builder<'e>, beats: Comparison) -> Option<Value<'e>> {
        const SAW_NAN: i64 = 1;
        const SAW_NUMBER: i64 = 2;
        let (ty, is_max) = (self.op.result().ty(), beats == Comparison::Greater);
        let better = |b: &Builder<'e>, best, x| fir::select(b, beats.of(b, x, best), x, best);
        if let Some(bits) = ty.integer_width() {
            let least = i64::MIN >> 64u32.checked_sub(bits)?;
            let first = b.constant(ty, if is_max { least } else { !least });
            return Some(self.accumulate([first], |b, [best], x| [better(b, best, x[0])])[0]);
        }
        let largest = match ty.bit_width()? {
            32 => f32::MAX.into(),
            64 => f64::MAX,
            _ => return None,
        };
        let real = |value: f64| fir::number(b, ty, if is_max { -value } else { value });
        let [best, seen] =
            self.accumulate([real(f64::INFINITY), b.i32(0)], |b, [best, seen], x| {
                let kind = fir::select(
                    b,
                    Comparison::Equal.of(b, x[0], x[0]),
                    b.i32(SAW_NUMBER),
                    b.i32(SAW_NAN),
                );
                [better(b, best, x[0]), Arithmetic::Or.of(b, seen, kind)]
            });
        let saw_only = |kinds| Comparison::Equal.of(b, seen, b.i32(kinds));
        let best = fir::select(b, saw_only(SAW_NAN), fir::number(b, ty, f64::NAN), best);
        Some(fir::select(b, saw_only(0), real(largest), best))
    }
}
