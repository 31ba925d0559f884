// A loop whose limit is read from the variable that it reduces into.
// RUN: %run-main

acc.reduction.recipe @sum : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  %private = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  memref.store %zero, %private[] : memref<i32>
  acc.yield %private : memref<i32>
} combiner {
^bb0(%original: memref<i32>, %private: memref<i32>):
  %x = memref.load %original[] : memref<i32>
  %y = memref.load %private[] : memref<i32>
  %sum = arith.addi %x, %y : i32
  memref.store %sum, %original[] : memref<i32>
  acc.yield %original : memref<i32>
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %gangs = arith.constant 16 : i32
  %start = arith.constant 1000 : i32
  %n = memref.alloca() : memref<i32>
  memref.store %start, %n[] : memref<i32>
  acc.parallel num_gangs({%gangs : i32}) {
    %partial = acc.reduction varPtr(%n : memref<i32>) recipe(@sum) -> memref<i32>
    %limit = memref.load %n[] : memref<i32>
    acc.loop reduction(%partial : memref<i32>) control(%i : i32) = (%c0 : i32) to (%limit : i32) step (%c1 : i32) {
      %old = memref.load %partial[] : memref<i32>
      %new = arith.addi %old, %c1 : i32
      memref.store %new, %partial[] : memref<i32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %expected = arith.constant 2000 : i32
  %found = memref.load %n[] : memref<i32>
  %differs = arith.cmpi ne, %found, %expected : i32
  %wrong = arith.extui %differs : i1 to i32
  return %wrong : i32
}
