// The data construct. A clause sends one flag word on both calls.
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
  %d = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %e = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %f = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // Each clause. Sizes include padding.
  // CHECK: data_begin {{.*}} flags=0 type=0 async=-1 slots=6
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=80 map=0x3
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=24 map=0x1
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x2
  // CHECK-NEXT: slot 'd' base=null pointer=D+0 size=1 map=0x0
  // CHECK-NEXT: slot 'e' base=null pointer=E+0 size=4 map=0x100000
  // CHECK-NEXT: slot 'f' base=null pointer=F+0 size=4 map=0x2000
  // CHECK-NEXT: mark 1
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=6
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=80 map=0x3
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=24 map=0x1
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x2
  // CHECK-NEXT: slot 'd' base=null pointer=D+0 size=1 map=0x0
  // CHECK-NEXT: slot 'e' base=null pointer=E+0 size=4 map=0x100000
  // CHECK-NEXT: slot 'f' base=null pointer=F+0 size=4 map=0x2000
  %copy = acc.copyin varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copy>}
  %copyin = acc.copyin varPtr(%b : !llvm.ptr) varType(!llvm.struct<(i8, i64, i8)>) -> !llvm.ptr
    {name = "b"}
  %copyout = acc.create varPtr(%c : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "c", dataClause = #acc<data_clause acc_copyout>}
  %create = acc.create varPtr(%d : !llvm.ptr) varType(i1) -> !llvm.ptr {name = "d"}
  %present = acc.present varPtr(%e : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "e"}
  %no_create = acc.nocreate varPtr(%f : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "f"}
  acc.data dataOperands(%copy, %copyin, %copyout, %create, %present, %no_create
      : !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) {
    func.call @mark(%one) : (i32) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%copy : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>)
    {name = "a", dataClause = #acc<data_clause acc_copy>}
  acc.delete accPtr(%copyin : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_copyin>}
  acc.copyout accPtr(%copyout : !llvm.ptr) to varPtr(%c : !llvm.ptr) varType(f32) {name = "c"}
  acc.delete accPtr(%create : !llvm.ptr) {name = "d", dataClause = #acc<data_clause acc_create>}
  acc.delete accPtr(%present : !llvm.ptr) {name = "e", dataClause = #acc<data_clause acc_present>}
  acc.delete accPtr(%no_create : !llvm.ptr)
    {name = "f", dataClause = #acc<data_clause acc_no_create>}

  // Modifiers spelled as kinds of clause, and an implicit clause.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=4
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x20000
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x20002
  // CHECK-NEXT: slot 'd' base=null pointer=D+0 size=4 map=0x203
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=4
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x20000
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x20002
  // CHECK-NEXT: slot 'd' base=null pointer=D+0 size=4 map=0x203
  %readonly = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyin_readonly>}
  %create_zero = acc.create varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_create_zero>}
  %copyout_zero = acc.create varPtr(%c : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "c", dataClause = #acc<data_clause acc_copyout_zero>}
  %implicit = acc.copyin varPtr(%d : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "d", dataClause = #acc<data_clause acc_copy>, implicit = true}
  acc.data dataOperands(%readonly, %create_zero, %copyout_zero, %implicit
      : !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%readonly : !llvm.ptr)
    {name = "a", dataClause = #acc<data_clause acc_copyin_readonly>}
  acc.delete accPtr(%create_zero : !llvm.ptr)
    {name = "b", dataClause = #acc<data_clause acc_create_zero>}
  acc.copyout accPtr(%copyout_zero : !llvm.ptr) to varPtr(%c : !llvm.ptr) varType(f32)
    {name = "c", dataClause = #acc<data_clause acc_copyout_zero>}
  acc.copyout accPtr(%implicit : !llvm.ptr) to varPtr(%d : !llvm.ptr) varType(f32)
    {name = "d", dataClause = #acc<data_clause acc_copy>, implicit = true}

  // Modifiers spelled as attributes.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=3
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x20000
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x100000001
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x300000003
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=3
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x20000
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x100000001
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x300000003
  %zeroed = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", modifiers = #acc<data_clause_modifier zero>}
  %always_in = acc.copyin varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", modifiers = #acc<data_clause_modifier alwaysin>}
  %always = acc.copyin varPtr(%c : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "c", dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier always>}
  acc.data dataOperands(%zeroed, %always_in, %always : !llvm.ptr, !llvm.ptr, !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%zeroed : !llvm.ptr) {name = "a", dataClause = #acc<data_clause acc_create>}
  acc.delete accPtr(%always_in : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_copyin>}
  acc.copyout accPtr(%always : !llvm.ptr) to varPtr(%c : !llvm.ptr) varType(f32)
    {name = "c", dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier always>}

  // copyout(a) copyin(a) is copy(a).
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x3
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x3
  %out = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyout>}
  %in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.data dataOperands(%out, %in : !llvm.ptr, !llvm.ptr) {
    acc.terminator
  }
  acc.copyout accPtr(%out : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(f32) {name = "a"}
  acc.delete accPtr(%in : !llvm.ptr) {name = "a", dataClause = #acc<data_clause acc_copyin>}

  // The target of a pointer at A is attached to it.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'b' base=A+0 pointer=B+0 size=80 map=0x11
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'b' base=A+0 pointer=B+0 size=80 map=0x11
  %target = acc.copyin varPtr(%b : !llvm.ptr) varType(!llvm.array<10 x f64>) varPtrPtr(%a : !llvm.ptr) -> !llvm.ptr
    {name = "b"}
  acc.data dataOperands(%target : !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%target : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_copyin>}

  // With no operands there is no call.
  // CHECK-NEXT: mark 1
  acc.data {
    func.call @mark(%one) : (i32) -> ()
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue none>}

  // Both calls go to the queue, after the wait.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=0 queues=[1,0] async=2
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=2 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=2 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %queued = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) async(%two : i32) -> !llvm.ptr
    {name = "a"}
  acc.data async(%two : i32) wait({devnum: %zero : i32, %one : i32, %zero : i32})
      dataOperands(%queued : !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%queued : !llvm.ptr) async(%two : i32)
    {name = "a", dataClause = #acc<data_clause acc_copyin>}

  // Bare async and wait.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-4
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-4 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-4 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %bare = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) async -> !llvm.ptr {name = "a"}
  acc.data async wait dataOperands(%bare : !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%bare : !llvm.ptr) async
    {name = "a", dataClause = #acc<data_clause acc_copyin>}

  // A false condition skips both calls, but neither the wait nor the body.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[1] async=-1
  // CHECK-NEXT: mark 2
  %skipped = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copy>}
  acc.data if(%false) wait({%one : i32}) dataOperands(%skipped : !llvm.ptr) {
    func.call @mark(%two) : (i32) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%skipped : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(f32)
    {name = "a", dataClause = #acc<data_clause acc_copy>}

  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x3
  // CHECK-NEXT: mark 2
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x3
  %taken = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copy>}
  acc.data if(%true) dataOperands(%taken : !llvm.ptr) {
    func.call @mark(%two) : (i32) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%taken : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(f32)
    {name = "a", dataClause = #acc<data_clause acc_copy>}

  // CHECK-NEXT: mark 0
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
