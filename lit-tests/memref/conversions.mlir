// What MLIR's `convert-to-llvm` alone leaves behind, or lowers to a call of its runner library.
// RUN: %run-main

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 24 : index
  %low = arith.constant 0.0 : f32
  %high = arith.constant 20.0 : f32
  %small = memref.alloc(%c1) : memref<?xf32>
  %a = memref.realloc %small(%n) : memref<?xf32> to memref<?xf32>

  // a[i] = min(i, 20)
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %integer = arith.index_cast %i : index to i32
      %real = arith.sitofp %integer : i32 to f32
      %clamped = math.clampf %real to [%low, %high] : f32
      cf.br ^store(%clamped : f32)
    ^unreachable:
      %itself = arith.addf %itself, %itself : f32
      cf.br ^store(%itself : f32)
    ^store(%value: f32):
      memref.store %value, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }

  // b = [[1, 3, 5], [19, 20, 20]]
  %part = memref.reinterpret_cast %a to offset: [1], sizes: [2, 3], strides: [18, 2]
    : memref<?xf32> to memref<2x3xf32, strided<[18, 2], offset: 1>>
  %b = memref.alloc() : memref<2x3xf32>
  acc.serial {
    memref.copy %part, %b : memref<2x3xf32, strided<[18, 2], offset: 1>> to memref<2x3xf32>
    acc.yield
  }

  %x = memref.load %b[%c0, %c2] : memref<2x3xf32>
  %y = memref.load %b[%c1, %c0] : memref<2x3xf32>
  %z = memref.load %b[%c1, %c2] : memref<2x3xf32>
  %xy = arith.addf %x, %y : f32
  %sum = arith.addf %xy, %z : f32
  %expected = arith.constant 44.0 : f32
  %differs = arith.cmpf une, %sum, %expected : f32
  %wrong = arith.extui %differs : i1 to i32
  return %wrong : i32

^unreachable:
  %cycle = builtin.unrealized_conversion_cast %cycle : i32 to i32
  acc.parallel num_gangs({%cycle : i32}) {
    acc.yield
  }
  return %cycle : i32
}
