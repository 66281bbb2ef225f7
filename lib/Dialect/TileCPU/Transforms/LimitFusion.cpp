//===- LimitFusion.cpp - Buffer tiles that cannot wait for their use ------===//
//
// Left alone, a tile is computed inside the loop nest of each root that needs
// it, once for each way in which that root indexes it. This pass goes from
// users to producers, hands each producer the list of its evaluations, and cuts
// the expression where they would be wrong or too many.
//
//===----------------------------------------------------------------------===//

#include "Expressions.h"
#include "Layout.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_LIMITFUSIONPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// What a write and two reads would cost instead.
static constexpr int64_t kMaxRepeatedCost = 4;
/// Indices are worth more: only an expression shows that they are consecutive.
static constexpr int64_t kMaxRepeatedIndexCost = 32;
// These bound the code of one nest, and the recursion that builds it.
static constexpr size_t kMaxEvaluations = 16;
static constexpr int64_t kMaxDepth = 128;

static bool transposes(PermuteOp permute) {
  ArrayRef<int64_t> from = permute.getSource().getType().getShape();
  int64_t before =
      getSourceAxis(permute.getSource()).value_or(getLastLongAxis(from));
  int64_t after =
      permute.getOrder()[getLastLongAxis(permute.getType().getShape())];
  return before != after &&
         std::min(from[before], from[after]) >= kMinTransposedExtent;
}

/// Long rows start on cache lines, so that no vector is written across two.
static Value copyThroughMemory(Emitter &emitter, Value tile) {
  SmallVector<int64_t> shape(getTileShape(tile.getType()));
  int64_t bytes = getStorageBytes(getElementTypeOrSelf(tile));
  if (shape.back() * bytes > 4 * kCacheLineBytes)
    shape.back() = llvm::alignTo(shape.back(), kCacheLineBytes / bytes);
  Value buffer = emitter.alloc(computeProduct(shape) * bytes);
  SmallVector<int64_t> strides = computeStrides(shape);
  WriteOp::create(emitter, tile, buffer, strides);
  return ReadOp::create(emitter, tile.getType(), buffer, strides);
}

/// The outermost loop that holds `inner` but not `outer`, or null.
static Operation *getLoopBetween(Operation *outer, Operation *inner) {
  Operation *loop = nullptr;
  for (; inner->getBlock() != outer->getBlock(); inner = inner->getParentOp())
    if (isa<LoopLikeOpInterface>(inner->getParentOp()))
      loop = inner->getParentOp();
  return loop;
}

/// The memory that `op` reads or writes, as a whole buffer if it is scratch.
static Value getTarget(Operation *op) {
  Value target;
  forEachAccess(op, [&](Value reference, bool) { target = reference; });
  if (isa<ReadOp, WriteOp, WriteEachOp, AccumulateOp>(op))
    while (auto offset = target.getDefiningOp<OffsetOp>())
      target = offset.getPointers();
  return target;
}

static bool hasSamePlace(ReadOp read, WriteOp write) {
  return read.getBuffer() == write.getBuffer() && !write.getStrips() &&
         read.getStrides() == write.getStrides();
}

namespace {
/// Finds the writes that can run between two operations.
class Writers {
public:
  explicit Writers(KernelOp kernel) {
    int64_t next = 0;
    kernel.walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions())
        spans[op].first = next++;
      spans[op].second = next;
      if (isa<WriteOp, WriteEachOp, AccumulateOp, StoreOp, ScatterOp,
              AtomicAccess, SpawnOp>(op) ||
          isBarrier(op) || isGate(op))
        writers[getKey(op)][spans[op].first] = op;
    });
  }

  void forget(Operation *writer) {
    writers[getKey(writer)].erase(spans[writer].first);
  }

  /// Whether what `reader` reads may change before `root` starts, or, if
  /// `including` it, before it ends.
  bool intervene(Operation *reader, Operation *root, bool including) {
    Operation *loop = getLoopBetween(reader, root);
    int64_t end = loop ? spans[loop].second : spans[root].first + including;
    Value key = getKey(reader);
    std::map<int64_t, Operation *> &candidates = writers[key];
    for (auto [position, writer] : llvm::make_range(
             candidates.upper_bound(spans[reader].first), candidates.end())) {
      if (position >= end)
        break;
      if ((loop || !areInOtherBranches(writer, root)) &&
          (key || ordersAllAccesses(writer) ||
           mayAlias(getTarget(reader), getTarget(writer))))
        return true;
    }
    return false;
  }

private:
  /// The buffer, or null for the kernel's arguments.
  static Value getKey(Operation *op) {
    return isa<TileCPUDialect>(op->getDialect()) ? getTarget(op) : Value();
  }

  static bool areInOtherBranches(Operation *first, Operation *second) {
    for (Region *region = first->getParentRegion(); region;
         region = region->getParentRegion())
      if (region->getParentOp()->isProperAncestor(second))
        return isa<scf::IfOp>(region->getParentOp()) &&
               !region->findAncestorOpInRegion(*second);
    return false;
  }

  /// Each operation's place in a preorder walk, and the place after its end.
  DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
  DenseMap<Value, std::map<int64_t, Operation *>> writers;
};

struct Cost {
  int64_t instructions = 0;
  bool isIndexing = true;

