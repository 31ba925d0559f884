//! A source file, which several runs of a compiler can read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use crate::job::Job;
use crate::runner::Runner;
use crate::{Error, Result};

pub struct Source<'a> {
    pub path: &'a Path,
    /// A copy of the source, if that is standard input or a pipe, which can be read only once.
    pub saved_input: Option<PathBuf>,
    pub runner: &'a Runner,
}

impl<'a> Source<'a> {
    /// The source of a front-end job, which comes last.
    pub fn of(job: &'a Job, runner: &'a Runner) -> Result<Self> {
        let path = Path::new(job.arguments.last().expect("the job has a source"));
        let mut saved_input = None;
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin()
                .read_to_end(&mut bytes)
                .map_err(Error::io("read", "standard input"))?;
            saved_input = Some(runner.write_temporary("standard-input", &bytes)?);
        } else if fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo()) {
            let bytes = fs::read(path).map_err(Error::io("read", path))?;
            saved_input = Some(runner.write_temporary("standard-input", &bytes)?);
        }
        Ok(Self {
            path,
            saved_input,
            runner,
        })
    }

    /// Runs a job that reads it, and keeps the job's messages back.
    pub fn run_once(&self, job: &Job) -> Result<Output> {
        let Some(saved) = &self.saved_input else {
            return self.runner.run_with(job, Stdio::inherit(), Stdio::piped());
        };
        let mut job = job.clone();
        job.arguments.pop();
        job.arguments.push("-".into());
        let stdin = File::open(saved).map_err(Error::io("read", saved))?;
        self.runner.run_with(&job, stdin.into(), Stdio::piped())
    }
}
