// The enter data and exit data directives.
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

  // CHECK: data_enter {{.*}} flags=0 type=0 async=-1 slots=3
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=80 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x0
  // CHECK-NEXT: slot 'c' base=null pointer=C+0 size=4 map=0x20000
  %copyin = acc.copyin varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) -> !llvm.ptr
    {name = "a", structured = false}
  %create = acc.create varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", structured = false}
  %zeroed = acc.create varPtr(%c : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "c", dataClause = #acc<data_clause acc_create_zero>, structured = false}
  acc.enter_data dataOperands(%copyin, %create, %zeroed : !llvm.ptr, !llvm.ptr, !llvm.ptr)

  // CHECK-NEXT: data_exit {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=80 map=0x2
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x0
  %copyout = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyout>, structured = false}
  %delete = acc.getdeviceptr varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_delete>, structured = false}
  acc.exit_data dataOperands(%copyout, %delete : !llvm.ptr, !llvm.ptr)
  acc.copyout accPtr(%copyout : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>)
    {name = "a", structured = false}
  acc.delete accPtr(%delete : !llvm.ptr) {name = "b", structured = false}

  // finalize reaches every slot.
  // CHECK-NEXT: data_exit {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0xa
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x8
  %last_out = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyout>, structured = false}
  %last = acc.getdeviceptr varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_delete>, structured = false}
  acc.exit_data dataOperands(%last_out, %last : !llvm.ptr, !llvm.ptr) attributes {finalize}
  acc.copyout accPtr(%last_out : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(f32)
    {name = "a", structured = false}
  acc.delete accPtr(%last : !llvm.ptr) {name = "b", structured = false}

  // The pointer at A points at B.
  // CHECK-NEXT: data_enter {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'b' base=A+0 pointer=B+0 size={{[0-9]+}} map=0x800010
  // CHECK-NEXT: data_exit {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'b' base=A+0 pointer=B+0 size={{[0-9]+}} map=0x1000010
  %attach = acc.attach varPtr(%b : !llvm.ptr) varType(f32) varPtrPtr(%a : !llvm.ptr) -> !llvm.ptr
    {name = "b", structured = false}
  acc.enter_data dataOperands(%attach : !llvm.ptr)
  %detach = acc.getdeviceptr varPtr(%b : !llvm.ptr) varType(f32) varPtrPtr(%a : !llvm.ptr) -> !llvm.ptr
    {name = "b", dataClause = #acc<data_clause acc_detach>, structured = false}
  acc.exit_data dataOperands(%detach : !llvm.ptr)
  acc.detach accPtr(%detach : !llvm.ptr) {name = "b", structured = false}

  // create(a) copyin(a) is copyin(a).
  // CHECK-NEXT: data_enter {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %first = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", structured = false}
  %second = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", structured = false}
  acc.enter_data dataOperands(%first, %second : !llvm.ptr, !llvm.ptr)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=1 queues=[1,0] async=2
  // CHECK-NEXT: data_enter {{.*}} flags=0 type=0 async=2 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %queued_in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) async(%two : i32) -> !llvm.ptr
    {name = "a", structured = false}
  acc.enter_data if(%true) async(%two : i32) wait_devnum(%one : i32) wait(%one, %zero : i32, i32)
    dataOperands(%queued_in : !llvm.ptr)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=0 queues=[1] async=2
  // CHECK-NEXT: data_exit {{.*}} flags=0 type=0 async=2 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x0
  %queued_out = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f32) async(%two : i32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_delete>, structured = false}
  acc.exit_data if(%true) async(%two : i32) wait_devnum(%zero : i32) wait(%one : i32)
    dataOperands(%queued_out : !llvm.ptr)
  acc.delete accPtr(%queued_out : !llvm.ptr) async(%two : i32) {name = "a", structured = false}

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-4
  // CHECK-NEXT: data_enter {{.*}} flags=0 type=0 async=-4 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  %bare_in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) async -> !llvm.ptr
    {name = "a", structured = false}
  acc.enter_data async wait dataOperands(%bare_in : !llvm.ptr)

  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=null async=-4
  // CHECK-NEXT: data_exit {{.*}} flags=0 type=0 async=-4 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x0
  %bare_out = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f32) async -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_delete>, structured = false}
  acc.exit_data async wait dataOperands(%bare_out : !llvm.ptr)
  acc.delete accPtr(%bare_out : !llvm.ptr) async {name = "a", structured = false}

  // A false condition skips the call, but not the wait.
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[1] async=-1
  // CHECK-NEXT: wait {{.*}} flags=0 type=0 number=-1 queues=[2] async=-1
  %skipped_in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", structured = false}
  acc.enter_data if(%false) wait(%one : i32) dataOperands(%skipped_in : !llvm.ptr)
  %skipped_out = acc.getdeviceptr varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyout>, structured = false}
  acc.exit_data if(%false) wait(%two : i32) dataOperands(%skipped_out : !llvm.ptr)
  acc.copyout accPtr(%skipped_out : !llvm.ptr) to varPtr(%a : !llvm.ptr) varType(f32)
    {name = "a", structured = false}

  // CHECK-NEXT: mark 0
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
