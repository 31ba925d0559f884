//! What the kernels of one `kernels` construct hand to each other.
//!
//! A value that a later kernel needs is computed again there if that is safe, and otherwise travels
//! through device memory.

use crate::acc::{self, Acc, Clause, Directive, Group, NewClause};
use crate::analysis::effects::{self, Access};
use crate::analysis::flow::Flow;
use crate::analysis::objects;
use crate::ir::{self, Builder, Llvm, Op, Type, Value, ValueMap};
use crate::{Error, Result};
use std::collections::HashMap;

/// Memory for one `ty`, which all the kernels of `region` share.
pub(super) fn device_variable<'e>(region: Directive<'e>, ty: Type<'e>) -> Value<'e> {
    let b = Builder::before(region.0);
    let clause = NewClause::whole(b.frame_slot(ty), ty).build(&b, Acc::Create);
    region.push(Group::Data, clause.result());
    clause.result()
}

/// The values that one kernel defines and a later one uses.
pub(super) struct Crossings<'e> {
    kernels: Vec<Op<'e>>,
    region: Directive<'e>,
    /// How the blocks ran before they were parted.
    flow: Flow<'e>,
    /// Local variables of which each kernel may have its own, with the write that initialises one.
    repeatable: HashMap<Value<'e>, Option<Op<'e>>>,
    /// The device memory that holds each value which cannot be computed again.
    saved: ValueMap<'e>,
}

impl<'e> Crossings<'e> {
    pub fn new(kernels: &[Directive<'e>], region: Directive<'e>, flow: Flow<'e>) -> Self {
        let kernels = kernels.iter().map(|kernel| kernel.0).collect();
        Self {
            kernels,
            region,
            flow,
            repeatable: HashMap::new(),
            saved: ValueMap::new(),
        }
    }

    pub fn resolve(mut self) -> Result {
        for op in self
            .kernels
            .iter()
            .flat_map(|kernel| kernel.children())
            .collect::<Vec<_>>()
        {
            if op.is(Llvm::Alloca) {
                self.place_variable(op);
            } else if op.is(Llvm::StackRestore) {
                // Nothing here grows the stack.
                op.erase();
            }
        }
        let mut maps = Vec::new();
        for kernel in self.kernels.clone() {
            let b = Builder::at_start(kernel.body().entry_or_new());
            let mut map = ValueMap::new();
            for value in kernel.captures() {
                self.import(&b, value, &mut map)?;
            }
            maps.push((kernel, map));
        }
        // Only now, since code that is repeated must still name the original variables.
        maps.iter()
            .for_each(|(kernel, map)| kernel.remap_inside(map));
        Ok(())
    }

    /// The kernel that holds `op`.
    fn kernel_of(&self, op: Op<'e>) -> Option<Op<'e>> {
        op.ancestors().find(|outer| outer.is(Acc::Parallel))
    }

    /// Moves a local variable to device memory, unless each kernel can have its own.
    fn place_variable(&mut self, alloca: Op<'e>) {
        let accesses = effects::accesses(alloca.result());
        let is_top_level = |op: Op<'e>| op.parent() == self.kernel_of(op);
        let escapes = accesses
            .iter()
            .any(|&(op, access)| access == Access::Escape && is_top_level(op));
        let in_one_kernel = accesses
            .windows(2)
            .all(|pair| self.kernel_of(pair[0].0) == self.kernel_of(pair[1].0));
        // Sequential code that runs again may read what it wrote the time before.
        let must_last = accesses
            .first()
            .and_then(|&(op, _)| self.kernel_of(op))
            .is_some_and(|kernel| {
                let mut blocks = kernel.body().blocks().into_iter();
                !kernel.has(acc::FEWER_GANGS) && !blocks.any(|block| self.flow.runs_once(block))
            });
        let initialiser = match self.sole_initialiser(alloca.result()) {
            Some(write) => Some(write),
            None if !escapes && in_one_kernel && !must_last => None,
            None => {
                let (ty, count) = ir::fixed_allocation(alloca).expect("only fixed sizes are split");
                let ty = if count == 1 {
                    ty
                } else {
                    alloca.editor().array(ty, count as usize)
                };
                alloca.replace_with(&[device_variable(self.region, ty)]);
                return;
            }
        };
        self.repeatable.insert(alloca.result(), initialiser);
    }

    /// The one write to a local variable, if it always runs and a later kernel can repeat it.
    fn sole_initialiser(&self, variable: Value<'e>) -> Option<Op<'e>> {
        let mut writes = effects::accesses(variable);
        writes.retain(|(_, access)| access.may_write());
        let [(write, Access::Write)] = writes[..] else {
            return None;
        };
        let runs_once = self.flow.runs_once(write.block());
        let copies_constant = || {
            let source = write.operand(1);
            write.is(Llvm::Memcpy)
                && objects::base_of(source) != variable
                && self.is_unchanging(source)
        };
        (runs_once && (write.is(Llvm::Store) || copies_constant())).then_some(write)
    }

    /// Whether the memory at `address` holds the same, once written, throughout the construct.
    fn is_unchanging(&self, address: Value<'e>) -> bool {
        let base = objects::base_of(address);
        match Clause::defining(base) {
            Some(clause) => {
                clause.is_scalar()
                    && !effects::accesses(base)
                        .iter()
                        .any(|(_, access)| access.may_write())
            }
            None => match self.repeatable.get(&base) {
                Some(initialiser) => initialiser.is_some(),
                None => {
                    base.defined_by(Llvm::Alloca).is_some() && self.sole_initialiser(base).is_some()
                }
            },
        }
    }

    /// Makes `value` available where `b` inserts, if an earlier kernel defines it.
    fn import(&mut self, b: &Builder<'e>, value: Value<'e>, map: &mut ValueMap<'e>) -> Result {
        let owner = value.block().parent();
        if map.contains_key(&value) || !self.kernels.contains(&owner) {
            return Ok(());
        }
        let repeats = |op: &Op<'e>| {
            op.is(Llvm::Alloca)
                || op.is_pure()
                || op.is(Llvm::Load) && self.is_unchanging(op.operand(0))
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
            let memory = device_variable(self.region, value.ty());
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
