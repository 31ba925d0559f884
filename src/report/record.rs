//! LLVM's optimisation records, in the YAML that it writes for them.

use super::{Kind, Remark};
use crate::Position;

/// The pass that our own records name.
const PASS: &str = "acclower";

const KINDS: [(Kind, &str); 5] = [
    (Kind::Directive, "Directive"),
    (Kind::Loop, "Loop"),
    (Kind::VectorLoop, "VectorLoop"),
    (Kind::OuterVectorLoop, "OuterVectorLoop"),
    (Kind::Detail, "Detail"),
];

#[derive(Default)]
pub(super) struct Record {
    /// `Passed`, `Missed`, or a kind of `Analysis`.
    pub verdict: String,
    pub pass: String,
    pub name: String,
    pub position: Option<Position>,
    pub function: String,
    /// The parts of its message, each with its key.
    pub parts: Vec<(String, String)>,
}

impl Record {
    pub fn message(&self) -> String {
        self.parts.iter().map(|(_, part)| part.as_str()).collect()
    }

    /// The remark that [`write`] made it of.
    pub fn into_remark(self) -> Option<Remark> {
        let (kind, _) = KINDS.into_iter().find(|(_, name)| *name == self.name)?;
        (self.pass == PASS).then(|| Remark {
            text: self.message(),
            position: self.position,
            kind,
        })
    }
}

pub(super) fn write(remark: &Remark) -> String {
    let place = remark.position.as_ref().map(|at| {
        let (file, line, column) = (quote(&at.file.to_string_lossy()), at.line, at.column);
        format!("DebugLoc: {{ File: {file}, Line: {line}, Column: {column} }}\n")
    });
    format!(
        "--- !Analysis\nPass: {PASS}\nName: {}\n{}Function: {PASS}\nArgs:\n  - String: {}\n...\n",
        KINDS[remark.kind as usize].1,
        place.unwrap_or_default(),
        quote(&remark.text)
    )
}

/// What is no part of a record is passed over.
pub(super) fn read(text: &str) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(verdict) = line.strip_prefix("--- !") {
            records.push(Record {
                verdict: verdict.into(),
                ..Record::default()
            });
        }
        let (Some(record), Some((key, value))) = (records.last_mut(), line.split_once(':')) else {
            continue;
        };
        match key {
            "Pass" => record.pass = unquote(value),
            "Name" => record.name = unquote(value),
            "Function" => record.function = unquote(value),
            "DebugLoc" => {
                // LLVM breaks a long one between its fields.
                let mut fields = value.to_owned();
                while let Some(more) = (!fields.ends_with('}')).then(|| lines.next()).flatten() {
                    fields += more;
                }
                record.position = position(&fields);
            }
            _ => {
                let key = key.strip_prefix("  - ");
                (record.parts).extend(key.map(|key| (key.into(), unquote(value))));
            }
        }
    }
    records
}

fn position(fields: &str) -> Option<Position> {
    let trim = |field: &str| field.trim_end_matches([',', ' ', '}']).trim().parse().ok();
    let (rest, column) = fields.rsplit_once("Column:")?;
    let (rest, line) = rest.rsplit_once("Line:")?;
    let (_, file) = rest.trim_end().strip_suffix(',')?.split_once("File:")?;
    Some(Position {
        file: unquote(file).into(),
        line: trim(line)?,
        column: trim(column)?,
    })
}

fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02X}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn unquote(scalar: &str) -> String {
    let scalar = scalar.trim();
    let between = |quote| scalar.strip_prefix(quote)?.strip_suffix(quote);
    let Some(escaped) = between('"') else {
        return between('\'').map_or(scalar.into(), |text| text.replace("''", "'"));
    };
    let (mut text, mut rest) = (String::new(), escaped.chars());
    while let Some(next) = rest.next() {
        let escape = (next == '\\').then(|| rest.next()).flatten();
        let mut code = |digits| {
            let digits: String = rest.by_ref().take(digits).collect();
            char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
        };
        text.extend(match escape {
            None => Some(next),
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('x') => code(2),
            Some('u') => code(4),
            Some('U') => code(8),
            plain => plain,
        });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back_as_it_was() {
        let name = "a, Line: 1 }\n--- !\"'\\\u{85}é";
        let remark = Remark {
            position: Some(Position {
                file: name.into(),
                line: 7,
                column: 3,
            }),
            kind: Kind::OuterVectorLoop,
            text: name.into(),
        };
        let read = read(&write(&remark)).into_iter().map(Record::into_remark);
        assert!(read.eq([Some(remark)]));
    }

    #[test]
    fn a_position_may_span_lines() {
        let text = "--- !Missed\nDebugLoc:  { File: 'it''s.f90', \n     Line: 2, Column: 5 }\n...";
        let position = read(text).remove(0).position.unwrap();
        assert_eq!(position.to_string(), "it's.f90:2:5");
    }
}
