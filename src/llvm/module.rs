//! An LLVM module: where it comes from and what it becomes.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::fmt;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::{LLVMCodeGenFileType, LLVMTargetMachineEmitToMemoryBuffer};
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMDiagnosticSeverity};

use super::message::{c_string, take};
use super::target::{Machine, host_triple};
use super::{Error, Format, OptLevel, Options};

/// A verified LLVM module, in a context of its own. It displays as LLVM IR.
pub struct Module {
    context: LLVMContextRef,
    /// Null only while the module is being made.
    raw: LLVMModuleRef,
}

impl Module {
    /// Translates MLIR that has been lowered to the LLVM dialect.
    ///
    /// A module that has no data layout is given that of its target, by default the host.
    pub fn from_mlir(source: &mut melior::ir::Module) -> Result<Self, Error> {
        let context = source.context();
        // SAFETY: `source` keeps its context alive.
        let context = unsafe { context.to_ref() };
        melior::utility::register_all_llvm_translations(context);

        crate::ir::edit(source, super::give_data_layout)
            .map_err(|error| Error::Target(error.to_string()))?;

        let mut module = Self::unmade();
        // SAFETY: both handles are live, and the result belongs to `module.context`.
        module.raw = unsafe {
            let operation = source.as_operation().to_raw();
            mlir_sys::mlirTranslateModuleToLLVMIR(operation, module.context.cast()).cast()
        };
        if module.raw.is_null() {
            return Err(Error::Translation);
        }
        module.verified()
    }

    /// Reads LLVM IR, as text or bitcode. Messages call it `name`.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self, Error> {
        let mut module = Self::unmade();
        let mut message = null_mut();
        // SAFETY: the buffer copies `bytes`, and this form of the parser only borrows it.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                c_string(name).as_ptr(),
            );
            let failed =
                LLVMParseIRInContext2(module.context, buffer, &mut module.raw, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 {
                return Err(Error::Parse(take(message)));
            }
        }
        module.verified()
    }

    /// The target triple: the module's own, or else the host's.
    pub fn triple(&self) -> String {
        // SAFETY: the module owns the string, which is copied at once.
        match unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) } {
            triple if triple.is_empty() => host_triple(),
            triple => triple.to_string_lossy().into(),
        }
    }

    /// Optimises the module for its target, and returns it in `format`.
    pub fn emit(mut self, format: Format, options: &Options) -> Result<Vec<u8>, Error> {
        let machine = Machine::new(&self.triple(), options)?;
        self.adopt(&machine);

        // Without a handler, LLVM ends the process on an error such as bad inline assembly.
        let mut errors: Vec<String> = Vec::new();
        let handle = (&raw mut errors).cast();
        // SAFETY: `errors` outlives the context, which is dropped below.
        unsafe { LLVMContextSetDiagnosticHandler(self.context, Some(collect_error), handle) };
        let bytes = self
            .optimise(&machine, options.opt_level)
            .and_then(|()| self.write(&machine, format));
        drop(self);

        if errors.is_empty() {
            bytes
        } else {
            Err(Error::CodeGeneration(errors.join("\n")))
        }
    }

    fn unmade() -> Self {
        Self {
            // SAFETY: no preconditions.
            context: unsafe { LLVMContextCreate() },
            raw: null_mut(),
        }
    }

    fn verified(self) -> Result<Self, Error> {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let mut message = null_mut();
        // SAFETY: the module is live, and the message is ours.
        match unsafe {
            (
                LLVMVerifyModule(self.raw, action, &mut message),
                take(message),
            )
        } {
            (0, _) => Ok(self),
            (_, message) => Err(Error::Invalid(message)),
        }
    }

    /// Records the machine in the module, so that emitted IR compiles to the same code later.
    fn adopt(&mut self, machine: &Machine) {
        let attributes = [
            ("target-cpu", &machine.cpu),
            ("target-features", &machine.features),
        ];
        // SAFETY: the module is live, and LLVM copies each string.
        unsafe {
            LLVMSetTarget(self.raw, c_string(&self.triple()).as_ptr());
            LLVMSetDataLayout(self.raw, c_string(&machine.data_layout()).as_ptr());
            let mut function = LLVMGetFirstFunction(self.raw);
            while !function.is_null() {
                if LLVMIsDeclaration(function) == 0 && !has_attribute(function, "target-cpu") {
                    for (key, value) in attributes {
                        if !value.is_empty() && !has_attribute(function, key) {
                            let value = c_string(value);
                            let key = c_string(key);
                            LLVMAddTargetDependentFunctionAttr(
                                function,
                                key.as_ptr(),
                                value.as_ptr(),
                            );
                        }
                    }
                }
                function = LLVMGetNextFunction(function);
            }
        }
    }

    fn optimise(&mut self, machine: &Machine, level: OptLevel) -> Result<(), Error> {
        let (pipeline, vectorise) = match level {
            OptLevel::O0 => (c"default<O0>", false),
            OptLevel::O1 => (c"default<O1>", false),
            OptLevel::O2 => (c"default<O2>", true),
            OptLevel::O3 => (c"default<O3>", true),
        };
        // SAFETY: the handles are live, and the options and the error are freed once.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopVectorization(options, vectorise.into());
            LLVMPassBuilderOptionsSetSLPVectorization(options, vectorise.into());
            let error = LLVMRunPasses(self.raw, pipeline.as_ptr(), machine.raw, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into();
            LLVMDisposeErrorMessage(message);
            Err(Error::CodeGeneration(text))
        }
    }

    fn write(&mut self, machine: &Machine, format: Format) -> Result<Vec<u8>, Error> {
        let kind = match format {
            Format::Text => return Ok(self.to_string().into_bytes()),
            // SAFETY: the module is live, and the buffer is ours.
            Format::Bitcode => {
                return Ok(unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) });
            }
            Format::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Format::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (null_mut(), null_mut());
        // SAFETY: the handles are live. The buffer is made even on failure, and is ours.
        unsafe {
            let failed = LLVMTargetMachineEmitToMemoryBuffer(
                machine.raw,
                self.raw,
                kind,
                &mut message,
                &mut buffer,
            );
            match (failed, take_buffer(buffer)) {
                (0, bytes) => Ok(bytes),
                _ => Err(Error::CodeGeneration(take(message))),
            }
        }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the module is live, and the text is ours.
        let text = unsafe { take(LLVMPrintModuleToString(self.raw)) };
        writeln!(formatter, "{text}")
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and frees the module with itself.
        unsafe { LLVMContextDispose(self.context) }
    }
}

extern "C" fn collect_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the list that `emit` registered.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*errors.cast::<Vec<String>>()).push(take(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

/// # Safety
///
/// `function` is live.
unsafe fn has_attribute(function: LLVMValueRef, key: &str) -> bool {
    let (index, length) = (LLVMAttributeFunctionIndex, key.len() as u32);
    // SAFETY: the caller's promise.
    !unsafe { LLVMGetStringAttributeAtIndex(function, index, key.as_ptr().cast(), length) }
        .is_null()
}

/// Copies a buffer and frees it.
///
/// # Safety
///
/// The caller owns `buffer`.
unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the caller's promise.
    unsafe {
        let start = LLVMGetBufferStart(buffer).cast();
        let bytes = std::slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}
