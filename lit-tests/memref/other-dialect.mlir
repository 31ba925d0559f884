// The passes leave a dialect that they cannot convert, and translation names its operation.
// RUN: acc-opt --acc-to-llvm %s | grep 'linalg.fill ins'
// RUN: %fails acc-translate %s | FileCheck %s

func.func @clear(%a: memref<?xf32>, %zero: f32) {
  // CHECK: other-dialect.mlir:[[@LINE+1]]:3: error: converting this 'linalg.fill' to the LLVM dialect is not supported
  linalg.fill ins(%zero : f32) outs(%a : memref<?xf32>)
  acc.wait
  return
}
