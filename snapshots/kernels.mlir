// The second loop runs only if the first leaves a positive sum.
llvm.func @kernels(%a: !llvm.ptr) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  %n = llvm.mlir.constant(100 : i32) : i32
  %sum = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
  llvm.store %c0, %sum : i32, !llvm.ptr
  acc.kernels {
    acc.loop control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %at = llvm.getelementptr %a[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %x = llvm.load %at : !llvm.ptr -> i32
      %before = llvm.load %sum : !llvm.ptr -> i32
      %after = llvm.add %before, %x : i32
      llvm.store %after, %sum : i32, !llvm.ptr
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>], acclower.arrays_independent}
    %total = llvm.load %sum : !llvm.ptr -> i32
    %positive = llvm.icmp "sgt" %total, %c0 : i32
    llvm.cond_br %positive, ^fill, ^end
  ^fill:
    acc.loop control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %at = llvm.getelementptr %a[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %total, %at : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    llvm.br ^end
  ^end:
    acc.terminator
  }
  llvm.return
}
