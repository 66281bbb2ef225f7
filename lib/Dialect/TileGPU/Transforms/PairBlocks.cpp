//===- PairBlocks.cpp - Share copies between neighbouring blocks ----------===//

#include "ProducerSlice.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_PAIRBLOCKSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// A smaller copy saves less than the blocks lose by keeping in step.
static constexpr int64_t kLeastBytes = 8 << 10;
/// Address arithmetic is shallow; this only guards the stack.
static constexpr int kMaxDepth = 64;

namespace {
/// Works out scalars as the other block of the pair does.
class Partner {
public:
  /// Null if that cannot be done.
  Value get(Value value, int depth = 0) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Value theirs = depth < kMaxDepth ? derive(value, depth) : nullptr;
    return known[value] = theirs;
  }

  /// Whether two positions may have given one result.
  bool mayCoincide = false;

private:
  Value derive(Value value, int depth);

  DenseMap<Value, Value> known;
};
} // namespace

Value Partner::derive(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() > 0 || op->getNumResults() > 1 ||
      !isMemoryEffectFree(op)) {
    ProducerSlice slice;
    return succeeded(slice.addScalar(value)) && !slice.usesBlockId(0) ? value
                                                                      : nullptr;
  }
  ImplicitLocOpBuilder builder(op->getLoc(), op->getNextNode());
  if (auto id = dyn_cast<BlockIdOp>(op); id && id.getAxis() == 0) {
    // An odd grid has no pairs, but what is assumed must hold there too.
    Value one = arith::ConstantIndexOp::create(builder, 1);
    Value last =
        arith::SubIOp::create(builder, NumBlocksOp::create(builder, 0), one);
    return arith::MinUIOp::create(
        builder, arith::XOrIOp::create(builder, id, one), last);
  }
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return get(operand, depth + 1);
  });
  if (llvm::is_contained(operands, Value()))
    return nullptr;
  if (llvm::equal(operands, op->getOperands()))
    return value;
  mayCoincide |= isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
                     arith::ShRSIOp, arith::ShRUIOp>(op);
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

/// The condition that the partner copies `matrix` too, or null if it cannot.
static Value testShared(ImplicitLocOpBuilder &builder,
                        const ViewMatrix &matrix) {
  Partner partner;
  Value shared = arith::ConstantIntOp::create(builder, true, /*width=*/1);
  bool differs = false;
  for (Value offset : matrix.offsets) {
    Value theirs = partner.get(offset);
    if (!theirs)
      return nullptr;
    differs |= theirs != offset;
    shared = builder.createOrFold<arith::AndIOp>(
        shared, builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                    offset, theirs));
  }
  return !differs || partner.mayCoincide ? shared : nullptr;
}

static void pair(RingOp ring) {
  auto fills =
      llvm::filter_to_vector(ring->getUsers(), llvm::IsaPred<RingFillOp>);
  ProducerSlice control;
  if (ring.getCpAsync() || ring.getPaired() || fills.size() != 1 ||
      !ring.isFilledInLoop() ||
      llvm::any_of(ring->getUsers(),
                   [&](Operation *user) {
                     return failed(control.addControlOf(user));
                   }) ||
      control.usesBlockId(0))
    return;

  auto fill = cast<RingFillOp>(fills.front());
  ImplicitLocOpBuilder builder(fill.getLoc(), fill);
  SmallVector<Value> flags;
  for (auto [source, buffer] :
       llvm::zip_equal(fill.getSources(), ring.getType().getBuffers()))
    flags.push_back(cast<BufferType>(buffer).getLayout().getBytes() <
                            kLeastBytes
                        ? nullptr
                        : testShared(builder, source));
  if (llvm::count(flags, Value()) == std::ssize(flags))
    return;
  llvm::replace(
      flags, Value(),
      arith::ConstantIntOp::create(builder, false, /*width=*/1).getResult());
  fill.getSharedMutable().assign(flags);
  ring.setPaired(true);
}

namespace {
struct PairBlocks : tilegpu::impl::PairBlocksPassBase<PairBlocks> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, kernel.getLoc());
    if (failed(architecture))
      return signalPassFailure();
    // A block that spins on a lock would hold up the partner that has it.
    // Roles and grid loops were written by hand.
    WalkResult walked = kernel.walk([](Operation *op) -> WalkResult {
      return failure(isa<scf::WhileOp, RoleOp, GridLoopOp>(op));
    });
    // Where threads compute operands, copies are not what holds a block up, and
    // keeping in step only costs.
    if (architecture->hasHopperInstructions && !isStandalone(kernel) &&
        !walked.wasInterrupted() &&
        getNumber<ClusterAttr>(kernel).value_or(
            holdsAnyOperand(kernel) ? 1 : 2) != 1)
      llvm::for_each(kernel.getOps<RingOp>(), pair);
  }
};
} // namespace
