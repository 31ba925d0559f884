// The globals and declarations that the lowering adds.
// RUN: acc-opt --acc-to-llvm %s -o %t.mlir
// RUN: mlir-translate --mlir-to-llvmir %t.mlir -o %t.ll
// RUN: FileCheck %s < %t.ll

// One ident and one string for each position, and one declaration for each function.
// RUN: grep '^@acc\.ident\.' %t.ll | count 3
// RUN: grep '^@acc\.loc\.' %t.ll | count 3
// RUN: grep -F 'c"twice\00"' %t.ll | count 1
// RUN: grep '^declare' %t.ll | count 3

// No constructor, since there is no kernel.
// RUN: not grep global_ctors %t.ll

// The same input gives the same bytes, and lowered input is left alone.
// RUN: acc-opt --acc-to-llvm %s | cmp - %t.mlir
// RUN: acc-opt --acc-to-llvm %t.mlir | cmp - %t.mlir

// CHECK-DAG: @acc.loc.3.5.[[A:[0-9a-f]+]] = internal {{.*}}constant {{.*}} c";a.f90;positions;3;5;;\00"
// CHECK-DAG: @acc.ident.3.5.[[A]] = internal {{.*}}constant { i32, i32, i32, i32, ptr } { i32 0, i32 0, i32 0, i32 0, ptr @acc.loc.3.5.[[A]] }
// CHECK-DAG: @acc.loc.3.5.[[B:[0-9a-f]+]] = internal {{.*}}constant {{.*}} c";b.f90;positions;3;5;;\00"
// CHECK-DAG: @acc.ident.3.5.[[B]] = {{.*}} ptr @acc.loc.3.5.[[B]] }
func.func @positions() {
  acc.wait loc("a.f90":3:5)
  acc.init loc("a.f90":3:5)
  acc.wait loc("b.f90":3:5)
  return
}

// A matching declaration of the user's is used.
llvm.func @__tgt_acc_init(!llvm.ptr, i64, i64, i64)

// A user's global is never taken over, even if it holds the same text.
// CHECK-DAG: @acc.var_name.taken = global [6 x i8] c"taken\00"
// CHECK-DAG: @acc.var_name.taken{{[._]?[0-9]+}} = internal {{.*}}constant [6 x i8] c"taken\00"
llvm.mlir.global @acc.var_name.taken("taken\00")

// Names are sanitised, and stay apart where that makes them equal.
// CHECK-DAG: @"acc.var_name.s_x$.y_1_" = internal {{.*}} c"s%x$.y(1)\00"
// CHECK-DAG: @acc.var_name.a_b{{[._0-9]*}} = internal {{.*}} c"a%b\00"
// CHECK-DAG: @acc.var_name.a_b{{[._0-9]*}} = internal {{.*}} c"a b\00"
func.func @names(%a: !llvm.ptr) {
  %0 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "taken"} loc(#here)
  acc.enter_data dataOperands(%0 : !llvm.ptr) loc(#here)
  %1 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "s%x$.y(1)"} loc(#here)
  acc.enter_data dataOperands(%1 : !llvm.ptr) loc(#here)
  %2 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a%b"} loc(#here)
  acc.enter_data dataOperands(%2 : !llvm.ptr) loc(#here)
  %3 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a b"} loc(#here)
  acc.enter_data dataOperands(%3 : !llvm.ptr) loc(#here)
  %4 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "twice"} loc(#here)
  acc.enter_data dataOperands(%4 : !llvm.ptr) loc(#here)
  %5 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "twice"} loc(#here)
  acc.enter_data dataOperands(%5 : !llvm.ptr) loc(#here)
  %6 = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = ""} loc(#here)
  acc.enter_data dataOperands(%6 : !llvm.ptr) loc(#here)
  return
}
#here = loc("c.f90":1:1)

// CHECK-DAG: declare i32 @__tgt_acc_wait(ptr, i64, i64, i32, i32, ptr, i64)
// CHECK-DAG: declare void @__tgt_acc_init(ptr, i64, i64, i64)
// CHECK-DAG: declare void @__tgt_acc_data_enter(ptr, i64, i64, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64)
