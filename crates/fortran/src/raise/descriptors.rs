//! Reads local descriptors at compile time.
//!
//! flang copies a descriptor through memory several times on its way into a construct, and loads its
//! fields again for each subscript. Without that, a kernel takes only the fields that it uses, the
//! host can count its iterations, and every later stage has half as much code to read.

use acclower::acc;
use acclower::ir::{self, AttributeExt, Builder, Dominance, Llvm, Op, Type, TypeExt, Value};
use std::collections::HashMap;

/// The bytes of the fields that every descriptor starts with.
const HEADER_BYTES: [i64; 7] = [8, 8, 4, 1, 1, 1, 1];

/// A local descriptor that one operation fills, and that all others only read.
struct Local<'e> {
    write: Op<'e>,
    /// The loads of single fields, each with its path.
    reads: Vec<(Op<'e>, Vec<usize>)>,
}

struct Locals<'e>(HashMap<Value<'e>, Local<'e>>, Dominance<'e>);

/// Replaces each field that `function` reads from such a descriptor by the value that was put there.
pub(super) fn forward_fields(function: Op<'_>) {
    let ops = function.descendants();
    let allocas = ops.iter().filter(|op| op.is(Llvm::Alloca));
    let locals = allocas.filter_map(|&op| Some((op.result(), Local::of(op)?)));
    let locals = Locals(locals.collect(), Dominance::default());
    let mut extracted = HashMap::new();
    let mut forward = |read, aggregate, path: &[usize]| {
        let value = locals.field(read, aggregate, path, &mut extracted);
        read.result().replace_uses(value);
    };
    let mut spent = Vec::new();
    for &op in &ops {
        if op.is(Llvm::ExtractValue) && op.result().ty().is_scalar() {
            if let Some(contents) = locals.loaded(op.operand(0)) {
                forward(op, contents, &position(op));
                spent.push(op);
            }
        } else if op.is(Llvm::Alloca)
            && let Some(local) = locals.0.get(&op.result())
        {
            spent.extend(
                op.result()
                    .users()
                    .into_iter()
                    .filter(|user| user.is(Llvm::GetElementPtr)),
            );
            for (read, path) in &local.reads {
                if let Some(contents) = locals.contents(op.result(), *read) {
                    forward(*read, contents, path);
                    spent.push(*read);
                }
            }
        }
    }
    locals.remove(spent);
}

impl<'e> Local<'e> {
    fn of(alloca: Op<'e>) -> Option<Self> {
        let ty = descriptor_type(alloca.result())?;
        let (mut writes, mut reads) = (Vec::new(), Vec::new());
        let loads = |op: Op<'e>, ty| op.is(Llvm::Load) && op.result().ty() == ty;
        for found in alloca.result().uses() {
            let op = found.op;
            match (op.llvm(), found.index) {
                (Some(Llvm::Store), 1) if op.operand(0).ty() == ty => writes.push(op),
                (Some(Llvm::Memcpy), 0) if op.operand(2).constant() == Some(bytes(ty)) => {
                    writes.push(op)
                }
                (Some(Llvm::Memcpy), 1) | (Some(Llvm::Load), _) => {}
                (Some(Llvm::GetElementPtr), _) => {
                    let users = op.result().users();
                    if !users.iter().all(|user| user.is(Llvm::Load)) {
                        return None;
                    }
                    if let Some((path, field)) = field_of(op, ty) {
                        let users = users.into_iter().filter(|&user| loads(user, field));
                        reads.extend(users.map(|user| (user, path.clone())));
                    }
                }
                _ => return None,
            }
        }
        match writes[..] {
            [write] => Some(Self { write, reads }),
            _ => None,
        }
    }
}

