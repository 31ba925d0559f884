//! What the stages need to know of addresses: where one comes from, and how it is used.

use crate::Config;
use crate::acc::Clause;
use crate::ir::{AttributeExt, Block, Builder, Compare, Op, Symbols, Type, TypeExt, Use, Value};
use std::collections::{HashMap, HashSet};

/// The address that `pointer` is an offset from.
pub fn base_of(mut pointer: Value<'_>) -> Value<'_> {
    while let Some(gep) = pointer.defined_by("llvm.getelementptr") {
        pointer = gep.operand(0);
    }
    pointer
}

/// The global variable that `address` is the address of, unless it is constant.
pub fn variable_global<'e>(address: Value<'e>, symbols: &Symbols<'e>) -> Option<Op<'e>> {
    let global = symbols.referenced(address.defined_by("llvm.mlir.addressof")?, "global_name")?;
    (global.is("llvm.mlir.global") && !global.has("constant")).then_some(global)
}

/// Whether `pointer` leads into storage that belongs to one gang of `construct`.
pub fn is_private<'e>(pointer: Value<'e>, construct: Op<'e>) -> bool {
    let base = base_of(pointer);
    let is_local = base
        .defined_by("llvm.alloca")
        .is_some_and(|op| op.is_inside(construct));
    is_local || Clause::defining(base).is_some_and(Clause::is_privatising)
}

/// Like [`is_private`], but it may be null instead, as for the copy of an unallocated variable.
pub(crate) fn is_private_or_null<'e>(pointer: Value<'e>, construct: Op<'e>) -> bool {
    let base = base_of(pointer);
    match base.defined_by("llvm.select") {
        Some(select) => {
            (select.operands()[1..].iter()).all(|&choice| is_private_or_null(choice, construct))
        }
        None => base.defined_by("llvm.mlir.zero").is_some() || is_private(base, construct),
    }
}

/// What an operation does with an address that it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Nothing that matters.
    None,
    /// It reads there.
    Read,
    /// It writes there.
    Write,
    /// It reduces into it.
    Reduce,
    /// It is a call, which may read and write there but is taken not to keep the address.
    Call,
    /// It reads or writes there atomically.
    Atomic,
    /// It may keep the address, or do anything else.
    Escape,
}

impl Access {
    /// The access that one use of an address makes.
    pub fn of(found: Use<'_>) -> Self {
        let is_atomic = found.op.flag("ordering");
        match (found.op.name(), found.index) {
            ("llvm.load" | "llvm.atomicrmw" | "llvm.cmpxchg", 0) | ("llvm.store", 1)
                if is_atomic =>
            {
                Self::Atomic
            }
            ("acc.atomic.read" | "acc.atomic.write" | "acc.atomic.update" | "llvm.cmpxchg", 0) => {
                Self::Atomic
            }
            ("llvm.load" | "acc.firstprivate", 0) => Self::Read,
            ("llvm.store" | "acc.atomic.read", 1) => Self::Write,
            ("llvm.intr.memcpy" | "llvm.intr.memmove" | "llvm.intr.memset", 0) => Self::Write,
            ("llvm.intr.memcpy" | "llvm.intr.memmove", 1) => Self::Read,
            ("acc.reduction", 0) => Self::Reduce,
            ("llvm.call", _) => Self::Call,
            ("acc.private" | "acc.loop" | "acc.parallel" | "llvm.icmp", _) => Self::None,
            ("llvm.intr.lifetime.start" | "llvm.intr.lifetime.end", _) => Self::None,
            ("llvm.intr.dbg.declare" | "llvm.intr.dbg.value", _) => Self::None,
            _ => Self::Escape,
        }
    }

    /// Whether the memory may differ afterwards.
    pub fn may_write(self) -> bool {
        !matches!(self, Self::None | Self::Read)
    }
}

/// Every access through `pointer` or an offset from it.
pub fn accesses(pointer: Value<'_>) -> Vec<(Op<'_>, Access)> {
    let mut found = Vec::new();
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        for used in pointer.uses() {
            if used.op.is("llvm.getelementptr") {
                pending.push(used.op.result());
            } else if !Clause::is_exit(used.op)
                && !used.op.is("acc.data")
                && !used.op.name().starts_with("acc.declare")
            {
                found.push((used.op, Access::of(used)));
            }
        }
    }
    found.retain(|&(_, access)| access != Access::None);
    found
}

