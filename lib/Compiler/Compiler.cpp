//===- Compiler.cpp - From a tile module to an artifact -------------------===//

#include "tile/Compiler/Compiler.h"
#include "Backends.h"

#include "mlir/IR/OwningOpRef.h"

using namespace mlir;
using namespace mlir::tile;

FailureOr<std::string> tile::compile(ModuleOp module,
                                     const CompileOptions &options) {
  OwningOpRef<ModuleOp> copy = module.clone();
  if (options.target == "cpu")
    return compileForCpu(*copy, options);
  return compileForGpu(*copy, options);
}
