//===- Guards.cpp - Whether what a kernel captured has changed ------------===//

#include "Guards.h"

#include <bit>

using namespace mlir::tile;
namespace nb = nanobind;

static bool isSameValue(nb::handle now, nb::handle then);

static bool haveSameItems(const nb::tuple &now, const nb::tuple &then) {
  if (now.size() != then.size())
    return false;
  for (size_t i = 0; i < now.size(); ++i)
    if (!isSameValue(now[i], then[i]))
      return false;
  return true;
}

/// Stricter than Python's `==`, to which 1 is 1.0 and 0.0 is -0.0.
static bool isSameValue(nb::handle now, nb::handle then) {
  if (now.is(then))
    return true;
  if (!now.type().is(then.type()))
    return false;
  PyObject *object = now.ptr();
  if (PyFloat_Check(object))
    return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(object)) ==
           std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(then.ptr()));
  if (PyTuple_Check(object))
    return haveSameItems(nb::borrow<nb::tuple>(now),
                         nb::borrow<nb::tuple>(then));
  // Each look-up of a method makes a new object.
  return (PyLong_Check(object) || PyUnicode_Check(object) ||
          PyMethod_Check(object) || PyCFunction_Check(object)) &&
         now.equal(then);
}

/// `then` is a shallow copy of the container `now`.
static bool hasSameContent(nb::handle now, nb::handle then) {
  if (PyDict_Check(then.ptr()))
    return haveSameItems(nb::tuple(now.attr("items")()),
                         nb::tuple(then.attr("items")()));
  if (PyList_Check(now.ptr()))
    return haveSameItems(nb::tuple(now), nb::tuple(then));
  return now.equal(then);
}

static bool holds(PyObject *guard, nb::handle missing) {
  nb::handle owner = PyTuple_GET_ITEM(guard, 1),
             key = PyTuple_GET_ITEM(guard, 2),
             then = PyTuple_GET_ITEM(guard, 3);
  // The kinds are "item", "attribute", "never" and "equal".
  switch (PyUnicode_READ_CHAR(PyTuple_GET_ITEM(guard, 0), 0)) {
  case 'i': {
    PyObject *now = PyDict_GetItem(owner.ptr(), key.ptr());
    return isSameValue(now ? now : missing, then);
  }
  case 'a':
    return isSameValue(nb::getattr(owner, key, missing), then);
  case 'n':
    return false;
  default:
    return hasSameContent(owner, then);
  }
}

bool python::checkGuards(nb::handle guards, nb::handle missing) {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(guards.ptr()); ++i)
    if (!holds(PyTuple_GET_ITEM(guards.ptr(), i), missing))
      return false;
  return true;
}
