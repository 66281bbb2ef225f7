//===- Architecture.cpp - The GPUs that we compile for --------------------===//

#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace mlir::tile::tilegpu;

static constexpr Architecture kArchitectures[] = {
    {"sm_75", 64 << 10, false, false}, {"sm_80", 163 << 10, true, false},
    {"sm_86", 99 << 10, true, false},  {"sm_89", 99 << 10, true, false},
    {"sm_90a", 227 << 10, true, true},
};

FailureOr<Architecture> Architecture::lookup(StringRef name, Location loc) {
  for (const Architecture &architecture : kArchitectures)
    if (architecture.name == name)
      return architecture;
  InFlightDiagnostic error = emitError(loc, "unknown target '")
                             << name << "'; the targets are cpu";
  for (const Architecture &architecture : kArchitectures)
    error << ", " << architecture.name;
  return error;
}
