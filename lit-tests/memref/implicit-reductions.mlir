// A scalar with no clause that a loop only accumulates into is a reduction.
// RUN: %run-main
// RUN: acc-translate -Minfo %s -o %t.out 2>&1 | FileCheck %s --implicit-check-not=warning

func.func @main() -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %n = arith.constant 50000 : i32
  %odd = arith.constant 30000 : i32
  %zero = arith.constant 0.0 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %false = arith.constant false
  %count = memref.alloca() : memref<i32>
  %top = memref.alloca() : memref<f32>
  %spoilt = memref.alloca() : memref<f32>
  %seen = memref.alloca() : memref<i1>
  memref.store %c1, %count[] : memref<i32>
  memref.store %zero, %top[] : memref<f32>
  memref.store %zero, %spoilt[] : memref<f32>
  memref.store %false, %seen[] : memref<i1>
  acc.parallel {
    // CHECK: loop gang vector
    // CHECK-NEXT: implicit reduction(+:
    // CHECK-NEXT: implicit reduction(max:
    // CHECK-NEXT: implicit reduction(or:
    acc.loop control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %x = arith.sitofp %i : i32 to f32
      %is_odd = arith.cmpi eq, %i, %odd : i32
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %c1 : i32
      memref.store %new, %count[] : memref<i32>
      %best = memref.load %top[] : memref<f32>
      %is_better = arith.cmpf ogt, %x, %best : f32
      scf.if %is_better {
        memref.store %x, %top[] : memref<f32>
      }
      %y = arith.select %is_odd, %nan, %x : f32
      %before = memref.load %spoilt[] : memref<f32>
      %after = arith.maximumf %before, %y : f32
      memref.store %after, %spoilt[] : memref<f32>
      %was = memref.load %seen[] : memref<i1>
      %is = arith.ori %was, %is_odd : i1
      memref.store %is, %seen[] : memref<i1>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %counted = memref.load %count[] : memref<i32>
  %expected = arith.constant 50001 : i32
  %a = arith.cmpi eq, %counted, %expected : i32
  %found = memref.load %top[] : memref<f32>
  %last = arith.constant 49999.0 : f32
  %b = arith.cmpf oeq, %found, %last : f32
  %kept = memref.load %spoilt[] : memref<f32>
  %c = arith.cmpf uno, %kept, %kept : f32
  %d = memref.load %seen[] : memref<i1>
  %ab = arith.andi %a, %b : i1
  %cd = arith.andi %c, %d : i1
  %is_right = arith.andi %ab, %cd : i1
  %wrong = arith.select %is_right, %c0, %c1 : i32
  return %wrong : i32
}
