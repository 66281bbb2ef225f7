//===- Architecture.cpp - The GPUs that we compile for --------------------===//

#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace mlir::tile::tilegpu;

static constexpr Architecture kArchitectures[] = {
    {"sm_75", 64 << 10, false, false}, {"sm_80", 163 << 10, true, false},
    {"sm_86", 99 << 10, true, false},  {"sm_89", 99 << 10, true, false},
    {"sm_90a", 227 << 10, true, true},
};

FailureOr<Architecture> Architecture::lookup(StringRef name, Location loc) {
  for (const Architecture &architecture : kArchitectures)
    if (architecture.name == name)
      return architecture;
  InFlightDiagnostic error = emitError(loc, "unknown target '")
                             << name << "'; the targets are cpu";
  for (const Architecture &architecture : kArchitectures)
    error << ", " << architecture.name;
  return error;
}

FailureOr<Architecture> Architecture::lookup(StringRef name,
                                             Operation *kernel) {
  // Before Hopper, only a launcher can ask for more.
  constexpr int64_t kMostStaticBytes = 48 << 10;
  FailureOr<Architecture> found = lookup(name, kernel->getLoc());
  if (succeeded(found) && !found->hasHopperInstructions && isStandalone(kernel))
    found->sharedBytes = kMostStaticBytes;
  return found;
}

bool mlir::tile::tilegpu::isSlowFunction(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) &&
         !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp>(op) &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

bool mlir::tile::tilegpu::mayWaitForOthers(Operation *kernel) {
  WalkResult walked = kernel->walk([](AtomicAccess access) -> WalkResult {
    return failure(access->getParentOfType<scf::WhileOp>());
  });
  return walked.wasInterrupted() || findBarrier(kernel);
}

bool mlir::tile::tilegpu::isStandalone(Operation *op) {
  return op &&
         (op->hasAttr(kStandaloneAttrName) || isStandalone(op->getParentOp()));
}
