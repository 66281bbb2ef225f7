//===- Phases.cpp - Functions that return at each barrier -----------------===//
//
// At a barrier the function saves the values that are live, and returns. The
// next call restores them, and jumps to where it left off. Tiles need no
// saving, since they lie in the block's own arena.
//
//===----------------------------------------------------------------------===//

#include "Phases.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"

#include "mlir/Analysis/Liveness.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;

/// What the task library takes for a block that is waiting.
static constexpr int32_t kSuspended = -1;
static constexpr uint32_t kWordBytes = 8;

namespace {
/// A value that lasts across a barrier.
struct Kept {
  /// On the stack, from which LLVM promotes it to a register again.
  Value variable;
  int64_t offset = 0;
};

class PhaseCutter {
public:
  explicit PhaseCutter(LLVM::LLVMFuncOp function)
      : function(function), builder(function.getLoc(), function.getContext()),
        address(builder.getType<LLVM::LLVMPointerType>()) {}

  /// Returns the size of the frame.
  int64_t run(ArrayRef<Operation *> barriers) {
    Block *entry = &function.front(),
          *start = entry->splitBlock(entry->begin());
    builder.setInsertionPointToEnd(entry);
    auto jump = LLVM::BrOp::create(builder, start);
    for (auto constant : llvm::to_vector(function.getOps<LLVM::ConstantOp>()))
      constant->moveBefore(jump);

    SmallVector<Block *> sequels;
    for (Operation *barrier : barriers) {
      sequels.push_back(
          barrier->getBlock()->splitBlock(barrier->getNextNode()));
      builder.setInsertionPointAfter(barrier);
      LLVM::BrOp::create(builder, sequels.back());
    }
    SmallVector<SmallVector<Value>> live = findLiveValues(sequels);
    for (auto &[value, kept] : allKept)
      demote(value, kept, jump);

    SmallVector<Block *> resumptions;
    SmallVector<int32_t> numbers;
    for (auto [barrier, sequel, values] :
         llvm::zip_equal(barriers, sequels, live)) {
      numbers.push_back(numbers.size() + 1);
      suspend(barrier, numbers.back(), values);
      resumptions.push_back(builder.createBlock(sequel));
      for (Value value : values)
        copy(value.getType(), getPlaceInFrame(value), allKept[value].variable);
      LLVM::BrOp::create(builder, sequel);
    }
    builder.setInsertionPoint(jump);
    LLVM::SwitchOp::create(
        builder,
        LLVM::LoadOp::create(builder, builder.getI32Type(), getFrame()), start,
        ValueRange(), numbers, resumptions,
        SmallVector<ValueRange>(numbers.size()));
    jump.erase();
    return frameBytes;
  }

private:
  Value getFrame() { return function.getArgument(0); }

  /// In the order of their definitions. The entry's are the same at each call.
  SmallVector<SmallVector<Value>> findLiveValues(ArrayRef<Block *> sequels) {
    Liveness liveness(function);
    SmallVector<SmallVector<Value>> live(sequels.size());
    auto consider = [&](ValueRange values) {
      for (Value value : values)
        for (auto [sequel, found] : llvm::zip_equal(sequels, live))
          if (liveness.getLiveIn(sequel).contains(value)) {
            found.push_back(value);
            allKept.try_emplace(value);
          }
    };
    for (Block &block : llvm::drop_begin(function.getBlocks())) {
      consider(block.getArguments());
      for (Operation &op : block)
        consider(op.getResults());
    }
    return live;
  }

  /// A resumption passes by the definition of `value`, so its uses read memory.
  void demote(Value value, Kept &kept, Operation *endOfEntry) {
    Type type = value.getType();
    kept.offset = frameBytes;
    frameBytes += llvm::alignTo(DataLayout().getTypeSize(type), kWordBytes);
    builder.setInsertionPoint(endOfEntry);
    kept.variable =
        LLVM::AllocaOp::create(builder, address, type, getConstant(1));
    for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
      builder.setInsertionPoint(use.getOwner());
      use.set(LLVM::LoadOp::create(builder, type, kept.variable));
    }
    builder.setInsertionPointAfterValue(value);
    LLVM::StoreOp::create(builder, value, kept.variable);
  }

  void suspend(Operation *barrier, int32_t number, ArrayRef<Value> values) {
    builder.setInsertionPoint(barrier);
    for (Value value : values)
      copy(value.getType(), allKept[value].variable, getPlaceInFrame(value));
    LLVM::StoreOp::create(builder, getConstant(number), getFrame());
    LLVM::ReturnOp::create(builder, getConstant(kSuspended));
    barrier->getNextNode()->erase();
    barrier->erase();
  }

  Value getConstant(int32_t number) {
    return LLVM::ConstantOp::create(builder, builder.getI32Type(), number);
  }

  Value getPlaceInFrame(Value value) {
    return LLVM::GEPOp::create(builder, address, builder.getI8Type(),
                               getFrame(),
                               ValueRange(getConstant(allKept[value].offset)));
  }

  void copy(Type type, Value from, Value to) {
    LLVM::StoreOp::create(
        builder, LLVM::LoadOp::create(builder, type, from, /*alignment=*/1), to,
        /*alignment=*/1);
  }

  LLVM::LLVMFuncOp function;
  ImplicitLocOpBuilder builder;
  Type address;
  llvm::MapVector<Value, Kept> allKept;
  /// The first word has the number of the barrier to go on from.
  int64_t frameBytes = kWordBytes;
};
} // namespace

LogicalResult cpu::cutPhases(ModuleOp module) {
  llvm::MapVector<Operation *, SmallVector<Operation *>> barriers;
  module.walk([&](Operation *op) {
    if (isBarrier(op))
      barriers[op->getParentOp()].push_back(op);
  });
  for (auto &[parent, own] : barriers) {
    auto function = dyn_cast<LLVM::LLVMFuncOp>(parent);
    auto measure = function
                       ? module.lookupSymbol<LLVM::LLVMFuncOp>(
                             (function.getName() + kFrameBytesSuffix).str())
                       : nullptr;
    if (!measure || !measure.isExternal() || function.getNumArguments() == 0)
      return own.front()->emitOpError(
          "needs tilecpu-distribute-grid to run first");
    int64_t bytes = PhaseCutter(function).run(own);
    ImplicitLocOpBuilder builder(function.getLoc(), module.getContext());
    builder.setInsertionPointToStart(measure.addEntryBlock(builder));
    LLVM::ReturnOp::create(builder, Value(LLVM::ConstantOp::create(
                                        builder, builder.getI64Type(), bytes)));
  }
  return success();
}
