//===- CApi.cpp - The runtime's C interface -------------------------------===//

#include "Support.h"
#include "tile-c/Runtime.h"
#include "tile/Runtime/Bundle.h"

#include <cstring>

using namespace mlir::tile::runtime;

struct TileKernel {
  Module *module;
  size_t index;
};

struct TileModule {
  std::unique_ptr<Module> loaded;
  std::string description;
  std::string target;
  std::vector<TileKernel> kernels;
};

static thread_local std::string lastError;

/// Runs `action` unless a required pointer is null, and records any failure. No
/// exception may reach a C caller.
template <typename Action>
static TileStatus call(const char *function, bool hasPointers, Action action) {
  Outcome outcome;
  try {
    outcome = hasPointers ? action()
                          : fail(TILE_ERROR_INVALID_ARGUMENT, function,
                                 " was given a null pointer");
  } catch (const std::bad_alloc &) {
    outcome = {TILE_ERROR_OUT_OF_MEMORY, "out of memory"};
  } catch (const std::exception &exception) {
    outcome = {TILE_ERROR_DEVICE, exception.what()};
  }
  if (outcome.failed())
    lastError = std::move(outcome.message);
  return outcome.status;
}

template <typename Loader>
static TileStatus load(const char *function, bool hasSource,
                       TileModule **result, Loader loader) {
  if (result)
    *result = nullptr;
  return call(function, hasSource && result, [&] {
    auto module = std::make_unique<TileModule>();
    if (Outcome loaded = loader(*module); loaded.failed())
      return loaded;
    const LaunchDescription &description = module->loaded->getDescription();
    module->description = toJson(description);
    if (module->target.empty())
      module->target = description.target;
    for (size_t index = 0; index < description.kernels.size(); ++index)
      module->kernels.push_back({module->loaded.get(), index});
    *result = module.release();
    return Outcome();
  });
}

const char *tileGetLastError() { return lastError.c_str(); }

TileStatus tileModuleLoadFile(const char *path, TileModule **module) {
  return load(__func__, path, module, [&](TileModule &made) {
    return loadModuleFile(path, made.loaded);
  });
}

TileStatus tileModuleLoadImage(const void *image, size_t size,
                               TileModule **module) {
  return load(__func__, image, module, [&](TileModule &made) {
    return loadGpuModule({static_cast<const char *>(image), size},
                         getCudaDriver, made.loaded);
  });
}

TileStatus tileModuleLoadSymbols(TileSymbolLookup lookup, void *userData,
                                 TileModule **module) {
  return load(__func__, lookup, module, [&](TileModule &made) {
    return loadCpuModule(
        [=](const char *name) { return lookup(name, userData); }, made.loaded);
  });
}

TileStatus tileModuleLoadBundle(const TileBundle *bundle, TileDevice device,
                                TileModule **module) {
  return load(__func__, bundle, module, [&](TileModule &made) {
    if (device != TILE_DEVICE_CPU && device != TILE_DEVICE_GPU)
      return fail(TILE_ERROR_INVALID_ARGUMENT, "expected a TileDevice, got ",
                  device);
    return loadBundle(*reinterpret_cast<const Bundle *>(bundle),
                      device == TILE_DEVICE_GPU ? getCudaDriver : nullptr,
                      made.loaded, made.target);
  });
}

const char *tileModuleGetTarget(const TileModule *module) {
  return module ? module->target.c_str() : nullptr;
}

void tileModuleUnload(TileModule *module) { delete module; }

const char *tileModuleGetDescription(const TileModule *module) {
  return module ? module->description.c_str() : nullptr;
}

TileStatus tileModuleGetKernel(TileModule *module, const char *name,
                               const TileKernel **kernel) {
  return call(__func__, module && kernel, [&] {
    size_t index = 0;
    Outcome found =
        findKernel(module->loaded->getDescription(), name ? name : "", index);
    *kernel = found.failed() ? nullptr : &module->kernels[index];
    return found;
  });
}

TileStatus tileLaunch(const TileKernel *kernel, const int64_t grid[3],
                      const int64_t *slots, size_t numSlots, void *stream) {
  return call(__func__, kernel && grid && (slots || !numSlots), [&] {
    return kernel->module->launch(kernel->index, {grid[0], grid[1], grid[2]},
                                  {slots, numSlots}, stream);
  });
}

TileStatus tileSynchronize(void *stream) {
  return call(__func__, /*hasPointers=*/true, [&] {
    GpuDriver *driver = nullptr;
    Outcome got = getCudaDriver(driver);
    return got.failed() ? got : driver->synchronize(stream);
  });
}

TileStatus tileGetGpuArchitecture(char *name, size_t size) {
  return call(__func__, name, [&] {
    GpuDriver *driver = nullptr;
    std::string architecture;
    Outcome got = getCudaDriver(driver);
    if (!got.failed())
      got = driver->getArchitecture(architecture);
    if (got.failed())
      return got;
    if (architecture.size() >= size)
      return fail(TILE_ERROR_INVALID_ARGUMENT, "expected room for ",
                  architecture.size() + 1, " characters, got ", size);
    std::memcpy(name, architecture.c_str(), architecture.size() + 1);
    return got;
  });
}
