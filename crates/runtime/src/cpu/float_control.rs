//! Rounding, flush-to-zero and trap settings, which a kernel inherits from its launcher.
#![allow(unsafe_code)]

/// A thread's floating-point control registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FloatControl(registers::Saved);

impl FloatControl {
    pub fn current() -> Self {
        Self(registers::read())
    }

    /// Gives the calling thread these settings.
    pub fn install(self) {
        if self != Self::current() {
            registers::write(self.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod registers {
    use std::arch::asm;

    /// `MXCSR` without its exception flags, and the x87 control word.
    pub type Saved = (u32, u16);

    pub fn read() -> Saved {
        const EXCEPTION_FLAGS: u32 = 0x3f;
        let (mut sse, mut x87): Saved = (0, 0);
        // SAFETY: both instructions store to locals of the right size.
        unsafe {
            asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87, options(nostack));
        }
        (sse & !EXCEPTION_FLAGS, x87)
    }

    pub fn write((sse, x87): Saved) {
        // SAFETY: the values come from `read`, and the runtime does no floating-point arithmetic.
        // Old x87 exceptions are cleared so that unmasking them does not trap.
        unsafe {
            asm!("ldmxcsr [{}]", "fnclex", "fldcw [{}]", in(reg) &sse, in(reg) &x87, options(nostack));
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod registers {
    use std::arch::asm;

    /// `FPCR`.
    pub type Saved = u64;

    pub fn read() -> Saved {
        let control;
        // SAFETY: reading the register has no effect.
        unsafe { asm!("mrs {}, fpcr", out(reg) control, options(nomem, nostack)) };
        control
    }

    pub fn write(control: Saved) {
        // SAFETY: the value comes from `read`, and the runtime does no floating-point arithmetic.
        unsafe { asm!("msr fpcr, {}", in(reg) control, options(nomem, nostack)) };
    }
}
