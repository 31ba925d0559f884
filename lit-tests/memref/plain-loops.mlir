// Loops of scf in `kernels` are judged through views of their memrefs, and keep what they carry.
// RUN: %run-main
// RUN: acc-translate -Minfo --emit=obj %s -o %t.o 2>&1 | FileCheck %s

!line = memref<64xindex>
!half = memref<32xindex, strided<[1], offset: ?>>
!alternate = memref<32xindex, strided<[2], offset: ?>>
!row = memref<8xindex, strided<[1], offset: ?>>
!element = memref<i64, strided<[], offset: ?>>

// Sets each element to its subscript.
func.func private @reset(%a: !line) {
  affine.for %i = 0 to 64 {
    affine.store %i, %a[%i] : !line
  }
  return
}

// Whether the elements do not add up to `expected`. It resets them.
func.func private @is_wrong(%a: !line, %expected: index) -> i1 {
  %c0 = arith.constant 0 : index
  %sum = affine.for %i = 0 to 64 iter_args(%old = %c0) -> index {
    %x = affine.load %a[%i] : !line
    %new = arith.addi %old, %x : index
    affine.yield %new : index
  }
  call @reset(%a) : (!line) -> ()
  %wrong = arith.cmpi ne, %sum, %expected : index
  return %wrong : i1
}

// CHECK-LABEL: kernels in halves
// CHECK: loop gang vector
func.func @halves(%a: !line) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %low = memref.subview %a[%c0] [32] [1] : !line to !half
  %high = memref.subview %a[%c32] [32] [1] : !line to !half
  acc.kernels {
    affine.for %i = 0 to 32 {
      %x = affine.load %low[31 - %i] : !half
      affine.store %x, %high[%i] : !half
    }
    acc.terminator
  }
  return
}

// CHECK-LABEL: kernels in even_and_odd
// CHECK: loop gang vector
// CHECK: loop seq, because one iteration may write
func.func @even_and_odd(%a: !line) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    %even = memref.subview %a[%c0] [32] [2] : !line to !alternate
    %odd = memref.subview %a[%c1] [32] [2] : !line to !alternate
    affine.for %i = 1 to 32 {
      %x = affine.load %odd[%i - 1] : !alternate
      affine.store %x, %even[%i] : !alternate
    }
    affine.for %i = 1 to 32 {
      %x = affine.load %a[2 * %i - 1] : !line
      affine.store %x, %odd[%i] : !alternate
    }
    acc.terminator
  }
  return
}

// A view of another shape is judged by its own subscripts, but shares its storage.
// CHECK-LABEL: kernels in reshaped
// CHECK: loop gang
// CHECK: loop vector
// CHECK-LABEL: kernels in reshaped
// CHECK: tested at run time
func.func @reshaped(%a: !line {llvm.noalias}) {
  %grid = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : !line into memref<8x8xindex>
  acc.kernels {
    affine.for %i = 0 to 8 {
      %row = memref.subview %grid[%i, 0] [1, 8] [1, 1] : memref<8x8xindex> to !row
      affine.for %j = 0 to 8 {
        affine.store %i, %row[%j] : !row
      }
    }
    acc.terminator
  }
  acc.kernels {
    affine.for %i = 1 to 8 {
      %x = affine.load %a[8 * %i - 8] : !line
      affine.store %x, %grid[%i, 0] : memref<8x8xindex>
    }
    acc.terminator
  }
  return
}

// CHECK-LABEL: kernels in distinct
// CHECK: loop gang vector{{$}}
// CHECK-NOT: overlap
func.func @distinct(%first: !line, %second: !line) {
  %a, %b = memref.distinct_objects %first, %second : !line, !line
  acc.kernels {
    affine.for %i = 0 to 64 {
      %x = affine.load %b[%i floordiv 2] : !line
      affine.store %x, %a[%i] : !line
    }
    acc.terminator
  }
  return
}

// These are promised to be parallel, which their subscripts do not show.
// CHECK-LABEL: kernels in promised
// CHECK: loop gang vector
// CHECK: loop gang vector collapse(2)
func.func @promised(%a: !line {llvm.noalias}, %b: !line {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  acc.kernels {
    scf.forall (%i) in (64) {
      %at = memref.load %b[%i] : !line
      memref.store %c1, %a[%at] : !line
    }
    %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%c8, %c64) step (%c1, %c1) init(%c8) -> index {
      %x = memref.load %b[%j] : !line
      scf.reduce(%x : index) {
      ^bb0(%left: index, %right: index):
        %both = arith.addi %left, %right : index
        scf.reduce.return %both : index
      }
    }
    memref.store %sum, %a[%c0] : !line
    acc.terminator
  }
  return
}

