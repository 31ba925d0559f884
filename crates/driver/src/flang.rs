//! `acc-flang`: the route from Fortran source to an object.

mod failure;
mod intrinsic;
mod known_faults;
mod lowering;
mod rejected;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Output, Stdio};

use crate::command_line::CommandLine;
use crate::driver::{self, FrontEnd};
use crate::job::Job;
use crate::runner::{Runner, show};
use crate::{Error, Result};

const OPENACC_MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/openacc.mod"));
const OPENACC_HEADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/openacc_lib.h"));
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// Runs `acc-flang` on this process's arguments.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    match arguments.split_first() {
        Some((first, rest)) if first == lowering::FLAG => {
            driver::exit_code::<Flang>(lowering::main(rest))
        }
        _ => driver::main::<Flang>(arguments),
    }
}

struct Flang;

impl FrontEnd for Flang {
    const NAME: &str = "acc-flang";
    const COMPILER: &str = env!("ACCLOWER_FLANG");

    fn enable_openacc(job: &mut Job, runner: &Runner) -> Result {
        if fortran_source(job).is_some() {
            let module = runner.write_temporary("modules/openacc.mod", OPENACC_MODULE)?;
            runner.write_temporary("modules/openacc_lib.h", OPENACC_HEADER)?;
            let folder = module.parent().expect("the name has a folder");
            job.insert(
                1,
                [
                    "-fopenacc".as_ref(),
                    "-fintrinsic-modules-path".as_ref(),
                    folder,
                ],
            );
        }
        Ok(())
    }

    fn compiles_source(job: &Job) -> bool {
        fortran_source(job).is_some() && code_action(job).is_some()
    }

    fn run(job: &Job, runner: &Runner) -> Result {
        match fortran_source(job) {
            Some(_) => Source::of(job, runner)?.run_and_report(job),
            None => runner.run(job),
        }
    }

    fn compile(job: &Job, line: &CommandLine, runner: &Runner) -> Result {
        let emit = line.emit;
        let source = Source::of(job, runner)?;
        let hlfir = runner.temporary("source.mlir");
        let mut analysis = source.run(&hlfir_job(job, &hlfir))?;
        if rejected::is_for_openacc_alone(&analysis) {
            analysis.stderr = rejected::recover(&source, job, &hlfir)?;
        } else if !analysis.status.success() || failure::was_passed_over(&analysis) {
            return Err(failure::explain(&analysis, job, &source));
        }

        let text = fs::read(&hlfir).map_err(Error::io("read", &hlfir))?;
        let options = acclower_fortran::Options::from_frontend_arguments(&job.arguments);
        if emit.is_none()
            && !acclower_fortran::needs_lowering(&String::from_utf8_lossy(&text), &options)
        {
            // Starting again from the source gives exactly flang's code, and its warnings once.
            return source.run_and_report(job);
        }
        show(&analysis.stderr);
        if emit.is_some() {
            let output = job.output().expect("a code action has an output");
            return lowering::run(&source, &hlfir, line, Path::new(output), job);
        }

        let llvm_ir = runner.temporary("source.ll");
        lowering::run(&source, &hlfir, line, &llvm_ir, job)?;
        let mut back_end = job.clone();
        back_end.arguments.truncate(job.arguments.len() - 2);
        back_end.arguments.extend(["ir".into(), llvm_ir.into()]);
        source.run_and_report(&back_end)
    }
}

/// A source file, which several runs of flang can read.
struct Source<'a> {
    path: &'a Path,
    /// A copy of standard input, if that is the source.
    saved_input: Option<PathBuf>,
    runner: &'a Runner,
}

impl<'a> Source<'a> {
    fn of(job: &'a Job, runner: &'a Runner) -> Result<Self> {
        let path = Path::new(fortran_source(job).expect("the job compiles Fortran"));
        let mut saved_input = None;
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin()
                .read_to_end(&mut bytes)
                .map_err(Error::io("read", "standard input"))?;
            saved_input = Some(runner.write_temporary("standard-input", &bytes)?);
        }
        Ok(Self {
            path,
            saved_input,
            runner,
        })
    }

    /// Runs flang, and keeps its messages back.
    fn run(&self, job: &Job) -> Result<Output> {
        let output = self.run_once(job)?;
        if !intrinsic::was_wanted(&output) {
            return Ok(output);
        }
        let flang = intrinsic::flang_with_module(job.program.as_ref(), self.runner)?;
        self.run_once(&Job::new(flang, &job.arguments))
    }

    fn run_once(&self, job: &Job) -> Result<Output> {
        let stdin = match &self.saved_input {
            Some(path) => File::open(path).map_err(Error::io("read", path))?.into(),
            None => Stdio::inherit(),
        };
        self.runner.run_with(job, stdin, Stdio::piped())
    }

    fn run_and_report(&self, job: &Job) -> Result {
        let output = self.run(job)?;
        if !output.status.success() {
            return Err(failure::explain(&output, job, self));
        }
        show(&output.stderr);
        Ok(())
    }
}

/// A front-end job ends with `-x LANGUAGE FILE`.
fn fortran_source(job: &Job) -> Option<&OsString> {
    match job.arguments.as_slice() {
        [mode, .., flag, language, file] if mode == "-fc1" && flag == "-x" => {
            (language == "f95" || language == "f95-cpp-input").then_some(file)
        }
        _ => None,
    }
}

fn code_action(job: &Job) -> Option<usize> {
    CODE_ACTIONS.iter().find_map(|action| job.position(action))
}

/// `job`, stopped at HLFIR.
fn hlfir_job(job: &Job, hlfir: &Path) -> Job {
    let action = code_action(job).expect("the job generates code");
    let mut job = job.clone();
    job.arguments.remove(action);
    job.insert(action, ["-emit-hlfir", "-mmlir", "--mlir-print-debuginfo"]);
    job.set_output(hlfir);
    job
}
