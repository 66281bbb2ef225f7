//===- Device.cpp - Where a site keeps arrays and runs kernels ------------===//

#include "Device.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Simulator/Simulator.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include <sys/mman.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using runtime::Outcome;

static constexpr size_t kMostSpareBlocks = 32, kMostSpareBytes = size_t(1)
                                                                 << 30;

void nest::require(const Outcome &outcome) {
  if (outcome.failed())
    throw Error(outcome.message);
}

Device::Device(const std::string &target) : architecture(target) {
  auto [kind, detail] = StringRef(target).split(':');
  if (kind == "sim") {
    architecture = detail;
    require(simulator::createSimulator({architecture}, simulator));
    driver = simulator.get();
  } else if (kind == "cuda") {
    bool namesArchitecture =
        detail.getAsInteger(10, ordinal) && !detail.empty();
    useDriver([&] {
      Outcome found = runtime::getCudaDriver(driver);
      return found.failed() ? found : driver->getArchitecture(architecture);
    });
    architecture = namesArchitecture
                       ? detail.str()
                       : runtime::chooseArchitecture(architecture);
  } else if (kind != "cpu" && target != "interp") {
    fail("expected a target of cpu[:NAME], interp, sim:ARCH or cuda[:NUMBER], "
         "got '{0}'",
         target);
  }
}

Device::~Device() {
  for (Block block : spare)
    giveBack(block);
}

Device &Device::getHost() {
  // Never destroyed: arrays may be freed while the process exits.
  static auto *host = new Device("cpu");
  return *host;
}

void Device::useDriver(function_ref<Outcome()> action) {
  std::scoped_lock lock(mutex);
  runtime::CudaDeviceScope scope;
  if (!simulator)
    require(scope.enter(ordinal));
  require(action());
}

static uint64_t allocateOnHost(size_t bytes) {
  constexpr size_t kHugePage = 2 << 20, kAlignment = 256;
  void *memory = nullptr;
  if (posix_memalign(&memory, bytes >= 2 * kHugePage ? kHugePage : kAlignment,
                     bytes) != 0)
    fail("cannot allocate {0} bytes", bytes);
  if (bytes >= 2 * kHugePage)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return reinterpret_cast<uintptr_t>(memory);
}

Device::Block Device::allocate(size_t bytes) {
  if (bytes == 0)
    return {};
  std::scoped_lock lock(mutex);
  for (auto block = spare.end(); block != spare.begin();)
    if ((--block)->bytes >= bytes && block->bytes - bytes <= bytes / 4) {
      Block found = *block;
      spare.erase(block);
      return found;
    }
  Block block = {0, bytes};
  if (isHost())
    block.address = allocateOnHost(bytes);
  else
    useDriver([&] { return driver->allocate(bytes, block.address); });
  return block;
}

void Device::giveBack(Block block) {
  if (isHost())
    return std::free(reinterpret_cast<void *>(block.address));
  runtime::CudaDeviceScope scope;
  // A GPU that is lost has no memory to free.
  if (simulator || !scope.enter(ordinal).failed())
    driver->release(block.address);
}

void Device::release(Block block) {
  if (block.bytes == 0)
    return;
  std::scoped_lock lock(mutex);
  spare.push_back(block);
  size_t kept = 0;
  for (Block each : spare)
    kept += each.bytes;
  while (spare.size() > kMostSpareBlocks || kept > kMostSpareBytes) {
    kept -= spare.front().bytes;
    giveBack(spare.front());
    spare.erase(spare.begin());
  }
}

void Device::read(void *target, uint64_t source, size_t bytes) {
  if (isHost())
    std::memcpy(target, reinterpret_cast<const void *>(source), bytes);
  else
    useDriver([&] { return driver->copyToHost(target, source, bytes); });
}

void Device::write(uint64_t target, const void *source, size_t bytes) {
  if (isHost())
    std::memcpy(reinterpret_cast<void *>(target), source, bytes);
  else
    useDriver([&] { return driver->copyToDevice(target, source, bytes); });
}

void Device::copy(uint64_t target, uint64_t source, size_t bytes) {
  if (isHost())
    read(reinterpret_cast<void *>(target), source, bytes);
  else
    useDriver([&] { return driver->copyOnDevice(target, source, bytes); });
}

runtime::Module &
Device::getModule(const std::shared_ptr<const std::string> &image) {
  std::scoped_lock lock(mutex);
  for (auto &[known, module] : modules)
    if (!known.owner_before(image) && !image.owner_before(known))
      return *module;
  llvm::erase_if(modules,
                 [](const auto &entry) { return entry.first.expired(); });
  std::unique_ptr<runtime::Module> module;
  auto getDriver = [this](runtime::GpuDriver *&current) {
    current = driver;
    return Outcome();
  };
  if (isHost())
    require(loadObjectModule(*image, module));
  else
    useDriver(
        [&] { return runtime::loadGpuModule(*image, getDriver, module); });
  return *modules.emplace_back(image, std::move(module)).second;
}

void Device::launch(runtime::Module &module, const runtime::Grid &grid,
                    ArrayRef<int64_t> slots) {
  auto start = [&] {
    return module.launch(/*kernel=*/0, grid, {slots.data(), slots.size()});
  };
  if (isHost())
    return require(start());
  useDriver([&] {
    Outcome started = start();
    return started.failed() ? started : driver->synchronize(nullptr);
  });
}
