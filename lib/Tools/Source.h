//===- Source.h - Reading a tile program ------------------------*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_SOURCE_H
#define TILE_LIB_TOOLS_SOURCE_H

#include "tile/Frontend/TileIR.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tile::tools {

/// The flags that show what the compiler does.
struct TraceOptions {
  explicit TraceOptions(llvm::cl::OptionCategory &category);

  llvm::cl::opt<bool> remarks;
  llvm::cl::opt<bool> printAfterAll;
};

struct OmpRuntimeOption : llvm::cl::opt<std::string> {
  explicit OmpRuntimeOption(llvm::cl::OptionCategory &category)
      : opt("omp-runtime", llvm::cl::value_desc("name"),
            llvm::cl::desc("What threads a CPU's code: libomp (the default), "
                           "libgomp, pool, pmsis, upstream or a rule file"),
            llvm::cl::cat(category)) {}
};

/// Gives `context` our dialects, and our style of diagnostics.
void prepareContext(MLIRContext &context);

/// Null once an error is reported.
OwningOpRef<ModuleOp> importTileIR(const llvm::MemoryBuffer &buffer,
                                   MLIRContext *context,
                                   const tileir::Signature &signature);

/// Owns a context whose diagnostics are printed against the source, up to the
/// first error.
class SourceContext {
public:
  explicit SourceContext(const TraceOptions &options);

  MLIRContext &getContext() { return context; }

  /// Parses and verifies text or bytecode. Null once an error is reported.
  OwningOpRef<ModuleOp> parse(std::unique_ptr<llvm::MemoryBuffer> buffer);

private:
  MLIRContext context;
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer;
  ScopedDiagnosticHandler filter;
  bool sawError = false;
};

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_SOURCE_H
