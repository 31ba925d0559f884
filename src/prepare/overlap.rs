//! A loop in `kernels` that is independent unless two of its arrays overlap is kept in two versions.
//!
//! ```text
//! for (i = 0; i < n; i++)        if (a + n <= b || b + n <= a)  the loop, in parallel
//!   a[i] = 2 * b[i];             else                           the loop, in order
//! ```
//!
//! The test compares the lowest and highest addresses that the loop can use in each array. Those come
//! from running its subscripts on intervals. Where a subscript is read from memory, the whole array
//! stands in, if its size is known.

use super::extent::{Extent, Span};
use crate::Result;
use crate::acc::{Acc, Clause, Loop, Place};
use crate::analysis::nest::{Nest, TouchId};
use crate::analysis::{effects, objects};
use crate::ir::{self, Builder, Compare, Llvm, Op, TypeExt, Value, ValueMap};
use std::collections::{BTreeMap, HashMap};

/// An array with more different addresses than this is taken whole.
const MOST_ADDRESSES: usize = 256;
/// A loop with more pairs of arrays to compare than this is not tested.
const MOST_PAIRS: usize = 512;
/// No expression that a person writes is deeper.
const DEEPEST: usize = 64;

/// Computes before `found` whether the objects of each of `pairs` are apart, if that can be done.
pub(super) fn test<'e>(
    found: Loop<'e>,
    pairs: &[[TouchId; 2]],
    nest: &mut Nest<'e>,
) -> Result<Option<Value<'e>>> {
    let groups = nest.shared_objects(found);
    let group_of = |touch| {
        groups
            .iter()
            .position(|group| group.contains(&touch))
            .expect("it is shared")
    };
    let mut pairs: Vec<[usize; 2]> = pairs.iter().map(|pair| pair.map(group_of)).collect();
    pairs.iter_mut().for_each(|pair| pair.sort_unstable());
    pairs.sort_unstable();
    pairs.dedup();
    if pairs.len() > MOST_PAIRS {
        return Ok(None);
    }

    let b = Builder::before(found.0);
    let start = b.bool(true);
    let mut ranges = Ranges {
        found,
        nest,
        b: b.clone(),
        copies: ValueMap::new(),
        known: HashMap::new(),
        depth: 0,
    };
    let mut spans = BTreeMap::new();
    for &group in pairs.iter().flatten() {
        if let std::collections::btree_map::Entry::Vacant(entry) = spans.entry(group) {
            entry.insert(ranges.span(&groups[group])?);
        }
    }
    let are_apart = |all, [x, y]: &[usize; 2]| {
        let ([start, end], [other_start, other_end]) = spans[x].zip(spans[y])?;
        let [below, above] = [(end, other_start), (other_end, start)]
            .map(|(x, y)| b.compare(x, Compare::LessOrEqual, y));
        Some(b.binary(Llvm::And, all, b.binary(Llvm::Or, below, above)))
    };
    let answer = pairs.iter().try_fold(start, are_apart);
    let added: Vec<_> = std::iter::successors(start.definition(), |op| op.next())
        .take_while(|&op| op != found.0)
        .collect();
    for op in added.into_iter().rev() {
        if op.is_unused() && op.results().pop() != answer {
            op.erase();
        }
    }
    Ok(answer)
}

/// Runs `found` only if `condition` holds. Returns the copy of it that runs otherwise, of
/// which nothing is stated.
pub(super) fn add_spare<'e>(found: Loop<'e>, condition: Value<'e>) -> Result<Loop<'e>> {
    let (end, next) = Builder::after(found.0).cut();
    end.branch(next, &[]);
    let (head, tested) = Builder::before(found.0).cut();
    let spare = head.appending_to(tested.new_after(&[]));
    head.branch_if(condition, (tested, &[]), (spare.block(), &[]));
    let mut map = ValueMap::new();
    for clause in found.directive().privatising_clauses()? {
        spare.clone_op(clause.0, &mut map);
    }
    let copy = spare.clone_op(found.0, &mut map);
    // Its own variables would have the keys of the original's.
    Place::forget_all_in(copy);
    spare.branch(next, &[]);
    Ok(Loop(copy))
}

/// Computes, before a loop, the least and the greatest that its values can be.
struct Ranges<'a, 'e> {
    found: Loop<'e>,
    nest: &'a mut Nest<'e>,
    b: Builder<'e>,
    copies: ValueMap<'e>,
    known: HashMap<Value<'e>, Option<[Value<'e>; 2]>>,
    depth: usize,
}

