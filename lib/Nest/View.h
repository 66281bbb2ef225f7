//===- View.h - A site's arrays ---------------------------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_VIEW_H
#define TILE_LIB_NEST_VIEW_H

#include "Device.h"
#include "tile/Nest/Cost.h"
#include "tile/Runtime/Facts.h"

namespace mlir::tile::nest {

/// Memory that views share. One that is *borrowed* stands for a copy of part of
/// another, and becomes one before either is written.
class Buffer : public std::enable_shared_from_this<Buffer> {
public:
  /// With no device it is a *shadow*, which has a size and no content.
  Buffer(Device *device, size_t bytes);
  /// Memory of the caller's.
  Buffer(Device &device, uint64_t address, size_t bytes)
      : device(&device), address(address), bytes(bytes) {}
  Buffer(const Buffer &) = delete;
  ~Buffer();

  std::shared_ptr<Buffer> lend(size_t start, size_t length);
  /// May change the address.
  void prepareToWrite();

  Device *device;
  uint64_t address = 0;
  size_t bytes;

private:
  Device::Block owned;
  std::shared_ptr<Buffer> lender;
  std::vector<std::weak_ptr<Buffer>> borrowers;
};

using Extents = SmallVector<int64_t, 4>;

/// As Python prints a tuple.
std::string spell(ArrayRef<int64_t> extents);

/// An array. A pointer is the view that it came from, moved.
struct View {
  /// Dense; a shadow if there is no device.
  static View allocate(Device *device, Type element, ArrayRef<int64_t> extents);

  bool isShadow() const { return !buffer->device; }
  bool isEmpty() const { return llvm::is_contained(extents, 0); }
  bool isDense() const;
  int64_t countRows() const { return extents.front(); }
  int64_t countBytes() const;
  int64_t countRowBytes() const;
  uint64_t getAddress() const { return buffer->address + offset; }
  SmallVector<int64_t> getSlots() const;
  /// The bytes of the buffer from the lowest element to just past the highest.
  runtime::AddressRange getReach() const;
  /// Whether all its elements are in the buffer.
  bool isInside() const;
  bool overlaps(const View &other) const;

  View getRows(int64_t first, int64_t count) const;
  /// A new dense array whose rows are like these.
  View allocateRows(Device *device, int64_t rows) const;

  /// A dense array on `device` with these elements, which is only to be read.
  View getDense(Device &device) const;
  /// A dense array on `device` with these elements, which is its own from now
  /// on.
  View copyTo(Device &device) const;
  /// Throws if it is read-only.
  void prepareToWrite() const;

  std::shared_ptr<Buffer> buffer;
  Type element;
  /// In bytes.
  int64_t offset = 0;
  /// No extent is negative.
  Extents extents = {}, strides = {};
  bool isReadOnly = false;
};

/// Throws unless the extents agree. Does nothing if either is a shadow.
void copy(const View &source, const View &target);

/// A view for each argument whose type is one. Those that overlap share a
/// buffer.
SmallVector<std::optional<View>> wrapArguments(TypeRange types,
                                               ArrayRef<Argument> arguments);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_VIEW_H
