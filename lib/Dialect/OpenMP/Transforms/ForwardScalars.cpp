//===- ForwardScalars.cpp - Sharing read-only variables by value ----------===//

#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::openmp {
#define GEN_PASS_DEF_FORWARDSCALARSPASS
#include "tile/Dialect/OpenMP/Transforms/Passes.h.inc"
} // namespace mlir::tile::openmp

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::openmp;

/// Whether all accesses are plain and direct, and only the owner's are stores.
static bool isReadOnlyInRegions(LLVM::AllocaOp variable) {
  auto isPlain = [](auto access) {
    return !access.getVolatile_() &&
           access.getOrdering() == LLVM::AtomicOrdering::not_atomic;
  };
  return llvm::all_of(variable->getUsers(), [&](Operation *user) {
    if (auto load = dyn_cast<LLVM::LoadOp>(user))
      return isPlain(load) && load.getType() == variable.getElemType();
    auto store = dyn_cast<LLVM::StoreOp>(user);
    return store && isPlain(store) && store.getValue() != variable &&
           getFrameOwner(store) == getFrameOwner(variable);
  });
}

/// The outermost region or task around `user` that is inside `owner`, if any.
static Operation *findOutermostRegion(Operation *user, Operation *owner) {
  Operation *region = nullptr;
  for (Operation *next = getFrameOwner(user); next != owner;
       next = getFrameOwner(next))
    region = next;
  return region;
}

static void forward(LLVM::AllocaOp variable) {
  DenseMap<Operation *, Value> values;
  for (Operation *load : llvm::to_vector(variable->getUsers())) {
    // A task may run while the owner goes on, and changes the variable.
    Operation *region = findOutermostRegion(load, getFrameOwner(variable));
    if (!isa_and_nonnull<omp::ParallelOp>(region))
      continue;
    Value &value = values[region];
    if (!value) {
      OpBuilder builder(region);
      value = LLVM::LoadOp::create(builder, region->getLoc(),
                                   variable.getElemType(), variable);
    }
    load->getResult(0).replaceAllUsesWith(value);
    load->erase();
  }
}

namespace {
struct ForwardScalars : openmp::impl::ForwardScalarsPassBase<ForwardScalars> {
  void runOnOperation() override {
    SmallVector<LLVM::AllocaOp> variables;
    getOperation().walk([&](LLVM::AllocaOp op) { variables.push_back(op); });
    for (LLVM::AllocaOp variable : variables)
      if (matchPattern(variable.getArraySize(), m_One()) &&
          isReadOnlyInRegions(variable))
        forward(variable);
  }
};
} // namespace
