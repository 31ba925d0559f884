//! Lowers HLFIR in a process of its own, so that the driver outlives a crash in MLIR or LLVM.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::{env, fs, panic};

use acclower_fortran::{Emit, Options};

use super::Source;
use crate::command_line::Stage;
use crate::job::Job;
use crate::{Error, Result};

/// Followed by the form to emit, the input, the output and the front-end job's arguments. Like
/// flang's `-fc1`, it is not for users.
pub const FLAG: &str = "-lower-hlfir";

/// Writes MLIR from the given stage to `output`, or LLVM IR if there is none.
pub fn run(
    source: &Source,
    hlfir: &Path,
    stage: Option<Stage>,
    output: &Path,
    job: &Job,
) -> Result {
    let form = match stage {
        Some(Stage::Core) => "core",
        Some(Stage::Lowered) => "lowered",
        None => "llvm",
    };
    let driver = env::current_exe().map_err(Error::io("find", "the driver"))?;
    let mut lowering = Job::new(driver, [FLAG.as_ref(), form.as_ref(), hlfir, output]);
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

    let mut options = Options::from_frontend_arguments(frontend);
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
