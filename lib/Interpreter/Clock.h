//===- Clock.h - What a block knows to have happened ------------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_CLOCK_H
#define TILE_LIB_INTERPRETER_CLOCK_H

#include "llvm/ADT/SmallVector.h"

namespace mlir::tile::interpreter {

/// For each block, by the order in which they start, the last of its epochs
/// that is known to have ended. Neighbours mostly agree, so they are kept in
/// runs.
class Clock {
public:
  static constexpr uint32_t kAllEpochs = UINT32_MAX;

  /// Zero if none is.
  uint32_t getEpoch(uint32_t block) const;
  void learn(uint32_t block, uint32_t epoch);
  void join(const Clock &other);

private:
  /// From this block until the next run's.
  struct Run {
    uint32_t first, epoch;
  };

  llvm::SmallVector<Run, 4> runs = {{0, 0}};
};

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_CLOCK_H
