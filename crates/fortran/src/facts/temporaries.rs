//! Shows which storage each iteration has to itself.
//!
//! flang puts every temporary and every variable of a `block` at the top of the procedure, where the
//! core would take it for one that the iterations share. It goes back into its loop.

use acclower::acc::Acc;
use acclower::ir::{self, Builder, Llvm, Op};

/// flang gives this to the storage of the user's variables, and code generation keeps it.
const NAME: &str = "bindc_name";

/// The innermost loop that holds every use of `storage`.
fn home(storage: Op<'_>) -> Option<Op<'_>> {
    let users = storage.result().users();
    let mut loops = users.first()?.ancestors().filter(|op| op.is(Acc::Loop));
    loops.find(|&found| users.iter().all(|user| user.is_inside(found)))
}

/// Leaves a name on the storage in FIR's `code` only if it outlasts every iteration.
pub(super) fn find(code: &[Op<'_>]) {
    for &storage in code.iter().filter(|op| op.is("fir.alloca")) {
        if home(storage).is_some() {
            storage.remove_attribute(NAME);
        } else if !storage.has(NAME) {
            storage.set_attribute(NAME, storage.editor().string(""));
        }
    }
}

/// Moves the temporaries in LLVM's `code` into their loops.
pub(super) fn sink(code: &[Op<'_>]) {
    let is_temporary =
        |op: &&Op<'_>| op.is(Llvm::Alloca) && !op.has(NAME) && ir::fixed_allocation(**op).is_some();
    for &temporary in code.iter().filter(is_temporary) {
        if let Some(found) = home(temporary).filter(|&found| !temporary.is_inside(found)) {
            ir::move_alloca(temporary, &Builder::at_start(found.body().entry_or_new()));
        }
    }
}
