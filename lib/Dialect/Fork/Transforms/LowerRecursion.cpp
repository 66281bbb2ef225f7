//===- LowerRecursion.cpp - Recursive programs on one thread --------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"
#include "tile/Tasks/Heap.h"
#include "tile/Tasks/Library.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

namespace mlir::tile::fork {
#define GEN_PASS_DEF_LOWERRECURSIONPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
class Lowering : public ImplicitLocOpBuilder {
public:
  explicit Lowering(ModuleOp module)
      : ImplicitLocOpBuilder(module.getLoc(), module.getContext()),
        module(module), headers(getHeaders(module)),
        pointer(getType<LLVM::LLVMPointerType>()) {}

  void lowerFunction(func::FuncOp lowered) {
    function = lowered;
    SetVector<Block *> checked;
    checked.insert(&function.front());
    DominanceInfo dominance(function);
    for (Block &block : function)
      for (Block *next : block.getSuccessors())
        if (dominance.dominates(next, &block))
          checked.insert(next);
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      if (isa<ForkDialect>(op->getDialect()) || isa<func::CallOp>(op))
        ops.push_back(op);
    });

    run = function.front().addArgument(pointer, function.getLoc());
    for (Operation *op : ops) {
      setLoc(op->getLoc());
      setInsertionPoint(op);
      SmallVector<Value> results =
          TypeSwitch<Operation *, SmallVector<Value>>(op)
              .Case<FailOp, IsOp, MakeOp, OpenOp, ReadOp, ReleaseOp, RetainOp,
                    func::CallOp>([&](auto known) { return lower(known); });
      op->replaceAllUsesWith(results);
      op->erase();
    }
    // In a loop, this is how an interrupt gets in.
    setLoc(function.getLoc());
    for (Block *block : checked) {
      setInsertionPointToStart(block);
      failIf(differs(call("IsStackFull", getI32Type(), run), 0),
             reportFullStack(getLoc()));
    }
    for (Block &block : function)
      for (Value argument : block.getArguments())
        argument.setType(convert(argument.getType()));
    function.setType(getFunctionType(function.front().getArgumentTypes(),
                                     convert(function.getResultTypes())));
    function.setName(rename(function.getName()));
    function.setPrivate();
    function->setAttr("llvm.linkage",
                      getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  }

  void addEntry(func::FuncOp entry) {
    setInsertionPointToEnd(module.getBody());
    auto wrapper = func::FuncOp::create(
        *this, "tilec_run", getFunctionType({pointer, pointer}, {}));
    setInsertionPointToStart(wrapper.addEntryBlock());
    Value words = wrapper.getArgument(1);
    SmallVector<Value> arguments;
    for (auto [index, type] :
         llvm::enumerate(entry.getArgumentTypes().drop_back()))
      arguments.push_back(loadWord(words, index, type));
    arguments.push_back(wrapper.getArgument(0));
    for (auto [index, result] : llvm::enumerate(
             func::CallOp::create(*this, entry, arguments).getResults()))
      storeWord(result, words, index);
    func::ReturnOp::create(*this);
  }

private:
  /// No name of the program's can then be taken for one of libc's.
  static std::string rename(StringRef name) { return ("fork." + name).str(); }

  Type convert(Type type) { return isa<RefType>(type) ? pointer : type; }
  SmallVector<Type> convert(TypeRange types) {
    return llvm::map_to_vector(types, [&](Type type) { return convert(type); });
  }

  Value constant(int64_t number, unsigned bits = 32) {
    return LLVM::ConstantOp::create(*this, getIntegerType(bits), number);
  }
  Value differs(Value value, int64_t number) {
    return LLVM::ICmpOp::create(*this, LLVM::ICmpPredicate::ne, value,
                                constant(number));
  }
  Value compareToNull(LLVM::ICmpPredicate how, Value address) {
    return LLVM::ICmpOp::create(*this, how, address,
                                LLVM::ZeroOp::create(*this, pointer));
  }

