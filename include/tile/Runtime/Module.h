//===- Module.h - Loaded artifacts and their launches -----------*- C++ -*-===//
//
// The C++ side of tile-c/Runtime.h, which can also take another GPU driver.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_MODULE_H
#define TILE_RUNTIME_MODULE_H

#include "tile/Runtime/GpuDriver.h"
#include "tile/Runtime/LaunchDescription.h"

#include <functional>
#include <memory>

namespace mlir::tile::runtime {

using Grid = std::array<int64_t, 3>;

/// Counts the blocks of a grid, and fails if it is not one that can be run.
Outcome countBlocks(const Grid &grid, int64_t &blocks);

/// Finds the kernel `name`, or the only one if the name is empty.
Outcome findKernel(const LaunchDescription &description, std::string_view name,
                   size_t &index);

class Module {
public:
  virtual ~Module() = default;

  const LaunchDescription &getDescription() const { return description; }

  /// Runs the first variant of kernel number `kernel` that fits `slots`.
  Outcome launch(size_t kernel, const Grid &grid,
                 std::span<const int64_t> slots,
                 GpuDriver::Stream stream = nullptr);

protected:
  explicit Module(LaunchDescription description)
      : description(std::move(description)) {}

  /// A checked launch of at least one block.
  struct Launch {
    size_t kernel;
    size_t variant;
    Grid grid;
    int64_t blocks;
    std::span<const int64_t> slots;
    GpuDriver::Stream stream;
  };

private:
  virtual Outcome start(const Launch &launch) = 0;

  LaunchDescription description;
};

enum class ArtifactKind { Unknown, Ptx, Cubin, Object, SharedLibrary };

/// Tells from its first bytes what an image claims to be.
ArtifactKind identifyArtifact(std::string_view image);

/// Gives the driver that the calling thread should use now. A driver must
/// outlive the modules that have used it.
using DriverSource = std::function<Outcome(GpuDriver *&)>;

/// The driver of the thread's current CUDA context, or else of device 0's
/// primary context, which is made current. Opens libcuda on the first call.
Outcome getCudaDriver(GpuDriver *&driver);

/// Loads PTX or a cubin.
Outcome loadGpuModule(std::string_view image, DriverSource drivers,
                      std::unique_ptr<Module> &module);

/// Gives the address of a symbol, or null.
using SymbolLookup = std::function<void *(const char *name)>;

/// Wraps CPU code that is already in memory. The module keeps `lookup`, which
/// may therefore own the code.
Outcome loadCpuModule(SymbolLookup lookup, std::unique_ptr<Module> &module);

/// Loads a shared library, or PTX or a cubin for CUDA.
Outcome loadModuleFile(const std::string &path,
                       std::unique_ptr<Module> &module);

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_MODULE_H
