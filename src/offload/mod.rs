//! GPU code. The kernels of a module, with all that they reach, are copied into a device module for
//! each architecture and lowered to SIMT code. The result is embedded in the host's module, whose
//! constructor registers it with the runtime.
//!
//! What calls a routine of another file cannot be finished yet. It is embedded as a *unit* of
//! bitcode, as are the routines that other files may call, for [`link_device_code`].

mod calls;
mod extract;
mod register;
mod units;
mod wrapper;

pub(crate) use calls::REFUSAL;
pub use units::link_device_code;

use crate::acc::{self, Routines};
use crate::emit::stable_hash;
use crate::ir::{Builder, Llvm, Op, Symbols};
use crate::llvm::{self, Device, Image};
use crate::{Config, Error, Result};
use extract::Extractor;
use register::Registration;

const SUPPORT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/support.bc"));

/// Adds code for each of the configuration's GPUs to `module`, whose kernels are outlined.
pub fn run(module: Op<'_>, config: &Config) -> Result {
    let (symbols, routines) = (Symbols::new(module), Routines::of(module));
    let mut roots = module.children();
    roots.retain(|&op| {
        let is_routine = op.is(Llvm::Func)
            && op
                .text("sym_name")
                .is_some_and(|name| routines.contains(&name));
        op.has(acc::KERNEL) || is_routine && op.body().entry().is_some() && config.gpus.embeds_units
    });
    if roots.is_empty() || config.gpus.architectures.is_empty() {
        return Ok(());
    }
    let id = identity(module, &roots);

    let mut registration = Registration::default();
    for device in config.gpus.devices() {
        let b = Builder::at_end(module.body().entry_or_new());
        let device_module = b.op("builtin.module").regions(1).build();
        device_module.set_attribute("llvm.target_triple", b.string(device.triple()));
        let extractor = Extractor::new(
            module,
            &symbols,
            &routines,
            device_module,
            &device,
            &id,
            config,
        );
        let extracted = extractor.run(&roots)?;
        let at = |error: llvm::Error| error.after("offloading").in_lowering(roots[0].position());
        let code = compile(device_module, &device, config).map_err(at)?;
        device_module.erase();

        let mut needs_link = false;
        if !extracted.kernels.is_empty() {
            match code
                .clone()
                .into_image(&device, config.gpus.embeds_units)
                .map_err(at)?
            {
                Some(image) => registration.images.push(keep(image, &id, config)?),
                None => needs_link = true,
            }
        }
        if needs_link || !extracted.exports.is_empty() {
            let unit = units::frame(code, &device, &id, needs_link, &extracted.exports);
            registration.units.push(unit);
        }
        registration.kernels = extracted.kernels;
        registration.globals.extend(extracted.globals);
    }
    registration.add_to(module, config)
}

/// What sets the names of a module's kernels and private globals apart from those of every other,
/// even one that was built from the same source.
fn identity(module: Op<'_>, roots: &[Op<'_>]) -> String {
    let mut content = module.printed();
    // A kernel's messages give its position.
    for root in roots {
        content.extend(format!("{:?}", root.position()).bytes());
    }
    format!("{:016x}", stable_hash(&content))
}

/// Translates a device module, and gives it what it calls of the support libraries.
fn compile(
    device_module: Op<'_>,
    device: &Device,
    config: &Config,
) -> Result<llvm::Module, llvm::Error> {
    if !device_module.verify() {
        return Err(llvm::Error::Internal("offloading left invalid MLIR".into()));
    }
    let mut code = llvm::Module::from_operation(device_module)?;
    let own = [SUPPORT, device.offload().support];
    let libraries: Vec<_> = config.gpus.libraries.iter().copied().chain(own).collect();
    code.link_support(device, &libraries)?;
    Ok(code)
}

/// Saves the files that the configuration asks for.
fn keep(image: Image, id: &str, config: &Config) -> Result<Image> {
    if let Some(folder) = &config.gpus.temporaries {
        let suffix = image.device.family.code.suffix();
        for (suffix, bytes) in [("ll", image.ir.as_bytes()), (suffix, &image.code)] {
            let path = folder.join(format!("{id}.{}.{suffix}", image.device.architecture()));
            std::fs::create_dir_all(folder)
                .and_then(|()| std::fs::write(&path, bytes))
                .map_err(|cause| Error::unwritable(&path, &cause))?;
        }
    }
    Ok(image)
}
