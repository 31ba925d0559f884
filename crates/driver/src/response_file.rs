//! `@FILE` arguments, in the syntax that GNU and LLVM tools share.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{fs, io};

use crate::{Error, Result};

/// Stops a file that includes itself.
const MAX_DEPTH: usize = 32;

/// Replaces each `@FILE` by the arguments in that file.
pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    expand_into(&mut expanded, arguments, 0)?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, arguments: Vec<OsString>, depth: usize) -> Result {
    for argument in arguments {
        let Some(path) = argument
            .as_bytes()
            .strip_prefix(b"@")
            .map(OsStr::from_bytes)
        else {
            expanded.push(argument);
            continue;
        };
        match fs::read(path) {
            Ok(_) if depth == MAX_DEPTH => {
                let path = path.display();
                return Err(Error::Message(format!(
                    "response file {path} includes itself"
                )));
            }
            Ok(text) => expand_into(expanded, split(&text), depth + 1)?,
            // By convention, it is then an ordinary argument.
            Err(error) if error.kind() == io::ErrorKind::NotFound => expanded.push(argument),
            Err(error) => return Err(Error::io("read", path)(error)),
        }
    }
    Ok(())
}

fn split(text: &[u8]) -> Vec<OsString> {
    let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut words = Vec::new();
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return words;
        }
        words.push(take_word(&mut rest));
    }
}

/// Removes one word from the front of `text`, and returns it without quotes and escapes.
pub fn take_word(text: &mut &[u8]) -> OsString {
    let mut word = Vec::new();
    let mut quote = None;
    while let [byte, rest @ ..] = *text {
        if quote.is_none() && byte.is_ascii_whitespace() {
            break;
        }
        *text = rest;
        match *byte {
            b'\\' => word.extend(text.split_off_first()),
            b'"' | b'\'' if quote.is_none() => quote = Some(*byte),
            byte if quote == Some(byte) => quote = None,
            byte => word.push(byte),
        }
    }
    OsString::from_vec(word)
}

/// Quotes each word, after a space, as `flang -###` does. Shells and response files read it back.
pub fn quote<'a>(words: impl IntoIterator<Item = &'a OsString>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.extend(b" \"");
        for &byte in word.as_bytes() {
            if b"\"\\$`".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'"');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_be_quoted_or_escaped() {
        let words = split(b"\xef\xbb\xbf-c 'a \"b'\r\n\tc\\ d -I\"e f\"/g ''");
        assert_eq!(words, ["-c", "a \"b", "c d", "-Ie f/g", ""]);
    }

    #[test]
    fn quoting_loses_nothing() {
        let words = [b"a b\n".as_slice(), b"", b"\"'\\$`", b"\xff"]
            .map(|word| OsString::from_vec(word.into()));
        assert_eq!(split(&quote(&words)), words);
    }
}
