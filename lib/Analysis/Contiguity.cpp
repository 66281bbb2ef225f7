//===- Contiguity.cpp - Runs of neighbouring or equal elements ------------===//

#include "tile/Analysis/Contiguity.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Address arithmetic is shallow; this only guards the stack.
static constexpr int kMaxDepth = 64;
/// As an axis: each run is one element.
static constexpr int64_t kNoAxis = -1;

namespace {
/// What holds of each aligned run of elements along an axis.
struct Run {
  enum Kind : uint8_t { Unknown, Equal, Counting } kind = Unknown;
  /// Of its first element; of the address, for a pointer.
  unsigned trailingZeros = 0;
};

/// For runs of one length.
class RunAnalysis {
public:
  RunAnalysis(int64_t length, ScalarAnalysis &scalars)
      : lengthLog2(llvm::Log2_64(length)), scalars(scalars) {}

  Run get(Value value, int64_t axis);

private:
  Run derive(Value value, int64_t axis);
  Run deriveResult(Operation *op, int64_t axis);
  Run deriveCarried(BlockArgument argument, int64_t axis);
  Run deriveReshape(ReshapeOp reshape, int64_t axis);
  Run compare(arith::CmpIOp compare, int64_t axis);
  /// An aligned run cannot wrap round, or straddle an aligned bound.
  bool isAligned(Run run) const { return run.trailingZeros >= lengthLog2; }

  unsigned lengthLog2;
  ScalarAnalysis &scalars;
  DenseMap<std::pair<Value, int64_t>, Run> known;
  int depth = 0;
};
} // namespace

static unsigned getElementShift(Type pointers) {
  return llvm::Log2_64(
      getStorageBytes(getElementTypeOrSelf(getPointeeType(pointers))));
}

static Run add(Run a, Run b) {
  if (a.kind == Run::Unknown || b.kind == Run::Unknown ||
      (a.kind == Run::Counting && b.kind == Run::Counting))
    return {};
  return {std::max(a.kind, b.kind), std::min(a.trailingZeros, b.trailingZeros)};
}

