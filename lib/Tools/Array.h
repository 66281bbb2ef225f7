//===- Array.h - Host arrays, and NumPy's .npy files ------------*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_ARRAY_H
#define TILE_LIB_TOOLS_ARRAY_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile::tools {

/// An element type of NumPy's that a kernel can take.
struct DataType {
  /// As NumPy names it.
  StringRef name;
  /// As a .npy header spells it, after the byte order.
  StringRef code;
  /// As MLIR names it.
  StringRef element;
  int64_t bytes;
  /// Null for an integer.
  const llvm::fltSemantics &(*getSemantics)() = nullptr;

  /// The float, or else the signed integer, for an MLIR type; null if none.
  static const DataType *forElement(StringRef element);
};

/// Little-endian elements in row-major order.
struct Array {
  /// At least what a GPU's allocator gives.
  static constexpr int64_t kAlignment = 256;

  static llvm::Expected<Array> zeros(const DataType &type,
                                     ArrayRef<int64_t> shape);

  const DataType *type;
  SmallVector<int64_t> shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> storage;
};

/// The strides, in elements, of a row-major array.
SmallVector<int64_t> getDenseStrides(ArrayRef<int64_t> shape);

llvm::Expected<Array> parseNpy(StringRef file);
std::string toNpy(const Array &array);

/// Nested lists, with a line for each row.
std::string toText(const Array &array);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_ARRAY_H
