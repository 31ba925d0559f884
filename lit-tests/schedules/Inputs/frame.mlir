// What surrounds the loops of loops.test. The part between BEGIN and END is repeated for each.
!real = memref<f64>
!line = memref<4096xf64>
!list = memref<4096xindex>
!grid = memref<?x?xf64>
!part = memref<64xf64>
!work = memref<4xf64>
!planes = memref<2x64x64xf64>
!element = memref<f64, strided<[], offset: ?>>

memref.global @g : !planes
memref.global "private" @last : !real = dense<0.0>
func.func private @next_number() -> f64

func.func private @square(%x: f64) -> f64 {
  %y = arith.mulf %x, %x : f64
  return %y : f64
}

func.func private @bump(%x: !element) {
  %one = arith.constant 1.0 : f64
  %old = memref.load %x[] : !element
  %new = arith.addf %old, %one : f64
  memref.store %new, %x[] : !element
  return
}

func.func private @pass_on(%a: !line, %i: index) {
  %x = affine.load %a[%i] : !line
  affine.store %x, %a[%i + 1] : !line
  return
}

func.func private @remember(%x: f64) {
  %last = memref.get_global @last : !real
  memref.store %x, %last[] : !real
  return
}

func.func private @report(%results: !work, %s: f64, %c: index, %found: i1, %holds: i1) {
  %whole = arith.index_cast %c : index to i64
  %second = arith.sitofp %whole : i64 to f64
  %third = arith.uitofp %found : i1 to f64
  %fourth = arith.uitofp %holds : i1 to f64
  affine.store %s, %results[0] : !work
  affine.store %second, %results[1] : !work
  affine.store %third, %results[2] : !work
  affine.store %fourth, %results[3] : !work
  return
}

// BEGIN
func.func @mlir_NAME(%n: index, %m: index, %h: index, %a: !line {llvm.noalias},
    %b: !line {llvm.noalias}, %list: !list {llvm.noalias}, %u: !grid {llvm.noalias},
    %v: !grid {llvm.noalias}, %p: !part, %q: !part, %results: !work) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %false = arith.constant false
  %true = arith.constant true
  %g = memref.get_global @g : !planes
  %s = memref.alloca() : !real
  %t = memref.alloca() : !real
  %w = memref.alloca() : !work
  %c = memref.alloca() : memref<index>
  %k = memref.alloca() : memref<index>
  %found = memref.alloca() : memref<i1>
  %holds = memref.alloca() : memref<i1>
  memref.store %one, %s[] : !real
  memref.store %one, %w[%c1] : !work
  memref.store %c0, %c[] : memref<index>
  memref.store %false, %found[] : memref<i1>
  memref.store %true, %holds[] : memref<i1>
  // LOOP
  %0 = memref.load %s[] : !real
  %1 = memref.load %c[] : memref<index>
  %2 = memref.load %found[] : memref<i1>
  %3 = memref.load %holds[] : memref<i1>
  call @report(%results, %0, %1, %2, %3) : (!work, f64, index, i1, i1) -> ()
  return
}
// END
