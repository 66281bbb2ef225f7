//===- Captures.cpp - What an outlined region takes with it ---------------===//

#include "Construct.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile::openmp;

FailureOr<Captures> Captures::find(Region &region, ArrayRef<Value> copied,
                                   Symbols &symbols) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(region, used);
  Captures captures;
  captures.word = symbols.getSizeType();
  auto builder = OpBuilder::atBlockBegin(&region.front());
  for (Value value : used) {
    Operation *source = value.getDefiningOp();
    if (source && source->hasTrait<OpTrait::ConstantLike>()) {
      replaceAllUsesInRegionWith(value, builder.clone(*source)->getResult(0),
                                 region);
      continue;
    }
    auto variable = llvm::is_contained(copied, value)
                        ? cast<LLVM::AllocaOp>(source)
                        : nullptr;
    Type type = variable ? variable.getElemType() : value.getType();
    if (!LLVM::isCompatibleType(type) || !LLVM::isLoadableType(type) ||
        (isa<VectorType>(type) && LLVM::isScalableVectorType(type)))
      return emitError(region.getLoc(), "a region cannot capture a value of ")
             << type;
    int64_t size = symbols.getSize(type);
    captures.items.push_back({value, variable, captures.bytes, size});
    captures.bytes += llvm::alignTo(size, captures.word.getWidth() / 8);
  }
  return captures;
}

static Value offsetBy(ImplicitLocOpBuilder &builder, Value block,
                      int64_t bytes) {
  return LLVM::GEPOp::create(
      builder, block.getType(), builder.getI8Type(), block,
      ValueRange(makeConstant(builder, builder.getI64Type(), bytes)));
}

void Captures::pack(ImplicitLocOpBuilder &builder, Value block) const {
  for (const Item &item : items) {
    Value field = offsetBy(builder, block, item.offset);
    if (item.copied)
      LLVM::MemcpyOp::create(builder, field, item.value,
                             makeConstant(builder, word, item.bytes),
                             /*isVolatile=*/false);
    else
      LLVM::StoreOp::create(builder, item.value, field, word.getWidth() / 8);
  }
}

SmallVector<Value> Captures::unpack(ImplicitLocOpBuilder &builder,
                                    Value block) const {
  return llvm::map_to_vector(items, [&](Item item) -> Value {
    Value field = offsetBy(builder, block, item.offset);
    if (!item.copied)
      return LLVM::LoadOp::create(builder, item.value.getType(), field,
                                  word.getWidth() / 8);
    Value own = allocate(builder, item.copied.getElemType(),
                         item.copied.getAlignment().value_or(0));
    LLVM::MemcpyOp::create(builder, own, field,
                           makeConstant(builder, word, item.bytes),
                           /*isVolatile=*/false);
    return own;
  });
}

static bool isPlainPointer(Value value) {
  return value.getType() == LLVM::LLVMPointerType::get(value.getContext());
}

SmallVector<Value> Captures::toArguments(ImplicitLocOpBuilder &builder) const {
  return llvm::map_to_vector(items, [&](const Item &item) {
    if (isPlainPointer(item.value))
      return item.value;
    Value spill = allocate(builder, item.value.getType());
    LLVM::StoreOp::create(builder, item.value, spill);
    return spill;
  });
}

SmallVector<Value> Captures::fromArguments(ImplicitLocOpBuilder &builder,
                                           ValueRange arguments) const {
  SmallVector<Value> received = arguments;
  for (auto [item, value] : llvm::zip_equal(items, received))
    if (!isPlainPointer(item.value))
      value = LLVM::LoadOp::create(builder, item.value.getType(), value);
  return received;
}

void Captures::substitute(Region &region, ValueRange received) const {
  for (auto [item, value] : llvm::zip_equal(items, received))
    replaceAllUsesInRegionWith(item.value, value, region);
}
