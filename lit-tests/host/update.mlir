// The update directive.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @watch(i64) -> !llvm.ptr
func.func private @mark(i32)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %true = arith.constant true
  %false = arith.constant false
  %bytes = arith.constant 1024 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %b = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %c = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // CHECK: data_update {{.*}} flags=0 type=0 async=-1 slots=3
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=80 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x2
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x2
  %device = acc.update_device varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) -> !llvm.ptr
    {name = "a", structured = false}
  %host = acc.getdeviceptr varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_update_host>, structured = false}
  %self = acc.getdeviceptr varPtr(%c : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "c", dataClause = #acc<data_clause acc_update_self>, structured = false}
  acc.update dataOperands(%device, %host, %self : !llvm.ptr, !llvm.ptr, !llvm.ptr)
  acc.update_host accPtr(%host : !llvm.ptr) to varPtr(%b : !llvm.ptr) varType(f32)
    {name = "b", structured = false}
  acc.update_host accPtr(%self : !llvm.ptr) to varPtr(%c : !llvm.ptr) varType(f32)
    {name = "c", dataClause = #acc<data_clause acc_update_self>, structured = false}

  // if_present reaches every slot.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x80001
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x80002
  %maybe_to = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", structured = false}
  %maybe_from = acc.getdeviceptr varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_update_host>, structured = false}
  acc.update dataOperands(%maybe_to, %maybe_from : !llvm.ptr, !llvm.ptr) attributes {ifPresent}
  acc.update_host accPtr(%maybe_from : !llvm.ptr) to varPtr(%b : !llvm.ptr) varType(f32)
    {name = "b", structured = false}

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=0 queues=[2] async=1
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %queued = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) async(%one : i32) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update if(%true) async(%one : i32) wait({devnum: %zero : i32, %two : i32})
    dataOperands(%queued : !llvm.ptr)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-4
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-4 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %bare = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) async -> !llvm.ptr
    {name = "a", structured = false}
  acc.update async wait dataOperands(%bare : !llvm.ptr)

  // A false condition skips the call, but not the wait.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[1] async=-1
  %skipped = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update if(%false) wait({%one : i32}) dataOperands(%skipped : !llvm.ptr)

  // CHECK-NEXT: mark 0
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
