//===- Bundle.cpp - Choosing the code that a machine can run --------------===//

#include "tile/Runtime/Bundle.h"
#include "Support.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Runtime/Threads.h"

#include <algorithm>
#include <mutex>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

static Outcome bindImports(const Bundle::Symbol *imports) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  // Code that was bound before may be running.
  if (!imports->name || *static_cast<void **>(imports->address))
    return {};
  std::vector<NamedFunction> functions = chooseThreadFunctions();
  std::vector<std::pair<void **, void *>> bindings;
  for (; imports->name; ++imports) {
    auto found = std::ranges::find(functions, std::string_view(imports->name),
                                   &NamedFunction::name);
    if (found == functions.end())
      return fail(TILE_ERROR_INVALID_ARTIFACT, "the bundle calls '",
                  imports->name, "', which this runtime lacks");
    bindings.emplace_back(static_cast<void **>(imports->address),
                          found->address);
  }
  for (auto [variable, function] : bindings)
    *variable = function;
  return {};
}

/// An entry point checks the processor first, and runs nothing for an empty
/// grid.
static bool runsHere(const Kernel &kernel, const SymbolLookup &lookup) {
  std::vector<int64_t> slots;
  for (const Parameter &parameter : kernel.parameters)
    slots.resize(slots.size() + parameter.getNumSlots());
  return std::ranges::none_of(kernel.variants, [&](const Variant &variant) {
    auto entry = reinterpret_cast<CpuFunction>(lookup(variant.symbol.c_str()));
    return entry(slots.data(), Grid{}.data()) == TILE_ERROR_UNSUPPORTED_MACHINE;
  });
}

static Outcome loadCpuImage(const Bundle::Image &image,
                            std::unique_ptr<Module> &module) {
  SymbolLookup lookup = [exports = image.exports](std::string_view name) {
    const Bundle::Symbol *symbol = exports;
    while (symbol->name && symbol->name != name)
      ++symbol;
    return symbol->address;
  };
  if (Outcome bound = bindImports(image.imports); bound.failed())
    return bound;
  if (Outcome loaded = loadCpuModule(lookup, module); loaded.failed())
    return loaded;
  for (const Kernel &kernel : module->getDescription().kernels)
    if (!runsHere(kernel, lookup))
      return {TILE_ERROR_UNSUPPORTED_MACHINE, {}};
  return {};
}

Outcome runtime::loadBundle(const Bundle &bundle, const DriverSource &drivers,
                            std::unique_ptr<Module> &module,
                            std::string &target) {
  if (bundle.magic != Bundle::kMagic)
    return fail(TILE_ERROR_INVALID_ARTIFACT, "not a bundle of tile kernels");
  if (bundle.version != Bundle::kVersion)
    return fail(TILE_ERROR_INVALID_ARTIFACT, "the bundle has format version ",
                bundle.version, ", but this runtime reads version ",
                Bundle::kVersion);
  std::string device;
  if (drivers) {
    GpuDriver *driver = nullptr;
    if (Outcome got = drivers(driver); got.failed())
      return got;
    if (Outcome got = driver->getArchitecture(device); got.failed())
      return got;
  }

  // Code for an older GPU may yet want more shared memory than this one has.
  Outcome refusal;
  std::string targets;
  for (const Bundle::Image &image :
       std::span(bundle.images, bundle.numImages)) {
    targets += concat(targets.empty() ? "" : ", ", image.target);
    if (drivers ? !image.ptx || !runsOn(image.target, device) : !image.exports)
      continue;
    Outcome loaded = drivers ? loadGpuModule(image.ptx, drivers, module)
                             : loadCpuImage(image, module);
    if (!loaded.failed()) {
      target = image.target;
      return {};
    }
    module.reset();
    if (!refusal.failed() && !loaded.message.empty())
      refusal = std::move(loaded);
  }
  if (refusal.failed())
    return refusal;
  return fail(TILE_ERROR_UNSUPPORTED_MACHINE, "expected code for this ",
              drivers ? concat(device, " GPU") : "CPU", ", got a bundle for ",
              targets);
}
