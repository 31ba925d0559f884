//! Carries the places of a procedure's addresses through flang's code generation.
//!
//! A mark is a call whose arguments are an address and its subscripts, so that flang gives them
//! their LLVM types as it does any others:
//!
//! ```mlir
//! %element = fir.array_coor %a(%shape) %i, %j
//! fir.call @acclower.place(%element, %j, %i) {acclower.place = 7}
//! ```
//!
//! The number leads to the rest, which is kept here. flang takes a call to write any memory, so the
//! marks stand at the end of their block, where they part no two loads.

use super::part::{Part, Subscript};
use super::subscripts::Number;
use super::views::Views;
use crate::fir::{self, Effect, FirType, Promise, Trait};
use crate::raise::allocation::is_report;
use acclower::acc::{self, Acc, Object, Origin};
use acclower::ir::{Builder, Llvm, Op, Symbols, TypeExt, Use, Value};
use std::collections::HashSet;
use std::rc::Rc;

/// The function that marks call, and the attribute that holds their number.
pub const MARK: &str = "acclower.place";

/// How the code uses an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It reads or writes data there.
    Data,
    /// It reads or writes a descriptor there.
    Descriptor,
    /// It gives it to a procedure.
    Argument,
    /// It gives it to a procedure, and a descriptor is there.
    DescribedArgument,
}

/// Where a mark has a subscript.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Missing,
    Constant(i64),
    /// In its next argument.
    Argument,
}

/// What a mark says, apart from its arguments.
pub(super) struct Mark {
    pub role: Role,
    /// Nothing, if the address could not be traced.
    pub object: Option<Rc<Object>>,
    pub subscripts: Vec<(Slot, Option<[i64; 2]>)>,
    pub selectors: usize,
}

/// The marks of one module, by their numbers.
#[derive(Default)]
pub struct Marks(pub(super) Vec<Mark>);

impl Marks {
    /// Marks the addresses in each procedure of `module` that has an `acc.loop`.
    pub fn put_in(module: Op<'_>) -> Self {
        let mut marks = Self::default();
        let mut symbols = Symbols::new(module);
        for procedure in module
            .children()
            .into_iter()
            .filter(|op| op.is("func.func"))
        {
            let code = procedure.descendants_where(|op| !acc::is_compute_construct(op));
            super::calls::note_pure_callees(&procedure.descendants(), &symbols);
            if code.iter().any(|op| op.is(Acc::Loop)) {
                marks.put_in_procedure(procedure, &code, &symbols);
            }
        }
        symbols.add_function(MARK, module.editor().signature(&[], None));
        marks
    }

    fn put_in_procedure<'e>(&mut self, procedure: Op<'e>, code: &[Op<'e>], symbols: &Symbols<'e>) {
        super::temporaries::find(code);
        let mut views = Views::new(procedure, code);
        let mut marked = HashSet::new();
        for &op in code {
            let is_call = op.is("fir.call") || op.is("fir.dispatch");
            if op.is("fir.declare")
                && op.operand(0).ty().described().is_some()
                && op.operand(0).definition().is_none()
            {
                let descriptor = views.of(op.result()).map(descriptor_at);
                self.put(
                    &Builder::after(op),
                    op.operand(0),
                    Role::Descriptor,
                    descriptor,
                );
            }
            // The core knows a message for a constant, and it could not be traced here.
            if is_report(op) || !is_call && !uses_memory(op) {
                continue;
            }
            for mut address in op.operands().into_iter().skip(op.is("fir.store").into()) {
                let string = address.defined_by("fir.emboxchar").map(|op| op.operand(0));
                address = string.unwrap_or(address);
                let ty = address.ty();
                let is_descriptor = is_call && ty.described().is_some();
                if ty.pointee().is_none() && !ty.is_pointer() && !is_descriptor {
                    continue;
                }
                let goes_on = is_call && (string.is_some() || !has_interface(op, symbols));
                if !marked.insert((address, is_call, goes_on)) {
                    continue;
                }
                let mut part = views.of(address);
                let holds_descriptor = part.as_ref().map(|part| part.holds).or(ty.pointee());
                let holds_descriptor =
                    holds_descriptor.is_some_and(|held| held.described().is_some());
                let role = match (is_call, is_descriptor || holds_descriptor) {
                    (false, false) => Role::Data,
                    (false, true) => Role::Descriptor,
                    (true, false) => Role::Argument,
                    (true, true) => Role::DescribedArgument,
                };
                if is_call && holds_descriptor {
                    part = views.behind(address, op, None);
                } else if role == Role::Descriptor {
                    part = part.map(descriptor_at);
                } else if goes_on && !is_descriptor {
                    part = part.map(Part::onwards);
                }
                let may_extend = fir::unconverted(address).ty().has(Trait::Polymorphic);
                let part = part.filter(|part| !is_call || !may_extend && !leads_elsewhere(part));
                let b = match holds_descriptor && is_call {
                    true => Builder::before(op),
                    false => place_for_mark(address, op),
                };
                if !part
                    .as_ref()
                    .is_some_and(|part| is_plain_local(part, address))
                {
                    self.put(&b, address, role, part);
                }
            }
        }
    }

