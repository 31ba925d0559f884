//! The second route to PTX: NVIDIA's libNVVM links libdevice, optimises and generates code.

mod downgrade;
mod program;

use std::fs;

use super::{Device, Result, installation, library};
use crate::llvm::target::Machine;
use crate::llvm::{Error, Format, Module, OptLevel};
use crate::target::{Code, LIBDEVICE};

/// For older architectures, libNVVM reads with LLVM 7, which has no opaque pointers.
const FIRST_ARCHITECTURE: u32 = 100;

pub fn check_architecture(device: &Device) -> Result {
    if device.family.code == Code::Ptx && device.number >= FIRST_ARCHITECTURE {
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
    let path = installation::find(&installation::LIBNVVM, device, purpose).or_else(|error| {
        installation::find(&installation::UNVERSIONED_LIBNVVM, device, purpose).map_err(|_| error)
    })?;
    let mut libdevice = None;
    if !module.inspect(|ir| library::declared(ir, "__nv_").is_empty()) {
        let path = installation::find(&LIBDEVICE, device, purpose)?;
        let unreadable = |error| Error::Library(format!("cannot read {}: {error}", path.display()));
        libdevice = Some(fs::read(&path).map_err(unreadable)?);
    }
    module.edit(downgrade::run)?;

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

/// libNVVM takes an intrinsic that it does not know for an external function, and reports success.
fn check_resolved(ptx: &str) -> Result {
    let declarations = ptx.lines().filter(|line| line.starts_with(".extern .func"));
    let mut names = declarations.flat_map(|line| line.split([' ', '(', ')']));
    match names.find(|name| name.starts_with("llvm.") || name.starts_with("__nv_")) {
        Some(name) => Err(Error::device(format!("libNVVM does not know '{name}'"))),
        None => Ok(()),
    }
}
