// The position that each call carries.
// RUN: %record %s | grep -v ^slot | FileCheck %s

func.func private @watch(i64) -> !llvm.ptr

func.func @locations() {
  // CHECK: wait ;a.f90;locations;12;7;; flags
  acc.wait loc("a.f90":12:7)
  // CHECK-NEXT: wait ;unknown;unknown;0;0;; flags
  acc.wait loc(unknown)
  // CHECK-NEXT: wait ;unknown;unknown;0;0;; flags
  acc.wait loc("only a name")
  // CHECK-NEXT: wait ;named.f90;locations;1;2;; flags
  acc.wait loc("name"("named.f90":1:2))
  // CHECK-NEXT: wait ;range.f90;locations;3;4;; flags
  acc.wait loc("range.f90":3:4 to 5:6)

  // The last part of a fused location that has a position.
  // CHECK-NEXT: wait ;last.f90;locations;3;4;; flags
  acc.wait loc(fused["first.f90":1:2, "last.f90":3:4])
  // CHECK-NEXT: wait ;first.f90;locations;1;2;; flags
  acc.wait loc(fused["first.f90":1:2, "name"])

  // The callee, and failing that the caller.
  // CHECK-NEXT: wait ;callee.f90;locations;5;6;; flags
  acc.wait loc(callsite("callee.f90":5:6 at "caller.f90":7:8))
  // CHECK-NEXT: wait ;caller.f90;locations;7;8;; flags
  acc.wait loc(callsite("name" at "caller.f90":7:8))
  // CHECK-NEXT: wait ;deep.f90;locations;9;1;; flags
  acc.wait loc(fused<"tag">["name"(callsite("inner"("deep.f90":9:1) at "caller.f90":7:8)), "other"])

  // CHECK-NEXT: wait ;dir é/"q".f90;locations;1;1;; flags
  acc.wait loc("dir \C3\A9/\22q\22.f90":1:1)
  return
}

// A semicolon must not shift the fields.
func.func @"semi;colon"() {
  // CHECK-NEXT: wait ;a%3Bb.f90;semi%3Bcolon;1;2;; flags
  acc.wait loc("a;b.f90":1:2)
  return
}

// The function is the enclosing one, also where the operands are its parameters.
llvm.func @directives(%a: !llvm.ptr, %b: !llvm.ptr, %n: i32) {
  // CHECK-NEXT: init ;d.f90;directives;1;1;; flags
  acc.init device_num(%n : i32) loc("d.f90":1:1)
  // CHECK-NEXT: set_device_num ;d.f90;directives;2;1;; flags
  acc.set device_num(%n : i32) loc("d.f90":2:1)
  // CHECK-NEXT: set_default_async ;d.f90;directives;3;1;; async
  acc.set default_async(%n : i32) loc("d.f90":3:1)
  // CHECK-NEXT: shutdown ;d.f90;directives;4;1;; flags
  acc.shutdown device_num(%n : i32) loc("d.f90":4:1)

  // A region begins at its first clause and ends at its exit operation.
  // CHECK-NEXT: data_begin ;d.f90;directives;5;12;; flags
  %in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr loc("d.f90":5:12)
  acc.data dataOperands(%in : !llvm.ptr) {
    // Each use_device has its own position.
    // CHECK-NEXT: get_deviceptr ;d.f90;directives;6;20;; base
    // CHECK-NEXT: get_deviceptr ;d.f90;directives;6;23;; base
    %use_a = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr loc("d.f90":6:20)
    %use_b = acc.use_device varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr loc("d.f90":6:23)
    acc.host_data dataOperands(%use_a, %use_b : !llvm.ptr, !llvm.ptr) {
      acc.terminator
    } loc("d.f90":6:1)
    acc.terminator
  } loc("d.f90":5:1)
  // CHECK-NEXT: data_end ;d.f90;directives;8;3;; flags
  acc.delete accPtr(%in : !llvm.ptr) {dataClause = #acc<data_clause acc_copyin>} loc("d.f90":8:3)

  // CHECK-NEXT: data_enter ;d.f90;directives;9;1;; flags
  %new = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr loc("d.f90":9:1)
  acc.enter_data dataOperands(%new : !llvm.ptr) loc("d.f90":9:1)
  // CHECK-NEXT: data_update ;d.f90;directives;10;1;; flags
  %to = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr loc("d.f90":10:1)
  acc.update dataOperands(%to : !llvm.ptr) loc("d.f90":10:1)
  // CHECK-NEXT: data_exit ;d.f90;directives;11;1;; flags
  %old = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {dataClause = #acc<data_clause acc_delete>} loc("d.f90":11:1)
  acc.exit_data dataOperands(%old : !llvm.ptr) loc("d.f90":11:1)
  acc.delete accPtr(%old : !llvm.ptr) loc("d.f90":11:1)
  llvm.return
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %bytes = arith.constant 4 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %b = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  func.call @locations() : () -> ()
  func.call @"semi;colon"() : () -> ()
  llvm.call @directives(%a, %b, %zero) : (!llvm.ptr, !llvm.ptr, i32) -> ()
  return %zero : i32
}
