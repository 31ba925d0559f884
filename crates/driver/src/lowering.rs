//! Lowers HLFIR in a process of its own, so that the driver outlives a crash in MLIR or LLVM.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::{env, fs, panic};

use acclower_fortran::{Emit, Options};

use super::Source;
use crate::command_line::{CommandLine, Stage, config_from};
use crate::job::Job;
use crate::{Error, Result};

/// Followed by the form to emit, the input, the output, the lowering's options as `NAME=VALUE`, and
/// the front-end job's arguments, which start with `-fc1`. Like that, it is not for users.
pub const FLAG: &str = "-lower-hlfir";

/// Writes LLVM IR to `output`, or the MLIR that `line` asks for.
pub fn run(source: &Source, hlfir: &Path, line: &CommandLine, output: &Path, job: &Job) -> Result {
    let form = match line.emit {
        Some(Stage::Core) => "core",
        Some(Stage::Lowered) => "lowered",
        None => "llvm",
    };
    let driver = env::current_exe().map_err(Error::io("find", "the driver"))?;
    let mut lowering = Job::new(driver, [FLAG.as_ref(), form.as_ref(), hlfir, output]);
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

/// The other side of [`run`].
pub fn main(arguments: &[OsString]) -> Result {
    let [form, hlfir, output, frontend @ ..] = arguments else {
        return Err(Error::Message(format!(
            "'{FLAG}' is for the driver's own use"
        )));
    };
    panic::set_hook(Box::new(|panic| {
        eprintln!("acc-flang: note: {}", panic.to_string().replace('\n', " "));
    }));

    let ours = frontend
        .iter()
        .map_while(|argument| argument.to_str()?.split_once('='));
    let mut options = Options::from_frontend_arguments(&frontend[ours.clone().count()..]);
    options.has_gpus = ours.clone().any(|(name, _)| name == "offload-arch");
    options.config = config_from(ours)?;
    options.emit = match form.to_str() {
        Some("core") => Emit::Core,
        Some("lowered") => Emit::Lowered,
        _ => Emit::LlvmIr,
    };
    let text =
        acclower_fortran::compile(Path::new(hlfir), &options).map_err(|_| Error::Reported)?;
    if output == "-" {
        io::stdout().write_all(text.as_bytes())
    } else {
        fs::write(output, text)
    }
    .map_err(Error::io("write", output))
}
