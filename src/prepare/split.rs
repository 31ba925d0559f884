//! Turns a `kernels` construct into a sequence of kernels.
//!
//! Each gang loop that runs exactly once is a kernel of its own, and the code between two such
//! loops is a kernel for one gang. A value that a later kernel needs is computed again there if that
//! is safe, and otherwise travels through device memory.

use super::launch;
use crate::acc::{self, Clause, Directive, Group, Loop, NewClause};
use crate::ir::{Block, Builder, Op, Type, Value, ValueMap};
use crate::memory::{self, Access};
use crate::{Error, Result};
use std::collections::HashMap;

/// Moves the code of `construct` into launches before it.
pub(super) fn into_kernels<'e>(
    construct: Directive<'e>,
    region: Directive<'e>,
) -> Result<Vec<Directive<'e>>> {
    let parallel = loops_to_launch(construct.0)?;
    for found in Loop::all_in(construct.0) {
        if found.schedule()?.gang.is_some()
            && !parallel
                .iter()
                .any(|&outer| outer == found || found.0.is_inside(outer.0))
        {
            found.0.warn("this loop runs on one gang, because it lies in a sequential loop, a branch or a block of the 'kernels' construct");
        }
    }
    let whole = launch::of_whole_construct(construct, region);
    whole.0.remove_attribute(acc::FEWER_GANGS);
    if parallel.is_empty() {
        return Ok(vec![whole]);
    }

    let mut kernels = Vec::new();
    for &found in parallel.iter().rev() {
        let after = found.0.next().expect("a loop is no terminator");
        kernels.push(take_tail(whole, after, region));
        let b = Builder::before(found.0);
        let clauses = found.directive().privatising_clauses()?;
        clauses.iter().for_each(|clause| b.take(clause.0));
        let kernel = take_tail(
            whole,
            clauses.first().map_or(found.0, |clause| clause.0),
            region,
        );
        kernel.0.set_attribute(acc::FEWER_GANGS, b.unit());
        kernel.0.set_location(found.0.location());
        kernels.push(kernel);
    }
    kernels.push(whole);
    kernels.reverse();

    Crossings::new(&kernels, region).resolve()?;
    let (idle, working): (Vec<_>, Vec<_>) = kernels
        .into_iter()
        .partition(|kernel| does_nothing(kernel.0));
    idle.into_iter().for_each(|kernel| kernel.0.erase());
    Ok(working)
}

/// The gang loops that run exactly once, whichever way the construct's branches go.
fn loops_to_launch(construct: Op<'_>) -> Result<Vec<Loop<'_>>> {
    // Stack memory of run-time size cannot outlive a kernel.
    let grows_stack = |op: &Op<'_>| op.is("llvm.alloca") && memory::fixed_allocation(*op).is_none();
    if construct.children().iter().any(grows_stack) {
        return Ok(Vec::new());
    }
    let blocks = construct.body().blocks();
    let position: HashMap<Block<'_>, usize> = blocks.iter().copied().zip(0..).collect();
    // Each branch adds one over the blocks that it skips or repeats.
    let mut changes = vec![0isize; blocks.len() + 1];
    for (from, block) in blocks.iter().enumerate() {
        let leaves = block.terminator().is_none_or(acc::is_acc);
        for to in block
            .successors()
            .iter()
            .map(|to| position[to])
            .chain(leaves.then_some(blocks.len()))
        {
            let (begin, end) = if to > from {
                (from + 1, to)
            } else {
                (to, from + 1)
            };
            changes[begin] += 1;
            changes[end] -= 1;
        }
    }
    let (mut loops, mut depth) = (Vec::new(), 0);
    for (block, change) in blocks.into_iter().zip(changes) {
        depth += change;
        for found in block.ops().into_iter().filter_map(Loop::of) {
            if depth == 0 && found.schedule()?.gang.is_some() {
                loops.push(found);
            }
        }
    }
    Ok(loops)
}

/// Moves `first` and all that follows it from `whole` to a new launch just after it.
fn take_tail<'e>(whole: Directive<'e>, first: Op<'e>, region: Directive<'e>) -> Directive<'e> {
    let head = first.block();
    Block::split_before(first);
    Builder::at_end(head).op("acc.yield").build();
    let kernel = launch::empty(whole, region);
    Builder::after(whole.0).take(kernel.0);
    let tail = whole
        .0
        .body()
        .blocks()
        .into_iter()
        .skip_while(|&block| block != head)
        .skip(1);
    tail.for_each(|block| block.move_to(kernel.0.body()));
    kernel
}

fn does_nothing(kernel: Op<'_>) -> bool {
    kernel.descendants().into_iter().all(|op| match op.name() {
        "llvm.load"
        | "llvm.alloca"
        | "llvm.intr.stacksave"
        | "llvm.intr.stackrestore"
        | "acc.yield" => true,
        "llvm.store" => memory::is_private(op.operand(1), kernel),
        "llvm.intr.memcpy" => memory::is_private(op.operand(0), kernel),
        name => op.is_pure() || name.starts_with("llvm.intr.dbg."),
    })
}

/// The values that one kernel defines and a later one uses.
struct Crossings<'e> {
    kernels: Vec<Op<'e>>,
    region: Directive<'e>,
    /// Local variables of which each kernel may have its own, with the write that initialises one.
    repeatable: HashMap<Value<'e>, Option<Op<'e>>>,
    /// The device memory that holds each value which cannot be computed again.
    saved: ValueMap<'e>,
}

