//! The routines that do what data clauses do, in their C and Fortran forms.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use acclower_abi::map::{ATTACH, DELETE, DETACH, FROM, TO};
use acclower_abi::queue::SYNC;

use super::descriptor::Descriptor;
use super::routines;
use super::variable::{Variable, bytes_at, slot_for};
use crate::context::selection;
use crate::data::Counter;
use crate::device::Queue;
use crate::error::Result;
use crate::process::guard;
use crate::slot::{Extent, POINTER_BYTES};

#[derive(Clone, Copy)]
enum Action {
    Enter(i64),
    Exit(i64),
    Update(i64),
}

impl Action {
    /// Does this to `variable`, and returns the address that it then has on the device.
    fn apply(self, routine: &str, variable: Variable, queue: i64) -> *mut c_void {
        self.apply_within(None, routine, variable, queue)
    }

    /// Like [`Action::apply`], for the target of the pointer that heads `record`.
    fn apply_within(
        self,
        record: Option<(usize, usize)>,
        routine: &str,
        variable: Variable,
        queue: i64,
    ) -> *mut c_void {
        guard(&routine, || {
            let (context, queue) = (selection::current()?, selection::queue(queue)?);
            let Some(mut data) = context.data(queue, &routine)? else {
                return Ok(variable.0 as *mut c_void);
            };
            let (Self::Enter(flags) | Self::Exit(flags) | Self::Update(flags)) = self;
            let mut slots = [slot_for(variable, flags)?];
            slots[0].record = record.map(|(start, bytes)| start..start + bytes);
            match self {
                Self::Enter(_) => data.enter(&slots, Counter::Dynamic)?,
                Self::Exit(_) => {
                    data = data.after_last_uses(&slots)?;
                    data.exit(&slots, Counter::Dynamic)?;
                }
                Self::Update(_) => data.update(&slots)?,
            }
            Ok(data
                .device_address(&slots[0])
                .map_or(null_mut(), |at| at as *mut c_void))
        })
    }
}

/// Defines a routine's Fortran forms, whose symbols `openacc.f90` names.
macro_rules! fortran_forms {
    ($name:ident($($queue:ident)?) $(-> $result:ty)?, |$variable:ident| $body:expr) => {
        fortran_forms!(@one $name, "_whole", (data $(, $queue: c_int)?) $(-> $result)?,
            $variable = data.whole() => $body);
        fortran_forms!(@one $name, "_bytes4", (data, bytes: i32 $(, $queue: c_int)?) $(-> $result)?,
            $variable = data.first_bytes(bytes.into()) => $body);
        fortran_forms!(@one $name, "_bytes8", (data, bytes: i64 $(, $queue: c_int)?) $(-> $result)?,
            $variable = data.first_bytes(bytes) => $body);
    };
    (@one $name:ident, $form:literal, ($data:ident $(, $parameter:ident: $type:ty)*)
        $(-> $result:ty)?, $variable:ident = $read:expr => $body:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("__acclower_fortran_", stringify!($name), $form))]
            extern "C" fn form($data: Descriptor $(, $parameter: $type)*) $(-> $result)? {
                let $variable = $read;
                $body
            }
        };
    };
}

/// Defines a routine and its `_async` twin, for C and for Fortran.
macro_rules! data_routines {
    ($($(#[$doc:meta])* $c:ident $(-> $result:ty)?, $c_async:ident,
        $fortran:ident, $fortran_async:ident = $action:expr;)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c(data: *mut c_void, bytes: usize) $(-> $result)? {
            let _address = $action.apply(stringify!($c), bytes_at(data, bytes), SYNC);
            $(_address as $result)?
        }

        #[doc = concat!("[`", stringify!($c), "`] on a queue.")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c_async(data: *mut c_void, bytes: usize, queue: c_int) {
            $action.apply(stringify!($c_async), bytes_at(data, bytes), queue.into());
        }

        fortran_forms!($fortran(), |variable| {
            $action.apply(stringify!($c), variable, SYNC);
        });
        fortran_forms!($fortran_async(queue), |variable| {
            $action.apply(stringify!($c_async), variable, queue.into());
        });
    )*};
}

