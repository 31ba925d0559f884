//! What the analyses' tests share.

use crate::ir::{self, Op};

/// Calls `check` with the last function of the module that `text` spells.
pub fn with_function<T>(text: &str, check: impl for<'e> FnOnce(Op<'e>) -> T) -> T {
    let context = crate::context();
    let mut module = melior::ir::Module::parse(&context, text).expect("valid MLIR");
    ir::edit(&mut module, |module| {
        check(module.children().pop().expect("a function"))
    })
}
