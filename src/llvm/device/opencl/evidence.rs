//! Finds the values that metadata, a mangled name or a builtin shows to be images or samplers.

use std::collections::HashMap;

use super::flow::Node;
use super::handle::{Access, Handle};
use crate::llvm::Error;
use crate::llvm::device::{Result, kernels};
use crate::llvm::ir::{Editor, Function, Kind, Metadata, Value};

/// Makes a sampler from the flags that a constant one is written with.
pub const SAMPLER_INITIALISER: &str = "__translate_sampler_initializer";

pub struct Clue<'e> {
    pub node: Node<'e>,
    pub handle: Handle,
    /// Where it comes from, to follow "is a sampler_t".
    pub source: String,
}

pub fn gather(ir: &Editor) -> Result<Vec<Clue<'_>>> {
    let listed: HashMap<_, _> = ir
        .named_metadata("opencl.kernels")
        .into_iter()
        .filter_map(|node| Some((kernels::subject(node)?, node)))
        .collect();
    let mut clues = Vec::new();
    for function in ir.functions() {
        let name = function.name();
        from_metadata(ir, function, listed.get(&function).copied(), &mut clues)?;
        if name == SAMPLER_INITIALISER && function.result_type().is_pointer() {
            let source = format!("as the result of '{name}'");
            clues.push(Clue {
                node: Node::Result(function),
                handle: Handle::Sampler,
                source,
            });
        }
        let handles = from_name(function);
        let calls = if !handles.is_empty() && is_builtin(function) {
            function.call_sites()
        } else {
            Vec::new()
        };
        for (index, handle) in handles {
            let mut nodes: Vec<_> = calls
                .iter()
                .map(|&call| Node::Passed(call, index))
                .collect();
            if nodes.is_empty() {
                nodes.push(Node::Value(function.parameters()[index]));
            }
            clues.extend(nodes.into_iter().map(|node| Clue {
                node,
                handle,
                source: format!("for '{name}'"),
            }));
        }
    }
    Ok(clues)
}

/// Whether it is one of OpenCL's functions on images. In an old module one declaration serves
/// images of every access, so each call is looked at alone.
pub fn is_builtin(function: Function<'_>) -> bool {
    let starts = ["read_image", "write_image", "get_image_"];
    function.is_declaration()
        && base_name(function)
            .is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
}

/// A mangled function's name, followed by its mangled parameters.
fn base_name(function: Function<'_>) -> Option<String> {
    Some(
        function
            .name()
            .strip_prefix("_Z")?
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .into(),
    )
}

/// A value of another type is either adapted already, or no handle.
fn is_unadapted(value: Value<'_>, handle: Handle) -> bool {
    value.ty().is_pointer() || (handle == Handle::Sampler && value.ty().kind() == Kind::Integer(32))
}

/// `listing` is the function's node in `opencl.kernels`, where old modules keep the same lists.
fn from_metadata<'e>(
    ir: &'e Editor,
    function: Function<'e>,
    listing: Option<Metadata<'e>>,
    clues: &mut Vec<Clue<'e>>,
) -> Result {
    let list = |key: &'static str| {
        let attached = ir.attachment(function, key).map(Metadata::operands);
        let entries = attached.or_else(|| {
            let mut lists = listing?.operands().into_iter().map(Metadata::operands);
            lists.find_map(|list| (list.first()?.string()? == key).then(|| list[1..].to_vec()))
        });
        entries
            .map(|entries| strings(function, key, &entries))
            .transpose()
    };
    let types = match list("kernel_arg_base_type")? {
        Some(types) => types,
        None => list("kernel_arg_type")?.unwrap_or_default(),
    };
    let qualifiers = list("kernel_arg_access_qual")?;

    for (index, (parameter, name)) in function.parameters().into_iter().zip(types).enumerate() {
        let broken = |what: String| Error::at(parameter, format!("argument {} {what}", index + 1));
        let qualifier = qualifiers.as_ref().map(|list| list[index].as_str());
        let access = qualifier.and_then(Access::from_qualifier);
        let Some(mut handle) = Handle::from_source(&name) else {
            if name.starts_with("image") && name.ends_with("_t") && access.is_some() {
                return Err(broken(format!(
                    "has the unknown image type '{name}' in its metadata"
                )));
            }
            continue;
        };
        if let Handle::Image(image) = &mut handle {
            if let (Some(qualifier), None) = (qualifier, access) {
                return Err(broken(format!(
                    "is an image, but its kernel_arg_access_qual is '{qualifier}'"
                )));
            }
            image.declared = access;
        }
        if is_unadapted(parameter, handle) {
            let source = format!("in the metadata of '{}'", function.name());
            clues.push(Clue {
                node: Node::Value(parameter),
                handle,
                source,
            });
        } else if parameter.ty().kind() != Kind::Other {
            return Err(broken(format!(
                "is a {name} in its metadata, but has the type '{}'",
                parameter.ty()
            )));
        }
    }
    Ok(())
}

