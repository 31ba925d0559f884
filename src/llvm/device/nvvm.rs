//! The second route to PTX: NVIDIA's libNVVM links libdevice, optimises and generates code.

mod program;

use std::fs;

use super::{Device, Family, Result, installation, library};
use crate::llvm::ir::Editor;
use crate::llvm::target::Machine;
use crate::llvm::{Error, Format, Module, OptLevel};

/// For older architectures, libNVVM reads with LLVM 7, which has no opaque pointers.
const FIRST_ARCHITECTURE: u32 = 100;

/// All are hints. `memory` is older, but its bits have moved.
const NEWER_ATTRIBUTES: [&str; 5] = [
    "captures",
    "dead_on_return",
    "memory",
    "nocreateundeforpoison",
    "sanitize_alloc_token",
];

pub fn check_architecture(device: &Device) -> Result {
    if device.family == Family::Nvidia && device.number() >= FIRST_ARCHITECTURE {
        return Ok(());
    }
    Err(Error::Target(format!(
        "libNVVM reads this IR only for sm_{FIRST_ARCHITECTURE} and later, not for {}",
        device.architecture
    )))
}

pub fn compile(
    mut module: Module,
    machine: &Machine,
    device: &Device,
    level: OptLevel,
) -> Result<Vec<u8>> {
    let purpose = "to compile with libNVVM";
    let path = installation::LIBNVVM
        .find(device, purpose)
        .or_else(|error| {
            installation::UNVERSIONED_LIBNVVM
                .find(device, purpose)
                .map_err(|_| error)
        })?;
    let mut libdevice = None;
    if !module.inspect(|ir| library::declared(ir, "__nv_").is_empty()) {
        let path = installation::LIBDEVICE.find(device, purpose)?;
        let unreadable = |error| Error::Library(format!("cannot read {}: {error}", path.display()));
        libdevice = Some(fs::read(&path).map_err(unreadable)?);
    }
    module.edit(adapt)?;

    let (fast, precise) = (u8::from(device.fast_math), u8::from(!device.fast_math));
    let options = [
        format!("-arch={}", device.architecture.replace("sm_", "compute_")),
        format!("-opt={}", if level == OptLevel::O0 { 0 } else { 3 }),
        format!("-ftz={fast}"),
        format!("-prec-div={precise}"),
        format!("-prec-sqrt={precise}"),
        // It would otherwise fuse operations that the IR does not allow it to.
        format!("-fma={fast}"),
    ];
    let bitcode = module.write(machine, Format::Bitcode)?;
    let ptx = program::compile(&path, &bitcode, libdevice.as_deref(), &options)?;
    check_resolved(&String::from_utf8_lossy(&ptx))?;
    Ok(ptx)
}

/// Turns the IR into what libNVVM's reader, that of LLVM 20, understands.
fn adapt(ir: &Editor) -> Result {
    if ir.named_metadata("nvvmir.version").is_empty() {
        ir.add_named_metadata("nvvmir.version", &[2, 0]);
    }
    if let Some(barrier) = ir.function("llvm.nvvm.barrier.cta.sync.aligned.all") {
        for call in barrier.call_sites() {
            let (name, arguments) = match call.arguments()[..] {
                [number] if number.integer() != Some(0) => ("llvm.nvvm.barrier.n", vec![number]),
                _ => ("llvm.nvvm.barrier0", Vec::new()),
            };
            let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            ir.before(*call).call(
                super::declare(ir, *call, name, ir.void(), &parameters)?,
                &arguments,
            );
            ir.erase(*call);
        }
        ir.erase_if_unused(*barrier);
    }
    for value in ir
        .functions()
        .into_iter()
        .map(|function| *function)
        .chain(ir.instructions())
    {
        value.remove_attributes(&NEWER_ATTRIBUTES);
        // A marker had a size then.
        if super::is_lifetime_marker(value) {
            ir.erase(value);
        }
    }
    library::declared(ir, "llvm.lifetime.")
        .into_iter()
        .for_each(|marker| ir.erase_if_unused(*marker));
    Ok(())
}

/// libNVVM takes an intrinsic that it does not know for an external function, and reports success.
fn check_resolved(ptx: &str) -> Result {
    let declarations = ptx.lines().filter(|line| line.starts_with(".extern .func"));
    let mut names = declarations.flat_map(|line| line.split([' ', '(', ')']));
    match names.find(|name| name.starts_with("llvm.") || name.starts_with("__nv_")) {
        Some(name) => Err(Error::device(format!("libNVVM does not know '{name}'"))),
        None => Ok(()),
    }
}
