// mlir-opt's main function, with the input checked before it is parsed, and an
// output file written only once the result is whole.

#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

extern "C" void acclowerExitOnFatalError(const char *prefix);

// Takes a file's name and contents. If it fails, it has said why.
using FileAction = bool (*)(MlirStringRef name, MlirStringRef bytes);

extern "C" bool acclowerOptMain(int argc, char **argv, const char *version,
                                FileAction admit, FileAction write) {
  llvm::cl::AddExtraVersionPrinter([=](llvm::raw_ostream &stream) {
    stream << "acclower " << version << "\n";
  });
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "OpenACC to LLVM\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return succeeded(MlirOptMain(argc, argv, input, output, registry));

  llvm::InitLLVM stackTraces(argc, argv);
  acclowerExitOnFatalError("acc-opt: error: ");
  std::string error;
  auto file = openInputFile(input, &error);
  if (!file) {
    llvm::errs() << "acc-opt: error: " << error << "\n";
    return false;
  }
  if (llvm::StringRef text = file->getBuffer();
      text.consume_front("\xEF\xBB\xBF"))
    file =
        llvm::MemoryBuffer::getMemBufferCopy(text, file->getBufferIdentifier());
  if (!admit(wrap(file->getBufferIdentifier()), wrap(file->getBuffer())))
    return false;
  if (output == "-")
    return succeeded(
        MlirOptMain(llvm::outs(), std::move(file), registry, config));

  std::string result;
  llvm::raw_string_ostream stream(result);
  return succeeded(MlirOptMain(stream, std::move(file), registry, config)) &&
         write(wrap(llvm::StringRef(output)), wrap(llvm::StringRef(result)));
}