    fn put<'e>(&mut self, b: &Builder<'e>, address: Value<'e>, role: Role, part: Option<Part<'e>>) {
        let mut arguments = vec![address];
        let mut slot = |step: &Subscript<'e>| {
            match step.value {
                None => return Slot::Missing,
                Some(Number::Constant(constant)) => return Slot::Constant(constant),
                Some(Number::Value(value)) => arguments.push(value),
                Some(bound) => arguments.push(bound.build(b)),
            }
            Slot::Argument
        };
        let path = part.iter().flat_map(Part::stated_path);
        let subscripts = path.map(|step| (slot(step), step.range)).collect();
        (b.op("fir.call").operands(&arguments))
            .attribute("callee", b.symbol(MARK))
            .attribute(MARK, b.integer(b.int(64), self.0.len() as i64))
            .build();
        self.0.push(Mark {
            role,
            subscripts,
            selectors: part.as_ref().map_or(0, |part| part.selectors),
            object: part.map(|part| part.object),
        });
    }
}

/// Whether `op`, which is no call, reads or writes where its operands point.
fn uses_memory(op: Op<'_>) -> bool {
    let is_clause = |kind| kind == Acc::Reduction || kind == Acc::FirstPrivate;
    let writes = |index| Effect::of(Use { op, index }) == Effect::Writes;
    fir::only_reads(op)
        || (0..op.operand_count()).any(writes)
        || op
            .llvm()
            .is_some_and(|kind| matches!(kind, Llvm::Load | Llvm::Store) || kind.fills_memory())
        || op
            .acc()
            .is_some_and(|kind| kind.is_atomic() || is_clause(kind))
}

/// Whether the types of the arguments of `call` are known to be those of the callee's dummies.
fn has_interface<'e>(call: Op<'e>, symbols: &Symbols<'e>) -> bool {
    let callee = symbols.referenced(call, "callee");
    Promise::Pure.holds_for(call)
        || callee.is_some_and(|callee| callee.body().entry().is_some())
        || call
            .text("callee")
            .is_some_and(|name| name.starts_with("_QM"))
}

/// Whether a procedure that is given `part` can get from there to other objects.
fn leads_elsewhere(part: &Part<'_>) -> bool {
    let element = part.holds.element();
    element.has(Trait::Tuple) || element.has(Trait::LeadsToTarget)
}

/// The descriptor that is at `holder`, as opposed to its data, which has the same path.
fn descriptor_at(mut holder: Part<'_>) -> Part<'_> {
    let is_vague = holder.path.iter().any(|step| step.value.is_none());
    match holder.path.last_mut().filter(|last| last.is_component) {
        Some(Subscript {
            value: Some(Number::Constant(number)),
            ..
        }) => *number = !*number,
        _ if is_vague && holder.holds.described().is_some() => {}
        _ => {
            let mut object =
                Object::new(format!("{} descriptor", holder.object.key), Origin::Unique);
            object.name = holder.object.name.clone();
            object.symbol = holder.object.symbol.clone();
            holder.object = Rc::new(object);
        }
    }
    holder
}

/// Whether it is a number on the stack that no pointer leads to, which needs no place.
fn is_plain_local<'e>(part: &Part<'e>, address: Value<'e>) -> bool {
    let address = fir::unconverted(address);
    let declared = address.defined_by("fir.declare");
    let is_copy = declared.is_some_and(|op| super::objects::described(fir::Declare(op)).is_some());
    let memory = declared.map_or(address, |op| op.operand(0));
    part.holds.has(Trait::Trivial)
        && part.object.origin == Origin::Unique
        && memory.defined_by("fir.alloca").is_some()
        && !is_copy
}

/// Where all the subscripts of `address` are at hand, and which lasts as long as it does.
fn place_for_mark<'e>(address: Value<'e>, user: Op<'e>) -> Builder<'e> {
    let definition = address
        .definition()
        .filter(|op| !op.is("fir.alloca") && !op.is(Llvm::Alloca));
    let mut beside = definition.unwrap_or(user);
    while let Some(atomic) = beside
        .parent()
        .filter(|op| definition.is_none() && op.acc().is_some_and(Acc::is_atomic))
    {
        beside = atomic;
    }
    Builder::before(beside.block().terminator().unwrap_or(user)).located(user.location())
}
