//===- LowerEffects.cpp - Atomic accesses and prints ----------------------===//

#include "Layout.h"
#include "Row.h"
#include "tile/Dialect/Tile/IR/Scalars.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_LOWEREFFECTSPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;
using LLVM::AtomicOrdering;

static LLVM::AtomicBinOp getBinOp(AtomicKind kind) {
  switch (kind) {
  case AtomicKind::Exchange:
    return LLVM::AtomicBinOp::xchg;
  case AtomicKind::Add:
    return LLVM::AtomicBinOp::add;
  case AtomicKind::Min:
    return LLVM::AtomicBinOp::min;
  case AtomicKind::Max:
    return LLVM::AtomicBinOp::max;
  case AtomicKind::UMin:
    return LLVM::AtomicBinOp::umin;
  case AtomicKind::UMax:
    return LLVM::AtomicBinOp::umax;
  case AtomicKind::And:
    return LLVM::AtomicBinOp::_and;
  case AtomicKind::Or:
    return LLVM::AtomicBinOp::_or;
  case AtomicKind::Xor:
    return LLVM::AtomicBinOp::_xor;
  }
  llvm_unreachable("unknown atomic update");
}

namespace {
/// Lowers one atomic access, as one of integers.
class AtomicLowering {
public:
  explicit AtomicLowering(AtomicAccess op)
      : emitter(op), op(op),
        element(getPointeeType(op.getPointers().getType())),
        bytes(getStorageBytes(element)),
        word(emitter.getIntegerType(8 * bytes)),
        address(LLVM::IntToPtrOp::create(
            emitter, emitter.getType<LLVM::LLVMPointerType>(),
            emitter.resize(emitter.getAddress(op.getPointers()),
                           emitter.getI64Type()))) {}

  Values lower(AtomicLoadOp) { return {fromWord(load(getOrdering()))}; }

  Values lower(AtomicStoreOp store) {
    LLVM::StoreOp::create(emitter, toWord(store.getValues()), address, bytes)
        .setOrdering(getOrdering());
    return {};
  }

  Values lower(AtomicCasOp swap) {
    Value expected = toWord(swap.getExpected());
    return {fromWord(compareAndSwap(expected, toWord(swap.getDesired())))};
  }

  Values lower(AtomicOp update) {
    if (element.isInteger() || update.getKind() == AtomicKind::Exchange)
      return {fromWord(LLVM::AtomicRMWOp::create(
          emitter, getBinOp(update.getKind()), address,
          toWord(update.getValues()), getOrdering()))};
    // LLVM's own loops would call library functions.
    Values last = emitter.loopWhile(
        load(AtomicOrdering::monotonic),
        [&](Values &seen) -> Value {
          Value guess = seen[0];
          seen[0] = compareAndSwap(
              guess,
              toWord(combineFloats(emitter, update.getKind(), fromWord(guess),
                                   update.getValues())));
          return arith::CmpIOp::create(emitter, arith::CmpIPredicate::ne,
                                       seen[0], guess);
        },
        [](ValueRange seen) { return Values(seen); });
    return {fromWord(last[0])};
  }

private:
  AtomicOrdering getOrdering() {
    if (op.releases())
      return op.acquires() ? AtomicOrdering::acq_rel : AtomicOrdering::release;
    return getReadOrdering();
  }

  AtomicOrdering getReadOrdering() {
    return op.acquires() ? AtomicOrdering::acquire : AtomicOrdering::monotonic;
  }

  Value toWord(Value value) {
    return isa<FloatType>(element)
               ? emitter.bitcast(value, word)
               : emitter.resize(toStored(emitter, value), word);
  }

  Value fromWord(Value bits) {
    if (element.isInteger(1))
      return emitter.negate(emitter.toIndex(bits).equals(0));
    return isa<FloatType>(element) ? emitter.bitcast(bits, element)
                                   : emitter.resize(bits, element);
  }

  Value load(AtomicOrdering ordering) {
    auto bits = LLVM::LoadOp::create(emitter, word, address, bytes);
    bits.setOrdering(ordering);
    return bits;
  }

  Value compareAndSwap(Value expected, Value desired) {
    Value pair = LLVM::AtomicCmpXchgOp::create(
        emitter, address, expected, desired, getOrdering(), getReadOrdering());
    return LLVM::ExtractValueOp::create(emitter, pair, 0);
  }

