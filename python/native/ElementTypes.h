//===- ElementTypes.h - The dtypes that an argument may have ----*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_ELEMENTTYPES_H
#define TILE_PYTHON_NATIVE_ELEMENTTYPES_H

#include "DLPack.h"

#include <nanobind/nanobind.h>

#include <string_view>

namespace mlir::tile::python {

struct ElementType {
  /// As NumPy spells it.
  std::string_view name;
  dlpack::TypeCode code;
  int64_t bytes;

  bool isInteger() const { return code == dlpack::Int || code == dlpack::UInt; }

  /// Each gives null if kernels have no such type.
  static const ElementType *find(std::string_view name);
  static const ElementType *find(dlpack::TypeCode code, unsigned bits);
  /// For the dtype of a NumPy array or scalar.
  static const ElementType *findFor(nanobind::handle value);
};

bool isNumPyArray(nanobind::handle value);
bool isNumPyScalar(nanobind::handle value);

/// An interned string that lives for ever, for a static variable.
inline nanobind::handle intern(const char *text) {
  return PyUnicode_InternFromString(text);
}

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_ELEMENTTYPES_H
