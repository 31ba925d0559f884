// Valid IR that cannot be lowered gets a located error.
// RUN: acc-opt --acc-to-llvm --split-input-file --verify-diagnostics %s

func.func private @use(memref<*xf32>)
func.func @unranked(%a: memref<*xf32>) {
  // expected-error @+1 {{'memref<*xf32>', which is not a ranked and strided memref}}
  acc.parallel {
    func.call @use(%a) : (memref<*xf32>) -> ()
    acc.yield
  }
  return
}

// -----

func.func @memory_space(%a: memref<4xf32, 1>) {
  // expected-error @+1 {{in the default memory space, is not supported}}
  %in = acc.copyin varPtr(%a : memref<4xf32, 1>) -> memref<4xf32, 1>
  acc.enter_data dataOperands(%in : memref<4xf32, 1>)
  return
}

// -----

func.func @some_bounds(%a: memref<4x4xf32>, %n: index) {
  %bounds = acc.bounds upperbound(%n : index)
  // expected-error @+1 {{needs bounds for all its dimensions or for none}}
  %in = acc.copyin varPtr(%a : memref<4x4xf32>) bounds(%bounds) -> memref<4x4xf32>
  acc.enter_data dataOperands(%in : memref<4x4xf32>)
  return
}

// -----

func.func private @use(vector<[4]xf32>)
func.func @scalable(%v: vector<[4]xf32>) {
  // expected-error @+1 {{using a 'vector<[4]xf32>' from outside a compute construct}}
  acc.parallel {
    func.call @use(%v) : (vector<[4]xf32>) -> ()
    acc.yield
  }
  return
}
