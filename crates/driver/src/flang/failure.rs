//! Turns flang's crashes and internal errors into messages about the user's program.

use std::fs;
use std::process::Output;

use super::{Source, code_action, fortran_source, hlfir_job};
use crate::Error;
use crate::job::Job;
use crate::runner::show;

/// What follows the first of these lines is for flang's developers.
const DUMP_STARTS: [&str; 4] = [
    "PLEASE submit a bug report",
    "Stack dump:",
    "LLVM ERROR: aborting",
    "error: verification of lowering to FIR failed",
];

/// Prints what the user should see of a failed run of flang.
pub fn explain(output: &Output, job: &Job, source: &Source) -> Error {
    let mut is_located = false;
    for line in output.stderr.split_inclusive(|&byte| byte == b'\n') {
        let text = String::from_utf8_lossy(line);
        if DUMP_STARTS.iter().any(|start| text.starts_with(start)) {
            break;
        }
        match reword(&text) {
            Some(message) => {
                is_located = true;
                eprintln!("{message}");
            }
            None => show(line),
        }
    }
    if is_located || output.status.code() == Some(1) {
        return Error::Reported;
    }

    let (file, status) = (source.path.display(), output.status);
    if !compiles_without_openacc(job, source) {
        return Error::Message(format!("flang crashed while compiling {file} ({status})"));
    }
    point_at_known_causes(source);
    Error::Message(format!(
        "flang crashed on an OpenACC construct in {file} ({status}); \
         it accepts the file with -fno-openacc"
    ))
}

/// Rewrites `error: loc("FILE":LINE:COLUMN): REASON` in the usual form.
fn reword(line: &str) -> Option<String> {
    let (file, rest) = line.strip_prefix("error: loc(\"")?.split_once("\":")?;
    let (position, reason) = rest.split_once("): ")?;
    let reason = reason.trim_end();
    let message = if let Some((_, feature)) = reason.split_once("not yet implemented: ") {
        format!("flang does not implement this yet: {feature}")
    } else {
        format!("flang cannot compile this: {reason}")
    };
    Some(format!("{}:{position}: error: {message}", unescape(file)))
}

/// MLIR writes a backslash as two, and other unusual bytes as a backslash and two hex digits.
fn unescape(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let byte = escaped
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(byte.unwrap_or(b'\\'));
        rest = escaped
            .get(if byte.is_some() { 2 } else { 1 }..)
            .unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into()
}

fn compiles_without_openacc(job: &Job, source: &Source) -> bool {
    if fortran_source(job).and(code_action(job)).is_none() {
        return false;
    }
    let passes = |job: &Job| source.run(job).is_ok_and(|output| output.status.success());
    let mut job = hlfir_job(job, &source.runner.temporary("probe.mlir"));
    if passes(&job) {
        return false;
    }
    // Module files from this run would lack their directives, so they must not replace real ones.
    job.arguments.retain(|argument| argument != "-fopenacc");
    if let Some(index) = job.position("-module-dir") {
        job.arguments[index] = "-I".into();
    }
    job.insert(1, ["-module-dir".into(), source.runner.temporary("")]);
    passes(&job)
}

/// A crash has no position, so name the lines that hold what flang is known to crash on.
fn point_at_known_causes(source: &Source) {
    let path = source.saved_input.as_deref().unwrap_or(source.path);
    let text = fs::read(path).unwrap_or_default();
    for (index, line) in String::from_utf8_lossy(&text).lines().enumerate() {
        let code = line.split('!').next().unwrap_or_default();
        if code
            .to_lowercase()
            .replace([' ', '\t'], "")
            .contains("concurrent(")
        {
            eprintln!(
                "{}:{}: note: in an OpenACC construct, flang crashes on DO CONCURRENT with a \
                 mask, or with an index that only its header declares; write DO loops instead",
                source.path.display(),
                index + 1
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reworded_error_names_the_real_file() {
        let line = r#"error: loc("/\C3\A9\22\\.f90":3:7): a.cpp:9: not yet implemented: this"#;
        let expected = "/é\"\\.f90:3:7: error: flang does not implement this yet: this";
        assert_eq!(reword(line).unwrap(), expected);
    }
}
