//===- LookAhead.cpp - Make a loop's calls ahead of time ------------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_LOOKAHEADPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;

namespace {
struct LookAhead : tile::fork::impl::LookAheadPassBase<LookAhead> {
  void runOnOperation() override {}
};
} // namespace
