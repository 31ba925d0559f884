//! The clauses that name no data.

use crate::report::Clause;
use acclower::acc::{Acc, Directive, Group};
use acclower::ir::{Attribute, AttributeExt, Builder, Editor, Op, Value};

/// Each clause with each device type that it is for, as the dialect spells those.
pub fn qualified<'c, 'e>(clauses: &'c [Clause<'e>]) -> Vec<(&'c str, &'c Clause<'e>)> {
    let mut types = vec!["none"];
    let mut found = Vec::new();
    for clause in clauses {
        match clause.name.as_str() {
            "device_type" => types = device_types(clause),
            _ => found.extend(types.iter().map(|&ty| (ty, clause))),
        }
    }
    found
}

fn device_types<'c>(clause: &'c Clause<'_>) -> Vec<&'c str> {
    let spell = |word: &'c String| match word.as_str() {
        "*" => "star",
        name => name.strip_prefix("acc_device_").unwrap_or(name),
    };
    clause.words.iter().map(spell).collect()
}

pub fn device_type<'e>(editor: &'e Editor, name: &str) -> Attribute<'e> {
    editor.attribute(&format!("#acc.device_type<{name}>"))
}

/// Adds `item` to the list in the attribute `name`.
pub fn append<'e>(op: Op<'e>, name: &str, item: Attribute<'e>) {
    let mut items = op
        .attribute(name)
        .map(|list| list.items())
        .unwrap_or_default();
    items.push(item);
    op.set_attribute(name, op.editor().list(&items));
}

/// Gives `directive` those of `clauses` that name no data.
pub fn apply<'e>(directive: Directive<'e>, clauses: &[Clause<'e>]) {
    let op = directive.0;
    let names_devices = matches!(op.acc(), Some(Acc::Init | Acc::Shutdown | Acc::Set));
    for clause in clauses
        .iter()
        .filter(|clause| names_devices && clause.name == "device_type")
    {
        for ty in device_types(clause) {
            match op.is(Acc::Set) {
                true => op.set_attribute("device_type", device_type(op.editor(), ty)),
                false => append(op, "device_types", device_type(op.editor(), ty)),
            }
        }
    }
    let has_plain_queues = matches!(op.acc(), Some(Acc::EnterData | Acc::ExitData | Acc::Wait));
    for (ty, clause) in qualified(clauses)
        .into_iter()
        .filter(|(_, clause)| clause.data.is_empty())
    {
        let setting = Setting {
            directive,
            clause,
            ty: device_type(op.editor(), ty),
        };
        match clause.name.as_str() {
            "async" | "wait" if has_plain_queues => setting.apply_plain_queue(),
            _ => setting.apply(),
        }
    }
}

/// One clause, for one device type.
struct Setting<'c, 'e> {
    directive: Directive<'e>,
    clause: &'c Clause<'e>,
    ty: Attribute<'e>,
}

impl<'e> Setting<'_, 'e> {
    fn apply(&self) {
        let (op, values) = (self.directive.0, &self.clause.values[..]);
        let b = Builder::before(op);
        let set = |group, value| self.directive.set_operands(group, &[value]);
        let list = |name| append(op, name, self.ty);
        match (self.clause.name.as_str(), values) {
            ("if", &[condition]) => set(Group::If, b.is_nonzero(condition)),
            ("self", &[condition]) => set(Group::SelfCondition, b.is_nonzero(condition)),
            ("self", []) => op.set_attribute("selfAttr", b.unit()),
            ("device_num", &[number]) => set(Group::DeviceNum, number),
            ("default_async", &[queue]) => set(Group::DefaultAsync, queue),
            ("finalize", _) => op.set_attribute("finalize", b.unit()),
            ("if_present", _) => op.set_attribute("ifPresent", b.unit()),
            ("default", _) => {
                let text = format!("#acc<defaultvalue {}>", self.clause.words[0]);
                op.set_attribute("defaultAttr", b.attribute(&text));
            }
            ("async", []) => list("asyncOnly"),
            ("async", _) => self.push(Group::Async, "asyncOperands", values),
            ("wait", []) => list("waitOnly"),
            ("wait", _) => {
                self.push_segment(Group::Wait, "waitOperands", values);
                append(
                    op,
                    "hasWaitDevnum",
                    b.attribute(&self.names_device().to_string()),
                );
            }
            ("num_gangs", _) => self.push_segment(Group::NumGangs, "numGangs", values),
            ("num_workers", _) => self.push(Group::NumWorkers, "numWorkers", values),
            ("vector_length", _) => self.push(Group::VectorLength, "vectorLength", values),
            ("auto", _) => list("auto_"),
            (name @ ("seq" | "independent" | "gang" | "worker" | "vector"), []) => list(name),
            ("worker", _) => self.push(Group::WorkerArguments, "workerNumOperands", values),
            ("vector", _) => self.push(Group::VectorArguments, "vectorOperands", values),
            ("tile", _) => self.push_segment(Group::Tile, "tileOperands", values),
            ("gang", _) => {
                self.push_segment(Group::GangArguments, "gangOperands", values);
                for word in &self.clause.words {
                    let kind = format!(
                        "#acc.gang_arg_type<{}{}>",
                        word[..1].to_uppercase(),
                        &word[1..]
                    );
                    append(op, "gangOperandsArgType", b.attribute(&kind));
                }
            }
            // `collapse` depends on the loops that could be joined.
            _ => {}
        }
    }

    fn names_device(&self) -> bool {
        !self.clause.words.is_empty()
    }

    fn apply_plain_queue(&self) {
        let op = self.directive.0;
        let (device, queues) = self.clause.values.split_at(self.names_device().into());
        let group = match self.clause.name.as_str() {
            "async" => Group::Async,
            _ => Group::Wait,
        };
        if !device.is_empty() {
            self.directive.set_operands(Group::WaitDevnum, device);
        }
        queues
            .iter()
            .for_each(|&queue| self.directive.push(group, queue));
        if queues.is_empty() && !(op.is(Acc::Wait) && group == Group::Wait) {
            op.set_attribute(&self.clause.name, op.editor().unit());
        }
    }

    fn push(&self, group: Group, stem: &str, values: &[Value<'e>]) {
        values
            .iter()
            .for_each(|&value| self.directive.push(group, value));
        append(self.directive.0, &format!("{stem}DeviceType"), self.ty);
    }

    /// For a clause that may have several values.
    fn push_segment(&self, group: Group, stem: &str, values: &[Value<'e>]) {
        self.push(group, stem, values);
        let (op, name) = (self.directive.0, format!("{stem}Segments"));
        let sizes = op.attribute(&name).map(|sizes| sizes.integers());
        let sizes = sizes
            .unwrap_or_default()
            .into_iter()
            .map(|size| size as i32);
        let sizes: Vec<i32> = sizes.chain([values.len() as i32]).collect();
        op.set_attribute(&name, op.editor().i32_array(&sizes));
    }
}