  Emitter emitter;
  AtomicAccess op;
  Type element;
  int64_t bytes;
  Type word;
  Value address;
};

/// Lowers a module's prints, which share a lock.
class PrintLowering {
public:
  explicit PrintLowering(ModuleOp module) : module(module), symbols(module) {}

  void lower(PrintOp op) {
    Emitter emitter(op);
    Type i32 = emitter.getI32Type(),
         pointer = emitter.getType<LLVM::LLVMPointerType>();
    if (!lock) {
      lock = declare<LLVM::GlobalOp>(i32, /*isConstant=*/false,
                                     LLVM::Linkage::Internal, "print.lock",
                                     emitter.getI32IntegerAttr(0));
      print = declare<LLVM::LLVMFuncOp>(
          "printf",
          LLVM::LLVMFunctionType::get(i32, pointer, /*isVarArg=*/true));
      flush = declare<LLVM::LLVMFuncOp>(
          "fflush", LLVM::LLVMFunctionType::get(i32, pointer));
    }
    auto swapLock = [&](int64_t state) -> Value {
      Value address = LLVM::AddressOfOp::create(emitter, lock);
      return LLVM::AtomicRMWOp::create(emitter, LLVM::AtomicBinOp::xchg,
                                       address, emitter.constant(i32, state),
                                       AtomicOrdering::acq_rel);
    };
    if (!op->hasAttr(kContinuesAttrName))
      emitter.loopWhile(
          {}, [&](Values &) { return emitter.toIndex(swapLock(1)).equals(1); },
          [](ValueRange) { return Values(); });

    std::string text = getPrintfFormat(op) + '\0';
    auto format = declare<LLVM::GlobalOp>(
        LLVM::LLVMArrayType::get(emitter.getI8Type(), text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "print.format",
        emitter.getStringAttr(text));
    Values arguments = {LLVM::AddressOfOp::create(emitter, format)};
    llvm::append_range(arguments, op.getValues());
    LLVM::CallOp::create(emitter, print, arguments);

    if (!op->hasAttr(kContinuedAttrName)) {
      // Null stands for every stream; `stdout` has no portable symbol.
      LLVM::CallOp::create(emitter, flush,
                           Values{LLVM::ZeroOp::create(emitter, pointer)});
      swapLock(0);
    }
    op.erase();
  }

private:
  template <typename Op, typename... Arguments>
  Op declare(Arguments... arguments) {
    OpBuilder builder(module.getContext());
    auto symbol = Op::create(builder, module.getLoc(), arguments...);
    symbols.insert(symbol, module.getBody()->begin());
    return symbol;
  }

  ModuleOp module;
  SymbolTable symbols;
  LLVM::GlobalOp lock;
  LLVM::LLVMFuncOp print, flush;
};

/// The task library defines these functions.
void lowerGate(Operation *op) {
  Emitter emitter(op);
  auto enter = dyn_cast<EnterGateOp>(op);
  Type i32 = emitter.getI32Type();
  FailureOr<LLVM::LLVMFuncOp> function = LLVM::lookupOrCreateFn(
      emitter, op->getParentOfType<ModuleOp>(),
      enter ? "tileEnterGate" : "tileLeaveGate", i32,
      enter ? i32 : emitter.getType<LLVM::LLVMVoidType>());
  Value argument =
      enter ? emitter.constant(i32, enter.getAdmitted()) : op->getOperand(0);
  op->replaceAllUsesWith(LLVM::CallOp::create(emitter, *function, argument));
  op->erase();
}

struct LowerEffects : cpu::impl::LowerEffectsPassBase<LowerEffects> {
  void runOnOperation() override {
    PrintLowering prints(getOperation());
    WalkResult walked = getOperation().walk([&](Operation *op) -> WalkResult {
      auto atomic = dyn_cast<AtomicAccess>(op);
      if (atomic && (isTile(atomic.getPointers()) || atomic.getMask()))
        return op->emitOpError("needs tilecpu-bufferize to run first");
      if (failed(checkIsScalarized(op)))
        return failure();
      TypeSwitch<Operation *>(op)
          .Case<EnterGateOp, LeaveGateOp>(lowerGate)
          .Case([&](PrintOp print) { prints.lower(print); })
          .Case<AtomicOp, AtomicCasOp, AtomicLoadOp, AtomicStoreOp>(
              [&](auto known) {
                op->replaceAllUsesWith(AtomicLowering(atomic).lower(known));
                op->erase();
              });
      return success();
    });
    if (walked.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
