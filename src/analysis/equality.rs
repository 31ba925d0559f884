//! Whether two values are equal, and whether a value is the same in each iteration of a loop.
//!
//! Front ends leave variables in memory, and compute an expression again each time that it is written.
//! Two values are *equal* if the same operations make them of equal values, and nothing that runs
//! between two loads may write what they read. No algebra is known: `a + b` is not `b + a`.
//!
//! A local variable that is set once stands for what it is set to. Each question has a limit on its
//! work, beyond which the answer is no.

use super::choices::{self, Fork, Term};
use super::effects::{self, Access};
use super::{objects, purity};
use crate::acc::{Object, Place};
use crate::ir::{Block, Llvm, Op, Symbols, Value};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

/// The most operations that one question looks at.
const MOST_STEPS: usize = 20_000;
/// The longest chain of operands that is followed.
const DEEPEST: usize = 64;

/// Answers for the code of one loop or function, while that does not change.
pub(crate) struct Equality<'a, 'e> {
    scope: Op<'e>,
    symbols: &'a Symbols<'e>,
    objects: RefCell<HashMap<Value<'e>, Object>>,
    invariant: RefCell<HashMap<Value<'e>, bool>>,
    /// Whether nothing in the scope may write at each address.
    unchanged: RefCell<HashMap<Value<'e>, bool>>,
    steps_left: Cell<usize>,
}

impl<'a, 'e> Equality<'a, 'e> {
    pub fn new(scope: Op<'e>, symbols: &'a Symbols<'e>) -> Self {
        Self {
            scope,
            symbols,
            objects: RefCell::default(),
            invariant: RefCell::default(),
            unchanged: RefCell::default(),
            steps_left: Cell::new(0),
        }
    }

    /// Whether `a` and `b` are equal wherever the later of them is computed.
    pub fn holds(&self, a: Value<'e>, b: Value<'e>) -> bool {
        self.steps_left.set(MOST_STEPS);
        self.compare(a, b, 0)
    }

    /// Whether `op` does no more than compute its results, from its operands and from memory.
    pub fn only_reads(&self, op: Op<'e>) -> bool {
        op.is(Llvm::Load) && !effects::is_ordered(op)
            || op.llvm().is_some_and(Llvm::is_annotation)
            || self.is_pure(op)
    }

    /// The first block of the function that `call` calls, with the answers for that function.
    pub fn in_callee(&self, call: Op<'e>) -> Option<(Block<'e>, Self)> {
        let entry = purity::entry_of_callee(call, self.symbols)?;
        Some((entry, Self::new(entry.parent(), self.symbols)))
    }

    fn is_pure(&self, op: Op<'e>) -> bool {
        op.is_pure() || op.is(Llvm::Call) && purity::is_pure_call(op, self.symbols)
    }

    /// The one store to `variable`, if that is the scope's own, and is otherwise only loaded.
    pub fn sole_store(&self, variable: Value<'e>) -> Option<Op<'e>> {
        let is_own = objects::is_storage(variable) && variable.is_defined_in(self.scope);
        sole_store(Some(variable).filter(|_| is_own)?)
    }

    /// The choice that `variable` holds where it is loaded, if it is the scope's own, and each path
    /// through the fork before its one load sets it.
    pub fn choice_in(&self, variable: Value<'e>) -> Option<Term<'e>> {
        (variable.defined_by(Llvm::Alloca).is_some() && variable.is_defined_in(self.scope))
            .then_some(())?;
        let mut uses = variable.uses();
        uses.retain(|&used| Access::of(used) != Access::None);
        let (stores, loads): (Vec<_>, Vec<_>) = uses
            .iter()
            .partition(|used| used.op.is(Llvm::Store) && used.index == 1);
        let [crate::ir::Use { op: load, .. }] = loads[..] else {
            return None;
        };
        let fork = Fork::ending_at(load.block()).filter(|_| load.is(Llvm::Load))?;
        let stores: Vec<_> = stores.into_iter().map(|used| used.op).collect();
        let is_fit = |store: &Op<'e>| {
            fork.arms.contains(&store.block()) && store.operand(0).ty() == load.result().ty()
        };
        stores
            .iter()
            .all(is_fit)
            .then(|| fork.stored(&stores))?
            .filter(Term::is_always_set)
    }

    /// What `value` is, if it is loaded from a variable that was set once, just before.
    pub fn resolve(&self, mut value: Value<'e>) -> Value<'e> {
        while let Some(load) = value.defined_by(Llvm::Load)
            && let Some(store) = self.sole_store(load.operand(0))
            && store.operand(0).ty() == value.ty()
            && path_between(store, load).is_some()
        {
            value = store.operand(0);
        }
        value
    }

    fn spend(&self) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(1));
        self.steps_left.get() > 0
    }

