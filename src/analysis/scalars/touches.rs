//! Each access to a scalar, with a call as one access that sums up its callee.

use super::{Scalar, Usage};
use crate::acc::{Acc, Clause, Recipe};
use crate::analysis::effects::{self, Access};
use crate::analysis::equality::{Equality, sole_store};
use crate::analysis::idioms::{self, Accumulation};
use crate::analysis::liveness::{Liveness, Touch};
use crate::analysis::purity::entry_of_callee;
use crate::ir::{self, AttributeExt, Llvm, Op, Symbols, Type, Use, Value};
use std::collections::HashMap;

/// The most calls within calls that are followed.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A plain load or store, of the whole or of one part of a complex number.
    Load,
    Store,
    /// Any other that is known.
    Other {
        reads: Option<Certainty>,
        writes: Option<Certainty>,
    },
    /// An update with an operator, if that is known.
    Update(Option<Accumulation>),
    /// A call that may read and write it.
    Unknown,
    Atomic,
    Escape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    Maybe,
    Surely,
}

#[derive(Clone, Copy)]
pub(super) struct Touched<'e> {
    pub op: Op<'e>,
    pub kind: Kind,
    part: Option<usize>,
}

impl Touched<'_> {
    pub fn reads(self) -> Option<Certainty> {
        match self.kind {
            Kind::Store => None,
            Kind::Load | Kind::Update(_) => Some(Certainty::Surely),
            Kind::Other { reads, .. } => reads,
            Kind::Unknown | Kind::Atomic | Kind::Escape => Some(Certainty::Maybe),
        }
    }

    fn writes(self) -> Option<Certainty> {
        match self.kind {
            Kind::Load => None,
            Kind::Store => Some(Certainty::Surely),
            Kind::Other { writes, .. } => writes,
            Kind::Update(_) | Kind::Unknown | Kind::Atomic | Kind::Escape => Some(Certainty::Maybe),
        }
    }

    /// Whether it writes each time that it runs.
    pub fn is_sure(self) -> bool {
        !self.op.is(Llvm::Call) || self.writes() == Some(Certainty::Surely)
    }

    pub fn is_on(self, part: usize) -> bool {
        self.part.is_none_or(|own| own == part)
    }
}

/// The accesses to one scalar in some code.
pub(super) struct Touches<'e> {
    ty: Type<'e>,
    pub all: Vec<Touched<'e>>,
}

/// What each parameter that has been met is to its callers.
type Summaries<'e> = HashMap<Value<'e>, Option<Kind>>;

impl<'e> Touches<'e> {
    pub fn of(scalar: Scalar<'e>, code: Op<'e>, symbols: &Symbols<'e>) -> Self {
        Self::collect(scalar, code, symbols, &mut Summaries::new(), 0)
    }

    fn collect(
        scalar: Scalar<'e>,
        code: Op<'e>,
        symbols: &Symbols<'e>,
        summaries: &mut Summaries<'e>,
        depth: usize,
    ) -> Self {
        let (ty, mut all) = (scalar.ty, Vec::new());
        // Each address, with the field that it is of if that is known.
        let mut pending = vec![(scalar.address, Some(0))];
        while let Some((address, field)) = pending.pop() {
            for used @ Use { op, index } in address.uses() {
                if op.is(Llvm::GetElementPtr) {
                    pending.push((op.result(), field_of(op, ty).filter(|_| field == Some(0))));
                    continue;
                }
                if !op.is_inside(code) {
                    continue;
                }
                let access = Access::of(used);
                let is_directive = Clause::is_exit(op)
                    || op.is(Acc::Data)
                    || op.acc().is_some_and(Acc::is_declare);
                if access == Access::None || is_directive {
                    continue;
                }
                // C keeps each parameter in a variable.
                if depth > 0 && op.is(Llvm::Store) && index == 0 && is_only_holder(op) {
                    let loads = op
                        .operand(1)
                        .users()
                        .into_iter()
                        .filter(|user| user.is(Llvm::Load));
                    pending.extend(loads.map(|load| (load.result(), field)));
                    continue;
                }
                let moved = effects::load_or_store(op).map(|(_, moved)| moved);
                let part = field.filter(|_| moved.is_some() && moved == idioms::part_type(ty));
                let is_plain = !effects::is_ordered(op)
                    && (part.is_some() || field == Some(0) && moved == Some(ty));
                let other = |reads, writes| Some(Kind::Other { reads, writes });
                let kind = match access {
                    Access::Read if is_plain => Some(Kind::Load),
                    Access::Write if is_plain => Some(Kind::Store),
                    Access::Read => other(Some(Certainty::Surely), None),
                    Access::Write if field == Some(0) && covers(op, ty) => {
                        other(None, Some(Certainty::Surely))
                    }
                    Access::Write => other(None, Some(Certainty::Maybe)),
                    Access::Reduce => Some(Kind::Update(operator_of(Clause(op), symbols))),
                    Access::Call if field == Some(0) => {
                        summary(used, ty, symbols, summaries, depth)
                    }
                    Access::Call => Some(Kind::Unknown),
                    Access::Atomic => Some(Kind::Atomic),
                    Access::Escape | Access::None => Some(Kind::Escape),
                };
                all.extend(kind.map(|kind| Touched { op, kind, part }));
            }
        }
        Self { ty, all }
    }

    /// The parts that are followed apart: two for a complex number.
    pub fn parts(&self) -> std::ops::Range<usize> {
        0..1 + usize::from(self.all.iter().any(|touch| touch.part.is_some()))
    }

