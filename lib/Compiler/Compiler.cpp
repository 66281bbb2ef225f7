//===- Compiler.cpp - From a tile module to an artifact -------------------===//

#include "tile/Compiler/Compiler.h"
#include "Backends.h"
#include "tile/Compiler/Parser.h"
#include "tile/Compiler/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<OutputKind> tile::parseOutputKind(std::string_view name) {
  return llvm::StringSwitch<std::optional<OutputKind>>(name)
      .Case("ptx", OutputKind::Ptx)
      .Case("cubin", OutputKind::Cubin)
      .Case("obj", OutputKind::Object)
      .Case("asm", OutputKind::Assembly)
      .Case("llvm", OutputKind::LLVM)
      .Case("header", OutputKind::Header)
      .Case("bundle", OutputKind::Bundle)
      .Case("bundle-header", OutputKind::BundleHeader)
      .Case("mlir", OutputKind::Program)
      .Default(std::nullopt);
}

static std::string printProgram(ModuleOp module, OpPrintingFlags flags) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, flags.enableDebugInfo());
  return text;
}

/// Flags that `mlir-opt` has set must not elide or abridge anything.
static OpPrintingFlags getFaithfulFlags() {
  return OpPrintingFlags().elideLargeElementsAttrs(INT64_MAX).skipRegions(
      false);
}

FailureOr<std::string> tile::compile(ModuleOp module,
                                     const CompileOptions &options) {
  if (options.output == OutputKind::Program)
    return printProgram(module, getFaithfulFlags());
  OwningOpRef<ModuleOp> copy = module.clone();
  if (isRecursiveProgram(module))
    return compileRecursion(*copy, options);
  if (options.output == OutputKind::Bundle ||
      options.output == OutputKind::BundleHeader)
    return compileBundle(*copy, options);
  if (options.target == "cpu")
    return compileForCpu(*copy, options);
  return compileForGpu(*copy, options);
}

static OwningOpRef<ModuleOp> parseSource(const Source &source,
                                         MLIRContext *context) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = dropByteOrderMark(
      llvm::MemoryBuffer::getMemBuffer(source.text, source.name));
  // Upstream's reader of bytecode can crash on a damaged file.
  if (!isBytecode(*buffer))
    return parseProgram(*buffer, context);
  emitError(FileLineColLoc::get(context, source.name, 1, 1),
            "expected MLIR text, got bytecode; tile-opt prints it as text");
  return nullptr;
}

std::optional<std::string> tile::compile(const std::vector<Source> &sources,
                                         const CompileOptions &options,
                                         const MessageHandler &handler) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    if (handler)
      handler(toMessage(diagnostic));
  });
  if (sources.empty()) {
    emitError(UnknownLoc::get(&context), "expected a program, got none");
    return std::nullopt;
  }
  OwningOpRef<ModuleOp> module;
  for (const Source &source : sources) {
    OwningOpRef<ModuleOp> parsed = parseSource(source, &context);
    if (!parsed || (module && failed(joinPrograms(*module, *parsed))))
      return std::nullopt;
    if (!module)
      module = std::move(parsed);
  }
  return compile(*module, options);
}

std::optional<std::string> tile::compile(ModuleOp module,
                                         const CompileOptions &options,
                                         const MessageHandler &handler) {
  // The parser would blame an operation that we lack on the copy's text.
  DialectRegistry registry;
  registerDialects(registry);
  WalkResult search = module.walk([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (dialect == "builtin" || registry.getDialectAllocator(dialect))
      return WalkResult::advance();
    Diagnostic error(op->getLoc(), DiagnosticSeverity::Error);
    error << "'" << op->getName() << "' op is not part of a tile program";
    if (handler)
      handler(toMessage(error));
    return WalkResult::interrupt();
  });
  if (search.wasInterrupted())
    return std::nullopt;
  // The generic form can be printed even if the module is invalid.
  return compile(
      {{"module",
        printProgram(module,
                     getFaithfulFlags().printGenericOpForm().useLocalScope())}},
      options, handler);
}
