//===- Frames.cpp - Calls as branches over a stack of frames --------------===//

#include "Lowering.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile::fork;

namespace {
class FrameLowering {
public:
  FrameLowering(ModuleOp module, CodeBuilder &builder, bool inLockstep)
      : module(module), calls(module), builder(builder),
        inLockstep(inLockstep) {}

  FailureOr<FrameLayout> run() {
    func::FuncOp entry = getEntry(module);
    FrameLayout layout = {0, 1 + entry.getNumResults()};
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      size_t first = points.size();
      llvm::append_range(points, findPoints(function));
      if (function == entry)
        layout.entry = describe(first, TilePausedFrame);
      for (Point &point : llvm::drop_begin(points, first))
        layout.mostWords = std::max(layout.mostWords, countWords(point));
      if (layout.mostWords > TileMostFrameWords ||
          points.size() >= TileMostPoints)
        return function.emitOpError("expected at most ")
               << TileMostFrameWords << " values at once, and a program of "
               << "fewer than " << TileMostPoints << " calls and loops";
    }
    findReturnPoints();
    SmallVector<std::pair<Operation *, func::FuncOp>> ends = mergeFunctions();
    makeVariables();

    dispatch = builder.addBlock();
    for (size_t number = 0; number < points.size(); ++number)
      lowerPoint(number);
    for (auto [op, function] : ends)
      lowerEnd(op, function);
    builder.setInsertionPointToEnd(&builder.getFunction().front());
    builder.jump(dispatch);
    builder.setInsertionPointToStart(dispatch);
    branchOnTop(llvm::to_vector(llvm::seq(points.size())), resumptions, {},
                [&] { builder.exit(); });
    return layout;
  }

private:
  /// A return that has more goes by way of memory.
  static constexpr size_t kMostReturnPoints = 16;

  static uint32_t countWords(const Point &point) {
    return 1 + point.results.size() + point.saved.size();
  }

  uint64_t describe(size_t number, TileFrameKind kind) const {
    return tileDescribeFrame(kind, 1 + number, countWords(points[number]),
                             points[number].results.size());
  }

  void findReturnPoints() {
    for (auto [number, point] : llvm::enumerate(points)) {
      SetVector<func::FuncOp> returning;
      if (func::FuncOp callee = calls.getCallee(point.op))
        returning.insert(callee);
      for (size_t index = 0; index < returning.size(); ++index) {
        func::FuncOp function = returning[index];
        returnPoints[function].push_back(number);
        for (func::CallOp call : function.getOps<func::CallOp>())
          if (isTailCall(call))
            returning.insert(calls.getCallee(call));
      }
    }
  }

