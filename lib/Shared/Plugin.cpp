//===- Plugin.cpp - The shared library as a plugin of mlir-opt ------------===//

#include "tile/Compiler/Registration.h"
#include "tile/Version.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

using namespace mlir;

/// The library may be loaded as both kinds of plugin, and MLIR takes a pipeline
/// only once.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, tile::registerPasses);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tilec", TILE_VERSION,
          [](DialectRegistry *registry) {
            tile::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tilec", TILE_VERSION, registerPassesOnce};
}
