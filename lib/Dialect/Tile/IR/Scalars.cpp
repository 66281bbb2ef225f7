//===- Scalars.cpp - Working on tiles element by element ------------------===//

#include "tile/Dialect/Tile/IR/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::extractElement(ImplicitLocOpBuilder &builder, Value tile,
                           ValueRange indices) {
  auto type = dyn_cast<RankedTensorType>(tile.getType());
  if (!type)
    return tile;
  SmallVector<int64_t> ones(type.getRank(), 1),
      offsets(type.getRank(), ShapedType::kDynamic);
  Value one = SliceOp::create(builder, type.clone(ones), tile, indices, offsets,
                              /*steps=*/nullptr);
  return ReshapeOp::create(builder, type.getElementType(), one);
}

Value tile::combineFloats(ImplicitLocOpBuilder &builder, AtomicKind kind,
                          Value old, Value value) {
  if (kind == AtomicKind::Add)
    return arith::AddFOp::create(builder, old, value);
  if (kind == AtomicKind::Min)
    return arith::MinNumFOp::create(builder, old, value);
  return arith::MaxNumFOp::create(builder, old, value);
}

LogicalResult tile::checkIsScalarized(Operation *op) {
  auto isTaken = [&](Type type) {
    return isa<PrintOp>(op) ? type.isInteger(64) || type.isF64()
                            : type.isInteger(1);
  };
  if (!isa<PrintOp, AssertOp>(op) ||
      (op->getNumOperands() <= 1 &&
       llvm::all_of(op->getOperandTypes(), isTaken)))
    return success();
  return op->emitOpError("needs tile-scalarize-debugging to run first");
}

std::string tile::getPrintfFormat(PrintOp op) {
  std::string format;
  SmallVector<FormatPiece> pieces = *parseFormat(op.getFormat());
  for (const FormatPiece &piece : pieces) {
    for (char c : piece.text)
      format.append(c == '%' ? 2 : 1, c);
    if (piece.letter)
      format += "%" + piece.modifiers + (piece.takesFloat() ? "" : "ll") +
                piece.letter;
  }
  return format;
}
