//===- PanelSources.cpp - What a panel is packed from ---------------------===//

#include "PanelSources.h"
#include "Expressions.h"
#include "Layout.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

static LoadOp findLargestLoad(Value operand) {
  LoadOp largest;
  for (Operation *op : getExpression(operand.getDefiningOp()))
    if (auto load = dyn_cast<LoadOp>(op))
      if (!largest ||
          getDenseBytes(load.getType()) > getDenseBytes(largest.getType()))
        largest = load;
  return largest;
}

/// Computes `values` again for the trip whose counter is `counter`. Fails if
/// they depend on more of `loop` than its counter.
static std::optional<IRMapping> repeatFor(Emitter &emitter, ValueRange values,
                                          scf::ForOp loop, Value counter) {
  std::optional<SetVector<Operation *>> slice = getRepeatableSlice(values);
  if (!slice)
    return std::nullopt;
  slice->remove_if([&](Operation *op) { return !loop->isAncestor(op); });
  auto isKnown = [&](Value value) {
    return !isTile(value) &&
           (value == loop.getInductionVar() ||
            loop.isDefinedOutsideOfLoop(value) ||
            (value.getDefiningOp() && slice->contains(value.getDefiningOp())));
  };
  if (!llvm::all_of(values, isKnown) ||
      llvm::any_of(*slice, [&](Operation *op) {
        return !llvm::all_of(op->getOperands(), isKnown);
      }))
    return std::nullopt;
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  for (Operation *op : *slice)
    emitter.clone(*op, mapping);
  return mapping;
}

static bool dependsOn(Value value, Value counter) {
  std::optional<SetVector<Operation *>> slice = getRepeatableSlice(value);
  return value == counter || !slice || llvm::any_of(*slice, [&](Operation *op) {
           return llvm::is_contained(op->getOperands(), counter);
         });
}

std::optional<Rectangle> cpu::findSource(Emitter &emitter, Value operand,
                                         scf::ForOp loop, Index first,
                                         int64_t trips) {
  LoadOp load = findLargestLoad(operand);
  if (!load)
    return std::nullopt;
  auto view = load.getView().getDefiningOp<MakeViewOp>();
  SmallVector<int64_t> shape(getTileShape(load.getType()));
  int64_t numMoving = 0;
  for (auto [extent, offset] : llvm::zip_equal(shape, load.getOffsets()))
    if (dependsOn(offset, loop.getInductionVar())) {
      extent *= trips;
      ++numMoving;
    }
  SmallVector<int64_t> axes = getLongAxes(shape);
  if (numMoving != 1 || axes.size() != 2)
    return std::nullopt;
  int64_t along = getUnitAxis(shape, view), across = axes[axes[0] == along];
  if (getConstantIntValue(view.getStrides()[along]) != 1)
    return std::nullopt;
  std::optional<IRMapping> mapping =
      repeatFor(emitter, load->getOperands(), loop, first);
  if (!mapping)
    return std::nullopt;

  auto get = [&](Value value) {
    return emitter.index(mapping->lookupOrDefault(value));
  };
  Index offset = emitter.index(0);
  for (auto [index, stride] :
       llvm::zip_equal(load.getOffsets(), view.getStrides()))
    offset = offset + get(index) * get(stride);
  int64_t bytes = getStorageBytes(view.getType().getElementType());
  Index base = emitter.getAddress(mapping->lookupOrDefault(view.getBase()));
  return Rectangle{base + offset * bytes,
                   get(view.getStrides()[across]) * bytes, shape[across],
                   shape[along] * bytes};
}
