//! Whether what a loop leaves in a scalar is needed.
//!
//! One temporary may serve a thousand loops, so one walk answers for all the loops of a scope. The
//! answers hold for as long as the code keeps its meaning.

use super::touches::{Kind, Touches};
use super::{Scalar, Usage};
use crate::acc::{Acc, Loop};
use crate::analysis::liveness::{self, Touch};
use crate::ir::{Op, Symbols, Value};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// A variable, a loop that uses it, and the scope in which it may be read.
type Question<'e> = (Value<'e>, Op<'e>, Op<'e>);

/// The answers that have been found.
#[derive(Default)]
pub struct LastValues<'e>(RefCell<HashMap<Question<'e>, bool>>);

impl<'e> LastValues<'e> {
    /// Whether the code of `scope` may read what `found` leaves in `scalar`.
    pub fn is_needed(
        &self,
        scalar: Scalar<'e>,
        found: Loop<'e>,
        scope: Op<'e>,
        symbols: &Symbols<'e>,
    ) -> bool {
        let question = (scalar.address, found.0, scope);
        let mut may_be_read = self.0.borrow_mut();
        if !may_be_read.contains_key(&question) {
            let touches = Touches::of(scalar, scope, symbols);
            let around = (touches.all.iter())
                .flat_map(|touch| touch.op.ancestors().take_while(|&op| op != scope));
            let loops: HashSet<_> = around
                .filter(|op| op.is(Acc::Loop))
                .chain([found.0])
                .collect();
            let escapes = touches.all.iter().any(|touch| touch.kind == Kind::Escape);
            let read_after = |part| liveness::all_read_after(&loops, scope, touches.on(part));
            let read: HashSet<_> = touches.parts().flat_map(read_after).collect();
            let answer =
                |&op: &Op<'e>| ((scalar.address, op, scope), escapes || read.contains(&op));
            may_be_read.extend(loops.iter().map(answer));
        }
        may_be_read[&question] && !is_read_only_by_itself(scalar, found, scope, symbols)
    }
}

/// Whether only the next run of `found` seems to read it, on a path that is not taken.
fn is_read_only_by_itself<'e>(
    scalar: Scalar<'e>,
    found: Loop<'e>,
    scope: Op<'e>,
    symbols: &Symbols<'e>,
) -> bool {
    if !scalar.is_read_first(found.0, symbols)
        || !matches!(
            scalar.usage_in(found.0, symbols),
            Usage::SetFirst | Usage::PartlySet
        )
    {
        return false;
    }
    let touches = Touches::of(scalar, scope, symbols);
    let is_outside = |&(op, _): &(Op<'e>, Touch)| !op.is_inside(found.0);
    let is_read =
        |part| liveness::is_read_after(found.0, scope, touches.on(part).filter(is_outside));
    touches.all.iter().all(|touch| touch.kind != Kind::Escape) && !touches.parts().any(is_read)
}
