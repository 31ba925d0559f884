//! `private`, `firstprivate` and `reduction`.

use super::{Raiser, data, members, region};
use crate::report::{self, Kind, Marker, Reference, Shape, aligned_bytes};
use acclower::acc::{Dimension, Directive, Group, NewClause, Operator, RecipeKind};
use acclower::ir::{Builder, Op, Type, Use, Value};
use acclower::{Error, Result};

/// The largest private variable that is on a thread's stack, where LLVM can keep it in registers.
const STACK_BYTES: i64 = 32 * 1024;

impl<'e> Raiser<'_, 'e> {
    /// Has the region of `directive` use private copies, as the clauses of `marker` say.
    pub(super) fn privatise(&mut self, directive: Directive<'e>, marker: &Marker<'e>) -> Result {
        let op = directive.0;
        let mut subarrays: Vec<Value<'e>> = Vec::new();
        for (clause, reference) in marker.references() {
            let kind = match clause.name.as_str() {
                "private" => RecipeKind::Private,
                "firstprivate" => RecipeKind::FirstPrivate,
                // That of a combined construct is its loop's.
                "reduction" if !marker.is_combined => {
                    RecipeKind::Reduction(operator(clause, reference))
                }
                _ => continue,
            };
            let refuse = |why: &str| {
                let what = format!("'{}' in a '{}' clause, {why},", reference.text, clause.name);
                Err(Error::unsupported(op, what))
            };
            if reference.dimensions.iter().any(|axis| axis.is_pointer) {
                return refuse("with rows that pointers lead to");
            }
            if reference.is_subarray {
                if subarrays
                    .iter()
                    .any(|&other| members::are_alike(other, reference.object()))
                {
                    return refuse("beside another part of the same array");
                }
                subarrays.push(reference.object());
            }
            if kind == RecipeKind::Private && self.is_enclosing_index(marker, reference) {
                let name = &reference.text;
                op.warn(&format!("'{name}' is the index of an enclosing loop, so it keeps its value although it is listed as private"));
                continue;
            }
            let uses = members::uses_of(op, reference);
            if !uses.is_empty() && !copy_in_place(directive, kind, reference, &uses) {
                self.copy_by_recipe(directive, kind, reference, &uses)?;
            }
        }
        Ok(())
    }

    fn is_enclosing_index(&self, marker: &Marker<'e>, reference: &Reference<'e>) -> bool {
        let is_its_index = |marker: &Marker<'e>| {
            marker
                .ranges
                .iter()
                .any(|range| range.variable == reference.variable)
        };
        !is_its_index(marker) && self.around(marker).any(is_its_index)
    }

    fn copy_by_recipe(
        &mut self,
        directive: Directive<'e>,
        kind: RecipeKind,
        reference: &Reference<'e>,
        uses: &[Use<'e>],
    ) -> Result {
        let (op, b) = (directive.0, Builder::before(directive.0));
        let object = members::distinct_address(&b, reference);
        let origin = match kind {
            RecipeKind::Private => b.null(),
            _ if reference.is_pointer => b.load(b.ptr(), object),
            _ => object,
        };
        let (data, skipped) = covered(&b, kind, reference, origin).ok_or_else(|| {
            Error::invalid(
                op,
                format!(
                    "the size of '{}' is not known; name a subarray",
                    reference.text
                ),
            )
        })?;
        let (name, group) = match kind {
            RecipeKind::Private => ("acc.private", Group::Private),
            RecipeKind::FirstPrivate => ("acc.firstprivate", Group::FirstPrivate),
            RecipeKind::Reduction(_) => ("acc.reduction", Group::Reduction),
        };
        let clause = data.build(&b, name);
        clause.0.set_attribute("implicit", b.attribute("false"));
        self.emitter.give_recipe(clause, kind)?;
        directive.push(group, clause.result());

        // The code keeps its subscripts, so it needs the place where element 0 would be.
        let inside = region::start_of(op);
        let element_zero = inside.offset(clause.result(), inside.sub(inside.i64(0), skipped));
        match reference.is_pointer {
            true => region::give_value(op, uses, element_zero),
            false => region::redirect(uses, element_zero),
        }
        Ok(())
    }
}

