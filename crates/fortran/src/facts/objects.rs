//! What a variable's declaration says of the other ways that may lead to its memory.
//!
//! Fortran lets a pointer lead only to a target, and lets two dummy arguments share memory that is
//! written only if both are targets. All else is unique, apart from storage association and the
//! names that `associate` and clauses give to parts of other variables.

use crate::fir::{Declare, FirType, Flag, Trait};
use crate::raise::captures::steps_to;
use crate::raise::host_link::EQUIVALENCED;
use acclower::acc::{Object, Origin};
use acclower::ir::{Type, TypeExt, Value};
use melior::ir::TypeLike;
use std::collections::HashMap;

/// On a declaration that the adapter made: its object, which its memory would not show.
const OBJECT: &str = "acclower.object";
/// The storage of every variable that shares some with another by `equivalence` or `common`.
pub(super) const ASSOCIATED: &str = "associated storage";

/// The object that `variable` was described as.
pub(super) fn described(variable: Declare<'_>) -> Option<Object> {
    Object::of(variable.0.attribute(OBJECT)?)
}

fn describe(variable: Declare<'_>, object: &Object) {
    (variable.0).set_attribute(OBJECT, object.attribute(variable.0.editor()));
}

/// Describes a private copy.
pub fn describe_copy(copy: Declare<'_>) {
    describe(copy, &of_kind(copy, Origin::Local));
}

/// Describes another name for a variable, whose memory does not show which.
pub fn describe_alias(alias: Declare<'_>) {
    describe(
        alias,
        &named_as(alias, Object::new(alias.unique_name(), Origin::Unknown)),
    );
}

/// Describes the variable that stands for the `component` of `record`.
pub fn describe_member(member: Declare<'_>, record: Declare<'_>, component: &str) {
    let mut object = of(record);
    if record.is(Flag::Pointer) {
        object = target_of(&object, record.raw().ty().data());
    }
    object.key += &format!("%{component}");
    describe(member, &named_as(member, object));
}

/// Describes the dummy arguments of a construct's procedure. Each comes with the variable that it
/// stands for, unless it is a private copy.
pub fn describe_dummies<'e>(dummies: &[(Declare<'e>, Option<Declare<'e>>)]) {
    let shared = dummies
        .iter()
        .filter_map(|&(dummy, original)| Some((dummy, original?)));
    let (shared, originals): (Vec<_>, Vec<_>) = shared.unzip();
    let mut objects: Vec<Object> = originals.iter().map(|&original| of(original)).collect();
    let roots = originals.iter().map(|&original| {
        let root = steps_to(original.raw()).filter(|op| op.is("hlfir.declare"));
        root.last().map_or(original, Declare)
    });
    for index in overlapping_in_blocks(&roots.collect::<Vec<_>>()) {
        objects[index].storage = Some(ASSOCIATED.into());
    }
    join_nested(&mut objects);
    for (dummy, object) in shared.into_iter().zip(&objects) {
        describe(dummy, object);
    }
    let copies = dummies.iter().filter(|(_, original)| original.is_none());
    copies.for_each(|&(copy, _)| describe_copy(copy));
}

/// Gives one storage to objects of which one may hold the other, as their keys show.
fn join_nested(objects: &mut [Object]) {
    let mut by_key: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, object) in objects.iter().enumerate() {
        by_key.entry(&object.key).or_default().push(index);
    }
    let mut nested = Vec::new();
    for (index, Object { key, .. }) in objects.iter().enumerate() {
        let ends = key.match_indices('%').map(|(end, _)| end);
        let holders = ends
            .chain([key.len()])
            .filter_map(|end| by_key.get(&key[..end]));
        for &holder in holders.flatten().filter(|&&holder| holder != index) {
            nested.extend([index, holder]);
        }
    }
    for index in nested {
        let root = objects[index].key.split('%').next().map(String::from);
        objects[index].storage = objects[index].storage.take().or(root);
    }
}

