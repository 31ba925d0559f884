//! MLIR's parser and printer recurse once for each level of their input, with no limit of their
//! own. [`check`] measures the text first, so that they cannot overflow the stack.

use std::collections::HashMap;

/// The deepest nesting that is accepted. It fits the usual stack of 8 MiB with room to spare.
pub const LIMIT: usize = 2048;

/// Where and why a text must not go to the parser.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    reason: Reason,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Reason {
    #[error("the input is nested more than {LIMIT} levels deep")]
    TooDeep,
    #[error("the input is UTF-16; save it as UTF-8")]
    Utf16,
}

/// Whether `bytes` are MLIR bytecode, which [`check`] cannot measure.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// MLIR's and LLVM's parsers refuse the mark that some editors put first.
pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Refuses UTF-16, of which the parsers say only that its first character is unexpected.
pub fn check_encoding(text: &[u8]) -> Result<(), Refusal> {
    match text {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(refusal_after(&[], Reason::Utf16)),
        _ => Ok(()),
    }
}

/// Counts open brackets, the operators of an affine expression, and the depth of each alias that is
/// used. Every other fault but the encoding is left to the parser.
pub fn check(text: &[u8]) -> Result<(), Refusal> {
    check_encoding(text)?;
    let mut open: Vec<u8> = Vec::new();
    let mut aliases: HashMap<&[u8], usize> = HashMap::new();
    let mut being_defined = None;
    let mut operators = 0;
    let mut previous: &[u8] = b"";
    let mut tokens = tokens(text).peekable();
    while let Some((start, token)) = tokens.next() {
        if open.is_empty() && !continues_value(previous, token) {
            being_defined = None;
        }
        let is_assigned = open.is_empty() && tokens.peek().is_some_and(|next| next.1 == b"=");
        let mut hidden = 0;
        match token {
            [b'(' | b'[' | b'{' | b'<'] => open.push(token[0]),
            [b'>'] => drop(open.pop_if(|bracket| *bracket == b'<')),
            // A `<` that is still open here was a comparison.
            [b')' | b']' | b'}'] => while open.pop() == Some(b'<') {},
            [b'#' | b'!', ..] if is_assigned => being_defined = Some(token),
            [b'#' | b'!', ..] => hidden = aliases.get(token).copied().unwrap_or(0),
            _ => {}
        }
        match token {
            b"+" | b"-" | b"*" | b"mod" | b"floordiv" | b"ceildiv" => operators += 1,
            b"," | b":" | b"=" | b"<" | b">" | b"{" | b"}" => operators = 0,
            _ => {}
        }

        let depth = open.len() + operators + hidden;
        if depth > LIMIT {
            return Err(refusal_after(&text[..start], Reason::TooDeep));
        }
        if let Some(alias) = being_defined {
            let deepest = aliases.entry(alias).or_default();
            *deepest = depth.max(*deepest);
        }
        previous = token;
    }
    Ok(())
}

/// Whether `token`, outside any bracket, belongs to the same type or attribute as `previous`.
fn continues_value(previous: &[u8], token: &[u8]) -> bool {
    matches!(previous, b"=" | b":" | b"->" | b"-")
        || matches!(token, b"=" | b":" | b"->" | b"<" | b"(" | b"[")
}

/// Each token with its offset, without spaces and comments.
fn tokens(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut end = 0;
    let all = std::iter::from_fn(move || {
        let start = end;
        let token = (start < text.len()).then(|| first_token(&text[start..]))?;
        end += token.len();
        Some((start, token))
    });
    all.filter(|(_, token)| !matches!(token, [b'/', b'/', ..] | [b' ' | b'\t' | b'\r' | b'\n' | 0]))
}

fn first_token(text: &[u8]) -> &[u8] {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    let length = match text {
        [b'/', b'/', ..] => text
            .iter()
            .take_while(|byte| !b"\r\n".contains(byte))
            .count(),
        [b'-', b'>', ..] => 2,
        [b'"', ..] => {
            let mut end = 1;
            while end < text.len() && !matches!(text[end], b'"' | b'\n') {
                end += 1 + usize::from(text[end] == b'\\');
            }
            text.len().min(end + 1)
        }
        [b'#' | b'!' | b'%' | b'^', name @ ..] => {
            let in_suffix = |byte: &&u8| in_name(byte) || **byte == b'-';
            1 + name.iter().take_while(in_suffix).count()
        }
        _ => text.iter().take_while(|byte| in_name(byte)).count().max(1),
    };
    &text[..length]
}

fn refusal_after(text: &[u8], reason: Reason) -> Refusal {
    let lines = || text.rsplit(|&byte| byte == b'\n');
    Refusal {
        reason,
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
        let refusal = check(text.as_bytes()).unwrap_err();
        assert_eq!((refusal.line, refusal.column), (2, LIMIT as u32 + 2));
    }

    #[test]
    fn strings_comments_arrows_and_comparisons_do_not_nest() {
        for flat in ["\"\\\"[\"", "// [\n", "(d0 <= 0)", "a<() -> ()>", "d0 - 1,"] {
            assert!(accepts(&flat.repeat(2 * LIMIT)), "{flat}");
        }
    }

    #[test]
    fn nothing_hides_an_open_bracket() {
        for deep in [
            "a<() -> ",
            "(\")\"",
            "[// ]\n",
            "(d0 >= ",
            "- ",
            "// \r[",
            "d0 mod 3 + ",
        ] {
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
        let chain = aliases(|index| index - 1);
        for equals in [" = ", " // a comment\n= ", " =\n", " = 1\n: tensor<1xf32, "] {
            let text = chain.replace(" = ", equals).replace("]", "]>");
            assert!(!accepts(&text), "{equals}");
        }
    }

    #[test]
    fn an_alias_does_not_deepen_with_use() {
        for definition in ["!t = i32\n", "!t = !llvm.ptr ", "!t = (i32) -> i32\n"] {
            let uses = "%b-1 = arith.addi %a, %a : !t\n".repeat(2 * LIMIT);
            assert!(accepts(&format!("{definition}module {{ {uses} }}")));
        }
    }
}
