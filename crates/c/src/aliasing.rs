//! Which of the things that a kernel uses cannot overlap. A kernel gets only their addresses, so LLVM
//! would otherwise know nothing of `restrict`, or even that two arrays are two.

use crate::report::{self, Kind, Reference};
use acclower::acc;
use acclower::acc::Acc;
use acclower::analysis::effects::Access;
use acclower::ir::{Attribute, AttributeExt, Llvm, Op, Symbols, Type, TypeExt, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A variable, or what one call of `malloc` gave. Only an exposed one can be a pointer's target.
    Own { is_local: bool, is_exposed: bool },
    /// The target of a `restrict` pointer.
    Restrict { is_local: bool },
    /// The target of a parameter that still has the caller's value.
    Parameter,
    /// The target of any other pointer.
    Pointer,
    /// A part of something else.
    Part,
}

#[derive(Clone)]
pub struct Object {
    /// As a message shows it.
    pub name: String,
    pub origin: Origin,
    pub is_scalar: bool,
}

impl Object {
    /// The variable or part itself.
    pub fn of(reference: &Reference<'_>) -> Self {
        let own = || Origin::Own {
            is_local: is_local(reference.variable),
            is_exposed: is_exposed(reference.variable),
        };
        let is_whole = reference.part.is_none();
        Self {
            name: name_of(reference),
            origin: if is_whole && !reference.is_alias {
                own()
            } else {
                Origin::Part
            },
            is_scalar: is_whole
                && reference.dimensions.is_empty()
                && reference.element.kind != Kind::Opaque,
        }
    }

    /// What the variable or part points to.
    pub fn target_of(pointer: &Reference<'_>) -> Self {
        let value = pointer
            .part
            .is_none()
            .then(|| only_value(pointer.variable))
            .flatten();
        let allocates = |call: Op<'_>| {
            let callee = call.text("callee").unwrap_or_default();
            matches!(callee.as_str(), "malloc" | "calloc" | "aligned_alloc")
                && call.result().uses().len() == 1
        };
        let origin = match value.map(|value| (value, value.definition())) {
            Some((_, Some(call))) if allocates(call) => Origin::Own {
                is_local: true,
                is_exposed: true,
            },
            _ if pointer.is_restrict => Origin::Restrict {
                is_local: pointer.part.is_none() && is_local(pointer.variable),
            },
            Some((value, None)) if is_parameter(value) => Origin::Parameter,
            _ => Origin::Pointer,
        };
        Self {
            name: name_of(pointer),
            origin,
            is_scalar: false,
        }
    }

    /// Whether it shares no memory with `other`, which is reached in another way.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Origin::{Own, Parameter, Part, Restrict};
        let excludes = |a, b| match (a, b) {
            (_, Part) => false,
            (
                Own {
                    is_exposed: false, ..
                },
                _,
            )
            | (Own { .. } | Restrict { .. }, Own { .. } | Restrict { .. }) => true,
            (Own { is_local, .. } | Restrict { is_local }, Parameter) => is_local,
            _ => false,
        };
        excludes(self.origin, other.origin) || excludes(other.origin, self.origin)
    }
}

fn name_of(reference: &Reference<'_>) -> String {
    let text = &reference.text;
    let array = text.split('[').next().filter(|_| reference.part.is_none());
    format!("'{}'", array.unwrap_or(text))
}

fn is_local(variable: Value<'_>) -> bool {
    variable.defined_by(Llvm::Alloca).is_some()
}

fn is_parameter(argument: Value<'_>) -> bool {
    let block = argument.block();
    block.parent().is(Llvm::Func) && block.region().entry() == Some(block)
}

/// Whether anything but its own name may lead to `variable`.
pub fn is_exposed(variable: Value<'_>) -> bool {
    !is_local(variable) || escapes(variable)
}

/// Whether this function lets a pointer lead to `address`.
pub fn escapes(address: Value<'_>) -> bool {
    address
        .uses()
        .into_iter()
        .any(|found| match found.op.llvm() {
            _ if found.op.is(Llvm::GetElementPtr) || found.op.is(Acc::UseDevice) => {
                escapes(found.op.result())
            }
            None => !acc::is_acc(found.op),
            Some(_) => {
                matches!(Access::of(found), Access::Call | Access::Escape)
                    && !report::is_marker(found.op)
            }
        })
}

