// The core form of:
//
//   total = 0
//   !$acc parallel loop copy(a(1:n)) reduction(+:total)
//   do i = 1, n
//     a(i) = factor * a(i)
//     total = total + a(i)
//   end do

acc.reduction.recipe @sum : !llvm.ptr reduction_operator <add> init {
^bb0(%original: !llvm.ptr):
  %one = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %private = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  llvm.store %zero, %private : f64, !llvm.ptr
  acc.yield %private : !llvm.ptr
} combiner {
^bb0(%original: !llvm.ptr, %private: !llvm.ptr):
  %x = llvm.load %original : !llvm.ptr -> f64
  %y = llvm.load %private : !llvm.ptr -> f64
  %sum = llvm.fadd %x, %y : f64
  llvm.store %sum, %original : f64, !llvm.ptr
  acc.yield %original : !llvm.ptr
}

llvm.func @scale(%a: !llvm.ptr, %n: i64, %factor: f64) -> f64 {
  %c0 = llvm.mlir.constant(0 : i64) : i64
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %total = llvm.alloca %c1 x f64 : (i64) -> !llvm.ptr
  llvm.store %zero, %total : f64, !llvm.ptr

  %all = acc.bounds extent(%n : i64) startIdx(%c1 : i64)
  %on_device = acc.copyin varPtr(%a : !llvm.ptr) varType(f64) bounds(%all) -> !llvm.ptr
      {dataClause = #acc<data_clause acc_copy>, name = "a(1:n)"}
  %partial = acc.reduction varPtr(%total : !llvm.ptr) varType(f64) recipe(@sum) -> !llvm.ptr
      {name = "total"}
  acc.parallel combined(loop) dataOperands(%on_device : !llvm.ptr) reduction(%partial : !llvm.ptr) {
    acc.loop combined(parallel) control(%i : i64) = (%c0 : i64) to (%n : i64) step (%c1 : i64) {
      %at = llvm.getelementptr %on_device[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f64
      %old = llvm.load %at : !llvm.ptr -> f64
      %new = llvm.fmul %factor, %old : f64
      llvm.store %new, %at : f64, !llvm.ptr
      %before = llvm.load %partial : !llvm.ptr -> f64
      %after = llvm.fadd %before, %new : f64
      llvm.store %after, %partial : f64, !llvm.ptr
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%on_device : !llvm.ptr) bounds(%all) to varPtr(%a : !llvm.ptr) varType(f64)
      {dataClause = #acc<data_clause acc_copy>, name = "a(1:n)"}

  %result = llvm.load %total : !llvm.ptr -> f64
  llvm.return %result : f64
}
