// Clauses under device_type apply by precedence: the named type, then `*`, then the unqualified.

// The device is chosen at run time, unless the pass is told which it is.
// RUN: %record %s | grep -v ^slot | FileCheck %s --check-prefix=CURRENT
// RUN: %record %s --acc-to-llvm=device-type=host | grep -v ^slot | FileCheck %s --check-prefix=HOST
// RUN: %record %s --acc-to-llvm=device-type=nvidia | grep -v ^slot | FileCheck %s --check-prefix=NVIDIA
// RUN: acc-opt --acc-to-llvm=device-type=multicore %s | not grep acc_get_device_type
// RUN: %fails acc-opt --acc-to-llvm=device-type=abacus %s | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: abacus

func.func private @watch(i64) -> !llvm.ptr
func.func private @pretend_device_type(i32)
func.func private @mark(i32)

func.func @directives(%a: !llvm.ptr, %type: i32) {
  %q1 = arith.constant 1 : i32
  %q2 = arith.constant 2 : i32
  %q3 = arith.constant 3 : i32
  %q4 = arith.constant 4 : i32
  func.call @pretend_device_type(%type) : (i32) -> ()
  func.call @mark(%type) : (i32) -> ()

  %to = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
  acc.update
    async(%q1 : i32, %q2 : i32 [#acc.device_type<star>], %q3 : i32 [#acc.device_type<host>])
    wait({%q1 : i32}, {%q4 : i32} [#acc.device_type<multicore>])
    dataOperands(%to : !llvm.ptr)

  %in = acc.present varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
  // MLIR's parser drops a bare async from a mixed list, so it is written as an attribute.
  acc.data async(%q4 : i32 [#acc.device_type<nvidia>])
      wait([#acc.device_type<host>], {%q2 : i32} [#acc.device_type<radeon>])
      dataOperands(%in : !llvm.ptr) {
    acc.terminator
  } attributes {asyncOnly = [#acc.device_type<multicore>]}
  return
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %host = arith.constant 2 : i32
  %multicore = arith.constant 11 : i32
  %discrete = arith.constant 12 : i32
  %bytes = arith.constant 4 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // CURRENT: mark 2
  // CURRENT-NEXT: wait {{.*}} queues=[1] async=3
  // CURRENT-NEXT: data_update {{.*}} async=3 slots
  // CURRENT-NEXT: wait {{.*}} queues=null async=-1
  // CURRENT-NEXT: data_begin {{.*}} async=-1 slots
  // CURRENT-NEXT: data_end {{.*}} async=-1 slots
  func.call @directives(%a, %host) : (!llvm.ptr, i32) -> ()

  // CURRENT-NEXT: mark 11
  // CURRENT-NEXT: wait {{.*}} queues=[4] async=2
  // CURRENT-NEXT: data_update {{.*}} async=2 slots
  // CURRENT-NEXT: data_begin {{.*}} async=-4 slots
  // CURRENT-NEXT: data_end {{.*}} async=-4 slots
  func.call @directives(%a, %multicore) : (!llvm.ptr, i32) -> ()

  // CURRENT-NEXT: mark 12
  // CURRENT-NEXT: wait {{.*}} queues=[1] async=2
  // CURRENT-NEXT: data_update {{.*}} async=2 slots
  // CURRENT-NEXT: data_begin {{.*}} async=-1 slots
  // CURRENT-NEXT: data_end {{.*}} async=-1 slots

  // HOST: mark 12
  // HOST-NEXT: wait {{.*}} queues=[1] async=3
  // HOST-NEXT: data_update {{.*}} async=3 slots
  // HOST-NEXT: wait {{.*}} queues=null async=-1
  // HOST-NEXT: data_begin {{.*}} async=-1 slots
  // HOST-NEXT: data_end {{.*}} async=-1 slots

  // NVIDIA: mark 12
  // NVIDIA-NEXT: wait {{.*}} queues=[1] async=2
  // NVIDIA-NEXT: data_update {{.*}} async=2 slots
  // NVIDIA-NEXT: data_begin {{.*}} async=4 slots
  // NVIDIA-NEXT: data_end {{.*}} async=4 slots
  func.call @directives(%a, %discrete) : (!llvm.ptr, i32) -> ()
  return %zero : i32
}