/// Makes a copy that is just a variable of the region's, and says whether it could.
fn copy_in_place<'e>(
    directive: Directive<'e>,
    kind: RecipeKind,
    reference: &Reference<'e>,
    uses: &[Use<'e>],
) -> bool {
    let (op, b) = (directive.0, Builder::before(directive.0));
    let is_scalar = reference.dimensions.is_empty() && reference.element.kind != Kind::Opaque;
    let scalar = || {
        b.storage(reference.element.ty(&b))
            .expect("a scalar has a size")
    };
    match (kind, stack_bytes(reference)) {
        (RecipeKind::FirstPrivate, _) if is_scalar => {
            let mut value = data::current_value(&b, scalar(), reference.object());
            if reference.is_bare_pointer() {
                // The lowering would translate any other pointer.
                value = reference
                    .unbounded(&b, value)
                    .build(&b, "acc.deviceptr")
                    .result();
                directive.push(Group::Data, value);
            }
            region::give_value(op, uses, value);
        }
        (RecipeKind::Private, Some(bytes)) => {
            let ty = if is_scalar {
                scalar()
            } else {
                aligned_bytes(&b, bytes, 1)
            };
            let copy = region::start_of(op).alloca(ty);
            let alloca: Op<'e> = copy.definition().expect("it was just made");
            alloca.set_attribute("alignment", b.integer(b.int(64), alignment(reference)));
            region::redirect(uses, copy);
        }
        _ => return false,
    }
    true
}

fn stack_bytes(reference: &Reference<'_>) -> Option<i64> {
    reference
        .fixed_bytes()
        .filter(|&bytes| bytes <= STACK_BYTES)
}

/// The code counts on that of the variable, which may be more than its type's.
fn alignment(reference: &Reference<'_>) -> i64 {
    reference.alignment.max(reference.element.alignment)
}

/// What a recipe is to copy, and the bytes between `origin` and that.
fn covered<'e>(
    b: &Builder<'e>,
    kind: RecipeKind,
    reference: &Reference<'e>,
    origin: Value<'e>,
) -> Option<(NewClause<'e>, Value<'e>)> {
    let mut data = reference.unbounded(b, origin);
    let (mut section, mut skipped) = (reference.section(b)?, b.i64(0));
    let is_reduction = matches!(kind, RecipeKind::Reduction(_));
    let aligned = stack_bytes(reference).filter(|bytes| bytes % alignment(reference) == 0);
    if let Some(bytes) = aligned.filter(|_| !is_reduction) {
        data.ty = b.structure(&[aligned_bytes(b, bytes, alignment(reference))]);
        return Some((data, skipped));
    }

    data.ty = reference.element.ty(b);
    let mut add_innermost = |count: i64, stride: i64| {
        let (zero, extent) = (b.i64(0), b.i64(count));
        section.push(Dimension {
            lower: zero,
            upper: b.i64(count - 1),
            extent,
            stride: b.i64(stride),
            start: zero,
        });
    };
    if is_reduction {
        let number = reduced_number(&reference.element);
        data.ty = reduced_type(b, number);
        if number != &reference.element {
            add_innermost(reference.element.parts.len() as i64, number.bytes);
        }
    } else if reference.dimensions.is_empty() {
        add_innermost(1, reference.element.bytes);
    }
    // The copy has no room for the elements before the subarray.
    if let Some(outermost) = section.first_mut() {
        skipped = b.mul(outermost.lower, outermost.stride);
        outermost.upper = b.sub(outermost.upper, outermost.lower);
        outermost.extent = b.add(outermost.upper, b.i64(1));
        outermost.lower = b.i64(0);
    }
    if kind != RecipeKind::Private {
        data.variable = b.offset(origin, skipped);
    }
    data.bounds = section
        .iter()
        .rev()
        .map(|dimension| dimension.build(b))
        .collect();
    Some((data, skipped))
}

/// A structure whose members are all alike is reduced as an array of them.
fn reduced_number(element: &Shape) -> &Shape {
    match (element.kind, &element.parts[..]) {
        (Kind::Opaque, [first, rest @ ..]) if rest.iter().all(|part| part == first) => first,
        _ => element,
    }
}

fn reduced_type<'e>(b: &Builder<'e>, number: &Shape) -> Type<'e> {
    match number.kind {
        Kind::Unsigned => b.ty(&format!("ui{}", number.bytes * 8)),
        _ => number.ty(b),
    }
}

fn operator(clause: &report::Clause<'_>, reference: &Reference<'_>) -> Operator {
    // A boolean must stay 0 or 1.
    let is_boolean = reduced_number(&reference.element).kind == Kind::Boolean;
    match clause.words[0].as_str() {
        "+" | "max" if is_boolean => Operator::Or,
        "&" | "min" if is_boolean => Operator::And,
        "+" => Operator::Add,
        "*" => Operator::Multiply,
        "max" => Operator::Max,
        "min" => Operator::Min,
        "&" => Operator::BitAnd,
        "|" => Operator::BitOr,
        "^" => Operator::BitXor,
        "&&" => Operator::And,
        _ => Operator::Or,
    }
}
