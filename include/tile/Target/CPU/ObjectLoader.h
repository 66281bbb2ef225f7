//===- ObjectLoader.h - Load a CPU object into this process -----*- C++ -*-===//

#ifndef TILE_TARGET_CPU_OBJECTLOADER_H
#define TILE_TARGET_CPU_OBJECTLOADER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::tile {

/// An object from the CPU back end, linked in memory. Its symbols live as long
/// as the loader does.
class ObjectLoader {
public:
  enum class Threads {
    /// libomp if the machine has it, and otherwise `Builtin`.
    PreferOpenMP,
    /// The loader's own stand-in for libomp, on `std::thread`.
    Builtin,
  };

  static llvm::Expected<std::unique_ptr<ObjectLoader>>
  load(llvm::StringRef objectBytes, Threads threads = Threads::PreferOpenMP);

  ~ObjectLoader();

  /// The address of an exported symbol, or null.
  void *lookup(llvm::StringRef symbol);

private:
  explicit ObjectLoader(std::unique_ptr<llvm::orc::LLJIT> jit);

  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::tile

#endif // TILE_TARGET_CPU_OBJECTLOADER_H
