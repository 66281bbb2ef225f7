//===- LoopNest.cpp - A loop nest as one range of iterations --------------===//

#include "Construct.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

using namespace mlir;
using namespace mlir::tile::openmp;
using LLVM::ICmpPredicate;

static Value countIterations(ImplicitLocOpBuilder &builder, Value lower,
                             Value upper, Value step, bool isInclusive) {
  Type i64 = builder.getI64Type();
  for (Value *value : {&lower, &upper, &step})
    if (value->getType() != i64)
      *value = LLVM::SExtOp::create(builder, i64, *value);
  Value zero = makeConstant(builder, i64, 0);
  Value goesUp = LLVM::ICmpOp::create(builder, ICmpPredicate::sgt, step, zero);
  Value low = LLVM::SelectOp::create(builder, goesUp, lower, upper);
  Value high = LLVM::SelectOp::create(builder, goesUp, upper, lower);
  Value stride = LLVM::SelectOp::create(
      builder, goesUp, step, LLVM::SubOp::create(builder, zero, step));
  Value runs = LLVM::ICmpOp::create(
      builder, isInclusive ? ICmpPredicate::sle : ICmpPredicate::slt, low,
      high);
  Value span = LLVM::SubOp::create(builder, high, low);
  span = LLVM::SubOp::create(builder, span,
                             makeConstant(builder, i64, !isInclusive));
  Value one = makeConstant(builder, i64, 1);
  stride = LLVM::UMaxOp::create(builder, stride, one);
  Value later = LLVM::UDivOp::create(builder, span, stride);
  Value all = LLVM::AddOp::create(builder, later, one);
  return LLVM::SelectOp::create(builder, runs, all, zero);
}

FailureOr<LoopNest> LoopNest::count(ImplicitLocOpBuilder &builder,
                                    omp::LoopNestOp op) {
  LoopNest nest;
  nest.op = op;
  for (auto [lower, upper, step] :
       llvm::zip_equal(op.getLoopLowerBounds(), op.getLoopUpperBounds(),
                       op.getLoopSteps())) {
    Type type = lower.getType();
    if (!type.isSignlessInteger() || type.getIntOrFloatBitWidth() > 64)
      return emitError(op.getLoc(),
                       "expected a loop over integers of up to 64 bits, got ")
             << type;
    Value count =
        countIterations(builder, lower, upper, step, op.getLoopInclusive());
    nest.counts.push_back(count);
    nest.total =
        nest.total ? LLVM::MulOp::create(builder, nest.total, count) : count;
  }
  return nest;
}

Value LoopNest::getIndex(ImplicitLocOpBuilder &builder, size_t level,
                         Value iteration) {
  Value step = op.getLoopSteps()[level];
  if (step.getType() != iteration.getType())
    iteration = LLVM::TruncOp::create(builder, step.getType(), iteration);
  return LLVM::AddOp::create(builder, op.getLoopLowerBounds()[level],
                             LLVM::MulOp::create(builder, iteration, step));
}

void LoopNest::run(ImplicitLocOpBuilder &builder, Value first, Value end) {
  // A lone loop's index is stepped without wrapping, so that LLVM can widen it.
  bool isAlone = counts.size() == 1;
  SmallVector<Value> carried = {first};
  if (isAlone)
    carried.push_back(getIndex(builder, 0, first));
  Region &region = *builder.getInsertionBlock()->getParent();
  auto addBlock = [&] { return &region.emplaceBlock(); };
  Block *header = addBlock(), *start = addBlock();
  Block *latch = addBlock(), *exit = addBlock();
  LLVM::BrOp::create(builder, carried, header);
  for (Value &value : carried)
    value = header->addArgument(value.getType(), builder.getLoc());

  builder.setInsertionPointToEnd(header);
  LLVM::CondBrOp::create(
      builder,
      LLVM::ICmpOp::create(builder, ICmpPredicate::slt, carried[0], end), start,
      exit);

  builder.setInsertionPointToEnd(start);
  SmallVector<Value> indices(counts.size());
  Value rest = carried[0];
  for (size_t level = counts.size() - 1; level > 0; --level) {
    indices[level] = getIndex(
        builder, level, LLVM::URemOp::create(builder, rest, counts[level]));
    rest = LLVM::UDivOp::create(builder, rest, counts[level]);
  }
  indices[0] = isAlone ? carried[1] : getIndex(builder, 0, rest);
  LLVM::BrOp::create(builder, indices, &op.getRegion().front());
  IRRewriter rewriter(builder);
  for (auto yield : llvm::to_vector(op.getRegion().getOps<omp::YieldOp>())) {
    rewriter.setInsertionPoint(yield);
    rewriter.replaceOpWithNewOp<LLVM::BrOp>(yield, latch);
  }
  rewriter.inlineRegionBefore(op.getRegion(), latch);

  builder.setInsertionPointToEnd(latch);
  Value steps[] = {makeConstant(builder, first.getType(), 1),
                   op.getLoopSteps()[0]};
  for (auto [value, step] : llvm::zip(carried, steps))
    value = LLVM::AddOp::create(builder, value, step,
                                LLVM::IntegerOverflowFlags::nsw);
  LLVM::BrOp::create(builder, carried, header);
  builder.setInsertionPointToEnd(exit);
}
