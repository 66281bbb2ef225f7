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
    if (Outcome loaded = driver.loadModule(image, module); loaded.failed())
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
    if (outcome.failed() || !gpu.persistent)
      return outcome;
    outcome = driver.countResidentBlocks(
        function.handle, {1, gpu.threads, gpu.sharedBytes}, function.maxBlocks);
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

Outcome GpuModule::start(const Launch &launch) {
  Instance *instance = nullptr;
  if (Outcome got = getInstance(instance); got.failed())
    return got;
  const GpuLaunch &gpu =
      *getDescription().kernels[launch.kernel].variants[launch.variant].gpu;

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

  // In a single wave, pairs lose more in starting and ending than they save.
  bool inPairs = gpu.paired && launch.grid[0] % kPair == 0 &&
                 function.maxPairedBlocks > 0 &&
                 (gpu.wantsPairs || launch.blocks > function.maxBlocks);
  int64_t most = inPairs ? function.maxPairedBlocks : function.maxBlocks;
  return instance->driver.launch(function.handle,
                                 {std::min(launch.blocks, most), gpu.threads,
                                  gpu.sharedBytes, inPairs ? kPair : 1,
                                  gpu.startsEarly},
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