    pub fn writes(&self) -> impl Iterator<Item = Touched<'e>> {
        (self.all.iter().copied()).filter(|touch| touch.writes().is_some())
    }

    /// What they do to one part.
    pub fn on(&self, part: usize) -> impl Iterator<Item = (Op<'e>, Touch)> {
        let touches = self.all.iter().filter(move |touch| touch.is_on(part));
        touches.flat_map(|touch| {
            let write = touch.writes().map(|certainty| match certainty {
                Certainty::Surely => Touch::Overwrites,
                Certainty::Maybe => Touch::MayWrite,
            });
            let both = [touch.reads().map(|_| Touch::Reads), write];
            both.into_iter().flatten().map(|how| (touch.op, how))
        })
    }

    /// How they accumulate, if that is all that they do.
    pub fn accumulation(&self, equality: &Equality<'_, 'e>) -> Option<Accumulation> {
        let (mut how, mut loads, mut stores) = (None, Vec::new(), Vec::new());
        for &Touched { op, kind, part } in &self.all {
            match kind {
                Kind::Load => loads.push((op, part)),
                Kind::Store => stores.push((op, part)),
                Kind::Update(known @ Some(_)) => how = idioms::agree(how, known)?,
                _ => return None,
            }
        }
        let writes = self.writes().map(|write| write.op).collect();
        let own = idioms::accumulation(self.ty, [&loads, &stores], &writes, equality)?;
        idioms::agree(how, own)?
    }
}

/// The field of a complex `ty` that the offset `op` leads to. An offset of nothing leads to the first.
fn field_of<'e>(op: Op<'e>, ty: Type<'e>) -> Option<usize> {
    let constant = |index: Result<i64, Value<'e>>| index.map_or_else(Value::constant, Some);
    let indices: Option<Vec<i64>> = op.indices().into_iter().map(constant).collect();
    let is_complex =
        idioms::part_type(ty).is_some() && op.attribute("elem_type")?.held_type() == Some(ty);
    match indices?[..] {
        [0, 1] if is_complex => Some(1),
        ref all => all.iter().all(|&index| index == 0).then_some(0),
    }
}

/// Whether `store` is all that sets a variable on the stack, which is otherwise only loaded.
fn is_only_holder(store: Op<'_>) -> bool {
    let holder = store.operand(1);
    holder.defined_by(Llvm::Alloca).is_some() && sole_store(holder) == Some(store)
}

/// Whether the write `op`, at the start of a `ty`, is of all of it.
fn covers<'e>(op: Op<'e>, ty: Type<'e>) -> bool {
    let bytes = match effects::load_or_store(op) {
        Some((_, moved)) => Some(ir::size_of(moved)),
        None if op.is(Acc::AtomicRead) => return true,
        None => op.operand(2).constant().map(|bytes| bytes as u64),
    };
    bytes >= Some(ir::size_of(ty))
}

fn operator_of<'e>(clause: Clause<'e>, symbols: &Symbols<'e>) -> Option<Accumulation> {
    let recipe = Recipe::of(clause, symbols).ok()?;
    Accumulation::of_clause(clause, recipe)
}

/// What a call does to the `ty` that it is passed, unless that is nothing.
fn summary<'e>(
    Use { op: call, index }: Use<'e>,
    ty: Type<'e>,
    symbols: &Symbols<'e>,
    summaries: &mut Summaries<'e>,
    depth: usize,
) -> Option<Kind> {
    let is_passed_once = call
        .operands()
        .iter()
        .filter(|&&at| at == call.operand(index))
        .count()
        == 1;
    let entry = entry_of_callee(call, symbols).filter(|_| depth < DEEPEST && is_passed_once);
    let Some(address) = entry.and_then(|entry| entry.arguments().get(index).copied()) else {
        let stated = symbols
            .referenced(call, "callee")
            .and_then(crate::acc::StatedEffects::of);
        return Some(
            match stated.is_some_and(|stated| !stated.writes.contains(&index)) {
                true => Kind::Other {
                    reads: Some(Certainty::Surely),
                    writes: None,
                },
                false => Kind::Unknown,
            },
        );
    };
    if let Some(&known) = summaries.get(&address) {
        return known;
    }
    // A call that leads back here finds this.
    summaries.insert(address, Some(Kind::Unknown));
    let (parameter, function) = (Scalar { address, ty }, address.block().parent());
    let touches = Touches::collect(parameter, function, symbols, summaries, depth + 1);
    let writes = || match Scalar::is_always_written(&touches, function) {
        true => Some(Certainty::Surely),
        false => Some(Certainty::Maybe),
    };
    let is_opaque = touches.all.iter().any(|touch| touch.kind == Kind::Unknown);
    let is_read_first = || {
        touches
            .parts()
            .any(|part| Liveness::new(function, touches.on(part)).is_read_first())
    };
    let other = |reads, writes| Some(Kind::Other { reads, writes });
    let kind = match parameter.classify(&touches, function, symbols) {
        Usage::OnlyRead if touches.all.is_empty() => None,
        Usage::OnlyRead => other(Some(Certainty::Surely), None),
        Usage::Atomic => Some(Kind::Atomic),
        Usage::Accumulated(how) => Some(Kind::Update(Some(how))),
        // What a callee keeps in its own frame does not outlast the call.
        Usage::Reduced | Usage::Lent | Usage::Escapes => Some(Kind::Unknown),
        _ if is_opaque && is_read_first() => Some(Kind::Unknown),
        Usage::SetFirst => other(None, writes()),
        Usage::SetAlike | Usage::PartlySet => other(Some(Certainty::Maybe), writes()),
        Usage::Carried => other(Some(Certainty::Surely), writes()),
    };
    summaries.insert(address, kind);
    kind
}
