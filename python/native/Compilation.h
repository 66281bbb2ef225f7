//===- Compilation.h - From a traced kernel to an artifact ------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_COMPILATION_H
#define TILE_PYTHON_NATIVE_COMPILATION_H

#include "Errors.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tile::python {

/// A diagnostic, and where it stands, innermost first.
using Remark = std::pair<std::string, std::vector<Place>>;

/// A kernel and those that it spawns, in a context that keeps their
/// diagnostics.
class Program {
public:
  explicit Program(const std::string &text);

  ModuleOp getModule() { return *module; }
  KernelOp getKernel() {
    return *llvm::find_if(module->getOps<KernelOp>(),
                          std::mem_fn(&KernelOp::isPublic));
  }

  /// Throws the first error reported since the last call, if `result` is a
  /// failure.
  void require(LogicalResult result, LaunchError::Kind kind);
  void forgetError() { firstError.reset(); }

  /// The remarks and warnings so far.
  std::vector<Remark> remarks;

private:
  std::optional<Remark> firstError;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

struct Compilation {
  std::string artifact;
  std::vector<Remark> remarks;
  /// Each pass that changed the IR, and the IR after it.
  std::vector<std::pair<std::string, std::string>> stages;
};

/// Compiles for "cpu", "cpu:NAME" or a GPU architecture, given the text of
/// `#tile.facts`, or an empty one, for each parameter of a kernel. To `explain`
/// is to record the stages, and to give assembly in place of an object.
Compilation compileKernel(const std::string &text,
                          const std::vector<std::string> &facts,
                          const std::string &target,
                          const std::string &ompRuntime, bool explain);

/// Compiles several kernels into one `output`, as `--emit` spells it.
std::string compileAhead(const std::vector<std::string> &texts,
                         const std::string &output, const std::string &targets,
                         const std::string &name,
                         const std::string &ompRuntime);

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_COMPILATION_H
