//===- Nest.h - The nest dialect --------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_NEST_IR_NEST_H
#define TILE_DIALECT_NEST_IR_NEST_H

#include "tile/Dialect/Tile/IR/Tile.h"

#include "tile/Dialect/Nest/IR/NestDialect.h.inc"
#include "tile/Dialect/Nest/IR/NestEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Nest/IR/NestTypes.h.inc"

namespace mlir::tile::nest {

/// A view like `view`, with no static extent. Any other type is left as it is.
Type getOpenType(Type view);

/// What scattering `view` gives. A type that cannot be scattered is left as it
/// is.
Type getPartsType(Type view);

/// `!tile.view<?xi64>`.
ViewType getCountsType(MLIRContext *context);

/// Whether `type` is a view or a tile of numbers, of rank 1.
bool isList(Type type);
Type getListElementType(Type list);

bool isInProgram(Operation *op);

} // namespace mlir::tile::nest

#define GET_OP_CLASSES
#include "tile/Dialect/Nest/IR/NestOps.h.inc"

#endif // TILE_DIALECT_NEST_IR_NEST_H
