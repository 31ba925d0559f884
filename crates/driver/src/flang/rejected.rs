//! HLFIR that flang's own verifier rejects, for faults in recipes and clauses that raising replaces.

use std::fs;
use std::path::Path;
use std::process::Output;

use super::{Source, hlfir_job};
use crate::job::Job;
use crate::{Error, Result};

const REJECTION: &str = "error: verification of lowering to FIR failed";

/// How it complains of a clause on a string of run-time length, of a reduction on a logical array,
/// and of a clause on the selector of `select type`.
const REPLACED: [&str; 3] = [
    "): 'acc.",
    "): 'fir.store' op store value",
    "): 'fir.convert' op invalid",
];

/// Whether that is why flang failed.
pub fn is_for_openacc_alone(output: &Output) -> bool {
    let messages = String::from_utf8_lossy(&output.stderr);
    let mut faults = messages
        .lines()
        .filter(|line| line.starts_with("error: loc("));
    let is_replaced = |line: &str| REPLACED.iter().any(|fault| line.contains(fault));
    messages.contains(REJECTION) && faults.all(is_replaced)
}

/// Has flang dump the module before it verifies it, and saves that. Returns flang's warnings.
pub fn recover(source: &Source, job: &Job, hlfir: &Path) -> Result<Vec<u8>> {
    let mut job = hlfir_job(job, hlfir);
    job.insert(1, ["-mmlir", "--mlir-print-ir-before-all"]);
    let output = source.run(&job)?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let (warnings, dump) = messages.split_at(messages.find("// -----// IR Dump").unwrap_or(0));
    let module = dump.split("\nerror: ").next().unwrap_or_default();
    fs::write(hlfir, module).map_err(Error::io("write", hlfir))?;
    Ok(warnings.into())
}
