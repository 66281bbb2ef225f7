//===- Device.cpp - Where kernels run, and its memory ---------------------===//

#include "tile/Language/Device.h"
#include "Support.h"
#include "tile/Runtime/Module.h"
#include "tile/Simulator/Simulator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir::tile;
using namespace tilec;
using namespace tilec::detail;
using runtime::GpuDriver;

Device Device::cuda(void *stream) {
  GpuDriver *driver = nullptr;
  require(runtime::getCudaDriver(driver));
  Device device;
  // The runtime owns its CUDA drivers.
  device.driver = {driver, [](GpuDriver *) {}};
  device.stream = stream;
  device.has_cuda = true;
  return device;
}

Device Device::named(std::string_view name) {
  if (name == "cpu")
    return cpu();
  if (name == "cuda")
    return cuda();
  llvm::StringRef architecture = name;
  if (!architecture.consume_front("sim:"))
    throw Error(llvm::formatv(
        "expected a device of cpu, cuda or sim:ARCH, got '{0}'", name));
  std::unique_ptr<GpuDriver> simulated;
  require(simulator::createSimulator({architecture.str()}, simulated));
  Device device;
  device.driver = std::move(simulated);
  return device;
}

void Device::synchronize() const {
  if (driver)
    require(driver->synchronize(stream));
}

static std::shared_ptr<void> allocate(const std::shared_ptr<GpuDriver> &driver,
                                      size_t bytes) {
  if (bytes == 0)
    return nullptr;
  if (!driver) {
    static constexpr std::align_val_t kCacheLine{64};
    return {operator new(bytes, kCacheLine),
            [](void *memory) { operator delete(memory, kCacheLine); }};
  }
  uint64_t address = 0;
  require(driver->allocate(bytes, address));
  return {reinterpret_cast<void *>(address),
          [driver, address](void *) { driver->release(address); }};
}

Allocation::Allocation(Device device, size_t count, size_t elementBytes)
    : count(count), device(std::move(device)) {
  if (__builtin_mul_overflow(count, elementBytes, &bytes) || bytes > INT64_MAX)
    throw Error(llvm::formatv("cannot allocate {0} elements", count));
  memory = allocate(this->device.get_driver(), bytes);
}

void Allocation::copy_from(const void *source) const {
  if (bytes == 0)
    return;
  if (!device.get_driver())
    std::memcpy(data(), source, bytes);
  else
    require(device.get_driver()->copyToDevice(
        reinterpret_cast<uintptr_t>(data()), source, bytes));
}

void Allocation::copy_to(void *target) const {
  device.synchronize();
  if (bytes == 0)
    return;
  if (!device.get_driver())
    std::memcpy(target, data(), bytes);
  else
    require(device.get_driver()->copyToHost(
        target, reinterpret_cast<uintptr_t>(data()), bytes));
}

void Allocation::check_holds(std::span<const int64_t> shape) const {
  uint64_t size = 1;
  for (int64_t extent : shape)
    size = llvm::SaturatingMultiply<uint64_t>(size, extent);
  if (size > count)
    throw Error(llvm::formatv(
        "expected a view of at most {0} elements, got one of shape ({1})",
        count, llvm::iterator_range(shape)));
}
