//! A construct uses the thread-local variables of the thread that meets it.

use crate::report;
use acclower::ir::{Builder, Op, ValueMap};

pub const ADDRESS: &str = "llvm.intr.threadlocal.address";

/// clang asks for a variable's address at each mention. Asked once, at the top of `function`, it is
/// the address of an ordinary variable.
pub fn find_once(function: Op<'_>) {
    let ops = function.children();
    if !ops.iter().any(|&op| report::is_marker(op)) {
        return;
    }
    let mut addresses = ValueMap::new();
    for op in ops.into_iter().filter(|op| op.is(ADDRESS)) {
        let global = op.operand(0);
        if let Some(&address) = addresses.get(&global) {
            op.replace_with(&[address]);
        } else if let Some(symbol) = global.definition() {
            Builder::after(symbol).take(op);
            addresses.insert(global, op.result());
        }
    }
}
