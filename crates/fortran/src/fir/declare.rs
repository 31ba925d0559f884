//! `hlfir.declare`, which stands for a Fortran variable, and the `fir.declare` that it becomes.

use super::{FirType, Flag, Flags};
use acclower::ir::{AttributeExt, Builder, Op, Value, ValueMap};

const MEMORY: usize = 0;
const SHAPE: usize = 1;
const LENGTHS: usize = 2;
const DUMMY_SCOPE: usize = 3;
const STORAGE: usize = 4;

/// The declaration of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Declare<'e>(pub Op<'e>);

impl<'e> Declare<'e> {
    /// The declaration that gives `value`.
    pub fn of(value: Value<'e>) -> Option<Self> {
        value.defined_by("hlfir.declare").map(Self)
    }

    /// Declares a variable at `memory`, an array of `shape` if that is given.
    pub fn build(b: &Builder<'e>, memory: Value<'e>, shape: Option<Value<'e>>, name: &str) -> Self {
        // HLFIR keeps lower bounds in a descriptor.
        let has_bounds = shape.is_some_and(|shape| shape.defined_by("fir.shape").is_none());
        let ty = memory
            .ty()
            .pointee()
            .filter(|_| has_bounds)
            .map_or(memory.ty(), FirType::boxed);
        let op = b
            .op("hlfir.declare")
            .groups(&[&[memory], shape.as_slice(), &[], &[], &[]]);
        Self(
            op.attribute("uniq_name", b.string(name))
                .results(&[ty, memory.ty()])
                .build(),
        )
    }

    fn group(self, index: usize) -> Vec<Value<'e>> {
        self.0.operand_groups().swap_remove(index)
    }

    /// What it was declared on.
    pub fn memory(self) -> Value<'e> {
        self.0.operand(MEMORY)
    }

    /// The variable without its local bounds: a plain reference unless it came with a descriptor.
    pub fn raw(self) -> Value<'e> {
        self.0.results().pop().expect("a declaration has a result")
    }

    /// Its `fir.shape`, `fir.shape_shift` or `fir.shift`.
    pub fn shape(self) -> Option<Value<'e>> {
        self.group(SHAPE).pop()
    }

    /// A string's length.
    pub fn length(self) -> Option<Value<'e>> {
        self.group(LENGTHS).pop()
    }

    /// Gives a string its length.
    pub fn set_length(self, length: Option<Value<'e>>) {
        self.0.set_operand_group(LENGTHS, length.as_slice());
    }

    /// The symbol of the common block or equivalence that it is a part of.
    pub fn block_symbol(self) -> Option<String> {
        self.group(STORAGE)
            .pop()?
            .defined_by("fir.address_of")?
            .text("symbol")
    }

    /// That symbol, and the bytes of it at which the variable starts and ends.
    pub fn span_in_block(self) -> Option<(String, i64, i64)> {
        let block = self.block_symbol()?;
        let start = self
            .0
            .attribute("storage_offset")
            .and_then(|start| start.integer());
        let start = start.unwrap_or(0);
        let stored = self.raw().ty().pointee();
        let bytes = stored.and_then(|ty| super::types::stored_bytes(self.0, ty));
        Some((block, start, bytes.map_or(i64::MAX, |bytes| start + bytes)))
    }

    /// Whether it shares bytes of a common block with `other`, which another scope may lay out
    /// differently.
    pub fn overlaps_in_block(self, other: Self) -> bool {
        let spans = self.span_in_block().zip(other.span_in_block());
        spans.is_some_and(|(a, b)| a.0 == b.0 && a.1 < b.2 && b.1 < a.2)
    }

    /// Its name, made unique by flang.
    pub fn unique_name(self) -> String {
        self.0.text("uniq_name").unwrap_or_default()
    }

    /// Whether it is in a module, a common block, or anywhere else that every procedure may see.
    pub fn is_global(self) -> bool {
        let name = self.unique_name();
        self.block_symbol().is_some() || !name.starts_with("_Q") || !name.contains('F')
    }

    /// Its name in the source. In a unique name, capitals separate the scopes.
    pub fn name(self) -> String {
        let unique = self.unique_name();
        if self.is(Flag::BindC) && !unique.starts_with("_Q") {
            return unique;
        }
        unique
            .rsplit(|c: char| c.is_ascii_uppercase())
            .next()
            .unwrap_or_default()
            .into()
    }

    /// Whether it has the Fortran attribute `flag`.
    pub fn is(self, flag: Flag) -> bool {
        Flags::of(self.0).has(flag)
    }

    /// Gives it one more Fortran attribute.
    pub fn add(self, flag: Flag) {
        Flags::of(self.0).with(flag).set_on(self.0);
    }

    /// Whether it is a dummy argument of its procedure.
    pub fn is_dummy(self) -> bool {
        !self.group(DUMMY_SCOPE).is_empty()
    }

    /// The operands that a copy of it needs, beside its memory.
    pub fn parameters(self) -> Vec<Value<'e>> {
        [self.group(SHAPE), self.group(LENGTHS)].concat()
    }

    /// Declares the same variable at `memory`: as a dummy argument if there is a `scope`, else as
    /// a local. `map` replaces its shape, and learns the new results.
    pub fn again(
        self,
        b: &Builder<'e>,
        memory: Value<'e>,
        scope: Option<Value<'e>>,
        map: &mut ValueMap<'e>,
    ) -> Self {
        const KEPT: [Flag; 7] = [
            Flag::Allocatable,
            Flag::Pointer,
            Flag::Target,
            Flag::Optional,
            Flag::Contiguous,
            Flag::Volatile,
            Flag::Asynchronous,
        ];
        let copy = Self(b.clone_op(self.0, map));
        copy.0.set_operand(MEMORY, memory);
        copy.0.set_operand_group(DUMMY_SCOPE, scope.as_slice());
        copy.0.set_operand_group(STORAGE, &[]);
        copy.0
            .set_attribute("storage_offset", b.attribute("0 : ui64"));
        copy.0.remove_attribute("dummy_arg_no");
        Flags::of(self.0).among(&KEPT).set_on(copy.0);
        copy
    }

    /// The operations that use the variable.
    pub fn users(self) -> Vec<Op<'e>> {
        self.0
            .results()
            .into_iter()
            .flat_map(Value::users)
            .collect()
    }
}
