//! What a front end has to add to the report.

use super::NOTES;
use crate::ir::{AttributeExt, Op};

/// Has the report say `text` at the line of `subject`, which need not last until the lowering.
/// `holder` must: it is an `acc` operation or a function, in the same source file.
pub fn add_note<'e>(holder: Op<'e>, subject: Op<'e>, text: &str) {
    let editor = holder.editor();
    let at = subject.position().map_or([0; 2], |at| [at.line, at.column]);
    let [line, column] = at.map(|number| editor.integer(editor.int(64), number.into()));
    let mut notes = holder
        .attribute(NOTES)
        .map_or(Vec::new(), |old| old.items());
    notes.push(editor.list(&[line, column, editor.string(text)]));
    holder.set_attribute(NOTES, editor.list(&notes));
}
