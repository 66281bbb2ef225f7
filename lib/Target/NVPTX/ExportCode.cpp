//===- ExportCode.cpp - LLVM IR and PTX for a GPU -------------------------===//

#include "LongCode.h"
#include "tile/Target/LLVM/Support.h"
#include "tile/Target/NVPTX/Export.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;

static std::unique_ptr<llvm::TargetMachine>
createMachine(gpu::GPUModuleOp module) {
  initializeLLVMTargets();
  ArrayAttr targets = module.getTargetsAttr();
  auto gpu = targets && targets.size() == 1
                 ? dyn_cast<NVVM::NVVMTargetAttr>(targets[0])
                 : nullptr;
  if (!gpu) {
    module.emitOpError("expected one #nvvm.target");
    return nullptr;
  }
  llvm::Triple triple(gpu.getTriple());
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    module.emitOpError(error);
    return nullptr;
  }
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, gpu.getChip(), gpu.getFeatures(), llvm::TargetOptions(),
      /*RM=*/std::nullopt, /*CM=*/std::nullopt,
      llvm::CodeGenOptLevel::Aggressive));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     const nvptx::LongCodeFilter &filter) {
  // An iteration is a whole tile's work, so unrolling would only cost
  // registers.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.LoopVectorization =
      false;
  tuning.SLPVectorization = true;

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassInstrumentationCallbacks callbacks;
  filter.addTo(callbacks);
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, graphs, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3)
      .run(module, modules);
}

/// For sm_90, LLVM 22 converts a signed bit to bf16 as if it were unsigned. Its
/// optimiser also makes such conversions of wider ones.
static void replaceBitConversions(llvm::Function &function) {
  for (llvm::Instruction &cast :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isa<llvm::SIToFPInst>(cast) ||
        !cast.getOperand(0)->getType()->isIntOrIntVectorTy(1))
      continue;
    cast.replaceAllUsesWith(llvm::IRBuilder<>(&cast).CreateSelect(
        cast.getOperand(0), llvm::ConstantFP::get(cast.getType(), -1),
        llvm::ConstantFP::get(cast.getType(), 0)));
    cast.eraseFromParent();
  }
}

using Printer = function_ref<LogicalResult(
    llvm::Module &, llvm::TargetMachine &, llvm::raw_pwrite_stream &)>;

static FailureOr<std::string> exportWith(gpu::GPUModuleOp module,
                                         Printer print) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(module);
  ReportingLLVMContext context(module.getLoc());
  std::unique_ptr<llvm::Module> code =
      machine ? translateModuleToLLVMIR(module, context, "tilec") : nullptr;
  if (!code)
    return failure();
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  nvptx::LongCodeFilter filter(*code);
  context.setOptPassGate(filter);
  optimize(*code, *machine, filter);
  llvm::for_each(*code, replaceBitConversions);

  SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (failed(print(*code, *machine, stream)) || context.hasReportedError())
    return failure();
  return std::string(text);
}

FailureOr<std::string> nvptx::exportLLVM(gpu::GPUModuleOp module) {
  return exportWith(module, [](llvm::Module &code, llvm::TargetMachine &,
                               llvm::raw_pwrite_stream &stream) {
    code.print(stream, nullptr);
    return success();
  });
}

FailureOr<std::string> nvptx::exportPtx(gpu::GPUModuleOp module) {
  return exportWith(
      module,
      [&](llvm::Module &code, llvm::TargetMachine &machine,
          llvm::raw_pwrite_stream &stream) -> LogicalResult {
        llvm::legacy::PassManager passes;
        if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                        llvm::CodeGenFileType::AssemblyFile))
          return emitError(module.getLoc(),
                           "this build of LLVM cannot emit PTX");
        passes.run(code);
        return success();
      });
}
