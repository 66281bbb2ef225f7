//===- PlanPrefetches.cpp - Overlap memory traffic with arithmetic --------===//
//
// A row of a softmax is read, worked on and written in three separate nests, so
// memory and the arithmetic units would take turns to be idle. The nest that
// computes the most is made to fetch what the others will need next.
//
//===----------------------------------------------------------------------===//

#include "Expressions.h"
#include "Layout.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_PLANPREFETCHESPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// A smaller tile is within the reach of out-of-order execution, and a larger
/// one might leave the cache before it is used.
static constexpr int64_t kMinTileBytes = 512, kMaxTileBytes = 128 << 10;

namespace {
class Planner {
public:
  /// `nests` are roots in one block that walk tiles of one shape.
  explicit Planner(ArrayRef<Operation *> nests)
      : nests(nests), host(findHost(nests)), emitter(host),
        shape(getTileShape(host->getOperand(0).getType())) {}

  /// `isCounter` tells whether a value goes up by one when the block next runs.
  void run(function_ref<bool(Value)> isCounter) {
    DenseSet<Operation *> seen;
    for (Operation *nest : nests)
      for (Operation *op : getExpression(nest)) {
        // A scan has read its inputs before it starts on its own work.
        if (!seen.insert(op).second || (nest == host && !isa<ScanOp>(host)))
          continue;
        bool isPast = !host->isBeforeInBlock(nest);
        if (auto load = dyn_cast<LoadOp>(op))
          expect(load.getType(), load.getView(), load.getOffsets(),
                 isPast ? isCounter : nullptr);
        else if (auto store = dyn_cast<StoreOp>(op))
          expect(store.getValue().getType(), store.getView(),
                 store.getOffsets(), isPast ? isCounter : nullptr);
      }
  }

private:
  /// The costliest nest, and the last of those.
  static Operation *findHost(ArrayRef<Operation *> nests) {
    Operation *host = nullptr;
    int64_t most = 0;
    for (Operation *nest : nests)
      if (int64_t cost = getExpressionCost(nest); cost >= most) {
        host = nest;
        most = cost;
      }
    return host;
  }

  /// Announces an access, as it will next be made if `isCounter` is given.
  /// Does nothing if its place cannot be worked out ahead of the host.
  void expect(Type tile, Value view, ValueRange offsets,
              function_ref<bool(Value)> isCounter) {
    if (getTileShape(tile) != shape || getDenseBytes(tile) < kMinTileBytes ||
        getDenseBytes(tile) > kMaxTileBytes)
      return;
    Values operands = {view};
    llvm::append_range(operands, offsets);
    std::optional<SetVector<Operation *>> slice = getRepeatableSlice(operands);
    if (!slice)
      return;

    SetVector<Value> inputs(operands.begin(), operands.end());
    for (Operation *op : *slice)
      inputs.insert_range(op->getOperands());
    Values counters;
    for (Value input : inputs) {
      Operation *op = input.getDefiningOp();
      bool isLate = op && op->getBlock() == host->getBlock() &&
                    !op->isBeforeInBlock(host) && !slice->contains(op);
      if (isTile(input) || isLate)
        return;
      if (isCounter && isCounter(input))
        counters.push_back(input);
    }
    if (isCounter && counters.empty())
      return;

    IRMapping mapping;
    auto advance = [&](Value value) {
      if (llvm::is_contained(counters, value))
        mapping.map(value,
                    Value(emitter.index(mapping.lookupOrDefault(value)) + 1));
    };
    for (Value counter : counters)
      if (isa<BlockArgument>(counter))
        advance(counter);
    for (Operation *op : *slice) {
      emitter.clone(*op, mapping);
      advance(op->getResult(0));
    }
    for (Value &operand : operands)
      operand = mapping.lookupOrDefault(operand);
    ExpectOp::create(emitter, operands.front(),
                     ValueRange(operands).drop_front(), shape);
  }

  ArrayRef<Operation *> nests;
  Operation *host;
  Emitter emitter;
  ArrayRef<int64_t> shape;
};

struct PlanPrefetches : cpu::impl::PlanPrefetchesPassBase<PlanPrefetches> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(checkIsBufferized(kernel)))
        return signalPassFailure();
      plan(kernel);
    }
  }

  static void plan(KernelOp kernel) {
    llvm::MapVector<std::pair<Block *, ArrayRef<int64_t>>,
                    SmallVector<Operation *>>
        groups;
    int64_t innerAxis = 0;
    bool hasDots = false;
    kernel.walk([&](Operation *op) {
      if (auto id = dyn_cast<BlockIdOp>(op))
        innerAxis = std::max(innerAxis, id.getAxis());
      hasDots |= isa<AccumulateOp, MultiplyOp>(op);
      if (isa<StoreOp, WriteOp, WriteEachOp, ReduceOp, ScanOp>(op) &&
          isTile(op->getOperand(0)))
        groups[{op->getBlock(), getTileShape(op->getOperand(0).getType())}]
            .push_back(op);
    });
    // Dots have prefetches, and an order of blocks, of their own.
    if (hasDots)
      return;

    for (auto &[key, nests] : groups) {
      auto loop = nests.front()->getParentOfType<scf::ForOp>();
      Planner(nests).run([&](Value value) {
        if (loop)
          return value == loop.getInductionVar() && value.getType().isIndex();
        auto id = value.getDefiningOp<BlockIdOp>();
        return id && id.getAxis() == innerAxis;
      });
    }
  }
};
} // namespace
