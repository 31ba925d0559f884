// Data clauses, recipes and atomics on memrefs, with scf, cf and math in the kernels.
// RUN: %run-main

acc.reduction.recipe @sum : memref<f64> reduction_operator <add> init {
^bb0(%original: memref<f64>):
  %private = memref.alloca() : memref<f64>
  %zero = arith.constant 0.0 : f64
  memref.store %zero, %private[] : memref<f64>
  acc.yield %private : memref<f64>
} combiner {
^bb0(%original: memref<f64>, %private: memref<f64>):
  %x = memref.load %original[] : memref<f64>
  %y = memref.load %private[] : memref<f64>
  %sum = arith.addf %x, %y : f64
  memref.store %sum, %original[] : memref<f64>
  acc.yield %original : memref<f64>
}

acc.firstprivate.recipe @copy : memref<?xf64> init {
^bb0(%original: memref<?xf64>):
  %c0 = arith.constant 0 : index
  %size = memref.dim %original, %c0 : memref<?xf64>
  %private = memref.alloc(%size) : memref<?xf64>
  acc.yield %private : memref<?xf64>
} copy {
^bb0(%original: memref<?xf64>, %private: memref<?xf64>):
  memref.copy %original, %private : memref<?xf64> to memref<?xf64>
  acc.terminator
} destroy {
^bb0(%original: memref<?xf64>, %private: memref<?xf64>):
  memref.dealloc %private : memref<?xf64>
  acc.terminator
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %n = arith.constant 1000 : index
  %zero = arith.constant 0.0 : f64
  %four = arith.constant 4.0 : f64
  %none = arith.constant 0 : i32
  %a = memref.alloc(%n) : memref<?xf64>
  %scratch = memref.alloc(%c2) : memref<?xf64>
  %total = memref.alloca() : memref<f64>
  %visits = memref.alloca() : memref<i32>
  memref.store %four, %scratch[%c0] : memref<?xf64>
  memref.store %four, %total[] : memref<f64>
  memref.store %none, %visits[] : memref<i32>

  %a_created = acc.create varPtr(%a : memref<?xf64>) -> memref<?xf64> {name = "a"}
  %visits_in = acc.copyin varPtr(%visits : memref<i32>) -> memref<i32> {dataClause = #acc<data_clause acc_copy>}
  acc.data dataOperands(%a_created, %visits_in : memref<?xf64>, memref<i32>) {
    %own = acc.firstprivate varPtr(%scratch : memref<?xf64>) recipe(@copy) -> memref<?xf64>
    %a_present = acc.present varPtr(%a_created : memref<?xf64>) -> memref<?xf64>
    acc.parallel dataOperands(%a_present : memref<?xf64>) firstprivate(%own : memref<?xf64>) {
      acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        %square = memref.load %own[%c0] : memref<?xf64>
        %root = math.sqrt %square : f64
        memref.store %root, %scratch[%c1] : memref<?xf64>
        %early = arith.cmpi ult, %i, %c9 : index
        cf.cond_br %early, ^early, ^store(%root : f64)
      ^early:
        acc.atomic.update %visits : memref<i32> {
        ^bb0(%old: i32):
          %one = arith.constant 1 : i32
          %new = arith.addi %old, %one : i32
          acc.yield %new : i32
        }
        %nothing = math.erf %zero : f64
        cf.br ^store(%nothing : f64)
      ^store(%value: f64):
        memref.store %value, %a_present[%i] : memref<?xf64>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
    acc.delete accPtr(%a_present : memref<?xf64>) {dataClause = #acc<data_clause acc_present>}

    acc.parallel {
      %partial = acc.reduction varPtr(%total : memref<f64>) recipe(@sum) -> memref<f64>
      acc.loop reduction(%partial : memref<f64>) control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        %x = memref.load %a[%i] : memref<?xf64>
        %old = memref.load %partial[] : memref<f64>
        %new = arith.addf %old, %x : f64
        memref.store %new, %partial[] : memref<f64>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }

    %ninth = acc.bounds lowerbound(%c9 : index) extent(%c1 : index)
    %a_part = acc.getdeviceptr varPtr(%a : memref<?xf64>) bounds(%ninth) -> memref<?xf64> {dataClause = #acc<data_clause acc_update_host>}
    acc.update dataOperands(%a_part : memref<?xf64>)
    acc.update_host accPtr(%a_part : memref<?xf64>) bounds(%ninth) to varPtr(%a : memref<?xf64>)
    acc.terminator
  }
  acc.delete accPtr(%a_created : memref<?xf64>) {dataClause = #acc<data_clause acc_create>}
  acc.copyout accPtr(%visits_in : memref<i32>) to varPtr(%visits : memref<i32>) {dataClause = #acc<data_clause acc_copy>}

  // 4 + 991 * 2, and 2 more for the element that was updated, and 9 visits.
  %sum = memref.load %total[] : memref<f64>
  %element = memref.load %a[%c9] : memref<?xf64>
  %both = arith.addf %sum, %element : f64
  %count = memref.load %visits[] : memref<i32>
  %real_count = arith.sitofp %count : i32 to f64
  %found = arith.addf %both, %real_count : f64
  %expected = arith.constant 1997.0 : f64
  %differs = arith.cmpf une, %found, %expected : f64
  %wrong = arith.extui %differs : i1 to i32
  return %wrong : i32
}
