//! A loop that loses its lanes after its schedule has been told.

use super::{Kind, Report};
use crate::acc::{Loop, Schedule};

impl Report {
    /// Corrects the line of `found`, whose schedule goes from `old` to `new` because of `reason`.
    pub fn lanes_lost(&mut self, found: Loop<'_>, [old, new]: [Schedule; 2], reason: &str) {
        let position = found.0.position();
        let lost = match (old.worker && !new.worker, old.vector) {
            (true, true) => " worker vector",
            (true, false) => " worker",
            (false, _) => " vector",
        };
        let line = self.remarks.iter_mut().rev().find(|remark| {
            let levels = remark.text.split([',']).next().unwrap_or_default();
            let is_loop = !matches!(remark.kind, Kind::Directive | Kind::Detail);
            is_loop
                && remark.position == position
                && levels.contains(lost)
                && !levels.ends_with(&format!("not{lost}"))
        });
        let Some(line) = line else {
            return;
        };
        let (levels, why_no_gangs) = line
            .text
            .split_once(" but not gang")
            .unwrap_or((&line.text, ""));
        let why_no_gangs = (!why_no_gangs.is_empty()).then(|| format!("not gang{why_no_gangs}"));
        line.text = match new.has_level() {
            true => format!(
                "{} but not{lost}, because {reason}",
                levels.replacen(lost, "", 1)
            ),
            false => format!("{}, because {reason}", levels.replacen(lost, " seq", 1)),
        };
        line.kind = Kind::Loop;
        why_no_gangs.inspect(|text| self.detail(found.0, text));
    }
}
