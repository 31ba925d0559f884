//! Runs jobs, and owns the temporary files that they pass on.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::job::{Job, Plan};
use crate::{Error, Result, response_file, shortage};

/// Longer command lines go through a response file. Linux always accepts this much.
const MAX_COMMAND_BYTES: usize = 64 * 1024;

pub struct Runner {
    scratch: TempDir,
    verbose: bool,
    /// The signal that asked the driver to stop, or 0.
    signal: Arc<AtomicUsize>,
    long_commands: AtomicUsize,
}

impl Runner {
    pub fn new(verbose: bool) -> Result<Self> {
        // Dying at once would leave the temporary files behind.
        let signal = Arc::default();
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)
                .expect("these signals can be caught");
        }
        shortage::survive_size_limit();
        let scratch = TempDir::with_prefix("acclower-")
            .map_err(|error| io::Error::from(error.kind()))
            .map_err(Error::io("create a folder in", std::env::temp_dir()))?;
        Ok(Self {
            scratch,
            verbose,
            signal,
            long_commands: AtomicUsize::new(0),
        })
    }

    /// A path that is removed when the driver ends.
    pub fn temporary(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write_temporary(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.temporary(name);
        fs::create_dir_all(path.parent().expect("it is in the scratch folder"))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(Error::io("write", &path))?;
        Ok(path)
    }

    /// Asks a compiler's driver for its jobs. If it refuses the command line, prints why.
    pub fn plan(&self, driver: &Job) -> Result<Plan> {
        let mut driver = driver.clone();
        driver.insert(0, ["-###"]);
        let mut command = self.command(&driver)?;
        // The plan's own temporary files then lie with ours.
        command.env("TMPDIR", self.scratch.path());
        let output = self.wait(&mut command)?;
        let plan = Plan::parse(&output.stderr);
        if !output.status.success() {
            show(&plan.diagnostics);
            return Err(Error::Reported);
        }
        Ok(plan)
    }

    /// Runs a job that speaks for itself when it fails.
    pub fn run(&self, job: &Job) -> Result {
        let status = self
            .run_with(job, Stdio::inherit(), Stdio::inherit())?
            .status;
        match status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(Error::Reported),
            None => Err(Error::Message(format!(
                "{} died with {status}",
                job.program.display()
            ))),
        }
    }

    /// Runs a job with the given standard input and standard error, and leaves the verdict to
    /// the caller.
    pub fn run_with(&self, job: &Job, stdin: Stdio, stderr: Stdio) -> Result<Output> {
        if self.verbose {
            show(&job.line());
        }
        let mut command = self.command(job)?;
        command.stdin(stdin).stdout(Stdio::inherit()).stderr(stderr);
        shortage::check(self.wait(&mut command)?, job.output().map(Path::new))
    }

    /// Runs a job on what `input` returns, and keeps its messages back. If that fails, the job is
    /// ended before it can take the input for complete.
    pub fn feed(&self, job: &Job, input: impl FnOnce() -> Result<Vec<u8>>) -> Result<Output> {
        if self.verbose {
            show(&job.line());
        }
        let mut command = self.command(job)?;
        let started = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started.map_err(Error::io("run", &job.program))?;
        let pipe = child.stdin.as_mut().expect("it is piped");
        // If it has ended early, its own message says why.
        let written = input().map(|bytes| _ = pipe.write_all(&bytes));
        if written.is_err() {
            _ = child.kill();
        }
        let output = child.wait_with_output();
        self.check_interruption().and(written)?;
        let output = output.map_err(Error::io("run", &job.program))?;
        shortage::check(output, job.output().map(Path::new))
    }

    pub fn check_interruption(&self) -> Result {
        match self.signal.load(Ordering::Relaxed) {
            0 => Ok(()),
            _ => Err(Error::Interrupted),
        }
    }

    /// Removes the temporary files, then obeys a signal that was put off for that.
    pub fn finish(self) {
        drop(self.scratch);
        let signal = self.signal.load(Ordering::Relaxed);
        if signal != 0 {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }

    fn command(&self, job: &Job) -> Result<Command> {
        let mut command = Command::new(&job.program);
        let quoted = response_file::quote(&job.arguments);
        if quoted.len() <= MAX_COMMAND_BYTES {
            command.args(&job.arguments);
        } else {
            // Two jobs may run at once.
            let name = format!(
                "arguments-{}",
                self.long_commands.fetch_add(1, Ordering::Relaxed)
            );
            let mut argument = OsString::from("@");
            argument.push(self.write_temporary(&name, &quoted)?);
            command.arg(argument);
        }
        Ok(command)
    }

    fn wait(&self, command: &mut Command) -> Result<Output> {
        let output = command.output();
        self.check_interruption()?;
        output.map_err(Error::io("run", command.get_program()))
    }
}

/// Writes bytes to standard error as they are, since they may hold paths that are not UTF-8.
pub fn show(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}
