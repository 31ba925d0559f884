//! The flags that are ours. All others go to the stock compiler.

use std::ffi::OsString;

use crate::{Error, Result, response_file};

pub const HELP: &str = "\
OPENACC OPTIONS:
  -acc, -fopenacc         Compile OpenACC directives (the default)
  -acc=multicore          The same; the program runs on all cores by default
  -acc=host               When linking: the program runs on one thread by default
  --offload-arch=ARCH     Add code for sm_NN or spirv64; repeatable
  -acc=gpu, -gpu=ccNN     Add code for NVIDIA's GPUs, by default sm_75 and later
  --cuda-path=FOLDER      Where libdevice is
  --offload-temps=FOLDER  Save the GPUs' LLVM IR, PTX and SPIR-V there
  -Minfo[=accel]          Say what data moves, and how each loop runs
  -fno-openacc            Ignore OpenACC directives
  -static-acc             Link the OpenACC runtime into the program
  --emit-acc=core|lowered Write MLIR from before or after lowering, instead of an object
";

/// The driver compiles its code for any later GPU.
const OLDEST_NVIDIA: &str = "sm_75";

/// What NVHPC's `-Minfo` can be asked about.
#[rustfmt::skip]
const REPORT_TOPICS: [&str; 18] = [
    "accel", "all", "ccff", "ftn", "inline", "intensity", "ipa", "loop", "lre", "mp", "opt", "par",
    "pcast", "pfo", "stat", "stdpar", "time", "vect",
];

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
    /// Options of the lowering, each a name and a value.
    pub options: Vec<(&'static str, String)>,
    wants_nvidia: bool,
    /// `-Minfo`.
    pub reports: bool,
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
        if line.wants_nvidia
            && !line
                .options
                .iter()
                .any(|(_, value)| value.starts_with("sm_"))
        {
            line.options.push(("offload-arch", OLDEST_NVIDIA.into()));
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
            ("--offload-arch", Some(names)) => {
                self.options.extend(
                    names
                        .split(',')
                        .map(|name| ("offload-arch", name.to_lowercase())),
                );
            }
            ("--cuda-path", Some(folder)) => self.options.push(("cuda-path", folder.into())),
            ("--offload-temps", Some(folder)) => {
                self.options.push(("offload-temps", folder.into()))
            }
            ("-gpu", Some(options)) => options
                .split(',')
                .for_each(|option| self.choose_gpu("-gpu", option)),
            ("-Minfo", topics) => topics
                .unwrap_or("all")
                .split(',')
                .for_each(|topic| self.choose_report(topic)),
            ("-Mnoinfo", None) => self.reports = false,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// There is one report, which serves each of NVHPC's topics that it touches on.
    fn choose_report(&mut self, topic: &str) {
        match topic {
            "accel" | "all" | "loop" | "opt" | "par" | "vect" => self.reports = true,
            "noaccel" | "noall" => self.reports = false,
            _ if REPORT_TOPICS.contains(&topic.strip_prefix("no").unwrap_or(topic)) => {}
            _ => self
                .warnings
                .push(format!("ignoring unknown option '-Minfo={topic}'")),
        }
    }

    /// Takes `cc90` or `sm_90`, as NVHPC does.
    fn choose_gpu(&mut self, flag: &str, option: &str) {
        let number = option.strip_prefix("cc").or(option.strip_prefix("sm_"));
        self.wants_nvidia |= number.is_some();
        match number.filter(|number| number.starts_with(|c: char| c.is_ascii_digit())) {
            Some(number) => self.options.push(("offload-arch", format!("sm_{number}"))),
            None => self
                .warnings
                .push(format!("ignoring unknown option '{flag}={option}'")),
        }
    }

    fn choose_targets(&mut self, flag: &str, targets: &str) -> Result {
        let (mut host, mut multicore) = (false, false);
        for target in targets.split(',') {
            // -ta writes a target's options after a colon.
            match target.split(':').next() {
                Some("host") => host = true,
                Some("multicore") => multicore = true,
                Some("gpu" | "tesla" | "nvidia") => {
                    (self.wants_nvidia, multicore) = (true, true);
                    target
                        .split(':')
                        .skip(1)
                        .for_each(|option| self.choose_gpu("-ta", option));
                }
                Some(option) if self.wants_nvidia && option.starts_with("cc") => {
                    self.choose_gpu("-ta", option)
                }
                _ if flag.starts_with("-ta") => {
                    self.warnings
                        .push(format!("ignoring unknown option '-ta={target}'"));
                }
                _ => {
                    let message = format!("'{flag}': use -acc=multicore, -acc=gpu or -acc=host");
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
