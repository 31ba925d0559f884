//! Creating, cloning and moving operations at an insertion point.

use super::{Attribute, Block, Editor, Location, Op, Type, Value, ValueMap, ffi};
use melior::ir::operation::OperationBuilder;
use melior::ir::{Identifier, Operation};
use mlir_sys::*;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) enum Point<'e> {
    Before(Op<'e>),
    End(Block<'e>),
}

/// Inserts operations at one point, all with one location.
#[derive(Clone)]
pub struct Builder<'e> {
    pub(super) point: Cell<Point<'e>>,
    location: Location<'e>,
    editor: &'e Editor,
}

impl<'e> std::ops::Deref for Builder<'e> {
    type Target = &'e Editor;

    fn deref(&self) -> &&'e Editor {
        &self.editor
    }
}

impl<'e> Builder<'e> {
    fn new(point: Point<'e>, like: Op<'e>) -> Self {
        Self {
            point: Cell::new(point),
            location: like.location(),
            editor: like.editor(),
        }
    }

    /// Inserts before `op`, with its location.
    pub fn before(op: Op<'e>) -> Self {
        Self::new(Point::Before(op), op)
    }

    /// Inserts after `op`, with its location.
    pub fn after(op: Op<'e>) -> Self {
        Self::new(op.next().map_or(Point::End(op.block()), Point::Before), op)
    }

    /// Inserts before what `block` holds now, with its parent's location.
    pub fn at_start(block: Block<'e>) -> Self {
        Self::new(
            block.first().map_or(Point::End(block), Point::Before),
            block.parent(),
        )
    }

    /// Inserts at the end of `block`, with its parent's location.
    pub fn at_end(block: Block<'e>) -> Self {
        Self::new(Point::End(block), block.parent())
    }

    /// The same point with another location.
    pub fn located(self, location: Location<'e>) -> Self {
        Self { location, ..self }
    }

    /// A builder with the same location at the end of `block`.
    pub fn appending_to(&self, block: Block<'e>) -> Self {
        Self::at_end(block).located(self.location)
    }

    /// The location that new operations get.
    pub fn current_location(&self) -> Location<'e> {
        self.location
    }

    /// The block that it inserts into.
    pub fn block(&self) -> Block<'e> {
        match self.point.get() {
            Point::Before(op) => op.block(),
            Point::End(block) => block,
        }
    }

    /// Starts an operation called `name`.
    pub fn op<'b>(&'b self, name: impl Into<&'static str>) -> NewOp<'b, 'e> {
        NewOp {
            builder: self,
            state: OperationBuilder::new(name.into(), self.location),
        }
    }

    /// Moves `op` here.
    pub fn take(&self, op: Op<'e>) {
        if matches!(self.point.get(), Point::Before(next) if next == op) {
            self.point.set(Self::after(op).point.get());
            return;
        }
        let destination = self.block().parent();
        assert!(
            destination != op && !destination.is_inside(op),
            "an operation cannot hold itself"
        );
        op.block();
        // SAFETY: `op` is in a block, and is put into another at once.
        unsafe { mlirOperationRemoveFromParent(op.raw) };
        self.insert(op.raw);
    }

    /// Copies `op` here. `map` replaces its operands at every depth, and learns its results.
    pub fn clone_op(&self, op: Op<'e>, map: &mut ValueMap<'e>) -> Op<'e> {
        // SAFETY: the copy is ours until it is inserted.
        let copy = self.insert(unsafe { mlirOperationClone(op.raw) });
        copy.remap_operands(map);
        copy.remap_inside(map);
        map.extend(op.results().into_iter().zip(copy.results()));
        copy
    }

    fn insert(&self, raw: MlirOperation) -> Op<'e> {
        // SAFETY: callers pass an operation that belongs to no block.
        unsafe {
            match self.point.get() {
                Point::Before(op) => {
                    mlirBlockInsertOwnedOperationBefore(op.block().raw, op.raw, raw)
                }
                Point::End(block) => mlirBlockAppendOwnedOperation(block.raw, raw),
            }
        }
        Op::new(self.editor, raw)
    }
}

/// An operation that is being described.
#[must_use]
pub struct NewOp<'b, 'e> {
    builder: &'b Builder<'e>,
    state: OperationBuilder<'e>,
}

impl<'e> NewOp<'_, 'e> {
    fn with(self, change: impl FnOnce(OperationBuilder<'e>) -> OperationBuilder<'e>) -> Self {
        Self {
            state: change(self.state),
            ..self
        }
    }

    /// Appends operands.
    pub fn operands(self, values: &[Value<'e>]) -> Self {
        // SAFETY: the values live until the edit ends.
        let lend = |value: &Value<'e>| unsafe { melior::ir::Value::from_raw(value.raw) };
        let values: Vec<_> = values.iter().map(lend).collect();
        self.with(|state| state.add_operands(&values))
    }

    /// Sets all operands, with the `operandSegmentSizes` that tell their groups apart.
    pub fn groups(self, groups: &[&[Value<'e>]]) -> Self {
        let sizes: Vec<i32> = groups.iter().map(|group| group.len() as i32).collect();
        let sizes = self.builder.i32_array(&sizes);
        self.operands(&groups.concat())
            .attribute("operandSegmentSizes", sizes)
    }

    /// Adds an attribute.
    pub fn attribute(self, name: &str, value: Attribute<'e>) -> Self {
        let context = self.builder.context().to_raw();
        // SAFETY: the context copies the name.
        let name = unsafe { Identifier::from_raw(mlirIdentifierGet(context, ffi::string(name))) };
        self.with(|state| state.add_attributes(&[(name, value)]))
    }

    /// Adds an attribute that `text` spells.
    pub fn parsed(self, name: &str, text: &str) -> Self {
        let value = self.builder.editor.attribute(text);
        self.attribute(name, value)
    }

    /// Appends results.
    pub fn results(self, types: &[Type<'e>]) -> Self {
        self.with(|state| state.add_results(types))
    }

    /// Appends empty regions.
    pub fn regions(self, count: usize) -> Self {
        let regions = (0..count).map(|_| melior::ir::Region::new()).collect();
        self.with(|state| state.add_regions_vec(regions))
    }

    /// Appends successors.
    pub fn successors(self, blocks: &[Block<'e>]) -> Self {
        // SAFETY: the blocks live until the edit ends.
        let lend = |block: &Block<'e>| unsafe { melior::ir::BlockRef::from_raw(block.raw) };
        let blocks: Vec<_> = blocks.iter().map(lend).collect();
        let blocks: Vec<&melior::ir::Block<'e>> = blocks.iter().map(|block| &**block).collect();
        self.with(|state| state.add_successors(&blocks))
    }

    /// Inserts the operation.
    pub fn build(self) -> Op<'e> {
        let op: Operation<'e> = self.state.build().expect("only type inference can fail");
        self.builder.insert(op.into_raw())
    }

    /// Inserts the operation with one result of type `ty`.
    pub fn value(self, ty: Type<'e>) -> Value<'e> {
        self.results(&[ty]).build().result()
    }
}
