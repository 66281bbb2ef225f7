//===- Supersteps.h - The operations of a program ---------------*- C++ -*-===//
//
// The `nest` dialect says what these mean. Parts are an `Array` that can only
// be carried, gathered or given to a pardo. The arrays that they make are
// indexed by int64.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_SUPERSTEPS_H
#define TILE_FRONTEND_SUPERSTEPS_H

#include "tile/Frontend/Operations.h"

namespace mlir::tile::frontend {

enum class SiteQuery : uint8_t { Position, Peers, Children, Workers, OnGpu };
enum class Combination : uint8_t { Concat, Sum, Min, Max };

/// An int64.
Tile askSite(KernelBuilder &b, SiteQuery query);

Array makeEmpty(KernelBuilder &b, const Operands &extents, DType dtype,
                bool isZeroed);
void copyArray(KernelBuilder &b, const Array &source, const Array &target);
void launch(KernelBuilder &b, const std::string &kernelName,
            const Operands &grid, const Variables &arguments);

/// `weights` is an array or a tile.
Array scatterRows(KernelBuilder &b, const Array &source,
                  const std::optional<Variable> &weights);
/// Returns the child's own arrays.
std::vector<Array> beginPardo(KernelBuilder &b,
                              const std::vector<Array> &parts);
std::vector<Array> endPardo(KernelBuilder &b,
                            const std::vector<Array> &yielded);
Array gatherRows(KernelBuilder &b, const Array &parts,
                 const std::optional<Array> &target);

/// Returns the rows that came, and how many from each peer.
std::vector<Array> exchangeRows(KernelBuilder &b, const Array &source,
                                const Variable &counts);
Array aggregate(KernelBuilder &b, Combination kind, const Array &source);

} // namespace mlir::tile::frontend

#endif // TILE_FRONTEND_SUPERSTEPS_H
