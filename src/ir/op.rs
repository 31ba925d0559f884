//! Operations.
//!
//! SAFETY, for the whole file: a handle's operation lives until its edit ends, and each index or
//! optional handle is checked before MLIR sees it.

use super::{Attribute, AttributeExt, Block, Location, Region, Value, ValueMap, ffi, handle};
use melior::ir::AttributeLike;
use mlir_sys::*;
use std::collections::HashSet;

handle! {
    /// An operation.
    Op(MlirOperation)
}

const SEGMENT_SIZES: &str = "operandSegmentSizes";

impl<'e> Op<'e> {
    pub(super) fn optional(editor: &'e super::Editor, raw: MlirOperation) -> Option<Self> {
        (!raw.ptr.is_null()).then(|| Self::new(editor, raw))
    }

    /// The C API's handle, valid until the edit ends.
    pub fn to_raw(self) -> MlirOperation {
        self.raw
    }

    /// Its name, with the dialect.
    pub fn name(self) -> &'e str {
        std::str::from_utf8(self.name_bytes()).unwrap_or_default()
    }

    fn name_bytes(self) -> &'e [u8] {
        unsafe { ffi::bytes(mlirIdentifierStr(mlirOperationGetName(self.raw))) }
    }

    /// Whether it is called `name`.
    pub fn is(self, name: impl AsRef<str>) -> bool {
        self.name_bytes() == name.as_ref().as_bytes()
    }

    /// Whether it ends a block.
    pub fn is_terminator(self) -> bool {
        unsafe { ffi::acclowerIsTerminator(self.raw) }
    }

    /// Whether it only computes its results from its operands.
    pub fn is_pure(self) -> bool {
        let has_regions = unsafe { mlirOperationGetNumRegions(self.raw) } > 0;
        !has_regions && !self.is_terminator() && unsafe { ffi::acclowerIsEffectFree(self.raw) }
    }

    /// Whether it is valid. If not, the context's handlers are told why.
    pub(crate) fn verify(self) -> bool {
        unsafe { mlirOperationVerify(self.raw) }
    }

    /// All that it holds, as text in the generic form and with no locations.
    pub(crate) fn printed(self) -> Vec<u8> {
        unsafe extern "C" fn append(part: MlirStringRef, text: *mut std::ffi::c_void) {
            unsafe { (*text.cast::<Vec<u8>>()).extend(ffi::bytes(part)) }
        }
        let mut text = Vec::<u8>::new();
        unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsPrintGenericOpForm(flags);
            mlirOperationPrintWithFlags(self.raw, flags, Some(append), (&raw mut text).cast());
            mlirOpPrintingFlagsDestroy(flags);
        }
        text
    }

    /// Its location.
    pub fn location(self) -> Location<'e> {
        unsafe { Location::from_raw(mlirOperationGetLocation(self.raw)) }
    }

    /// Changes its location.
    pub fn set_location(self, location: Location<'e>) {
        unsafe { mlirOperationSetLocation(self.raw, location.to_raw()) }
    }

    /// Reports a warning at its source position.
    pub fn warn(self, message: &str) {
        let location = self.editor.location(self.position().as_ref());
        unsafe { ffi::acclowerEmitWarning(location.to_raw(), ffi::string(message)) }
    }

    /// Its operands.
    pub fn operands(self) -> Vec<Value<'e>> {
        (0..self.operand_count()).map(|i| self.operand(i)).collect()
    }

    /// The number of its operands.
    pub fn operand_count(self) -> usize {
        unsafe { mlirOperationGetNumOperands(self.raw) as usize }
    }

    /// One operand, which must exist.
    pub fn operand(self, index: usize) -> Value<'e> {
        assert!(
            index < self.operand_count(),
            "{} lacks an operand",
            self.name()
        );
        Value::new(self.editor, unsafe {
            mlirOperationGetOperand(self.raw, index as isize)
        })
    }

    /// Changes one operand, which must exist.
    pub fn set_operand(self, index: usize, value: Value<'e>) {
        assert!(index < self.operand_count());
        unsafe { mlirOperationSetOperand(self.raw, index as isize, value.raw) }
    }

    /// Replaces all its operands.
    pub(crate) fn set_operands(self, values: &[Value<'e>]) {
        let operands: Vec<MlirValue> = values.iter().map(|value| value.raw).collect();
        unsafe { mlirOperationSetOperands(self.raw, operands.len() as isize, operands.as_ptr()) };
    }

    /// Its operands in the groups that `operandSegmentSizes` gives.
    pub fn operand_groups(self) -> Vec<Vec<Value<'e>>> {
        let sizes = self.attribute(SEGMENT_SIZES).map(|sizes| sizes.integers());
        let mut operands = self.operands().into_iter();
        let group = |size: i64| operands.by_ref().take(size as usize).collect();
        sizes.unwrap_or_default().into_iter().map(group).collect()
    }

    /// One of [`Op::operand_groups`], which must exist.
    pub(crate) fn operand_group(self, index: usize) -> Vec<Value<'e>> {
        let sizes = self.attribute(SEGMENT_SIZES).map(|sizes| sizes.integers());
        let sizes = sizes.unwrap_or_default();
        let first: i64 = sizes[..index].iter().sum();
        let places = first..first + sizes[index];
        places.map(|place| self.operand(place as usize)).collect()
    }

    /// Replaces one group of operands.
    pub fn set_operand_group(self, index: usize, values: &[Value<'e>]) {
        let mut groups = self.operand_groups();
        groups[index] = values.to_vec();
        self.set_operands(&groups.concat());
        let sizes: Vec<i32> = groups.iter().map(|group| group.len() as i32).collect();
        self.set_attribute(SEGMENT_SIZES, self.editor.i32_array(&sizes));
    }

    /// Its results.
    pub fn results(self) -> Vec<Value<'e>> {
        let count = unsafe { mlirOperationGetNumResults(self.raw) };
        let result = |i| Value::new(self.editor, unsafe { mlirOperationGetResult(self.raw, i) });
        (0..count).map(result).collect()
    }

    /// Its first result, which must exist.
    pub fn result(self) -> Value<'e> {
        assert!(unsafe { mlirOperationGetNumResults(self.raw) } > 0);
        Value::new(self.editor, unsafe { mlirOperationGetResult(self.raw, 0) })
    }

    /// Whether none of its results is used.
    pub fn is_unused(self) -> bool {
        self.results().into_iter().all(Value::is_unused)
    }

    /// Its regions.
    pub fn regions(self) -> Vec<Region<'e>> {
        let count = unsafe { mlirOperationGetNumRegions(self.raw) };
        let region = |i| Region::new(self.editor, unsafe { mlirOperationGetRegion(self.raw, i) });
        (0..count).map(region).collect()
    }

    /// Its first region, which must exist.
    pub fn body(self) -> Region<'e> {
        self.regions()[0]
    }

    /// The blocks that it branches to.
    pub fn successors(self) -> Vec<Block<'e>> {
        let count = unsafe { mlirOperationGetNumSuccessors(self.raw) };
        let block = |i| {
            Block::new(self.editor, unsafe {
                mlirOperationGetSuccessor(self.raw, i)
            })
        };
        (0..count).map(block).collect()
    }

    /// Changes one of the blocks that it branches to, which must exist.
    pub fn set_successor(self, index: usize, block: Block<'e>) {
        assert!(index < self.successors().len());
        unsafe { mlirOperationSetSuccessor(self.raw, index as isize, block.raw) }
    }

    /// An attribute, inherent or not.
    pub fn attribute(self, name: &str) -> Option<Attribute<'e>> {
        let raw = unsafe { mlirOperationGetAttributeByName(self.raw, ffi::string(name)) };
        (!raw.ptr.is_null()).then(|| unsafe { Attribute::from_raw(raw) })
    }

    /// Whether it has an attribute called `name`.
    pub fn has(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// Whether it has the boolean attribute `name`, set to true.
    pub fn flag(self, name: &str) -> bool {
        let value = self.attribute(name).and_then(|value| value.integer());
        value.is_some_and(|value| value != 0)
    }

    /// A string attribute, or the name that a symbol attribute refers to.
    pub fn text(self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.attribute(name)?.bytes()?).into_owned())
    }

    /// Sets an attribute.
    pub fn set_attribute(self, name: &str, value: Attribute<'e>) {
        unsafe { mlirOperationSetAttributeByName(self.raw, ffi::string(name), value.to_raw()) }
    }

    /// Removes an attribute, if it is there.
    pub fn remove_attribute(self, name: &str) {
        unsafe { mlirOperationRemoveAttributeByName(self.raw, ffi::string(name)) };
    }

    /// Sets the properties that are not attributes, from a dictionary's text.
    pub(super) fn set_properties(self, dictionary: &str) {
        let dictionary = self.editor.attribute(dictionary);
        assert!(unsafe { ffi::acclowerSetProperties(self.raw, dictionary.to_raw()) });
    }

    /// The block that holds it. It must not be erased or the root.
    pub fn block(self) -> Block<'e> {
        Block::new(self.editor, unsafe { mlirOperationGetBlock(self.raw) })
    }

    /// The operation that holds it.
    pub fn parent(self) -> Option<Self> {
        Self::optional(self.editor, unsafe {
            mlirOperationGetParentOperation(self.raw)
        })
    }

    /// The operations that hold it, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |op| op.parent())
    }

    /// Whether it lies, at any depth, in a region of `outer`.
    pub fn is_inside(self, outer: Self) -> bool {
        self.ancestors().any(|op| op == outer)
    }

    /// The function that holds it.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|op| op.has("function_type"))
    }

    /// The operation after it in its block.
    pub fn next(self) -> Option<Self> {
        self.block();
        Self::optional(self.editor, unsafe {
            mlirOperationGetNextInBlock(self.raw)
        })
    }

    /// Whether it comes before `other` in the same block.
    pub fn precedes(self, other: Self) -> bool {
        self.block() == other.block()
            && unsafe { mlirOperationIsBeforeInBlock(self.raw, other.raw) }
    }

    /// Every operation inside it, in the order in which they are printed.
    pub fn descendants(self) -> Vec<Self> {
        self.descendants_where(|_| true)
    }

    /// Like [`Op::descendants`], but looks inside only those that pass `enter`.
    pub fn descendants_where(self, enter: impl Fn(Self) -> bool) -> Vec<Self> {
        let mut found = Vec::new();
        // Each entry is the next operation to visit in its block.
        let mut pending = self.block_starts();
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(Self::optional(self.editor, unsafe {
                mlirOperationGetNextInBlock(op.raw)
            }));
            if unsafe { mlirOperationGetNumRegions(op.raw) } > 0 && enter(op) {
                pending.append(&mut op.block_starts());
            }
        }
        found
    }

    /// The first operation of each of its blocks, last block first.
    fn block_starts(self) -> Vec<Self> {
        let blocks = self.regions().into_iter().flat_map(Region::blocks);
        blocks.filter_map(Block::first).rev().collect()
    }

    /// The operations directly in its regions.
    pub fn children(self) -> Vec<Self> {
        let blocks = self.regions().into_iter().flat_map(Region::blocks);
        blocks.flat_map(Block::ops).collect()
    }

    /// The values from outside that its regions use, in order of first use.
    pub fn captures(self) -> Vec<Value<'e>> {
        let mut seen = HashSet::new();
        let operands = self.descendants().into_iter().flat_map(Self::operands);
        operands
            .filter(|&value| seen.insert(value) && !value.is_defined_in(self))
            .collect()
    }

    /// Replaces the operands of every operation inside it.
    pub fn remap_inside(self, map: &ValueMap<'e>) {
        if !map.is_empty() {
            self.descendants()
                .into_iter()
                .for_each(|op| op.remap_operands(map));
        }
    }

    /// Replaces its own operands.
    pub fn remap_operands(self, map: &ValueMap<'e>) {
        for (index, operand) in self.operands().into_iter().enumerate() {
            if let Some(&replacement) = map.get(&operand) {
                self.set_operand(index, replacement);
            }
        }
    }

    /// Whether it has been erased, alone or with an operation that holds it.
    pub fn is_erased(self) -> bool {
        let root = self.ancestors().last().unwrap_or(self);
        !root.is("builtin.module")
    }

    /// Removes it. Its results must be unused by the time the edit ends.
    pub fn erase(self) {
        self.block();
        unsafe { ffi::acclowerRetire(self.raw) };
        self.editor.retired.borrow_mut().push(self.raw);
    }

    /// Replaces the uses of its results, and erases it.
    pub fn replace_with(self, values: &[Value<'e>]) {
        for (result, &value) in self.results().into_iter().zip(values) {
            result.replace_uses(value);
        }
        self.erase();
    }

    /// Erases it if it is pure and unused, and then likewise what computed its operands.
    pub fn erase_if_dead(self) {
        let mut pending = vec![self];
        while let Some(op) = pending.pop() {
            if !op.is_erased() && op.is_unused() && op.is_pure() {
                pending.extend(op.operands().into_iter().filter_map(Value::definition));
                op.erase();
            }
        }
    }
}
