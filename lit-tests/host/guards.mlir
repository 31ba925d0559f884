// The shape of an `if` clause's code.
// RUN: acc-opt --acc-to-llvm %s | FileCheck %s

llvm.func @use(!llvm.ptr)

// CHECK-LABEL: @call_has_a_block_of_its_own
// CHECK: llvm.cond_br %arg0, ^[[THEN:bb[0-9]+]], ^[[AFTER:bb[0-9]+]]
// CHECK-NEXT: ^[[THEN]]:
// CHECK: llvm.call @__tgt_acc_wait
// CHECK-NEXT: llvm.br ^[[AFTER]]
// CHECK-NEXT: ^[[AFTER]]:
// CHECK-NEXT: llvm.return
llvm.func @call_has_a_block_of_its_own(%condition: i1) {
  acc.wait if(%condition)
  llvm.return
}

// CHECK-LABEL: @addresses_meet_in_a_block_argument
// CHECK: llvm.cond_br %arg0
// CHECK: %[[DEVICE:[0-9]+]] = llvm.call @__tgt_acc_get_deviceptr
// CHECK-NEXT: llvm.br ^[[JOIN:bb[0-9]+]](%[[DEVICE]] : !llvm.ptr)
// CHECK: ^[[JOIN]](%[[ADDRESS:[0-9]+]]: !llvm.ptr):
// CHECK: llvm.call @use(%[[ADDRESS]])
llvm.func @addresses_meet_in_a_block_argument(%condition: i1, %a: !llvm.ptr) {
  %use = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
  acc.host_data if(%condition) dataOperands(%use : !llvm.ptr) {
    llvm.call @use(%use) : (!llvm.ptr) -> ()
    acc.terminator
  }
  llvm.return
}
