//===- Datum.h - The interpreter's values -----------------------*- C++ -*-===//

#ifndef TILE_INTERPRETER_DATUM_H
#define TILE_INTERPRETER_DATUM_H

#include "mlir/IR/BuiltinTypes.h"

#include <memory>

namespace mlir::tile::interpreter {

/// A scalar, a tile in row-major order, or a view's base, extents and strides.
struct Datum {
  /// The bits of each element, extended with zeros.
  SmallVector<uint64_t, 1> bits;
  /// For each pointer, the number of the kernel argument that it came from.
  SmallVector<unsigned, 1> origins;
  /// For each element that depends on undefined padding, the load that gave it.
  /// Elements past the end of this list are defined.
  SmallVector<Operation *, 0> taints{};

  size_t size() const { return bits.size(); }

  /// A scalar stands for any number of copies of itself.
  uint64_t operator[](size_t index) const {
    return bits[size() == 1 ? 0 : index];
  }

  Operation *getTaint(size_t index) const {
    index = size() == 1 ? 0 : index;
    return index < taints.size() ? taints[index] : nullptr;
  }

  /// Null if every element is defined.
  Operation *findTaint() const {
    const auto *found = llvm::find_if(taints, llvm::identity());
    return found == taints.end() ? nullptr : *found;
  }

  /// Does nothing if `load` is null.
  void taint(size_t index, Operation *load) {
    if (!load)
      return;
    taints.resize(size());
    taints[index] = load;
  }

  /// Appends element `index` of `source`.
  void append(const Datum &source, size_t index) {
    bits.push_back(source[index]);
    taint(size() - 1, source.getTaint(index));
    if (!source.origins.empty())
      origins.push_back(source.origins[source.origins.size() == 1 ? 0 : index]);
  }
};

/// Values never change, so they are shared instead of copied.
using DatumRef = std::shared_ptr<const Datum>;
using Data = SmallVector<DatumRef, 3>;

inline DatumRef share(Datum datum) {
  return std::make_shared<const Datum>(std::move(datum));
}

inline DatumRef makeScalar(uint64_t bits) { return share({{bits}, {}}); }

/// The value of an integer, float or dense attribute.
Datum readAttribute(Attribute attribute);

/// Reads and writes the bits of one number type.
class Format {
public:
  /// The format of `type`, or of its elements. A pointer is a 64-bit integer.
  explicit Format(Type type);

  unsigned getWidth() const { return width; }
  bool isFloat() const { return semantics != nullptr; }
  const llvm::fltSemantics &getSemantics() const { return *semantics; }

  APInt toAPInt(uint64_t bits) const { return {width, bits}; }
  APFloat toAPFloat(uint64_t bits) const { return {*semantics, toAPInt(bits)}; }
  int64_t toSigned(uint64_t bits) const {
    return llvm::SignExtend64(bits, width);
  }
  /// Exact.
  double toDouble(uint64_t bits) const;

  /// Wraps.
  uint64_t fromInteger(uint64_t value) const {
    return value & llvm::maskTrailingOnes<uint64_t>(width);
  }
  /// Rounds to nearest even.
  uint64_t fromDouble(double value) const;

  /// To and from the bits that memory, or a kernel's slot, holds.
  uint64_t toStored(uint64_t bits) const { return bits << unusedBits; }
  uint64_t fromStored(uint64_t stored) const {
    return fromInteger(stored >> unusedBits);
  }

private:
  unsigned unusedBits = 0;
  unsigned width = 64;
  const llvm::fltSemantics *semantics = nullptr;
};

/// Calls `visit` with each position in `shape`, in row-major order.
void forEachPosition(ArrayRef<int64_t> shape,
                     function_ref<void(ArrayRef<int64_t>)> visit);

} // namespace mlir::tile::interpreter

#endif // TILE_INTERPRETER_DATUM_H
