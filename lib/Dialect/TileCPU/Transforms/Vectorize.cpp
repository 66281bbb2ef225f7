//===- Vectorize.cpp - Turn each root into one loop nest ------------------===//

#include "Layout.h"
#include "NestBuilder.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

namespace {
struct Vectorize : cpu::impl::VectorizePassBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine(features);
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(checkIsBufferized(kernel)))
        return signalPassFailure();
      SmallVector<Operation *> roots;
      DenseMap<Block *, SmallVector<ExpectOp>> waiting;
      DenseMap<Operation *, SmallVector<ExpectOp>> expected;
      kernel.walk([&](Operation *op) {
        if (auto access = dyn_cast<ExpectOp>(op))
          waiting[op->getBlock()].push_back(access);
        if (isa<StoreOp, ScatterOp, WriteOp, WriteEachOp, ReduceOp, ScanOp>(
                op) ||
            (isa<LoadOp, GatherOp, ReshapeOp>(op) &&
             !isTile(op->getResult(0)))) {
          roots.push_back(op);
          expected[op] = std::exchange(waiting[op->getBlock()], {});
        }
      });
      for (Operation *root : roots)
        TypeSwitch<Operation *>(root)
            .Case<LoadOp, GatherOp, ReshapeOp, StoreOp, ScatterOp, WriteOp,
                  WriteEachOp, ReduceOp, ScanOp>([&](auto op) {
              root->replaceAllUsesWith(
                  NestBuilder(root, machine, expected[root]).lower(op));
              root->erase();
            });
      kernel.walk([](ExpectOp access) { access.erase(); });
      eraseDeadOps(kernel);
    }
  }
};
} // namespace
