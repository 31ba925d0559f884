// Argument arrays live in the entry block, so a directive in a loop never grows the stack.
// RUN: %record %s | grep stack | FileCheck %s --match-full-lines

// CHECK-COUNT-3: stack growth 0

func.func private @watch(i64) -> !llvm.ptr
func.func private @show_stack_growth()

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %bytes = arith.constant 16 : i64
  %a = func.call @watch(%bytes) : (i64) -> !llvm.ptr
  scf.for %i = %c0 to %c3 step %c1 {
    acc.wait(%i, %c1 : index, index)
    %section = acc.bounds extent(%c3 : index)
    %in = acc.copyin varPtr(%a : !llvm.ptr) varType(f32) bounds(%section) -> !llvm.ptr
    acc.data if(%true) dataOperands(%in : !llvm.ptr) {
      %to = acc.update_device varPtr(%a : !llvm.ptr) varType(f32) bounds(%section) -> !llvm.ptr
      acc.update wait({%i : index}) dataOperands(%to : !llvm.ptr)
      func.call @show_stack_growth() : () -> ()
      acc.terminator
    }
    acc.delete accPtr(%in : !llvm.ptr) bounds(%section) {dataClause = #acc<data_clause acc_copyin>}
  }
  return %zero : i32
}
