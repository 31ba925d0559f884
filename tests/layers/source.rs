//! Reads a crate's files for the paths and the strings that they hold.

use std::fs;
use std::path::Path;

/// The names from a crate's root to a module or an item.
pub type Names = Vec<String>;

pub struct File {
    pub module: Names,
    /// What it names by `crate::`, `super::` or `self::`, in imports or anywhere else.
    pub paths: Vec<Names>,
    /// The paths in its `use` declarations that start with another name.
    pub relative_uses: Vec<Names>,
    /// Its string literals outside test modules, each with its line.
    pub strings: Vec<(usize, String)>,
}

/// Every Rust file under `folder`, whose module is `module`.
pub fn read_folder(folder: &Path, module: &[String]) -> Vec<File> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|at| at.unwrap().path()));
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut inner = module.to_vec();
        inner.extend((!["lib", "mod"].contains(&name)).then(|| name.into()));
        if path.is_dir() {
            files.extend(read_folder(&path, &inner));
        } else if path.extension().is_some_and(|suffix| suffix == "rs") {
            files.push(read(&fs::read_to_string(&path).unwrap(), inner));
        }
    }
    files
}

pub fn read(text: &str, module: Names) -> File {
    let tokens = tokens(text);
    let mut file = File {
        module,
        paths: Vec::new(),
        relative_uses: Vec::new(),
        strings: Vec::new(),
    };
    // For each open brace, the module that it is the body of.
    let mut braces: Vec<Option<&str>> = Vec::new();
    let (mut rest, mut line, mut counted) = (&tokens[..], 1, 0);
    while let [token, after @ ..] = rest {
        let inline = braces.iter().flatten().map(|name| name.to_string());
        let here = || Vec::from_iter(file.module.iter().cloned().chain(inline));
        rest = match rest {
            ["mod", name, "{", after @ ..] => {
                braces.push(Some(name));
                after
            }
            ["crate" | "super" | "self", "::", ..] => tree(rest, here(), &mut file.paths),
            ["use", first, ..] if !["crate", "super", "self", "<"].contains(first) => {
                tree(after, here(), &mut file.relative_uses)
            }
            ["{", ..] => {
                braces.push(None);
                after
            }
            ["}", ..] => {
                braces.pop();
                after
            }
            _ => {
                if let Some((_, content)) = token.split_once('"')
                    && !token.starts_with('\'')
                    && !braces.contains(&Some("tests"))
                {
                    let start = token.as_ptr() as usize - text.as_ptr() as usize;
                    line += text[counted..start].matches('\n').count();
                    counted = start;
                    let content = content.trim_end_matches('#');
                    file.strings
                        .push((line, content[..content.len() - 1].into()));
                }
                after
            }
        };
    }
    file
}

/// Adds each path of a tree such as `a::{b, c::d as e}` to `paths`, and returns what follows it.
fn tree<'t>(tokens: &'t [&'t str], mut path: Names, paths: &mut Vec<Names>) -> &'t [&'t str] {
    let [first, rest @ ..] = tokens else {
        return tokens;
    };
    let mut rest = rest;
    match *first {
        "{" => loop {
            rest = match rest {
                ["}", after @ ..] => return after,
                [",", after @ ..] => after,
                _ => tree(rest, path.clone(), paths),
            };
        },
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        name => path.push(name.into()),
    }
    match rest {
        ["::", next, ..] if *next != "<" => return tree(&rest[1..], path, paths),
        ["as", _, after @ ..] => rest = after,
        _ => {}
    }
    paths.push(path);
    rest
}

/// Words, literals and punctuation, without comments.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let past = |start: usize, end: &str| start + text[start..].find(end).unwrap() + end.len();
        let length = match first {
            '/' if text.starts_with("//") => text.find('\n').unwrap_or(text.len()),
            '/' if text.starts_with("/*") => past(2, "*/"),
            ':' if text.starts_with("::") => 2,
            '\'' if text[1..].starts_with('\\') => past(3, "'"),
            '\'' if text.chars().nth(2) == Some('\'') => past(1, "'"),
            '"' => {
                let mut is_escaped = false;
                let is_end = |c| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == '"' && !was_escaped
                };
                text[1..].find(is_end).unwrap() + 2
            }
            _ if is_word(first) => {
                let (word, after) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
                let hashes = &after[..after.len() - after.trim_start_matches('#').len()];
                match ["r", "br", "cr"].contains(&word) && after[hashes.len()..].starts_with('"') {
                    true => past(word.len() + hashes.len() + 1, &format!("\"{hashes}")),
                    false => word.len(),
                }
            }
            _ => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        if !token.starts_with("//") && !token.starts_with("/*") {
            tokens.push(token);
        }
    }
    tokens
}

#[test]
fn paths_are_found_wherever_they_stand() {
    let text = r##"
        use crate::{a::{self, B as C}, d};
        use child::E;
        // crate::comment
        fn f<'e>() { g('"', "crate::\"text", r#"x"y"#); super::h::<u8>(); $crate::i!() }
        mod tests { use super::super::j; const K: &str = "k"; }
    "##;
    let file = read(text, vec!["top".into(), "file".into()]);
    let joined = |paths: &[Names]| Vec::from_iter(paths.iter().map(|path| path.join("::")));
    assert_eq!(
        joined(&file.paths),
        ["a", "a::B", "d", "top::h", "i", "top::j"]
    );
    assert_eq!(joined(&file.relative_uses), ["top::file::child::E"]);
    let strings = [(5, r#"crate::\"text"#.into()), (5, "x\"y".into())];
    assert_eq!(file.strings, strings);
}
