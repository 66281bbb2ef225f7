//===- Import.cpp - Running Clang's parser --------------------------------===//

#include "Globals.h"
#include "tile/Frontend/C.h"

#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/RegionUtils.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Tooling/Tooling.h"

using namespace mlir;
using namespace mlir::tile::c;

namespace {
struct ImportConsumer : clang::ASTConsumer {
  ImportConsumer(ModuleOp module, bool isAliasingStrict)
      : module(module), isAliasingStrict(isAliasingStrict) {}

  void HandleTranslationUnit(clang::ASTContext &ast) override {
    clang::DiagnosticsEngine &diagnostics = ast.getDiagnostics();
    if (diagnostics.hasErrorOccurred())
      return;
    try {
      Globals(ast, module, isAliasingStrict).importAll();
    } catch (const Unsupported &error) {
      diagnostics.Report(error.place, diagnostics.getCustomDiagID(
                                          clang::DiagnosticsEngine::Error,
                                          "%0 is not supported by tile-cc"))
          << error.what;
    }
  }

  ModuleOp module;
  bool isAliasingStrict;
};

struct ImportAction : clang::ASTFrontendAction {
  explicit ImportAction(ModuleOp module) : module(module) {}

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &compiler, StringRef) override {
    return std::make_unique<ImportConsumer>(
        module, !compiler.getCodeGenOpts().RelaxedAliasing);
  }

  ModuleOp module;
};
} // namespace

OwningOpRef<ModuleOp> tile::c::importFile(StringRef path,
                                          ArrayRef<std::string> flags,
                                          MLIRContext *context) {
  context->loadDialect<LLVM::LLVMDialect, omp::OpenMPDialect>();
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(FileLineColLoc::get(context, path, 1, 1));
  // A misspelt directive or clause would otherwise be dropped with a warning.
  std::vector<std::string> command = {TILE_CLANG, "-fsyntax-only", "-fopenmp",
                                      "-Werror=source-uses-openmp",
                                      "-Werror=extra-tokens"};
  llvm::append_range(command, flags);
  llvm::append_values(command, "-xc", "--", path.str());
  auto files =
      llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  if (!clang::tooling::ToolInvocation(
           command, std::make_unique<ImportAction>(*module), files.get())
           .run())
    return nullptr;
  IRRewriter rewriter(context);
  (void)eraseUnreachableBlocks(rewriter, module->getBodyRegion());
  if (failed(verify(*module)))
    return nullptr;
  return module;
}
