//! Private copies of a variable that is polymorphic or has allocatable components.
//!
//! The runtime packs the variable and all that it owns into one piece of memory, which ends with a
//! table of links: the offset of each descriptor, and of its data. That piece is firstprivate, and
//! each copy follows the table to point its descriptors into itself.

use crate::fir::{self, Declare, FirType, Trait};
use crate::storage::Storage;

use acclower::acc::{self, Acc, Clause, Dimension, Directive, Group, NewClause, RecipeKind};
use acclower::emit::{Emitter, EntryPoint};
use acclower::ir::{Builder, Llvm, Op, Value};
use acclower::{Error, Result};

const WORD_BYTES: i64 = 8;

/// Whether a copy of the variable's own bytes would not do.
pub(super) fn is_needed<'e>(declare: Declare<'e>, storage: &Storage<'e>) -> bool {
    storage.element.has(Trait::AllocatableComponents) || declare.raw().ty().has(Trait::Polymorphic)
}

/// Replaces `clause`, which is in `group`, and returns the address of the private variable.
pub(super) fn raise<'e>(
    directive: Directive<'e>,
    (group, clause): (Group, Clause<'e>),
    declare: Declare<'e>,
    emitter: &mut Emitter<'e>,
) -> Result<Value<'e>> {
    // The original is the host's, unless it is declared in the construct or in a routine.
    let mut constructs = directive.0.ancestors();
    let around = constructs.find(|&op| acc::is_compute_construct(op) && !declare.0.is_inside(op));
    let owner = around.unwrap_or(directive.0);
    let b = Builder::before(owner);
    let (piece, words, links) = pack(&b, declare, clause.0, emitter)?;
    let heap = b.ty("!fir.heap<i8>");
    let after = Builder::after(owner);
    let allocation = fir::retype_address(&after, piece, heap);
    after.op("fir.freemem").operands(&[allocation]).build();

    let name = clause.name();
    let b = Builder::before(directive.0);
    let all = b.add(words, b.add(links, links));
    let data = NewClause {
        name,
        ..words_at(&b, piece, all)
    };
    let private = data.build(&b, Acc::FirstPrivate);
    private.set_implicit(false);
    private.0.set_location(clause.0.location());
    emitter.give_recipe(private, RecipeKind::FirstPrivate)?;
    directive.remove(group, clause.result());
    clause.erase_if_unused();
    directive.push(Group::FirstPrivate, private.result());

    let start = Builder::at_start(directive.0.body().entry_or_new());
    follow_links(&start, private.result(), words, links);
    Ok(private.result())
}

/// Copies to the device the pieces from which the loops of `construct` make their copies.
pub(super) fn map_pieces(construct: Directive<'_>) {
    let b = Builder::before(construct.0);
    for piece in construct.0.captures() {
        if let Some(call) = piece.defined_by(Llvm::Call)
            && call.text("callee").as_deref() == Some(EntryPoint::PackVariable.symbol())
        {
            let [words, links] = sizes(&b, call);
            let all = b.add(words, b.add(links, links));
            let clause = words_at(&b, piece, all).build(&b, Acc::CopyIn);
            construct.push(Group::Data, clause.result());
        }
    }
}

/// The piece, its words of data, and its links.
fn pack<'e>(
    b: &Builder<'e>,
    declare: Declare<'e>,
    user: Op<'e>,
    emitter: &mut Emitter<'e>,
) -> Result<(Value<'e>, Value<'e>, Value<'e>)> {
    let storage = Storage::of(b, declare.raw(), user)?;
    let (descriptor, count) = match storage.descriptor {
        Some(descriptor) => {
            let copy = b.frame_slot(descriptor.contents.ty());
            b.store(descriptor.contents, copy);
            (copy, b.i64(1))
        }
        None => {
            let first = fir::retype_address(b, storage.address, storage.element.reference());
            let described = b.op("fir.embox").groups(&[&[first], &[], &[], &[], &[]]);
            let described = described.value(storage.element.boxed());
            let copy = fir::local(b, described.ty(), "");
            fir::store(b, described, copy);
            let mut count = b.i64(1);
            for axis in &storage.axes {
                let assumed = || Error::unsupported(user, "making an assumed-size array private");
                count = b.mul(count, axis.extent.ok_or_else(assumed)?);
            }
            (fir::retype_address(b, copy, b.ptr()), count)
        }
    };
    let room = b.frame_slot(b.array(b.int(64), 2));
    let call = emitter.call(b, EntryPoint::PackVariable, &[descriptor, count, room])?;
    let [words, links] = sizes(b, call);
    Ok((call.result(), words, links))
}

fn sizes<'e>(b: &Builder<'e>, call: Op<'e>) -> [Value<'e>; 2] {
    [0, 1].map(|index| word(b, call.operand(2), b.i64(index)))
}

fn word<'e>(b: &Builder<'e>, first: Value<'e>, index: Value<'e>) -> Value<'e> {
    b.load(b.int(64), b.offset(first, b.mul(index, b.i64(WORD_BYTES))))
}

fn words_at<'e>(b: &Builder<'e>, first: Value<'e>, count: Value<'e>) -> NewClause<'e> {
    let all = Dimension {
        lower: b.i64(0),
        upper: b.sub(count, b.i64(1)),
        extent: count,
        stride: b.i64(WORD_BYTES),
        start: b.i64(1),
    };
    NewClause {
        bounds: vec![all.build(b)],
        ..NewClause::whole(first, b.int(64))
    }
}

fn follow_links<'e>(b: &Builder<'e>, piece: Value<'e>, words: Value<'e>, links: Value<'e>) {
    let index = b.ty("index");
    let last = b.add(words, b.mul(b.sub(links, b.i64(1)), b.i64(2)));
    let limits = [words, last, b.i64(2)].map(|limit| b.cast("fir.convert", limit, index));
    let [first, last, step] = limits.map(|limit| [limit]);
    let each = b
        .op("fir.do_loop")
        .groups(&[&first, &last, &step, &[], &[]]);
    let body = each.regions(1).build().body().append_block(&[index]);
    let b = b.appending_to(body);
    let link = b.cast("fir.convert", body.arguments()[0], b.int(64));
    let [descriptor, data] =
        [link, b.add(link, b.i64(1))].map(|entry| b.offset(piece, word(&b, piece, entry)));
    b.store(data, descriptor);
    b.op("fir.result").build();
}
