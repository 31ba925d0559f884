//! Points at the lines that hold what flang is known to mishandle in an OpenACC construct, when its
//! own output has no position or blames something else.

use std::fs;

use super::Source;

struct Fault {
    /// What flang then prints. A fault with none is suspected of any crash that no other explains.
    symptoms: &'static [&'static str],
    /// What the line holds, in lower case and without blanks.
    code: &'static str,
    description: &'static str,
}

const FAULTS: [Fault; 6] = [
    Fault {
        symptoms: &["generatePrivateInit"],
        code: "private(",
        description: "a private string",
    },
    Fault {
        symptoms: &["CHECK(level == 0)"],
        code: "collapse(",
        description: "COLLAPSE on loops that are not tightly nested",
    },
    Fault {
        symptoms: &["CLASS(", "Component is not in scope"],
        code: "selecttype(",
        description: "SELECT TYPE that does not give its selector a new name, as in (x => y)",
    },
    Fault {
        symptoms: &[],
        code: "concurrent(",
        description: "DO CONCURRENT with a mask, or with an index that only its header declares",
    },
    Fault {
        symptoms: &[],
        code: "collapse(force:",
        description: "COLLAPSE(FORCE:) with code between the first two of three or more loops",
    },
    Fault {
        symptoms: &[],
        code: "dowhile(",
        description: "a loop directive on DO WHILE",
    },
];

/// A note for each line of `source` that may be why flang printed `messages`.
pub fn notes(source: &Source, messages: &str, has_crashed: bool) -> Vec<String> {
    let shows = |fault: &&Fault| fault.symptoms.iter().any(|sign| messages.contains(sign));
    let mut suspects: Vec<&Fault> = FAULTS.iter().filter(shows).collect();
    if suspects.is_empty() && has_crashed {
        suspects.extend(FAULTS.iter().filter(|fault| fault.symptoms.is_empty()));
    }
    let text = fs::read(source.saved_input.as_deref().unwrap_or(source.path)).unwrap_or_default();
    let mut notes = Vec::new();
    for (line, number) in String::from_utf8_lossy(&text).lines().zip(1..) {
        let line = line.to_lowercase().replace([' ', '\t'], "");
        let code = line.trim_start_matches("!$").split('!').next();
        let is_here = |fault: &&&Fault| code.is_some_and(|code| code.contains(fault.code));
        notes.extend(suspects.iter().filter(is_here).map(|fault| {
            format!(
                "{}:{number}: note: in an OpenACC construct, flang cannot compile {}",
                source.path.display(),
                fault.description
            )
        }));
    }
    notes
}
