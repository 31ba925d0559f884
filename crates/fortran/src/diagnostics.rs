//! Prints errors and warnings as compilers do: `file:line:column: kind: message`.

use crate::{Failed, Options};
use acclower::Position;
use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

/// The diagnostics of one file.
#[derive(Clone, Default)]
pub struct Diagnostics(Rc<RefCell<Printed>>);

#[derive(Default)]
struct Printed {
    /// Code that is lowered once for each device type would say everything twice.
    lines: HashSet<String>,
    has_error: bool,
}

impl Diagnostics {
    /// Prints what `context` reports from now on.
    pub fn attach(context: &Context, options: &Options) -> Self {
        let diagnostics = Self::default();
        let (handler, is_quiet, is_strict) = (
            diagnostics.clone(),
            options.has("-w"),
            options.has("-Werror"),
        );
        context.attach_diagnostic_handler(move |diagnostic| {
            let position = Position::of(diagnostic.location());
            match diagnostic.severity() {
                DiagnosticSeverity::Error => handler.print(position.as_ref(), true, &diagnostic),
                DiagnosticSeverity::Warning if !is_quiet => {
                    handler.print(position.as_ref(), is_strict, &diagnostic)
                }
                _ => {}
            }
            true
        });
        diagnostics
    }

    pub fn report(&self, error: &acclower::Error) -> Failed {
        self.print(error.position(), true, error);
        Failed
    }

    pub fn has_error(&self) -> bool {
        self.0.borrow().has_error
    }

    fn print(&self, position: Option<&Position>, is_error: bool, message: &dyn std::fmt::Display) {
        let place = position
            .map(|position| format!("{position}: "))
            .unwrap_or_default();
        let line = format!(
            "{place}{}: {message}",
            if is_error { "error" } else { "warning" }
        );
        let mut printed = self.0.borrow_mut();
        printed.has_error |= is_error;
        if printed.lines.insert(line.clone()) {
            eprintln!("{line}");
        }
    }
}
