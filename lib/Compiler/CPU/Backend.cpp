//===- Backend.cpp - The CPU back end -------------------------------------===//

#include "../Backends.h"
#include "../LineTables.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/MathToArith/Passes.h"
#include "tile/Conversion/OpenMPToRuntime/Passes.h"
#include "tile/Conversion/TileCPUToLLVM/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/IR/TileCPU.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Target/CPU/Export.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/AMX/AMXDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> cpu{
      *this, "cpu", llvm::cl::init("native"),
      llvm::cl::desc("One of LLVM's processor names, or 'native'")};
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The target triple; the host's by default")};
  Option<bool> variants{
      *this, "variants", llvm::cl::init(true),
      llvm::cl::desc("Add a variant for dense arguments beside each kernel")};
};
} // namespace

/// Nothing on a CPU gains from aligned rows.
static void buildCpuPreparePipeline(OpPassManager &pm, bool variants) {
  buildPreparePipeline(pm, variants, /*alignment=*/1);
  pm.addPass(createEmulateStorageFloatsPass());
  pm.addPass(createScalarizeDebuggingPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createInferSpawnFactsPass());
}

/// `lowering` gets the passes that come once the tiles are loops.
static llvm::Error buildCpuPipeline(OpPassManager &pm, OpPassManager &lowering,
                                    const PipelineOptions &options) {
  llvm::Expected<Processor> processor =
      Processor::get(options.cpu, options.triple);
  if (!processor)
    return processor.takeError();
  std::string features = processor->getFeatures();

  buildCpuPreparePipeline(pm, options.variants);
  pm.addNestedPass<KernelOp>(createExpandThinDotsPass());
  pm.addNestedPass<KernelOp>(createGuardMasksPass());
  pm.addPass(createCountLoopsPass());
  pm.addPass(createEstimateWorkPass());
  pm.addPass(createBufferizePass());
  pm.addPass(createLimitFusionPass());
  pm.addPass(createPlanStreamingPass({.features = features}));
  pm.addPass(createPlanPrefetchesPass());
  pm.addPass(createPackPanelsPass({.features = features}));
  pm.addPass(createVectorizePass({features}));
  lowering.addPass(createLowerMultiplyPass({features}));
  lowering.addPass(createAllocateArenaPass());
  lowering.addPass(createDistributeGridPass());
  lowering.addPass(createLowerPanelCachesPass());
  lowering.addPass(createLowerEffectsPass());
  lowering.addPass(createAddEntryPointsPass({options.cpu, options.triple}));
  lowering.addPass(createCSEPass());
  lowering.addPass(createExpandMathPass({"cpu", features}));
  lowering.addPass(createSCFToControlFlowPass());
  lowering.addPass(cpu::createConvertToLLVMPass({options.cpu, options.triple}));
  return llvm::Error::success();
}

void tile::registerCpuDialects(DialectRegistry &registry) {
  registry.insert<TileCPUDialect, amx::AMXDialect, omp::OpenMPDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerOpenMPDialectTranslation(registry);
}

void tile::registerCpuPasses() {
  registerTileCPUPasses();
  registerTileCPUToLLVMPasses();
  openmp::registerTileOpenMPPasses();
  openmp::registerOpenMPToRuntimePasses();
  registerPassPipeline(
      "omp-runtime",
      "Optimise omp operations, and lower them for libomp, libgomp, pool, "
      "pmsis or a rule file",
      [](OpPassManager &pm, StringRef runtime,
         function_ref<LogicalResult(const Twine &)>) {
        openmp::buildLoweringPipeline(pm, runtime);
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)>) {});
  registerPass([] { return createSCFToControlFlowPass(); });
  // Unlike PassPipelineRegistration, this form can reject an option's value.
  registerPassPipeline(
      "tile-to-llvm", "Lower tile kernels to the llvm and omp dialects",
      [](OpPassManager &pm, StringRef text,
         function_ref<LogicalResult(const Twine &)> reportError) {
        PipelineOptions options;
        if (failed(options.parseFromString(text)))
          return failure();
        if (llvm::Error error = buildCpuPipeline(pm, pm, options))
          return reportError(toString(std::move(error)));
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(PipelineOptions());
      });
}

FailureOr<std::string> tile::compileForCpu(ModuleOp module,
                                           const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (options.output == OutputKind::Ptx || options.output == OutputKind::Cubin)
    return emitError(nowhere, "expected an output of obj, asm, llvm or header "
                              "for the cpu target, got ")
           << (options.output == OutputKind::Ptx ? "ptx" : "cubin");
  llvm::Expected<Processor> processor =
      Processor::get(options.cpu, options.triple);
  if (!processor)
    return emitError(nowhere, toString(processor.takeError()));

  auto pm = PassManager::on<ModuleOp>(module.getContext());
  if (options.output == OutputKind::Header) {
    buildCpuPreparePipeline(pm, options.variants);
    FailureOr<SmallVector<std::string>> flags =
        openmp::getLinkerFlags(options.ompRuntime, module.getContext());
    if (failed(flags) || failed(pm.run(module)))
      return failure();
    return exportHeader(describeEntryPoints(module), *flags);
  }

  PipelineOptions pipeline;
  pipeline.cpu = options.cpu;
  pipeline.triple = options.triple;
  pipeline.variants = options.variants;
  auto lowering = PassManager::on<ModuleOp>(module.getContext());
  llvm::cantFail(buildCpuPipeline(pm, lowering, pipeline));
  openmp::buildLoweringPipeline(lowering, options.ompRuntime);
  if (failed(pm.run(module)) || failed(runVerifyingOnce(lowering, module)) ||
      failed(addLineTables(module, LLVM::DIEmissionKind::LineTablesOnly)))
    return failure();
  return exportCode(module, *processor,
                    options.output == OutputKind::Object ? CodeForm::Object
                    : options.output == OutputKind::LLVM ? CodeForm::LLVM
                                                         : CodeForm::Assembly);
}
