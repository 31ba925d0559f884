//! Runs a front end's adapter in a process of its own, so that the driver outlives a crash in MLIR or LLVM.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::{env, fs, panic};

use acclower_adapter::{Emit, Request};

use crate::command_line::{CommandLine, Stage, config_from};
use crate::driver::FrontEnd;
use crate::job::Job;
use crate::source::Source;
use crate::{Error, Result};

/// Followed by the form to emit, the input, the output, the lowering's options as `NAME=VALUE`, and
/// the front-end job's arguments, which start with `-fc1` or `-cc1`. Like those, it is not for users.
pub const FLAG: &str = "-lower-openacc";

/// Writes LLVM IR to `output`, or the MLIR that `line` asks for.
fn run(source: &Source, input: &Path, line: &CommandLine, output: &Path, job: &Job) -> Result {
    let form = match line.emit {
        Some(Stage::Core) => "core",
        Some(Stage::Lowered) => "lowered",
        None => "llvm",
    };
    let driver = env::current_exe().map_err(Error::io("find", "the driver"))?;
    let mut lowering = Job::new(driver, [FLAG.as_ref(), form.as_ref(), input, output]);
    let options = line
        .options
        .iter()
        .map(|(name, value)| format!("{name}={value}").into());
    lowering.arguments.extend(options);
    lowering.arguments.extend_from_slice(&job.arguments);
    let result = source
        .runner
        .run_with(&lowering, Stdio::null(), Stdio::inherit())?;
    match result.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(Error::Reported),
        _ => Err(Error::Message(format!(
            "internal error while lowering the OpenACC in {} ({}); this is a bug in acclower",
            source.path.display(),
            result.status
        ))),
    }
}

/// Lowers `input`. Unless `line` asks for MLIR, returns a job that takes the result on to the output
/// of `job`.
pub fn back_end(
    source: &Source,
    input: &Path,
    line: &CommandLine,
    job: &Job,
) -> Result<Option<Job>> {
    if line.emit.is_some() {
        let output = job.output().expect("a code action has an output");
        return run(source, input, line, Path::new(output), job).map(|()| None);
    }
    let llvm_ir = source.runner.temporary("source.ll");
    run(source, input, line, &llvm_ir, job)?;
    let mut back_end = job.clone();
    back_end.arguments.truncate(job.arguments.len() - 2);
    back_end.arguments.extend(["ir".into(), llvm_ir.into()]);
    Ok(Some(back_end))
}

/// The other side of [`run`].
pub fn main<F: FrontEnd>(arguments: &[OsString]) -> Result {
    let [form, input, output, frontend @ ..] = arguments else {
        return Err(Error::Message(format!(
            "'{FLAG}' is for the driver's own use"
        )));
    };
    panic::set_hook(Box::new(|panic| {
        eprintln!(
            "{}: note: {}",
            F::NAME,
            panic.to_string().replace('\n', " ")
        );
    }));

    let ours = frontend
        .iter()
        .map_while(|argument| argument.to_str()?.split_once('='));
    let request = Request {
        arguments: frontend[ours.clone().count()..].to_vec(),
        has_gpus: ours.clone().any(|(name, _)| name == "offload-arch"),
        config: config_from(ours)?,
        emit: match form.to_str() {
            Some("core") => Emit::Core,
            Some("lowered") => Emit::Lowered,
            _ => Emit::LlvmIr,
        },
    };
    let text = F::adapt(Path::new(input), &request).map_err(|_| Error::Reported)?;
    if output == "-" {
        io::stdout().write_all(text.as_bytes())
    } else {
        fs::write(output, text)
    }
    .map_err(Error::io("write", output))
}