impl<'e> Ranges<'_, 'e> {
    /// The addresses that the uses in `group` lie between, as integers.
    fn span(&mut self, group: &[TouchId]) -> Result<Option<Span<'e>>> {
        let mut uses: Vec<_> = group
            .iter()
            .map(|&id| effects::load_or_store(self.nest.touches[id].op))
            .collect();
        uses.dedup();
        let b = self.b.clone();
        let of_use = |access: Option<(Value<'e>, ir::Type<'e>)>| {
            let (address, ty) = access?;
            let [low, high] = self
                .range(address)?
                .map(|end| b.cast(Llvm::PtrToInt, end, b.int(64)));
            Some([low, b.add(high, b.size_of(ty))])
        };
        let spans: Option<Vec<_>> = (uses.len() <= MOST_ADDRESSES)
            .then(|| uses.into_iter().map(of_use).collect())
            .flatten();
        if let Some(spans) = spans {
            return Ok(spans.into_iter().reduce(|x, y| self.union(x, y)));
        }
        let has_shape = group
            .iter()
            .any(|&id| !self.nest.touches[id].reference.subscripts.is_empty());
        let is_start = |base: &Value<'e>| {
            let mut addresses = group.iter().map(|&id| self.nest.touches[id].address());
            !base.is_defined_in(self.found.0)
                && addresses.all(|address| address.map(objects::base_of) == Some(*base))
        };
        let base = self.nest.thing(group[0]).base.filter(is_start);
        match base.zip(base.and_then(|base| Extent::of(base, has_shape))) {
            // A pointer's target may reach beyond its section.
            Some((base, extent)) if has_shape || !matches!(extent, Extent::Array(_)) => {
                let start = b.cast(Llvm::PtrToInt, base, b.int(64));
                Ok(Some(
                    extent.spans(&b)?[0].map(|offset| b.add(start, offset)),
                ))
            }
            _ => Ok(None),
        }
    }

    fn union(&self, [a, b]: [Value<'e>; 2], [c, d]: [Value<'e>; 2]) -> [Value<'e>; 2] {
        [
            self.b.binary(Llvm::SMin, a, c),
            self.b.binary(Llvm::SMax, b, d),
        ]
    }

    /// As addresses, or as `i64`.
    fn range(&mut self, value: Value<'e>) -> Option<[Value<'e>; 2]> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.depth += 1;
        let is_number = value.ty().integer_width().is_some_and(|bits| bits <= 64);
        let range = match self.copy(value) {
            _ if self.depth > DEEPEST || !is_number && !value.ty().is_pointer() => None,
            Some(fixed) => Some(
                [if is_number {
                    self.b.to_i64(fixed)
                } else {
                    fixed
                }; 2],
            ),
            None => match value.definition() {
                Some(op) => self.range_of_result(op),
                None => self.range_of_index(value),
            },
        };
        self.depth -= 1;
        self.known.insert(value, range);
        range
    }

    fn range_of_index(&mut self, index: Value<'e>) -> Option<[Value<'e>; 2]> {
        let owner = Loop::of(index.block().parent())?;
        let dimension = owner
            .0
            .body()
            .entry()?
            .arguments()
            .iter()
            .position(|&found| found == index)?;
        let [first, limit, step] = owner.limits(dimension);
        let ([low, high], limit) = (self.range(first)?, self.range(limit)?);
        let past = self.b.i64((!owner.is_inclusive(dimension)).into());
        Some(match step.constant() {
            Some(1..) => [low, self.b.sub(limit[1], past)],
            Some(..=-1) => [self.b.add(limit[0], past), high],
            _ => self.union([low, high], limit),
        })
    }

    fn range_of_result(&mut self, op: Op<'e>) -> Option<[Value<'e>; 2]> {
        let (b, kind) = (self.b.clone(), op.llvm()?);
        if kind == Llvm::Load {
            return self.range(self.nest.stored_value(op)?);
        }
        let inputs = op
            .operands()
            .into_iter()
            .skip(usize::from(kind == Llvm::Select));
        let inputs: Vec<[Value<'e>; 2]> = inputs
            .map(|value| self.range(value))
            .collect::<Option<_>>()?;
        let is_wide = |value: Value<'e>| value.ty().integer_width() >= Some(32);
        let each = |apply: &dyn Fn(Value<'e>, Value<'e>) -> Value<'e>| {
            [0, 1].map(|end| apply(inputs[0][end], inputs[1][end]))
        };
        Some(match (kind, &inputs[..]) {
            // Each index moves an address the same way.
            (Llvm::GetElementPtr, _) => [0, 1].map(|end| {
                let operands: Vec<_> = inputs.iter().map(|range| range[end]).collect();
                let kept = ["elem_type", "rawConstantIndices"]
                    .into_iter()
                    .filter_map(|name| Some((name, op.attribute(name)?)));
                kept.fold(b.op(kind).operands(&operands), |new, (name, value)| {
                    new.attribute(name, value)
                })
                .value(op.result().ty())
            }),
            _ if !is_wide(op.result()) => return None,
            (Llvm::SExt | Llvm::Trunc | Llvm::Freeze, &[x])
                if op.operand(0).ty().integer_width() > Some(1) =>
            {
                x
            }
            (Llvm::ZExt, &[x]) if is_wide(op.operand(0)) => x,
            (Llvm::Add, _) => each(&|x, y| b.add(x, y)),
            (Llvm::SMax | Llvm::SMin, _) => each(&|x, y| b.binary(kind, x, y)),
            (Llvm::SDiv, _) if op.operand(1).constant() > Some(0) => {
                each(&|x, y| b.binary(kind, x, y))
            }
            (Llvm::Sub, &[x, y]) => [b.sub(x[0], y[1]), b.sub(x[1], y[0])],
            (Llvm::Select, &[x, y]) => self.union(x, y),
            (Llvm::Mul, _)
                if op
                    .operands()
                    .iter()
                    .any(|factor| factor.constant() >= Some(0)) =>
            {
                each(&|x, y| b.mul(x, y))
            }
            (Llvm::Mul, &[x, y]) => {
                let products = x.into_iter().flat_map(|x| y.map(|y| [b.mul(x, y); 2]));
                products.reduce(|x, y| self.union(x, y))?
            }
            _ => return None,
        })
    }

    /// `value` before the loop, if it is the same throughout and safe to compute there.
    fn copy(&mut self, value: Value<'e>) -> Option<Value<'e>> {
        if !value.is_defined_in(self.found.0) {
            return Some(value);
        } else if let Some(&copy) = self.copies.get(&value) {
            return Some(copy);
        }
        let op = value
            .definition()
            .filter(|_| self.depth < DEEPEST && self.nest.is_fixed(value, self.found))?;
        let stored = op
            .is(Llvm::Load)
            .then(|| self.nest.stored_value(op))
            .flatten();
        self.depth += 1;
        let inputs = stored.map_or(op.operands(), |stored| vec![stored]);
        let inputs: Option<Vec<_>> = inputs.into_iter().map(|input| self.copy(input)).collect();
        self.depth -= 1;
        let (b, inputs) = (&self.b, inputs?);
        let copy = match op.llvm()? {
            _ if stored.is_some() => inputs[0],
            Llvm::Load if is_safe_to_read(op.operand(0)) => {
                // An absent argument is at null.
                let is_there = b.is_nonzero(objects::base_of(inputs[0]));
                b.load(
                    value.ty(),
                    b.select(is_there, inputs[0], b.alloca(value.ty())),
                )
            }
            Llvm::SDiv | Llvm::UDiv | Llvm::SRem | Llvm::URem
                if op.operand(1).constant() <= Some(0) =>
            {
                return None;
            }
            _ if op.is_pure() => b.clone_op(op, &mut self.copies).result(),
            _ => return None,
        };
        self.copies.insert(value, copy);
        Some(copy)
    }
}

/// Whether `address` is in a variable, even if the loop would never have got to read it.
fn is_safe_to_read(mut address: Value<'_>) -> bool {
    while let Some(step) = address
        .defined_by(Llvm::GetElementPtr)
        .filter(|step| step.operand_count() == 1)
    {
        address = step.operand(0);
    }
    let is_mapped = |clause: Clause<'_>| {
        !matches!(clause.0.acc(), Some(Acc::NoCreate | Acc::DevicePtr))
            && clause.bounds().is_empty()
    };
    address.defined_by(Llvm::Alloca).is_some() || Clause::defining(address).is_some_and(is_mapped)
}