/// Reads a list that has a string for each parameter.
fn strings(function: Function<'_>, key: &str, entries: &[Metadata<'_>]) -> Result<Vec<String>> {
    let broken = |what: String| {
        Error::at(
            *function,
            format!("in function '{}': {key} {what}", function.name()),
        )
    };
    let count = function.parameters().len();
    if entries.len() > count {
        return Err(broken(format!(
            "describes argument {}, which does not exist",
            count + 1
        )));
    }
    let string = |index: usize| entries.get(index)?.string();
    (0..count)
        .map(|index| {
            string(index).ok_or_else(|| broken(format!("has no string for argument {}", index + 1)))
        })
        .collect()
}

/// The unadapted handles among a function's parameters, by its mangled name.
fn from_name(function: Function<'_>) -> Vec<(usize, Handle)> {
    let name = function.name();
    let Some(list) = name
        .contains("ocl_")
        .then(|| function.mangled_parameters())
        .flatten()
    else {
        return Vec::new();
    };
    let mut handles: Vec<_> = split_parameters(&list)
        .into_iter()
        .map(named_handle)
        .collect();
    let parameters = function.parameters();
    // A result in memory and `this` come first, and are not in the name.
    let Some(hidden) = parameters.len().checked_sub(handles.len()) else {
        return Vec::new();
    };

    if let (true, Some(Some(Handle::Image(image)))) = (is_builtin(function), handles.first_mut()) {
        let name = base_name(function).unwrap_or_default();
        if name.starts_with("write") {
            image.used = Some(Access::WriteOnly);
        } else if name.starts_with("read") {
            image.used = Some(Access::ReadOnly);
            // The oldest names spell the sampler as an integer. Without one, a scalar here is last.
            if handles.len() > 2 && is_unadapted(parameters[hidden + 1], Handle::Sampler) {
                handles[1].get_or_insert(Handle::Sampler);
            }
        }
    }
    let handles = (hidden..)
        .zip(handles)
        .filter_map(|(index, handle)| Some((index, handle?)));
    handles
        .filter(|&(index, handle)| is_unadapted(parameters[index], handle))
        .collect()
}

/// SPIR 1.2 spells an image as a pointer to one: `ocl_image2d AS1*`.
fn named_handle(parameter: &str) -> Option<Handle> {
    Handle::from_mangled(parameter.trim().split([' ', '*']).next()?)
}

/// Splits `(a, b<c, d>)` at its outer commas.
fn split_parameters(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let inner = list
        .strip_prefix('(')
        .and_then(|list| list.strip_suffix(')'))
        .unwrap_or(list);
    inner
        .split(|character| {
            depth += i32::from("(<[".contains(character)) - i32::from(")>]".contains(character));
            character == ',' && depth == 0
        })
        .collect()
}

/// Whether a builtin's parameter is an image or a sampler, rather than a coordinate or a colour.
pub fn takes_handle(builtin: Function<'_>, index: usize) -> bool {
    from_name(builtin).iter().any(|&(found, _)| found == index)
}
