//! Fortran on GPUs: the part of flang's run-time library that is there, and names for the rest.

use acclower::Config;

const SUPPORT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/support.bc"));
const RUNTIME: &str = "_FortranA";

pub fn add_library(config: &mut Config) {
    config.add_device_library(SUPPORT, RUNTIME);
}

/// What a function of flang's run-time library does, in the user's terms.
pub fn purpose_of(symbol: &str) -> Option<String> {
    Some(match symbol.strip_prefix(RUNTIME)? {
        name if name.starts_with("io") => {
            "input or output, other than 'print *' of scalars and strings,".into()
        }
        name if name.contains("ArrayConstructor") => {
            "an array constructor that holds an array, rather than listing its elements,".into()
        }
        name => format!("this statement, for which flang calls its library's '{name}',"),
    })
}
