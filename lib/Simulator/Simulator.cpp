//===- Simulator.cpp - A GPU that runs PTX on the CPU ---------------------===//

#include "tile/Simulator/Simulator.h"

#include "Machine.h"
#include "Parser.h"
#include "TensorMap.h"

#include <cstring>
#include <list>

namespace mlir::tile::simulator {

using runtime::Outcome;

static constexpr Architecture architectures[] = {
    {"sm_75", 75, 64 << 10}, {"sm_80", 80, 163 << 10},  {"sm_86", 86, 99 << 10},
    {"sm_89", 89, 99 << 10}, {"sm_90a", 90, 227 << 10},
};

static uint64_t getClusterSize(const Kernel &kernel,
                               const runtime::LaunchShape &shape) {
  return kernel.hasExplicitCluster ? kernel.clusterSize : shape.clusterSize;
}

/// Returns why a device would refuse to launch `kernel` so, or nothing.
static std::string findLaunchFault(const Kernel &kernel,
                                   const runtime::LaunchShape &shape) {
  if (shape.blocks < 1 || shape.blocks > INT32_MAX)
    return concat("expected 1 to 2^31 - 1 blocks, got ", shape.blocks);
  for (int64_t size : shape.outerBlocks)
    if (size < 1 || size > UINT16_MAX)
      return concat("expected 1 to 65535 blocks along y and z, got ", size);
  if (shape.isCooperative && shape.blocks > cooperativeBlocks)
    return concat("expected at most ", cooperativeBlocks,
                  " cooperating blocks, got ", shape.blocks);
  uint64_t clusterSize = getClusterSize(kernel, shape);
  if (clusterSize < 1 || clusterSize > 8)
    return concat("expected clusters of 1 to 8 blocks, got ", clusterSize);
  if (shape.blocks % clusterSize)
    return concat("expected whole clusters of ", clusterSize, " blocks, got ",
                  shape.blocks, " blocks");
  uint64_t most = 1024;
  if (auto extents = kernel.mostThreads)
    most = std::min(most, (*extents)[0] * (*extents)[1] * (*extents)[2]);
  if (shape.threads < 1 || uint64_t(shape.threads) > most)
    return concat("expected 1 to ", most, " threads, got ", shape.threads);
  if (auto extents = kernel.requiredThreads;
      extents && extents != Kernel::Extents{uint64_t(shape.threads), 1, 1})
    return concat("expected ", (*extents)[0], "x", (*extents)[1], "x",
                  (*extents)[2], " threads, got ", shape.threads, "x1x1");
  if (uint64_t(shape.sharedBytes) > kernel.allowedDynamicSharedBytes)
    return concat("expected at most ", kernel.allowedDynamicSharedBytes,
                  " bytes of dynamic shared memory, got ", shape.sharedBytes);
  return "";
}

namespace {

class Simulator final : public runtime::GpuDriver {
public:
  Simulator(const Architecture &architecture, SimulatorOptions options)
      : architecture(architecture), options(std::move(options)) {}

  Outcome getArchitecture(std::string &name) override {
    name = architecture.name;
    return {};
  }

  Outcome loadModule(std::string_view image, Module &handle) override {
    if (image.starts_with("\177ELF"))
      return {TILE_ERROR_INVALID_ARTIFACT,
              "the simulator runs PTX, but got a cubin"};
    simulator::Module &module = modules.emplace_back(memory);
    module.text = image;
    Outcome outcome = parseModule(module, architecture);
    if (outcome.failed())
      modules.pop_back();
    else
      handle = &module;
    return outcome;
  }

  void unloadModule(Module handle) override {
    modules.remove_if([&](const auto &module) { return &module == handle; });
  }

  Outcome getFunction(Module handle, const std::string &symbol,
                      int64_t sharedBytes, Function &function) override {
    auto &kernels = static_cast<simulator::Module *>(handle)->kernels;
    auto found = kernels.find(symbol);
    if (found == kernels.end())
      return {TILE_ERROR_INVALID_ARTIFACT,
              concat("the module has no kernel '", symbol, "'")};
    Kernel &kernel = found->second;
    if (sharedBytes < 0 ||
        kernel.staticSharedBytes + sharedBytes > architecture.sharedBytes)
      return {TILE_ERROR_UNSUPPORTED_MACHINE,
              concat("kernel '", symbol, "' needs ",
                     int64_t(kernel.staticSharedBytes + sharedBytes),
                     " bytes of shared memory, but ", architecture.name,
                     " has ", architecture.sharedBytes)};
    kernel.allowedDynamicSharedBytes = sharedBytes;
    function = &kernel;
    return {};
  }

