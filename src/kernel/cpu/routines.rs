//! The procedures that kernels call. One body serves the host and every CPU device, so what differs
//! between them is decided when it runs.

use crate::Result;
use crate::acc::{self, Binding, DeviceType, Routines};
use crate::analysis::objects;
use crate::emit::Emitter;
use crate::ir::{self, AttributeExt, Builder, Compare, Llvm, Op, Value, ValueMap};
use acclower_abi::{EntryPoint, SEPARATE_GLOBALS};
use std::collections::HashSet;

/// Adapts the kernels and routines of `module`, and every procedure there that they reach.
pub(in crate::kernel) fn adapt<'e>(module: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let routines = Routines::of(module);
    let mut pending = module.children();
    pending.retain(|op| {
        let is_routine = |name: String| op.is(Llvm::Func) && routines.contains(&name);
        op.has(acc::KERNEL) || op.text("sym_name").is_some_and(is_routine)
    });
    let mut seen: HashSet<Op<'e>> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        for call in function
            .descendants()
            .into_iter()
            .rev()
            .filter_map(Binding::of)
        {
            apply_binding(call, emitter)?;
        }
        for op in function.descendants() {
            let callee = ["callee", "global_name"]
                .into_iter()
                .find_map(|name| emitter.symbols.referenced(op, name));
            pending.extend(callee.filter(|&callee| callee.is(Llvm::Func) && seen.insert(callee)));
        }
        // A kernel is handed its variables.
        if !function.has(acc::KERNEL) {
            use_device_globals(function, emitter)?;
        }
    }
    // Only the host makes the other calls.
    if routines.symbols().any(|symbol| routines.binds(symbol)) {
        acc::own_ops(module)
            .into_iter()
            .filter_map(Binding::of)
            .for_each(Binding::forget);
    }
    Ok(())
}

/// Makes a call go to the procedure for the device that it runs on.
fn apply_binding<'e>(binding: Binding<'e>, emitter: &mut Emitter<'e>) -> Result {
    let (call, callee) = (binding.0, binding.written().unwrap_or_default());
    // What is for a GPU is not in this code.
    let on_cpu = |ty| {
        binding
            .on(ty)
            .filter(|name| ty != DeviceType::Nvidia && *name != callee)
    };
    let targets = emitter.config.variants(|ty| Ok(on_cpu(ty)))?;
    if targets.iter().all(|(_, bound)| bound.is_none()) {
        return Ok(());
    }
    let b = Builder::before(call);
    let device = emitter.query(&b, EntryPoint::ExecutingOn, &[])?;
    let is = |ty| {
        let number = b.i32(emitter.config.device_number(ty));
        b.compare(device, Compare::Equal, number)
    };
    let mut choices: Vec<_> = targets.into_iter().map(|(ty, f)| (ty, is(ty), f)).collect();
    // With a fixed device type, the host may still call the procedure that holds the call.
    if choices.iter().all(|&(ty, ..)| ty != DeviceType::Host) {
        choices.insert(0, (DeviceType::Host, is(DeviceType::Host), None));
    }

    let mut address = None;
    for (_, applies, bound) in choices.into_iter().rev() {
        let name = bound.unwrap_or_else(|| callee.clone());
        declare_like(&callee, &name, emitter);
        let this = b.address_of(&name);
        address = Some(address.map_or(this, |rest| b.select(applies, this, rest)));
    }
    let first = usize::from(!call.has("callee"));
    let arguments = [address.as_slice(), &call.operand_groups()[0][first..]].concat();
    call.set_operand_group(0, &arguments);
    call.remove_attribute("callee");
    Ok(())
}

/// Declares `name` with the type of `original`, unless the module has it.
fn declare_like(original: &str, name: &str, emitter: &mut Emitter<'_>) {
    let original = emitter.symbols.get(original);
    let signature = original.and_then(|op| op.attribute("function_type")?.held_type());
    if let Some(signature) = signature.filter(|_| emitter.symbols.get(name).is_none()) {
        emitter.symbols.add_function(name, signature);
    }
}

/// On a device with its own memory, has `function` use the device's copies of global variables.
fn use_device_globals<'e>(function: Op<'e>, emitter: &mut Emitter<'e>) -> Result {
    let mut uses: Vec<(Op<'e>, usize)> = Vec::new();
    let mut globals: Vec<Op<'e>> = Vec::new();
    for op in function.descendants() {
        let address = op.is(Llvm::AddressOf).then(|| op.result());
        if let Some(global) = address.and_then(|at| objects::variable_global(at, &emitter.symbols))
        {
            let known = globals.iter().position(|&found| found == global);
            uses.push((op, known.unwrap_or(globals.len())));
            globals.extend(known.is_none().then_some(global));
        }
    }
    let Some(&(first, _)) = uses.first() else {
        return Ok(());
    };
    let entry = function.body().entry_or_new();
    let mut allocas = entry.ops();
    allocas.retain(|op| op.is(Llvm::Alloca));

    let b = Builder::at_start(entry).located(first.location());
    let address_of = |index: usize| {
        let (op, _) = uses.iter().find(|used| used.1 == index).expect("a use");
        b.clone_op(*op, &mut ValueMap::new()).result()
    };
    let hosts: Vec<Value<'e>> = (0..globals.len()).map(address_of).collect();
    let may_differ = b.is_nonzero(separate_globals_flag(&b, emitter));
    let addresses = b.choose(Some(may_differ), &hosts, |b| {
        let translate = |(&host, global): (&Value<'e>, &Op<'e>)| {
            let ty = global
                .attribute("global_type")
                .and_then(|ty| ty.held_type());
            let bytes = b.size_of(ty.expect("the verifier demands a type"));
            emitter.query(b, EntryPoint::GlobalAddress, &[host, bytes])
        };
        hosts.iter().zip(&globals).map(translate).collect()
    })?;
    for (op, index) in uses {
        op.replace_with(&[addresses[index]]);
    }
    allocas.into_iter().for_each(ir::hoist_alloca);
    Ok(())
}

/// Reads the flag as a constant: it never changes under a kernel, and means nothing to the host.
fn separate_globals_flag<'e>(b: &Builder<'e>, emitter: &mut Emitter<'e>) -> Value<'e> {
    if emitter.symbols.get(SEPARATE_GLOBALS).is_none() {
        emitter.symbols.add(SEPARATE_GLOBALS, |b| {
            let global = b.op(Llvm::Global).regions(1);
            global
                .attribute("global_type", b.type_attribute(b.int(32)))
                .parsed("linkage", "#llvm.linkage<external>")
                .build()
        });
    }
    let address = b.address_of(SEPARATE_GLOBALS);
    let load = b.op(Llvm::Load).operands(&[address]);
    load.attribute("invariant", b.unit()).value(b.int(32))
}
