//! Takes what the stock compiler made of a source through a front end's adapter, and back to it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Output;

use crate::command_line::{CommandLine, Stage};
use crate::job::Job;
use crate::source::Source;
use crate::worker::Worker;
use crate::{Error, Result};

/// Has `worker` lower `input`, and writes the output of `job`. Unless `line` asks for MLIR, the stock
/// compiler's back end does that: the result is its job, and how it ended.
pub fn finish(
    worker: Worker,
    source: &Source,
    input: &Path,
    line: &CommandLine,
    job: &Job,
) -> Result<Option<(Job, Output)>> {
    let emit = match line.emit {
        Some(Stage::Core) => "core",
        Some(Stage::Lowered) => "lowered",
        None => "bitcode",
    };
    let mut operands = vec![OsStr::new(emit), input.as_os_str()];
    operands.extend(job.arguments.iter().map(OsString::as_os_str));
    let purpose = format!("lowering the OpenACC in {}", source.path.display());
    let lower = || worker.ask(line, &operands, &purpose, source.runner);
    if line.emit.is_some() {
        let (output, text) = (job.output().expect("a code action has an output"), lower()?);
        let written = match output == "-" {
            true => io::stdout().write_all(&text).and(io::stdout().flush()),
            false => fs::write(output, text),
        };
        return written.map(|()| None).map_err(Error::io("write", output));
    }

    let mut back_end = job.clone();
    back_end.arguments.truncate(job.arguments.len() - 2);
    back_end.arguments.extend(["ir".into(), "-".into()]);
    // Loading it takes as long as lowering a small file, so the two overlap.
    let output = source.runner.feed(&back_end, lower)?;
    Ok(Some((back_end, output)))
}
