//===- ParserGuard.cpp - Input that MLIR's parsers cannot survive ---------===//

#include "ParserGuard.h"
#include "Support.h"
#include "tile/Compiler/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

/// MLIR's reader trusts much of its input, so a child process reads it first.
static LogicalResult tryBytecode(llvm::MemoryBufferRef source) {
  pid_t child = fork();
  if (child == 0) {
    // The parent reports any error, and a crash needs no handler.
    close(STDERR_FILENO);
    for (int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
      std::signal(number, SIG_DFL);
    auto limit = [](auto resource, rlim_t most) {
      rlimit both = {most, most};
      setrlimit(resource, &both);
    };
    limit(RLIMIT_CORE, 0);
    limit(RLIMIT_CPU, 5 + source.getBufferSize() / 100'000);
    DialectRegistry registry;
    tile::registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.allowUnregisteredDialects();
    Block block;
    if (succeeded(readBytecodeFile(source, &block, &context)))
      block.print(llvm::nulls());
    _exit(0);
  }
  int status = 0;
  if (child > 0 &&
      llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0) == child &&
      status != 0)
    return tile::tools::reportError(
        "cannot read '{0}': the bytecode is damaged",
        source.getBufferIdentifier());
  return success();
}

LogicalResult tile::tools::guardParser(llvm::MemoryBufferRef source) {
  if (isBytecode(source))
    return tryBytecode(source);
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