    fn compare(&self, a: Value<'e>, b: Value<'e>, depth: usize) -> bool {
        if a == b || a.ty() != b.ty() || depth > DEEPEST || !self.spend() {
            return a == b;
        }
        if let Some((x, y)) = a.constant().zip(b.constant()) {
            return x == y;
        }
        let is_same_step = |(x, y): (Op<'e>, Op<'e>)| {
            let mut operands = x.operands().into_iter().zip(y.operands());
            x.is_like(y)
                && x.results().len() == 1
                && self.only_reads(x)
                && operands.all(|(x, y)| self.compare(x, y, depth + 1))
                && (!x.is(Llvm::Load) || self.is_kept(x, y) || self.is_kept(y, x))
        };
        if a.definition().zip(b.definition()).is_some_and(is_same_step) {
            return true;
        }
        let (x, y) = (self.resolve(a), self.resolve(b));
        if (x, y) != (a, b) {
            return self.compare(x, y, depth + 1);
        }
        let has_fork = a.definition().is_none() || b.definition().is_none();
        let terms = has_fork.then(|| Term::of(a).zip(Term::of(b))).flatten();
        terms.is_some_and(|(x, y)| self.compare_terms(&x, &y, depth + 1))
    }

    fn compare_terms(&self, a: &Term<'e>, b: &Term<'e>, depth: usize) -> bool {
        match (a, b) {
            (&Term::Value(a), &Term::Value(b)) => self.compare(a, b, depth),
            (Term::Choice(x, these), Term::Choice(y, those)) => {
                let mut sides = these.iter().zip(those.iter());
                self.spend()
                    && self.compare(*x, *y, depth)
                    && sides.all(|(a, b)| self.compare_terms(a, b, depth))
            }
            _ => false,
        }
    }

    /// Whether what the load `first` has read is still there at the load `later`.
    fn is_kept(&self, first: Op<'e>, later: Op<'e>) -> bool {
        let is_harmless = |op: Op<'e>| self.spend() && !self.may_write(op, first.operand(0));
        let is_clear = |path: Path<'e>| path.ops().all(is_harmless);
        let from = |start: Op<'e>| Some((start, path_between(start, later)?));
        match starts_of(first).find_map(from) {
            Some((start, path)) => {
                is_clear(path)
                    && (start == first || path_between(start, first).is_some_and(is_clear))
            }
            None => [first, later]
                .iter()
                .all(|load| self.is_invariant(load.result())),
        }
    }

    /// Whether `value` is the same each time that one run of the scope computes it.
    pub fn is_invariant(&self, value: Value<'e>) -> bool {
        self.is_invariant_at(value, 0)
    }

    fn is_invariant_at(&self, value: Value<'e>, depth: usize) -> bool {
        if !value.is_defined_in(self.scope) {
            return true;
        }
        if let Some(&known) = self.invariant.borrow().get(&value) {
            return known;
        }
        let is_unchanged = |address| {
            let is_written =
                || (self.scope.descendants().into_iter()).any(|op| self.may_write(op, address));
            *self
                .unchanged
                .borrow_mut()
                .entry(address)
                .or_insert_with(|| !is_written())
        };
        let answer = value.definition().is_some_and(|op| {
            depth < DEEPEST
                && self.only_reads(op)
                && (op.operands().into_iter()).all(|input| self.is_invariant_at(input, depth + 1))
                && (!op.is(Llvm::Load) || is_unchanged(op.operand(0)))
        });
        self.invariant.borrow_mut().insert(value, answer);
        answer
    }

    /// Whether `op` itself may write what `address` leads to.
    fn may_write(&self, op: Op<'e>, address: Value<'e>) -> bool {
        let may_overlap = |written: Value<'e>| {
            let (x, y) = (self.object(written), self.object(address));
            objects::base_of(written) == objects::base_of(address)
                || !x.key.is_empty() && x.key == y.key
                || objects::may_overlap(&x, &y)
        };
        match effects::of(op) {
            Some(all) => (all.into_iter()).any(|(at, how)| how.may_write() && may_overlap(at)),
            None if self.is_pure(op) => false,
            None => {
                let is_hidden = objects::is_storage(objects::base_of(address))
                    && self.object(address).origin == crate::acc::Origin::Unique;
                let mut passed = op.operands().into_iter();
                !is_hidden || passed.any(|at| objects::base_of(at) == objects::base_of(address))
            }
        }
    }

    /// What is stated of `address` or of what it is an offset from, or else what the IR shows.
    fn object(&self, address: Value<'e>) -> Object {
        if let Some(known) = self.objects.borrow().get(&address) {
            return known.clone();
        }
        let mut places = address.users().into_iter().filter_map(Place::of);
        let stated = places.find(|place| place.address == address && !place.is_indirect);
        let object = match (stated, address.defined_by(Llvm::GetElementPtr)) {
            (Some(place), _) => place.object,
            (None, Some(offset)) => self.object(offset.operand(0)),
            (None, None) => objects::of_base(address, self.symbols),
        };
        self.objects.borrow_mut().insert(address, object.clone());
        object
    }
}

