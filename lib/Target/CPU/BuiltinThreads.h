//===- BuiltinThreads.h - A stand-in for libomp -----------------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_CPU_BUILTINTHREADS_H
#define TILE_LIB_TARGET_CPU_BUILTINTHREADS_H

#include <vector>

namespace mlir::tile {

struct NamedFunction {
  const char *name;
  void *address;
};

/// Every entry point of libomp that compiled kernels call, on `std::thread`.
std::vector<NamedFunction> getBuiltinThreadFunctions();

/// The same on the threads of GNU's OpenMP runtime; none unless the process has
/// loaded that, as PyTorch does.
std::vector<NamedFunction> findGnuThreadFunctions();

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_CPU_BUILTINTHREADS_H
