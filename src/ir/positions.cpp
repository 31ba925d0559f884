// Makes source positions reach LLVM's optimisation records.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::LLVM;

static DISubprogramAttr scopeOf(LLVMFuncOp function) {
  auto fused =
      function.getLoc()->findInstanceOf<FusedLocWith<DISubprogramAttr>>();
  return fused ? fused.getMetadata() : nullptr;
}

// Gives a loop the position of its back edge. Otherwise LLVM guesses one from
// the code that it has moved before the loop.
template <typename Branch>
static void markStart(Branch branch, DISubprogramAttr scope) {
  MLIRContext *context = branch.getContext();
  LoopAnnotationAttr old = branch.getLoopAnnotationAttr();
  if (!old)
    old = LoopAnnotationAttr::get(context, {}, {}, {}, {}, {}, {}, {}, {}, {},
                                  {}, {}, {}, {}, {}, {});
  LocationAttr source = branch.getLoc();
  if (old.getStartLoc())
    source = old.getStartLoc();
  auto position = source.findInstanceOf<FileLineColLoc>();
  if (!position || position.getFilename().getValue().empty())
    return;
  auto start = cast<FusedLoc>(FusedLoc::get({position}, scope, context));
  branch.setLoopAnnotationAttr(LoopAnnotationAttr::get(
      context, old.getDisableNonforced(), old.getVectorize(),
      old.getInterleave(), old.getUnroll(), old.getUnrollAndJam(),
      old.getLicm(), old.getDistribute(), old.getPipeline(), old.getPeeled(),
      old.getUnswitch(), old.getMustProgress(), old.getIsVectorized(), start,
      {}, old.getParallelAccesses()));
}

static void markLoops(LLVMFuncOp function) {
  DominanceInfo dominance(function);
  for (Block &header : function.getBody()) {
    SmallVector<Operation *> backEdges;
    for (Block *from : header.getPredecessors())
      if (dominance.dominates(&header, from))
        backEdges.push_back(from->getTerminator());
    // Of several annotations LLVM keeps one, which must not be a new one.
    if (backEdges.size() != 1)
      continue;
    if (auto plain = dyn_cast<BrOp>(backEdges[0]))
      markStart(plain, scopeOf(function));
    else if (auto conditional = dyn_cast<CondBrOp>(backEdges[0]))
      markStart(conditional, scopeOf(function));
  }
}

// The object gets debug information only if some function has it already.
extern "C" bool acclowerKeepPositions(MlirOperation handle) {
  auto module = cast<ModuleOp>(unwrap(handle));
  DIScopeForLLVMFuncOpPassOptions options{DIEmissionKind::None};
  for (auto function : module.getOps<LLVMFuncOp>()) {
    DISubprogramAttr scope = scopeOf(function);
    if (scope && scope.getCompileUnit() &&
        scope.getCompileUnit().getEmissionKind() != DIEmissionKind::None)
      options.emissionKind = DIEmissionKind::LineTablesOnly;
  }
  PassManager manager(module->getName());
  manager.enableVerifier(false);
  manager.addPass(createDIScopeForLLVMFuncOpPass(options));
  if (failed(manager.run(module)))
    return false;
  llvm::for_each(module.getOps<LLVMFuncOp>(), markLoops);
  return true;
}
