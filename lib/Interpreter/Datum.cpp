//===- Datum.cpp - The interpreter's values -------------------------------===//

#include "tile/Interpreter/Datum.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/TypeUtilities.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

Datum interpreter::readAttribute(Attribute attribute) {
  Datum datum;
  auto append = [&](const APInt &bits) {
    datum.bits.push_back(bits.getZExtValue());
  };
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    append(integer.getValue());
  else if (auto real = dyn_cast<FloatAttr>(attribute))
    append(real.getValue().bitcastToAPInt());
  else if (auto integers = dyn_cast<DenseIntElementsAttr>(attribute))
    llvm::for_each(integers, append);
  else
    for (const APFloat &value : cast<DenseFPElementsAttr>(attribute))
      append(value.bitcastToAPInt());
  return datum;
}

Format::Format(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isIntOrFloat())
    width = element.getIntOrFloatBitWidth();
  if (auto real = dyn_cast<FloatType>(element))
    semantics = &real.getFloatSemantics();
  if (element.isTF32())
    unusedBits = 32 - width;
}

double Format::toDouble(uint64_t bits) const {
  if (width == 64)
    return std::bit_cast<double>(bits);
  if (width == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return toAPFloat(bits).convertToDouble();
}

uint64_t Format::fromDouble(double value) const {
  if (width == 64)
    return std::bit_cast<uint64_t>(value);
  if (width == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  APFloat narrow(value);
  bool inexact = false;
  narrow.convert(*semantics, APFloat::rmNearestTiesToEven, &inexact);
  return narrow.bitcastToAPInt().getZExtValue();
}

void interpreter::forEachPosition(ArrayRef<int64_t> shape,
                                  function_ref<void(ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> position(shape.size());
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    visit(position);
    for (size_t axis = shape.size(); axis-- && ++position[axis] == shape[axis];)
      position[axis] = 0;
  }
}