  bool isCheap() const {
    return instructions <=
           (isIndexing ? kMaxRepeatedIndexCost : kMaxRepeatedCost);
  }
};

/// One place where a value will be computed.
struct Evaluation {
  /// The root, or the operation whose result a new write will buffer.
  Operation *site;
  /// Tells apart the ways of indexing; 0 is the root's own.
  int64_t path = 0;
  int64_t depth = 0;
  bool isBroadcast = false;
};
using Evaluations = SmallVector<Evaluation, 2>;

class FusionLimiter {
public:
  explicit FusionLimiter(KernelOp kernel) : kernel(kernel), writers(kernel) {}

  void run() {
    kernel.walk([&](WriteOp write) { eraseIfIdle(write); });
    eraseDeadOps(kernel);
    SmallVector<Operation *> ops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      if (!isRoot(op))
        costs[op] = estimate(op);
    });
    for (Operation *op : llvm::reverse(ops))
      visit(op);
  }

private:
  void eraseIfIdle(WriteOp write) {
    auto read = write.getValue().getDefiningOp<ReadOp>();
    if (!read || !hasSamePlace(read, write) ||
        writers.intervene(read, write, /*including=*/false))
      return;
    writers.forget(write);
    write.erase();
  }

  /// The cost of `op` and of all that is fused into it.
  Cost estimate(Operation *op) {
    Cost cost;
    for (Value operand : op->getOperands()) {
      if (!isTile(operand))
        continue;
      Cost input = costs.lookup(operand.getDefiningOp());
      // A costly value under a broadcast will be read from a buffer.
      if (isa<BroadcastOp>(op) && !input.isCheap())
        input.instructions = 1;
      cost.instructions += input.instructions;
      cost.isIndexing &= input.isIndexing;
    }
    cost.instructions += getOwnCost(op);
    cost.instructions = std::min(cost.instructions, kMaxRepeatedIndexCost + 1);
    cost.isIndexing &=
        !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
        !isa<GatherOp>(op);
    return cost;
  }

  bool isOverwritten(Operation *reader, const Evaluation &evaluation) {
    // A dot packs its operands before it touches the accumulator.
    Operation *site = evaluation.site;
    auto read = dyn_cast<ReadOp>(reader);
    auto write = dyn_cast<WriteOp>(site);
    bool isSafeInPlace =
        isa<AccumulateOp>(site) ||
        (read && write && evaluation.path == 0 && hasSamePlace(read, write));
    return writers.intervene(reader, site, /*including=*/!isSafeInPlace);
  }

  bool needsBuffer(Operation *op, const Evaluations &uses) {
    auto any = [&](function_ref<bool(const Evaluation &)> test) {
      return llvm::any_of(uses, test);
    };
    if (isa<LoadOp, GatherOp, ReadOp>(op) &&
        any([&](auto &use) { return isOverwritten(op, use); }))
      return true;
    if (llvm::none_of(op->getOperands(), [](Value v) { return isTile(v); }))
      return false;
    if (uses.size() > kMaxEvaluations ||
        any([](auto &use) { return use.depth >= kMaxDepth; }))
      return true;
    if (auto permute = dyn_cast<PermuteOp>(op))
      return transposes(permute) && any([](auto &use) {
               return use.isBroadcast ||
                      (isRoot(use.site) &&
                       !isa<WriteOp, AccumulateOp>(use.site));
             });
    if (isRearrangement(op) || costs[op].isCheap())
      return false;
    return uses.size() > 1 || any([&](auto &use) {
             return use.isBroadcast || getLoopBetween(op, use.site);
           });
  }

  static void buffer(Operation *op) {
    Emitter emitter(op);
    emitter.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      Value copy = copyThroughMemory(emitter, result);
      for (OpOperand *use : uses)
        use->set(copy);
    }
  }

  static void merge(Evaluations &known, const Evaluation &added) {
    for (Evaluation &evaluation : known)
      if (evaluation.site == added.site && evaluation.path == added.path) {
        evaluation.depth = std::max(evaluation.depth, added.depth);
        return;
      }
    known.push_back(added);
  }

  void visit(Operation *op) {
    Evaluations uses = std::move(evaluations[op]);
    if (isRoot(op)) {
      uses = {{op}};
    } else if (needsBuffer(op, uses)) {
      buffer(op);
      uses = {{op}};
    }
    for (Evaluation &use : uses) {
      ++use.depth;
      if (isRearrangement(op))
        use.path = ++numPaths;
      if (auto broadcast = dyn_cast<BroadcastOp>(op))
        use.isBroadcast |= getDenseBytes(broadcast.getSource().getType()) <
                           getDenseBytes(broadcast.getType());
      for (Value operand : op->getOperands())
        if (isTile(operand))
          merge(evaluations[operand.getDefiningOp()], use);
    }
  }

  KernelOp kernel;
  Writers writers;
  DenseMap<Operation *, Cost> costs;
  DenseMap<Operation *, Evaluations> evaluations;
  int64_t numPaths = 0;
};

struct LimitFusion : cpu::impl::LimitFusionPassBase<LimitFusion> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(checkIsBufferized(kernel)))
        return signalPassFailure();
      FusionLimiter(kernel).run();
    }
  }
};
} // namespace
