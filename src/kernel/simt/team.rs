//! How the threads of a block work together.

use crate::Result;
use crate::acc;
use crate::emit::Emitter;
use crate::ir::{self, Builder, Compare, Llvm, Op, Type, Value};
use crate::kernel::gang::{Gang, Place};
use acclower_abi::EntryPoint;

/// The bytes of one function's variables that may be in a block's own memory. The rest are on the heap.
const MOST_BLOCK_BYTES: u64 = 8192;
const BARRIER: &str = "__acclower_barrier";

/// Calls a function of `src/offload/support`, which is declared if need be.
pub(crate) fn call_support<'e>(
    b: &Builder<'e>,
    emitter: &mut Emitter<'e>,
    name: &str,
    arguments: &[Value<'e>],
    result: Option<Type<'e>>,
) -> Op<'e> {
    if emitter.symbols.get(name).is_none() {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        emitter
            .symbols
            .add_function(name, b.signature(&types, result));
    }
    b.call(name, arguments, result)
}

/// The threads that run one function.
pub(super) struct Team<'a, 'e> {
    pub emitter: &'a mut Emitter<'e>,
    pub gang: Gang<'e>,
    /// There is only one.
    pub is_alone: bool,
    /// The threads of a warp.
    pub warp: usize,
    pub function: Op<'e>,
    /// The `llvm.alloca`s that are to be the whole block's.
    shared: Vec<Op<'e>>,
}

impl<'a, 'e> Team<'a, 'e> {
    pub fn new(
        function: Op<'e>,
        gang: Gang<'e>,
        is_alone: bool,
        warp: usize,
        emitter: &'a mut Emitter<'e>,
    ) -> Self {
        Self {
            emitter,
            gang,
            is_alone,
            warp,
            function,
            shared: Vec::new(),
        }
    }

    pub fn call(
        &mut self,
        b: &Builder<'e>,
        name: &str,
        arguments: &[Value<'e>],
        result: Option<Type<'e>>,
    ) -> Op<'e> {
        call_support(b, self.emitter, name, arguments, result)
    }

