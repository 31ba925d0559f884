// Each form of declare in the core form.
// RUN: acc-opt --acc-to-llvm %s | grep -E 'llvm.func .*\{$|llvm.call|global_ctors' | FileCheck %s

llvm.mlir.global internal @table(dense<1> : tensor<4xi32>) {acc.declare = #acc.declare<dataClause = acc_copyin>} : !llvm.array<4 x i32>

// CHECK: llvm.func internal @acc.table_constructor
// CHECK-NEXT: @__tgt_acc_declare(
// CHECK-NEXT: global_ctors ctors = [@acc.table_constructor]
acc.global_ctor @table_constructor {
  %table = llvm.mlir.addressof @table {acc.declare = #acc.declare<dataClause = acc_copyin>} : !llvm.ptr
  %in = acc.copyin varPtr(%table : !llvm.ptr) varType(!llvm.array<4 x i32>) -> !llvm.ptr
  acc.declare_enter dataOperands(%in : !llvm.ptr)
  acc.terminator
}

// CHECK-NEXT: llvm.func @procedure
// CHECK-NEXT: @__tgt_acc_data_begin(
// CHECK-NEXT: @__tgt_acc_data_end(
llvm.func @procedure(%a: !llvm.ptr) {
  %made = acc.create varPtr(%a : !llvm.ptr) varType(f64) -> !llvm.ptr
  %token = acc.declare_enter dataOperands(%made : !llvm.ptr)
  acc.declare_exit token(%token) dataOperands(%made : !llvm.ptr)
  acc.delete accPtr(%made : !llvm.ptr) {dataClause = #acc<data_clause acc_create>}
  llvm.return
}

// CHECK-NEXT: llvm.func @allocatable
// CHECK-NEXT: @__tgt_acc_mirror_alloc(
// CHECK-NEXT: @__tgt_acc_mirror_dealloc(
llvm.func @allocatable(%pointer: !llvm.ptr, %a: !llvm.ptr) {
  %made = acc.create varPtr(%a : !llvm.ptr) varType(f64) varPtrPtr(%pointer : !llvm.ptr) -> !llvm.ptr
  acc.declare_enter dataOperands(%made : !llvm.ptr)
  %found = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f64) varPtrPtr(%pointer : !llvm.ptr) -> !llvm.ptr
  acc.declare_exit dataOperands(%found : !llvm.ptr)
  llvm.return
}
