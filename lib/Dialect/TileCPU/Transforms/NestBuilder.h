//===- NestBuilder.h - The loops of one root --------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_NESTBUILDER_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_NESTBUILDER_H

#include "Machine.h"
#include "RowBinder.h"

namespace mlir::tile::cpu {

/// Replaces one root by loops. Each `lower` gives what replaces the results.
class NestBuilder {
public:
  NestBuilder(Operation *root, const Machine &machine,
              ArrayRef<ExpectOp> expected);

  // In NestAccesses.cpp.
  Values lower(LoadOp load);
  Values lower(GatherOp gather);
  Values lower(ReshapeOp reshape);
  Values lower(StoreOp store);
  Values lower(ScatterOp scatter);
  Values lower(WriteOp write);
  Values lower(WriteEachOp write);

  // In NestCombiners.cpp.
  Values lower(ReduceOp reduce);
  Values lower(ScanOp scan);

private:
  /// A vector of 32-bit lanes, or less for a short row.
  int64_t getWidth(int64_t length) const;
  Index getOffset(ArrayRef<Index> indices, ArrayRef<int64_t> strides);
  Index getOffset(const Coordinates &at, ArrayRef<int64_t> strides);

  void forEachRow(ArrayRef<int64_t> shape, int64_t axis,
                  function_ref<void(Row &, const Coordinates &)> body,
                  int64_t maxWidth = INT64_MAX);
  void copyRow(Row &row, Value tile, const Coordinates &at, Access target);
  void writeRows(Value tile, Value buffer, ArrayRef<int64_t> strides);
  void writeEach(ValueRange tiles, Value buffer, ArrayRef<int64_t> offsets,
                 ArrayRef<int64_t> strides);
  void writeInterleaving(WriteOp write, int64_t axis);
  void writeStrips(WriteOp write);
  void writeTransposing(WriteOp write, int64_t from, int64_t to);

  Values reduceAlongRows(ReduceOp reduce, ValueRange identities,
                         ValueRange buffers);
  void reduceAcrossRows(ReduceOp reduce, ValueRange identities,
                        ValueRange buffers);
  void scanAlongRows(ScanOp scan, ValueRange identities, ValueRange buffers);
  void scanAcrossRows(ScanOp scan, ValueRange identities, ValueRange buffers);

  Emitter emitter;
  const Machine &machine;
  ArrayRef<ExpectOp> expected;
  /// How many vectors to compute side by side.
  int64_t chains;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_NESTBUILDER_H