/// The one store to `variable`, if it is otherwise only loaded.
pub(crate) fn sole_store(variable: Value<'_>) -> Option<Op<'_>> {
    let mut stores = Vec::new();
    for used in variable.uses() {
        match (Access::of(used), used.op.llvm()) {
            (Access::None, _) | (Access::Read, Some(Llvm::Load)) => {}
            (Access::Write, Some(Llvm::Store)) => stores.push(used.op),
            _ => return None,
        }
    }
    stores.pop().filter(|_| stores.is_empty())
}

/// `op`, and then the branches of the forks around it, from the inside.
pub(crate) fn starts_of(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    const MOST_NESTED: usize = 16;
    std::iter::successors(Some(op), |op| choices::branch_before(op.block())).take(MOST_NESTED)
}

/// The code that may run after one operation and before another.
pub(crate) struct Path<'e> {
    first: Op<'e>,
    /// The other, or what holds it in the region of the first.
    last: Op<'e>,
    holds_other: bool,
    blocks: Vec<Block<'e>>,
}

/// The code since the latest run of `first`, if that is sure to have run shortly before `later`.
pub(crate) fn path_between<'e>(first: Op<'e>, later: Op<'e>) -> Option<Path<'e>> {
    const MOST_BLOCKS: usize = 256;
    let (start, region) = (first.block(), first.block().region());
    let mut holders = std::iter::once(later).chain(later.ancestors());
    let last = holders.find(|op| op.parent().is_some() && op.block().region() == region)?;
    let (mut blocks, mut seen) = (Vec::new(), HashSet::from([start]));
    let mut pending = match last.block() == start {
        true => first.precedes(last).then(Vec::new)?,
        false => vec![last.block()],
    };
    while let Some(block) = pending.pop() {
        (region.entry() != Some(block) && blocks.len() < MOST_BLOCKS).then_some(())?;
        for from in (block.predecessors().into_iter()).filter(|&from| seen.insert(from)) {
            blocks.push(from);
            pending.push(from);
        }
    }
    Some(Path {
        first,
        last,
        holds_other: last != later,
        blocks,
    })
}

impl<'e> Path<'e> {
    /// Its operations, at any depth.
    pub fn ops(self) -> impl Iterator<Item = Op<'e>> {
        let Self { first, last, .. } = self;
        let from = move |op| std::iter::successors(op, |op: &Op<'e>| op.next());
        let until_last = move |op| from(op).take_while(move |&op| op != last);
        let head = last
            .block()
            .first()
            .filter(|_| last.block() != first.block());
        (until_last(first.next()).chain(until_last(head)))
            .chain(
                self.blocks
                    .into_iter()
                    .flat_map(move |block| from(block.first())),
            )
            .chain(self.holds_other.then_some(last))
            .flat_map(|op| std::iter::once(op).chain(op.descendants()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::with_function;

    /// Whether `%a[0] + 1` is the same before and after `between`.
    fn survives(between: &str) -> bool {
        let compute = |name: &str| {
            format!(
                "%one{name} = llvm.mlir.constant(1 : i32) : i32
                %old{name} = llvm.load %a : !llvm.ptr -> i32
                %{name} = llvm.add %old{name}, %one{name} : i32"
            )
        };
        let text = format!(
            "llvm.func @g()  llvm.func @f(%a: !llvm.ptr, %b: !llvm.ptr, %n: i32, %c: i1) -> i1 {{
            %local = llvm.alloca %n x i32 : (i32) -> !llvm.ptr \n {} \n {between} \n {}
            %r = llvm.icmp \"eq\" %x, %y : i32  llvm.return %r : i1 }}",
            compute("x"),
            compute("y")
        );
        with_function(&text, |function| {
            let symbols = Symbols::new(function.parent().unwrap());
            let result = function.children().pop().unwrap().operand(0);
            let pair = result.definition().unwrap().operands();
            Equality::new(function, &symbols).holds(pair[0], pair[1])
        })
    }

    #[test]
    fn a_write_elsewhere_changes_nothing() {
        assert!(survives(""));
        assert!(survives("llvm.store %n, %local : i32, !llvm.ptr"));
    }

    #[test]
    fn a_write_that_may_overlap_does() {
        assert!(!survives("llvm.call @g() : () -> ()"));
        let store = "llvm.store %n, %b : i32, !llvm.ptr";
        assert!(!survives(store));
        let branch = format!("llvm.cond_br %c, ^1, ^2  ^1: {store} llvm.br ^2  ^2:");
        assert!(!survives(&branch));
    }
}
