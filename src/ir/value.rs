//! SSA values.
//!
//! SAFETY, for the whole file: a handle's value lives until its edit ends, and its kind is checked
//! before an accessor of that kind is called.

use super::{AttributeExt, Block, Llvm, Op, Type, handle};
use mlir_sys::*;

handle! {
    /// The result of an operation, or the argument of a block.
    Value(MlirValue)
}

/// One use of a value.
#[derive(Clone, Copy)]
pub struct Use<'e> {
    /// The user.
    pub op: Op<'e>,
    /// Which of its operands.
    pub index: usize,
}

impl<'e> Value<'e> {
    /// Its type.
    pub fn ty(self) -> Type<'e> {
        unsafe { Type::from_raw(mlirValueGetType(self.raw)) }
    }

    /// Changes its type.
    pub fn set_type(self, ty: Type<'e>) {
        unsafe { mlirValueSetType(self.raw, melior::ir::TypeLike::to_raw(&ty)) }
    }

    /// The operation whose result it is.
    pub fn definition(self) -> Option<Op<'e>> {
        let is_result = unsafe { mlirValueIsAOpResult(self.raw) };
        is_result.then(|| Op::new(self.editor, unsafe { mlirOpResultGetOwner(self.raw) }))
    }

    /// The operation whose result it is, if that is called `name`.
    pub fn defined_by(self, name: impl AsRef<str>) -> Option<Op<'e>> {
        self.definition().filter(|op| op.is(&name))
    }

    /// The block in which it is defined.
    pub fn block(self) -> Block<'e> {
        match self.definition() {
            Some(op) => op.block(),
            None => Block::new(self.editor, unsafe { mlirBlockArgumentGetOwner(self.raw) }),
        }
    }

    /// Whether it is defined, at any depth, in a region of `outer`.
    pub fn is_defined_in(self, outer: Op<'e>) -> bool {
        let parent = self.block().parent();
        parent == outer || parent.is_inside(outer)
    }

    /// Its value if it is an integer constant, seen through casts that keep the value.
    pub fn constant(self) -> Option<i64> {
        let op = self.definition()?;
        match op.name() {
            name if name == Llvm::Constant.name() || name == "arith.constant" => {
                op.attribute("value")?.integer()
            }
            "builtin.unrealized_conversion_cast" if op.operand_count() == 1 => {
                op.operand(0).constant()
            }
            _ => None,
        }
    }

    /// Its uses, in no particular order.
    pub fn uses(self) -> Vec<Use<'e>> {
        let mut uses = Vec::new();
        let mut next = unsafe { mlirValueGetFirstUse(self.raw) };
        while !next.ptr.is_null() {
            uses.push(Use {
                op: Op::new(self.editor, unsafe { mlirOpOperandGetOwner(next) }),
                index: unsafe { mlirOpOperandGetOperandNumber(next) } as usize,
            });
            next = unsafe { mlirOpOperandGetNextUse(next) };
        }
        uses
    }

    /// The operation of each use.
    pub fn users(self) -> Vec<Op<'e>> {
        self.uses().into_iter().map(|found| found.op).collect()
    }

    /// Whether nothing uses it.
    pub fn is_unused(self) -> bool {
        unsafe { mlirValueGetFirstUse(self.raw) }.ptr.is_null()
    }

    /// Makes every user use `other` instead.
    pub fn replace_uses(self, other: Self) {
        if self != other {
            unsafe { mlirValueReplaceAllUsesOfWith(self.raw, other.raw) }
        }
    }

    /// Makes the users that pass `wanted` use `other` instead.
    pub fn replace_uses_where(self, other: Self, wanted: impl Fn(Op<'e>) -> bool) {
        for found in self.uses().into_iter().filter(|found| wanted(found.op)) {
            found.op.set_operand(found.index, other);
        }
    }
}