/// What a local variable holds, if it is assigned just once.
fn only_value(variable: Value<'_>) -> Option<Value<'_>> {
    let mut writes = variable.users();
    writes.retain(|op| {
        let is_store = op
            .llvm()
            .is_some_and(|kind| kind == Llvm::Store || kind.fills_memory());
        is_store || op.has(acc::ASSIGNED) || op.acc().is_some_and(Acc::is_atomic)
    });
    match writes[..] {
        [store] if store.is(Llvm::Store) && !is_exposed(variable) => Some(store.operand(0)),
        _ => None,
    }
}

/// The address that `pointer` is an offset from.
pub fn base_of(pointer: Value<'_>) -> Value<'_> {
    let offset = pointer.defined_by(Llvm::GetElementPtr);
    offset.map_or(pointer, |op| base_of(op.operand(0)))
}

/// The type of the variable, member or element at `address`.
pub fn type_at<'e>(address: Value<'e>, symbols: &Symbols<'e>) -> Option<Type<'e>> {
    let op = address.definition()?;
    if let Some(global) = symbols.referenced(op, "global_name") {
        return global.attribute("global_type")?.held_type();
    }
    let indices = op.attribute("rawConstantIndices").map(|all| all.integers());
    let mut inner = indices.unwrap_or_default().into_iter().skip(1);
    inner.try_fold(op.attribute("elem_type")?.held_type()?, |ty, index| {
        let element = ty.array_parts().map(|(_, element)| element);
        element.or_else(|| ty.fields().get(index as usize).copied())
    })
}

/// What one compute construct uses, each by the address from which its code starts.
#[derive(Default)]
pub struct Objects<'e>(Vec<(Value<'e>, Object)>);

impl<'e> Objects<'e> {
    pub fn insert(&mut self, address: Value<'e>, object: Object) {
        self.0.push((base_of(address), object));
    }

    pub fn get(&self, base: Value<'e>) -> Option<&Object> {
        self.position(base).map(|index| &self.0[index].1)
    }

    fn position(&self, base: Value<'e>) -> Option<usize> {
        self.0.iter().position(|&(address, _)| address == base)
    }

    /// Gives each load and store of `construct` the alias scopes of its object.
    pub fn mark_accesses(&self, construct: Op<'e>) {
        let editor = construct.editor();
        let access = |op: Op<'e>| {
            let index = [Llvm::Load, Llvm::Store]
                .iter()
                .position(|&name| op.is(name))?;
            Some((op, self.position(base_of(op.operand(index)))?))
        };
        let accesses: Vec<(Op<'e>, usize)> = construct
            .descendants()
            .into_iter()
            .filter_map(access)
            .collect();
        // Two reads never conflict, so only what is written needs a scope.
        let mut is_written = vec![false; self.0.len()];
        for &(op, object) in &accesses {
            is_written[object] |= op.is(Llvm::Store);
        }
        let scopes = new_scopes(construct, self.0.len());
        let apart_from = |(index, (_, object)): (usize, &(Value<'e>, Object))| {
            let others = (0..self.0.len()).filter(|&other| other != index && is_written[other]);
            let apart = others.filter(|&other| object.is_apart_from(&self.0[other].1));
            apart.map(|other| scopes[other]).collect::<Vec<_>>()
        };
        let apart: Vec<Vec<Attribute<'e>>> = self.0.iter().enumerate().map(apart_from).collect();
        for (op, object) in accesses {
            if is_written[object] {
                op.set_attribute("alias_scopes", editor.list(&[scopes[object]]));
            }
            if !apart[object].is_empty() {
                op.set_attribute("noalias_scopes", editor.list(&apart[object]));
            }
        }
    }
}

/// Scopes in a domain of their own. Each parse makes new distinct identifiers.
fn new_scopes(construct: Op<'_>, count: usize) -> Vec<Attribute<'_>> {
    let scope = |index| {
        format!("#llvm.alias_scope<id = distinct[{index}]<>, domain = <id = distinct[0]<>>>")
    };
    let text = format!(
        "[{}]",
        (1..=count).map(scope).collect::<Vec<_>>().join(", ")
    );
    let list = Attribute::parse(construct.editor().context(), &text);
    list.expect("a valid attribute").items()
}
