//! MLIR's parser and printer recurse once for each level of their input, with no limit of their
//! own. [`check`] measures the text first, so that they cannot overflow the stack.

use std::collections::HashMap;

/// The deepest nesting that is accepted. It fits the usual stack of 8 MiB with room to spare.
pub const LIMIT: usize = 2048;

/// Where a text passes the [`LIMIT`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the input is nested more than {LIMIT} levels deep")]
pub struct TooDeep {
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

/// Whether `bytes` are MLIR bytecode, which [`check`] cannot measure.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// MLIR's and LLVM's parsers refuse the mark that some editors put first.
pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Counts open brackets, repeated minus signs, and the depth of each alias that is used. Every
/// other fault is left to the parser.
pub fn check(text: &[u8]) -> Result<(), TooDeep> {
    let mut open: Vec<u8> = Vec::new();
    let mut aliases: HashMap<&[u8], usize> = HashMap::new();
    let mut being_defined = None;
    let mut signs = 0;
    let mut start = 0;
    while start < text.len() {
        let token = first_token(&text[start..]);
        let rest = &text[start + token.len()..];
        let mut hidden = 0;
        match token {
            [b'(' | b'[' | b'{' | b'<'] => open.push(token[0]),
            [b'>'] => drop(open.pop_if(|bracket| *bracket == b'<')),
            // A `<` that is still open here was a comparison.
            [b')' | b']' | b'}'] => while open.pop() == Some(b'<') {},
            [b'#' | b'!', ..] if open.is_empty() && rest.trim_ascii_start().starts_with(b"=") => {
                being_defined = Some(token);
            }
            [b'#' | b'!', ..] => hidden = aliases.get(token).copied().unwrap_or(0),
            _ => {}
        }
        match token {
            b"-" => signs += 1,
            [b'/', b'/', ..] | [b' ' | b'\t' | b'\r' | b'\n'] => {}
            _ => signs = 0,
        }

        let depth = open.len() + signs + hidden;
        if depth > LIMIT {
            return Err(position_after(&text[..start]));
        }
        if let Some(alias) = being_defined {
            let deepest = aliases.entry(alias).or_default();
            *deepest = depth.max(*deepest);
            // A definition may go on in the next line only inside brackets, or after its `=`.
            if token == b"\n" && open.is_empty() && *deepest > 0 {
                being_defined = None;
            }
        }
        start += token.len();
    }
    Ok(())
}

fn first_token(text: &[u8]) -> &[u8] {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    let length = match text {
        [b'/', b'/', ..] => text.iter().take_while(|&&byte| byte != b'\n').count(),
        [b'-', b'>', ..] => 2,
        [b'"', ..] => {
            let mut end = 1;
            while end < text.len() && !matches!(text[end], b'"' | b'\n') {
                end += 1 + usize::from(text[end] == b'\\');
            }
            text.len().min(end + 1)
        }
        [b'#' | b'!', name @ ..] => {
            let in_alias = |byte: &&u8| in_name(byte) || **byte == b'-';
            1 + name.iter().take_while(in_alias).count()
        }
        _ => text.iter().take_while(|byte| in_name(byte)).count().max(1),
    };
    &text[..length]
}

fn position_after(text: &[u8]) -> TooDeep {
    let lines = || text.rsplit(|&byte| byte == b'\n');
    TooDeep {
        line: lines().count() as u32,
        column: lines().next().map_or(0, <[u8]>::len) as u32 + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(text: &str) -> bool {
        check(text.as_bytes()).is_ok()
    }

    #[test]
    fn the_first_bracket_past_the_limit_is_reported() {
        assert!(accepts(&"[".repeat(LIMIT)));
        let text = format!("\n {}", "[".repeat(2 * LIMIT));
        let column = LIMIT as u32 + 2;
        assert_eq!(check(text.as_bytes()), Err(TooDeep { line: 2, column }));
    }

    #[test]
    fn strings_comments_arrows_and_comparisons_do_not_nest() {
        for flat in ["\"\\\"[\"", "// [\n", "(d0 <= 0)", "a<() -> ()>", "d0 - 1"] {
            assert!(accepts(&flat.repeat(2 * LIMIT)), "{flat}");
        }
    }

    #[test]
    fn nothing_hides_an_open_bracket() {
        for deep in ["a<() -> ", "(\")\"", "[// ]\n", "(d0 >= ", "- "] {
            assert!(!accepts(&deep.repeat(2 * LIMIT)), "{deep}");
        }
    }

    #[test]
    fn an_alias_is_as_deep_as_what_it_stands_for() {
        let aliases = |inner: fn(usize) -> usize| -> String {
            (1..2 * LIMIT)
                .map(|index| format!("#a{index} = [#a{}]\n", inner(index)))
                .collect()
        };
        assert!(accepts(&aliases(|_| 1)));
        assert!(!accepts(&aliases(|index| index - 1)));
    }
}
