//===- AllocateArena.cpp - Place scratch memory in one arena --------------===//

#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_ALLOCATEARENAPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// The last operation in the block of `alloc` that holds a use of its memory.
static Operation *getLastUser(AllocOp alloc) {
  Operation *last = alloc;
  SetVector<Operation *> users(alloc->user_begin(), alloc->user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    Operation *holder = alloc->getBlock()->findAncestorOpInBlock(*users[i]);
    if (last->isBeforeInBlock(holder))
      last = holder;
    // An address may be computed with any pure operation.
    if (isMemoryEffectFree(users[i]) || isa<FindPanelOp>(users[i]))
      users.insert(users[i]->user_begin(), users[i]->user_end());
  }
  return last;
}

static int64_t getPaddedBytes(AllocOp alloc) {
  return llvm::alignTo(alloc.getBytes(), kCacheLineBytes);
}

static void allocate(KernelOp kernel) {
  llvm::MapVector<Operation *, int64_t> offsets;
  int64_t size = 0;
  auto append = [&](function_ref<bool(AllocOp)> isWanted) {
    kernel.walk([&](AllocOp alloc) {
      if (isWanted(alloc))
        offsets[alloc] = std::exchange(size, size + getPaddedBytes(alloc));
    });
  };
  append([](AllocOp alloc) { return alloc.getZeroed(); });
  int64_t zeroed = size;

  // The others take the first gap among those that are live, in program order.
  std::map<int64_t, int64_t> live;
  DenseMap<Operation *, SmallVector<int64_t>> freedAfter;
  kernel.walk([&](Operation *op) {
    if (auto alloc = dyn_cast<AllocOp>(op); alloc && !alloc.getKept()) {
      int64_t bytes = getPaddedBytes(alloc), offset = zeroed;
      for (auto [begin, end] : live)
        if (begin - offset < bytes)
          offset = end;
        else
          break;
      offsets[op] = offset;
      live[offset] = offset + bytes;
      size = std::max(size, offset + bytes);
      freedAfter[getLastUser(alloc)].push_back(offset);
    }
    for (int64_t offset : freedAfter.lookup(op))
      live.erase(offset);
  });
  append([](AllocOp alloc) { return alloc.getKept() && !alloc.getZeroed(); });
  if (offsets.empty())
    return;

  Emitter emitter(&kernel.front().front());
  Value arena = ArenaOp::create(emitter, size, zeroed);
  for (auto [alloc, offset] : offsets) {
    Emitter here(alloc);
    alloc->getResult(0).replaceAllUsesWith(here.advance(arena, offset));
    alloc->erase();
  }
}

namespace {
struct AllocateArena : cpu::impl::AllocateArenaPassBase<AllocateArena> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      // A tile that is read would be computed after its buffer's last use.
      WalkResult walked = kernel.walk([](Operation *op) -> WalkResult {
        if (isa<ReadOp>(op))
          return op->emitOpError("needs tilecpu-vectorize to run first");
        if (isa<ArenaOp>(op))
          return op->emitOpError("shows that the arena is already allocated");
        return WalkResult::advance();
      });
      if (walked.wasInterrupted())
        return signalPassFailure();
      allocate(kernel);
    }
  }
};
} // namespace
