//===- SpawnOps.cpp - Kernels that launch kernels -------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

SpawnLimits SpawnLimits::of(Operation *kernel) {
  MLIRContext *context = kernel->getContext();
  SpawnLimits limits;
  if (IntegerAttr depth =
          TileDialect::MaxDepthAttrHelper(context).getAttr(kernel))
    limits.depth = depth.getInt();
  if (IntegerAttr tasks =
          TileDialect::MaxTasksAttrHelper(context).getAttr(kernel))
    limits.tasks = tasks.getInt();
  return limits;
}

LogicalResult SpawnOp::verifySymbolUses(SymbolTableCollection &symbols) {
  // spawn C1
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError("expected the name of a kernel, got ")
           << getKernelAttr();
  if (!llvm::equal(kernel.getArgumentTypes(), getArguments().getTypes()))
    return emitOpError("expected arguments (")
           << kernel.getArgumentTypes() << ") for " << getKernelAttr()
           << ", got (" << getArguments().getTypes() << ")";
  return success();
}

static std::string explain(SpawnFailure failure, const SpawnLimits &limits) {
  switch (failure) {
  case SpawnFailure::BadGrid:
    return "expected a grid with no negative size and fewer than 2^31 blocks";
  case SpawnFailure::TooDeep:
    return llvm::formatv(
        "tasks nest more than {0} deep; raise max_depth on the "
        "kernel that the host launches",
        limits.depth);
  case SpawnFailure::TooMany:
    return llvm::formatv(
        "there is no room for more than {0} tasks at once; raise "
        "max_tasks on the kernel that the host launches",
        limits.tasks);
  }
  llvm_unreachable("unknown failure");
}

std::string SpawnOp::getReport(SpawnFailure failure,
                               const SpawnLimits &limits) {
  return "cannot spawn: " + explain(failure, limits);
}
