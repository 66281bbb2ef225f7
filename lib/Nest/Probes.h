//===- Probes.h - Kernels that each strain one resource ---------*- C++ -*-===//

#ifndef TILE_LIB_NEST_PROBES_H
#define TILE_LIB_NEST_PROBES_H

#include "tile/Frontend/Types.h"

#include <array>

namespace mlir::tile::nest {

// Each gives the text of a kernel, whose parameters are shown.

/// (x, y, trips): does nothing.
std::string makeIdleProbe();
/// (x, y, trips): comes to a grid barrier on each trip.
std::string makeBarrierProbe();
/// (x, y, trips): computes with scalars alone.
std::string makeScalarProbe();
/// (x, y, trips): multiplies and adds, or takes exponentials, in a tile of
/// `elements`.
std::string makeArithmeticProbe(int64_t elements, bool isSpecial);
/// (x, y, trips): transposes a square tile, in `x` or as a value.
std::string makeTransposeProbe(int64_t side, bool inMemory);
/// (x, y, trips): each block reads so many tiles of `x`, and perhaps writes
/// them to `y`.
std::string makeStreamProbe(int64_t elements, bool writes);
/// (a, b, c): a product by tiles of (rows, columns, depth).
std::string makeProductProbe(frontend::DType operands, frontend::DType sum,
                             const std::array<int64_t, 3> &tile);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_PROBES_H
