//! Links a second time if GPU code in the first link's output calls routines across files.

use std::fs;

use acclower_abi::gpu::UNIT_MAGIC;

use crate::command_line::CommandLine;
use crate::job::Job;
use crate::runner::Runner;
use crate::worker::Worker;
use crate::{Error, Result, runtime};

/// Follows the job `link`. Its output shows which objects it took, from archives too.
pub fn finish(link: &Job, compiler: &str, line: &CommandLine, runner: &Runner) -> Result {
    let (Some(libc), Some(output)) = (runtime::position_in(link), link.output()) else {
        return Ok(());
    };
    let program = fs::read(output).map_err(Error::io("read", output))?;
    if memchr::memmem::find(&program, UNIT_MAGIC).is_none() {
        return Ok(());
    }
    let purpose = format!("linking the GPU code of {}", output.display());
    let ir = Worker::start("link")?.ask(line, &[output], &purpose, runner)?;
    if ir.is_empty() {
        return Ok(());
    }
    let mut again = link.clone();
    // It comes before the runtime, which it calls.
    let first_library = link.arguments[..libc]
        .iter()
        .position(|argument| argument.to_string_lossy().contains("acclower_rt"));
    again.insert(
        first_library.unwrap_or(libc),
        [runtime::compile_ir("gpu-code.ll", &ir, compiler, runner)?],
    );
    runner.run(&again)
}
