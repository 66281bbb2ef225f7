//===- Device.h - Where a site keeps arrays and runs kernels ----*- C++ -*-===//

#ifndef TILE_LIB_NEST_DEVICE_H
#define TILE_LIB_NEST_DEVICE_H

#include "tile/Nest/Error.h"
#include "tile/Runtime/Module.h"

#include "mlir/Support/LLVM.h"

#include <mutex>

namespace mlir::tile::nest {

/// Throws if `outcome` is a failure.
void require(const runtime::Outcome &outcome);

/// Any thread may use one.
class Device {
public:
  /// `target` is "interp", "cpu", "cpu:NAME", "sim:ARCH", "cuda", "cuda:NUMBER"
  /// or "cuda:ARCH".
  explicit Device(const std::string &target);
  Device(const Device &) = delete;
  ~Device();

  /// For memory that belongs to no site.
  static Device &getHost();

  bool isHost() const { return !driver; }
  bool sharesMemoryWith(const Device &other) const {
    return driver == other.driver;
  }
  /// What to compile for: "interp", "cpu", "cpu:NAME" or that of a GPU.
  const std::string &getArchitecture() const { return architecture; }

  struct Block {
    uint64_t address = 0;
    size_t bytes = 0;
  };
  /// The block may be larger than was asked for.
  Block allocate(size_t bytes);
  void release(Block block);

  void read(void *target, uint64_t source, size_t bytes);
  void write(uint64_t target, const void *source, size_t bytes);
  /// The two must not overlap.
  void copy(uint64_t target, uint64_t source, size_t bytes);

  /// Returns a module that lasts as long as both the device and `image`.
  runtime::Module &getModule(const std::shared_ptr<const std::string> &image);
  /// Returns when the kernel has ended.
  void launch(runtime::Module &module, const runtime::Grid &grid,
              ArrayRef<int64_t> slots);

private:
  /// Runs `action` while the driver is this thread's to use.
  void useDriver(function_ref<runtime::Outcome()> action);
  void giveBack(Block block);

  std::string architecture;
  /// Null on the host.
  runtime::GpuDriver *driver = nullptr;
  std::unique_ptr<runtime::GpuDriver> simulator;
  int ordinal = 0;

  std::recursive_mutex mutex;
  /// Fresh memory costs page faults, or a wait for the GPU. The oldest is
  /// first.
  std::vector<Block> spare;
  std::vector<std::pair<std::weak_ptr<const std::string>,
                        std::unique_ptr<runtime::Module>>>
      modules;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_DEVICE_H
