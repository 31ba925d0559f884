//! Moves small temporaries from the heap to a thread's frame. flang allocates one even for `[x, y, z]`,
//! and a GPU's threads would all queue for the heap.

use crate::llvm::ir::{Editor, Opcode, Value};

pub const MALLOC: &str = "malloc__acc";
const FREE: &str = "free__acc";
const MOST_BYTES: u64 = 1024;

pub fn move_to_frames(ir: &Editor) {
    for call in ir
        .function(MALLOC)
        .into_iter()
        .flat_map(|malloc| malloc.call_sites())
    {
        let bytes = call.arguments()[0]
            .integer()
            .filter(|bytes| (1..=MOST_BYTES).contains(bytes));
        let mut frees = Vec::new();
        if let Some((bytes, function)) = bytes.zip(call.parent())
            && stays_local(*call, &mut frees)
        {
            // These are as aligned as the heap's blocks.
            let pairs = vec![ir.integer(64).vector(2); bytes.div_ceil(16) as usize];
            call.replace_uses(ir.at_entry(function).temporary(ir.structure(&pairs)));
            frees
                .into_iter()
                .chain([*call])
                .for_each(|call| ir.erase(call));
        }
    }
}

/// Whether `address` is only read, written and freed. Then no other thread can know it, and nor can
/// this one once it has allocated again.
fn stays_local<'e>(address: Value<'e>, frees: &mut Vec<Value<'e>>) -> bool {
    address.users().into_iter().all(|user| match user.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMICmp) => true,
        Some(Opcode::LLVMStore) => user.operands()[0] != address,
        Some(Opcode::LLVMGetElementPtr) => stays_local(user, frees),
        _ => {
            let callee = user.as_call().and_then(|call| call.callee());
            let name = callee.map(|callee| callee.name()).unwrap_or_default();
            frees.extend((name == FREE).then_some(user));
            name == FREE || name.starts_with("llvm.mem")
        }
    })
}
