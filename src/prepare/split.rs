//! Turns a `kernels` construct into a sequence of kernels.
//!
//! Each gang loop is a kernel of its own. The other code falls into pieces with one entry each, which
//! are kernels for one gang. The host follows the branches between kernels: where a kernel may go on
//! in several ways, it leaves its choice in device memory.

use super::crossings::{Crossings, device_variable};
use super::launch;
use crate::Result;
use crate::acc::{self, Acc, DataClause, Directive, Group, Loop, NewClause};
use crate::analysis::effects::{self, Access};
use crate::analysis::flow::Flow;
use crate::analysis::objects;
use crate::emit::Emitter;
use crate::ir::{self, Block, Builder, Compare, Dominance, Llvm, Op, TypeExt, Value};
use crate::report::Report;
use std::collections::{HashMap, HashSet};

/// Moves the code of `construct` into launches before it.
pub(super) fn into_kernels<'e>(
    construct: Directive<'e>,
    region: Directive<'e>,
    emitter: &mut Emitter<'e>,
) -> Result<Vec<Directive<'e>>> {
    let whole = launch::of_whole_construct(construct, region);
    whole.0.remove_attribute(acc::FEWER_GANGS);
    let parallel = loops_to_launch(whole.0, &mut emitter.report)?;
    if parallel.is_empty() {
        return Ok(vec![whole]);
    }
    flatten_enclosing_loops(whole.0, &parallel, emitter)?;
    let starts: Vec<[Block<'e>; 2]> = parallel
        .iter()
        .map(|&found| isolate(found))
        .collect::<Result<_>>()?;
    let flow = Flow::of(whole.0.body(), &Dominance::default());
    let pieces = find_pieces(whole.0, starts.concat());

    let (head, end) = Builder::before(whole.0).cut();
    let on_host = |piece: &Vec<Block<'e>>| (piece[0], head.block().new_after(&[]));
    let on_host: HashMap<Block<'e>, Block<'e>> = pieces.iter().rev().map(on_host).collect();
    head.branch(on_host[&pieces[0][0]], &[]);
    let mut splitter = Splitter {
        whole,
        region,
        on_host,
        end,
        parameters: HashMap::new(),
    };
    let kernels = pieces.iter().map(|piece| splitter.launch(piece, emitter));
    let kernels: Vec<Directive<'e>> = kernels.collect::<Result<_>>()?;
    whole.0.erase();
    for found in parallel {
        let kernel = found.0.block().parent();
        kernel.set_attribute(acc::FEWER_GANGS, kernel.editor().unit());
    }
    // Profiles name a kernel by its line, and its time goes into its loops.
    for kernel in &kernels {
        if let Some(first) = Loop::outermost_in(kernel.0).first() {
            kernel.0.set_location(first.0.location());
        }
    }

    Crossings::new(&kernels, region, flow).resolve()?;
    let (idle, working): (Vec<_>, Vec<_>) = kernels
        .into_iter()
        .partition(|kernel| does_nothing(kernel.0));
    idle.into_iter().for_each(|kernel| kernel.0.erase());
    Ok(working)
}

/// The outermost gang loops of `construct` that can be kernels. The others get a warning.
fn loops_to_launch<'e>(construct: Op<'e>, report: &mut Report) -> Result<Vec<Loop<'e>>> {
    let is_gang_loop =
        |op| Loop::of(op).is_some_and(|found| found.schedule().is_ok_and(|s| s.gang.is_some()));
    let ops = construct.descendants_where(|op| !is_gang_loop(op));
    // Stack memory of run-time size cannot outlive a kernel.
    let grows_stack = ops
        .iter()
        .any(|&op| op.is(Llvm::Alloca) && ir::fixed_allocation(op).is_none());
    let flow = Flow::of(construct.body(), &Dominance::default());
    let mut loops: Vec<Loop<'_>> = ops
        .into_iter()
        .filter(|&op| is_gang_loop(op))
        .map(Loop)
        .collect();
    loops.retain(|found| {
        let keeps_array = !flow.runs_once(found.0.block())
            && found
                .0
                .captures()
                .into_iter()
                .any(|at| is_array_of(at, *found));
        if grows_stack || keeps_array {
            let text =
                "runs on one gang, because of an array that is local to the 'kernels' construct";
            found.0.warn(&format!("this loop {text}"));
            report.detail(found.0, text);
        }
        !grows_stack && !keeps_array
    });
    Ok(loops)
}