/// The indices of the `variables` that share bytes of a common block with another of them.
pub(super) fn overlapping_in_blocks(variables: &[Declare<'_>]) -> Vec<usize> {
    let span = |(index, variable): (usize, &Declare<'_>)| Some((variable.span_in_block()?, index));
    let mut spans: Vec<_> = variables.iter().enumerate().filter_map(span).collect();
    spans.sort();
    let mut found = Vec::new();
    for (at, ((block, _, end), index)) in spans.iter().enumerate() {
        let later = spans[at + 1..].iter();
        for &(_, other) in later.take_while(|((next, start, _), _)| next == block && start < end) {
            if variables[other].unique_name() != variables[*index].unique_name() {
                found.extend([*index, other]);
            }
        }
    }
    found
}

/// The object of an HLFIR variable.
fn of(variable: Declare<'_>) -> Object {
    named_as(variable, object_at(variable.raw()).expect("it is declared"))
}

/// The object that an HLFIR `value` lies in, if that is declared. Its key is the variable's,
/// followed by the components on the way.
pub fn object_at(value: Value<'_>) -> Option<Object> {
    let (mut steps, mut root) = (Vec::new(), None);
    let mut before_root = 0;
    for op in steps_to(value) {
        if op.is("hlfir.declare") {
            (root, before_root) = (Some(Declare(op)), steps.len());
            if op.has(OBJECT) {
                break;
            }
        }
        steps.push(op);
    }
    let root = root?;
    let mut object = described(root).unwrap_or_else(|| declared(root));
    for op in steps[..before_root].iter().rev() {
        if let Some(component) = op.text("component") {
            object.key += &format!("%{component}");
        } else if op.is("fir.load") && op.result().ty().has(Trait::Pointer) {
            object = target_of(&object, op.result().ty().data());
        }
    }
    Some(object)
}

/// The object of a `variable` that is no other name for a part of one.
pub(super) fn declared(variable: Declare<'_>) -> Object {
    let is_step = |name| ["fir.convert", "fir.coordinate_of", "fir.embox"].contains(&name);
    let source = std::iter::successors(variable.memory().definition(), |op| {
        op.operands().first()?.definition()
    })
    .find(|op| !is_step(op.name()));
    let symbol = source
        .filter(|op| op.is("fir.address_of"))
        .and_then(|op| op.text("symbol"));
    let is_own = source.is_some_and(|op| op.is("fir.alloca") || op.is("fir.allocmem"));
    let is_given = variable.is_dummy() || variable.is(Flag::HostAssociated);
    let mut object = match () {
        () if symbol.is_some() => of_kind(variable, Origin::Static),
        () if is_own => of_kind(variable, Origin::Local),
        () if is_given || source.is_none() => of_kind(variable, Origin::Parameter),
        () if source.is_some_and(|op| op.is("hlfir.associate")) => of_kind(variable, Origin::Local),
        // It is a name for what a function's result points to, or the like.
        () => named_as(
            variable,
            Object::new(variable.unique_name(), Origin::Unknown),
        ),
    };
    object.symbol = symbol;
    object.storage = variable.0.has(EQUIVALENCED).then(|| ASSOCIATED.into());
    if variable.is(Flag::CrayPointee) {
        object.origin = Origin::Unknown;
    }
    object
}

/// `variable` as an object that has the origin `if_target`, or else is unique.
fn of_kind(variable: Declare<'_>, if_target: Origin) -> Object {
    let origin = match variable.is(Flag::Target) {
        true => if_target,
        false => Origin::Unique,
    };
    named_as(variable, Object::new(variable.unique_name(), origin))
}

/// `object` with what the type and the name of `variable` say.
fn named_as(variable: Declare<'_>, mut object: Object) -> Object {
    let ty = variable.raw().ty();
    object.name = Some(variable.name());
    object.type_class = type_class(ty.data());
    object.is_strided = ty.described().is_some() && !variable.is(Flag::Contiguous);
    object
}

/// The `data` that a pointer in `holder` leads to. A Cray pointer's may be anything.
pub(super) fn target_of(holder: &Object, data: Type<'_>) -> Object {
    let origin = match holder.origin {
        Origin::Unknown => Origin::Unknown,
        _ => Origin::Pointer,
    };
    let mut target = Object::new(format!("{}=>", holder.key), origin);
    target.name = holder.name.clone();
    target.type_class = type_class(data);
    target.is_strided = true;
    target
}

/// A record, a complex number or a string may hold data of another type, so has no class.
fn type_class(data: Type<'_>) -> Option<String> {
    let element = data.element();
    if element.has(Trait::Logical) {
        return Some("logical".into());
    }
    let kind = if element.is_float() {
        "real"
    } else {
        "integer"
    };
    Some(format!("{kind}{}", element.bit_width()?))
}
