//===- BufferOps.cpp - Matrices in shared memory --------------------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static bool fitsIn(RankedTensorType tile, BufferType buffer) {
  return tile.getRank() == 2 && tile.getDimSize(0) <= buffer.getRows() &&
         tile.getDimSize(1) == buffer.getColumns() &&
         tile.getElementType() == buffer.getElementType();
}

LogicalResult WriteOp::verify() {
  // write C1
  if (!fitsIn(getValue().getType(), getBuffer().getType()))
    return emitOpError("expected rows of ")
           << getBuffer().getType() << ", got " << getValue().getType();
  // write C2
  if (getRounded() && !getElementTypeOrSelf(getValue()).isF32())
    return emitOpError("expected a tile of f32 to round, got ")
           << getValue().getType();
  return success();
}

LogicalResult ReadOp::verify() {
  // read C1
  BufferType buffer = getBuffer().getType();
  if (!fitsIn(getType(), buffer) || getType().getDimSize(0) != buffer.getRows())
    return emitOpError("expected the shape and elements of ")
           << buffer << ", got " << getType();
  return success();
}