/// Whether `address` is a local array that only `found` uses. It may be scratch space for each gang,
/// or hold values from one run of the loop to the next.
fn is_array_of<'e>(address: Value<'e>, found: Loop<'e>) -> bool {
    let allocation = address
        .defined_by(Llvm::Alloca)
        .and_then(ir::fixed_allocation);
    allocation.is_some_and(|(ty, count)| count > 1 || ty.array_parts().is_some())
        && effects::accesses(address)
            .iter()
            .all(|(op, _)| op.is_inside(found.0))
}

/// Makes plain branches of the sequential loops around `parallel`.
fn flatten_enclosing_loops<'e>(
    construct: Op<'e>,
    parallel: &[Loop<'e>],
    emitter: &mut Emitter<'e>,
) -> Result {
    let captured = construct.captures();
    for found in parallel {
        while let Some(outer) = found.0.parent().and_then(Loop::of) {
            super::reductions::keep_in_place(outer, construct)?;
            emitter.run_in_order(outer)?;
        }
    }
    // Their private variables were put in the host's frame.
    let inside = Builder::at_start(construct.body().entry_or_new());
    for value in construct
        .captures()
        .into_iter()
        .filter(|value| !captured.contains(value))
    {
        value
            .defined_by(Llvm::Alloca)
            .inspect(|&alloca| ir::move_alloca(alloca, &inside));
    }
    Ok(())
}

/// Gives a loop and its clauses a block of their own. Returns that block and the one after it.
fn isolate(found: Loop<'_>) -> Result<[Block<'_>; 2]> {
    let clauses = found.directive().privatising_clauses()?;
    let b = Builder::before(found.0);
    clauses.iter().for_each(|clause| b.take(clause.0));
    let first = clauses.first().map_or(found.0, |clause| clause.0);
    let after = found.0.next().expect("a loop is no terminator");
    Ok([first, after].map(|op| {
        let (head, tail) = Builder::before(op).cut();
        head.branch(tail, &[]);
        tail
    }))
}

/// Groups the blocks that can be reached, so that each group is entered only at its first block.
/// Each of `starts` is such a first block.
fn find_pieces<'e>(construct: Op<'e>, starts: Vec<Block<'e>>) -> Vec<Vec<Block<'e>>> {
    let blocks = construct.body().blocks();
    let mut starts: HashSet<Block<'e>> = starts.into_iter().chain([blocks[0]]).collect();
    let piece_of = loop {
        let count = starts.len();
        let mut piece_of = HashMap::from([(blocks[0], blocks[0])]);
        let mut pending = vec![blocks[0]];
        while let Some(block) = pending.pop() {
            for next in block.successors() {
                let piece = if starts.contains(&next) {
                    next
                } else {
                    piece_of[&block]
                };
                match piece_of.get(&next) {
                    None => {
                        piece_of.insert(next, piece);
                        pending.push(next);
                    }
                    Some(&other) if other != piece => drop(starts.insert(next)),
                    Some(_) => {}
                }
            }
        }
        if starts.len() == count {
            break piece_of;
        }
    };
    let firsts = blocks
        .iter()
        .filter(|block| piece_of.get(block) == Some(block));
    let mut pieces: Vec<Vec<Block<'e>>> = firsts.map(|&first| vec![first]).collect();
    let position: HashMap<Block<'e>, usize> =
        pieces.iter().map(|piece| piece[0]).zip(0..).collect();
    for block in blocks.iter().filter(|block| !position.contains_key(block)) {
        piece_of
            .get(block)
            .inspect(|first| pieces[position[first]].push(*block));
    }
    pieces
}

struct Splitter<'e> {
    /// The launch that the pieces are taken from.
    whole: Directive<'e>,
    region: Directive<'e>,
    /// The host's block for each piece, by the piece's first block.
    on_host: HashMap<Block<'e>, Block<'e>>,
    /// Where the host goes after the last kernel.
    end: Block<'e>,
    /// The device memory through which a piece gets its first block's arguments.
    parameters: HashMap<Block<'e>, Vec<Value<'e>>>,
}

