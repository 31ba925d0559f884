//! The `host_data` construct.

use super::Pattern;
use crate::Result;
use crate::acc::{Acc, Directive, Group};
use crate::emit::Emitter;
use crate::ir::{Builder, Op, Value};

pub(super) const PATTERNS: &[Pattern] = &[(Acc::HostData, host_data)];

fn host_data<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let directive = Directive(op);
    let clauses = directive.clauses(Group::Data)?;
    let hosts: Vec<Value<'e>> = clauses
        .iter()
        .map(|clause| clause.host_variable())
        .collect();

    let b = Builder::before(op);
    let addresses = b.choose(directive.operand(Group::If), &hosts, |b| {
        clauses
            .iter()
            .map(|&clause| emitter.device_pointer(b, clause, Directive(op).has_if_present()))
            .collect()
    })?;

    for (clause, address) in clauses.iter().zip(addresses) {
        clause
            .result()
            .replace_uses_where(address, |user| user.is_inside(op));
    }
    b.splice(op.body(), &[])?;
    op.erase();
    super::data::release(&clauses)
}
