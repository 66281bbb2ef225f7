//===- Bindings.h - The parts of tilec._native ------------------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_BINDINGS_H
#define TILE_PYTHON_NATIVE_BINDINGS_H

#include <nanobind/nanobind.h>

namespace mlir::tile::python {

/// The typed builder.
void bindFrontend(nanobind::module_ &module);

/// The importer of NVIDIA's bytecode.
void bindTileIR(nanobind::module_ &module);

/// Reading arguments, finding their variant, and running it.
void bindLaunch(nanobind::module_ &module);

/// Machines, nested programs and the cost model.
void bindNest(nanobind::module_ &module);

/// The arguments and results of recursive programs.
void bindNodes(nanobind::module_ &module);

/// Recursive programs.
void bindRecursion(nanobind::module_ &module);

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_BINDINGS_H
