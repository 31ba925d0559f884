// flang's dialects and pass pipelines, which have no C API.

#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/HLFIR/Passes.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"

// Mirrors `Settings` in pipelines.rs.
struct Settings {
  int32_t optimisation, debugInfo, dwarfVersion, framePointer, complexRange;
  bool stackArrays, underscoring, versionLoops, wrapIntegers, instrument,
      openMP;
  bool noInfinities, noNans, approximateFunctions, noSignedZeros, unsafeMath;
  MlirStringRef source, reciprocals, vectorWidth, splitDwarfFile;
};

static MLIRToLLVMPassPipelineConfig configure(const Settings &settings) {
  using Level = llvm::OptimizationLevel;
  using Range = Fortran::frontend::CodeGenOptions::ComplexRangeKind;
  using namespace llvm::codegenoptions;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  const DebugInfoKind debugKinds[] = {NoDebugInfo, DebugLineTablesOnly,
                                      FullDebugInfo};
  const llvm::FramePointerKind framePointers[] = {
      llvm::FramePointerKind::None, llvm::FramePointerKind::NonLeaf,
      llvm::FramePointerKind::All};
  const Range ranges[] = {Range::CX_Full, Range::CX_Improved, Range::CX_Basic};

  MLIRToLLVMPassPipelineConfig config(levels[settings.optimisation]);
  config.AliasAnalysis = settings.optimisation > 0;
  config.DebugInfo = debugKinds[settings.debugInfo];
  config.DwarfVersion = settings.dwarfVersion;
  config.SplitDwarfFile = unwrap(settings.splitDwarfFile).str();
  config.FramePointerKind = framePointers[settings.framePointer];
  config.ComplexRange = ranges[settings.complexRange];
  config.StackArrays = settings.stackArrays;
  config.Underscoring = settings.underscoring;
  config.LoopVersioning = settings.versionLoops;
  config.NSWOnLoopVarInc = !settings.wrapIntegers;
  config.EnableOpenMP = settings.openMP;
  config.NoInfsFPMath = settings.noInfinities;
  config.NoNaNsFPMath = settings.noNans;
  config.ApproxFuncFPMath = settings.approximateFunctions;
  config.NoSignedZerosFPMath = settings.noSignedZeros;
  config.UnsafeFPMath = settings.unsafeMath;
  config.Reciprocals = unwrap(settings.reciprocals).str();
  config.PreferVectorWidth = unwrap(settings.vectorWidth).str();
  if (settings.instrument) {
    config.InstrumentFunctionEntry = "__cyg_profile_func_enter";
    config.InstrumentFunctionExit = "__cyg_profile_func_exit";
  }
  return config;
}

extern "C" {

void acclowerLoadFlang(MlirContext context) {
  mlir::DialectRegistry registry;
  fir::support::registerDialects(registry);
  fir::support::addFIRExtensions(registry);
  unwrap(context)->appendDialectRegistry(registry);
  fir::support::loadDialects(*unwrap(context));
  fir::support::registerLLVMTranslation(*unwrap(context));
}

MlirModule acclowerReadUnverified(MlirContext context, MlirStringRef path) {
  mlir::ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(
      mlir::parseSourceFile<mlir::ModuleOp>(unwrap(path), config).release());
}

// The first steps of flang's pipeline, which leave every assignment as it is.
void acclowerAddSimplification(MlirPassManager manager) {
  mlir::PassManager &passes = *unwrap(manager);
  fir::addCanonicalizerPassWithoutRegionSimplification(passes);
  passes.addPass(hlfir::createSimplifyHLFIRIntrinsics());
  passes.addPass(hlfir::createInlineElementals());
  fir::addCanonicalizerPassWithoutRegionSimplification(passes);
  passes.addPass(mlir::createCSEPass());
}

// The steps after those that it takes only when it optimises.
void acclowerAddInlineAssignment(MlirPassManager manager) {
  mlir::PassManager &passes = *unwrap(manager);
  passes.addPass(
      hlfir::createSimplifyHLFIRIntrinsics({/*allowNewSideEffects=*/true}));
  // None may be left for the whole pipeline to inline into a loop that stores.
  passes.addPass(hlfir::createInlineElementals());
  passes.addPass(hlfir::createPropagateFortranVariableAttributes());
  passes.addPass(hlfir::createOptimizedBufferization());
  passes.addPass(hlfir::createInlineHLFIRAssign());
}

void acclowerAddHlfirToFir(MlirPassManager manager, const Settings *settings) {
  unwrap(manager)->setNesting(mlir::OpPassManager::Nesting::Implicit);
  fir::createHLFIRToFIRPassPipeline(*unwrap(manager),
                                    settings->openMP ? fir::EnableOpenMP::Full
                                                     : fir::EnableOpenMP::None,
                                    configure(*settings).OptLevel);
}

void acclowerAddFirToLlvm(MlirPassManager manager, const Settings *settings) {
  unwrap(manager)->setNesting(mlir::OpPassManager::Nesting::Implicit);
  MLIRToLLVMPassPipelineConfig config = configure(*settings);
  fir::registerDefaultInlinerPass(config);
  fir::createDefaultFIROptimizerPassPipeline(*unwrap(manager), config);
  fir::createDefaultFIRCodeGenPassPipeline(*unwrap(manager), config,
                                           unwrap(settings->source));
}
}
