//===- Parser.cpp - Reading and joining programs --------------------------===//

#include "tile/Compiler/Parser.h"
#include "tile/Dialect/Nest/IR/Nest.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

/// Leaves room for what lowering makes of the deepest program that is allowed.
static constexpr int kMaxBrackets = 1024;

/// The length of the comment, string or operator that starts `text`; otherwise
/// 1. Brackets inside those do not count.
static size_t measureToken(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\r\n");
  if (text.starts_with("->") || text.starts_with("<="))
    return 2;
  if (!text.starts_with("\""))
    return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n')
    end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

static bool startsIndexArray(StringRef text) {
  for (StringRef word : {"array", "<", "index"}) {
    if (!text.consume_front(word))
      return false;
    text = text.ltrim();
  }
  return true;
}

std::optional<ParserHazard> tile::findParserHazard(StringRef text) {
  for (int depth = 0; !text.empty();) {
    if (startsIndexArray(text))
      return {{text.data(),
               "expected an array of integers or floats, got 'index'"}};
    StringRef token = text.take_front(measureToken(text));
    if (token.size() == 1 && StringRef(")]}>").contains(token))
      depth = std::max(depth - 1, 0);
    if (token.size() == 1 && StringRef("([{<").contains(token) &&
        ++depth > kMaxBrackets)
      return {{text.data(), "expected brackets nested at most " +
                                std::to_string(kMaxBrackets) + " deep"}};
    text = text.drop_front(token.size());
  }
  return std::nullopt;
}

std::unique_ptr<llvm::MemoryBuffer>
tile::dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  StringRef text = buffer->getBuffer();
  ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  else if (!text.consume_front("\xEF\xBB\xBF"))
    return buffer;
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              buffer->getBufferIdentifier());
}

/// Keeps the names that the text gave to kernels' arguments, which the parser
/// forgets, for use in messages and generated headers.
static void nameArguments(ModuleOp module, const AsmParserState &state) {
  for (auto entry : module.getOps<FunctionOpInterface>()) {
    if (!isa<KernelOp, nest::ProgramOp>(entry))
      continue;
    const auto *definition = state.getBlockDef(&entry.front());
    if (!definition)
      continue;
    for (auto [argument, spelling] :
         llvm::zip(entry.getArguments(), definition->arguments)) {
      const char *start = spelling.loc.Start.getPointer();
      StringRef name(start, spelling.loc.End.getPointer() - start);
      if (name.consume_front("%") && !name.empty() &&
          !llvm::isDigit(name.front()) && !isa<NameLoc>(argument.getLoc()))
        argument.setLoc(NameLoc::get(StringAttr::get(module.getContext(), name),
                                     argument.getLoc()));
    }
  }
}

OwningOpRef<ModuleOp> tile::parseProgram(llvm::MemoryBufferRef text,
                                         MLIRContext *context) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), SMLoc());
  auto locate = [&](const char *position) -> Location {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(position));
    return FileLineColLoc::get(context, text.getBufferIdentifier(), line,
                               column);
  };
  if (std::optional<ParserHazard> hazard = findParserHazard(text.getBuffer())) {
    emitError(locate(hazard->position), hazard->message);
    return nullptr;
  }
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(sources, &block, context, &state)))
    return nullptr;
  OwningOpRef<ModuleOp> module =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &block, context, locate(text.getBufferStart()));
  if (module)
    nameArguments(*module, state);
  return module;
}

static bool isEntry(Operation *symbol) {
  auto kernel = dyn_cast<KernelOp>(symbol);
  return kernel && kernel.isPublic();
}

LogicalResult tile::joinPrograms(ModuleOp module, ModuleOp other) {
  SymbolTable ours(module), theirs(other);
  for (auto symbol : other.getOps<SymbolOpInterface>()) {
    Operation *rival = ours.lookup(symbol.getName());
    if (!rival)
      continue;
    if (isEntry(symbol) && isEntry(rival)) {
      InFlightDiagnostic error = symbol.emitError("expected one kernel named '")
                                 << symbol.getName() << "', got two";
      error.attachNote(rival->getLoc()) << "the other is here";
      return error;
    }
    if (failed(isEntry(symbol) ? ours.renameToUnique(rival, {&theirs})
                               : theirs.renameToUnique(symbol, {&ours})))
      return symbol.emitError("cannot rename '") << symbol.getName() << "'";
  }
  module.getBody()->getOperations().splice(module.end(),
                                           other.getBody()->getOperations());
  return success();
}
