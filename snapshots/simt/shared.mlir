// The lanes fill their gang's array and may set its flag. Both are read after the loop.
llvm.func @shared(%a: !llvm.ptr, %n: i32) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  acc.parallel {
    %work = llvm.alloca %c1 x !llvm.array<64 x i32> : (i32) -> !llvm.ptr
    %found = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
    acc.loop gang control(%j : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      llvm.store %c0, %found : i32, !llvm.ptr
      acc.loop vector control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
        %at = llvm.getelementptr %work[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        llvm.store %j, %at : i32, !llvm.ptr
        %is_same = llvm.icmp "eq" %i, %j : i32
        llvm.cond_br %is_same, ^hit, ^end
      ^hit:
        llvm.store %c1, %found : i32, !llvm.ptr
        llvm.br ^end
      ^end:
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      %which = llvm.load %found : !llvm.ptr -> i32
      %from = llvm.getelementptr %work[%which] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %x = llvm.load %from : !llvm.ptr -> i32
      %to = llvm.getelementptr %a[%j] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %x, %to : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  llvm.return
}
