//===- Backend.cpp - The back end for recursive programs ------------------===//

#include "../Backends.h"
#include "Header.h"
#include "tile/Conversion/ForkToLLVM/Passes.h"
#include "tile/Conversion/MathToArith/Passes.h"
#include "tile/Conversion/OpenMPToRuntime/Passes.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Target/CPU/Export.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

static void buildLoweringPipeline(OpPassManager &pm,
                                  const std::string &target) {
  buildParallelPipeline(pm);
  pm.addPass(createForkToLLVMPass({target}));
  // On a CPU, math goes to the same library as Python's does.
  if (target != "cpu") {
    pm.addPass(createExpandMathPass({.target = target}));
    pm.addPass(createSCFToControlFlowPass());
    pm.addPass(createConvertNVVMToLLVMPass());
  }
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
}

void tile::registerRecursionPasses() {
  registerForkPasses();
  registerForkToLLVMPasses();
  PassPipelineRegistration<>(
      "fork-parallelize",
      "Add spawns and the counting of references to a recursive program",
      buildParallelPipeline);
}

bool tile::isRecursiveProgram(ModuleOp module) {
  return llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return function->hasAttr(kEntryAttrName);
  });
}

static LogicalResult check(ModuleOp module) {
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  pm.addPass(createCheckRecursionPass());
  if (failed(pm.run(module)))
    return failure();
  func::FuncOp entry = getEntry(module);
  StringRef name = entry.getName();
  if (name.empty() || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return entry.emitError("expected a name that C allows, got '")
           << name << "'";
  return success();
}

static FailureOr<std::string> emitForCpu(ModuleOp module,
                                         const CompileOptions &options) {
  MLIRContext *context = module.getContext();
  llvm::Expected<cpu::Processor> processor =
      cpu::Processor::get(options.cpu, options.triple);
  // Scalar code gains little from newer features, and nothing checks for them.
  if (processor && options.cpu == "native")
    processor = cpu::Processor::get(processor->getBaseline(), options.triple);
  if (!processor)
    return emitError(UnknownLoc::get(context), toString(processor.takeError()));
  if (options.output == OutputKind::Header) {
    FailureOr<SmallVector<std::string>> flags =
        openmp::getLinkerFlags(options.ompRuntime, context);
    if (failed(flags))
      return failure();
    return exportCpuHeader(module, *flags);
  }

  std::unique_ptr<llvm::TargetMachine> machine =
      processor->createTargetMachine();
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  StringAttr::get(context, machine->getTargetTriple().str()));
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(context,
                      machine->createDataLayout().getStringRepresentation()));
  auto pm = PassManager::on<ModuleOp>(context);
  buildLoweringPipeline(pm, options.target);
  openmp::buildLoweringPipeline(pm, options.ompRuntime);
  if (failed(pm.run(module)) ||
      module
          .walk([](Operation *op) -> WalkResult {
            if (isa<math::MathDialect>(op->getDialect()))
              return op->emitOpError(
                  "cannot be used in a recursive program for a CPU");
            return success();
          })
          .wasInterrupted())
    return failure();
  return cpu::exportProgram(
      module, *machine, /*level=*/2,
      options.output == OutputKind::Object ? cpu::CodeForm::Object
      : options.output == OutputKind::LLVM ? cpu::CodeForm::LLVM
                                           : cpu::CodeForm::Assembly);
}

static FailureOr<std::string> emitForGpu(ModuleOp module,
                                         const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (failed(tilegpu::Architecture::lookup(options.target, nowhere)))
    return failure();
  if (options.output == OutputKind::Header)
    return exportGpuHeader(module);
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  buildLoweringPipeline(pm, options.target);
  if (failed(pm.run(module)))
    return failure();
  return exportForGpu(module, options);
}

FailureOr<std::string> tile::compileRecursion(ModuleOp module,
                                              const CompileOptions &options) {
  using enum OutputKind;
  bool isCpu = options.target == "cpu";
  if (llvm::is_contained({Bundle, BundleHeader}, options.output) ||
      (isCpu ? llvm::is_contained({Ptx, Cubin}, options.output)
             : options.output == Object))
    return emitError(UnknownLoc::get(module.getContext()),
                     "expected an output of ")
           << (isCpu ? "obj" : "ptx, cubin")
           << ", asm, llvm or header for a recursive program on "
           << options.target;
  if (failed(check(module)))
    return failure();
  return isCpu ? emitForCpu(module, options) : emitForGpu(module, options);
}
