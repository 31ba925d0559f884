//! `hlfir.declare`, which stands for a Fortran variable.

use super::FirType;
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
        self.0.results()[1]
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

    /// Whether it shares bytes of a common block with `other`, which another scope may lay out
    /// differently.
    pub fn overlaps_in_block(self, other: Self) -> bool {
        let block = self.block_symbol();
        if block.is_none() || block != other.block_symbol() {
            return false;
        }
        let start = |variable: Self| variable.0.attribute("storage_offset")?.integer();
        let ends_before = |first: Self, second: Self| {
            let bytes = super::types::stored_bytes(first.0, first.raw().ty().pointee()?)?;
            Some(start(first).unwrap_or(0) + bytes <= start(second).unwrap_or(0))
        };
        ends_before(self, other) != Some(true) && ends_before(other, self) != Some(true)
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
        if self.is("bind_c") && !unique.starts_with("_Q") {
            return unique;
        }
        unique
            .rsplit(|c: char| c.is_ascii_uppercase())
            .next()
            .unwrap_or_default()
            .into()
    }

    /// Its Fortran attributes, such as `optional`.
    pub fn attributes(self) -> Vec<String> {
        self.0
            .attribute("fortran_attrs")
            .map(|attributes| attributes.cases())
            .unwrap_or_default()
    }

    /// Whether it has the Fortran attribute `name`.
    pub fn is(self, name: &str) -> bool {
        self.attributes().iter().any(|found| found == name)
    }

    /// Replaces its Fortran attributes.
    pub fn set_attributes(self, names: &[String]) {
        self.0.remove_attribute("fortran_attrs");
        if !names.is_empty() {
            let text = format!("#fir.var_attrs<{}>", names.join(", "));
            self.0
                .set_attribute("fortran_attrs", self.0.editor().attribute(&text));
        }
    }

    /// Gives it one more Fortran attribute.
    pub fn add_attribute(self, name: &str) {
        if !self.is(name) {
            self.set_attributes(&[self.attributes(), vec![name.into()]].concat());
        }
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
        const KEPT: [&str; 7] = [
            "allocatable",
            "pointer",
            "target",
            "optional",
            "contiguous",
            "volatile",
            "asynchronous",
        ];
        let copy = Self(b.clone_op(self.0, map));
        copy.0.set_operand(MEMORY, memory);
        copy.0.set_operand_group(DUMMY_SCOPE, scope.as_slice());
        copy.0.set_operand_group(STORAGE, &[]);
        copy.0
            .set_attribute("storage_offset", b.attribute("0 : ui64"));
        copy.0.remove_attribute("dummy_arg_no");
        let mut attributes = self.attributes();
        attributes.retain(|name| KEPT.contains(&name.as_str()));
        copy.set_attributes(&attributes);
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