// Each old value is needed after the new one is known.
// CHECK-LABEL: kernels in carried
// CHECK: loop seq
// CHECK: loop seq
func.func @carried(%a: !line) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    %last:2 = affine.for %i = 0 to 10 iter_args(%x = %c0, %y = %c1) -> (index, index) {
      %z = arith.addi %x, %y : index
      affine.yield %y, %z : index, index
    }
    %r = affine.for %i = 0 to 4 iter_args(%old = %last#0) -> index {
      %is = arith.cmpi ne, %i, %c1 : index
      %chosen = scf.if %is -> index {
        %more = affine.for %j = 0 to 2 iter_args(%sum = %old) -> index {
          %next = arith.addi %sum, %old : index
          affine.yield %next : index
        }
        scf.yield %more : index
      } else {
        scf.yield %old : index
      }
      affine.store %old, %a[%i] : !line
      affine.yield %chosen : index
    }
    affine.store %r, %a[4] : !line
    acc.terminator
  }
  return
}

// Both kinds of atomic, on elements that several iterations share.
func.func @tallies(%a: !line) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1 : i64
  %counts = memref.alloca() : memref<2xi64>
  memref.store %one, %counts[%c0] : memref<2xi64>
  memref.store %one, %counts[%c1] : memref<2xi64>
  acc.kernels {
    scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
      %parity = arith.andi %i, %c1 : index
      %count = memref.subview %counts[%parity] [1] [1] : memref<2xi64> to !element
      acc.atomic.update %count : !element {
      ^bb0(%old: i64):
        %new = arith.addi %old, %one : i64
        acc.yield %new : i64
      }
      %unused = memref.atomic_rmw addi %one, %counts[%c1] : (i64, memref<2xi64>) -> i64
    }
    acc.terminator
  }
  %odd = memref.load %counts[%c1] : memref<2xi64>
  %found = arith.index_cast %odd : i64 to index
  memref.store %found, %a[%c0] : !line
  return
}

func.func @main() -> i32 {
  %a = memref.alloc() : !line
  %b = memref.alloc() : !line
  call @reset(%a) : (!line) -> ()
  call @reset(%b) : (!line) -> ()

  call @halves(%a) : (!line) -> ()
  %sum1 = arith.constant 992 : index
  %wrong1 = call @is_wrong(%a, %sum1) : (!line, index) -> i1
  call @even_and_odd(%a) : (!line) -> ()
  %sum2 = arith.constant 993 : index
  %wrong2 = call @is_wrong(%a, %sum2) : (!line, index) -> i1
  call @reshaped(%a) : (!line) -> ()
  %sum3 = arith.constant 196 : index
  %wrong3 = call @is_wrong(%a, %sum3) : (!line, index) -> i1
  call @distinct(%a, %b) : (!line, !line) -> ()
  %wrong4 = call @is_wrong(%a, %sum1) : (!line, index) -> i1
  call @promised(%a, %b) : (!line, !line) -> ()
  %sum5 = arith.constant 16199 : index
  %wrong5 = call @is_wrong(%a, %sum5) : (!line, index) -> i1
  call @carried(%a) : (!line) -> ()
  %sum6 = arith.constant 4371 : index
  %wrong6 = call @is_wrong(%a, %sum6) : (!line, index) -> i1
  call @tallies(%a) : (!line) -> ()
  %sum7 = arith.constant 2113 : index
  %wrong7 = call @is_wrong(%a, %sum7) : (!line, index) -> i1

  %any2 = arith.ori %wrong1, %wrong2 : i1
  %any3 = arith.ori %any2, %wrong3 : i1
  %any4 = arith.ori %any3, %wrong4 : i1
  %any5 = arith.ori %any4, %wrong5 : i1
  %any6 = arith.ori %any5, %wrong6 : i1
  %any7 = arith.ori %any6, %wrong7 : i1
  %status = arith.extui %any7 : i1 to i32
  return %status : i32
}
