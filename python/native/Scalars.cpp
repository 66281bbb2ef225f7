//===- Scalars.cpp - Reading numbers into slots ---------------------------===//

#include "Call.h"

#include "llvm/ADT/APFloat.h"

#include <bit>

using namespace mlir::tile;
using namespace mlir::tile::python;
using llvm::APFloat;
namespace nb = nanobind;

static const llvm::fltSemantics &getSemantics(const ElementType &type) {
  switch (type.code) {
  case dlpack::BFloat:
    return APFloat::BFloat();
  case dlpack::Float8E4M3FN:
    return APFloat::Float8E4M3FN();
  case dlpack::Float8E5M2:
    return APFloat::Float8E5M2();
  default:
    return type.bytes == 2 ? APFloat::IEEEhalf() : APFloat::IEEEdouble();
  }
}

static int64_t encodeFloat(nb::handle value, const Actual &actual) {
  double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred()) {
    PyErr_Clear();
    actual.formal->reject(LaunchError::Value,
                          "expected a number within the range of float64");
  }
  if (actual.type->bytes == 4)
    return std::bit_cast<uint32_t>(static_cast<float>(number));
  APFloat rounded(number);
  bool inexact = false;
  rounded.convert(getSemantics(*actual.type), APFloat::rmNearestTiesToEven,
                  &inexact);
  return rounded.bitcastToAPInt().getZExtValue();
}

static int64_t encodeInteger(nb::handle value, const Actual &actual) {
  const ElementType &type = *actual.type;
  auto integer = nb::steal(PyNumber_Index(value.ptr()));
  if (!integer) {
    PyErr_Clear();
    actual.formal->reject(LaunchError::Type, "expected an integer, got {0}",
                          getTypeName(value));
  }
  unsigned bits = type.code == dlpack::Bool ? 1 : 8 * type.bytes;
  uint64_t number = type.code == dlpack::Int
                        ? PyLong_AsLongLong(integer.ptr())
                        : PyLong_AsUnsignedLongLong(integer.ptr());
  bool overflow = PyErr_Occurred();
  PyErr_Clear();
  if (overflow || !(type.code == dlpack::Int ? llvm::isIntN(bits, number)
                                             : llvm::isUIntN(bits, number)))
    actual.formal->reject(LaunchError::Value,
                          "expected a value that fits {0}, got {1}", type.name,
                          nb::repr(integer).c_str());
  return bits == 1 ? number : llvm::SignExtend64(number, bits);
}

/// The dtype of a Python number, or null for anything else.
static const ElementType *getDefaultType(nb::handle value) {
  if (PyBool_Check(value.ptr()))
    return ElementType::find(dlpack::Bool, 8);
  if (PyLong_Check(value.ptr())) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    return ElementType::find(dlpack::Int,
                             !overflow && llvm::isInt<32>(number) ? 32 : 64);
  }
  return PyFloat_Check(value.ptr()) ? ElementType::find(dlpack::Float, 32)
                                    : nullptr;
}

bool python::readScalar(nb::handle value, Actual &actual, Call &call) {
  nb::object number = nb::borrow(value);
  // NumPy's float64 is also a Python float, so it has to be asked for first.
  if (isNumPyScalar(value)) {
    actual.type = ElementType::findFor(value);
    if (!actual.type)
      actual.formal->reject(LaunchError::Type,
                            "expected a dtype that kernels have, got {0}",
                            getTypeName(value));
    if (actual.type->code == dlpack::Bool)
      number = nb::bool_(value);
  } else {
    actual.type = getDefaultType(value);
    if (!actual.type)
      return false;
  }
  if (actual.formal->scalarType)
    actual.type = actual.formal->scalarType;
  call.slots.push_back(actual.type->isInteger() ||
                               actual.type->code == dlpack::Bool
                           ? encodeInteger(number, actual)
                           : encodeFloat(number, actual));
  return true;
}
