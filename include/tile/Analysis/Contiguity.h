//===- Contiguity.h - Runs of neighbouring or equal elements ----*- C++ -*-===//

#ifndef TILE_ANALYSIS_CONTIGUITY_H
#define TILE_ANALYSIS_CONTIGUITY_H

#include "tile/Analysis/ScalarFacts.h"

namespace mlir::tile {

/// How many neighbours along `axis` of a tile of `pointers` can move together:
/// the greatest power of two, up to `limit`, such that each aligned run of that
/// many points at one aligned vector, and agrees on `mask`, which may be null.
int64_t findVectorWidth(Value pointers, Value mask, int64_t axis, int64_t limit,
                        ScalarAnalysis &scalars);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_CONTIGUITY_H
