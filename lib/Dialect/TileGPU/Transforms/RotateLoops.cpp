//===- RotateLoops.cpp - Put off a product until the next trip ------------===//
//
// A trip's *tail* is its second product, and whatever depends on what that
// accumulates. The rest is its *head*.
//
//                               head of trip 0
//   for j {                     for j from 1 {
//     s = wgmma ...               scale o for trip j - 1
//     wait s                      s = wgmma ...      (in this warpgroup's turn)
//     p = f(s); scale o    =>     o = wgmma p, ..., o for trip j - 1     (too)
//     o = wgmma p, ..., o         wait s
//     wait o                      p = f(s)
//   }                             wait o
//                               }
//                               tail of the last trip
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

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
  LogicalResult findTail();
  bool fitsInRegisters();
  IRMapping mapHead(Value counter, ValueRange carried);
  IRMapping mapTail(ValueRange state);
  SmallVector<Value> getState(IRMapping &head, Value sum);
  SmallVector<Value> emitTrip(OpBuilder &builder, Value counter,
                              ValueRange state);

  scf::ForOp loop;
  Block *body;
  WgmmaOp first, second;
  WgmmaWaitOp firstWait, secondWait;
  /// The place of the second product's accumulator among what the loop carries.
  unsigned sumIndex = 0;
  SmallVector<Operation *> head, tail;
  /// What the tail takes from the head. It is carried after the loop's own
  /// values.
  llvm::SetVector<Value> handed;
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
    return failure(isa<WriteOp, RingFillOp, TakeTurnOp>(op));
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
  return success(fitsInRegisters() && succeeded(findTail()));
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

LogicalResult Rotation::findTail() {
  Value sum = loop.getRegionIterArg(sumIndex);
  llvm::SetVector<Operation *> late(llvm::from_range, sum.getUsers());
  late.insert(second);
  for (size_t next = 0; next < late.size(); ++next) {
    Operation *op = late[next];
    if (op == secondWait)
      continue;
    if (op->getBlock() != body || op->getNumRegions() > 0 ||
        second->isBeforeInBlock(op) || (op != second && !isPure(op)))
      return failure();
    late.insert_range(op->getUsers());
  }

  // The slot that only the second product reads is kept for one more trip.
  if (!loop.isDefinedOutsideOfLoop(second.getRhs())) {
    auto slot = second.getRhs().getDefiningOp<RingWaitOp>();
    auto ring = slot ? slot.getRing().getDefiningOp<RingOp>() : nullptr;
    if (!ring || ring.getLeastSlots() < 2 ||
        !llvm::all_of(slot->getUsers(),
                      [&](Operation *user) { return late.contains(user); }) ||
        llvm::range_size(ring->getUsers()) != 3)
      return failure();
    for (Operation *user : ring->getUsers())
      if (!isa<RingFillOp>(user))
        late.insert(user);
    if (llvm::any_of(late,
                     [&](Operation *op) { return op->getBlock() != body; }))
      return failure();
  }

  // These are cheaper to carry before they are applied than after.
  for (Operation &op : llvm::reverse(body->without_terminator()))
    if (isa<BroadcastOp, ReshapeOp, arith::TruncFOp>(op) &&
        llvm::all_of(op.getUsers(),
                     [&](Operation *user) { return late.contains(user); }))
      late.insert(&op);

  for (Operation &op : body->without_terminator())
    (late.contains(&op) ? tail : head).push_back(&op);
  for (Operation *op : tail)
    for (Value operand : op->getOperands())
      if (operand != sum && operand.getParentBlock() == body &&
          !late.contains(operand.getDefiningOp()))
        handed.insert(operand);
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
  mapping.map(loop.getRegionIterArg(sumIndex), state[sumIndex]);
  mapping.map(handed, state.take_back(handed.size()));
  return mapping;
}

/// What the new loop carries, once a head has run.
SmallVector<Value> Rotation::getState(IRMapping &head, Value sum) {
  SmallVector<Value> state(loop.getYieldedValues());
  llvm::append_range(state, handed);
  for (Value &value : state)
    value = head.lookupOrDefault(value);
  state[sumIndex] = sum;
  return state;
}

SmallVector<Value> Rotation::emitTrip(OpBuilder &builder, Value counter,
                                      ValueRange state) {
  IRMapping early = mapHead(counter, state), late = mapTail(state);
  bool takesTurns = getTeam(loop).warps > kWarpgroupWarps;
  Operation **next = tail.begin();
  for (; *next != second; ++next)
    builder.clone(**next, late);
  for (Operation *op : head) {
    if (op == first && takesTurns)
      TakeTurnOp::create(builder, op->getLoc());
    Operation *copy = builder.clone(*op, early);
    if (op == firstWait)
      cast<WgmmaWaitOp>(copy).setPending(1);
    if (op != first)
      continue;
    builder.clone(**next++, late);
    if (takesTurns)
      PassTurnOp::create(builder, op->getLoc());
  }
  for (; next != tail.end(); ++next)
    builder.clone(**next, late);
  return getState(early, late.lookup(secondWait.getResult()));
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
  auto rotated = scf::ForOp::create(
      builder,
      arith::AddIOp::create(builder, loop.getLowerBound(), loop.getStep()),
      loop.getUpperBound(), loop.getStep(),
      getState(early, loop.getInits()[sumIndex]),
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
    // Turns have barriers only for one role.
    auto roles = getOperation().getOps<RoleOp>();
    if (roles.empty())
      return;
    (*roles.begin())->walk([](scf::ForOp loop) {
      if (Rotation rotation(loop); succeeded(rotation.match()))
        rotation.apply();
    });
  }
};
} // namespace
