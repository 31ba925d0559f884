// A vector loop with a scratch scalar, in a gang loop whose own store is the first thread's.
llvm.func @nest(%a: !llvm.ptr, %b: !llvm.ptr, %n: i32) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  acc.parallel {
    %t = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
    acc.loop gang control(%j : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %row = llvm.mul %j, %n : i32
      acc.loop vector control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
        %k = llvm.add %row, %i : i32
        llvm.store %k, %t : i32, !llvm.ptr
        %x = llvm.load %t : !llvm.ptr -> i32
        %at = llvm.getelementptr %a[%k] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        llvm.store %x, %at : i32, !llvm.ptr
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      %end = llvm.getelementptr %b[%j] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %row, %end : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  llvm.return
}
