//! Moves the code of each prepared launch into a kernel function.
//!
//! The kernel takes everything that the code used by value, and holds an `acc.parallel` with the
//! private variables. The launch keeps the sizes, the queue and a call of the kernel.

mod workload;

use crate::acc::{self, Acc, Clause, Directive, Group};
use crate::analysis::objects;
use crate::ir::{Block, Builder, Llvm, Op, Symbols, Type, Value, ValueMap};
use crate::report::Report;
use crate::{Config, Error, Result};

/// The attributes that say how a function is compiled, which its kernels inherit.
#[rustfmt::skip]
const INHERITED: [&str; 14] = [
    "target_cpu", "target_features", "tune_cpu", "prefer_vector_width", "reciprocal_estimates",
    "vscale_range", "frame_pointer", "uwtable_kind", "no_infs_fp_math", "no_nans_fp_math",
    "no_signed_zeros_fp_math", "denormal_fp_math", "denormal_fp_math_f32", "fp_contract",
];

/// Outlines every launch of `module`.
pub fn run(module: Op<'_>, config: &Config) -> Result {
    let mut report = Report::new(config);
    let mut symbols = Symbols::new(module);
    let mut constructs =
        module.descendants_where(|op| !op.is("builtin.module") && !op.has(acc::KERNEL));
    constructs.retain(|&op| acc::is_compute_construct(op));
    for op in constructs {
        if !op.ancestors().any(|outer| outer.has(acc::COMPUTE)) {
            return Err(Error::invalid(
                op,
                format!("'{}' must first go through acc-prepare", op.name()),
            ));
        }
        if !op.has(acc::OUTLINED) {
            outline(Directive(op), &mut symbols)?;
        }
        if op.has(acc::UNEVEN) {
            report.detail(op, "balanced on CPUs: iterations may differ in cost");
        }
    }
    report.deliver(module, config)
}

fn outline<'e>(launch: Directive<'e>, symbols: &mut Symbols<'e>) -> Result {
    let workload = workload::estimate(launch)?;
    move_private_variables_inside(launch)?;
    let is_among_gangs =
        |op: Op<'e>| op.is(Acc::Reduction) && !objects::is_private_or_null(op.operand(0), launch.0);
    let reduces = launch.0.descendants().into_iter().any(is_among_gangs);
    let arguments = arguments(launch.0)?;
    let name = make_kernel(launch.0, &arguments, symbols);

    let b = Builder::at_end(launch.0.body().append_block(&[]));
    let call = b.call(&name, &arguments, None);
    if let Some(trip_count) = workload.trip_count {
        let estimates: Vec<_> = [trip_count].into_iter().chain(workload.cost).collect();
        call.set_operand_group(1, &estimates);
        call.set_attribute("op_bundle_sizes", b.i32_array(&[estimates.len() as i32]));
        call.set_attribute("op_bundle_tags", b.attribute("[\"workload\"]"));
    }
    b.op(Acc::Yield).build();
    launch.0.set_attribute(acc::OUTLINED, b.unit());
    if workload.is_uneven {
        launch.0.set_attribute(acc::UNEVEN, b.unit());
    }
    if reduces {
        launch.0.set_attribute(acc::REDUCES, b.unit());
    }
    Ok(())
}

/// Nests the launch's code in a second `acc.parallel`, which has the privatising clauses. The launch
/// keeps those of `firstprivate` too, as it must take their values.
fn move_private_variables_inside(launch: Directive<'_>) -> Result {
    let code = launch.0.body().blocks();
    let b = Builder::at_end(launch.0.body().append_block(&[]));
    let inner = Directive::build(&b, Acc::Parallel, 1);
    b.op(Llvm::Return).build();
    code.into_iter()
        .for_each(|block| block.move_to(inner.0.body()));

    let b = Builder::before(inner.0);
    let mut map = ValueMap::new();
    let mut moved = Vec::new();
    for group in Directive::PRIVATISING {
        for clause in launch.clauses(group)? {
            let copy = b.clone_op(clause.0, &mut map);
            inner.push(group, copy.result());
            match group {
                Group::FirstPrivate => copy.set_operand(0, clause.result()),
                _ => moved.push(clause),
            }
        }
    }
    inner.0.remap_inside(&map);
    launch.set_operands(Group::Private, &[]);
    launch.set_operands(Group::Reduction, &[]);
    moved.into_iter().for_each(Clause::erase_if_unused);
    Ok(())
}

