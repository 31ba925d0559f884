//! The `wait` directive.

use super::Pattern;
use crate::Result;
use crate::acc::{Acc, Directive, Group};
use crate::emit::Emitter;
use crate::ir::{Builder, Op};

pub(super) const PATTERNS: &[Pattern] = &[(Acc::Wait, wait)];

fn wait<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let directive = Directive(op);
    Builder::before(op).guard(directive.operand(Group::If), |b| {
        let queue = emitter.queue(b, directive)?;
        emitter.waits(b, directive, queue)
    })?;
    op.erase();
    Ok(())
}
