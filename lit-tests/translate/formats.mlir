// acc-translate lowers MLIR, and reads and writes each format.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: acc-translate %s -o direct.ll
// RUN: FileCheck %s < direct.ll

// Standard input, bytecode, lowered input, and Windows' line ends give the same result.
// RUN: acc-translate < %s | FileCheck %s
// RUN: acc-opt %s --emit-bytecode | acc-translate - | FileCheck %s
// RUN: acc-opt --acc-to-llvm %s | acc-translate | cmp - direct.ll
// RUN: sed '1s/^/\xef\xbb\xbf/; s/$/\r/' %s > windows.mlir
// RUN: acc-translate windows.mlir | FileCheck %s

// RUN: acc-translate direct.ll --emit=bc -o module.bc
// RUN: llvm-dis < module.bc | FileCheck %s
// RUN: acc-translate module.bc | FileCheck %s
// RUN: acc-translate < module.bc | FileCheck %s
// RUN: acc-translate < direct.ll | FileCheck %s

// Code is position-independent, and runs.
// RUN: acc-translate %s -O2 --emit=obj -o module.o
// RUN: clang -shared module.o -o module.so
// RUN: clang module.o %repository/lit-tests/support/recording-runtime.c -o from-object
// RUN: ./from-object | FileCheck %s --check-prefix=OUTPUT
// RUN: acc-translate module.bc --emit=asm -o module.s
// RUN: clang module.s %repository/lit-tests/support/recording-runtime.c -o from-assembly
// RUN: ./from-assembly | FileCheck %s --check-prefix=OUTPUT

// CHECK: target datalayout = "e-
// CHECK: target triple = "{{.*}}linux
// CHECK: call i32 @__tgt_acc_wait(

// LLVM's default layout would make this structure 12 bytes.
// OUTPUT: wait {{.*}} queues=[16]
func.func @main() -> i32 {
  %null = llvm.mlir.zero : !llvm.ptr
  %next = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i64)>
  %size = llvm.ptrtoint %next : !llvm.ptr to i64
  acc.wait(%size : i64)
  %zero = arith.constant 0 : i32
  return %zero : i32
}
