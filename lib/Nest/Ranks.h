//===- Ranks.h - Peers that MPI joins ---------------------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_RANKS_H
#define TILE_LIB_NEST_RANKS_H

#include "Peers.h"
#include "tile/Nest/Program.h"

namespace mlir::tile::nest {

/// The ranks that `mpirun` started, or else this process alone, with no MPI.
Peers &getRanks();

/// While it lives, this thread alone may meet the other ranks, and waits as
/// `options` say.
class RanksScope {
public:
  explicit RanksScope(const RunOptions &options);
  ~RanksScope();

private:
  std::unique_lock<std::mutex> lock;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_RANKS_H
