//===- Bufferize.cpp - Put tiles that cannot be recomputed in memory ------===//
//
// Every buffer is read straight after the operation that fills it, or at the
// top of the region that receives it. So as long as those of one operation
// differ, no choice of buffers can change a result. It is left to
// tilecpu-limit-fusion to copy a tile whose buffer is overwritten while it is
// still needed.
//
// Operations are visited last to first, and one whose result is about to be
// copied into a buffer works in that buffer. For a dot in a loop:
//
//   write %zero, %p
//   scf.for {
//     %acc = read %p
//     write %acc, %p            // dropped later
//     accumulate %a, %b into %p
//     %sum = read %p
//     write %sum, %p            // dropped later
//   }
//   %product = read %p
//
//===----------------------------------------------------------------------===//

#include "BufferizeShapes.h"
#include "Layout.h"
#include "Row.h"
#include "tile/Dialect/Tile/IR/Scalars.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Makes `dot` sum in 32 bits if its accumulator is narrower.
static void widenSum(DotOp dot) {
  Type narrow = dot.getType().getElementType();
  if (getStorageBytes(narrow) >= 4)
    return;
  Emitter emitter(dot);
  Value result;
  auto sumFrom = [&](Value acc) {
    return DotOp::create(emitter, dot.getLhs(), dot.getRhs(), acc);
  };
  if (isa<FloatType>(narrow)) {
    Type wide = dot.getType().clone(emitter.getF32Type());
    result = arith::TruncFOp::create(
        emitter, dot.getType(),
        sumFrom(arith::ExtFOp::create(emitter, wide, dot.getAcc())));
  } else {
    result = emitter.resize(
        sumFrom(emitter.resize(dot.getAcc(), emitter.getI32Type())), narrow);
  }
  dot.replaceAllUsesWith(result);
  dot.erase();
}

/// Makes `take` gather from a buffer. The result is buffered at once, since
/// later passes expect a gather to read only the kernel's arguments.
static void gatherFromBuffer(TakeOp take) {
  Emitter emitter(take);
  RankedTensorType type = take.getType();
  Value positions = emitter.resize(take.getPositions(), emitter.getIndexType());
  int64_t last = take.getSource().getType().getDimSize(0) - 1;
  positions = arith::MaxSIOp::create(emitter, positions,
                                     emitter.constant(positions.getType(), 0));
  positions = arith::MinSIOp::create(
      emitter, positions, emitter.constant(positions.getType(), last));
  Value first = CastOp::create(emitter, PointerType::get(type.getElementType()),
                               writeDensely(emitter, take.getSource()));
  Value pointers = OffsetOp::create(
      emitter, BroadcastOp::create(emitter, type.clone(first.getType()), first),
      positions);
  Value taken = GatherOp::create(emitter, type, pointers, /*mask=*/nullptr,
                                 /*fallback=*/nullptr);
  take.replaceAllUsesWith(
      readDensely(emitter, type, writeDensely(emitter, taken)));
  take.erase();
}

/// Repeats `atomic` for the element at `indices`, and gives its result if any.
static Value accessElement(Emitter &emitter, AtomicAccess atomic,
                           ValueRange indices) {
  Values scalars =
      llvm::map_to_vector(atomic->getOperands(), [&](Value operand) {
        return extractElement(emitter, operand, indices);
      });
  Value isActive = atomic.getMask() ? scalars.pop_back_val() : Value();
  auto access = [&]() -> Value {
    Operation *copy = emitter.clone(*atomic);
    copy->setOperands(scalars);
    if (copy->getNumResults() == 0)
      return {};
    copy->getResult(0).setType(getElementTypeOrSelf(copy->getResult(0)));
    return copy->getResult(0);
  };
  if (atomic->getNumResults() == 0) {
    emitter.ifThen(isActive, access);
    return {};
  }
  return emitter.ifElse(isActive, access, [&] {
    return emitter.constant(getElementTypeOrSelf(atomic->getResult(0)), 0);
  });
}

