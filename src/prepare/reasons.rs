//! What was found of a loop's arrays, in words for a warning.

use super::arrays::Examiner;
use crate::analysis::nest::{Conflict, TouchId};
use crate::analysis::{effects, objects};
use crate::ir::{Llvm, Op};

impl<'e> Examiner<'_, 'e> {
    pub fn name(&self, touch: TouchId) -> String {
        let thing = self.nest.thing(touch);
        let object = &thing.object;
        let symbol = || {
            object
                .symbol
                .as_ref()
                .map(|symbol| self.config.display_name(symbol).unwrap_or(symbol.clone()))
        };
        match object.name.clone().or_else(symbol) {
            Some(name) => format!("'{name}'"),
            None if thing.is_callees => "what a procedure uses".into(),
            None if thing.base.is_some_and(objects::is_storage) => "a local variable".into(),
            None => "a pointer's target".into(),
        }
    }

    pub fn describe(&self, conflict: Conflict<'e>) -> String {
        match conflict {
            Conflict::Opaque(op) => {
                let callee = op
                    .text("callee")
                    .map(|symbol| self.config.display_name(&symbol).unwrap_or(symbol));
                let what = match callee {
                    _ if effects::is_ordered(op) => "it has an atomic or volatile access".into(),
                    // A front end describes the functions of its own library in words.
                    Some(callee) if callee.contains(' ') => "it calls the run-time library".into(),
                    Some(callee) => format!("it calls '{callee}', which may use any memory"),
                    None if op.is(Llvm::Call) => "it calls a procedure through a pointer".into(),
                    None => "it has an operation that may use any memory".into(),
                };
                what + &lines(&[op])
            }
            Conflict::Moving(write) if self.nest.thing(write).is_callees => {
                format!(
                    "a procedure that it calls may write {}{}",
                    self.name(write),
                    self.lines([write])
                )
            }
            Conflict::Moving(write) => format!(
                "it writes through a pointer that changes in it{}",
                self.lines([write])
            ),
            Conflict::Carried(pair) => {
                format!(
                    "one iteration may write a part of {} that another uses{}",
                    self.name(pair[0]),
                    self.lines(pair)
                )
            }
            Conflict::TooMany(write) => {
                format!("it uses {} in too many ways to compare", self.name(write))
            }
            Conflict::Overlap(pair @ [write, other]) if self.nest.thing(other).is_callees => {
                format!(
                    "a procedure that it calls may use {}{}",
                    self.name(write),
                    self.lines(pair)
                )
            }
            Conflict::Overlap(pair @ [write, other]) => {
                format!(
                    "{} may overlap {}{}",
                    self.name(write),
                    self.name(other),
                    self.lines(pair)
                )
            }
        }
    }

    pub fn lines<const N: usize>(&self, touches: [TouchId; N]) -> String {
        lines(&touches.map(|id| self.nest.touches[id].op))
    }
}

fn lines(ops: &[Op<'_>]) -> String {
    let mut lines: Vec<u32> = ops
        .iter()
        .filter_map(|op| Some(op.position()?.line))
        .collect();
    lines.dedup();
    match lines[..] {
        [] => String::new(),
        [line] => format!(" (line {line})"),
        [first, .., second] => format!(" (lines {first} and {second})"),
    }
}
