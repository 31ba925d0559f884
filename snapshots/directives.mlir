llvm.func @use(!llvm.ptr)

llvm.func @directives(%a: !llvm.ptr, %queue: i32, %wanted: i1) {
  acc.init
  %in = acc.copyin varPtr(%a : !llvm.ptr) varType(!llvm.array<8 x f32>) -> !llvm.ptr {name = "a"}
  acc.data dataOperands(%in : !llvm.ptr) async(%queue : i32) {
    acc.wait(%queue : i32) if(%wanted)
    %address = acc.use_device varPtr(%a : !llvm.ptr) varType(!llvm.array<8 x f32>) -> !llvm.ptr
    acc.host_data if(%wanted) dataOperands(%address : !llvm.ptr) {
      llvm.call @use(%address) : (!llvm.ptr) -> ()
      acc.terminator
    }
    acc.terminator
  }
  acc.delete accPtr(%in : !llvm.ptr) {dataClause = #acc<data_clause acc_copyin>}
  llvm.return
}
