//! The `host_data` construct.

use super::Pattern;
use crate::Result;
use crate::acc::{Directive, Group, Section};
use crate::emit::Emitter;
use crate::ir::{Builder, Op, Value};
use acclower_abi::{EntryPoint, map};

pub(super) const PATTERNS: &[Pattern] = &[("acc.host_data", host_data)];

fn host_data<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let directive = Directive(op);
    let clauses = directive.clauses(Group::Data)?;
    let hosts: Vec<Value<'e>> = clauses
        .iter()
        .map(|clause| clause.host_variable())
        .collect();
    let flags = if op.has("ifPresent") {
        map::IF_PRESENT
    } else {
        0
    };

    let b = Builder::before(op);
    let addresses = b.choose(directive.operand(Group::If), &hosts, |b| {
        let mut addresses = Vec::new();
        for (&clause, &host) in clauses.iter().zip(&hosts) {
            // Element 0 need not be mapped when a later section is.
            let mapped =
                Section::of(b, clause)?.map_or(host, |section| section.first_element(b, host));
            let arguments = [emitter.ident(b, clause.0), host, b.i64(flags), mapped];
            addresses.push(
                emitter
                    .call(b, EntryPoint::GetDevicePtr, &arguments)?
                    .result(),
            );
        }
        Ok(addresses)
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
