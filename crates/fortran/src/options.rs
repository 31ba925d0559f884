//! The flags of flang's front end that matter after HLFIR.

use crate::fir::Settings;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The arguments of a `flang -fc1` job, the last of which is the source.
pub struct Options<'a> {
    pub arguments: &'a [OsString],
}

impl Options<'_> {
    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    pub fn has_pair(&self, flag: &str, value: &str) -> bool {
        self.arguments.windows(2).any(|pair| pair == [flag, value])
    }

    /// What follows `prefix` in the last argument that starts with it.
    fn joined(&self, prefix: &str) -> &OsStr {
        let flags = &self.arguments[..self.arguments.len().saturating_sub(1)];
        let value = flags
            .iter()
            .rev()
            .find_map(|argument| argument.as_bytes().strip_prefix(prefix.as_bytes()));
        OsStr::from_bytes(value.unwrap_or_default())
    }

    /// The index in `choices` of the value that follows `prefix`, or 0.
    fn choice(&self, prefix: &str, choices: &[&str]) -> i32 {
        choices
            .iter()
            .position(|&choice| self.joined(prefix) == choice)
            .unwrap_or(0) as i32
    }

    pub fn settings(&self) -> Settings<'_> {
        let maths = |flag| self.has("-ffast-math") || self.has(flag);
        let split_dwarf_file = self
            .arguments
            .windows(2)
            .find(|pair| pair[0] == "-split-dwarf-file");
        Settings {
            optimisation: match self.joined("-O").as_bytes() {
                b"" | b"0" => 0,
                b"1" | b"g" => 1,
                b"2" | b"s" | b"z" => 2,
                _ => 3,
            },
            debug_info: match self.joined("-debug-info-kind=").as_bytes() {
                b"" => 0,
                b"line-tables-only" | b"line-directives-only" => 1,
                _ => 2,
            },
            dwarf_version: self
                .joined("-dwarf-version=")
                .to_string_lossy()
                .parse()
                .unwrap_or(0),
            frame_pointer: self.choice("-mframe-pointer=", &["none", "non-leaf", "all"]),
            complex_range: self.choice("-complex-range=", &["full", "improved", "basic"]),
            stack_arrays: self.has("-fstack-arrays"),
            underscoring: !self.has("-fno-underscoring"),
            version_loops: self.has("-fversion-loops-for-stride"),
            wrap_integers: self.has("-fwrapv"),
            instrument: self.has("-finstrument-functions"),
            openmp: self.has("-fopenmp"),
            no_infinities: maths("-menable-no-infs"),
            no_nans: maths("-menable-no-nans"),
            approximate_functions: maths("-fapprox-func"),
            no_signed_zeros: maths("-fno-signed-zeros"),
            unsafe_math: [
                "-mreassociate",
                "-freciprocal-math",
                "-fno-signed-zeros",
                "-fapprox-func",
            ]
            .into_iter()
            .all(maths),
            source: self
                .arguments
                .last()
                .map_or(OsStr::new(""), OsString::as_os_str)
                .into(),
            reciprocals: self.joined("-mrecip=").into(),
            vector_width: self.joined("-mprefer-vector-width=").into(),
            split_dwarf_file: split_dwarf_file
                .map_or(OsStr::new(""), |pair| &pair[1])
                .into(),
        }
    }
}
