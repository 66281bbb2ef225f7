//===- Points.cpp - Where a function may leave a frame --------------------===//

#include "Lowering.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"

#include "mlir/Analysis/Liveness.h"

using namespace mlir;
using namespace mlir::tile::fork;

/// Constants are left out, since they need no saving.
static DenseMap<Value, size_t> numberValues(func::FuncOp function) {
  DenseMap<Value, size_t> numbers;
  for (Block &block : function) {
    for (Value argument : block.getArguments())
      numbers.try_emplace(argument, numbers.size());
    for (Operation &op : block)
      for (Value result : op.getResults())
        if (!op.hasTrait<OpTrait::ConstantLike>())
          numbers.try_emplace(result, numbers.size());
  }
  return numbers;
}

SmallVector<Point> tile::fork::findPoints(func::FuncOp function) {
  addEntryBlock(function);
  SmallVector<Point> points = {{TilePausedFrame, &function.front().back(), {}}};
  for (BlockOperand *edge : findBackEdges(function))
    points.push_back({TilePausedFrame, &splitEdge(*edge)->back(), {}});
  for (func::CallOp call : function.getOps<func::CallOp>())
    if (!isTailCall(call))
      points.push_back({TileCallFrame, call, call.getResults()});
  for (SpawnOp spawn : llvm::to_vector(function.getOps<SpawnOp>())) {
    JoinOp join = spawn.getJoin();
    OpBuilder builder(spawn);
    auto call =
        func::CallOp::create(builder, spawn.getLoc(), spawn.getCallee(),
                             join.getResultTypes(), spawn.getOperands());
    join.replaceAllUsesWith(call);
    join->setOperands({});
    spawn.erase();
    points.push_back({TileSpawnFrame, call, call.getResults()});
    points.push_back({TileJoinFrame, join, call.getResults()});
  }
  for (Point &point : points)
    if (point.kind != TilePausedFrame)
      splitBefore(point.op->getNextNode());

  Liveness liveness(function);
  DenseMap<Value, size_t> numbers = numberValues(function);
  points.front().startsFunction = true;
  llvm::append_range(points.front().saved, function.getArguments());
  for (Point &point : llvm::drop_begin(points)) {
    Block *block = point.op->getBlock();
    for (Value value : point.kind == TilePausedFrame
                           ? liveness.getLiveIn(block)
                           : liveness.getLiveOut(block))
      if (numbers.contains(value) && !llvm::is_contained(point.results, value))
        point.saved.push_back(value);
    llvm::sort(point.saved,
               [&](Value a, Value b) { return numbers.at(a) < numbers.at(b); });
  }
  return points;
}
