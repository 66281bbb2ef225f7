//===- Cursor.cpp - Reading numbers from a part of a file -----------------===//

#include "Cursor.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

Cursor Cursor::take(uint64_t size) {
  if (size > rest.size())
    fail("expected {0} more bytes, got {1}", size, rest.size());
  Cursor part(rest.take_front(size), offset);
  rest = rest.drop_front(size);
  offset += size;
  return part;
}

void Cursor::align(uint64_t alignment) {
  if (!llvm::isPowerOf2_64(alignment))
    fail("expected an alignment that is a power of two, got {0}", alignment);
  take((start - offset) & (alignment - 1));
}

uint64_t Cursor::readFixed(unsigned size) {
  uint64_t number = 0;
  for (unsigned char byte : llvm::reverse(take(size).rest))
    number = number << 8 | byte;
  return number;
}

uint64_t Cursor::readVarint() {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    uint64_t byte = readByte();
    if (shift == 63 && byte > 1)
      fail("expected a number of at most 64 bits");
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80)
      return number;
  }
}

int64_t Cursor::readSignedVarint() {
  uint64_t zigzag = readVarint();
  return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
}

size_t Cursor::readCount(unsigned leastItemSize) {
  uint64_t count = readVarint();
  if (count > rest.size() / leastItemSize)
    fail("expected room for {0} items, got {1} bytes", count, rest.size());
  return count;
}

frontend::Shape Cursor::readList(unsigned size) {
  frontend::Shape numbers(readCount(size));
  for (int64_t &number : numbers)
    number = llvm::SignExtend64(readFixed(size), 8 * size);
  return numbers;
}

std::vector<Cursor> Cursor::readTable(unsigned offsetSize) {
  size_t count = readCount(offsetSize);
  align(offsetSize);
  Cursor offsets = take(count * offsetSize);
  std::vector<Cursor> items;
  if (count == 0)
    return items;
  uint64_t begin = offsets.readFixed(offsetSize);
  take(begin);
  while (items.size() + 1 < count) {
    uint64_t end = offsets.readFixed(offsetSize);
    if (end < begin)
      offsets.fail("expected the offsets of a table to rise");
    items.push_back(take(end - begin));
    begin = end;
  }
  items.push_back(take(rest.size()));
  return items;
}
