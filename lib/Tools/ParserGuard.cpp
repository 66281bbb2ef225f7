//===- ParserGuard.cpp - Text that MLIR's parser cannot survive -----------===//

#include "ParserGuard.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// Leaves room for what lowering makes of the deepest program that is allowed.
static constexpr int kMaxBrackets = 1024;

static LogicalResult report(llvm::MemoryBufferRef source, StringRef at,
                            const Twine &message) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source), SMLoc());
  sources.PrintMessage(SMLoc::getFromPointer(at.data()),
                       llvm::SourceMgr::DK_Error, message);
  return failure();
}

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

LogicalResult tile::tools::guardParser(llvm::MemoryBufferRef source) {
  if (isBytecode(source))
    return success();
  int depth = 0;
  for (StringRef text = source.getBuffer(); !text.empty();) {
    if (startsIndexArray(text))
      return report(source, text,
                    "expected an array of integers or floats, got 'index'");
    StringRef token = text.take_front(measureToken(text));
    if (token.size() == 1 && StringRef(")]}>").contains(token))
      depth = std::max(depth - 1, 0);
    if (token.size() == 1 && StringRef("([{<").contains(token) &&
        ++depth > kMaxBrackets)
      return report(source, text,
                    "expected brackets nested at most " + Twine(kMaxBrackets) +
                        " deep");
    text = text.drop_front(token.size());
  }
  return success();
}
