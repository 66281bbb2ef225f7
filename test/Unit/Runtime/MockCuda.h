//===- MockCuda.h - A stand-in for NVIDIA's driver --------------*- C++ -*-===//
//
// Records what it is asked to do, and runs no kernel. Its memory is the host's.
// In another process, MOCK_CUDA_FAIL=cuInit=100 plants a failure, and
// MOCK_CUDA_CAPABILITY=86 chooses the device.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_UNIT_RUNTIME_MOCKCUDA_H
#define TILE_TEST_UNIT_RUNTIME_MOCKCUDA_H

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace mock {

struct Context {
  unsigned long long id;
};

struct Module {
  std::string image;
  unsigned long long contextId;
  bool isLoaded = true;
};

struct Function {
  std::string name;
  Module *module;
  int maxSharedBytes = 48 * 1024;
};

struct TensorMap {
  int type;
  uintptr_t base;
  std::vector<uint64_t> extents, strideBytes;
  std::vector<uint32_t> box, steps;
  int interleave, swizzle, fill;
};

struct Launch {
  Function *function;
  std::array<unsigned, 3> grid, block;
  unsigned sharedBytes;
  void *stream;
  /// Up to the first eight bytes of each. A tensor map holds its number.
  std::vector<uint64_t> arguments;
  unsigned clusterSize;
  bool startsEarly;
};

struct Cuda {
  Cuda();

  /// What a function returns in place of doing its work.
  std::map<std::string, int> failures;
  int capability = 90;
  int multiprocessors = 132;
  int blocksPerMultiprocessor = 2;
  int clusters = 65;
  /// The sizes of the parameters of every function.
  std::vector<size_t> parameterBytes;

  Context primary;
  std::deque<Module> modules;
  std::deque<Function> functions;
  std::vector<TensorMap> tensorMaps;
  std::vector<Launch> launches;
  std::vector<void *> synchronized;
};

Cuda &getCuda();

/// This thread's stack of contexts.
std::vector<Context *> &getContexts();

/// A context whose id no other has had.
Context makeContext();

} // namespace mock

#endif // TILE_TEST_UNIT_RUNTIME_MOCKCUDA_H
