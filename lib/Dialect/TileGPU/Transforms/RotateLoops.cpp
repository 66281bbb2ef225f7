//===- RotateLoops.cpp - Put off a product until the next trip ------------===//
//
// A trip's *tail* is its second product, with the wait for the slot that it
// reads. Its *middle* gets that product's operands ready, and has to follow the
// tail before it. The rest is its *head*.
//
//                               head and middle of trip 0
//   for j {                     for j from 1 {
//     s = wgmma ...               s = wgmma ...
//     wait s                      o = wgmma p, ..., o for trip j - 1
//     p = f(s); scale o    =>     wait s
//     o = wgmma p, ..., o         f(s), up to its first slow function
//     wait o                      wait o
//   }                             p = the rest of f(s); scale o
//                               }
//                               tail of the last trip
//
// The middle ends a trip, since ptxas would sink it from the start of the next
// between the products.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_ROTATELOOPSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
class Rotation {
public:
  explicit Rotation(scf::ForOp loop) : loop(loop), body(loop.getBody()) {}

  LogicalResult match();
  void apply();

private:
  LogicalResult findParts();
  bool fitsInRegisters();
  bool isSlow(Operation *op);
  IRMapping mapHead(Value counter, ValueRange carried);
  IRMapping mapTail(ValueRange state);
  SmallVector<Value> emitMiddle(OpBuilder &builder, IRMapping &early,
                                Value sum);
  SmallVector<Value> emitTrip(OpBuilder &builder, Value counter,
                              ValueRange state);

  scf::ForOp loop;
  Block *body;
  WgmmaOp first, second;
  WgmmaWaitOp firstWait, secondWait;
  /// The place of the second product's accumulator among what the loop carries.
  unsigned sumIndex = 0;
  SmallVector<Operation *> head, middle, tail;
};
} // namespace

static WgmmaWaitOp getOnlyWait(WgmmaOp product) {
  auto wait = product->hasOneUse()
                  ? dyn_cast<WgmmaWaitOp>(*product->user_begin())
                  : nullptr;
  return wait && wait.getPending() == 0 &&
                 wait->getBlock() == product->getBlock()
             ? wait
             : nullptr;
}

LogicalResult Rotation::match() {
  SmallVector<WgmmaOp> products;
  // A copy of the head would take its buffers and fills out of step.
  WalkResult walked = body->walk([&](Operation *op) -> WalkResult {
    if (auto product = dyn_cast<WgmmaOp>(op))
      products.push_back(product);
    return failure(isa<WriteOp, RingFillOp>(op));
  });
  if (walked.wasInterrupted() || products.size() != 2 ||
      loop.getUnsignedCmp() || llvm::any_of(products, [&](WgmmaOp product) {
        return product->getBlock() != body || product.getInParts();
      }))
    return failure();
  first = products[0];
  second = products[1];
  firstWait = getOnlyWait(first);
  secondWait = getOnlyWait(second);
  if (!firstWait || !secondWait || !firstWait->isBeforeInBlock(second) ||
      !holdsOperand(second) || !secondWait->hasOneUse() ||
      *secondWait->user_begin() != body->getTerminator())
    return failure();
  sumIndex = secondWait->use_begin()->getOperandNumber();
  return success(fitsInRegisters() && succeeded(findParts()));
}

bool Rotation::fitsInRegisters() {
  constexpr int64_t kOtherRegisters = 32, kWordBytes = 4;
  auto role = loop->getParentOfType<RoleOp>();
  if (!role || role.getWarps() % kWarpgroupWarps != 0)
    return false;
  int64_t needed = kOtherRegisters;
  for (WgmmaOp product : {first, second}) {
    ArrayRef<int64_t> shape = product.getType().getShape();
    Layout layout = getWgmmaLayout(shape, role.getWarps());
    needed += layout.countRegisters(shape);
    if (auto lhs = dyn_cast<RankedTensorType>(product.getLhs().getType()))
      needed += getOperandLayout(layout, getStorageBytes(lhs.getElementType()))
                    .countRegisters(lhs.getShape()) *
                getStorageBytes(lhs.getElementType()) / kWordBytes;
  }
  return needed <= role.getRegisters().value_or(getRegistersAtLaunch(
                       getTeam(role->getParentOp()).warps));
}

