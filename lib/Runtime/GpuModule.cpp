//===- GpuModule.cpp - Loading and launching GPU code ---------------------===//

#include "Support.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

static constexpr int64_t kPair = 2;

namespace {
/// A module as one driver has loaded it.
class Instance {
public:
  struct Function {
    GpuDriver::Function handle = nullptr;
    /// The most CUDA blocks to launch, alone and in pairs.
    int64_t maxBlocks = kMaxBlocks, maxPairedBlocks = kMaxBlocks;
  };

  explicit Instance(GpuDriver &driver) : driver(driver) {}
  Instance(const Instance &) = delete;
  ~Instance() {
    if (isLoaded)
      driver.unloadModule(module);
  }

  Outcome load(std::string_view image, const LaunchDescription &description) {
    int64_t pending = 0;
    for (const Kernel &kernel : description.kernels)
      for (const Variant &variant : kernel.variants)
        pending = std::max(pending, variant.gpu->pendingLaunches);
    if (Outcome loaded = pending ? driver.linkModule(image, pending, module)
                                 : driver.loadModule(image, module);
        loaded.failed())
      return explainLoadFailure(std::move(loaded), description.target);
    isLoaded = true;
    for (const Kernel &kernel : description.kernels) {
      std::vector<Function> &variants = functions.emplace_back();
      for (const Variant &variant : kernel.variants)
        if (Outcome found = find(variant, variants.emplace_back());
            found.failed())
          return found;
    }
    return {};
  }

  GpuDriver &driver;
  /// By kernel, then by variant.
  std::vector<std::vector<Function>> functions;

private:
  Outcome explainLoadFailure(Outcome failure, const std::string &target) {
    std::string device;
    if (!driver.getArchitecture(device).failed() && device != target)
      failure.message = concat("cannot load code for ", target, " on an ",
                               device, " device: ", failure.message);
    return failure;
  }

  Outcome find(const Variant &variant, Function &function) {
    const GpuLaunch &gpu = *variant.gpu;
    Outcome outcome = driver.getFunction(module, variant.symbol,
                                         gpu.sharedBytes, function.handle);
    bool hasGridBarrier = gpu.cooperation == Cooperation::GridBarrier;
    if (GpuDriver::Function task = nullptr;
        !outcome.failed() && !gpu.taskSymbol.empty())
      outcome =
          driver.getFunction(module, gpu.taskSymbol, gpu.sharedBytes, task);
    bool isResident = gpu.persistent || hasGridBarrier ||
                      gpu.cooperation == Cooperation::Queue;
    if (outcome.failed() || !isResident)
      return outcome;
    outcome = driver.countResidentBlocks(function.handle,
                                         {.blocks = 1,
                                          .threads = gpu.threads,
                                          .sharedBytes = gpu.sharedBytes,
                                          .isCooperative = hasGridBarrier},
                                         function.maxBlocks);
    if (!outcome.failed() && gpu.paired)
      outcome = driver.countResidentBlocks(
          function.handle, {kPair, gpu.threads, gpu.sharedBytes, kPair},
          function.maxPairedBlocks);
    if (!outcome.failed() && function.maxBlocks < 1)
      return fail(TILE_ERROR_UNSUPPORTED_MACHINE, "a block of '",
                  variant.symbol, "' (", gpu.threads, " threads, ",
                  gpu.sharedBytes, " shared bytes) does not fit this device");
    return outcome;
  }

  GpuDriver::Module module = nullptr;
  bool isLoaded = false;
};

class GpuModule : public Module {
public:
  GpuModule(LaunchDescription description, std::string_view image,
            DriverSource drivers)
      : Module(std::move(description)), image(image),
        drivers(std::move(drivers)) {}

  /// The instance for the current driver, which is loaded on first use.
  Outcome getInstance(Instance *&instance) {
    GpuDriver *driver = nullptr;
    if (Outcome got = drivers(driver); got.failed())
      return got;
    std::scoped_lock lock(mutex);
    std::unique_ptr<Instance> &known = instances[driver];
    if (!known) {
      auto fresh = std::make_unique<Instance>(*driver);
      if (Outcome loaded = fresh->load(image, getDescription());
          loaded.failed())
        return loaded;
      known = std::move(fresh);
    }
    instance = known.get();
    return {};
  }

private:
  Outcome start(const Launch &launch) override;
  Outcome cooperate(const Launch &launch, const GpuLaunch &gpu,
                    Instance &instance, std::vector<void *> &arguments);

  std::string image;
  DriverSource drivers;
  std::mutex mutex;
  std::map<GpuDriver *, std::unique_ptr<Instance>> instances;
};
} // namespace

static void follow(const TensorMapRecipe &recipe,
                   std::span<const int64_t> slots, TensorMapShape &shape) {
  auto read = [&](SlotValue value) -> uint64_t {
    return value.slot < 0 ? value.constant : slots[value.slot];
  };
  shape.base = slots[recipe.baseSlot];
  shape.elementBytes = recipe.elementBytes;
  shape.swizzleBytes = recipe.swizzleBytes;
  shape.rounds = recipe.rounds;
  shape.box.assign(recipe.box.begin(), recipe.box.end());
  shape.extents.clear();
  shape.strideBytes.clear();
  for (size_t axis = 0; axis < recipe.box.size(); ++axis) {
    shape.extents.push_back(read(recipe.extents[axis]));
    if (axis > 0)
      shape.strideBytes.push_back(read(recipe.strides[axis]) *
                                  recipe.elementBytes);
  }
}