static void loopOverElements(AtomicAccess atomic) {
  Emitter emitter(atomic);
  ArrayRef<int64_t> shape = getTileShape(atomic.getPointers().getType());
  Value result, buffer;
  if (!shape.empty() && !atomic->use_empty())
    buffer = emitter.alloc(getDenseBytes(atomic->getResult(0).getType()));
  emitter.loopNest(shape, [&](ArrayRef<Index> indices) {
    result =
        accessElement(emitter, atomic, Values(indices.begin(), indices.end()));
    if (!buffer)
      return;
    Index offset = emitter.index(0);
    for (auto [index, extent] : llvm::zip_equal(indices, shape))
      offset = offset * extent + index;
    emitter.store(toStored(emitter, result), buffer, offset);
  });
  if (!atomic->use_empty())
    atomic->getResult(0).replaceAllUsesWith(
        buffer ? readDensely(emitter, atomic->getResult(0).getType(), buffer)
               : result);
  atomic.erase();
}

/// Whether padding to whole AMX tiles is cheap enough to do on any processor.
static bool isWorthPadding(ArrayRef<int64_t> shape) {
  return llvm::min_element(shape)[0] >= kAmxTileSide / 2;
}

static SmallVector<Value> getTiles(ValueRange values) {
  return llvm::filter_to_vector(values, [](Value v) { return isTile(v); });
}

static void eraseTileOperands(Operation *op) {
  op->setOperands(llvm::filter_to_vector(
      op->getOperands(), [](Value operand) { return !isTile(operand); }));
}

/// Replaces `op` by a copy that takes, carries and gives only scalars.
static void dropTiles(Operation *op) {
  eraseTileOperands(op);
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      eraseTileOperands(block.getTerminator());
      block.eraseArguments([](Value argument) { return isTile(argument); });
    }
  SmallVector<Value> scalars = llvm::filter_to_vector(
      ValueRange(op->getResults()), [](Value v) { return !isTile(v); });
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       ValueRange(scalars).getTypes(), op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  ValueRange replacements = OpBuilder(op).create(state)->getResults();
  for (auto [scalar, replacement] : llvm::zip(scalars, replacements))
    scalar.replaceAllUsesWith(replacement);
  op->erase();
}

namespace {
class Bufferizer {
public:
  explicit Bufferizer(KernelOp kernel) {
    kernel.walk([&](DotOp dot) { sumTypes.insert(dot.getType()); });
  }

  void visit(Block &block) {
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
      TypeSwitch<Operation *>(op)
          .Case<scf::ForOp, scf::IfOp, scf::WhileOp>([&](auto control) {
            carryInBuffers(control);
            for (Region &region : op->getRegions())
              for (Block &nested : region)
                visit(nested);
            dropTiles(op);
          })
          .Case([&](DotOp dot) { lower(dot); });
  }

private:
  /// The extents of the memory that holds a tile. They depend only on its type,
  /// so that a loop and the dot inside it agree.
  SmallVector<int64_t> getStoredShape(Type type) {
    SmallVector<int64_t> shape(getTileShape(type));
    if (!sumTypes.contains(type))
      return shape;
    if (isWorthPadding(shape))
      for (int64_t &extent : shape)
        extent = llvm::alignTo(extent, kAmxTileSide);
    shape[1] =
        spreadPitch(shape[1], getStorageBytes(getElementTypeOrSelf(type)));
    return shape;
  }

  SmallVector<int64_t> getStrides(Type type) {
    return computeStrides(getStoredShape(type));
  }

  Value allocate(Operation *before, Type type) {
    return Emitter(before).alloc(computeProduct(getStoredShape(type)) *
                                 getStorageBytes(getElementTypeOrSelf(type)));
  }

