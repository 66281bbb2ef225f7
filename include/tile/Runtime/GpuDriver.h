//===- GpuDriver.h - What the runtime needs of a GPU ------------*- C++ -*-===//
//
// Implemented by CUDA's driver and by the simulator, so that both run the same
// launch code.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_GPUDRIVER_H
#define TILE_RUNTIME_GPUDRIVER_H

#include "tile/Runtime/Status.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlir::tile::runtime {

/// Success, or a failure and its explanation.
struct [[nodiscard]] Outcome {
  TileStatus status = TILE_SUCCESS;
  std::string message;

  bool failed() const { return status != TILE_SUCCESS; }
};

/// A tiled TMA tensor map with no interleaving, which fills with zero bits.
/// Axes are listed innermost first.
struct TensorMapShape {
  uint64_t base = 0;
  int64_t elementBytes = 0;
  std::vector<uint64_t> extents;
  /// For every axis but the first.
  std::vector<uint64_t> strideBytes;
  std::vector<uint32_t> box;
  int64_t swizzleBytes = 0;
  /// Whether a load rounds each f32 to tf32.
  bool rounds = false;
};

struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes;
};

struct LaunchShape {
  int64_t blocks = 0;
  int64_t threads = 0;
  /// Dynamic shared memory.
  int64_t sharedBytes = 0;
  /// The blocks in a cluster, for a function that does not fix them.
  int64_t clusterSize = 1;
  /// Whether it may start before the stream's earlier kernel has ended.
  bool startsEarly = false;
  /// The grid's sizes along y and z; `blocks` is that along x.
  std::array<int64_t, 2> outerBlocks = {1, 1};
  /// Whether all the blocks must run at once.
  bool isCooperative = false;
};

class GpuDriver {
public:
  using Module = void *;
  using Function = void *;
  using Stream = void *;

  virtual ~GpuDriver() = default;

  /// The device's own architecture, such as "sm_90a".
  virtual Outcome getArchitecture(std::string &architecture) = 0;

  /// `image` is PTX, or a cubin if the driver can run one.
  virtual Outcome loadModule(std::string_view image, Module &module) = 0;
  virtual void unloadModule(Module module) = 0;

  /// Finds `symbol` and allows it `sharedBytes` of dynamic shared memory.
  virtual Outcome getFunction(Module module, const std::string &symbol,
                              int64_t sharedBytes, Function &function) = 0;

  /// How many blocks of `function` the whole device runs at once, in a
  /// launch of one cluster's `shape`.
  virtual Outcome countResidentBlocks(Function function,
                                      const LaunchShape &shape,
                                      int64_t &blocks) = 0;

  virtual Outcome encodeTensorMap(const TensorMapShape &shape,
                                  TensorMap &map) = 0;

  /// `arguments` points to the value of each of the function's parameters.
  virtual Outcome launch(Function function, const LaunchShape &shape,
                         std::span<void *> arguments, Stream stream) = 0;
  virtual Outcome synchronize(Stream stream) = 0;

  virtual Outcome allocate(size_t bytes, uint64_t &address) = 0;
  virtual void release(uint64_t address) = 0;
  virtual Outcome copyToDevice(uint64_t target, const void *source,
                               size_t bytes) = 0;
  virtual Outcome copyToHost(void *target, uint64_t source, size_t bytes) = 0;

  /// The two must not overlap.
  virtual Outcome copyOnDevice(uint64_t target, uint64_t source, size_t bytes) {
    std::vector<char> staged(bytes);
    Outcome read = copyToHost(staged.data(), source, bytes);
    return read.failed() ? read : copyToDevice(target, staged.data(), bytes);
  }

  /// Memory for the work that is queued on the stream from now until
  /// `releaseWorkspace`. Its first `zeroedBytes` are zero.
  virtual Outcome allocateWorkspace(size_t bytes, size_t zeroedBytes, Stream,
                                    uint64_t &address) {
    if (Outcome allocated = allocate(bytes, address); allocated.failed())
      return allocated;
    Outcome zeroed = copyToDevice(
        address, std::vector<char>(zeroedBytes).data(), zeroedBytes);
    if (zeroed.failed())
      release(address);
    return zeroed;
  }
  virtual void releaseWorkspace(uint64_t address, Stream stream) {
    (void)synchronize(stream);
    release(address);
  }

  /// Whether launches on the stream are being recorded in a graph, and not run.
  virtual bool isCapturing(Stream) { return false; }

  /// As `loadModule`, for code that calls CUDA's device runtime and may have
  /// that many launches pending.
  virtual Outcome linkModule(std::string_view /*image*/,
                             int64_t /*pendingLaunches*/, Module &) {
    return {
        TILE_ERROR_UNSUPPORTED_MACHINE,
        "only a real GPU can launch tasks natively; leave out native_spawn"};
  }
};

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_GPUDRIVER_H
