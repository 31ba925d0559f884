// Static, dynamic and strided memrefs reach a kernel without a clause.
// RUN: %run-main

memref.global "private" constant @weights : memref<2xi32> = dense<[10, 1]>

// Adds 10 * row + column to each element.
func.func @number(%a: memref<?x?xi32, strided<[?, ?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %weights = memref.get_global @weights : memref<2xi32>
  acc.parallel {
    %rows = memref.dim %a, %c0 : memref<?x?xi32, strided<[?, ?], offset: ?>>
    %columns = memref.dim %a, %c1 : memref<?x?xi32, strided<[?, ?], offset: ?>>
    acc.loop control(%i : index, %j : index) = (%c0, %c0 : index, index) to (%rows, %columns : index, index) step (%c1, %c1 : index, index) {
      %row = arith.index_cast %i : index to i32
      %column = arith.index_cast %j : index to i32
      %ten = memref.load %weights[%c0] : memref<2xi32>
      %tens = arith.muli %row, %ten : i32
      %number = arith.addi %tens, %column : i32
      %old = memref.load %a[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
      %new = arith.addi %old, %number : i32
      memref.store %new, %a[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], collapse = [2], collapseDeviceType = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

func.func @differs(%a: memref<6x8xi32>, %i: index, %j: index, %expected: i32) -> i32 {
  %found = memref.load %a[%i, %j] : memref<6x8xi32>
  %wrong = arith.cmpi ne, %found, %expected : i32
  %count = arith.extui %wrong : i1 to i32
  return %count : i32
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<6x8xi32>

  // A loop with no bounds of its own takes those of the scf.for in it.
  acc.kernels {
    acc.loop {
      scf.for %i = %c0 to %c6 step %c1 {
        scf.for %j = %c0 to %c8 step %c1 {
          memref.store %zero, %a[%i, %j] : memref<6x8xi32>
        }
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.terminator
  }

  %whole = memref.cast %a : memref<6x8xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @number(%whole) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()

  // Rows 1, 3 and 5, columns 2 and 5.
  %part = memref.subview %a[1, 2] [3, 2] [2, 3] : memref<6x8xi32> to memref<3x2xi32, strided<[16, 3], offset: 10>>
  %view = memref.cast %part : memref<3x2xi32, strided<[16, 3], offset: 10>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  call @number(%view) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> ()
  acc.serial {
    %thousand = arith.constant 1000 : i32
    memref.store %thousand, %part[%c0, %c1] : memref<3x2xi32, strided<[16, 3], offset: 10>>
    acc.yield
  }

  %e0 = arith.constant 76 : i32
  %e1 = arith.constant 56 : i32
  %e2 = arith.constant 1000 : i32
  %w0 = call @differs(%a, %c5, %c5, %e0) : (memref<6x8xi32>, index, index, i32) -> i32
  %w1 = call @differs(%a, %c5, %c6, %e1) : (memref<6x8xi32>, index, index, i32) -> i32
  %w2 = call @differs(%a, %c1, %c5, %e2) : (memref<6x8xi32>, index, index, i32) -> i32
  %w01 = arith.addi %w0, %w1 : i32
  %wrong = arith.addi %w01, %w2 : i32
  return %wrong : i32
}