  /// A buffer that `result` is later copied to, or else a new one. Those that
  /// the operation's other results have `taken` will not do.
  Value chooseBuffer(Value result, ValueRange taken = {}) {
    Operation *producer = result.getDefiningOp();
    for (Operation *user : result.getUsers()) {
      // A branch that passes the tile on unchanged then has nothing to do.
      Operation *site = isa<scf::IfOp>(user->getParentOp()) &&
                                user->getBlock() != producer->getBlock()
                            ? user->getParentOp()
                            : user;
      if (!handOvers.contains(user) || site->getBlock() != producer->getBlock())
        continue;
      Value buffer = cast<WriteOp>(user).getBuffer();
      Operation *alloc = buffer.getDefiningOp();
      if (llvm::is_contained(taken, buffer) ||
          !alloc->getBlock()->findAncestorOpInBlock(*producer))
        continue;
      if (alloc->getBlock() == producer->getBlock() &&
          producer->isBeforeInBlock(alloc))
        alloc->moveBefore(producer);
      return buffer;
    }
    return allocate(producer, result.getType());
  }

  Values chooseBuffers(Operation *op) {
    Values buffers;
    for (Value result : getTiles(op->getResults()))
      buffers.push_back(chooseBuffer(result, buffers));
    return buffers;
  }

  /// Writes the tiles among `values` to `buffers`, just ahead of `op`.
  void handOver(Operation *op, ValueRange values, ValueRange buffers) {
    Emitter emitter(op);
    for (auto [tile, buffer] : llvm::zip_equal(getTiles(values), buffers))
      handOvers.insert(
          WriteOp::create(emitter, tile, buffer, getStrides(tile.getType())));
  }

  void handOver(Operation *op, ValueRange buffers) {
    handOver(op, op->getOperands(), buffers);
  }

  /// Replaces the tiles among `values` by reads of `buffers`.
  void receive(ValueRange values, ValueRange buffers) {
    for (auto [tile, buffer] : llvm::zip_equal(getTiles(values), buffers)) {
      Emitter emitter(tile.getLoc(), tile.getContext());
      emitter.setInsertionPointAfterValue(tile);
      tile.replaceAllUsesWith(ReadOp::create(emitter, tile.getType(), buffer,
                                             getStrides(tile.getType())));
    }
  }

  void carryInBuffers(scf::ForOp loop) {
    Values buffers = chooseBuffers(loop);
    handOver(loop, buffers);
    handOver(loop.getBody()->getTerminator(), buffers);
    receive(loop.getRegionIterArgs(), buffers);
    receive(loop.getResults(), buffers);
  }

  void carryInBuffers(scf::IfOp branch) {
    Values buffers = chooseBuffers(branch);
    for (Region &region : branch->getRegions())
      for (Block &block : region)
        handOver(block.getTerminator(), buffers);
    receive(branch.getResults(), buffers);
  }

  void carryInBuffers(scf::WhileOp loop) {
    Values after = chooseBuffers(loop), before;
    for (Value tile : getTiles(loop.getInits()))
      before.push_back(allocate(loop, tile.getType()));
    handOver(loop, before);
    handOver(loop.getYieldOp(), before);
    handOver(loop.getConditionOp(), after);
    receive(loop.getBeforeArguments(), before);
    receive(loop.getAfterArguments(), after);
    receive(loop.getResults(), after);
  }

  void lower(DotOp dot) {
    RankedTensorType type = dot.getType();
    Value buffer = chooseBuffer(dot);
    handOver(dot, dot.getAcc(), buffer);
    Emitter emitter(dot);
    AccumulateOp::create(emitter, dot.getLhs(), dot.getRhs(), buffer,
                         getStrides(type)[0], isWorthPadding(type.getShape()),
                         type.getElementType());
    receive(dot.getResult(), buffer);
    dot.erase();
  }

  DenseSet<Type> sumTypes;
  /// Writes that fill a whole buffer for the operation that follows them.
  DenseSet<Operation *> handOvers;
};

struct Bufferize : cpu::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      kernel.walk(widenSum);
      kernel.walk(gatherFromBuffer);
      kernel.walk(loopOverElements);
      Bufferizer(kernel).visit(kernel.front());
      bufferizeShapes(kernel);
    }
  }
};
} // namespace
