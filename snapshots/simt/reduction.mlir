// A sum over the lanes of each gang, and then over the gangs.
acc.reduction.recipe @sum : !llvm.ptr reduction_operator <add> init {
^bb0(%original: !llvm.ptr):
  %one = llvm.mlir.constant(1 : i32) : i32
  %zero = llvm.mlir.constant(0 : i32) : i32
  %own = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %zero, %own : i32, !llvm.ptr
  acc.yield %own : !llvm.ptr
} combiner {
^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
  %x = llvm.load %original : !llvm.ptr -> i32
  %y = llvm.load %own : !llvm.ptr -> i32
  %z = llvm.add %x, %y : i32
  llvm.store %z, %original : i32, !llvm.ptr
  acc.yield %original : !llvm.ptr
}
llvm.func @reduction(%total: !llvm.ptr, %n: i32) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  %partial = acc.reduction varPtr(%total : !llvm.ptr) varType(i32) recipe(@sum) -> !llvm.ptr
  acc.parallel combined(loop) reduction(%partial : !llvm.ptr) {
    acc.loop combined(parallel) control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %old = llvm.load %partial : !llvm.ptr -> i32
      %new = llvm.add %old, %i : i32
      llvm.store %new, %partial : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  llvm.return
}
