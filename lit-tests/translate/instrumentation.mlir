// mlir-opt's instrumentation sees each stage.
// RUN: acc-opt --acc-to-llvm --mlir-print-ir-after-all %s -o /dev/null 2>&1 | FileCheck %s
// RUN: acc-opt --acc-to-llvm --mlir-timing %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TIME

// CHECK: IR Dump After acc-prepare
// CHECK: IR Dump After acc-outline
// CHECK: acc.wait
// CHECK: IR Dump After acc-lower-host
// CHECK: llvm.call @__tgt_acc_wait
// CHECK: IR Dump After acc-lower-kernels
// TIME: %) acc-lower-host

// With no module around it, a function is left alone, as by MLIR's own module passes.
// RUN: acc-opt --acc-to-llvm --no-implicit-module %s | grep memref.alloc

func.func @f() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  acc.wait
  return %a : memref<4xf32>
}
