//===- CodeBuilder.cpp - Building the function that runs steps ------------===//

#include "CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"

using namespace mlir;
using namespace mlir::tile::fork;

CodeBuilder::CodeBuilder(Operation *module, Location location)
    : ImplicitLocOpBuilder(location, module->getContext()), module(module) {
  Type pointer = getPointerType();
  setInsertionPointToEnd(&module->getRegion(0).front());
  function = LLVM::LLVMFuncOp::create(
      *this, "tileRunSteps",
      LLVM::LLVMFunctionType::get(pointer,
                                  {pointer, pointer, pointer, getI32Type()}),
      LLVM::Linkage::Internal);
  setInsertionPointToStart(function.addEntryBlock(*this));
  top = addVariable(pointer);
  fuel = addVariable(getI32Type());
  store(function.getArgument(1), top);
  store(LLVM::LoadOp::create(*this, getI32Type(), function.getArgument(2)),
        fuel);

  InsertionGuard guard(*this);
  setInsertionPointToStart(exitBlock = addBlock());
  store(load(fuel), function.getArgument(2));
  LLVM::ReturnOp::create(*this, load(top));
}

Value CodeBuilder::constant(int64_t number, unsigned bits) {
  return LLVM::ConstantOp::create(*this, getIntegerType(bits), number);
}

Value CodeBuilder::compare(LLVM::ICmpPredicate how, Value value,
                           int64_t number) {
  return LLVM::ICmpOp::create(
      *this, how, value,
      constant(number, value.getType().getIntOrFloatBitWidth()));
}

Value CodeBuilder::call(StringRef name, Type result, ValueRange arguments) {
  FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
      *this, module, name, llvm::to_vector(arguments.getTypes()),
      result ? result : getType<LLVM::LLVMVoidType>());
  return LLVM::CallOp::create(*this, *callee, arguments).getResult();
}

Value CodeBuilder::locateWord(Value base, int64_t index) {
  return LLVM::GEPOp::create(
      *this, getPointerType(), getI64Type(), base,
      ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(index)),
      LLVM::GEPNoWrapFlags::inbounds);
}

static bool isNarrow(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() < 64;
}

Value CodeBuilder::loadWord(Value base, int64_t index, Type type) {
  Value word = LLVM::LoadOp::create(*this, isNarrow(type) ? getI64Type() : type,
                                    locateWord(base, index), sizeof(uint64_t));
  if (!isNarrow(type))
    return word;
  return createOrFold<LLVM::BitcastOp>(
      type, LLVM::TruncOp::create(
                *this, getIntegerType(type.getIntOrFloatBitWidth()), word));
}

void CodeBuilder::storeWord(Value value, Value base, int64_t index) {
  if (Type type = value.getType(); isNarrow(type))
    value = LLVM::ZExtOp::create(
        *this, getI64Type(),
        createOrFold<LLVM::BitcastOp>(
            getIntegerType(type.getIntOrFloatBitWidth()), value));
  LLVM::StoreOp::create(*this, value, locateWord(base, index),
                        sizeof(uint64_t));
}

Value CodeBuilder::addVariable(Type type) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&function.front());
  return LLVM::AllocaOp::create(*this, getPointerType(), type, constant(1));
}

Value CodeBuilder::load(Value variable) {
  return LLVM::LoadOp::create(
      *this, variable.getDefiningOp<LLVM::AllocaOp>().getElemType(), variable);
}

void CodeBuilder::store(Value value, Value variable) {
  LLVM::StoreOp::create(*this, value, variable);
}

Block *CodeBuilder::addBlock(TypeRange arguments) {
  InsertionGuard guard(*this);
  return createBlock(&function.getBody(), function.end(), arguments,
                     SmallVector<Location>(arguments.size(), getLoc()));
}

void CodeBuilder::jump(Block *target, ValueRange arguments) {
  LLVM::BrOp::create(*this, arguments, target);
}

void CodeBuilder::leaveIf(Value condition, function_ref<void()> leave) {
  constexpr std::pair<uint32_t, uint32_t> kSeldom = {1, 2000};
  Block *head = getInsertionBlock(),
        *rest = head->splitBlock(getInsertionPoint()), *leaving = addBlock();
  setInsertionPointToEnd(head);
  LLVM::CondBrOp::create(*this, condition, leaving, ValueRange(), rest,
                         ValueRange(), kSeldom);
  setInsertionPointToStart(leaving);
  leave();
  setInsertionPointToStart(rest);
}

Value CodeBuilder::push(uint64_t descriptor, uint32_t words) {
  Value frame = locateWord(load(top), -static_cast<int64_t>(words));
  store(frame, top);
  storeWord(constant(static_cast<int64_t>(descriptor), 64), frame, 0);
  return frame;
}

void CodeBuilder::exit() { jump(exitBlock); }

void CodeBuilder::fail(StringRef report) {
  push(tileDescribeEnd(TileFailedFrame, addReport(report)), 1);
  exit();
}

uint32_t CodeBuilder::addReport(StringRef report) {
  auto [entry, isNew] = offsets.try_emplace(report, reports.size());
  if (isNew)
    reports.append(report).push_back('\0');
  return entry->second;
}
