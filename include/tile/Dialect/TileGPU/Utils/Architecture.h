//===- Architecture.h - The GPUs that we compile for ------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_UTILS_ARCHITECTURE_H
#define TILE_DIALECT_TILEGPU_UTILS_ARCHITECTURE_H

#include "mlir/IR/Location.h"

namespace mlir::tile::tilegpu {

struct Architecture {
  StringRef name;
  /// The most shared memory that one CUDA block may have.
  int64_t sharedBytes;
  /// cp.async, mbarriers, and mma of bf16 and of 32 bytes of K.
  bool hasAmpereInstructions;
  /// TMA, wgmma, stmatrix and setmaxnreg.
  bool hasHopperInstructions;

  /// Reports an unknown name at `loc`.
  static FailureOr<Architecture> lookup(StringRef name, Location loc);
  /// As much of it as `kernel` can use.
  static FailureOr<Architecture> lookup(StringRef name, Operation *kernel);
};

/// Whether `op` is a function of tiles, such as `exp`, whose instructions start
/// too seldom to keep a warp busy.
bool isSlowFunction(Operation *op);

/// Whether a block of `kernel` may spin until another has done something.
bool mayWaitForOthers(Operation *kernel);

/// Whether `op` is, or is in, a kernel with `tilegpu.standalone`.
bool isStandalone(Operation *op);

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_UTILS_ARCHITECTURE_H
