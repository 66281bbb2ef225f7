//===- ExportCode.cpp - LLVM IR, assembly and objects for a CPU -----------===//

#include "Emit.h"
#include "OutlineLoops.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/thread.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile::cpu;

/// The loops arrive vectorised and blocked, so only clean-up is left to do.
static constexpr StringLiteral kPipeline =
    "function(sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>,correlated-propagation,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),simplifycfg,gvn,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg),"
    "globaldce";

static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     StringRef pipeline,
                     const llvm::PipelineTuningOptions &tuning = {}) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, graphs, modules);

  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

/// Fails if LLVM cannot emit that form.
static LogicalResult emit(llvm::Module &code, llvm::TargetMachine &machine,
                          CodeForm form, llvm::raw_pwrite_stream &stream) {
  if (form == CodeForm::LLVM) {
    code.print(stream, nullptr);
    return success();
  }
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                  form == CodeForm::Object
                                      ? llvm::CodeGenFileType::ObjectFile
                                      : llvm::CodeGenFileType::AssemblyFile))
    return failure();
  passes.run(code);
  return success();
}

/// LLVM's analyses recurse along chains of instructions, so a large module gets
/// a stack in proportion.
static void runWithStackFor(llvm::Module &code, function_ref<void()> work) {
  constexpr uint64_t kBytesPerInstruction = 1024;
  constexpr uint64_t kUsualBytes = 8 << 20, kMostBytes = 1 << 30;
  uint64_t bytes = code.getInstructionCount() * kBytesPerInstruction;
  if (bytes < kUsualBytes)
    return work();
  llvm::thread(std::optional<unsigned>(std::min(bytes, kMostBytes)), work)
      .join();
}

FailureOr<std::string> tile::cpu::emitCode(llvm::Module &code,
                                           const ReportingLLVMContext &context,
                                           llvm::TargetMachine &machine,
                                           CodeForm form, Location location) {
  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  LogicalResult emitted = failure();
  runWithStackFor(code, [&] { emitted = emit(code, machine, form, stream); });
  if (failed(emitted))
    return emitError(location, "this build cannot emit code for ")
           << machine.getTargetTriple().str();
  if (context.hasReportedError())
    return failure();
  return std::string(bytes);
}

FailureOr<std::string> tile::cpu::exportCode(ModuleOp module,
                                             const Processor &processor,
                                             CodeForm form) {
  ReportingLLVMContext context(module.getLoc());
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tilec");
  if (!code)
    return failure();
  code->setPICLevel(llvm::PICLevel::BigPIC);
  std::unique_ptr<llvm::TargetMachine> machine =
      processor.createTargetMachine();
  runWithStackFor(*code, [&] {
    outlineLoops(*code);
    optimize(*code, *machine, kPipeline);
  });
  return emitCode(*code, context, *machine, form, module.getLoc());
}

FailureOr<std::string> tile::cpu::exportProgram(ModuleOp module,
                                                llvm::TargetMachine &machine,
                                                unsigned level, CodeForm form) {
  ReportingLLVMContext context(module.getLoc());
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tilec");
  if (!code)
    return failure();
  if (machine.isPositionIndependent())
    code->setPICLevel(llvm::PICLevel::BigPIC);
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = level >= 2;
  tuning.LoopUnrolling = tuning.LoopInterleaving = level >= 2;
  runWithStackFor(*code, [&] {
    optimize(*code, machine, "default<O" + std::to_string(level) + ">", tuning);
  });
  return emitCode(*code, context, machine, form, module.getLoc());
}
