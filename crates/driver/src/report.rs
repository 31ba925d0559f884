//! `-Minfo`: the lowering's report, with what the back end's vectoriser then did.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::command_line::CommandLine;
use crate::job::Job;
use crate::runner::{Runner, show};
use crate::worker::Worker;

const LOWERING: &str = "lowering.yaml";

/// Has the lowering write its report, if the user wants it.
pub fn ask(line: &mut CommandLine, runner: &Runner) {
    if line.reports {
        let path = runner.temporary(LOWERING).to_string_lossy().into();
        line.options.push(("report-file", path));
    }
}

/// Calls `compile` for the front end's `job`, and then prints the report.
pub fn around(
    job: &Job,
    line: &CommandLine,
    runner: &Runner,
    compile: impl FnOnce(&Job) -> Result,
) -> Result {
    if !line.reports {
        return compile(job);
    }
    let mut job = job.clone();
    let vectorises = line.emit.is_none() && job.has("-vectorize-loops") && !job.has("-flto=thin");
    let records = vectorises
        .then(|| record_vectoriser(&mut job, runner))
        .flatten();
    // The last source's report is still there.
    let lowering = runner.write_temporary(LOWERING, b"")?;
    compile(&job)?;
    if fs::metadata(&lowering).is_ok_and(|file| file.len() > 0) {
        let mut files = vec![lowering.as_os_str()];
        files.extend(records.as_deref().map(Path::as_os_str));
        show(&Worker::start("list")?.ask(line, &files, "listing the report", runner)?);
    }
    Ok(())
}

/// The file to which `job` will write the vectoriser's records. It can write only one, so that is
/// the user's if they have asked for one.
fn record_vectoriser(job: &mut Job, runner: &Runner) -> Option<PathBuf> {
    const FILE: &str = "-opt-record-file";
    const PASSES: &str = "-opt-record-passes";
    let value = |flag| job.arguments.get(job.position(flag)? + 1);
    if let Some(path) = value(FILE) {
        let is_of_use = value(PASSES).is_none_or(|passes| passes == "loop-vectorize")
            && value("-opt-record-format").is_none_or(|format| format == "yaml");
        return is_of_use.then(|| path.into());
    }
    let path = runner.temporary("vectoriser.yaml");
    job.insert(1, [PASSES, "loop-vectorize", FILE]);
    job.insert(4, [&path]);
    Some(path)
}
