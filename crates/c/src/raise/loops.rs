//! The `loop` construct, and the loops that have none.

use super::counting::Count;
use super::{Raiser, extrema, region, settings};
use crate::report::Marker;
use acclower::Result;
use acclower::acc::{self, Acc, Directive, Group, Loop};
use acclower::ir::{Builder, Llvm, Op};

impl<'e> Raiser<'_, 'e> {
    pub(super) fn raise_loop(&mut self, marker: &Marker<'e>) -> Result {
        let b = Builder::before(marker.begin);
        let counts: Vec<Count<'_, 'e>> = marker
            .ranges
            .iter()
            .map(|range| Count::of(&b, range))
            .collect();
        let directive = super::start(marker, Acc::Loop, 1);
        let op = directive.0;
        set_limits(directive, &counts);
        self.set_schedule(op, marker);
        region::enclose(op, marker, Acc::Yield);
        region::take_own_values(op);
        extrema::make_selections(op, |variable| {
            let mut clauses = std::iter::once(marker)
                .chain(self.around(marker))
                .flat_map(Marker::references);
            let is_reduced = clauses
                .any(|(clause, data)| clause.name == "reduction" && data.object() == variable);
            let is_judged = op.has("auto_") && (!marker.is_implied || self.is_in_kernels(marker));
            is_reduced || is_judged && variable.defined_by(Llvm::Alloca).is_some()
        });

        for (count, range) in counts.iter().zip(&marker.ranges) {
            let inside = region::start_of(op);
            let index = inside.block().add_argument(count.ty(&inside));
            let uses = region::uses_in(op, range.variable);
            region::give_value(op, &uses, count.value_at(&inside, index));
        }
        if let ([count], [range], []) =
            (&counts[..], &marker.ranges[..], &marker.private_indices[..])
        {
            let after = Builder::after(op);
            let trips = Loop(op).trip_count(&after, 0, count.limits);
            let store = after
                .op(Llvm::Store)
                .operands(&[count.value_after(&after, trips), range.variable]);
            self.pending.keep_if_read(store.build(), marker.is_implied);
        }
        self.privatise(directive, marker)?;
        self.routine_objects
            .add_used_by_orphan(op, &marker.captures);
        Ok(())
    }

    fn is_in_kernels(&self, marker: &Marker<'e>) -> bool {
        self.around(marker).any(|outer| outer.kind == "kernels")
    }

    /// Completes the clauses that [`settings::apply`] took.
    fn set_schedule(&self, op: Op<'e>, marker: &Marker<'e>) {
        let editor = op.editor();
        let clauses = settings::qualified(&marker.clauses);
        let is_stated = clauses.iter().any(|&(ty, clause)| {
            ty == "none" && matches!(clause.name.as_str(), "seq" | "auto" | "independent")
        });
        if !is_stated {
            let is_auto = marker.is_implied || self.is_in_kernels(marker);
            let implied = if is_auto { "auto_" } else { "independent" };
            settings::append(op, implied, settings::device_type(editor, "none"));
        }
        if marker.is_implied {
            op.set_attribute(acc::NO_DIRECTIVE, editor.unit());
        }
        let counts_apply = marker.clause("tile").is_none() && !marker.ranges.is_empty();
        for (ty, clause) in clauses
            .into_iter()
            .filter(|(_, clause)| counts_apply && clause.name == "collapse")
        {
            let count = clause.values[0]
                .constant()
                .unwrap_or(1)
                .min(marker.ranges.len() as i64);
            settings::append(op, "collapse", editor.integer(editor.int(64), count));
            settings::append(op, "collapseDeviceType", settings::device_type(editor, ty));
        }
        if let Some(construct) = self.around(marker).next().filter(|outer| outer.is_combined) {
            let kind = format!("#acc.combined_constructs<{}_loop>", construct.kind);
            op.set_attribute("combined", editor.attribute(&kind));
        }
    }
}

fn set_limits<'e>(directive: Directive<'e>, counts: &[Count<'_, 'e>]) {
    let (op, editor) = (directive.0, directive.0.editor());
    if counts.is_empty() {
        return op.set_attribute("unstructured", editor.unit());
    }
    for (index, group) in [Group::Lower, Group::Upper, Group::Step]
        .into_iter()
        .enumerate()
    {
        let values: Vec<_> = counts.iter().map(|count| count.limits[index]).collect();
        directive.set_operands(group, &values);
    }
    let flags: Vec<String> = counts
        .iter()
        .map(|count| count.is_inclusive.to_string())
        .collect();
    let flags = editor.attribute(&format!("array<i1: {}>", flags.join(", ")));
    op.set_attribute("inclusiveUpperbound", flags);
}
