//! Proves from subscripts that the iterations of an `auto` loop keep out of each other's arrays.
//! The core judges the scalars, and decides.

pub mod array_syntax;
pub mod effects;
mod place;
mod subscript;

use acclower::acc::{self, Loop};
use acclower::ir::Op;
use effects::Effects;

/// Tells the core what is known of `found`, which is still HLFIR.
pub fn examine(found: Loop<'_>) {
    let op = found.0;
    if !op.has("auto_") || found.rank() == 0 {
        return;
    }
    let obstacle = match is_candidate(op) {
        true => obstacle(found),
        false => Some("it has no 'loop' directive".into()),
    };
    match obstacle {
        None => op.set_attribute(acc::ARRAYS_INDEPENDENT, op.editor().unit()),
        Some(reason) => op.set_attribute(acc::OBSTACLE, op.editor().string(reason)),
    }
}

/// flang marks a plain `do` as `auto` in `parallel` too, where each gang must run all of it. Only a
/// loop with a directive has the directive's position fused with its own.
fn is_candidate(op: Op<'_>) -> bool {
    op.ancestors().any(|outer| outer.is("acc.kernels")) || !op.has(acc::NO_DIRECTIVE)
}

fn obstacle(found: Loop<'_>) -> Option<String> {
    let effects = match Effects::of(found) {
        Ok(effects) => effects,
        Err(reason) => return Some(reason),
    };
    for written in &effects.writes {
        let mut all = effects.writes.iter().chain(&effects.reads);
        let Some(other) = all.find(|other| written.may_meet(other, &effects.subscripts)) else {
            continue;
        };
        let lines = match (written.line, other.line) {
            (Some(first), Some(second)) if first != second => {
                format!(" (lines {first} and {second})")
            }
            (line, _) => line.map_or(String::new(), |line| format!(" (line {line})")),
        };
        let [name, other] = [written, other].map(|place| place.variable.name());
        return Some(match name == other {
            true => format!("one iteration may write a part of '{name}' that another uses{lines}"),
            false => format!("'{name}' may overlap '{other}'{lines}"),
        });
    }
    let seen_by_callee = |place: &&place::Place<'_>| place.variable.is_global() || place.is_target;
    let exposed = effects.writes.iter().find(seen_by_callee);
    let name = exposed.filter(|_| effects.makes_calls)?.variable.name();
    Some(format!("a function that it calls may read '{name}'"))
}
