//===- CudaDevice.h - Choosing one of several GPUs --------------*- C++ -*-===//

#ifndef TILE_RUNTIME_CUDADEVICE_H
#define TILE_RUNTIME_CUDADEVICE_H

#include "tile/Runtime/GpuDriver.h"

namespace mlir::tile::runtime {

/// 90 for "sm_90a"; 0 for what is no architecture.
unsigned getGpuVersion(std::string_view architecture);

/// Whether PTX for `target` is valid on a device of architecture `device`.
bool runsOn(std::string_view target, std::string_view device);

/// The newest architecture that we compile for whose PTX runs on a device of
/// architecture `device`.
std::string chooseArchitecture(const std::string &device);

struct CudaProperties {
  std::string architecture;
  int64_t multiprocessors = 0, memoryBytes = 0, cacheBytes = 0;
  /// Of one multiprocessor.
  int64_t sharedBytes = 0;
};

/// Makes no context. With no driver, there are no devices.
std::vector<CudaProperties> listCudaDevices();

/// Makes a context of one device current on this thread while it lives.
class CudaDeviceScope {
public:
  CudaDeviceScope() = default;
  CudaDeviceScope(const CudaDeviceScope &) = delete;
  ~CudaDeviceScope();

  /// Keeps the current context if it is on device number `ordinal`, and
  /// otherwise enters that device's primary context. Call it once.
  Outcome enter(int ordinal);

private:
  bool pushed = false;
};

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_CUDADEVICE_H
