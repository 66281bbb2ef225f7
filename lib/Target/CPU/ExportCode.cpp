//===- ExportCode.cpp - LLVM IR, assembly and objects for a CPU -----------===//

#include "tile/Target/CPU/Export.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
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

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, graphs, modules);

  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, kPipeline));
  passes.run(module, modules);
}

FailureOr<std::string> tile::cpu::exportCode(ModuleOp module,
                                             const Processor &processor,
                                             CodeForm form) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tilec");
  if (!code)
    return failure();
  code->setPICLevel(llvm::PICLevel::BigPIC);
  std::unique_ptr<llvm::TargetMachine> machine =
      processor.createTargetMachine();
  optimize(*code, *machine);

  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (form == CodeForm::LLVM) {
    code->print(stream, nullptr);
    return std::string(bytes);
  }
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   form == CodeForm::Object
                                       ? llvm::CodeGenFileType::ObjectFile
                                       : llvm::CodeGenFileType::AssemblyFile))
    return emitError(module.getLoc(), "this build cannot emit code for ")
           << processor.triple.str();
  passes.run(*code);
  return std::string(bytes);
}
