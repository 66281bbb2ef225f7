//===- Backend.cpp - The GPU back end -------------------------------------===//

#include "../Backends.h"
#include "../LineTables.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/MathToArith/Passes.h"
#include "tile/Conversion/TileGPUToNVVM/Passes.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Target/NVPTX/Export.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> arch{*this, "arch", llvm::cl::init("sm_90a"),
                           llvm::cl::desc("The GPU architecture")};
  Option<bool> variants{
      *this, "variants", llvm::cl::init(true),
      llvm::cl::desc("Add a variant for dense arguments beside each kernel")};
};
} // namespace

/// Makes every decision that the kernels leave open.
static void addSchedulingPasses(OpPassManager &pm, const std::string &arch) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createInferSpawnFactsPass());
  pm.addNestedPass<KernelOp>(createScalarizeLoadsPass());
  pm.addNestedPass<KernelOp>(createGuardMasksPass());
  // Tensor cores take storage floats, so these are emulated only afterwards.
  pm.addNestedPass<KernelOp>(createSelectDotsPass({arch}));
  pm.addPass(createEmulateStorageFloatsPass());
  pm.addPass(createScalarizeDebuggingPass());
  OpPassManager &buffers = pm.nest<KernelOp>();
  buffers.addPass(createCanonicalizerPass());
  buffers.addPass(createShrinkBuffersPass({arch}));
  buffers.addPass(createFormRingsPass({.arch = arch}));
  buffers.addPass(createCSEPass());
  buffers.addPass(createPairBlocksPass({arch}));
  buffers.addPass(createChooseWarpsPass());
  pm.addPass(createShareWarpsPass());
  OpPassManager &kernels = pm.nest<KernelOp>();
  kernels.addPass(createScheduleGridPass({arch}));
  kernels.addPass(createSinkWaitsPass());
  kernels.addPass(createOverlapProductsPass());
  kernels.addPass(createSpecializeWarpsPass({arch}));
  kernels.addPass(createRotateLoopsPass());
  kernels.addPass(createStreamWritesPass());
  kernels.addPass(createCanonicalizerPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(createGroupSlicesPass());
  // From here on no canonicalisation runs: its patterns know nothing of
  // layouts.
  kernels.addPass(createAssignLayoutsPass());
  kernels.addPass(createSelectAccessesPass({arch}));
  kernels.addPass(createCSEPass());
  kernels.addPass(createAllocateSharedPass({arch}));
  kernels.addPass(createPipelineRingsPass());
  kernels.addPass(createInsertBarriersPass());
}

static void addLoweringPasses(OpPassManager &pm, const std::string &arch) {
  pm.addPass(createConvertToNVVMPass({arch}));
  OpPassManager &code = pm.nest<gpu::GPUModuleOp>();
  code.addPass(createCSEPass());
  code.addPass(createExpandMathPass({.target = arch}));
  code.addPass(createSCFToControlFlowPass());
  // Not convert-gpu-to-nvvm, which would make the math call libdevice.
  code.addPass(createConvertMathToLLVMPass());
  code.addPass(createArithToLLVMConversionPass());
  code.addPass(createConvertNVVMToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

static void addTilePasses(OpPassManager &pm, const std::string &arch,
                          bool variants) {
  buildPreparePipeline(pm, variants, kVectorBytes,
                       TileGPUDialect::getDialectNamespace());
  addSchedulingPasses(pm, arch);
}

static void buildGpuPipeline(OpPassManager &pm,
                             const PipelineOptions &options) {
  addTilePasses(pm, options.arch, options.variants);
  addLoweringPasses(pm, options.arch);
}

void tile::registerGpuDialects(DialectRegistry &registry) {
  registry.insert<TileGPUDialect, gpu::GPUDialect, NVVM::NVVMDialect>();
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

void tile::registerGpuPasses() {
  registerTileGPUPasses();
  registerTileGPUToNVVMPasses();
  registerPass([] { return createSCFToControlFlowPass(); });
  registerPass([] { return createConvertMathToLLVMPass(); });
  registerPass([] { return createArithToLLVMConversionPass(); });
  registerPass([] { return createConvertNVVMToLLVMPass(); });
  registerPass([] { return createConvertControlFlowToLLVMPass(); });
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
  PassPipelineRegistration<PipelineOptions>(
      "tile-to-nvvm", "Lower tile kernels to the llvm and nvvm dialects",
      buildGpuPipeline);
}

FailureOr<std::string> tile::compileForGpu(ModuleOp module,
                                           const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (failed(Architecture::lookup(options.target, nowhere)))
    return failure();
  if (options.output == OutputKind::Object ||
      options.output == OutputKind::Header)
    return emitError(nowhere,
                     "expected an output of ptx, cubin, asm or llvm for ")
           << options.target << ", got "
           << (options.output == OutputKind::Object ? "obj" : "header");

  auto pm = PassManager::on<ModuleOp>(module.getContext());
  addTilePasses(pm, options.target, options.variants);
  auto lowering = PassManager::on<ModuleOp>(module.getContext());
  addLoweringPasses(lowering, options.target);
  if (failed(pm.run(module)) || failed(runVerifyingOnce(lowering, module)) ||
      failed(addLineTables(module, LLVM::DIEmissionKind::DebugDirectivesOnly)))
    return failure();
  return exportForGpu(module, options);
}

FailureOr<std::string> tile::exportForGpu(ModuleOp module,
                                          const CompileOptions &options) {
  gpu::GPUModuleOp code = *module.getOps<gpu::GPUModuleOp>().begin();
  if (options.output == OutputKind::LLVM)
    return nvptx::exportLLVM(code);
  FailureOr<std::string> ptx = nvptx::exportPtx(code);
  if (failed(ptx) || options.output != OutputKind::Cubin)
    return ptx;
  return nvptx::assembleCubin(*ptx, options.target,
                              UnknownLoc::get(module.getContext()));
}
