//===- Threads.h - The threads that CPU code runs on ------------*- C++ -*-===//

#ifndef TILE_RUNTIME_THREADS_H
#define TILE_RUNTIME_THREADS_H

#include <cstdint>
#include <vector>

namespace mlir::tile::runtime {

struct NamedFunction {
  const char *name;
  void *address;
};

/// Every entry point of libomp that compiled kernels call. They run on the
/// OpenMP runtime that the process already has, be it LLVM's or GNU's; or else
/// on libomp, if the machine has it; or else on the pool. If TILEC_OMP_RUNTIME
/// is "libomp", they are libomp's own, or there are none.
std::vector<NamedFunction> chooseThreadFunctions();

/// The same for libgomp; none if it cannot be loaded. The child of a fork, in
/// which libgomp would hang, uses the pool.
std::vector<NamedFunction> loadGnuThreadFunctions();

/// The same for the pool.
std::vector<NamedFunction> getPoolFunctions();

/// How many threads a kernel that this thread launches may have.
int countThreads();

/// Lowers that number while it lives.
class ThreadLimit {
public:
  explicit ThreadLimit(int64_t threads);
  ThreadLimit(const ThreadLimit &) = delete;
  ~ThreadLimit();

private:
  int before, beforeInOpenMP = 0;
};

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_THREADS_H
