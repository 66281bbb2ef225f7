//===- ObjectLoader.h - Load a CPU object into this process -----*- C++ -*-===//

#ifndef TILE_TARGET_CPU_OBJECTLOADER_H
#define TILE_TARGET_CPU_OBJECTLOADER_H

#include "tile/Runtime/Module.h"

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
  /// The object must export `anySymbol`.
  static llvm::Expected<std::unique_ptr<ObjectLoader>>
  load(llvm::StringRef objectBytes,
       llvm::StringRef anySymbol = runtime::kDescriptionSymbol);

  ~ObjectLoader();

  /// The address of an exported symbol, or null.
  void *lookup(llvm::StringRef symbol);

private:
  explicit ObjectLoader(std::unique_ptr<llvm::orc::LLJIT> jit);

  std::unique_ptr<llvm::orc::LLJIT> jit;
};

/// Links an object in memory, as a module that owns its code.
runtime::Outcome loadObjectModule(llvm::StringRef objectBytes,
                                  std::unique_ptr<runtime::Module> &module);

} // namespace mlir::tile

#endif // TILE_TARGET_CPU_OBJECTLOADER_H
