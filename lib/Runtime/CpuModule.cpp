//===- CpuModule.cpp - Loading and calling CPU code -----------------------===//

#include "Support.h"
#include "tile/Runtime/Assertions.h"

#include <atomic>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

namespace {
class CpuModule : public Module {
public:
  CpuModule(LaunchDescription description, SymbolLookup lookup)
      : Module(std::move(description)), lookup(std::move(lookup)) {}

  Outcome findFunctions() {
    for (const Kernel &kernel : getDescription().kernels) {
      std::vector<CpuFunction> &variants = functions.emplace_back();
      for (const Variant &variant : kernel.variants) {
        void *address = lookup(variant.symbol.c_str());
        if (!address)
          return fail(TILE_ERROR_INVALID_ARTIFACT, "found no symbol '",
                      variant.symbol, "' for kernel '", kernel.name, "'");
        variants.push_back(reinterpret_cast<CpuFunction>(address));
      }
    }
    return {};
  }

private:
  Outcome start(const Launch &launch) override {
    int32_t status = functions[launch.kernel][launch.variant](
        launch.slots.data(), launch.grid.data());
    auto failWith = [&](TileStatus known, std::string_view reason) {
      return fail(known, "kernel '",
                  getDescription().kernels[launch.kernel].name, "' ", reason);
    };
    switch (status) {
    case TILE_SUCCESS:
      return {};
    case TILE_ERROR_INVALID_ARGUMENT:
      return failWith(TILE_ERROR_INVALID_ARGUMENT, "rejected its arguments");
    case TILE_ERROR_UNSUPPORTED_MACHINE:
      return failWith(TILE_ERROR_UNSUPPORTED_MACHINE,
                      "needs processor features that this machine lacks");
    case TILE_ERROR_OUT_OF_MEMORY:
      return failWith(TILE_ERROR_OUT_OF_MEMORY,
                      "could not allocate its scratch memory");
    default:
      if (auto *report = static_cast<const char **>(
              lookup(std::string(kFailedAssertionSymbol).c_str()));
          report && status == TILE_ERROR_DEVICE)
        return failWith(TILE_ERROR_DEVICE,
                        concat("stopped: ", std::atomic_ref(*report).load()));
      return failWith(TILE_ERROR_DEVICE, concat("returned status ", status));
    }
  }

  SymbolLookup lookup;
  /// By kernel, then by variant.
  std::vector<std::vector<CpuFunction>> functions;
};
} // namespace

Outcome runtime::loadCpuModule(SymbolLookup lookup,
                               std::unique_ptr<Module> &module) {
  const void *json = lookup(std::string(kDescriptionSymbol).c_str());
  if (!json)
    return fail(TILE_ERROR_INVALID_ARTIFACT,
                "not an artifact of tile-translate: found no symbol '",
                kDescriptionSymbol, "'");
  LaunchDescription description;
  if (Outcome read = readDescription(static_cast<const char *>(json),
                                     /*forCpu=*/true, description);
      read.failed())
    return read;
  auto loaded =
      std::make_unique<CpuModule>(std::move(description), std::move(lookup));
  if (Outcome found = loaded->findFunctions(); found.failed())
    return found;
  module = std::move(loaded);
  return {};
}

/// OpenMP's threads outlive a launch, so their code must outlive `library`.
static void pinOpenMp(void *library) {
  Dl_info info = {};
  if (void *function = dlsym(library, "omp_get_max_threads"))
    if (dladdr(function, &info))
      dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
}

static Outcome loadSharedLibrary(const std::string &path,
                                 std::unique_ptr<Module> &module) {
  // A bare name would be searched for among the system's libraries.
  void *handle =
      dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return fail(TILE_ERROR_INVALID_ARTIFACT, dlerror());
  pinOpenMp(handle);
  return loadCpuModule(
      [library = std::shared_ptr<void>(handle, dlclose)](const char *name) {
        return dlsym(library.get(), name);
      },
      module);
}

static Outcome loadByKind(const std::string &path,
                          std::unique_ptr<Module> &module) {
  std::error_code error;
  uintmax_t size = std::filesystem::file_size(path, error);
  std::string image(error ? 0 : size, '\0');
  if (!error && !std::ifstream(path, std::ios::binary).read(image.data(), size))
    error.assign(errno, std::generic_category());
  if (error)
    return fail(TILE_ERROR_INVALID_ARTIFACT, error.message());

  ArtifactKind kind = identifyArtifact(image);
  if (kind == ArtifactKind::Object)
    return fail(TILE_ERROR_INVALID_ARTIFACT,
                "an object file must be linked into a shared library first");
  if (kind != ArtifactKind::SharedLibrary)
    return loadGpuModule(image, getCudaDriver, module);
  if (Outcome whole = checkElfIsWhole(image); whole.failed())
    return whole;
  return loadSharedLibrary(path, module);
}

Outcome runtime::loadModuleFile(const std::string &path,
                                std::unique_ptr<Module> &module) {
  Outcome loaded = loadByKind(path, module);
  if (loaded.failed())
    loaded.message = concat("cannot load '", path, "': ", loaded.message);
  return loaded;
}
