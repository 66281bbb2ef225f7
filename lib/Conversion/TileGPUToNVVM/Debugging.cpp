//===- Debugging.cpp - Prints and assertions ------------------------------===//
//
// One thread of the team calls what the CUDA driver provides for each.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "tile/Dialect/Tile/IR/Scalars.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// The address of the lock that keeps blocks from printing at once.
static Value getLock(Emitter &emitter) {
  constexpr StringLiteral kName = "tile_print_lock";
  auto lock = emitter.frame.symbols->lookup<LLVM::GlobalOp>(kName);
  if (!lock) {
    OpBuilder builder(emitter.getContext());
    lock = LLVM::GlobalOp::create(builder, builder.getUnknownLoc(),
                                  builder.getI32Type(), /*isConstant=*/false,
                                  LLVM::Linkage::Internal, kName,
                                  builder.getI32IntegerAttr(0),
                                  /*alignment=*/4, kGlobalSpace);
    emitter.frame.symbols->insert(lock);
  }
  return LLVM::AddressOfOp::create(emitter, lock);
}

static void takeLock(Emitter &emitter) {
  OpBuilder::InsertionGuard guard(emitter);
  auto loop = scf::WhileOp::create(emitter, TypeRange(), ValueRange(), nullptr,
                                   nullptr);
  emitter.setInsertionPointToStart(loop.getBeforeBody());
  Value before = emitter
                     .assemble("atom.acquire.gpu.global.exch.b32 $0, [$2], 1;",
                               Value(emitter.i32(0)), getLock(emitter))
                     .front();
  scf::ConditionOp::create(emitter, emitter.wrap(before).equals(1),
                           ValueRange());
  emitter.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(emitter);
}

static void lowerPrint(PrintOp op, Operands<PrintOp> operands,
                       Emitter &emitter) {
  Type pointer = emitter.getType<LLVM::LLVMPointerType>();
  Value slot;
  if (!op.getValues().empty()) {
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPointToStart(
        &emitter.frame.kernel->getRegion(0).front());
    slot = LLVM::AllocaOp::create(emitter, pointer, emitter.getI64Type(),
                                  emitter.i32(1), /*alignment=*/8);
  }
  emitter.when(emitter.isLeader(), [&] {
    if (!op->hasAttr(kContinuesAttrName))
      takeLock(emitter);
    if (slot)
      LLVM::StoreOp::create(emitter, operands.getValues().front().front(),
                            slot);
    emitter.callLibrary("vprintf", emitter.getI32Type(),
                        {emitter.getString(getPrintfFormat(op)),
                         slot ? slot : emitter.zero(pointer)});
    if (!op->hasAttr(kContinuedAttrName))
      emitter.assemble("st.release.gpu.global.b32 [$0], $1;", /*tied=*/{},
                       {getLock(emitter), emitter.i32(0)});
  });
}

static void lowerAssert(AssertOp op, Operands<AssertOp> operands,
                        Emitter &emitter) {
  Value hasFailed = emitter.wrap(operands.getCondition().front()).equals(0);
  if (emitter.frame.family)
    return emitter.when(hasFailed,
                        [&] { stopFamily(emitter, op.getReport()); });
  emitter.when(emitter.both(hasFailed, emitter.isLeader()), [&] {
    // The report has the file and the line in it.
    Value nothing = emitter.getString("");
    emitter.callLibrary("__assertfail", /*result=*/nullptr,
                        {emitter.getString(op.getReport()), nothing,
                         emitter.i32(0), nothing,
                         /*charSize=*/emitter.i32(1).to(64)});
  });
}

void tilegpu::addDebuggingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerPrint);
  lowerings.add(lowerAssert);
}
