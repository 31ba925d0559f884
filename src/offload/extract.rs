//! Copies kernels, and the functions and constants that they reach, into a device module.

use super::calls::{self, refuse};
use super::wrapper;
use crate::acc::{self, Acc, DeviceType, Directive, Group, Recipe, Routines};
use crate::emit::Emitter;
use crate::ir::{self, AttributeExt, Builder, Llvm, Op, Symbols, Type, TypeExt, Value, ValueMap};
use crate::kernel::simt::{self, Runner, TOGETHER, call_support};
use crate::llvm::{Device, TABLE_ENTRY};
use crate::report::Report;
use crate::{Config, Result};
use acclower_abi::gpu::role;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The attributes of a function or a constant that mean something only on the host.
#[rustfmt::skip]
const FOR_HOST: [&str; 16] = [
    "target_cpu", "target_features", "tune_cpu", "prefer_vector_width", "reciprocal_estimates",
    "vscale_range", "frame_pointer", "uwtable_kind", "comdat", "section", "dbg_exprs", "passthrough",
    "no_inline", "optimize_none", acc::ROUTINE_INFO, acc::DECLARED,
];

/// What the host must register of a device module.
#[derive(Default)]
pub(super) struct Extracted<'e> {
    /// Each with its name on the device.
    pub kernels: Vec<(Op<'e>, String)>,
    /// By their names in the table, each with its [`role`].
    pub globals: BTreeMap<String, (Op<'e>, i32)>,
    /// The device functions that other files may call.
    pub exports: Vec<String>,
}

pub(super) struct Extractor<'a, 'e> {
    host: Op<'e>,
    symbols: &'a Symbols<'e>,
    routines: &'a Routines<'e>,
    module: Op<'e>,
    emitter: Emitter<'e>,
    device: &'a Device,
    /// The type whose `device_type` clauses apply.
    target: DeviceType,
    id: &'a str,
    config: &'a Config,
    pending: Vec<(Op<'e>, Runner)>,
    seen: HashSet<(Op<'e>, Runner)>,
    result: Extracted<'e>,
}

impl<'a, 'e> Extractor<'a, 'e> {
    pub fn new(
        host: Op<'e>,
        symbols: &'a Symbols<'e>,
        routines: &'a Routines<'e>,
        module: Op<'e>,
        device: &'a Device,
        id: &'a str,
        config: &'a Config,
    ) -> Self {
        let b = Builder::at_end(module.body().entry_or_new());
        for recipe in host
            .children()
            .into_iter()
            .filter(|&op| Recipe::is_recipe(op))
        {
            b.clone_op(recipe, &mut ValueMap::new());
        }
        let mut emitter = Emitter::new(module, &Config::default());
        emitter.report = Report::new(config);
        Self {
            host,
            symbols,
            routines,
            module,
            emitter,
            device,
            target: config.device_type_of(device),
            id,
            config,
            pending: Vec::new(),
            seen: HashSet::new(),
            result: Extracted::default(),
        }
    }

    /// Fills the device module from `roots`, which are kernels and routines.
    pub fn run(mut self, roots: &[Op<'e>]) -> Result<Extracted<'e>> {
        let launches = self.launches();
        for &root in roots.iter().rev() {
            let name = root.text("sym_name").unwrap_or_default();
            if let Some(&launch) = launches.get(&name) {
                let gangs = Directive(launch).launch_size(Group::NumGangs, DeviceType::Unqualified);
                self.want(
                    root,
                    Runner::Grid {
                        is_flat: gangs.len() < 2,
                        is_one_loop: launch.has(acc::FEWER_GANGS),
                    },
                );
            } else if !root.has(acc::KERNEL) && !root.is_internal() {
                let is_parallel = self.routines.is_parallel(&name, self.target);
                for runner in [Some(Runner::Thread), is_parallel.then_some(Runner::Block)]
                    .into_iter()
                    .flatten()
                {
                    self.result.exports.push(calls::device_name(&name, runner));
                    self.want(root, runner);
                }
            }
        }
        while let Some((function, runner)) = self.pending.pop() {
            self.copy(function, runner)?;
        }
        self.module
            .children()
            .into_iter()
            .filter(|&op| Recipe::is_recipe(op))
            .for_each(Op::erase);
        let mut bounds = self.module.descendants();
        bounds.retain(|op| op.is(Acc::Bounds) && op.is_unused());
        bounds.into_iter().for_each(Op::erase);
        crate::tidy::cancel_casts(self.module);
        self.emitter.report.deliver(self.host, self.config)?;
        Ok(self.result)
    }

    /// The launch of each kernel, by the kernel's name.
    fn launches(&self) -> HashMap<String, Op<'e>> {
        let mut launches = self
            .host
            .descendants_where(|op| !op.has(acc::KERNEL) && !op.is("builtin.module"));
        launches.retain(|op| op.has(acc::OUTLINED));
        let named = |launch: Op<'e>| {
            Some((
                launch
                    .children()
                    .into_iter()
                    .find_map(|op| op.text("callee"))?,
                launch,
            ))
        };
        launches.into_iter().filter_map(named).collect()
    }

    fn want(&mut self, function: Op<'e>, runner: Runner) {
        if self.seen.insert((function, runner)) {
            self.pending.push((function, runner));
        }
    }

    fn copy(&mut self, original: Op<'e>, runner: Runner) -> Result {
        let name = calls::device_name(&original.text("sym_name").unwrap_or_default(), runner);
        // A call may have declared it already.
        self.emitter
            .symbols
            .get(&name)
            .inspect(|declaration| declaration.erase());
        let function = self
            .emitter
            .symbols
            .add(&name, |b| b.clone_op(original, &mut ValueMap::new()));
        let editor = function.editor();
        FOR_HOST
            .into_iter()
            .for_each(|name| function.remove_attribute(name));
        function.set_attribute("convergent", editor.unit());
        function.set_location(editor.location(original.position().as_ref()));
        if !self.result.exports.contains(&name) {
            make_internal(function);
        }
        self.adapt(function);
        let needs = simt::lower(function, runner, &mut self.emitter)?;

        // Recipes have been expanded by now, and their code needs all this too.
        for op in function.descendants() {
            self.refuse_odd_types(op);
            if op.is(Llvm::AddressOf) && op.result().ty() == editor.ptr() {
                self.translate_address(op);
            }
        }
        let context = calls::add_context_parameter(function);
        for call in function
            .descendants()
            .into_iter()
            .filter(|op| op.is(Llvm::Call))
        {
            let callee = self
                .symbols
                .referenced(call, "callee")
                .filter(|callee| callee.is(Llvm::Func));
            let runner = if call.has(TOGETHER) {
                Runner::Block
            } else {
                Runner::Thread
            };
            match callee.filter(|callee| callee.body().entry().is_some()) {
                Some(callee) => self.want(callee, runner),
                None => calls::check_external(
                    call,
                    runner,
                    self.routines,
                    self.config,
                    &mut self.emitter,
                ),
            }
            calls::pass_context(call, runner, context, callee, &mut self.emitter);
        }

        if let Runner::Grid { .. } = runner {
            let symbol = original.text("sym_name").unwrap_or_default();
            let name = format!(
                "k{}_{}",
                self.id,
                symbol.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            );
            let name = self.emitter.symbols.free_name(&name).replace('.', "_");
            wrapper::add_kernel(
                &name,
                original,
                function,
                needs,
                self.device,
                &mut self.emitter,
            );
            self.result.kernels.push((original, name));
        }
        Ok(())
    }

    /// Replaces what a GPU lacks, before the threads' roles are decided.
    fn adapt(&mut self, function: Op<'e>) {
        let editor = function.editor();
        let mut grows_stack = false;
        for op in function.descendants() {
            op.set_location(editor.location(op.position().as_ref()));
            let b = Builder::before(op);
            match op.llvm() {
                Some(kind) if kind.is_annotation() && kind != Llvm::Assume => op.erase(),
                Some(Llvm::Call) => self.resolve_callee(op),
                Some(Llvm::Alloca) if ir::fixed_allocation(op).is_none() => {
                    let ty = op.attribute("elem_type").and_then(|ty| ty.held_type());
                    let bytes = b.mul(
                        b.to_i64(op.operand(0)),
                        b.size_of(ty.expect("the verifier demands it")),
                    );
                    op.replace_with(
                        &self
                            .support(&b, "__acclower_stack_alloc", &[bytes], true)
                            .results(),
                    );
                    grows_stack = true;
                }
                // OpenCL cannot end a kernel, and a thread that left now would miss its barriers.
                Some(Llvm::Unreachable) => {
                    match function.signature_parts().1 {
                        _ if op.parent() != Some(function) => b.op(Acc::Yield).build(),
                        ty => b
                            .op(Llvm::Return)
                            .operands(ty.map(|ty| b.zero(ty)).as_slice())
                            .build(),
                    };
                    op.erase();
                }
                _ => {}
            }
        }

        let entry = Builder::at_start(function.body().entry_or_new());
        let start = grows_stack.then(|| {
            self.support(&entry, "__acclower_stack_save", &[], true)
                .result()
        });
        for op in function.descendants() {
            let b = Builder::before(op);
            match (op.llvm(), start) {
                (Some(Llvm::StackSave), None) => op.replace_with(&[b.null()]),
                (Some(Llvm::StackSave), _) => op.replace_with(
                    &self
                        .support(&b, "__acclower_stack_save", &[], true)
                        .results(),
                ),
                (Some(Llvm::StackRestore), None) => op.erase(),
                (Some(Llvm::StackRestore), _) => op.replace_with(
                    &self
                        .support(&b, "__acclower_stack_restore", &op.operands(), false)
                        .results(),
                ),
                (Some(Llvm::Return), Some(start)) => {
                    _ = self.support(&b, "__acclower_stack_restore", &[start], false);
                }
                _ => {}
            }
        }
    }

    fn support(
        &mut self,
        b: &Builder<'e>,
        name: &str,
        arguments: &[Value<'e>],
        gives_address: bool,
    ) -> Op<'e> {
        call_support(
            b,
            &mut self.emitter,
            name,
            arguments,
            gives_address.then(|| b.ptr()),
        )
    }

    /// Makes `call` name the function that it calls on this device, and says who makes it.
    fn resolve_callee(&mut self, call: Op<'e>) {
        let editor = call.editor();
        if !call.has("callee") {
            let Some(name) = call
                .operand(0)
                .definition()
                .and_then(|op| op.text("global_name"))
            else {
                refuse(
                    call,
                    None,
                    "a call through a pointer cannot run on a GPU",
                    &mut self.emitter,
                );
                return calls::remove(call);
            };
            call.set_operand_group(0, &call.operand_groups()[0][1..]);
            call.set_attribute("callee", editor.symbol(name));
        }
        let name = call.text("callee").unwrap_or_default();
        if self.routines.is_parallel(&name, self.target) {
            call.set_attribute(TOGETHER, editor.unit());
        }
        if let Some(bound) = self.routines.bound(&name, self.target) {
            call.set_attribute("callee", editor.symbol(bound));
            call.set_attribute(calls::BOUND, editor.unit());
        }
    }

    fn refuse_odd_types(&mut self, op: Op<'e>) {
        let is_odd = |ty: Type<'e>| match ty.integer_width() {
            Some(bits) => self
                .device
                .family
                .limits
                .widest_integer
                .is_some_and(|most| bits > most),
            None => ty.bit_width() > Some(64),
        };
        let mut types = op
            .results()
            .into_iter()
            .chain(op.operands())
            .map(|value| value.ty());
        if let Some(ty) = types
            .find(|&ty| is_odd(ty))
            .filter(|_| !op.llvm().is_some_and(Llvm::is_constant))
        {
            let kind = if ty.integer_width().is_some() {
                "an integer"
            } else {
                "a real"
            };
            let message = format!(
                "{kind} of {} bits cannot be used on {}",
                ty.bit_width().unwrap_or(0),
                self.device.architecture()
            );
            refuse(op, None, &message, &mut self.emitter);
        }
    }

    /// Copies a plain constant, and looks up anything else in the runtime's table.
    fn translate_address(&mut self, op: Op<'e>) {
        let name = op.text("global_name").unwrap_or_default();
        let b = Builder::before(op);
        let Some(global) = self
            .symbols
            .get(&name)
            .filter(|global| global.is(Llvm::Global))
        else {
            if !op.is_unused() {
                refuse(
                    op,
                    None,
                    "the address of a procedure cannot be used on a GPU",
                    &mut self.emitter,
                );
            }
            return op.replace_with(&[b.null()]);
        };
        let ty = global
            .attribute("global_type")
            .and_then(|ty| ty.held_type());
        let is_defined = global.has("value") || global.body().entry().is_some();
        let role = match global.has("constant") {
            true if holds_pointer(ty.expect("the verifier demands it")) => role::IDENTITY,
            true if is_defined => return self.copy_constant(global, &name),
            true => role::CONSTANT,
            false => role::VARIABLE,
        };
        let shown = self
            .config
            .display_name(&name)
            .unwrap_or_else(|| name.clone());
        let key = format!(
            "{}#{name}{}",
            shown,
            if global.is_internal() { self.id } else { "" }
        )
        .replace(['\n', '\0'], "_");
        let entry = format!("{TABLE_ENTRY}{key}");
        if self.emitter.symbols.get(&entry).is_none() {
            self.emitter.symbols.add(&entry, |b| {
                let declaration = b
                    .op(Llvm::Global)
                    .regions(1)
                    .attribute("global_type", b.type_attribute(b.int(8)));
                declaration
                    .parsed("linkage", "#llvm.linkage<external>")
                    .build()
            });
        }
        let table = self.support(&b, "__acclower_globals", &[], true).result();
        let place = b.offset(
            table,
            b.cast(Llvm::PtrToInt, b.address_of(&entry), b.int(64)),
        );
        let load = b
            .op(Llvm::Load)
            .operands(&[place])
            .attribute("invariant", b.unit());
        op.replace_with(&[load.value(b.ptr())]);
        self.result.globals.insert(key, (global, role));
    }

    fn copy_constant(&mut self, global: Op<'e>, name: &str) {
        if self.emitter.symbols.get(name).is_none() {
            let copy = self
                .emitter
                .symbols
                .add(name, |b| b.clone_op(global, &mut ValueMap::new()));
            let editor = copy.editor();
            FOR_HOST
                .into_iter()
                .for_each(|name| copy.remove_attribute(name));
            make_internal(copy);
            copy.descendants()
                .into_iter()
                .chain([copy])
                .for_each(|op| op.set_location(editor.location(None)));
        }
    }
}

fn holds_pointer(ty: Type<'_>) -> bool {
    let parts = ty
        .array_parts()
        .map(|(_, element)| element)
        .into_iter()
        .chain(ty.fields());
    ty.is_pointer() || parts.into_iter().any(holds_pointer)
}

fn make_internal(symbol: Op<'_>) {
    let editor = symbol.editor();
    symbol.set_attribute("linkage", editor.attribute("#llvm.linkage<internal>"));
    symbol.set_attribute("visibility_", editor.attribute("0 : i64"));
}
