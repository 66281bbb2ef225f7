//===- Threads.h - The threads that CPU code runs on ------------*- C++ -*-===//

#ifndef TILE_RUNTIME_THREADS_H
#define TILE_RUNTIME_THREADS_H

#include <vector>

namespace mlir::tile::runtime {

struct NamedFunction {
  const char *name;
  void *address;
};

/// Every entry point of libomp that compiled kernels call. They run on the
/// OpenMP runtime that the process already has, be it LLVM's or GNU's; or else
/// on libomp, if the machine has it; or else on `std::thread`.
std::vector<NamedFunction> chooseThreadFunctions();

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_THREADS_H
