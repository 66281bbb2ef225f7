//===- ElementTypes.cpp - The dtypes that an argument may have ------------===//

#include "ElementTypes.h"

#include <nanobind/stl/string.h>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;

static constexpr ElementType kTypes[] = {
    {"float32", dlpack::Float, 4},
    {"float16", dlpack::Float, 2},
    {"bfloat16", dlpack::BFloat, 2},
    {"int32", dlpack::Int, 4},
    {"int64", dlpack::Int, 8},
    {"bool", dlpack::Bool, 1},
    {"float64", dlpack::Float, 8},
    {"float8_e4m3fn", dlpack::Float8E4M3FN, 1},
    {"float8_e5m2", dlpack::Float8E5M2, 1},
    {"int8", dlpack::Int, 1},
    {"int16", dlpack::Int, 2},
    {"uint8", dlpack::UInt, 1},
    {"uint16", dlpack::UInt, 2},
    {"uint32", dlpack::UInt, 4},
    {"uint64", dlpack::UInt, 8},
    // Only cuTile's kernels take this.
    {"float8_e8m0fnu", dlpack::Float8E8M0FNU, 1},
};

const ElementType *ElementType::find(std::string_view name) {
  for (const ElementType &type : kTypes)
    if (type.name == name)
      return &type;
  return nullptr;
}

const ElementType *ElementType::find(dlpack::TypeCode code, unsigned bits) {
  for (const ElementType &type : kTypes)
    if (type.code == code && type.bytes * 8 == bits)
      return &type;
  return nullptr;
}

const ElementType *ElementType::findFor(nb::handle value) {
  static const nb::handle kDType = intern("dtype");
  // NumPy takes microseconds to give a dtype's name.
  static const nb::handle kNumberByDType = PyDict_New();
  nb::object dtype = nb::getattr(value, kDType);
  if (PyObject *number = PyDict_GetItem(kNumberByDType.ptr(), dtype.ptr()))
    return &kTypes[PyLong_AsLong(number)];
  const ElementType *type = find(nb::cast<std::string>(dtype.attr("name")));
  if (!type || !nb::cast<bool>(dtype.attr("isnative")))
    return nullptr;
  kNumberByDType[dtype] = type - kTypes;
  return type;
}

/// `known` is filled under the GIL. An import may let go of that, and so must
/// not be run by the initialiser of a static variable.
static bool isOfNumPyClass(nb::handle value, const char *name,
                           nb::handle &known) {
  if (!known)
    known = nb::getattr(nb::module_::import_("numpy"), name).release();
  return PyObject_TypeCheck(value.ptr(),
                            reinterpret_cast<PyTypeObject *>(known.ptr()));
}

bool python::isNumPyArray(nb::handle value) {
  static nb::handle known;
  return isOfNumPyClass(value, "ndarray", known);
}

bool python::isNumPyScalar(nb::handle value) {
  static nb::handle known;
  return isOfNumPyClass(value, "generic", known);
}
