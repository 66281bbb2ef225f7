//===- ParserGuard.cpp - Input that MLIR's parsers cannot survive ---------===//

#include "ParserGuard.h"
#include "Support.h"
#include "tile/Compiler/Parser.h"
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
using tile::tools::reportError;

/// The status of a child that has printed an error.
static constexpr int kReported = 3;

static LogicalResult report(llvm::MemoryBufferRef source, const char *at,
                            const Twine &message) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source), SMLoc());
  sources.PrintMessage(SMLoc::getFromPointer(at), llvm::SourceMgr::DK_Error,
                       message);
  return failure();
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
  if (std::optional<ParserHazard> hazard = findParserHazard(source.getBuffer()))
    return report(source, hazard->position, hazard->message);
  return success();
}
