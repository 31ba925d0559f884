//! Integers, conditions and loops, as polynomials.
//!
//! A value that is no sum or product becomes an unknown. Two that are computed alike from the same
//! numbers are one unknown, and so are two loads from a place that nothing can have written between them.
//!
//! Arithmetic of 32 bits or more is taken not to wrap round, even where it may, as long as its factors
//! are small: to come round to the same subscript it would have to sweep 2³¹ elements first.

use super::Reader;
use super::outline::Repeat;
use crate::analysis::dependence::{LevelId, Reference, Variable};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Block, Compare, Llvm, Op, TypeExt, Value};

/// No expression that a person writes is deeper.
const DEEPEST: usize = 64;
/// Arithmetic that may wrap round has factors this many bits narrower than itself, or is not read.
const SPARE_BITS: u32 = 16;
/// Of the conditions around a block, only the innermost so many are kept.
const MOST_FACTS: usize = 16;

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
        let is_cut = op.is(Llvm::Trunc) && !op.cannot_wrap(true) && !op.cannot_wrap(false);
        if is_widened
            || is_cut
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
            | (Llvm::SMax | Llvm::SMin | Llvm::UMax | Llvm::UMin | Llvm::Abs, _)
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

    fn loaded(&mut self, load: Op<'e>, level: Option<LevelId>) -> Option<Polynomial> {
        if let Some(stored) = self.things.stored_value(&self.outline, load) {
            let number = self.number(stored);
            if self.modular.contains(&stored) {
                self.modular.insert(load.result());
            }
            return Some(number);
        }
        let (effects, _) = self
            .things
            .effects
            .get(&load)
            .filter(|_| !crate::analysis::effects::is_ordered(load))?;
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

    /// Some of what is not negative if `condition` is as `holds` says.
    fn conditions(&mut self, condition: Value<'e>, holds: bool) -> Vec<Polynomial> {
        let Some(op) = condition.definition().filter(|_| self.depth < DEEPEST) else {
            return Vec::new();
        };
        self.depth += 1;
        let is_zero = |index| {
            op.operand(index).constant() == Some(0)
                || op.operand(index).defined_by(Llvm::Zero).is_some()
        };
        let truth = || {
            op.operand(0)
                .defined_by(Llvm::ZExt)
                .map(|wide| wide.operand(0))
                .filter(|narrow| narrow.ty().integer_width() == Some(1))
        };
        let facts = match (op.llvm(), op.predicate()) {
            (Some(kind @ (Llvm::And | Llvm::Or)), _) if holds == (kind == Llvm::And) => op
                .operands()
                .into_iter()
                .flat_map(|part| self.conditions(part, holds))
                .collect(),
            (Some(Llvm::Xor), _) if op.operand(1).constant().is_some_and(|bit| bit != 0) => {
                self.conditions(op.operand(0), !holds)
            }
            (Some(Llvm::ICmp), Some(Compare::NotEqual)) if is_zero(1) && truth().is_some() => {
                truth().map_or(Vec::new(), |truth| self.conditions(truth, holds))
            }
            (Some(Llvm::ICmp), Some(predicate))
                if op.operand(0).ty().integer_width() >= Some(32) =>
            {
                let [x, y] = [0, 1].map(|index| self.number(op.operand(index)));
                let facts = match (predicate, holds) {
                    _ if op
                        .operands()
                        .iter()
                        .any(|value| self.modular.contains(value)) =>
                    {
                        Vec::new()
                    }
                    (Compare::Equal, true) | (Compare::NotEqual, false) => {
                        vec![x.sub(&y), y.sub(&x)]
                    }
                    (Compare::Less, true) | (Compare::GreaterOrEqual, false) => vec![y.above(&x)],
                    (Compare::LessOrEqual, true) | (Compare::Greater, false) => vec![y.sub(&x)],
                    (Compare::Greater, true) | (Compare::LessOrEqual, false) => vec![x.above(&y)],
                    (Compare::GreaterOrEqual, true) | (Compare::Less, false) => vec![x.sub(&y)],
                    _ => Vec::new(),
                };
                facts.into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        self.depth -= 1;
        facts
    }

    /// What is not negative when `from` branches to `to`.
    fn conditions_of_edge(&mut self, from: Block<'e>, to: Block<'e>) -> Vec<Polynomial> {
        match (
            from.terminator().filter(|last| last.is(Llvm::CondBr)),
            &from.successors()[..],
        ) {
            (Some(branch), &[then, otherwise]) if then != otherwise => {
                self.conditions(branch.operand(0), to == then)
            }
            _ => Vec::new(),
        }
    }

    /// Notes what the branches that lead to `block` have tested.
    pub(super) fn enter_block(&mut self, block: Block<'e>) {
        let Some(dominator) = self.outline.sites[&block].dominator else {
            return;
        };
        let mut facts = self.facts.get(&dominator).cloned().unwrap_or_default();
        if block.predecessors() == [dominator] {
            facts.extend(self.conditions_of_edge(dominator, block));
        }
        facts.drain(..facts.len().saturating_sub(MOST_FACTS));
        self.facts.insert(block, facts);
    }

    /// Adds `level` to the space, and learns its indices.
    pub(super) fn enter_level(&mut self, level: LevelId) {
        let frame = &self.outline.frames[level];
        let parent = frame.parent;
        match frame.repeat {
            Repeat::Dimension(found, dimension) => {
                let [first, limit, step] = found.limits(dimension).map(|value| self.number(value));
                let step = step.as_constant();
                let is_inclusive = found.is_inclusive(dimension);
                let last = step.and_then(|step| {
                    limit.sub(&if is_inclusive { 0 } else { step.signum() }.into())
                });
                self.space.add_level(parent, &first, last.as_ref(), step);
                let index = found
                    .0
                    .body()
                    .entry()
                    .map(|entry| entry.arguments()[dimension]);
                self.numbers
                    .extend(index.map(|index| (index, self.space.levels[level].index.clone())));
            }
            Repeat::Cycle {
                header,
                ref latches,
                has_one_exit,
            } => {
                let latches = latches.clone();
                self.space.add_level(parent, &0.into(), None, Some(1));
                let counter = self.space.levels[level].counter;
                let count = Polynomial::unknown(counter);
                for (index, argument) in header.arguments().into_iter().enumerate() {
                    let value = self
                        .induction(header, index, &latches)
                        .and_then(|(first, step)| self.number(first).plus(&step.into(), &count));
                    self.numbers.extend(value.map(|value| (argument, value)));
                }
                // The header runs once more than the rest, so it must do nothing but test.
                let only_tests = header
                    .ops()
                    .into_iter()
                    .all(|op| op.is_pure() || op.is_terminator());
                let body = header.successors().into_iter().find(|next| {
                    let inner = self.outline.sites[next].level;
                    *next != header && self.outline.outwards(inner).any(|around| around == level)
                });
                let is_one_test = header
                    .terminator()
                    .and_then(|last| last.operands().first()?.defined_by(Llvm::ICmp))
                    .is_some();
                if let Some(body) = body.filter(|_| has_one_exit && only_tests && is_one_test)
                    && let [room] = &self.conditions_of_edge(header, body)[..]
                    && let (factor, rest) = room.split(counter)
                    && factor.as_constant().is_some_and(|factor| factor < 0)
                    && self.space.is_fixed(&rest, level)
                {
                    self.space.levels[level].bounds = Some(vec![count, room.clone()]);
                }
            }
        }
    }

    /// The first value of an argument of `header`, and what each pass adds to it.
    fn induction(
        &self,
        header: Block<'e>,
        index: usize,
        latches: &[Block<'e>],
    ) -> Option<(Value<'e>, i64)> {
        let argument = header.arguments()[index];
        let (again, entering): (Vec<_>, Vec<_>) = header
            .incoming(index)?
            .into_iter()
            .partition(|(from, _)| latches.contains(from));
        let (&[(_, first)], &[(_, next)]) = (&entering[..], &again[..]) else {
            return None;
        };
        let sum = next
            .definition()
            .filter(|_| argument.ty().integer_width() >= Some(32))?;
        let sign = match sum.llvm()? {
            Llvm::Add => 1,
            Llvm::Sub => -1,
            _ => return None,
        };
        let reloaded = sum
            .operand(0)
            .defined_by(Llvm::Load)
            .and_then(|load| self.things.stored_value(&self.outline, load));
        let mut step = sum.operand(1);
        while let Some(cast) = step
            .definition()
            .filter(|op| op.is(Llvm::Trunc) || op.is(Llvm::SExt))
        {
            step = cast.operand(0);
        }
        let step = step
            .constant()
            .filter(|step| step.unsigned_abs() < 1 << SPARE_BITS)?;
        (reloaded.unwrap_or(sum.operand(0)) == argument).then_some((first, sign * step))
    }
}
