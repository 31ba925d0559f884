// The parts of MLIR that its C API does not reach.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Type.h"

using namespace mlir;

namespace {

using Wanted = bool (*)(const void *data, MlirStringRef operationName);

// Runs other passes only on IR that holds an operation for them.
struct ConditionalPasses
    : PassWrapper<ConditionalPasses, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConditionalPasses)

  StringRef getName() const override { return "acc-convert-other-dialects"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    // `convert-to-llvm` skips a dialect whose extension the tool lacks, and
    // fir-opt lacks most.
    registerAllExtensions(registry);
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult search = getOperation()->walk([&](Operation *op) {
      bool found = wanted(data, wrap(op->getName().getStringRef()));
      return found ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (search.wasInterrupted() && failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

  OpPassManager passes{ModuleOp::getOperationName()};
  Wanted wanted;
  const void *data;
};

} // namespace

extern "C" {

// Adding a module pass to any other manager is a fatal error.
bool acclowerTakesModulePasses(MlirOpPassManager manager) {
  StringRef module = ModuleOp::getOperationName();
  return unwrap(manager)->getOpName().value_or(module) == module ||
         unwrap(manager)->getNesting() == OpPassManager::Nesting::Implicit;
}

bool acclowerAddConditional(MlirOpPassManager manager, MlirStringRef pipeline,
                            Wanted wanted, const void *data) {
  auto pass = std::make_unique<ConditionalPasses>();
  pass->wanted = wanted;
  pass->data = data;
  if (failed(parsePassPipeline(unwrap(pipeline), pass->passes)))
    return false;
  unwrap(manager)->addPass(std::move(pass));
  return true;
}

// Takes `op` out of the IR and out of every use list, without freeing it.
void acclowerRetire(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  unwrap(op)->remove();
}

void acclowerDestroyRetired(MlirOperation op) {
  unwrap(op)->dropAllDefinedValueUses();
  unwrap(op)->dropAllUses();
  unwrap(op)->destroy();
}

MlirOperation acclowerLastOperation(MlirBlock block) {
  return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back());
}

MlirBlock acclowerSplitBefore(MlirOperation op) {
  return wrap(unwrap(op)->getBlock()->splitBlock(unwrap(op)));
}

// Reaches the properties that are not attributes, such as overflow flags.
bool acclowerSetProperties(MlirOperation op, MlirAttribute dictionary) {
  return succeeded(unwrap(op)->setPropertiesFromAttribute(
      unwrap(dictionary), [&] { return unwrap(op)->emitError(); }));
}

// Null if it has none.
MlirAttribute acclowerGetProperties(MlirOperation op) {
  return wrap(unwrap(op)->getPropertiesAsAttribute());
}

bool acclowerIsTerminator(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsTerminator>();
}

bool acclowerIsEffectFree(MlirOperation op) {
  return isMemoryEffectFree(unwrap(op));
}

// Negative if `type` is no array.
int64_t acclowerArrayLength(MlirType type) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(unwrap(type));
  return array ? static_cast<int64_t>(array.getNumElements()) : -1;
}

// 0 if `type` has no size. Every 64-bit target aligns numbers in this way.
uint64_t acclowerSizeOf(MlirType type) {
  if (!LLVM::isCompatibleType(unwrap(type)))
    return 0;
  llvm::LLVMContext context;
  llvm::Type *translated =
      LLVM::TypeToLLVMIRTranslator(context).translateType(unwrap(type));
  if (!translated->isSized())
    return 0;
  llvm::DataLayout layout("e-i64:64-i128:128-f80:128");
  return layout.getTypeAllocSize(translated).getKnownMinValue();
}

void acclowerAddFastMath(MlirOperation op, uint32_t flags) {
  if (auto old =
          unwrap(op)->getAttrOfType<LLVM::FastmathFlagsAttr>("fastmathFlags"))
    unwrap(op)->setAttr(
        "fastmathFlags",
        LLVM::FastmathFlagsAttr::get(
            old.getContext(), old.getValue() | LLVM::FastmathFlags(flags)));
}

// As a list of strings.
MlirAttribute acclowerTargetFeatures(MlirOperation function) {
  SmallVector<Attribute> names;
  if (auto found = unwrap(function)->getAttrOfType<LLVM::TargetFeaturesAttr>(
          "target_features"))
    llvm::append_range(names, found.getFeatures());
  return wrap(ArrayAttr::get(unwrap(function)->getContext(), names));
}

DominanceInfo *acclowerNewDominance() { return new DominanceInfo(); }

void acclowerDeleteDominance(DominanceInfo *info) { delete info; }

bool acclowerDominates(DominanceInfo *info, MlirOperation a, MlirOperation b) {
  return info->properlyDominates(unwrap(a), unwrap(b), /*enclosingOpOk=*/false);
}

bool acclowerBlockDominates(DominanceInfo *info, MlirBlock a, MlirBlock b) {
  return info->dominates(unwrap(a), unwrap(b));
}

void acclowerEmitWarning(MlirLocation location, MlirStringRef message) {
  emitWarning(unwrap(location)) << unwrap(message);
}

void acclowerEmitRemark(MlirLocation location, MlirStringRef message) {
  emitRemark(unwrap(location)) << unwrap(message);
}

using Complain = void (*)(void *handler, MlirStringRef message);
using BuildPipeline = bool (*)(const void *data, MlirOpPassManager manager,
                               MlirStringRef options, Complain, void *handler);

void acclowerRegisterPipeline(MlirStringRef name, MlirStringRef description,
                              BuildPipeline build, const void *data) {
  using Handler = function_ref<LogicalResult(const Twine &)>;
  Complain complain = [](void *handler, MlirStringRef message) {
    (void)(*static_cast<Handler *>(handler))(unwrap(message));
  };
  registerPassPipeline(
      unwrap(name), unwrap(description),
      [=](OpPassManager &manager, StringRef options, Handler handler) {
        return success(
            build(data, wrap(&manager), wrap(options), complain, &handler));
      },
      [](function_ref<void(const detail::PassOptions &)>) {});
}
}
