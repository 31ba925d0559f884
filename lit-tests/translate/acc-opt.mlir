// acc-opt has mlir-opt's command line, dialects and passes, beside ours.
// RUN: acc-opt --split-input-file --verify-diagnostics --canonicalize < %s | FileCheck %s
// RUN: acc-opt --help | FileCheck %s --check-prefix=HELP
// RUN: acc-opt --version | grep '^acclower [0-9]'

// HELP-DAG: --acc-to-llvm
// HELP-DAG: --acc-prepare
// HELP-DAG: --acc-outline
// HELP-DAG: --acc-lower-kernels
// HELP-DAG: --acc-lower-host

// CHECK: arith.constant 2 : i32
func.func @folds() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  return %two : i32
}

// -----

func.func @invalid() {
  // expected-error @+1 {{at least one}}
  acc.set
  return
}