/// The values that the launch's code needs from the host. Constants are repeated inside instead.
fn arguments<'e>(launch: Op<'e>) -> Result<Vec<Value<'e>>> {
    let is_repeated = |op: &Op<'e>| {
        op.is(Acc::Bounds)
            || op.is("builtin.unrealized_conversion_cast")
            || op.llvm().is_some_and(Llvm::is_constant)
    };
    loop {
        let captures = launch.captures();
        let repeated: Vec<Op<'e>> = captures
            .iter()
            .filter_map(|value| value.definition())
            .filter(is_repeated)
            .collect();
        if repeated.is_empty() {
            return match captures
                .iter()
                .find(|value| launch.editor().storage(value.ty()) != Some(value.ty()))
            {
                Some(value) => Err(Error::unsupported(
                    launch,
                    format!("using a '{}' from outside a compute construct", value.ty()),
                )),
                None => Ok(captures),
            };
        }
        let b = Builder::at_start(launch.body().entry_or_new());
        let mut map = ValueMap::new();
        for &op in &repeated {
            let copy = b.clone_op(op, &mut ValueMap::new());
            map.extend(op.results().into_iter().zip(copy.results()));
        }
        let copies: Vec<Op<'e>> = map.values().filter_map(|copy| copy.definition()).collect();
        // A copy's own operands are left for the next round, which puts theirs before it.
        launch
            .descendants()
            .into_iter()
            .filter(|op| !copies.contains(op))
            .for_each(|op| op.remap_operands(&map));
        repeated.into_iter().for_each(Op::erase_if_dead);
    }
}

/// Moves the launch's region into a new function, and returns its name.
fn make_kernel<'e>(launch: Op<'e>, arguments: &[Value<'e>], symbols: &mut Symbols<'e>) -> String {
    let editor = launch.editor();
    let host = launch
        .function()
        .expect("constructs outside functions were refused");
    let position = launch.position();
    let line = position.as_ref().map_or(0, |at| at.line);
    let name = symbols.free_name(&format!(
        "{}{}{line}",
        host.text("sym_name").unwrap_or_default(),
        acc::KERNEL_INFIX
    ));

    let types: Vec<Type<'e>> = arguments.iter().map(|argument| argument.ty()).collect();
    let kernel = symbols.add_function(&name, editor.signature(&types, None));
    kernel.set_location(editor.location(position.as_ref()));
    kernel.set_attribute("linkage", editor.attribute("#llvm.linkage<internal>"));
    kernel.set_attribute(acc::KERNEL, editor.unit());
    for name in INHERITED {
        if let Some(value) = host.attribute(name) {
            kernel.set_attribute(name, value);
        }
    }
    let expected = |(index, argument): (usize, &Value<'e>)| {
        let usual = argument.defined_by(Llvm::Expect)?.operand(1).constant()?;
        Some(editor.attribute(&format!("[{index}, {usual}]")))
    };
    let expected: Vec<_> = arguments.iter().enumerate().filter_map(expected).collect();
    if !expected.is_empty() {
        kernel.set_attribute(acc::EXPECTED, editor.list(&expected));
    }

    kernel.body().take_blocks(launch.body());
    let entry = kernel.body().entry_or_new();
    kernel.remap_inside(
        &arguments
            .iter()
            .map(|&argument| (argument, entry.add_argument(argument.ty())))
            .collect(),
    );
    // Debug scopes belong to the function that the code came from.
    for op in kernel.descendants() {
        match op.llvm().is_some_and(Llvm::is_debug_information) {
            true => op.erase(),
            false => op.set_location(editor.location(op.position().as_ref())),
        }
    }
    let holders = kernel.descendants().into_iter().chain([kernel]);
    for region in holders.flat_map(Op::regions) {
        region
            .blocks()
            .into_iter()
            .for_each(Block::relocate_arguments);
    }
    name
}