  Outcome countResidentBlocks(Function function,
                              const runtime::LaunchShape &shape,
                              int64_t &blocks) override {
    blocks =
        shape.isCooperative
            ? cooperativeBlocks
            : int64_t(residentClusters *
                      getClusterSize(*static_cast<Kernel *>(function), shape));
    return {};
  }

  Outcome encodeTensorMap(const runtime::TensorMapShape &shape,
                          runtime::TensorMap &map) override {
    return simulator::encodeTensorMap(shape, architecture.sharedBytes, map);
  }

  Outcome launch(Function function, const runtime::LaunchShape &shape,
                 std::span<void *> arguments, Stream) override {
    const Kernel &kernel = *static_cast<Kernel *>(function);
    std::string refusal = findLaunchFault(kernel, shape);
    if (arguments.size() != kernel.parameters.size())
      refusal = concat("expected ", kernel.parameters.size(),
                       " arguments, got ", arguments.size());
    if (!refusal.empty())
      return {TILE_ERROR_INVALID_ARGUMENT,
              concat("cannot launch '", kernel.name, "': ", refusal)};

    auto [rows, planes] = shape.outerBlocks;
    Launch launch{kernel,
                  memory,
                  uint64_t(shape.blocks * rows * planes),
                  getClusterSize(kernel, shape),
                  uint64_t(shape.threads),
                  uint64_t(shape.sharedBytes),
                  std::vector<std::byte>(kernel.parameterBytes)};
    for (size_t i = 0; i < arguments.size(); ++i)
      std::memcpy(launch.parameters.data() + kernel.parameters[i].offset,
                  arguments[i], kernel.parameters[i].size);
    launch.grid = {uint64_t(shape.blocks), uint64_t(rows), uint64_t(planes)};
    launch.shouldStop = options.shouldStop;
    launch.isCooperative = shape.isCooperative;
    run(launch, options.seed);
    if (launch.fault)
      return {TILE_ERROR_DEVICE,
              concat("in kernel '", kernel.name, "': ", *launch.fault)};
    return {};
  }

  /// A launch has finished by the time that it returns.
  Outcome synchronize(Stream) override { return {}; }

  Outcome allocate(size_t bytes, uint64_t &address) override {
    address = memory.allocate(bytes);
    if (!address)
      return {TILE_ERROR_OUT_OF_MEMORY,
              concat("cannot allocate ", bytes, " bytes")};
    return {};
  }

  void release(uint64_t address) override { memory.release(address); }

  Outcome copyToDevice(uint64_t target, const void *source,
                       size_t bytes) override {
    return copy(memory.find(target, bytes), source, bytes, target);
  }

  Outcome copyToHost(void *target, uint64_t source, size_t bytes) override {
    return copy(target, memory.find(source, bytes), bytes, source);
  }

private:
  Outcome copy(void *target, const void *source, size_t bytes,
               uint64_t address) {
    if (!bytes)
      return {};
    if (!target || !source)
      return {TILE_ERROR_INVALID_ARGUMENT,
              concat("cannot copy ", bytes, " bytes at ",
                     memory.describe(address))};
    std::memcpy(target, source, bytes);
    return {};
  }

  const Architecture &architecture;
  SimulatorOptions options;
  GlobalMemory memory;
  std::list<simulator::Module> modules;
};

} // namespace

Outcome createSimulator(const SimulatorOptions &options,
                        std::unique_ptr<runtime::GpuDriver> &driver) {
  std::string known;
  for (const Architecture &architecture : architectures) {
    if (architecture.name == options.architecture) {
      driver = std::make_unique<Simulator>(architecture, options);
      return {};
    }
    known += concat(known.empty() ? "" : ", ", architecture.name);
  }
  return {TILE_ERROR_INVALID_ARGUMENT,
          concat("cannot simulate '", options.architecture,
                 "'; expected one of ", known)};
}

} // namespace mlir::tile::simulator
