//===- BufferLayout.h - Where a matrix lies in shared memory ----*- C++ -*-===//
//
// The one arrangement that both TMA and wgmma understand. The columns are cut
// into *panels* of 16, 32, 64 or 128 bytes. Each panel holds its rows one after
// another, and in each row the 16-byte units are shuffled by XOR with the row's
// number, so that reading down a column touches every bank.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILEGPU_LAYOUT_BUFFERLAYOUT_H
#define TILE_DIALECT_TILEGPU_LAYOUT_BUFFERLAYOUT_H

#include "tile/Dialect/TileGPU/Layout/Layout.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace mlir::tile::tilegpu {

class BufferLayout {
public:
  static constexpr int64_t kMaxPanelBytes = 128;
  /// The shuffle repeats after this many rows.
  static constexpr int64_t kAtomRows = 8;
  /// How far the bits that choose the shuffle lie above those that they flip.
  static constexpr int64_t kSwizzleShift = 3;

  BufferLayout(int64_t rows, int64_t columns, int64_t elementBytes)
      : rows(rows), elementBytes(elementBytes),
        rowBytes(llvm::alignTo(columns * elementBytes, kVectorBytes)) {}

  int64_t getElementBytes() const { return elementBytes; }
  int64_t getPanelBytes() const { return std::gcd(rowBytes, kMaxPanelBytes); }
  int64_t getPanelColumns() const { return getPanelBytes() / elementBytes; }
  int64_t getNumPanels() const { return rowBytes / getPanelBytes(); }
  /// The bytes of `kAtomRows` rows of a panel; also the buffer's alignment.
  int64_t getAtomBytes() const { return kAtomRows * getPanelBytes(); }
  int64_t getPanelStride() const {
    return llvm::alignTo(rows, kAtomRows) * getPanelBytes();
  }
  int64_t getBytes() const { return getNumPanels() * getPanelStride(); }

  /// The rows of a piece of about `limit` rows: whole atoms that divide the
  /// buffer evenly, or else all of it.
  int64_t getPieceRows(int64_t limit) const {
    if (rows <= limit || rows % kAtomRows != 0)
      return rows;
    int64_t piece = std::max(limit - limit % kAtomRows, kAtomRows);
    while (rows % piece != 0)
      piece -= kAtomRows;
    return piece;
  }

  /// The byte offset of an element before the shuffle.
  int64_t getPlainOffset(int64_t row, int64_t column) const {
    return column / getPanelColumns() * getPanelStride() +
           row * getPanelBytes() + column % getPanelColumns() * elementBytes;
  }
  /// The bits of an offset that the shuffle may flip.
  int64_t getSwizzleMask() const { return getPanelBytes() - kVectorBytes; }
  int64_t swizzle(int64_t plainOffset) const {
    return plainOffset ^ (plainOffset >> kSwizzleShift & getSwizzleMask());
  }

private:
  int64_t rows, elementBytes, rowBytes;
};

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_LAYOUT_BUFFERLAYOUT_H