  /// Returns the tail calls and the other returns, with their functions.
  SmallVector<std::pair<Operation *, func::FuncOp>> mergeFunctions() {
    SmallVector<std::pair<Operation *, func::FuncOp>> ends;
    Region &body = builder.getFunction().getBody();
    auto convert = [&](ValueRange values) {
      for (Value value : values)
        if (isa<CellType, RefType>(value.getType()))
          value.setType(builder.getPointerType());
    };
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      for (Block &block : function) {
        convert(block.getArguments());
        for (Operation &op : llvm::make_early_inc_range(block)) {
          convert(op.getResults());
          if (op.hasTrait<OpTrait::ConstantLike>()) {
            op.moveBefore(&body.front(), body.front().end());
          } else if (isTailCall(&op) || isa<func::ReturnOp>(op)) {
            ends.emplace_back(&op, function);
            break;
          }
        }
      }
      entries[function] = &function.front();
      body.getBlocks().splice(body.end(), function.getBlocks());
    }
    return ends;
  }

  /// A value that passes through a frame has more than one definition.
  void makeVariables() {
    for (Point &point : points)
      for (Value value : llvm::concat<Value>(point.results, point.saved)) {
        if (variables.contains(value))
          continue;
        Value variable = variables[value] =
            builder.addVariable(value.getType());
        builder.setLoc(value.getLoc());
        for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
          builder.setInsertionPoint(use.getOwner());
          use.set(builder.load(variable));
        }
        builder.setInsertionPointAfterValue(value);
        if (!value.getDefiningOp<func::CallOp>())
          builder.store(value, variable);
      }
  }

  void pushFrame(size_t number) {
    const Point &point = points[number];
    Value frame = builder.push(describe(number, point.kind), countWords(point));
    for (auto [index, value] : llvm::enumerate(point.saved))
      builder.storeWord(builder.load(variables.at(value)), frame,
                        1 + point.results.size() + index);
  }

  /// Adds the ways from the point's frame to `next`: with its results in the
  /// frame, and with them as block arguments.
  void addResumption(const Point &point, Block *next) {
    Block *arrival = builder.addBlock(ValueRange(point.results).getTypes());
    arrivals.push_back(arrival);
    builder.setInsertionPointToStart(arrival);
    Value frame = builder.load(builder.top);
    for (auto [result, given] :
         llvm::zip_equal(point.results, arrival->getArguments()))
      builder.store(given, variables.at(result));
    for (auto [index, value] : llvm::enumerate(point.saved))
      builder.store(builder.loadWord(frame, 1 + point.results.size() + index,
                                     value.getType()),
                    variables.at(value));
    builder.store(builder.locateWord(frame, countWords(point)), builder.top);
    builder.jump(next);

    builder.setInsertionPointToStart(
        resumptions.emplace_back(builder.addBlock()));
    frame = builder.load(builder.top);
    SmallVector<Value> results;
    for (auto [index, result] : llvm::enumerate(point.results))
      results.push_back(builder.loadWord(frame, 1 + index, result.getType()));
    builder.jump(arrival, results);
  }

  void lowerPoint(size_t number) {
    const Point &point = points[number];
    builder.setLoc(point.op->getLoc());
    Block *block = point.op->getBlock();
    if (point.kind == TilePausedFrame)
      return addResumption(point, lowerPause(number));
    Block *next = block->getSuccessor(0);
    builder.setInsertionPoint(point.op);
    if (point.kind == TileJoinFrame) {
      // Its spawn is the point before it.
      Value isApart = builder.compare(
          LLVM::ICmpPredicate::eq,
          builder.loadWord(builder.load(builder.top), 0, builder.getI64Type()),
          static_cast<int64_t>(tileDescribeEnd(TileBaseFrame, number)));
      builder.leaveIf(isApart, [&] { pause(number); });
    } else {
      pushFrame(number);
      block->back().erase();
      builder.setInsertionPointAfter(point.op);
      builder.jump(entries.at(calls.getCallee(point.op)),
                   point.op->getOperands());
    }
    addResumption(point, next);
    // Its results still name variables.
    point.op->remove();
    lowered.emplace_back(point.op)->dropAllReferences();
  }

  void pause(size_t number) {
    pushFrame(number);
    builder.exit();
  }

  /// Returns the block that follows the pause.
  Block *lowerPause(size_t number) {
    Block *block = points[number].op->getBlock();
    // The arguments are stored first, and the branch's operands loaded last.
    builder.setInsertionPoint(
        &*llvm::find_if_not(*block, llvm::IsaPred<LLVM::StoreOp>));
    Value left = LLVM::SubOp::create(builder, builder.load(builder.fuel),
                                     builder.constant(1),
                                     LLVM::IntegerOverflowFlags::nsw);
    builder.store(left, builder.fuel);
    builder.leaveIf(inLockstep && points[number].startsFunction
                        ? builder.constant(1, 1)
                        : builder.compare(LLVM::ICmpPredicate::slt, left, 0),
                    [&] { pause(number); });
    return builder.getInsertionBlock();
  }

  /// Goes to the target of the top frame's point, if that is among `numbers`.
  void branchOnTop(ArrayRef<size_t> numbers, ArrayRef<Block *> targets,
                   ValueRange operands, function_ref<void()> otherwise) {
    if (numbers.empty())
      return otherwise();
    Value point = LLVM::AndOp::create(
        builder,
        builder.loadWord(builder.load(builder.top), 0, builder.getI32Type()),
        builder.constant(TileMostPoints - 1));
    Block *other = builder.addBlock();
    LLVM::SwitchOp::create(
        builder, point, other, ValueRange(),
        llvm::map_to_vector(
            numbers, [](size_t number) -> int32_t { return 1 + number; }),
        llvm::map_to_vector(numbers,
                            [&](size_t number) { return targets[number]; }),
        SmallVector<ValueRange>(numbers.size(), operands));
    builder.setInsertionPointToStart(other);
    otherwise();
  }

  void lowerEnd(Operation *op, func::FuncOp function) {
    Block *block = op->getBlock();
    func::FuncOp callee = calls.getCallee(op);
    SmallVector<Value> operands(op->getOperands());
    builder.setLoc(op->getLoc());
    if (callee)
      block->back().erase();
    op->erase();
    builder.setInsertionPointToEnd(block);
    if (callee)
      return builder.jump(entries.at(callee), operands);
    ArrayRef<size_t> numbers = returnPoints[function];
    if (numbers.size() > kMostReturnPoints)
      numbers = {};
    branchOnTop(numbers, arrivals, operands, [&] {
      Value frame = builder.load(builder.top);
      for (auto [index, result] : llvm::enumerate(operands))
        builder.storeWord(result, frame, 1 + index);
      if (inLockstep)
        builder.exit();
      else
        builder.jump(dispatch);
    });
  }

  ModuleOp module;
  Calls calls;
  CodeBuilder &builder;
  bool inLockstep;
  SmallVector<Point> points;
  DenseMap<func::FuncOp, Block *> entries;
  DenseMap<func::FuncOp, SmallVector<size_t>> returnPoints;
  DenseMap<Value, Value> variables;
  Block *dispatch = nullptr;
  /// For each point.
  SmallVector<Block *> resumptions, arrivals;
  SmallVector<OwningOpRef<Operation *>> lowered;
};
} // namespace

FailureOr<FrameLayout> tile::fork::lowerFrames(ModuleOp module,
                                               CodeBuilder &builder,
                                               bool inLockstep) {
  return FrameLowering(module, builder, inLockstep).run();
}
