// One loop for the whole grid, with no barrier.
llvm.func @flat(%a: !llvm.ptr, %n: i32) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  acc.parallel combined(loop) {
    acc.loop combined(parallel) control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %at = llvm.getelementptr %a[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %i, %at : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  llvm.return
}