data_routines! {
    /// `enter data copyin`. Returns the device address.
    acc_copyin -> *mut c_void, acc_copyin_async, copyin, copyin_async = Action::Enter(TO);
    /// `enter data create`. Returns the device address.
    acc_create -> *mut c_void, acc_create_async, create, create_async = Action::Enter(0);
    /// `exit data copyout`.
    acc_copyout, acc_copyout_async, copyout, copyout_async = Action::Exit(FROM);
    /// `exit data copyout finalize`.
    acc_copyout_finalize, acc_copyout_finalize_async,
        copyout_finalize, copyout_finalize_async = Action::Exit(FROM | DELETE);
    /// `exit data delete`.
    acc_delete, acc_delete_async, delete, delete_async = Action::Exit(0);
    /// `exit data delete finalize`.
    acc_delete_finalize, acc_delete_finalize_async,
        delete_finalize, delete_finalize_async = Action::Exit(DELETE);
    /// `update device`.
    acc_update_device, acc_update_device_async,
        update_device, update_device_async = Action::Update(TO);
    /// `update self`.
    acc_update_self, acc_update_self_async, update_self, update_self_async = Action::Update(FROM);
}

macro_rules! old_names {
    ($($old:ident = $new:ident;)*) => {$(
        #[doc = concat!("An old name of [`", stringify!($new), "`].")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $old(data: *mut c_void, bytes: usize) -> *mut c_void {
            // SAFETY: the contract is the same.
            unsafe { $new(data, bytes) }
        }
    )*};
}

old_names! {
    acc_pcopyin = acc_copyin;
    acc_present_or_copyin = acc_copyin;
    acc_pcreate = acc_create;
    acc_present_or_create = acc_create;
}

fn is_present(variable: Variable) -> Result<c_int> {
    let Some(data) = selection::current()?.data(Queue::Sync, &"acc_is_present")? else {
        return Ok(1);
    };
    let slot = slot_for(variable, 0)?;
    // With no bytes, the question is about the address.
    let present = data.is_present(&slot) && data.device_address(&slot).is_some();
    Ok(present.into())
}

routines! {
    /// Whether all of the bytes are on the device.
    fn acc_is_present(data: *mut c_void, bytes: usize) -> c_int { is_present(bytes_at(data, bytes)) }
}
fortran_forms!(is_present() -> c_int, |variable| guard(&"acc_is_present", || is_present(variable)));

/// Attaches or detaches a C pointer.
unsafe fn on_pointer(action: Action, routine: &str, pointer: *mut *mut c_void, queue: i64) {
    if !pointer.is_null() {
        // SAFETY: the module's contract.
        let target = unsafe { pointer.read_unaligned() } as usize;
        let record = Some((pointer as usize, POINTER_BYTES));
        action.apply_within(record, routine, (target, Extent::unknown(target)), queue);
    }
}

/// Defines a routine on pointers and its `_async` twin, for C and for Fortran.
macro_rules! pointer_routines {
    ($($(#[$doc:meta])* $c:ident, $c_async:ident, $fortran:literal = $action:expr;)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c(pointer: *mut *mut c_void) {
            // SAFETY: the module's contract.
            unsafe { on_pointer($action, stringify!($c), pointer, SYNC) }
        }

        #[doc = concat!("[`", stringify!($c), "`] on a queue.")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $c_async(pointer: *mut *mut c_void, queue: c_int) {
            // SAFETY: the module's contract.
            unsafe { on_pointer($action, stringify!($c_async), pointer, queue.into()) }
        }

        const _: () = {
            #[unsafe(export_name = concat!("__acclower_fortran_", $fortran))]
            extern "C" fn now(pointer: Descriptor) {
                $action.apply_within(Some(pointer.record()), stringify!($c), pointer.whole(), SYNC);
            }

            #[unsafe(export_name = concat!("__acclower_fortran_", $fortran, "_async"))]
            extern "C" fn queued(pointer: Descriptor, queue: c_int) {
                let (record, target) = (Some(pointer.record()), pointer.whole());
                $action.apply_within(record, stringify!($c_async), target, queue.into());
            }
        };
    )*};
}

pointer_routines! {
    /// `enter data attach`.
    acc_attach, acc_attach_async, "attach" = Action::Enter(ATTACH);
    /// `exit data detach`.
    acc_detach, acc_detach_async, "detach" = Action::Exit(DETACH);
    /// `exit data detach finalize`.
    acc_detach_finalize, acc_detach_finalize_async,
        "detach_finalize" = Action::Exit(DETACH | DELETE);
}
