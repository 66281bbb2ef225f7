//===- Backend.cpp - The GPU back end -------------------------------------===//

#include "../Backends.h"

using namespace mlir;

void tile::registerGpuDialects(DialectRegistry &registry) {}

void tile::registerGpuPasses() {}

FailureOr<std::string> tile::compileForGpu(ModuleOp module,
                                           const CompileOptions &options) {
  return emitError(module.getLoc(), "this build has no GPU back end");
}
