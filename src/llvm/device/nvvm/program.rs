//! libNVVM's C API, loaded when it is first needed.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;

use crate::llvm::Error;
use crate::llvm::message::c_string;

type Program = *mut c_void;
type Manage = unsafe extern "C" fn(*mut Program) -> c_int;
type Add = unsafe extern "C" fn(Program, *const u8, usize, *const c_char) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const *const c_char) -> c_int;
type Measure = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Fetch = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// Compiles `module`, and what it needs of `libdevice`, to PTX with the libNVVM at `path`.
pub fn compile(
    path: &Path,
    module: &[u8],
    libdevice: Option<&[u8]>,
    options: &[String],
) -> Result<Vec<u8>, Error> {
    // SAFETY: the file is libNVVM. It stays loaded, since it has registered code to run at exit.
    let result = unsafe {
        Library::new(path)
            .and_then(|library| run(&ManuallyDrop::new(library), module, libdevice, options))
    };
    result
        .map_err(|error| Error::Library(format!("cannot load libNVVM: {error}")))?
        .map_err(|log| Error::CodeGeneration(format!("libNVVM: {log}")))
}

/// The PTX, or else libNVVM's log.
///
/// # Safety
///
/// `library` is libNVVM.
unsafe fn run(
    library: &Library,
    module: &[u8],
    libdevice: Option<&[u8]>,
    options: &[String],
) -> Result<Result<Vec<u8>, String>, libloading::Error> {
    let options: Vec<_> = options.iter().map(|option| c_string(option)).collect();
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the types are those of `nvvm.h`, and each buffer has the size that libNVVM asks for.
    unsafe {
        let create = library.get::<Manage>(b"nvvmCreateProgram")?;
        let destroy = library.get::<Manage>(b"nvvmDestroyProgram")?;
        let add = library.get::<Add>(b"nvvmAddModuleToProgram")?;
        let add_needed = library.get::<Add>(b"nvvmLazyAddModuleToProgram")?;
        let compile = library.get::<Compile>(b"nvvmCompileProgram")?;
        let ptx = (
            library.get::<Measure>(b"nvvmGetCompiledResultSize")?,
            library.get::<Fetch>(b"nvvmGetCompiledResult")?,
        );
        let log = (
            library.get::<Measure>(b"nvvmGetProgramLogSize")?,
            library.get::<Fetch>(b"nvvmGetProgramLog")?,
        );

        let mut program = null_mut();
        let compiled = create(&mut program) == 0
            && add(program, module.as_ptr(), module.len(), c"module".as_ptr()) == 0
            && libdevice.is_none_or(|bytes| {
                add_needed(program, bytes.as_ptr(), bytes.len(), c"libdevice".as_ptr()) == 0
            })
            && compile(program, options.len() as c_int, options.as_ptr()) == 0;

        let (measure, fetch) = if compiled { ptx } else { log };
        let mut size = 0;
        let measured = measure(program, &mut size) == 0;
        let mut text = vec![0; size];
        let fetched = measured && fetch(program, text.as_mut_ptr()) == 0;
        destroy(&mut program);
        text.retain(|&byte| byte != 0);
        Ok(if compiled && fetched {
            Ok(text)
        } else {
            Err(String::from_utf8_lossy(&text).trim().into())
        })
    }
}
