//! The map flags of a data clause.

use crate::acc::{self, Clause};
use crate::ir::{AttributeExt, Op};
use crate::{Error, Result};
use acclower_abi::map;

/// The one flag word of `clause` on `directive`, sent on entry and on exit.
pub(crate) fn of_clause<'e>(
    clause: Clause<'e>,
    directive: Op<'e>,
    exits: &[Op<'e>],
) -> Result<i64> {
    let mut flags = match clause.0.name() {
        "acc.copyin" | "acc.update_device" => map::TO,
        "acc.create" | "acc.getdeviceptr" => 0,
        "acc.declare_device_resident" => map::DEVICE_RESIDENT,
        "acc.declare_link" => map::LINK,
        "acc.present" => map::PRESENT,
        "acc.nocreate" => map::NO_CREATE,
        "acc.deviceptr" => map::DEVPTR,
        "acc.attach" => map::ATTACH | map::PTR_AND_OBJ,
        "acc.firstprivate" => map::PRIVATE | map::TO,
        other => {
            let message = format!(
                "'{other}' cannot be a data clause of '{}'",
                directive.name()
            );
            return Err(Error::invalid(clause.0, message));
        }
    };
    for &op in exits.iter().chain([&clause.0]) {
        flags |= of_source_clause(op) | of_modifiers(op)?;
        flags |= match op.name() {
            "acc.copyout" | "acc.update_host" => map::FROM,
            "acc.detach" => map::DETACH | map::PTR_AND_OBJ,
            _ => 0,
        };
    }
    // The end of a structured region undoes its attachments without being told.
    if flags & map::ATTACH != 0 {
        flags &= !map::DETACH;
    }
    let implied = [
        (clause.is_implicit(), map::IMPLICIT),
        (
            clause.pointer().is_some() && flags & map::DEVPTR == 0,
            map::PTR_AND_OBJ,
        ),
        (
            clause.0.has(acc::WRITTEN) && flags & (map::FROM | map::DEVPTR) == 0,
            map::WRITTEN,
        ),
        (clause.0.has(acc::ASSIGNED), map::ASSIGNED),
        (directive.has("finalize"), map::DELETE),
        (directive.has("ifPresent"), map::IF_PRESENT),
    ];
    Ok(implied
        .into_iter()
        .filter(|&(holds, _)| holds)
        .fold(flags, |flags, (_, flag)| flags | flag))
}

/// The flags of the clause in the source that `op` is a part of.
fn of_source_clause(op: Op<'_>) -> i64 {
    let clause = op
        .attribute("dataClause")
        .map(|clause| clause.cases().concat());
    match clause.unwrap_or_default().as_str() {
        "acc_copy" => map::TO | map::FROM,
        "acc_reduction" => map::TO | map::FROM | map::REDUCTION,
        "acc_copyout" | "acc_update_host" | "acc_update_self" => map::FROM,
        "acc_copyout_zero" => map::FROM | map::INIT_ZERO,
        "acc_create_zero" => map::INIT_ZERO,
        "acc_detach" => map::DETACH | map::PTR_AND_OBJ,
        _ => 0,
    }
}

fn of_modifiers(op: Op<'_>) -> Result<i64> {
    let mut flags = 0;
    for modifier in op
        .attribute("modifiers")
        .map(|set| set.cases())
        .unwrap_or_default()
    {
        flags |= match modifier.as_str() {
            "none" | "readonly" => 0,
            "zero" => map::INIT_ZERO,
            "alwaysin" => map::ALWAYS_TO,
            "alwaysout" => map::ALWAYS_FROM,
            "always" => map::ALWAYS_TO | map::ALWAYS_FROM,
            other => return Err(Error::unsupported(op, format!("the modifier '{other}'"))),
        };
    }
    Ok(flags)
}
