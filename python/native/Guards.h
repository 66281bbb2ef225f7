//===- Guards.h - Whether what a kernel captured has changed ----*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_GUARDS_H
#define TILE_PYTHON_NATIVE_GUARDS_H

#include <nanobind/nanobind.h>

namespace mlir::tile::python {

/// Whether each of a trace's guards, which come in a tuple, still holds.
/// `missing` is the value by which a guard says that it found nothing.
bool checkGuards(nanobind::handle guards, nanobind::handle missing);

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_GUARDS_H
