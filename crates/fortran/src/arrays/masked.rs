//! Writes a `where` construct as one loop, if each element depends only on its own position.
//!
//! ```fortran
//! where (a > 0)           do i = 1, size(a)
//!   a = 2 * a               if (a(i) > 0) then
//! elsewhere                   a(i) = 2 * a(i)
//!   b = a                   else
//! end where                   b(i) = a(i)
//!                           end if
//!                         end do
//! ```
//!
//! flang saves the mask, and packs the values that it will store, which orders the elements. Its way
//! remains for when the [test](super::overlap) fails, and for constructs with defined assignment,
//! vector subscripts or calls of the user's procedures.

use super::assignments::assign;
use super::elements::{self, is_plain_array, truth};
use super::overlap::{self, Operand, Test};
use crate::fir::{self, FirType, Trait};

use acclower::ir::{Builder, Op, Region, Value};
use std::collections::HashSet;

/// A mask, or a side of an assignment.
#[derive(Clone, Copy)]
struct Expression<'e> {
    region: Region<'e>,
    value: Value<'e>,
}

enum Statement<'e> {
    Assignment {
        source: Expression<'e>,
        target: Expression<'e>,
    },
    Where {
        mask: Expression<'e>,
        then: Vec<Statement<'e>>,
        otherwise: Vec<Statement<'e>>,
    },
}

impl<'e> Expression<'e> {
    fn of(region: Region<'e>) -> Option<Self> {
        let end = region
            .entry()?
            .terminator()
            .filter(|end| end.is("hlfir.yield"))?;
        let value = end.operand(0);
        let only_destroys = end
            .children()
            .iter()
            .all(|op| op.is("hlfir.destroy") || op.is("fir.end"));
        let is_plain = value.ty().data().element().has(Trait::Trivial)
            && !elements::is_descriptor_address(value);
        (only_destroys && is_plain).then_some(Self { region, value })
    }

    /// Its operations, apart from the one that yields it.
    fn code(self) -> Vec<Op<'e>> {
        let mut code = self.region.entry_or_new().ops();
        code.pop();
        code
    }
}

impl<'e> Statement<'e> {
    /// An `hlfir.where`, or an `hlfir.elsewhere` that has a mask.
    fn masked(op: Op<'e>) -> Option<Self> {
        let (then, otherwise) = Self::in_body(op.regions()[1])?;
        Some(Self::Where {
            mask: Expression::of(op.body())?,
            then,
            otherwise,
        })
    }

    /// The statements of `body`, and those of the `elsewhere` that ends it.
    fn in_body(body: Region<'e>) -> Option<(Vec<Self>, Vec<Self>)> {
        let (mut then, mut otherwise) = (Vec::new(), Vec::new());
        for op in body.entry().map(|block| block.ops()).unwrap_or_default() {
            match (op.name(), &op.regions()[..]) {
                ("hlfir.region_assign", &[source, target, defined])
                    if defined.entry().is_none() =>
                {
                    let target =
                        Expression::of(target).filter(|target| is_plain_array(target.value))?;
                    then.push(Self::Assignment {
                        source: Expression::of(source)?,
                        target,
                    });
                }
                ("hlfir.where", _) => then.push(Self::masked(op)?),
                ("hlfir.elsewhere", &[mask, rest]) => {
                    otherwise = match mask.entry() {
                        Some(_) => vec![Self::masked(op)?],
                        None => Self::in_body(rest)?.0,
                    };
                }
                ("fir.end", _) => {}
                _ => return None,
            }
        }
        Some((then, otherwise))
    }

