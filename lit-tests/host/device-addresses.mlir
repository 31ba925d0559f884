// Host code that uses a device address: host_data, and the results of data clauses.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @watch(i64) -> !llvm.ptr
func.func private @mark(i32)
func.func private @show(!llvm.ptr)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %false = arith.constant false
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %bytes = arith.constant 1024 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %b = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // One call for each variable. Only the clause's result is translated.
  // CHECK: get_deviceptr {{.*}} base=A+0 map=0x0 host=A+0
  // CHECK-NEXT: get_deviceptr {{.*}} base=B+0 map=0x0 host=B+0
  // CHECK-NEXT: show address=device:B+0
  // CHECK-NEXT: show address=device:A+0
  // CHECK-NEXT: show address=A+0
  %use_a = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  %use_b = acc.use_device varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "b"}
  acc.host_data dataOperands(%use_a, %use_b : !llvm.ptr, !llvm.ptr) {
    func.call @show(%use_b) : (!llvm.ptr) -> ()
    func.call @show(%use_a) : (!llvm.ptr) -> ()
    func.call @show(%a) : (!llvm.ptr) -> ()
    acc.terminator
  }

  // CHECK-NEXT: get_deviceptr {{.*}} base=A+0 map=0x80000 host=A+0
  // CHECK-NEXT: show address=device:A+0
  %optional = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.host_data dataOperands(%optional : !llvm.ptr) {
    func.call @show(%optional) : (!llvm.ptr) -> ()
    acc.terminator
  } attributes {ifPresent}

  // A section is looked up by its first byte, and yields the address of element 0.
  // CHECK-NEXT: get_deviceptr {{.*}} base=A+0 map=0x0 host=A+24
  // CHECK-NEXT: show address=device:A+0
  %tail = acc.bounds lowerbound(%c3 : index) upperbound(%c5 : index)
  %section = acc.use_device varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) bounds(%tail) -> !llvm.ptr
    {name = "a"}
  acc.host_data dataOperands(%section : !llvm.ptr) {
    func.call @show(%section) : (!llvm.ptr) -> ()
    acc.terminator
  }

  // A false condition leaves the host address.
  // CHECK-NEXT: show address=A+0
  %skipped = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.host_data if(%false) dataOperands(%skipped : !llvm.ptr) {
    func.call @show(%skipped) : (!llvm.ptr) -> ()
    acc.terminator
  }

  // CHECK-NEXT: get_deviceptr {{.*}} base=A+0 map=0x0 host=A+0
  // CHECK-NEXT: show address=device:A+0
  %taken = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.host_data if(%true) dataOperands(%taken : !llvm.ptr) {
    func.call @show(%taken) : (!llvm.ptr) -> ()
    acc.terminator
  }

  // Only the clause whose result is used asks for its address, and data_end does not see it as a
  // base.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x41
  // CHECK-NEXT: show address=device:B+0
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x1
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x41
  %unused = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  %used = acc.copyin varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "b"}
  acc.data dataOperands(%unused, %used : !llvm.ptr, !llvm.ptr) {
    func.call @show(%used) : (!llvm.ptr) -> ()
    acc.terminator
  }
  acc.delete accPtr(%unused : !llvm.ptr) {name = "a", dataClause = #acc<data_clause acc_copyin>}
  acc.delete accPtr(%used : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_copyin>}

  // CHECK-NEXT: show address=B+0
  %unmapped = acc.copyin varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "b"}
  acc.data if(%false) dataOperands(%unmapped : !llvm.ptr) {
    func.call @show(%unmapped) : (!llvm.ptr) -> ()
    acc.terminator
  }
  acc.delete accPtr(%unmapped : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_copyin>}

  // A deviceptr is a device's address already. Its slot points at a temporary that holds it.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=unknown size=8 map=0x400
  // CHECK-NEXT: show address=A+0
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=unknown size=8 map=0x400
  %given = acc.deviceptr varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.data dataOperands(%given : !llvm.ptr) {
    func.call @show(%given) : (!llvm.ptr) -> ()
    acc.terminator
  }

  // CHECK-NEXT: mark 0
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
