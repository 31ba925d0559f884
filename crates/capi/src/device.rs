//! `AccLowerDeviceModule`, and the transformations of one.

use std::ffi::{OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use acclower::llvm::{Device, Module, Printf};
use mlir_sys::{MlirModule, MlirStringRef};

use crate::config::{Config, Handle};
use crate::diagnostics::{Failure, Status};
use crate::lowering::{Output, with_module};
use crate::strings::{Write, bytes, string_ref};

/// The options of a configuration that only device modules read.
#[derive(Default)]
pub struct DeviceOptions {
    named: Option<Device>,
    cuda_path: Option<PathBuf>,
    rocm_path: Option<PathBuf>,
    fast_math: bool,
    libnvvm: bool,
    openmp_printf: bool,
}

/// `AccLowerDeviceModule`.
#[repr(C)]
#[derive(Clone, Copy)]
struct DeviceModule(*mut Module);

impl DeviceOptions {
    /// Nothing if `name` is not one of these options.
    pub fn set(&mut self, name: &str, value: &[u8]) -> Option<Result<(), Failure>> {
        let (text, path) = (
            String::from_utf8_lossy(value),
            Some(OsStr::from_bytes(value).into()),
        );
        let switch = || {
            text.parse()
                .map_err(|_| Failure::invalid(format!("'{name}={text}': expected true or false")))
        };
        Some(match name {
            "offload-arch" => Device::new(&text)
                .map(|device| self.named = Some(device))
                .map_err(Failure::invalid),
            "cuda-path" => {
                self.cuda_path = path;
                Ok(())
            }
            "rocm-path" => {
                self.rocm_path = path;
                Ok(())
            }
            "fast-math" => switch().map(|on| self.fast_math = on),
            "libnvvm" => switch().map(|on| self.libnvvm = on),
            "openmp-printf" => switch().map(|on| self.openmp_printf = on),
            _ => return None,
        })
    }

    fn configure(&self, mut device: Device) -> Device {
        device.cuda_path.clone_from(&self.cuda_path);
        device.rocm_path.clone_from(&self.rocm_path);
        device.fast_math = self.fast_math;
        device.libnvvm = self.libnvvm;
        device
    }

    /// Hands a new module to the caller.
    unsafe fn deliver(&self, mut module: Module, result: *mut DeviceModule) -> Result<(), Failure> {
        if result.is_null() {
            return Err(Failure::invalid("the place for the result is null"));
        }
        if let Some(device) = &self.named {
            module.set_device(&self.configure(device.clone()))?;
        }
        unsafe { result.write(DeviceModule(Box::into_raw(Box::new(module)))) };
        Ok(())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerDeviceModuleParse(
    config: Handle,
    input: MlirStringRef,
    name: MlirStringRef,
    result: *mut DeviceModule,
) -> Status {
    let config = unsafe { &*config.0 };
    config.reporter.run(|| unsafe {
        let input = acclower_nesting::without_byte_order_mark(bytes(input));
        config
            .device
            .deliver(Module::parse(input, &text(name))?, result)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerDeviceModuleTranslate(
    config: Handle,
    module: MlirModule,
    result: *mut DeviceModule,
) -> Status {
    unsafe {
        with_module(config, module, |config, module| {
            config.device.deliver(Module::from_mlir(module)?, result)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerDeviceModuleDestroy(module: DeviceModule) {
    if !module.0.is_null() {
        drop(unsafe { Box::from_raw(module.0) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerInlineKernels(
    config: Handle,
    module: DeviceModule,
    only: MlirStringRef,
) -> Status {
    unsafe {
        let only = Some(text(only)).filter(|name| !name.is_empty());
        module.run(config, |_, module| {
            Ok(module.inline_kernels(only.as_deref())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerAdaptOpenCLTypes(config: Handle, module: DeviceModule) -> Status {
    unsafe { module.run(config, |_, module| Ok(module.adapt_opencl_types()?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerGetAdaptedOpenCLType(
    config: Handle,
    module: DeviceModule,
    function: MlirStringRef,
    argument: usize,
    write: Option<Write>,
    user_data: *mut c_void,
) -> Status {
    unsafe {
        module.run(config, |_, module| {
            let write = write.ok_or_else(|| Failure::invalid("the output callback is null"))?;
            if let Some(ty) = module.adapted_opencl_type(&text(function), argument)? {
                write(string_ref(ty.as_bytes()), user_data);
            }
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerLowerPrintf(config: Handle, module: DeviceModule) -> Status {
    unsafe {
        module.run(config, |config, module| {
            let form = if config.device.openmp_printf {
                Printf::OpenMp
            } else {
                Printf::Native
            };
            Ok(module.lower_printf(form)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerLinkDeviceLibrary(
    config: Handle,
    module: DeviceModule,
    linked: Option<Write>,
    user_data: *mut c_void,
) -> Status {
    unsafe {
        module.run(config, |config, module| {
            let device = match config.device.named.clone() {
                None => module.implied_device(&config.code)?,
                named => named,
            };
            let device = device.ok_or_else(|| {
                Failure::invalid("the module is not for a GPU, and 'offload-arch' is not set")
            })?;
            for name in module.link_device_library(&config.device.configure(device))? {
                linked.inspect(|linked| linked(string_ref(name.as_bytes()), user_data));
            }
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acclowerDeviceModuleEmit(
    config: Handle,
    module: DeviceModule,
    format: c_int,
    write: Option<Write>,
    user_data: *mut c_void,
) -> Status {
    unsafe {
        module.run(config, |config, module| {
            let output = Output::new(format, write, user_data)?;
            let format = output
                .format
                .ok_or_else(|| Failure::invalid("a device module cannot be written as MLIR"))?;
            output.write(&module.clone().emit(format, &config.code)?);
            Ok(())
        })
    }
}

impl DeviceModule {
    unsafe fn run(
        self,
        config: Handle,
        body: impl FnOnce(&Config, &mut Module) -> Result<(), Failure>,
    ) -> Status {
        let config = unsafe { &*config.0 };
        config.reporter.run(|| match unsafe { self.0.as_mut() } {
            Some(module) => body(config, module),
            None => Err(Failure::invalid("the module is null")),
        })
    }
}

unsafe fn text(string: MlirStringRef) -> String {
    String::from_utf8_lossy(unsafe { bytes(string) }).into()
}