Run RunAnalysis::get(Value value, int64_t axis) {
  if (!hasTileShape(value.getType()))
    return {Run::Equal,
            value.getType().isIntOrIndex() || isa<PointerType>(value.getType())
                ? scalars.get(value).trailingZeros
                : 0};
  if (auto found = known.find({value, axis}); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Run run = depth < kMaxDepth ? derive(value, axis) : Run();
  if (axis == kNoAxis)
    run.kind = Run::Equal;
  if (isa<PointerType>(getElementTypeOrSelf(value)))
    run.trailingZeros =
        std::max(run.trailingZeros, getElementShift(value.getType()));
  run.trailingZeros = std::min(run.trailingZeros, 64u);
  return known[{value, axis}] = run;
}

Run RunAnalysis::derive(Value value, int64_t axis) {
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return {Run::Equal, number.countr_zero()};
  if (Operation *op = value.getDefiningOp())
    return deriveResult(op, axis);
  return deriveCarried(cast<BlockArgument>(value), axis);
}

/// For positions that each iteration moves by the same amounts.
Run RunAnalysis::deriveCarried(BlockArgument argument, int64_t axis) {
  auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  Operation *next =
      loop ? loop.getTiedLoopYieldedValue(argument)->get().getDefiningOp()
           : nullptr;
  if (!isa_and_present<arith::AddIOp, OffsetOp>(next) ||
      next->getOperand(0) != argument)
    return {};
  // The step may depend on the positions themselves.
  known[{argument, axis}] = {axis == kNoAxis ? Run::Equal : Run::Unknown};
  Run step = get(next->getOperand(1), axis);
  if (step.kind != Run::Equal)
    return {};
  if (isa<OffsetOp>(next))
    step.trailingZeros += getElementShift(argument.getType());
  return add(get(loop.getTiedLoopInit(argument)->get(), axis), step);
}

Run RunAnalysis::deriveReshape(ReshapeOp reshape, int64_t axis) {
  if (axis == kNoAxis)
    return get(reshape.getSource(), kNoAxis);
  // Runs stay whole along the source's axis that has the same stride.
  ArrayRef<int64_t> from = getTileShape(reshape.getSource().getType()),
                    to = getTileShape(reshape.getType());
  int64_t wanted = llvm::product_of(to.drop_front(axis + 1)), stride = 1;
  int64_t length = int64_t(1) << lengthLog2;
  for (int64_t source : llvm::reverse(llvm::seq(std::ssize(from)))) {
    if (stride == wanted && from[source] % length == 0 &&
        to[axis] % length == 0)
      return get(reshape.getSource(), source);
    stride *= from[source];
  }
  return {};
}

Run RunAnalysis::compare(arith::CmpIOp compare, int64_t axis) {
  using enum arith::CmpIPredicate;
  Run lhs = get(compare.getLhs(), axis), rhs = get(compare.getRhs(), axis);
  if (lhs.kind == Run::Equal && rhs.kind == Run::Equal)
    return {Run::Equal};
  if (llvm::is_contained({sgt, ugt, sle, ule}, compare.getPredicate()))
    std::swap(lhs, rhs);
  bool agree = !llvm::is_contained({eq, ne}, compare.getPredicate()) &&
               lhs.kind == Run::Counting && rhs.kind == Run::Equal &&
               isAligned(lhs) && isAligned(rhs);
  return {agree ? Run::Equal : Run::Unknown};
}

Run RunAnalysis::deriveResult(Operation *op, int64_t axis) {
  auto operand = [&](unsigned index) {
    return get(op->getOperand(index), axis);
  };
  // A run must not reach from the positive numbers to the negative ones.
  auto isWide = [&](Value value) {
    Type element = getElementTypeOrSelf(value);
    return element.isIndex() || element.getIntOrFloatBitWidth() > lengthLog2;
  };
  return TypeSwitch<Operation *, Run>(op)
      .Case([&](IotaOp iota) -> Run {
        if (axis == kNoAxis || !isWide(iota))
          return {};
        return {Run::Counting, lengthLog2};
      })
      .Case([&](BroadcastOp broadcast) {
        ArrayRef<int64_t> from = getTileShape(broadcast.getSource().getType());
        int64_t source =
            axis - (broadcast.getType().getRank() - std::ssize(from));
        bool isNew = axis == kNoAxis || source < 0 || from[source] == 1;
        return get(broadcast.getSource(), isNew ? kNoAxis : source);
      })
      .Case([&](PermuteOp permute) {
        return get(permute.getSource(),
                   axis == kNoAxis ? kNoAxis : permute.getOrder()[axis]);
      })
      .Case([&](ReshapeOp reshape) { return deriveReshape(reshape, axis); })
      .Case([&](OffsetOp offset) {
        Run distance = operand(1);
        // Narrow distances are widened, as by a cast.
        if (distance.kind == Run::Counting && !isAligned(distance))
          return Run();
        distance.trailingZeros += getElementShift(offset.getType());
        return add(operand(0), distance);
      })
      .Case([&](arith::AddIOp) { return add(operand(0), operand(1)); })
      .Case([&](arith::SubIOp) {
        return operand(1).kind == Run::Equal ? add(operand(0), operand(1))
                                             : Run();
      })
      .Case([&](arith::MulIOp) -> Run {
        for (unsigned index : {0, 1})
          if (auto factor = op->getOperand(index).getDefiningOp<BroadcastOp>();
              factor && !hasTileShape(factor.getSource().getType()) &&
              scalars.get(factor.getSource()).isExactly(1))
            return operand(1 - index);
        Run a = operand(0), b = operand(1);
        if (a.kind != Run::Equal || b.kind != Run::Equal)
          return {};
        return {Run::Equal, a.trailingZeros + b.trailingZeros};
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
            arith::IndexCastUIOp>([&](auto cast) {
        Run run = operand(0);
        return run.kind == Run::Counting && !(isAligned(run) && isWide(cast))
                   ? Run()
                   : run;
      })
      .Case([&](arith::CmpIOp comparison) { return compare(comparison, axis); })
      .Default([&](Operation *) -> Run {
        bool agree = op->hasTrait<OpTrait::Elementwise>() &&
                     isMemoryEffectFree(op) &&
                     llvm::all_of(op->getOperands(), [&](Value value) {
                       return get(value, axis).kind == Run::Equal;
                     });
        return {agree ? Run::Equal : Run::Unknown};
      });
}

int64_t tile::findVectorWidth(Value pointers, Value mask, int64_t axis,
                              int64_t limit, ScalarAnalysis &scalars) {
  int64_t width = std::gcd(limit, getTileShape(pointers.getType())[axis]);
  for (; width > 1; width /= 2) {
    RunAnalysis runs(width, scalars);
    Run run = runs.get(pointers, axis);
    if (run.kind == Run::Counting &&
        run.trailingZeros >=
            llvm::Log2_64(width) + getElementShift(pointers.getType()) &&
        (!mask || runs.get(mask, axis).kind == Run::Equal))
      break;
  }
  return width;
}