impl<'e> Splitter<'e> {
    fn parameters(&mut self, first: Block<'e>) -> Vec<Value<'e>> {
        let variable = |argument: Value<'e>| device_variable(self.region, argument.ty());
        let make = || first.arguments().into_iter().map(variable).collect();
        self.parameters.entry(first).or_insert_with(make).clone()
    }

    /// Makes a launch of `piece`, and the host's branch to what follows it.
    fn launch(&mut self, piece: &[Block<'e>], emitter: &mut Emitter<'e>) -> Result<Directive<'e>> {
        let first = piece[0];
        let host = Builder::before(self.whole.0).appending_to(self.on_host[&first]);
        let kernel = launch::empty(self.whole, self.region);
        host.take(kernel.0);
        let is_loop_header = piece
            .iter()
            .any(|block| block.successors().contains(&first));
        if is_loop_header || !first.arguments().is_empty() {
            let b = Builder::at_end(kernel.0.body().append_block(&[]));
            let parameters = first.arguments().into_iter().zip(self.parameters(first));
            let values: Vec<_> = parameters
                .map(|(argument, at)| b.load(argument.ty(), at))
                .collect();
            b.branch(first, &values);
        }
        piece
            .iter()
            .for_each(|block| block.move_to(kernel.0.body()));

        let exits = self.redirect_exits(piece);
        let mut targets: Vec<Block<'e>> = Vec::new();
        for &(_, target) in &exits {
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        let last = targets.last().copied().unwrap_or(self.end);
        let mut host = host;
        if targets.len() > 1 {
            let choice = device_variable(self.region, host.int(32));
            for (end, target) in exits {
                let b = Builder::before(end);
                let index = targets.iter().position(|&found| found == target);
                b.store(b.i32(index.unwrap_or_default() as i64), choice);
            }
            let choice = self.read_on_host(&host, choice, emitter)?;
            for (index, &target) in targets[..targets.len() - 1].iter().enumerate() {
                let next = host.block().new_after(&[]);
                let is_chosen = host.compare(choice, Compare::Equal, host.i32(index as i64));
                host.branch_if(is_chosen, (target, &[]), (next, &[]));
                host = host.appending_to(next);
            }
        }
        host.branch(last, &[]);
        Ok(kernel)
    }

    /// Ends the kernel wherever `piece` is left. Returns each end, with the host's next block.
    fn redirect_exits(&mut self, piece: &[Block<'e>]) -> Vec<(Op<'e>, Block<'e>)> {
        let mut exits = Vec::new();
        for branch in piece.iter().filter_map(|block| block.terminator()) {
            if branch.is(Acc::Yield) {
                exits.push((branch, self.end));
            }
            for (index, next) in branch.successors().into_iter().enumerate() {
                let Some(&target) = self.on_host.get(&next).filter(|_| next != piece[0]) else {
                    continue;
                };
                let (b, values) = if branch.is(Llvm::Br) {
                    (Builder::after(branch), branch.operands())
                } else {
                    let types: Vec<_> = next.arguments().iter().map(|value| value.ty()).collect();
                    let exit = branch.block().new_after(&types);
                    branch.set_successor(index, exit);
                    (Builder::at_end(exit), exit.arguments())
                };
                for (value, address) in values.into_iter().zip(self.parameters(next)) {
                    b.store(value, address);
                }
                exits.push((b.op(Acc::Yield).build(), target));
                if branch.is(Llvm::Br) {
                    branch.erase();
                }
            }
        }
        exits
    }

    /// Reads the `i32` that a kernel has left in a device variable, once the kernel has run.
    fn read_on_host(
        &self,
        b: &Builder<'e>,
        variable: Value<'e>,
        emitter: &mut Emitter<'e>,
    ) -> Result<Value<'e>> {
        let address = acc::Clause(variable.definition().expect("a clause")).variable();
        let clause = NewClause::whole(address, b.int(32)).build_as(b, DataClause::UpdateHost);
        let update = Directive::build(b, Acc::Update, 0);
        update.set_operands(Group::Data, &[clause.result()]);
        self.region.copy_clause(update, Group::If);
        self.region.copy_clause(update, Group::Async);
        if self.region.is_async() {
            let queue = emitter.queue(b, self.region)?;
            Directive::build(b, Acc::Wait, 0).set_operands(Group::Wait, &[queue]);
        }
        Ok(b.load(b.int(32), address))
    }
}

fn does_nothing<'e>(kernel: Op<'e>) -> bool {
    kernel.descendants().into_iter().all(|op| {
        let is_branch = op.is_terminator() && !op.is(Acc::Yield);
        let is_unseen = |&(address, how): &(Value<'e>, Access)| {
            how == Access::Read || how == Access::Write && objects::is_private(address, kernel)
        };
        !is_branch
            && op.regions().is_empty()
            && !effects::is_ordered(op)
            && effects::of(op).is_some_and(|all| all.iter().all(is_unseen))
    })
}
