//===- Types.h - What a kernel language computes with -----------*- C++ -*-===//
//
// No header of the front end includes LLVM's, so that a language built on it
// need not either.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_TYPES_H
#define TILE_FRONTEND_TYPES_H

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mlir::tile::frontend {

/// A mistake in the program that is being built.
class Error : public std::runtime_error {
public:
  enum class Kind : uint8_t { Type, Value, Unsupported, Internal };

  Error(Kind kind, const std::string &message)
      : runtime_error(message), kind(kind) {}
  Kind getKind() const { return kind; }

private:
  Kind kind;
};

/// Unlike the IR's types, these know their signedness.
enum class DType : uint8_t {
  Bool,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  TFloat32,
  Float8E4M3FN,
  Float8E5M2,
};

/// As NumPy spells it.
std::string_view getName(DType dtype);
/// The bits that an element takes in memory.
unsigned getBitWidth(DType dtype);

constexpr bool isUnsigned(DType dtype) {
  return dtype >= DType::UInt8 && dtype <= DType::UInt64;
}
constexpr bool isSigned(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Int64;
}
constexpr bool isInteger(DType dtype) {
  return isUnsigned(dtype) || isSigned(dtype);
}
constexpr bool isFloat(DType dtype) { return dtype >= DType::Float16; }
/// Whether it can only be moved, converted and multiplied as a matrix.
constexpr bool isRestricted(DType dtype) { return dtype >= DType::TFloat32; }

/// The type in which two others are combined. Throws if there is none.
DType promote(DType first, DType second);

using Shape = std::vector<int64_t>;
using Strides = std::vector<std::optional<int64_t>>;

/// Names a value in the IR of one builder.
struct Handle {
  void *value = nullptr;
  uint64_t builder = 0;
};

/// A value that exists at run time. One with no axes is a scalar.
struct Tile {
  Handle handle;
  DType dtype;
  Shape shape;
};

/// A strided array in memory.
struct Array {
  static constexpr int64_t kDynamic = -1;

  Handle handle;
  DType dtype;
  /// Its extents, where they are known when compiling.
  Shape shape;
  /// The type of its extents and strides.
  DType indexType;
  /// Its strides, where they are known when compiling.
  Strides strides;
  /// The number of a parameter whose memory it may lie in.
  unsigned origin = 0;
};

/// A tile, or a *loose* number, which takes its type from where it is used.
using Operand = std::variant<Tile, bool, int64_t, uint64_t, double>;

/// What control flow can carry.
using Variable = std::variant<Tile, Array>;

struct SourcePosition {
  std::string file;
  /// Both count from 1.
  unsigned line = 0, column = 0;
};

} // namespace mlir::tile::frontend

#endif // TILE_FRONTEND_TYPES_H
