//===- Backend.cpp - The CPU back end -------------------------------------===//

#include "../Backends.h"

using namespace mlir;

void tile::registerCpuDialects(DialectRegistry &registry) {}

void tile::registerCpuPasses() {}

FailureOr<std::string> tile::compileForCpu(ModuleOp module,
                                           const CompileOptions &options) {
  return emitError(module.getLoc(), "this build has no CPU back end");
}
