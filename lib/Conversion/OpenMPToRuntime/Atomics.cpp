//===- Atomics.cpp - The accesses of an atomic construct ------------------===//

#include "Construct.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

using namespace mlir;
using namespace mlir::tile::openmp;
using LLVM::AtomicBinOp;

AtomicAccess::AtomicAccess(Operation *op) {
  op->walk([&](Operation *part) {
    if (auto found = dyn_cast<omp::AtomicReadOp>(part)) {
      readsOld = !update;
      read = found, address = read.getX(), type = read.getElementType();
    } else if (auto found = dyn_cast<omp::AtomicWriteOp>(part)) {
      write = found, address = write.getX(), type = write.getExpr().getType();
    } else if (auto found = dyn_cast<omp::AtomicUpdateOp>(part)) {
      update = found, address = update.getX();
      type = update.getRegion().getArgument(0).getType();
    }
  });
}

bool AtomicAccess::isNative(unsigned wordBits) const {
  if (!type.isIntOrFloat())
    return isa<LLVM::LLVMPointerType>(type);
  unsigned bits = type.getIntOrFloatBitWidth();
  return bits >= 8 && bits <= wordBits && llvm::isPowerOf2_32(bits);
}

Value AtomicAccess::computeNew(ImplicitLocOpBuilder &builder, Value old) {
  return write ? write.getExpr()
               : inlineCopy(builder, update.getRegion(), old).front();
}

void AtomicAccess::capture(ImplicitLocOpBuilder &builder, Value old,
                           Value updated) {
  if (read)
    LLVM::StoreOp::create(builder, readsOld ? old : updated, read.getV());
}

void AtomicAccess::buildPlain(ImplicitLocOpBuilder &builder) {
  Value old = LLVM::LoadOp::create(builder, type, address), updated;
  if (write || update) {
    updated = computeNew(builder, old);
    LLVM::StoreOp::create(builder, updated, address);
  }
  capture(builder, old, updated);
}

/// The instruction that does all of an update, if there is one, and its
/// operand.
static std::optional<std::pair<AtomicBinOp, Value>>
matchInstruction(Region &update) {
  Block &block = update.front();
  Operation &op = block.front();
  if (!llvm::hasNItems(block, 2) || op.getNumOperands() != 2 ||
      op.getOperand(0) != block.getArgument(0) ||
      op.getOperand(1) == block.getArgument(0) ||
      !llvm::equal(block.back().getOperands(), op.getResults()))
    return std::nullopt;
  if (!isa<LLVM::AddOp, LLVM::SubOp>(op))
    return std::nullopt;
  return {{isa<LLVM::AddOp>(op) ? AtomicBinOp::add : AtomicBinOp::sub,
           op.getOperand(1)}};
}

void AtomicAccess::buildAtomic(ImplicitLocOpBuilder &builder,
                               unsigned alignment, bool isRelaxed) {
  auto order = isRelaxed ? LLVM::AtomicOrdering::monotonic
                         : LLVM::AtomicOrdering::seq_cst;
  if (write) {
    Value old = LLVM::AtomicRMWOp::create(builder, AtomicBinOp::xchg, address,
                                          write.getExpr(), order);
    return capture(builder, old, write.getExpr());
  }
  if (auto match =
          update ? matchInstruction(update.getRegion()) : std::nullopt) {
    Value old = LLVM::AtomicRMWOp::create(builder, match->first, address,
                                          match->second, order);
    return capture(builder, old, computeNew(builder, old));
  }

  // Floats are compared as bits, since a NaN would never be equal.
  Type bits = isa<FloatType>(type)
                  ? builder.getIntegerType(type.getIntOrFloatBitWidth())
                  : type;
  auto first = LLVM::LoadOp::create(builder, bits, address, alignment);
  first.setOrdering(order);
  if (!update)
    return capture(builder, builder.createOrFold<LLVM::BitcastOp>(type, first),
                   nullptr);
  Region &region = *builder.getInsertionBlock()->getParent();
  Block *attempt = &region.emplaceBlock(), *done = &region.emplaceBlock();
  Value expected = attempt->addArgument(bits, builder.getLoc());
  LLVM::BrOp::create(builder, Value(first), attempt);
  builder.setInsertionPointToEnd(attempt);
  Value old = builder.createOrFold<LLVM::BitcastOp>(type, expected);
  Value updated = computeNew(builder, old);
  Value outcome = LLVM::AtomicCmpXchgOp::create(
      builder, address, expected,
      builder.createOrFold<LLVM::BitcastOp>(bits, updated), order, order);
  Value found = LLVM::ExtractValueOp::create(builder, outcome, 0);
  Value isDone = LLVM::ExtractValueOp::create(builder, outcome, 1);
  LLVM::CondBrOp::create(builder, isDone, done, ValueRange(), attempt, found);
  builder.setInsertionPointToEnd(done);
  capture(builder, old, updated);
}
