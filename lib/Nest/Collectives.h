//===- Collectives.h - Moving arrays among peers ----------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_COLLECTIVES_H
#define TILE_LIB_NEST_COLLECTIVES_H

#include "Peers.h"
#include "tile/Dialect/Nest/IR/Nest.h"

namespace mlir::tile::nest {

/// What came, and how many rows from each peer.
struct Received {
  View rows;
  Extents counts;
};

/// Sends a piece of `source` to each peer, at a meeting that `action` names.
/// What comes goes to `into` if that is dense and fits, or else to a new array
/// on the host.
Received exchange(Peers &peers, StringRef action, const View &source,
                  ArrayRef<Peers::Piece> pieces, const View *into = nullptr);

/// Pieces of these sizes, one after another.
SmallVector<Peers::Piece> layOut(ArrayRef<int64_t> sizes);

/// The result is on the host.
View aggregate(Peers &peers, Aggregation kind, const View &source);

/// Gives each peer the numbers of every peer.
std::vector<std::vector<int64_t>> share(Peers &peers, StringRef action,
                                        ArrayRef<int64_t> numbers);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_COLLECTIVES_H
