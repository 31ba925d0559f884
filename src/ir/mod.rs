//! A safe layer for editing IR, over melior and mlir-sys.
//!
//! Types, attributes and locations are melior's. Operations, blocks and values are copyable
//! handles that live for one [`edit`]. An erased operation is freed only when the edit ends, so no
//! handle ever dangles.
//!
//! A method panics if what it needs, such as an operand, is not there. Nothing verifies the
//! operations that are built; MLIR's pass manager and [`lower`](crate::lower) do.

#![allow(unsafe_code)]

mod attribute;
mod block;
mod builder;
mod control_flow;
mod dialects;
mod dominance;
mod ffi;
mod instructions;
mod kind;
mod likeness;
mod location;
mod op;
pub(crate) mod pass;
mod storage;
mod symbols;
mod types;
mod value;

pub use crate::position::Position;
pub use attribute::AttributeExt;
pub use block::{Block, Region};
pub use builder::{Builder, NewOp};
pub(crate) use dialects::all_dialects;
pub use dialects::context;
pub use dominance::Dominance;
pub use instructions::Compare;
pub(crate) use instructions::FastMath;
pub use kind::Llvm;
pub(crate) use kind::{cases, operations};
pub use melior::ir::{Attribute, Location, Type};
pub use op::Op;
pub(crate) use storage::{bits_at, differ, field_offset, hoist_alloca};
pub use storage::{fixed_allocation, move_alloca, size_of};
pub use symbols::Symbols;
pub(crate) use types::MemRefLayout;
pub use types::TypeExt;
pub use value::{Use, Value};

use melior::Context;
use melior::ir::Module;
use mlir_sys::{MlirAttribute, MlirOperation, MlirType};
use std::cell::RefCell;
use std::collections::HashMap;

/// Keeps the extension traits ours to add to.
mod sealed {
    pub trait Sealed: Copy {}
    impl Sealed for super::Attribute<'_> {}
    impl Sealed for super::Type<'_> {}
}

/// Replacements for values, as used when cloning or moving code.
pub type ValueMap<'e> = HashMap<Value<'e>, Value<'e>>;

/// The state of one edit. It also makes types and attributes.
pub struct Editor {
    context: melior::ContextRef<'static>,
    retired: RefCell<Vec<MlirOperation>>,
    parsed_types: RefCell<HashMap<String, MlirType>>,
    parsed_attributes: RefCell<HashMap<String, MlirAttribute>>,
}

/// Calls `change` with a handle on `module`.
///
/// ```
/// # use acclower::{ir, melior};
/// # let context = acclower::context();
/// # let mut module = melior::ir::Module::parse(&context, "").unwrap();
/// ir::edit(&mut module, |module| module.set_attribute("my.mark", module.editor().unit()));
/// assert!(module.as_operation().to_string().contains("my.mark"));
/// ```
///
/// What another edit or another context owns could be freed first, so it is refused:
///
/// ```compile_fail,E0597
/// # use acclower::{ir, melior};
/// # let context = acclower::context();
/// # let mut module = melior::ir::Module::parse(&context, "").unwrap();
/// ir::edit(&mut module, |module| {
///     let other = acclower::context();
///     module.set_attribute("my.mark", ir::Attribute::unit(&other));
/// });
/// ```
pub fn edit<T>(module: &mut Module<'_>, change: impl for<'e> FnOnce(Op<'e>) -> T) -> T {
    // SAFETY: the module is borrowed exclusively for the whole edit.
    unsafe { edit_raw(mlir_sys::mlirModuleGetOperation(module.to_raw()), change) }
}

/// Calls `action` with the context of `module`.
pub(crate) fn with_context<'c, T>(
    module: &mut Module<'c>,
    action: impl FnOnce(&Context, &mut Module<'c>) -> T,
) -> T {
    let handle = module.context();
    // SAFETY: the reference points at `handle`, which outlives the call.
    action(unsafe { handle.to_ref() }, module)
}

/// # Safety
///
/// `root` must be valid, and nothing else may use it during the call.
unsafe fn edit_raw<T>(root: MlirOperation, change: impl for<'e> FnOnce(Op<'e>) -> T) -> T {
    let editor = Editor {
        // SAFETY: the context outlives `root`, and is lent out only for the editor's lifetime.
        context: unsafe { melior::ContextRef::from_raw(mlir_sys::mlirOperationGetContext(root)) },
        retired: RefCell::default(),
        parsed_types: RefCell::default(),
        parsed_attributes: RefCell::default(),
    };
    for dialect in ["llvm", "scf", "acc"] {
        editor.context().get_or_load_dialect(dialect);
    }
    change(Op::new(&editor, root))
}

impl Editor {
    /// The context of the module being edited.
    pub fn context(&self) -> &Context {
        // SAFETY: the reference lives no longer than the editor.
        unsafe { self.context.to_ref() }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        for &op in self.retired.get_mut().iter() {
            // SAFETY: each retired operation is detached and listed once, and no handle is left.
            unsafe { ffi::acclowerDestroyRetired(op) }
        }
    }
}

/// Defines a copyable handle that compares and hashes by identity.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'e> {
            pub(super) raw: $raw,
            editor: &'e $crate::ir::Editor,
            /// Makes `'e` invariant, so that nothing of another edit or context can get into the IR.
            edit: std::marker::PhantomData<fn(&'e ()) -> &'e ()>,
        }

        impl<'e> $name<'e> {
            pub(super) fn new(editor: &'e $crate::ir::Editor, raw: $raw) -> Self {
                assert!(!raw.ptr.is_null(), concat!("a missing ", stringify!($name)));
                Self { raw, editor, edit: std::marker::PhantomData }
            }

            /// The edit that this handle belongs to.
            pub fn editor(self) -> &'e $crate::ir::Editor {
                self.editor
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state)
            }
        }
    };
}
use handle;
