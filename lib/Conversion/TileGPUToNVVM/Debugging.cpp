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

/// Calls a function of the driver's, declaring it on first use.
static void callDriver(Emitter &emitter, StringRef name, Type result,
                       ValueRange arguments) {
  SymbolTable &symbols = *emitter.frame.symbols;
  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder builder(emitter.getContext());
    function = LLVM::LLVMFuncOp::create(
        builder, builder.getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(arguments.getTypes())));
    symbols.insert(function);
  }
  LLVM::CallOp::create(emitter, function, arguments);
}

/// The generic address of a C string.
static Value getString(Emitter &emitter, const std::string &text) {
  LLVM::GlobalOp global =
      addConstantGlobal(*emitter.frame.symbols, emitter.getLoc(), "tile_text",
                        text + '\0', LLVM::Linkage::Private, /*alignment=*/1);
  return LLVM::AddrSpaceCastOp::create(
      emitter, emitter.getType<LLVM::LLVMPointerType>(),
      LLVM::AddressOfOp::create(emitter, global));
}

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
    callDriver(emitter, "vprintf", emitter.getI32Type(),
               {getString(emitter, getPrintfFormat(op)),
                slot ? slot : emitter.zero(pointer)});
    if (!op->hasAttr(kContinuedAttrName))
      emitter.assemble("st.release.gpu.global.b32 [$0], $1;", /*tied=*/{},
                       {getLock(emitter), emitter.i32(0)});
  });
}

static void lowerAssert(AssertOp op, Operands<AssertOp> operands,
                        Emitter &emitter) {
  Value hasFailed = emitter.wrap(operands.getCondition().front()).equals(0);
  emitter.when(emitter.both(hasFailed, emitter.isLeader()), [&] {
    // The report has the file and the line in it.
    Value nothing = getString(emitter, "");
    callDriver(emitter, "__assertfail", emitter.getType<LLVM::LLVMVoidType>(),
               {getString(emitter, op.getReport()), nothing, emitter.i32(0),
                nothing, /*charSize=*/emitter.i32(1).to(64)});
  });
}

void tilegpu::addDebuggingLowerings(Lowerings &lowerings) {
  lowerings.add(lowerPrint);
  lowerings.add(lowerAssert);
}
