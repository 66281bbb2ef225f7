//===- ParserGuard.cpp - Input that MLIR's parsers cannot survive ---------===//

#include "ParserGuard.h"
#include "Support.h"
#include "tile/Compiler/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using tile::tools::reportError;

/// Leaves room for what lowering makes of the deepest program that is allowed.
static constexpr int kMaxBrackets = 1024;
/// The status of a child that has printed an error.
static constexpr int kReported = 3;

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

/// Exits with `kReported` at the first error, as the reader may not survive
/// cleaning up after it.
[[noreturn]] static void readAndExit(llvm::MemoryBufferRef source,
                                     bool allowUnregistered) {
  // The parent reports a crash, in one line.
  int errors = dup(STDERR_FILENO);
  close(STDERR_FILENO);
  for (int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    std::signal(number, SIG_DFL);
  rlim_t seconds = 5 + source.getBufferSize() / 100'000;
  rlimit none = {0, 0}, time = {seconds, seconds};
  setrlimit(RLIMIT_CORE, &none);
  setrlimit(RLIMIT_CPU, &time);

  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(allowUnregistered);
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    dup2(errors, STDERR_FILENO);
    (void)reportError("cannot read '{0}': {1}", source.getBufferIdentifier(),
                      diagnostic.str());
    _exit(kReported);
  });
  Block block;
  if (failed(readBytecodeFile(source, &block, &context)))
    std::abort();
  block.print(llvm::nulls());
  _exit(0);
}

/// MLIR's reader trusts much of its input, so a child process reads it first.
static LogicalResult tryBytecode(llvm::MemoryBufferRef source,
                                 bool allowUnregistered) {
  pid_t child = fork();
  if (child == 0)
    readAndExit(source, allowUnregistered);
  int status = 0;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  if (status == 0 || (WIFEXITED(status) && WEXITSTATUS(status) == kReported))
    return success(status == 0);
  return reportError("cannot read '{0}': the bytecode is damaged",
                     source.getBufferIdentifier());
}

LogicalResult tile::tools::guardParser(llvm::MemoryBufferRef source,
                                       bool allowUnregistered) {
  if (isBytecode(source))
    return tryBytecode(source, allowUnregistered);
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

std::unique_ptr<llvm::MemoryBuffer>
tile::tools::dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer) {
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
