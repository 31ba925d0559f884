// A vector routine, which the whole block calls, reduces into its own variable. It calls a function
// that reads a global.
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
llvm.mlir.global @offset(1 : i32) : i32
llvm.func @term(%i: i32) -> i32 {
  %at = llvm.mlir.addressof @offset : !llvm.ptr
  %x = llvm.load %at : !llvm.ptr -> i32
  %y = llvm.add %x, %i : i32
  llvm.return %y : i32
}
acc.routine @level func(@total) vector
llvm.func @total(%n: i32) -> i32 {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr
  llvm.store %c0, %s : i32, !llvm.ptr
  %partial = acc.reduction varPtr(%s : !llvm.ptr) varType(i32) recipe(@sum) -> !llvm.ptr
  acc.loop vector reduction(%partial : !llvm.ptr) control(%i : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
    %x = llvm.call @term(%i) : (i32) -> i32
    %old = llvm.load %partial : !llvm.ptr -> i32
    %new = llvm.add %old, %x : i32
    llvm.store %new, %partial : i32, !llvm.ptr
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  %result = llvm.load %s : !llvm.ptr -> i32
  llvm.return %result : i32
}
llvm.func @routine(%a: !llvm.ptr, %n: i32) {
  %c0 = llvm.mlir.constant(0 : i32) : i32
  %c1 = llvm.mlir.constant(1 : i32) : i32
  acc.parallel {
    acc.loop gang control(%j : i32) = (%c0 : i32) to (%n : i32) step (%c1 : i32) {
      %x = llvm.call @total(%j) : (i32) -> i32
      %at = llvm.getelementptr %a[%j] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %x, %at : i32, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  llvm.return
}
