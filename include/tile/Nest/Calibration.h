//===- Calibration.h - Measuring a machine ----------------------*- C++ -*-===//

#ifndef TILE_NEST_CALIBRATION_H
#define TILE_NEST_CALIBRATION_H

#include "tile/Machine/Model.h"

namespace mlir::tile::nest {

/// Times small kernels on this rank's share of `root`, and sets its figures so
/// that the cost model gives those times. Every rank must call it.
machine::Node
calibrate(machine::Node root,
          llvm::function_ref<void(llvm::StringRef)> progress = nullptr);

} // namespace mlir::tile::nest

#endif // TILE_NEST_CALIBRATION_H
