//! The `init`, `shutdown` and `set` directives.

use super::Pattern;
use crate::Result;
use crate::acc::{Acc, DeviceType, Directive, Group};
use crate::emit::Emitter;
use crate::ir::{Builder, Op};
use acclower_abi::{EntryPoint, device};

pub(super) const PATTERNS: &[Pattern] = &[
    (Acc::Init, |op, emitter| {
        for_each_type(op, emitter, EntryPoint::Init)
    }),
    (Acc::Shutdown, |op, emitter| {
        for_each_type(op, emitter, EntryPoint::Shutdown)
    }),
    (Acc::Set, set),
];

fn for_each_type<'e>(op: Op<'e>, emitter: &mut Emitter<'e>, function: EntryPoint) -> Result {
    let directive = Directive(op);
    let mut types = DeviceType::listed(op, "device_types");
    if types.is_empty() {
        types.push(DeviceType::Unqualified);
    }
    Builder::before(op).guard(directive.operand(Group::If), |b| {
        let number = directive.operand(Group::DeviceNum);
        let number =
            number.map_or_else(|| b.i64(device::CURRENT_NUMBER), |number| b.to_i64(number));
        let (ident, flags) = (emitter.ident(b, op), b.i64(0));
        for ty in types {
            emitter.call(
                b,
                function,
                &[ident, flags, emitter.device_type(b, ty), number],
            )?;
        }
        Ok(())
    })?;
    op.erase();
    Ok(())
}

fn set<'e>(op: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let directive = Directive(op);
    Builder::before(op).guard(directive.operand(Group::If), |b| {
        let ident = emitter.ident(b, op);
        if let Some(queue) = directive.operand(Group::DefaultAsync) {
            emitter.call(b, EntryPoint::SetDefaultAsync, &[ident, b.to_i64(queue)])?;
        }
        let ty = DeviceType::listed(op, "device_type").pop();
        if let Some(number) = directive.operand(Group::DeviceNum) {
            let arguments = [
                ident,
                b.i64(0),
                emitter.device_type(b, ty.unwrap_or(DeviceType::Unqualified)),
                b.to_i64(number),
            ];
            emitter.call(b, EntryPoint::SetDeviceNum, &arguments)?;
        } else if let Some(ty) = ty {
            emitter.call(
                b,
                EntryPoint::SetDeviceType,
                &[ident, b.i64(0), emitter.device_type(b, ty)],
            )?;
        }
        Ok(())
    })?;
    op.erase();
    Ok(())
}
