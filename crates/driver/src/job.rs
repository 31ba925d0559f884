//! The commands that a compiler's driver would run.

use std::ffi::{OsStr, OsString};

use crate::response_file;

/// One command. It never passes through a shell.
#[derive(Clone, Debug)]
pub struct Job {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Job {
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
        }
    }

    pub fn position(&self, argument: impl AsRef<OsStr>) -> Option<usize> {
        self.arguments
            .iter()
            .position(|own| own == argument.as_ref())
    }

    pub fn has(&self, argument: impl AsRef<OsStr>) -> bool {
        self.position(argument).is_some()
    }

    /// Where a front-end job is told to generate code, if it is.
    pub fn code_action(&self) -> Option<usize> {
        let actions = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
        actions.iter().find_map(|action| self.position(action))
    }

    pub fn insert(&mut self, index: usize, arguments: impl IntoIterator<Item: Into<OsString>>) {
        self.arguments
            .splice(index..index, arguments.into_iter().map(Into::into));
    }

    pub fn output(&self) -> Option<&OsString> {
        self.arguments.get(self.position("-o")? + 1)
    }

    pub fn set_output(&mut self, path: impl Into<OsString>) {
        if let Some(index) = self.position("-o") {
            self.arguments[index + 1] = path.into();
        }
    }

    /// The line that `-v` and `-###` print. CMake reads the linker's to learn our libraries.
    pub fn line(&self) -> Vec<u8> {
        let mut line = response_file::quote([&self.program].into_iter().chain(&self.arguments));
        line.push(b'\n');
        line
    }
}

/// What a driver prints for `-###`.
#[derive(Debug, Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Everything else: the banner, and warnings and errors about the command line.
    pub messages: Vec<u8>,
    /// The messages without the banner.
    pub diagnostics: Vec<u8>,
}

impl Plan {
    pub fn parse(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while !text.is_empty() {
            // Words are taken before lines, because a quoted word may hold a newline.
            let mut words = Vec::new();
            while text.starts_with(b" \"") {
                text = &text[1..];
                words.push(response_file::take_word(&mut text));
            }
            let line = text
                .split_inclusive(|&byte| byte == b'\n')
                .next()
                .unwrap_or_default();
            text = &text[line.len()..];

            if let Some((program, arguments)) = words.split_first() {
                plan.jobs.push(Job::new(program, arguments));
            } else if line != b" (in-process)\n" {
                plan.messages.extend(line);
                if !is_banner(line, text) {
                    plan.diagnostics.extend(line);
                }
            }
        }
        plan
    }
}

fn is_banner(line: &[u8], following: &[u8]) -> bool {
    const LABELS: [&str; 5] = [
        "Target: ",
        "Thread model: ",
        "InstalledDir: ",
        "Build config: ",
        "Configuration file: ",
    ];
    // The first line, with the version, starts with the vendor's name.
    following.starts_with(LABELS[0].as_bytes())
        || LABELS
            .iter()
            .any(|label| line.starts_with(label.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_split_into_banner_diagnostics_and_jobs() {
        let plan = Plan::parse(
            b"Some flang version 22\nTarget: x86_64\nflang: warning: unused\n (in-process)\n \
              \"flang\" \"-o\" \"a\n\\\"b\"\n \"ld\"\n",
        );
        assert_eq!(plan.diagnostics, b"flang: warning: unused\n");
        assert!(plan.messages.starts_with(b"Some flang version 22\nTarget"));
        assert_eq!(plan.jobs.len(), 2);
        assert_eq!(plan.jobs[0].output().unwrap(), "a\n\"b");
        assert_eq!(plan.jobs[1].program, "ld");
    }
}
