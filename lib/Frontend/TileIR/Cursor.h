//===- Cursor.h - Reading numbers from a part of a file ---------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_TILEIR_CURSOR_H
#define TILE_LIB_FRONTEND_TILEIR_CURSOR_H

#include "Bytecode.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::tileir {

/// Every function throws `ImportError` instead of reading past the end.
class Cursor {
public:
  Cursor() = default;
  /// `bytes` start at `offset` in the file.
  Cursor(StringRef bytes, size_t offset)
      : rest(bytes), offset(offset), start(offset) {}

  template <typename... Args>
  [[noreturn]] void fail(const char *format, const Args &...args) const {
    throw ImportError(llvm::formatv("invalid Tile IR at offset {0}: {1}",
                                    offset,
                                    llvm::formatv(format, args...).str()));
  }

  size_t getOffset() const { return offset; }
  StringRef getRest() const { return rest; }

  Cursor take(uint64_t size);
  /// Skips padding, up to a multiple of `alignment` from the start.
  void align(uint64_t alignment);
  /// A little-endian number of `size` bytes.
  uint64_t readFixed(unsigned size);
  uint8_t readByte() { return readFixed(1); }
  uint64_t readVarint();
  int64_t readSignedVarint();
  /// The number of items to come, which is checked to fit what is left.
  size_t readCount(unsigned leastItemSize = 1);
  /// A count, and signed numbers of `size` bytes.
  frontend::Shape readList(unsigned size);
  /// A count, offsets of `offsetSize` bytes, and then all else as the items.
  std::vector<Cursor> readTable(unsigned offsetSize);

  /// The entry of `table` whose number comes next.
  template <typename Table>
  const auto &readEntry(const Table &table, StringRef what) {
    uint64_t number = readVarint();
    if (number >= table.size())
      fail("expected one of {0} {1}, got number {2}", table.size(), what,
           number);
    return table[number];
  }

private:
  StringRef rest;
  size_t offset = 0, start = 0;
};

} // namespace mlir::tile::tileir

#endif // TILE_LIB_FRONTEND_TILEIR_CURSOR_H