    /// The thread's place in its block.
    pub fn place(&mut self, b: &Builder<'e>) -> Place<'e> {
        let [index, count] = ["__acclower_thread", "__acclower_threads"].map(|name| {
            let narrow = self.call(b, name, &[], Some(b.int(32))).result();
            b.cast(Llvm::ZExt, narrow, b.int(64))
        });
        Place { index, count }
    }

    pub fn barrier(&mut self, b: &Builder<'e>) {
        if !self.is_alone {
            self.call(b, BARRIER, &[], None);
        }
    }

    /// Has the first thread run what `build` builds while the others wait, and gives them all the
    /// value that it returns.
    pub fn once(
        &mut self,
        b: &Builder<'e>,
        build: impl FnOnce(&Builder<'e>, &mut Self) -> Result<Option<Value<'e>>>,
    ) -> Result<Option<Value<'e>>> {
        if self.is_alone {
            return build(b, self);
        }
        // The others may still be reading what it is about to change.
        self.barrier(b);
        let mut ty = None;
        let is_first = b.not(b.is_nonzero(self.place(b).index));
        b.guard(Some(is_first), |b| {
            if let Some(value) = build(b, self)? {
                b.store(value, self.exchange(b, *ty.insert(value.ty())));
            }
            Ok(())
        })?;
        self.barrier(b);
        Ok(ty.map(|ty| b.load(ty, self.exchange(b, ty))))
    }

    /// Has each thread run what `build` builds, one after another.
    pub fn in_turn(
        &mut self,
        b: &Builder<'e>,
        build: impl FnOnce(&Builder<'e>, &mut Self) -> Result,
    ) -> Result {
        let place = self.place(b);
        b.repeat((b.i64(0), place.count), &[], |b, turn, _| {
            let is_mine = b.compare(turn, Compare::Equal, place.index);
            b.guard(Some(is_mine), |b| build(b, self))?;
            self.barrier(b);
            Ok(Vec::new())
        })
        .map(drop)
    }

    pub fn leave_to_first_thread(&mut self, op: Op<'e>) -> Result {
        let result = op.results().pop();
        let uses = result.map(Value::uses).unwrap_or_default();
        let copy = self.once(&Builder::after(op), |b, _| {
            b.take(op);
            Ok(result)
        })?;
        for (used, copy) in uses.into_iter().zip(copy.into_iter().cycle()) {
            used.op.set_operand(used.index, copy);
        }
        Ok(())
    }

    /// The block's memory for one `ty` from each warp. Whoever writes there has just passed a barrier.
    pub fn exchange(&mut self, b: &Builder<'e>, ty: Type<'e>) -> Value<'e> {
        let words = words_in(ty);
        let name = acc::symbol(&format!("exchange.{words}"));
        if self.emitter.symbols.get(&name).is_none() {
            self.add_block_memory(&name, words * self.warp as u64);
        }
        block_address(b, &name)
    }

    fn add_block_memory(&mut self, name: &str, words: u64) {
        self.emitter.symbols.add(name, |b| {
            let ty = b.array(b.int(64), words as usize);
            b.op(Llvm::Global)
                .regions(1)
                .attribute("global_type", b.type_attribute(ty))
                .parsed("linkage", "#llvm.linkage<internal>")
                .parsed("addr_space", "3 : i32")
                .parsed("alignment", "16 : i64")
                .build()
        });
    }

    /// Makes `alloca` one variable for the whole block.
    pub fn share(&mut self, alloca: Op<'e>) {
        self.shared.push(alloca);
    }

    /// Finds room for the shared variables, and removes barriers that follow each other.
    pub fn finish(mut self) -> Result {
        let entry = Builder::at_start(self.function.body().entry_or_new());
        let mut room = MOST_BLOCK_BYTES;
        for alloca in std::mem::take(&mut self.shared) {
            let (ty, count) = ir::fixed_allocation(alloca).expect("the others are on the heap");
            let bytes = ir::size_of(ty) * count.max(0) as u64;
            let address = if let Some(left) = room.checked_sub(bytes) {
                room = left;
                let name = self.emitter.symbols.free_name(&acc::symbol("shared"));
                self.add_block_memory(&name, bytes.div_ceil(8).max(1));
                block_address(&entry, &name)
            } else {
                self.on_heap(&entry, bytes)?
            };
            alloca.result().replace_uses(address);
            // The builder may be inserting before it.
            entry.take(alloca);
            alloca.erase();
        }

        let is_barrier =
            |op: Op<'e>| op.is(Llvm::Call) && op.text("callee").is_some_and(|name| name == BARRIER);
        for barrier in self
            .function
            .descendants()
            .into_iter()
            .filter(|&op| is_barrier(op))
        {
            let mut following = std::iter::successors(barrier.next(), |op| op.next());
            let does_nothing = |op: &Op<'e>| op.is_pure() || is_refusal(*op);
            if following
                .find(|op| !does_nothing(op))
                .is_some_and(is_barrier)
            {
                barrier.erase();
            }
        }
        Ok(())
    }

    fn on_heap(&mut self, entry: &Builder<'e>, bytes: u64) -> Result<Value<'e>> {
        let address = self.once(entry, |b, team| {
            let call = team
                .emitter
                .call(b, EntryPoint::PrivateAlloc, &[b.i64(bytes as i64)])?;
            Ok(Some(call.result()))
        })?;
        let address = address.expect("it was returned");
        for end in self
            .function
            .children()
            .into_iter()
            .filter(|op| op.is(Llvm::Return))
        {
            self.once(&Builder::before(end), |b, team| {
                team.emitter
                    .call(b, EntryPoint::PrivateFree, &[address])
                    .map(|_| None)
            })?;
        }
        Ok(address)
    }
}

/// Whether `op` only marks its place with an error.
pub(super) fn is_refusal(op: Op<'_>) -> bool {
    op.text("callee")
        .is_some_and(|name| name.starts_with(crate::llvm::REFUSAL))
}

/// The 64-bit words that hold a `ty`.
pub(super) fn words_in(ty: Type<'_>) -> u64 {
    ir::size_of(ty).div_ceil(8).max(1)
}

fn block_address<'e>(b: &Builder<'e>, name: &str) -> Value<'e> {
    let address = b
        .op(Llvm::AddressOf)
        .attribute("global_name", b.symbol(name));
    b.cast(
        Llvm::AddrSpaceCast,
        address.value(b.ty("!llvm.ptr<3>")),
        b.ptr(),
    )
}