/// Waits for a launch that spawns, and reads how it went.
static Outcome awaitTasks(GpuDriver &driver, GpuDriver::Stream stream,
                          uint64_t workspace, const std::string &name) {
  std::array<char, kReportBytes + 1> report = {};
  Outcome outcome = driver.synchronize(stream);
  if (!outcome.failed())
    outcome = driver.copyToHost(report.data(), workspace, kReportBytes);
  if (outcome.failed() || !report.front())
    return outcome;
  return fail(TILE_ERROR_DEVICE, "kernel '", name,
              "' stopped: ", report.data());
}

Outcome GpuModule::cooperate(const Launch &launch, const GpuLaunch &gpu,
                             Instance &instance,
                             std::vector<void *> &arguments) {
  GpuDriver &driver = instance.driver;
  const Instance::Function &function =
      instance.functions[launch.kernel][launch.variant];
  const std::string &name = getDescription().kernels[launch.kernel].name;
  bool hasBarrier = gpu.cooperation == Cooperation::GridBarrier;
  if (hasBarrier && launch.blocks > function.maxBlocks)
    return fail(TILE_ERROR_INVALID_ARGUMENT, "kernel '", name,
                "' has a grid barrier, so all its blocks must run at once: "
                "expected at most ",
                function.maxBlocks, " on this device, got ", launch.blocks,
                "; give each block more of the work");
  if (!hasBarrier && driver.isCapturing(launch.stream))
    return fail(TILE_ERROR_INVALID_ARGUMENT, "kernel '", name,
                "' spawns, so its launch is waited for, and a CUDA graph "
                "cannot capture it");

  uint64_t workspace = 0;
  Outcome outcome = driver.allocateWorkspace(
      gpu.workspaceBytes, gpu.zeroedBytes, launch.stream, workspace);
  if (outcome.failed()) {
    if (gpu.cooperation == Cooperation::Queue)
      outcome.message += "; a lower max_tasks needs less";
    return outcome;
  }
  arguments.push_back(&workspace);
  outcome = driver.launch(function.handle,
                          {.blocks = gpu.cooperation == Cooperation::Queue
                                         ? function.maxBlocks
                                         : launch.blocks,
                           .threads = gpu.threads,
                           .sharedBytes = gpu.sharedBytes,
                           .isCooperative = hasBarrier},
                          arguments, launch.stream);
  if (!outcome.failed() && !hasBarrier)
    outcome = awaitTasks(driver, launch.stream, workspace, name);
  driver.releaseWorkspace(workspace, launch.stream);
  return outcome;
}

Outcome GpuModule::start(const Launch &launch) {
  Instance *instance = nullptr;
  if (Outcome got = getInstance(instance); got.failed())
    return got;
  const Variant &variant =
      getDescription().kernels[launch.kernel].variants[launch.variant];
  const GpuLaunch &gpu = *variant.gpu;

  // Kept between launches, so that a launch allocates nothing.
  thread_local struct {
    TensorMapShape shape;
    std::vector<TensorMap> maps;
    std::vector<void *> arguments;
  } scratch;
  auto &[shape, maps, arguments] = scratch;

  // A narrow parameter is the low bytes of its slot, which come first.
  static_assert(std::endian::native == std::endian::little);
  arguments.clear();
  auto pass = [](std::span<const int64_t> values) {
    for (const int64_t &value : values)
      scratch.arguments.push_back(const_cast<int64_t *>(&value));
  };
  pass(launch.slots);
  const Instance::Function &function =
      instance->functions[launch.kernel][launch.variant];
  if (gpu.standalone)
    return instance->driver.launch(
        function.handle,
        {.blocks = launch.grid[0],
         .threads = gpu.threads,
         .startsEarly = gpu.startsEarly,
         .outerBlocks = {launch.grid[1], launch.grid[2]}},
        arguments, launch.stream);

  pass(launch.grid);
  maps.resize(gpu.tensorMaps.size());
  for (size_t i = 0; i < maps.size(); ++i) {
    follow(gpu.tensorMaps[i], launch.slots, shape);
    if (Outcome encoded = instance->driver.encodeTensorMap(shape, maps[i]);
        encoded.failed())
      return encoded;
    arguments.push_back(&maps[i]);
  }

  if (gpu.cooperation != Cooperation::None)
    return cooperate(launch, gpu, *instance, arguments);

  // In a single wave, pairs lose more in starting and ending than they save.
  bool inPairs = gpu.paired && launch.grid[0] % kPair == 0 &&
                 function.maxPairedBlocks > 0 &&
                 (gpu.wantsPairs || launch.blocks > function.maxBlocks);
  int64_t most = inPairs ? function.maxPairedBlocks : function.maxBlocks;
  return instance->driver.launch(
      function.handle,
      {std::min(launch.blocks, most), gpu.threads, gpu.sharedBytes,
       inPairs ? kPair : variant.clusterSize, gpu.startsEarly},
      arguments, launch.stream);
}

Outcome runtime::loadGpuModule(std::string_view image, DriverSource drivers,
                               std::unique_ptr<Module> &module) {
  std::string json;
  if (Outcome extracted = extractDescription(image, json); extracted.failed())
    return extracted;
  LaunchDescription description;
  if (Outcome read = readDescription(json, /*forCpu=*/false, description);
      read.failed())
    return read;
  auto loaded = std::make_unique<GpuModule>(std::move(description), image,
                                            std::move(drivers));
  Instance *instance = nullptr;
  if (Outcome got = loaded->getInstance(instance); got.failed())
    return got;
  module = std::move(loaded);
  return {};
}
