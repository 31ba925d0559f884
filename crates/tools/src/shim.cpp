// What the tools need from MLIR and LLVM beyond their C APIs.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static DialectRegistry allDialects() {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  return registry;
}

extern "C" {

// Parses text or bytecode. From here on, the context prints its diagnostics
// with the source line; the printer is left to the end of the process.
MlirModule acclowerParseModule(MlirContext handle, MlirStringRef bytes,
                               MlirStringRef name) {
  MLIRContext *context = unwrap(handle);
  context->appendDialectRegistry(allDialects());
  context->printOpOnDiagnostic(false);
  auto *sources = new llvm::SourceMgr;
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(unwrap(bytes), unwrap(name)), {});
  new SourceMgrDiagnosticHandler(*sources, context);
  return wrap(parseSourceFile<ModuleOp>(*sources, context).release());
}

// LLVM itself only warns of an unknown processor, and may then abort.
bool acclowerIsUnknownCpu(MlirStringRef tripleName, MlirStringRef cpu) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargetMCs();
  llvm::Triple triple(unwrap(tripleName));
  std::string error;
  const auto *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return false;
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      target->createMCSubtargetInfo(triple, "", ""));
  return !info->isCPUStringValid(unwrap(cpu));
}

// LLVM reports some faults of its input, such as an intrinsic of another
// target, as fatal errors, which abort by default. So does a lack of memory.
void acclowerExitOnFatalError(const char *prefix) {
  auto report = [](void *prefix, const char *reason, bool) {
    llvm::errs() << static_cast<const char *>(prefix) << reason << "\n";
    std::_Exit(1);
  };
  llvm::install_fatal_error_handler(report, const_cast<char *>(prefix));
  llvm::install_bad_alloc_error_handler(report, const_cast<char *>(prefix));
  std::set_new_handler([] { llvm::report_bad_alloc_error("out of memory"); });
}
}