    /// Lists its expressions in the order in which they are evaluated, with whether each is assigned.
    fn list(&self, all: &mut Vec<(Expression<'e>, bool)>) {
        match self {
            Self::Assignment { source, target } => all.extend([(*source, false), (*target, true)]),
            Self::Where {
                mask,
                then,
                otherwise,
            } => {
                all.push((*mask, false));
                then.iter()
                    .chain(otherwise)
                    .for_each(|inner| inner.list(all));
            }
        }
    }

    fn expressions(&self) -> Vec<(Expression<'e>, bool)> {
        let mut all = Vec::new();
        self.list(&mut all);
        all
    }

    /// Builds what it does to one element.
    fn build(&self, b: &Builder<'e>, indices: &[Value<'e>]) {
        let all = |b: &Builder<'e>, statements: &[Self]| {
            statements.iter().for_each(|inner| inner.build(b, indices))
        };
        match self {
            Self::Assignment { source, target } => assign(
                b,
                elements::computed(b, source.value, indices),
                target.value,
                indices,
            ),
            Self::Where {
                mask,
                then,
                otherwise,
            } => {
                let condition = truth(b, elements::computed(b, mask.value, indices));
                fir::either(b, condition, |b| all(b, then), |b| all(b, otherwise));
            }
        }
    }
}

/// If `op` is a `where` construct, computes before it all that is the same for every element, unless
/// one of its assignments could change some of that. flang can then find what is computed twice.
pub(super) fn hoist_operands<'e>(op: Op<'e>) {
    let Some(construct) = op
        .is("hlfir.where")
        .then(|| Statement::masked(op))
        .flatten()
    else {
        return;
    };
    let (mut hoisted, mut assigned) = (Vec::new(), Vec::new());
    let mut staying = HashSet::new();
    for (expression, is_target) in construct.expressions() {
        for step in expression.code() {
            if step.is("hlfir.elemental") {
                staying.insert(step.result());
                continue;
            }
            let operands = step.operands();
            let is_changed = |&operand: &Value<'e>| {
                !operand.ty().has(Trait::Trivial)
                    && !elements::is_descriptor_address(operand)
                    && assigned
                        .iter()
                        .any(|&target| overlap::may_share(target, operand))
            };

            let can_move =
                step.is_pure() || fir::only_reads(step) && !operands.iter().any(is_changed);
            let gives_array = step
                .results()
                .iter()
                .any(|result| result.ty().has(Trait::Expression));
            if !can_move || gives_array || operands.iter().any(|operand| staying.contains(operand))
            {
                return;
            }
            hoisted.push(step);
        }
        assigned.extend(is_target.then_some(expression.value));
    }
    let b = Builder::before(op);
    hoisted.into_iter().for_each(|step| b.take(step));
}

/// Rewrites the `where` construct `op`, if its operands were hoisted.
pub(super) fn rewrite<'e>(op: Op<'e>) {
    let Some(construct) = Statement::masked(op) else {
        return;
    };
    let (mut targets, mut operands) = (Vec::new(), Vec::<Operand<'e>>::new());
    for (expression, is_target) in construct.expressions() {
        let elemental = expression.value.defined_by("hlfir.elemental");
        let is_at_hand = elemental.is_some() || !expression.value.ty().has(Trait::Expression);
        let used = overlap::operands_of(expression.value);
        let Some(used) =
            used.filter(|_| is_at_hand && expression.code() == Vec::from_iter(elemental))
        else {
            return;
        };
        for operand in used {
            operands.extend((!operands.contains(&operand)).then_some(operand));
        }
        targets.extend(
            (is_target && !targets.contains(&expression.value)).then_some(expression.value),
        );
    }
    let Some(&first) = targets.first() else {
        return;
    };
    let b = Builder::before(op);
    let pairs = targets
        .iter()
        .flat_map(|&target| operands.iter().map(move |&operand| (target, operand)));
    let test = overlap::join(
        &b,
        true,
        pairs.map(|(target, operand)| overlap::is_harmless(&b, target, operand)),
    );
    let fused = |b: &Builder<'e>| {
        elements::for_each(b, &elements::extents(b, first), |b, indices| {
            construct.build(b, indices)
        })
    };
    match test {
        Test::Known(false) => {}
        Test::Known(true) => {
            fused(&b);
            op.erase();
        }
        Test::If(condition) => fir::either(&b, condition, fused, |b| b.take(op)),
    }
}