impl<'e> Locals<'e> {
    /// What the descriptor at `address` holds when `read` runs.
    fn contents(&self, address: Value<'e>, read: Op<'e>) -> Option<Value<'e>> {
        let write = self.0.get(&address)?.write;
        if !self.1.comes_first(write, read) {
            None
        } else if write.is(Llvm::Store) {
            Some(write.operand(0))
        } else {
            let contents = self.contents(write.operand(1), write)?;
            (Some(contents.ty()) == descriptor_type(address)).then_some(contents)
        }
    }

    /// What was stored, if `aggregate` is a load of a whole descriptor.
    fn loaded(&self, aggregate: Value<'e>) -> Option<Value<'e>> {
        let load = aggregate.defined_by(Llvm::Load)?;
        let contents = self.contents(load.operand(0), load)?;
        (contents.ty() == aggregate.ty()).then_some(contents)
    }

    /// The field at `path` of `aggregate`, for the use of `read`.
    fn field(
        &self,
        read: Op<'e>,
        mut aggregate: Value<'e>,
        path: &[usize],
        extracted: &mut HashMap<(Value<'e>, Vec<usize>), Value<'e>>,
    ) -> Value<'e> {
        let ty = read.result().ty();
        // An address that enters a construct by itself would be taken for a variable's.
        let mut constructs = read.ancestors().filter(|&op| acc::is_compute_construct(op));
        let limit = constructs.next().filter(|_| ty.is_pointer());
        while limit.is_none_or(|construct| aggregate.is_defined_in(construct)) {
            if let Some(contents) = self.loaded(aggregate) {
                aggregate = contents;
                continue;
            }
            let Some(definition) = aggregate.definition() else {
                break;
            };
            if definition.is(Llvm::InsertValue) {
                let inserted = position(definition);
                if inserted == path {
                    return definition.operand(1);
                } else if !path.starts_with(&inserted) {
                    aggregate = definition.operand(0);
                    continue;
                }
            }
            let extract = || Builder::after(definition).extract(aggregate, path, ty);
            let known = extracted.entry((aggregate, path.to_vec()));
            return *known.or_insert_with(extract);
        }
        Builder::before(read).extract(aggregate, path, ty)
    }

    /// Erases the `spent` reads, and all that only served them.
    fn remove(&self, mut spent: Vec<Op<'e>>) {
        while let Some(op) = spent.pop() {
            if op.is_erased() {
                continue;
            }
            let dead = match op.llvm() {
                Some(Llvm::Alloca) => match self.0.get(&op.result()) {
                    Some(local) if op.result().users() == [local.write] => vec![local.write, op],
                    _ => continue,
                },
                Some(Llvm::Load) if op.is_unused() && !op.has("volatile_") => vec![op],
                _ if op.is_unused() && op.is_pure() && !acc::is_acc(op) => vec![op],
                _ => continue,
            };
            for op in dead {
                spent.extend(op.operands().into_iter().filter_map(Value::definition));
                op.erase();
            }
        }
    }
}

/// The type of the one descriptor that `address` is the `llvm.alloca` of.
fn descriptor_type(address: Value<'_>) -> Option<Type<'_>> {
    let alloca = address.defined_by(Llvm::Alloca)?;
    let ty = alloca.attribute("elem_type")?.held_type()?;
    let header = ty.fields().into_iter().take(HEADER_BYTES.len()).map(bytes);
    (header.eq(HEADER_BYTES) && alloca.operand(0).constant() == Some(1)).then_some(ty)
}

/// The size of a descriptor or of a part of one.
fn bytes(ty: Type<'_>) -> i64 {
    ir::size_of(ty) as i64
}

/// The path and type of the single field of a `descriptor` that `gep` leads to.
fn field_of<'e>(gep: Op<'e>, descriptor: Type<'e>) -> Option<(Vec<usize>, Type<'e>)> {
    let constant = |index: Result<i64, Value<'e>>| {
        usize::try_from(index.map_or_else(Value::constant, Some)?).ok()
    };
    let indices: Vec<usize> = gep
        .indices()
        .into_iter()
        .map(constant)
        .collect::<Option<_>>()?;
    let path = indices.strip_prefix(&[0])?;
    let part = |ty: Type<'e>, &index: &usize| match ty.array_parts() {
        Some((length, element)) => ((index as i64) < length).then_some(element),
        None => ty.fields().get(index).copied(),
    };
    let field = path.iter().try_fold(descriptor, part)?;
    let indexes_descriptor = gep.attribute("elem_type")?.held_type() == Some(descriptor);
    (indexes_descriptor && field.is_scalar()).then(|| (path.to_vec(), field))
}

fn position(op: Op<'_>) -> Vec<usize> {
    let path = op.attribute("position").map(|path| path.integers());
    let path = path.unwrap_or_default().into_iter();
    path.map(|index| index as usize).collect()
}
