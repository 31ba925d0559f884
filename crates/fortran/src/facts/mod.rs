//! States what Fortran promises of memory, loops and calls, in forms that the core can read.
//!
//! flang's code generation flattens subscripts to one offset, and forgets what a variable was
//! declared as. So the facts are read earlier and carried through it, in three steps.
//!
//! 1. While the code is HLFIR, each variable that is declared anew for a construct or a clause is
//!    told which [object](objects) it is.
//! 2. Once array syntax has become loops, each address that is used is [traced](views) back to its
//!    variable, and gets a [mark](marks) that holds its subscripts.
//! 3. In the LLVM dialect, the marks become [statements](statements) of places.
//!
//! Nothing here compares two subscripts, or says whether a loop is parallel.

mod calls;
mod marks;
mod objects;
mod part;
mod pointers;
mod statements;
mod subscripts;
mod temporaries;
mod views;

pub use calls::{is_library_function, is_pure_function, state_effects};
pub use marks::{MARK, Marks};
pub use objects::{describe_alias, describe_copy, describe_dummies, describe_member, object_at};

pub use views::describe_sequences;

use acclower::acc::{self, Loop};

/// Says whether the user gave `found` a directive. flang makes an `auto` loop of a plain `do` too,
/// but only a directive's position is joined with the loop's own.
pub fn describe_loop(found: Loop<'_>) {
    if found.says_auto() && !found.0.has_several_positions() {
        (found.0).set_attribute(acc::NO_DIRECTIVE, found.0.editor().unit());
    }
}
