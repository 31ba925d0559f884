// A front end may leave a construct's block without a terminator. The verifier would refuse it.
// RUN: %record %s --acc-to-llvm --verify-each=false --mlir-very-unsafe-disable-verifier-on-parsing \
// RUN:   | grep -v ^slot | FileCheck %s

func.func private @watch(i64) -> !llvm.ptr
func.func private @mark(i32)

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %bytes = arith.constant 4 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  // CHECK: data_begin
  // CHECK-NEXT: mark 0
  // CHECK-NEXT: data_end
  %present = acc.present varPtr(%a : !llvm.ptr) varType(f32) -> !llvm.ptr
  acc.data dataOperands(%present : !llvm.ptr) {
    func.call @mark(%zero) : (i32) -> ()
  }
  return %zero : i32
}