/// Like [`accesses`], but a call of a function in this module stands for the accesses that it makes.
pub fn accesses_through_calls<'e>(
    pointer: Value<'e>,
    symbols: &Symbols<'e>,
) -> Vec<(Op<'e>, Access)> {
    let mut found = Vec::new();
    for (op, access) in accesses(pointer) {
        let (mut pending, mut seen) = (vec![(op, access, pointer)], HashSet::new());
        while let Some((inner, access, pointer)) = pending.pop() {
            let entry = entry_of_callee(inner, symbols).filter(|_| access == Access::Call);
            let Some(entry) = entry else {
                // What a callee keeps in its own frame does not outlast the call.
                let is_kept = inner != op && access == Access::Escape;
                found.push((op, if is_kept { Access::Call } else { access }));
                continue;
            };
            for (argument, parameter) in inner.operands().into_iter().zip(entry.arguments()) {
                if base_of(argument) == pointer && seen.insert(parameter) {
                    pending.extend(
                        accesses(parameter)
                            .into_iter()
                            .map(|(op, how)| (op, how, parameter)),
                    );
                }
            }
        }
    }
    found
}

/// The first block of the function that `call` calls, if this module defines it.
fn entry_of_callee<'e>(call: Op<'e>, symbols: &Symbols<'e>) -> Option<Block<'e>> {
    symbols
        .referenced(call, "callee")?
        .regions()
        .first()?
        .entry()
}

/// The global variables that the procedures which some code calls use by their own names.
pub struct CalleeGlobals<'e> {
    /// Whether each may be written.
    named: HashMap<Op<'e>, bool>,
    /// Some of the procedures are in other files.
    is_incomplete: bool,
}

impl<'e> CalleeGlobals<'e> {
    pub fn of(caller: Op<'e>, symbols: &Symbols<'e>, config: &Config) -> Self {
        let (mut named, mut is_incomplete) = (HashMap::new(), false);
        let (mut pending, mut seen) = (vec![caller], HashSet::new());
        while let Some(code) = pending.pop() {
            for op in code.descendants() {
                if op.is("llvm.call") {
                    let is_library = |name: String| {
                        crate::llvm::is_maths_function(&name) || config.is_library_function(&name)
                    };
                    match entry_of_callee(op, symbols).map(Block::parent) {
                        Some(callee) => pending.extend(seen.insert(callee).then_some(callee)),
                        None => is_incomplete |= !op.text("callee").is_some_and(is_library),
                    }
                } else if op.is("llvm.mlir.addressof")
                    && code != caller
                    && let Some(global) = variable_global(op.result(), symbols)
                {
                    let mut uses = accesses(op.result()).into_iter();
                    *named.entry(global).or_default() |= uses.any(|(_, how)| how.may_write());
                }
            }
        }
        Self {
            named,
            is_incomplete,
        }
    }

    /// Whether one of the procedures may write `global`.
    pub fn may_write(&self, global: Op<'e>) -> bool {
        self.named.get(&global) == Some(&true) || self.is_incomplete && !is_internal(global)
    }

    /// Like [`CalleeGlobals::may_write`], but other files count only for a declared `global`.
    pub fn are_meant_to_write(&self, global: Op<'e>) -> bool {
        self.named.get(&global) == Some(&true) || self.is_incomplete && global.has("acc.declare")
    }

    /// The same for any use.
    pub fn include(&self, global: Op<'e>) -> bool {
        self.named.contains_key(&global) || self.are_meant_to_write(global)
    }
}

/// Whether other files cannot name `symbol`.
pub fn is_internal(symbol: Op<'_>) -> bool {
    let linkage = symbol.attribute("linkage");
    let linkage = linkage.map(|linkage| linkage.cases().concat());
    linkage.is_some_and(|linkage| linkage == "internal" || linkage == "private")
}

/// Whether the regions of `op` might read the `ty` at `pointer` before they have written it.
pub fn is_read_before_written<'e>(op: Op<'e>, pointer: Value<'e>, ty: Type<'e>) -> bool {
    let reads = |op: Op<'e>| {
        let mut operands = op.operands().into_iter().enumerate();
        operands.any(|(index, operand)| {
            let ignores_value =
                || matches!(Access::of(Use { op, index }), Access::None | Access::Write);
            operand == pointer && !ignores_value()
        })
    };
    meets_before_written(op, pointer, ty, reads)
}

