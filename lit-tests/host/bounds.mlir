// Sections. The slot holds element 0 of the whole array, and strides are in bytes.
// RUN: %record %s | FileCheck %s --match-full-lines

func.func private @watch(i64) -> !llvm.ptr
func.func private @mark(i32)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %bytes = arith.constant 1024 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr

  // a(3:6) of ten.
  // CHECK: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=8 lower=[2] upper=[5] extents=[10] strides=[8] starts=[1]
  %rows = acc.bounds lowerbound(%c2 : index) upperbound(%c5 : index) extent(%c10 : index)
    stride(%c1 : index) startIdx(%c1 : index)
  %vector = acc.update_device varPtr(%a : !llvm.ptr) varType(!llvm.array<10 x f64>) bounds(%rows) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%vector : !llvm.ptr)

  // Dimensions are listed innermost first.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=8 lower=[2,1] upper=[5,2] extents=[10,4] strides=[8,80] starts=[1,0]
  %columns = acc.bounds lowerbound(%c1 : index) upperbound(%c2 : index) extent(%c4 : index)
    stride(%c10 : index) startIdx(%c0 : index)
  %matrix = acc.update_device varPtr(%a : !llvm.ptr) varType(!llvm.array<4 x array<10 x f64>>) bounds(%rows, %columns) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%matrix : !llvm.ptr)

  // A missing stride is that of a contiguous array.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=8 lower=[2,1] upper=[5,2] extents=[10,4] strides=[8,80] starts=[0,0]
  %inner = acc.bounds lowerbound(%c2 : index) upperbound(%c5 : index) extent(%c10 : index)
  %outer = acc.bounds lowerbound(%c1 : index) upperbound(%c2 : index) extent(%c4 : index)
  %contiguous = acc.update_device varPtr(%a : !llvm.ptr) varType(!llvm.array<4 x array<10 x f64>>) bounds(%inner, %outer) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%contiguous : !llvm.ptr)

  // Without extents, the type gives the whole dimensions.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=8 lower=[2,1] upper=[5,2] extents=[10,4] strides=[8,80] starts=[0,0]
  %inner_range = acc.bounds lowerbound(%c2 : index) upperbound(%c5 : index)
  %outer_range = acc.bounds lowerbound(%c1 : index) upperbound(%c2 : index)
  %typed = acc.update_device varPtr(%a : !llvm.ptr) varType(!llvm.array<4 x array<10 x f64>>) bounds(%inner_range, %outer_range) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%typed : !llvm.ptr)

  // An extent alone covers that many elements.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=4 lower=[0] upper=[4] extents=[5] strides=[4] starts=[0]
  %count = acc.bounds extent(%c5 : index)
  %counted = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) bounds(%count) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%counted : !llvm.ptr)

  // a[2:3] in C.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=4 lower=[2] upper=[4] extents=[3] strides=[4] starts=[0]
  %length = acc.bounds lowerbound(%c2 : index) extent(%c3 : index)
  %offset = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) bounds(%length) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%offset : !llvm.ptr)

  // Operands of any width, a negative stride in bytes, and a negative first index.
  // CHECK-NEXT: data_update {{.*}} flags=0 type=0 async=-1 slots=1
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=4 lower=[1] upper=[2] extents=[3] strides=[-16] starts=[-5]
  %backwards = arith.constant -16 : i8
  %start = arith.constant -5 : i16
  %narrow = acc.bounds lowerbound(%one : i32) upperbound(%two : i32) extent(%c3 : index)
    stride(%backwards : i8) startIdx(%start : i16) {strideInBytes = true}
  %reversed = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) bounds(%narrow) -> !llvm.ptr
    {name = "a", structured = false}
  acc.update dataOperands(%reversed : !llvm.ptr)

  // Clauses merge only if their sections are the same.
  // CHECK-NEXT: data_begin {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x3 element=4 lower=[0] upper=[4] extents=[5] strides=[4] starts=[0]
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=4 lower=[2] upper=[4] extents=[3] strides=[4] starts=[0]
  // CHECK-NEXT: data_end {{.*}} flags=0 type=0 async=-1 slots=2
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x3 element=4 lower=[0] upper=[4] extents=[5] strides=[4] starts=[0]
  // CHECK-NEXT: slot 'a' base=null pointer=A+0 size=0 map=0x1 element=4 lower=[2] upper=[4] extents=[3] strides=[4] starts=[0]
  %in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) bounds(%count) -> !llvm.ptr {name = "a"}
  %other = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) bounds(%length) -> !llvm.ptr {name = "a"}
  %out = acc.create varPtr(%a : !llvm.ptr) varType(f32) bounds(%count) -> !llvm.ptr
    {name = "a", dataClause = #acc<data_clause acc_copyout>}
  acc.data dataOperands(%in, %other, %out : !llvm.ptr, !llvm.ptr, !llvm.ptr) {
    acc.terminator
  }
  acc.delete accPtr(%in : !llvm.ptr) bounds(%count)
    {name = "a", dataClause = #acc<data_clause acc_copyin>}
  acc.delete accPtr(%other : !llvm.ptr) bounds(%length)
    {name = "a", dataClause = #acc<data_clause acc_copyin>}
  acc.copyout accPtr(%out : !llvm.ptr) bounds(%count) to varPtr(%a : !llvm.ptr) varType(f32)
    {name = "a"}

  // CHECK-NEXT: mark 0
  func.call @mark(%zero) : (i32) -> ()
  return %zero : i32
}
