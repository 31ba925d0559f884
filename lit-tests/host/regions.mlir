// A construct's region is spliced into its parent, and guards work in any kind of region.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @watch(i64) -> !llvm.ptr
func.func private @mark(i32)
func.func private @show(!llvm.ptr)

func.func @several_blocks(%a: !llvm.ptr, %early: i1) {
  %one = arith.constant 1 : i32
  %in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.data dataOperands(%in : !llvm.ptr) {
    cf.cond_br %early, ^leave, ^work(%one : i32)
  ^work(%number: i32):
    func.call @mark(%number) : (i32) -> ()
    acc.terminator
  ^leave:
    acc.terminator
  }
  acc.delete accPtr(%in : !llvm.ptr) {name = "a", dataClause = #acc<data_clause acc_copyin>}
  return
}

func.func @nested(%a: !llvm.ptr, %b: !llvm.ptr, %inner: i1) {
  %outer = acc.create varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
  acc.data dataOperands(%outer : !llvm.ptr) {
    %guarded = acc.create varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "b"}
    acc.data if(%inner) dataOperands(%guarded : !llvm.ptr) {
      %use = acc.use_device varPtr(%b : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "b"}
      acc.host_data if(%inner) dataOperands(%use : !llvm.ptr) {
        func.call @show(%use) : (!llvm.ptr) -> ()
        acc.terminator
      }
      acc.terminator
    }
    acc.delete accPtr(%guarded : !llvm.ptr) {name = "b", dataClause = #acc<data_clause acc_create>}
    acc.terminator
  }
  acc.delete accPtr(%outer : !llvm.ptr) {name = "a", dataClause = #acc<data_clause acc_create>}
  return
}

func.func @empty(%a: !llvm.ptr) {
  %empty = acc.present varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "empty"}
  acc.data dataOperands(%empty : !llvm.ptr) {
  }
  return
}

// The blocks of scf operations cannot be split.
func.func @in_single_blocks(%a: !llvm.ptr, %enabled: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %second = arith.cmpi eq, %i, %c1 : index
    acc.wait(%i : index) if(%second)
    scf.if %enabled {
      %use = acc.use_device varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr {name = "a"}
      acc.host_data if(%second) dataOperands(%use : !llvm.ptr) {
        cf.br ^next
      ^next:
        func.call @show(%use) : (!llvm.ptr) -> ()
        acc.terminator
      }
    }
  }
  return
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %false = arith.constant false
  %bytes = arith.constant 4 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  %b = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // Every way out of the region ends it.
  // CHECK: data_begin {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  // CHECK-NEXT: mark 1
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  func.call @several_blocks(%a, %false) : (!llvm.ptr, i1) -> ()
  // CHECK-NEXT: data_begin {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  func.call @several_blocks(%a, %true) : (!llvm.ptr, i1) -> ()

  // CHECK-NEXT: data_begin {{.*}}
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x0
  // CHECK-NEXT: data_begin {{.*}}
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x0
  // CHECK-NEXT: get_deviceptr {{.*}} base=B+0 map=0x0 host=B+0
  // CHECK-NEXT: show address=device:B+0
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'b' base=null pointer=B+0 size=4 map=0x0
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=4 map=0x0
  func.call @nested(%a, %b, %true) : (!llvm.ptr, !llvm.ptr, i1) -> ()
  // CHECK-NEXT: data_begin {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  // CHECK-NEXT: show address=B+0
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'a' {{.*}}
  func.call @nested(%a, %b, %false) : (!llvm.ptr, !llvm.ptr, i1) -> ()

  // CHECK-NEXT: data_begin {{.*}}
  // CHECK-NEXT: slot 'empty' {{.*}}
  // CHECK-NEXT: data_end {{.*}}
  // CHECK-NEXT: slot 'empty' {{.*}}
  func.call @empty(%a) : (!llvm.ptr) -> ()

  // CHECK-NEXT: show address=A+0
  // CHECK-NEXT: wait {{.*}} queues=[1] async=-1
  // CHECK-NEXT: get_deviceptr {{.*}} base=A+0 map=0x0 host=A+0
  // CHECK-NEXT: show address=device:A+0
  func.call @in_single_blocks(%a, %true) : (!llvm.ptr, i1) -> ()
  return %zero : i32
}