/// Whether `call` is of a function in this module that cannot return before it has written the `ty`
/// at `pointer`.
pub fn always_writes<'e>(
    call: Op<'e>,
    pointer: Value<'e>,
    ty: Type<'e>,
    symbols: &Symbols<'e>,
) -> bool {
    let Some(entry) = entry_of_callee(call, symbols) else {
        return false;
    };
    let returns = |op: Op<'e>| op.is("llvm.return");
    let mut pairs = call.operands().into_iter().zip(entry.arguments());
    pairs.any(|(argument, parameter)| {
        argument == pointer && !meets_before_written(entry.parent(), parameter, ty, returns)
    })
}

/// Whether the regions of `op` might run a `wanted` operation before they have written the `ty` at
/// `pointer`.
fn meets_before_written<'e>(
    op: Op<'e>,
    pointer: Value<'e>,
    ty: Type<'e>,
    wanted: impl Fn(Op<'e>) -> bool,
) -> bool {
    let overwrites =
        |op: Op<'e>| op.is("llvm.store") && op.operand(1) == pointer && op.operand(0).ty() == ty;

    let mut pending: Vec<_> = op
        .regions()
        .into_iter()
        .filter_map(|region| region.entry())
        .collect();
    let mut seen = HashSet::new();
    'blocks: while let Some(block) = pending.pop() {
        for op in block.ops() {
            if overwrites(op) {
                continue 'blocks;
            } else if wanted(op) {
                return true;
            }
            // A nested region may not run, so what it writes does not count afterwards.
            pending.extend(op.regions().into_iter().filter_map(|region| region.entry()));
        }
        pending.extend(
            block
                .successors()
                .into_iter()
                .filter(|&next| seen.insert(next)),
        );
    }
    false
}

/// The bytes of an LLVM type on a 64-bit GPU, where everything is naturally aligned.
pub fn size_of(ty: Type<'_>) -> u64 {
    layout_of(ty).0
}

/// The size and the alignment.
fn layout_of(ty: Type<'_>) -> (u64, u64) {
    if let Some((length, element)) = ty.array_parts() {
        let (size, alignment) = layout_of(element);
        return (size * length as u64, alignment);
    }
    if !ty.is_llvm_struct() {
        let bits = ty.bit_width().or(crate::ir::vector_bits(ty)).unwrap_or(64);
        let size = u64::from(bits.div_ceil(8).next_power_of_two());
        return (size, size);
    }
    let fields = ty.fields().into_iter().map(layout_of);
    let (end, alignment) = fields.fold((0, 1), |(end, most): (u64, u64), (size, alignment)| {
        (end.next_multiple_of(alignment) + size, most.max(alignment))
    });
    (end.next_multiple_of(alignment), alignment)
}

/// The `ty` at `address`, as integers.
pub fn bits_at<'e>(b: &Builder<'e>, address: Value<'e>, ty: Type<'e>) -> Vec<Value<'e>> {
    let size = size_of(ty);
    let step = size.min(if size.is_multiple_of(8) && ty.is_scalar() {
        8
    } else {
        4
    });
    let part = |offset: u64| {
        b.load(
            b.int(8 * step as u32),
            b.offset(address, b.i64(offset as i64)),
        )
    };
    (0..size).step_by(step as usize).map(part).collect()
}

/// Whether two results of [`bits_at`] differ.
pub fn differ<'e>(b: &Builder<'e>, old: &[Value<'e>], new: &[Value<'e>]) -> Value<'e> {
    let pairs = old.iter().zip(new);
    let changes = pairs.map(|(&old, &new)| b.compare(old, Compare::NotEqual, new));
    let any = changes.reduce(|x, y| b.binary("llvm.or", x, y));
    any.unwrap_or_else(|| b.bool(false))
}

/// The element type and the constant count of an `llvm.alloca`.
pub fn fixed_allocation(alloca: Op<'_>) -> Option<(Type<'_>, i64)> {
    Some((
        alloca.attribute("elem_type")?.held_type()?,
        alloca.operand(0).constant()?,
    ))
}

/// Moves an `llvm.alloca` of fixed size to where `to` inserts.
pub fn move_alloca<'e>(alloca: Op<'e>, to: &Builder<'e>) {
    if let Some((_, count)) = fixed_allocation(alloca) {
        alloca.set_operand(0, to.i64(count));
        to.take(alloca);
    }
}

/// Moves an `llvm.alloca` of fixed size to the start of its frame. There it is allocated once, and
/// LLVM can keep its contents in registers.
pub fn hoist_alloca(alloca: Op<'_>) {
    move_alloca(alloca, &Builder::before(alloca).frame_entry());
}
