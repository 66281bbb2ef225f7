//===- Source.cpp - Reading a tile program --------------------------------===//

#include "Source.h"
#include "ParserGuard.h"
#include "Support.h"
#include "tile/Compiler/Parser.h"
#include "tile/Compiler/Registration.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
namespace cl = llvm::cl;

TraceOptions::TraceOptions(cl::OptionCategory &category)
    : remarks("remarks", cl::cat(category),
              cl::desc("Show remarks, such as why a fast path was declined")),
      printAfterAll("mlir-print-ir-after-all", cl::cat(category),
                    cl::desc("Print the IR after each pass")) {
  registerAsmPrinterCLOptions();
}

static void printAfterPass(function_ref<void()> run,
                           const tracing::Action &action) {
  run();
  const auto *execution = dyn_cast<PassExecutionAction>(&action);
  // A pass with no flag only runs nested passes, which have been printed.
  if (!execution || execution->getPass().getArgument().empty())
    return;
  llvm::errs() << "// -----// IR Dump After "
               << execution->getPass().getArgument() << " //----- //\n";
  execution->getOp()->print(llvm::errs(), OpPrintingFlags().useLocalScope());
  llvm::errs() << "\n\n";
}

void tools::prepareContext(MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

SourceContext::SourceContext(const TraceOptions &options)
    : context(MLIRContext::Threading::DISABLED), printer(sources, &context),
      filter(&context, [this, showRemarks =
                                  bool(options.remarks)](Diagnostic &message) {
        DiagnosticSeverity severity = message.getSeverity();
        bool hide = sawError ||
                    (severity == DiagnosticSeverity::Remark && !showRemarks);
        sawError |= severity == DiagnosticSeverity::Error;
        if (!hide && sawError && isa<UnknownLoc>(message.getLocation())) {
          (void)reportError("{0}", message.str());
          return success();
        }
        // Failure passes the message on to the printer.
        return success(hide);
      }) {
  prepareContext(context);
  if (options.printAfterAll)
    context.registerActionHandler(printAfterPass);
}

OwningOpRef<ModuleOp> tools::importTileIR(const llvm::MemoryBuffer &buffer,
                                          MLIRContext *context,
                                          const tileir::Signature &signature) {
  std::vector<std::string> kernels;
  try {
    kernels = tileir::importKernels(buffer.getBuffer(), signature);
  } catch (const tileir::ImportError &error) {
    Location place = UnknownLoc::get(context);
    if (!error.positions.empty()) {
      const frontend::SourcePosition &source = error.positions.front();
      place =
          FileLineColLoc::get(context, source.file, source.line, source.column);
    }
    emitError(place) << buffer.getBufferIdentifier() << ": " << error.what();
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  for (const std::string &text : kernels) {
    auto own = parseSourceString<ModuleOp>(text, context);
    if (!own)
      return nullptr;
    module->getBody()->getOperations().splice(module->end(),
                                              own->getBody()->getOperations());
  }
  return module;
}

OwningOpRef<ModuleOp>
SourceContext::parse(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  if (tileir::isTileIR(buffer->getBuffer()))
    return importTileIR(*buffer, &context, tileir::ByName());
  llvm::MemoryBufferRef source =
      *sources.getMemoryBuffer(sources.AddNewSourceBuffer(
          dropByteOrderMark(std::move(buffer)), SMLoc()));
  if (!isBytecode(source))
    return parseProgram(source, &context);
  if (failed(guardParser(source)))
    return nullptr;
  return parseSourceString<ModuleOp>(source.getBuffer(), &context,
                                     source.getBufferIdentifier());
}
