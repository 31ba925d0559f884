// mlir-opt's debugging flags see each stage.
// RUN: acc-opt --acc-to-llvm --mlir-print-ir-after-all --mlir-timing %s 2>&1 | FileCheck %s

// CHECK: IR Dump After acc-prepare
// CHECK: IR Dump After acc-outline
// CHECK: IR Dump After acc-lower-host
// CHECK: llvm.call @__tgt_acc_wait
// CHECK: Execution time report
// CHECK: acc-lower-host
func.func @f() {
  acc.wait
  return
}
