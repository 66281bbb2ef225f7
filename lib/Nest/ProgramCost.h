//===- ProgramCost.h - Sharing rows among children --------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_PROGRAMCOST_H
#define TILE_LIB_NEST_PROGRAMCOST_H

#include "Evaluator.h"
#include "tile/Nest/Program.h"

namespace mlir::tile::nest {

/// What `nest.site` gives.
int64_t answer(Query query, const machine::Site &site, int64_t position,
               int64_t peers);

/// The rows of each part. They are even if the weights are not known.
Extents splitByWeights(const Item &weights, Type type, int64_t rows,
                       int64_t children);

/// The weights that the model has chosen, by all that they depend on.
using KnownWeights = std::map<Extents, std::vector<double>>;

/// The cuts that a site has first made, by the rows that it cut.
using Cuts = std::map<int64_t, Extents>;

/// Gives sizes to those of the operands of `pardo` that have none.
void chooseCuts(const Program &program, PardoOp pardo, const Items &operands,
                const Values &values, const machine::Site &site,
                KnownWeights &known, Cuts &cuts);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_PROGRAMCOST_H
