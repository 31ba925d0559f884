//! Integers, as polynomials.
//!
//! A value that is no sum or product becomes an unknown. Two that are computed alike from the same
//! numbers are one unknown, and so are two loads from a place that nothing can have written between them.
//!
//! Arithmetic of 32 bits or more is taken not to wrap round, even where it may, as long as its factors
//! are small: to come round to the same subscript it would have to sweep 2³¹ elements first. That is no
//! argument for a condition, so one that tests such a number says nothing.

use super::Reader;

use crate::acc::{Clause, DataClause, Origin, Place};
use crate::analysis::dependence::{LevelId, Reference, Variable};
use crate::analysis::effects::{self, Access};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{AttributeExt, Llvm, Op, TypeExt, Value};

/// No expression that a person writes is deeper.
pub(super) const DEEPEST: usize = 64;
/// Arithmetic that may wrap round has factors this many bits narrower than itself, or is not read.
pub(super) const SPARE_BITS: u32 = 16;

/// What makes two unknowns the same.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Likeness {
    Computed(Llvm, Option<u32>, Vec<Polynomial>),
    Quotient {
        is_floor: bool,
        dividend: Polynomial,
        divisor: i64,
    },
    /// The object, which of several, the part of it, and the level in which it is not written.
    Loaded(usize, Vec<Polynomial>, Vec<Polynomial>, Option<LevelId>),
}

impl<'e> Reader<'e> {
    pub(super) fn number(&mut self, value: Value<'e>) -> Polynomial {
        if let Some(known) = self.numbers.get(&value) {
            return known.clone();
        }
        let level = self.outline.level_of(value);
        // A place may be stated with a subscript from a loop that has not been come to.
        if level.is_some_and(|level| level >= self.space.levels.len()) {
            return self.unknown(self.space.levels.len().checked_sub(1), Variable::default());
        }
        self.depth += 1;
        let op = value.definition().filter(|_| self.depth < DEEPEST);
        let number = (value.constant().map(Polynomial::from)).or_else(|| self.expand(op?, level));
        self.depth -= 1;
        let number = number.unwrap_or_else(|| self.unknown(level, Variable::default()));
        self.numbers.insert(value, number.clone());
        number
    }

    fn unknown(&mut self, scope: Option<LevelId>, variable: Variable) -> Polynomial {
        Polynomial::unknown(self.space.add_variable(Variable { scope, ..variable }))
    }