LogicalResult Rotation::findParts() {
  llvm::SetVector<Operation *> late(llvm::from_range,
                                    loop.getRegionIterArg(sumIndex).getUsers());
  for (size_t next = 0; next < late.size(); ++next) {
    Operation *op = late[next];
    if (op == second)
      continue;
    if (op->getBlock() != body || op->getNumRegions() > 0 ||
        second->isBeforeInBlock(op) || !isPure(op))
      return failure();
    late.insert_range(op->getUsers());
  }
  // A narrowed operand can then take the registers of the one before it.
  late.insert(second);
  for (Operation &op : llvm::reverse(body->without_terminator()))
    if (isa<BroadcastOp, ReshapeOp, arith::TruncFOp>(op) &&
        llvm::all_of(op.getUsers(),
                     [&](Operation *user) { return late.contains(user); }))
      late.insert(&op);

  // The slot that only the second product reads is kept for one more trip.
  DenseSet<Operation *> putOff = {second, secondWait};
  if (!loop.isDefinedOutsideOfLoop(second.getRhs())) {
    auto slot = second.getRhs().getDefiningOp<RingWaitOp>();
    auto ring = slot ? slot.getRing().getDefiningOp<RingOp>() : nullptr;
    if (!ring || ring.getLeastSlots() < 2 ||
        !llvm::all_of(slot->getUsers(),
                      [&](Operation *user) { return putOff.contains(user); }) ||
        llvm::range_size(ring->getUsers()) != 3)
      return failure();
    for (Operation *user : ring->getUsers())
      if (!isa<RingFillOp>(user))
        putOff.insert(user);
    if (llvm::any_of(putOff,
                     [&](Operation *op) { return op->getBlock() != body; }))
      return failure();
  }

  for (Operation &op : body->without_terminator())
    (putOff.contains(&op) ? tail
     : late.contains(&op) ? middle
                          : head)
        .push_back(&op);
  return success();
}

IRMapping Rotation::mapHead(Value counter, ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(),
              carried.take_front(loop.getNumResults()));
  return mapping;
}

IRMapping Rotation::mapTail(ValueRange state) {
  IRMapping mapping;
  mapping.map(second.getAcc(), state[sumIndex]);
  mapping.map(second.getLhs(), state.back());
  return mapping;
}

/// Returns what the new loop carries: the old loop's values, with the sum ready
/// for the tail, and then the tail's operand.
SmallVector<Value> Rotation::emitMiddle(OpBuilder &builder, IRMapping &early,
                                        Value sum) {
  early.map(loop.getRegionIterArg(sumIndex), sum);
  for (Operation *op : middle)
    builder.clone(*op, early);
  SmallVector<Value> state(loop.getYieldedValues());
  state[sumIndex] = second.getAcc();
  state.push_back(second.getLhs());
  for (Value &value : state)
    value = early.lookupOrDefault(value);
  return state;
}

/// Whether `op` leaves room for the middle's instructions between its own.
bool Rotation::isSlow(Operation *op) {
  return isSlowFunction(op) && firstWait->isBeforeInBlock(op) &&
         getTileShape(op->getResult(0).getType()) == first.getType().getShape();
}

SmallVector<Value> Rotation::emitTrip(OpBuilder &builder, Value counter,
                                      ValueRange state) {
  IRMapping early = mapHead(counter, state), late = mapTail(state);
  Operation **next = tail.begin();
  auto emitTailUpTo = [&](Operation **end) {
    for (; next != end; ++next)
      builder.clone(**next, late);
  };
  for (Operation *op : head) {
    if (isSlow(op))
      emitTailUpTo(tail.end());
    Operation *copy = builder.clone(*op, early);
    if (op == firstWait)
      cast<WgmmaWaitOp>(copy).setPending(1);
    if (op == first)
      emitTailUpTo(llvm::find(tail, second) + 1);
  }
  emitTailUpTo(tail.end());
  return emitMiddle(builder, early, late.lookup(secondWait.getResult()));
}

void Rotation::apply() {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value runs =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), runs,
                                  /*withElseRegion=*/true);
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInits());

  builder.setInsertionPointToStart(branch.thenBlock());
  IRMapping early = mapHead(loop.getLowerBound(), loop.getInits());
  for (Operation *op : head)
    builder.clone(*op, early);
  SmallVector<Value> inits =
      emitMiddle(builder, early, loop.getInits()[sumIndex]);
  auto rotated = scf::ForOp::create(
      builder,
      arith::AddIOp::create(builder, loop.getLowerBound(), loop.getStep()),
      loop.getUpperBound(), loop.getStep(), inits,
      [&](OpBuilder &nested, Location loc, Value counter, ValueRange state) {
        scf::YieldOp::create(nested, loc, emitTrip(nested, counter, state));
      });
  IRMapping late = mapTail(rotated.getResults());
  for (Operation *op : tail)
    builder.clone(*op, late);
  SmallVector<Value> results(
      rotated.getResults().take_front(loop.getNumResults()));
  results[sumIndex] = late.lookup(secondWait.getResult());
  scf::YieldOp::create(builder, results);
  loop->replaceAllUsesWith(branch);
  loop.erase();
}

namespace {
struct RotateLoops : tilegpu::impl::RotateLoopsPassBase<RotateLoops> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (Rotation rotation(loop); succeeded(rotation.match()))
        rotation.apply();
    });
  }
};
} // namespace
