//===- Operations.h - Operations that only compute values -------*- C++ -*-===//

#ifndef TILE_INTERPRETER_OPERATIONS_H
#define TILE_INTERPRETER_OPERATIONS_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Interpreter/Datum.h"

namespace mlir::tile::interpreter {

/// The results of an `arith` or `math` operation; none if it is not known.
/// Their length follows from the operands, not from the types, so an operation
/// on scalars can be applied to many at once.
Data evaluateElementwise(Operation *op, const Data &operands);

/// The result of an operation that makes, rearranges or multiplies tiles; null
/// for any other.
DatumRef evaluateTileOp(Operation *op, const Data &operands);

/// `combine` evaluates the combiner, elementwise.
Data evaluateReduce(ReduceOp op, const Data &inputs,
                    function_ref<Data(const Data &)> combine);
Data evaluateScan(ScanOp op, const Data &inputs,
                  function_ref<Data(const Data &)> combine);

/// The text that `op` prints.
std::string evaluatePrint(PrintOp op, const Data &values);

} // namespace mlir::tile::interpreter

#endif // TILE_INTERPRETER_OPERATIONS_H