    /// The innermost of `level` and those around it in which any of `numbers` may change.
    fn scope_of<'a>(
        &self,
        numbers: impl IntoIterator<Item = &'a Polynomial>,
        level: Option<LevelId>,
    ) -> Option<LevelId> {
        numbers
            .into_iter()
            .filter_map(|number| self.space.scope_of(number, level))
            .max()
    }

    /// The one unknown for `likeness`. `describe` is given it when it is new.
    fn alike(
        &mut self,
        likeness: Likeness,
        scope: Option<LevelId>,
        describe: impl FnOnce(&Polynomial) -> Option<Variable>,
    ) -> Polynomial {
        let key = (likeness, scope);
        if let Some(known) = self.alike.get(&key) {
            return known.clone();
        }
        let variable = describe(&Polynomial::unknown(self.space.variables.len()));
        let unknown = self.unknown(scope, variable.unwrap_or_default());
        self.alike.insert(key, unknown.clone());
        unknown
    }

    fn expand(&mut self, op: Op<'e>, level: Option<LevelId>) -> Option<Polynomial> {
        if op.is(Llvm::Load) {
            return self.loaded(op, level);
        } else if !op.is_pure() && !op.is(Llvm::Freeze) || op.acc().is_some() {
            return None;
        }
        let operands: Vec<Polynomial> = op
            .operands()
            .into_iter()
            .map(|value| self.number(value))
            .collect();
        let scope = self.scope_of(&operands, level);
        let is_widened = op.is(Llvm::ZExt) && operands[0].terms().any(|(_, factor)| factor < 0);
        let may_wrap = match op.llvm() {
            Some(Llvm::Trunc) => !op.cannot_wrap(false) && !op.cannot_wrap(true),
            Some(Llvm::Mul | Llvm::Shl) => !op.cannot_wrap(true),
            // flang computes extents so, and they do not get near the end of a word.
            Some(Llvm::Add | Llvm::Sub) => {
                op.result().ty().integer_width() < Some(64) && !op.cannot_wrap(true)
            }
            _ => false,
        };
        if is_widened
            || may_wrap
            || op
                .operands()
                .iter()
                .any(|value| self.modular.contains(value))
        {
            self.modular.extend(op.results());
        }
        let is_integer = |value: Value<'e>| {
            value.ty().integer_width().is_some() || value.ty() == op.editor().ty("index")
        };
        let Some(kind) = op
            .llvm()
            .filter(|_| op.results().into_iter().all(is_integer))
        else {
            let is_cast = op.is("builtin.unrealized_conversion_cast")
                && operands.len() == 1
                && is_integer(op.operand(0));
            return Some(if is_cast {
                operands[0].clone()
            } else {
                self.unknown(scope, Variable::default())
            });
        };
        if let Some(exact) = self.arithmetic(op, kind, &operands, scope) {
            return Some(exact);
        }
        let mut inputs = operands.clone();
        inputs.extend(
            op.predicate()
                .map(|predicate| Polynomial::from(predicate as i64)),
        );
        let path = op.attribute("position").map(|path| path.integers());
        inputs.extend(path.into_iter().flatten().map(Polynomial::from));
        let bits = op.result().ty().integer_width();
        let mut variable = Variable {
            choices: self.choices(op, kind, &operands).unwrap_or_default(),
            ..Variable::default()
        };
        let most = match (kind, &operands[..]) {
            (Llvm::ZExt, _) => op
                .operand(0)
                .ty()
                .integer_width()
                .filter(|&bits| bits < 32)
                .map(|bits| (1 << bits) - 1),
            (Llvm::URem, [_, y]) => y
                .as_constant()
                .filter(|&divisor| divisor > 0)
                .map(|divisor| divisor - 1),
            (Llvm::And, [x, y]) => x
                .as_constant()
                .or(y.as_constant())
                .filter(|&mask| mask >= 0),
            (
                Llvm::ICmp
                | Llvm::Select
                | Llvm::Add
                | Llvm::Sub
                | Llvm::Mul
                | Llvm::Shl
                | Llvm::Trunc,
                _,
            )
            | (
                Llvm::SMax | Llvm::SMin | Llvm::UMax | Llvm::UMin | Llvm::Abs | Llvm::ExtractValue,
                _,
            )
            | (Llvm::SDiv | Llvm::UDiv | Llvm::SRem | Llvm::URem, _) => None,
            // Its attributes may matter.
            _ => return Some(self.unknown(scope, variable)),
        };
        inputs.extend(most.map(Polynomial::from));
        Some(
            self.alike(Likeness::Computed(kind, bits, inputs), scope, |own| {
                if let Some(most) = most {
                    variable.facts = vec![own.clone(), Polynomial::from(most).sub(own)?];
                }
                Some(variable)
            }),
        )
    }

    /// The result of `op`, if it is a polynomial in its `operands` and in their quotients.
    fn arithmetic(
        &mut self,
        op: Op<'e>,
        kind: Llvm,
        operands: &[Polynomial],
        scope: Option<LevelId>,
    ) -> Option<Polynomial> {
        let bits = op.result().ty().integer_width()?;
        let power = |shift: &Polynomial| {
            shift
                .as_constant()
                .filter(|shift| (0..62).contains(shift))
                .map(|shift| 1 << shift)
        };
        let result = match (kind, operands) {
            (Llvm::SExt, _) if op.operand(0).ty().integer_width() == Some(1) => return None,
            (Llvm::SExt | Llvm::Freeze | Llvm::Expect, [x, ..]) => return Some(x.clone()),
            (Llvm::ZExt, [x]) => {
                let from = op
                    .operand(0)
                    .ty()
                    .integer_width()
                    .filter(|&from| from < 63)?;
                let is_natural = op
                    .operand(0)
                    .defined_by(Llvm::Trunc)
                    .is_some_and(|cut| cut.cannot_wrap(false));
                let constant = x
                    .as_constant()
                    .map(|constant| (constant & ((1 << from) - 1)).into());
                return constant.or((from >= 32 || is_natural).then(|| x.clone()));
            }
            (Llvm::Trunc, [x]) => x.clone(),
            (Llvm::Add, [x, y]) => x.add(y)?,
            (Llvm::Sub, [x, y]) => x.sub(y)?,
            (Llvm::Mul, [x, y]) => x.mul(y)?,
            (Llvm::Shl, [x, y]) => x.times(power(y)?)?,
            (Llvm::AShr, [x, y]) => return Some(self.quotient(x, power(y)?, true, scope)),
            (Llvm::SDiv | Llvm::SRem | Llvm::UDiv | Llvm::URem, [x, y]) => {
                let divisor = y.as_constant().filter(|&divisor| divisor > 0)?;
                let is_floor = matches!(kind, Llvm::UDiv | Llvm::URem);
                // A negative number stands for a huge one. That has the same remainder only by a power
                // of two, and its quotient is no subscript if it is a whole word's.
                if kind == Llvm::URem && divisor.count_ones() > 1 || kind == Llvm::UDiv && bits < 64
                {
                    return None;
                }
                let quotient = self.quotient(x, divisor, is_floor, scope);
                let is_remainder = matches!(kind, Llvm::SRem | Llvm::URem);
                return if is_remainder {
                    x.plus(&(-divisor).into(), &quotient)
                } else {
                    Some(quotient)
                };
            }
            _ => return None,
        };
        let is_small = |(product, factor): (&Vec<usize>, i64)| {
            let spare = if product.is_empty() { 2 } else { SPARE_BITS };
            let has_any_step = |&unknown: &usize| {
                let level = self.space.variables[unknown]
                    .scope
                    .map(|level| &self.space.levels[level]);
                level.is_some_and(|level| level.counter == unknown && level.step.is_none())
            };
            let is_one_to_one =
                matches!(kind, Llvm::Add | Llvm::Sub) || !product.iter().any(has_any_step);
            factor.unsigned_abs() >> (bits.min(64) - spare) == 0 && is_one_to_one
        };
        let cannot_wrap = op.cannot_wrap(true) || kind == Llvm::Trunc && op.cannot_wrap(false);
        (cannot_wrap || bits >= 32 && result.terms().all(is_small)).then_some(result)
    }

    /// `dividend / divisor`, rounded down or else towards zero.
    fn quotient(
        &mut self,
        dividend: &Polynomial,
        divisor: i64,
        is_floor: bool,
        scope: Option<LevelId>,
    ) -> Polynomial {
        if let Some((whole, _)) = dividend
            .divide(&divisor.into())
            .filter(|(_, rest)| rest.is_zero())
        {
            return whole;
        } else if let Some(constant) = dividend.as_constant() {
            return if is_floor {
                constant.div_euclid(divisor)
            } else {
                constant / divisor
            }
            .into();
        }
        let likeness = Likeness::Quotient {
            is_floor,
            dividend: dividend.clone(),
            divisor,
        };
        self.alike(likeness, scope, |own| {
            let rest = dividend.plus(&(-divisor).into(), own)?;
            let least = if is_floor { 0 } else { 1 - divisor };
            let facts = vec![
                rest.sub(&least.into())?,
                Polynomial::from(divisor).above(&rest)?,
            ];
            Some(Variable {
                facts,
                ..Variable::default()
            })
        })
    }

    /// The values that `op` picks from, each with its conditions.
    fn choices(
        &mut self,
        op: Op<'e>,
        kind: Llvm,
        operands: &[Polynomial],
    ) -> Option<Vec<(Polynomial, Vec<Polynomial>)>> {
        Some(match (kind, operands) {
            _ if op.result().ty().integer_width() == Some(1) => return None,
            (Llvm::Select, [_, x, y]) => [(x, true), (y, false)]
                .map(|(value, holds)| (value.clone(), self.conditions(op.operand(0), holds)))
                .into(),
            (Llvm::SMax, [x, y]) => {
                vec![(x.clone(), vec![x.sub(y)?]), (y.clone(), vec![y.above(x)?])]
            }
            (Llvm::SMin, [x, y]) => {
                vec![(x.clone(), vec![y.sub(x)?]), (y.clone(), vec![x.above(y)?])]
            }
            _ => return None,
        })
    }

    /// What `load` gets, if that is a scalar argument which its function never changes. The host's reads of
    /// it, as for an array's extent, are then the same number as the device's.
    fn argument(&mut self, load: Op<'e>) -> Option<Polynomial> {
        let on_host = |address: Value<'e>| {
            let mapping = Clause::defining(address).filter(|clause| !clause.is_privatising());
            mapping.map_or(address, Clause::host_variable)
        };
        let key @ (variable, _) = (
            on_host(load.operand(0)),
            load.result().ty().integer_width()?,
        );
        if variable.definition().is_none() && !self.arguments.contains_key(&key) {
            let is_unique = |place: &Place<'e>| {
                on_host(place.address) == variable
                    && place.object.origin == Origin::Unique
                    && place.object.storage.is_none()
            };
            let is_steady = !effects::is_ordered(load)
                && self.outline.places.iter().any(is_unique)
                && is_only_read(variable);
            let number = is_steady.then(|| self.unknown(None, Variable::default()));
            self.arguments.insert(key, number);
        }
        self.arguments.get(&key)?.clone()
    }

    fn loaded(&mut self, load: Op<'e>, level: Option<LevelId>) -> Option<Polynomial> {
        if let Some(stored) = self.things.stored_value(&self.outline, load) {
            let number = self.number(stored);
            if self.modular.contains(&stored) {
                self.modular.insert(load.result());
            }
            return Some(number);
        }
        if let Some(number) = self.argument(load) {
            return Some(number);
        }
        let (effects, _) = self
            .things
            .effects
            .get(&load)
            .filter(|_| !effects::is_ordered(load))?;
        let effect = *effects.first()?;
        let (instance, reference) = self.refer(effect);
        let Reference {
            subscripts, bytes, ..
        } = reference;
        let bytes = bytes?;
        let part: Vec<Polynomial> = subscripts
            .into_iter()
            .chain([Some(bytes.offset), Some(bytes.width)])
            .collect::<Option<_>>()?;

        let around: Vec<Option<LevelId>> = self
            .outline
            .outwards(level)
            .map(Some)
            .chain([None])
            .collect();
        let steady = (around.into_iter())
            .take_while(|&around| !self.things.may_change(effect.thing, around))
            .last()?;
        let outside = steady.and_then(|steady| self.outline.frames[steady].parent);
        let scope = self
            .scope_of(instance.iter().chain(&part), level)
            .max(outside);
        Some(self.alike(
            Likeness::Loaded(effect.thing, instance, part, steady),
            scope,
            |_| None,
        ))
    }
}

/// Whether nothing changes `variable`, on the host or on a device.
fn is_only_read(variable: Value<'_>) -> bool {
    effects::accesses(variable)
        .into_iter()
        .all(|(op, how)| match Clause::of(op) {
            Some(clause) if !clause.is_privatising() => {
                matches!(
                    clause.source(),
                    DataClause::CopyIn | DataClause::GetDevicePtr
                ) && is_only_read(clause.result())
            }
            _ => how == Access::Read || how == Access::Escape && op.acc().is_some(),
        })
}