  Value call(StringRef name, Type result, ValueRange arguments) {
    FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
        *this, module, ("tileNode" + name).str(), convert(arguments.getTypes()),
        result ? result : getType<LLVM::LLVMVoidType>());
    return LLVM::CallOp::create(*this, *callee, arguments).getResult();
  }

  Value locateWord(Value base, size_t index) {
    return LLVM::GEPOp::create(
        *this, pointer, getI64Type(), base,
        ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(index)));
  }
  Value loadWord(Value base, size_t index, Type type) {
    Value word = LLVM::LoadOp::create(
        *this, type.isInteger(1) ? getI64Type() : convert(type),
        locateWord(base, index));
    return type.isInteger(1) ? LLVM::TruncOp::create(*this, type, word) : word;
  }
  void storeWord(Value value, Value base, size_t index) {
    if (value.getType().isInteger(1))
      value = LLVM::ZExtOp::create(*this, getI64Type(), value);
    LLVM::StoreOp::create(*this, value, locateWord(base, index));
  }

  Value getConstant(StringRef bytes) {
    LLVM::GlobalOp &global = constants[bytes];
    if (!global) {
      InsertionGuard guard(*this);
      setInsertionPointToStart(module.getBody());
      global = LLVM::GlobalOp::create(
          *this, LLVM::LLVMArrayType::get(getI8Type(), bytes.size()),
          /*isConstant=*/true, LLVM::Linkage::Private,
          "constant." + std::to_string(constants.size()), getStringAttr(bytes),
          alignof(uint64_t));
    }
    return LLVM::AddressOfOp::create(*this, global);
  }

  /// With no report, the failure has been recorded already.
  void leave(const std::string &report) {
    static_assert(offsetof(TileRecursion, failure) == 0);
    if (!report.empty())
      LLVM::StoreOp::create(*this, getConstant(report + '\0'), run);
    func::ReturnOp::create(
        *this,
        llvm::map_to_vector(function.getResultTypes(), [&](Type type) -> Value {
          return LLVM::UndefOp::create(*this, convert(type));
        }));
  }

  void failIf(Value condition, const std::string &report) {
    Block *head = getInsertionBlock(),
          *rest = head->splitBlock(getInsertionPoint());
    Block *failing = createBlock(&function.getBody(), function.end());
    leave(report);
    setInsertionPointToEnd(head);
    LLVM::CondBrOp::create(*this, condition, failing, ValueRange(), rest,
                           ValueRange(), std::pair(1U, 1U << 20));
    setInsertionPointToStart(rest);
  }

  TileNode getHeader(FlatSymbolRefAttr constructor) const {
    return std::bit_cast<TileNode>(headers.at(constructor.getAttr()));
  }

  SmallVector<Value> lower(FailOp op) {
    leave(getReport(getLoc(), op.getKind(), op.getMessage()));
    return {};
  }

  SmallVector<Value> lower(func::CallOp op) {
    SmallVector<Value> arguments(op.getOperands());
    arguments.push_back(run);
    auto lowered = func::CallOp::create(
        *this, rename(op.getCallee()), convert(op.getResultTypes()), arguments);
    // A return needs no check, and so stays a tail call.
    if (!isa<func::ReturnOp>(op->getNextNode()))
      failIf(compareToNull(LLVM::ICmpPredicate::ne,
                           LLVM::LoadOp::create(*this, pointer, run)),
             "");
    return lowered.getResults();
  }

  SmallVector<Value> lower(MakeOp op) {
    TileNode header = getHeader(op.getConstructorAttr());
    if (header.fields == 0)
      return {getConstant(
          {reinterpret_cast<const char *>(&header), sizeof(header)})};
    Value node = call("Allocate", pointer, {run, constant(header.fields)});
    failIf(compareToNull(LLVM::ICmpPredicate::eq, node),
           reportFullHeap(getLoc()));
    header.count = 1;
    storeWord(constant(std::bit_cast<int64_t>(header), 64), node, 0);
    for (auto [index, field] : llvm::enumerate(op.getFields()))
      storeWord(field, node, 1 + index);
    return {node};
  }

  SmallVector<Value> lower(IsOp op) {
    return {
        LLVM::ICmpOp::create(*this, LLVM::ICmpPredicate::eq,
                             call("GetTag", getI32Type(), op->getOperand(0)),
                             constant(getHeader(op.getConstructorAttr()).tag))};
  }

  SmallVector<Value> lower(OpenOp op) {
    Value node = op->getOperand(0);
    SmallVector<Value> fields;
    for (auto [index, type] : llvm::enumerate(op.getResultTypes()))
      fields.push_back(loadWord(node, 1 + index, type));
    if (TileNode header = getHeader(op.getConstructorAttr());
        op.getLast() && header.fields > 0)
      call("Consume", nullptr,
           {run, node, constant(header.fields), constant(header.references)});
    return fields;
  }

  SmallVector<Value> lower(ReadOp op) {
    return {LLVM::LoadOp::create(
        *this, op.getType(),
        LLVM::IntToPtrOp::create(*this, pointer, op.getAddress()),
        /*alignment=*/1)};
  }

  SmallVector<Value> lower(RetainOp op) {
    call("Retain", nullptr, op->getOperand(0));
    return {};
  }

  SmallVector<Value> lower(ReleaseOp op) {
    call("Release", nullptr, {run, op->getOperand(0)});
    return {};
  }

  ModuleOp module;
  DenseMap<StringAttr, uint64_t> headers;
  llvm::StringMap<LLVM::GlobalOp> constants;
  Type pointer;
  func::FuncOp function;
  Value run;
};

/// LLVM rewrites powers of constants in ways that lose many bits.
void hideOperands(LLVM::PowOp power) {
  ImplicitLocOpBuilder builder(power.getLoc(), power);
  for (OpOperand &operand : power->getOpOperands())
    operand.set(LLVM::CallIntrinsicOp::create(
                    builder, power.getType(),
                    builder.getStringAttr("llvm.arithmetic.fence"),
                    operand.get())
                    .getResult(0));
}

struct LowerRecursion
    : tile::fork::impl::LowerRecursionPassBase<LowerRecursion> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = getEntry(module);
    Lowering lowering(module);
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      lowering.lowerFunction(function);
    lowering.addEntry(entry);
    for (ConstructorOp constructor :
         llvm::make_early_inc_range(module.getOps<ConstructorOp>()))
      constructor.erase();

    LLVMTypeConverter converter(&getContext());
    RewritePatternSet patterns(&getContext());
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    populateFuncToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    LLVMConversionTarget target(getContext());
    target.addLegalOp<ModuleOp>();
    if (failed(applyFullConversion(module, target, std::move(patterns))))
      return signalPassFailure();
    module.walk(hideOperands);
    linkTaskLibrary(module, TaskTarget::Cpu);
  }
};
} // namespace

void tile::fork::buildCpuPipeline(OpPassManager &pm) {
  pm.addPass(createCheckRecursionPass());
  pm.addNestedPass<func::FuncOp>(createLoopTailCallsPass());
  pm.addNestedPass<func::FuncOp>(createCountReferencesPass());
  pm.addPass(createLowerRecursionPass());
}