impl<'e> Crossings<'e> {
    fn new(kernels: &[Directive<'e>], region: Directive<'e>) -> Self {
        let kernels = kernels.iter().map(|kernel| kernel.0).collect();
        Self {
            kernels,
            region,
            repeatable: HashMap::new(),
            saved: ValueMap::new(),
        }
    }

    fn resolve(mut self) -> Result {
        for op in self
            .kernels
            .iter()
            .flat_map(|kernel| kernel.children())
            .collect::<Vec<_>>()
        {
            if op.is("llvm.alloca") {
                self.place_variable(op);
            } else if op.is("llvm.intr.stackrestore") {
                // Nothing here grows the stack.
                op.erase();
            }
        }
        for kernel in self.kernels.clone() {
            let b = Builder::at_start(kernel.body().entry_or_new());
            let mut map = ValueMap::new();
            for value in kernel.captures() {
                self.import(&b, value, &mut map)?;
            }
            kernel.remap_inside(&map);
        }
        Ok(())
    }

    /// The kernel that holds `op`.
    fn kernel_of(&self, op: Op<'e>) -> Option<Op<'e>> {
        op.ancestors().find(|outer| outer.is("acc.parallel"))
    }

    /// Moves a local variable to device memory, unless each kernel can have its own.
    fn place_variable(&mut self, alloca: Op<'e>) {
        let accesses = memory::accesses(alloca.result());
        let is_top_level = |op: Op<'e>| op.parent() == self.kernel_of(op);
        let escapes = accesses
            .iter()
            .any(|&(op, access)| access == Access::Escape && is_top_level(op));
        let in_one_kernel = accesses
            .windows(2)
            .all(|pair| self.kernel_of(pair[0].0) == self.kernel_of(pair[1].0));
        let initialiser = match self.sole_initialiser(alloca.result()) {
            Some(write) => Some(write),
            None if !escapes && in_one_kernel => None,
            None => {
                let (ty, count) =
                    memory::fixed_allocation(alloca).expect("only fixed sizes are split");
                let ty = if count == 1 {
                    ty
                } else {
                    alloca.editor().array(ty, count as usize)
                };
                alloca.replace_with(&[self.device_variable(ty)]);
                return;
            }
        };
        self.repeatable.insert(alloca.result(), initialiser);
    }

    /// The one write to a local variable, if it always runs and a later kernel can repeat it.
    fn sole_initialiser(&self, variable: Value<'e>) -> Option<Op<'e>> {
        let mut writes = memory::accesses(variable);
        writes.retain(|(_, access)| access.may_write());
        let [(write, Access::Write)] = writes[..] else {
            return None;
        };
        let runs_once = self.kernel_of(write)?.body().entry() == Some(write.block());
        let copies_constant = || {
            let source = write.operand(1);
            write.is("llvm.intr.memcpy")
                && memory::base_of(source) != variable
                && self.is_unchanging(source)
        };
        (runs_once && (write.is("llvm.store") || copies_constant())).then_some(write)
    }

    /// Whether the memory at `address` holds the same, once written, throughout the construct.
    fn is_unchanging(&self, address: Value<'e>) -> bool {
        let base = memory::base_of(address);
        match Clause::defining(base) {
            Some(clause) => {
                clause.is_scalar()
                    && !memory::accesses(base)
                        .iter()
                        .any(|(_, access)| access.may_write())
            }
            None => {
                base.defined_by("llvm.alloca").is_some() && self.sole_initialiser(base).is_some()
            }
        }
    }

    fn device_variable(&self, ty: Type<'e>) -> Value<'e> {
        let b = Builder::before(self.region.0);
        let clause = NewClause::whole(b.frame_slot(ty), ty).build(&b, "acc.create");
        self.region.push(Group::Data, clause.result());
        clause.result()
    }

    /// Makes `value` available where `b` inserts, if an earlier kernel defines it.
    fn import(&mut self, b: &Builder<'e>, value: Value<'e>, map: &mut ValueMap<'e>) -> Result {
        let owner = value.block().parent();
        if map.contains_key(&value) || !self.kernels.contains(&owner) {
            return Ok(());
        }
        let repeats = |op: &Op<'e>| {
            op.is("llvm.alloca")
                || op.is_pure()
                || op.is("llvm.load") && self.is_unchanging(op.operand(0))
        };
        if let Some(op) = value.definition().filter(repeats) {
            self.repeat(b, op, map)?;
            let initialiser = self.repeatable.get(&value).copied().flatten();
            if let Some(write) =
                initialiser.filter(|write| write.parent() != Some(b.block().parent()))
            {
                self.repeat(b, write, map)?;
            }
            return Ok(());
        }

        if b.storage(value.ty()) != Some(value.ty()) {
            return Err(Error::unsupported(
                owner,
                format!(
                    "a value of type '{}' that outlives a loop in 'kernels'",
                    value.ty()
                ),
            ));
        }
        if !self.saved.contains_key(&value) {
            let memory = self.device_variable(value.ty());
            value
                .definition()
                .map_or_else(|| Builder::at_start(value.block()), Builder::after)
                .store(value, memory);
            self.saved.insert(value, memory);
        }
        map.insert(value, b.load(value.ty(), self.saved[&value]));
        Ok(())
    }

    fn repeat(&mut self, b: &Builder<'e>, op: Op<'e>, map: &mut ValueMap<'e>) -> Result {
        op.operands()
            .into_iter()
            .try_for_each(|operand| self.import(b, operand, map))?;
        b.clone_op(op, map);
        Ok(())
    }
}
