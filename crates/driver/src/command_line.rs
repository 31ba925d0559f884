//! The flags that are ours. All others go to the stock compiler.

use std::ffi::OsString;

use crate::{Error, Result, response_file};

pub const HELP: &str = "\
OPENACC OPTIONS:
  -acc, -fopenacc         Compile OpenACC directives (the default)
  -acc=multicore          The same; the program runs on all cores by default
  -acc=host               When linking: the program runs on one thread by default
  -fno-openacc            Ignore OpenACC directives
  -static-acc             Link the OpenACC runtime into the program
  --emit-acc=core|lowered Write MLIR from before or after lowering, instead of an object
";

/// Flags whose value is the next argument and may look like one of ours.
const FLAGS_WITH_VALUES: [&str; 6] = ["-o", "-Xlinker", "-Xflang", "-Xclang", "-mllvm", "-mmlir"];

/// A point in the lowering at which MLIR can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Core,
    Lowered,
}

#[derive(Debug, Default)]
pub struct CommandLine {
    /// For the stock compiler.
    pub forwarded: Vec<OsString>,
    pub warnings: Vec<String>,
    pub no_openacc: bool,
    pub host_by_default: bool,
    pub static_runtime: bool,
    pub emit: Option<Stage>,
    pub names_output: bool,
    /// `-v`.
    pub verbose: bool,
    /// `-###`.
    pub dry_run: bool,
    pub help: bool,
    pub version: bool,
}

impl CommandLine {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut line = Self::default();
        let mut arguments = response_file::expand(arguments)?.into_iter();
        while let Some(argument) = arguments.next() {
            let flag = argument.to_string_lossy();
            if line.take(&flag)? {
                continue;
            }
            line.observe(&flag);
            let has_value = FLAGS_WITH_VALUES.contains(&&*flag);
            line.forwarded.push(argument);
            if has_value {
                let missing = || Error::Message("the last flag needs a value".into());
                line.forwarded.push(arguments.next().ok_or_else(missing)?);
            }
        }
        if line.emit.is_some() {
            if line.no_openacc {
                let message = "'--emit-acc' cannot be used with '-fno-openacc'";
                return Err(Error::Message(message.into()));
            }
            // With -S there is one job for each source, and no assembler or linker after it.
            line.forwarded.retain(|argument| argument != "-c");
            line.forwarded.insert(0, "-S".into());
        }
        Ok(line)
    }

    /// Acts on `flag` if it is ours, and says whether it was.
    fn take(&mut self, flag: &str) -> Result<bool> {
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (flag, None),
        };
        match (name, value) {
            ("-fopenacc" | "-acc", None) => self.no_openacc = false,
            ("-fno-openacc", None) => self.no_openacc = true,
            ("-static-acc", None) => self.static_runtime = true,
            ("-acc" | "-ta", Some(targets)) => self.choose_targets(flag, targets)?,
            ("--emit-acc", Some("core")) => self.emit = Some(Stage::Core),
            ("--emit-acc", Some("lowered")) => self.emit = Some(Stage::Lowered),
            ("--emit-acc", _) => {
                let message = format!("'{flag}': use --emit-acc=core or --emit-acc=lowered");
                return Err(Error::Message(message));
            }
            ("--offload-arch", _) => return Err(no_gpu(flag)),
            ("-gpu", Some(options)) => {
                for option in options.split(',') {
                    if option.starts_with("cc") || option.starts_with("sm_") {
                        return Err(no_gpu(flag));
                    }
                    self.warnings
                        .push(format!("ignoring unknown option '-gpu={option}'"));
                }
            }
            ("-Minfo", _) => self.warnings.push(format!(
                "ignoring '{flag}': optimisation reports are not implemented yet"
            )),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn choose_targets(&mut self, flag: &str, targets: &str) -> Result {
        let (mut host, mut multicore) = (false, false);
        for target in targets.split(',') {
            // -ta writes a target's options after a colon.
            match target.split(':').next() {
                Some("host") => host = true,
                Some("multicore") => multicore = true,
                Some("gpu" | "tesla" | "nvidia" | "radeon") => return Err(no_gpu(flag)),
                _ if flag.starts_with("-ta") => {
                    self.warnings
                        .push(format!("ignoring unknown option '-ta={target}'"));
                }
                _ => {
                    let message = format!("'{flag}': use -acc=multicore or -acc=host");
                    return Err(Error::Message(message));
                }
            }
        }
        if host || multicore {
            self.no_openacc = false;
            self.host_by_default = !multicore;
        }
        Ok(())
    }

    /// Notes the stock compiler's flags that change what the driver does.
    fn observe(&mut self, flag: &str) {
        match flag {
            "-v" | "--verbose" => self.verbose = true,
            "-###" => self.dry_run = true,
            "--help" | "-help" => self.help = true,
            "--version" => self.version = true,
            _ => self.names_output |= flag.starts_with("-o") || flag.starts_with("--output"),
        }
    }
}

fn no_gpu(flag: &str) -> Error {
    Error::Message(format!(
        "'{flag}' asks for GPU code, which is not implemented yet; \
         without it, the program runs on the CPU's cores"
    ))
}
