//===- Utils.cpp - Building code around OpenMP constructs -----------------===//

#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static Operation *findFrameOwnerFrom(Operation *op) {
  while (op && !isa<omp::ParallelOp, omp::TaskOp, FunctionOpInterface>(op))
    op = op->getParentOp();
  return op;
}

Operation *openmp::getFrameOwner(Operation *op) {
  return findFrameOwnerFrom(op->getParentOp());
}

Value openmp::makeConstant(ImplicitLocOpBuilder &builder, Type type,
                           int64_t value) {
  APInt bits = APInt(64, value).sextOrTrunc(type.getIntOrFloatBitWidth());
  return LLVM::ConstantOp::create(builder, type, bits);
}

Value openmp::allocate(ImplicitLocOpBuilder &builder, Type type,
                       unsigned alignment) {
  OpBuilder::InsertionGuard guard(builder);
  Operation *owner =
      findFrameOwnerFrom(builder.getInsertionBlock()->getParentOp());
  builder.setInsertionPointToStart(&owner->getRegion(0).front());
  return LLVM::AllocaOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(), type,
      makeConstant(builder, builder.getI32Type(), 1), alignment);
}

void openmp::hoistAllocations(Block &from, Block &to) {
  for (auto variable : llvm::to_vector(from.getOps<LLVM::AllocaOp>())) {
    if (!matchPattern(variable.getArraySize(), m_Constant()))
      continue;
    variable->moveBefore(&to, to.begin());
    Operation *size =
        OpBuilder(variable).clone(*variable.getArraySize().getDefiningOp());
    variable.getArraySizeMutable().assign(size->getResult(0));
  }
}

Block *openmp::splitAtInsertionPoint(OpBuilder &builder) {
  Block *head = builder.getInsertionBlock();
  Block *tail = head->splitBlock(builder.getInsertionPoint());
  if (head->isEntryBlock())
    hoistAllocations(*tail, *head);
  builder.setInsertionPointToEnd(head);
  return tail;
}

SmallVector<Value> openmp::inlineCopy(ImplicitLocOpBuilder &builder,
                                      Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  if (region.hasOneBlock()) {
    for (Operation &op : region.front().without_terminator())
      builder.clone(op, mapping);
    return llvm::map_to_vector(
        region.front().getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
  }

  Block *rest = splitAtInsertionPoint(builder);
  region.cloneInto(rest->getParent(), rest->getIterator(), mapping);
  LLVM::BrOp::create(builder, mapping.lookup(&region.front()));
  for (Block &block : region) {
    auto yield = dyn_cast<omp::YieldOp>(mapping.lookup(&block)->back());
    if (!yield)
      continue;
    if (rest->args_empty())
      for (Type type : yield->getOperandTypes())
        rest->addArgument(type, yield.getLoc());
    builder.setInsertionPoint(yield);
    LLVM::BrOp::create(builder, yield->getOperands(), rest);
    yield.erase();
  }
  builder.setInsertionPointToStart(rest);
  return SmallVector<Value>(rest->getArguments());
}
