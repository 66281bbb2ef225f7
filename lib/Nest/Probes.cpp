//===- Probes.cpp - Kernels that each strain one resource -----------------===//

#include "Probes.h"
#include "tile/Frontend/Operations.h"

#include "llvm/ADT/STLFunctionalExtras.h"

using namespace mlir::tile;
using namespace mlir::tile::frontend;

namespace {
struct ProbeBuilder {
  /// Returns what the last trip gives.
  Tile
  repeat(const Operand &times, const Tile &initial,
         llvm::function_ref<Tile(const Tile &trip, const Tile &carried)> body) {
    Variables begun = b.beginFor(int64_t(0), times, int64_t(1), {initial});
    return std::get<Tile>(
        b.endFor({body(std::get<Tile>(begun[0]), std::get<Tile>(begun[1]))},
                 std::nullopt)[0]);
  }

  Array addArray(const char *name, DType dtype, size_t rank) {
    return b.addArray(name, dtype, Shape(rank, Array::kDynamic), DType::Int32);
  }

  Tile multiplyAdd(const Operand &x, const Operand &y, const Operand &z) {
    return binary(b, Binary::Add, binary(b, Binary::Mul, x, y), z);
  }

  KernelBuilder b{"probe", {"probe", 1, 1}};
};

struct VectorProbeBuilder : ProbeBuilder {
  Array x = addArray("x", DType::Float32, 1),
        y = addArray("y", DType::Float32, 1);
  Tile trips = b.addScalar("trips", DType::Int32), block = blockId(b, 0);
};
} // namespace

std::string nest::makeIdleProbe() { return VectorProbeBuilder().b.finish(); }

std::string nest::makeBarrierProbe() {
  VectorProbeBuilder p;
  p.repeat(p.trips, p.block, [&](const Tile &, const Tile &carried) {
    gridBarrier(p.b);
    return carried;
  });
  return p.b.finish();
}

std::string nest::makeScalarProbe() {
  VectorProbeBuilder p;
  Tile mixed =
      p.repeat(p.trips, p.block, [&](const Tile &trip, const Tile &seed) {
        return binary(p.b, Binary::Xor, p.multiplyAdd(trip, trip, p.block),
                      binary(p.b, Binary::Add, seed, trip));
      });
  store(p.b, {p.y, {p.block}}, astype(p.b, mixed, DType::Float32));
  return p.b.finish();
}

std::string nest::makeArithmeticProbe(int64_t elements, bool isSpecial) {
  VectorProbeBuilder p;
  Tile result =
      p.repeat(p.trips, load(p.b, {p.x, {p.block}}, {elements}, 0.0),
               [&](const Tile &, Tile tile) {
                 for (int step = 0; step < (isSpecial ? 2 : 8); ++step)
                   tile = isSpecial ? unary(p.b, Unary::Exp,
                                            unary(p.b, Unary::Negative, tile))
                                    : p.multiplyAdd(tile, 0.75, 0.5);
                 return tile;
               });
  store(p.b, {p.y, {p.block}}, result);
  return p.b.finish();
}

std::string nest::makeTransposeProbe(int64_t side, bool inMemory) {
  VectorProbeBuilder p;
  auto read = [&] {
    return reshape(p.b, load(p.b, {p.x, {p.block}}, {side * side}, 0.0),
                   {side, side});
  };
  auto write = [&](const Array &to, const Tile &tile) {
    store(p.b, {to, {p.block}}, reshape(p.b, tile, {side * side}));
  };
  write(p.y, p.repeat(p.trips, read(), [&](const Tile &, const Tile &tile) {
    if (!inMemory)
      return p.multiplyAdd(swapAxes(p.b, tile, 0, 1), 0.5, tile);
    write(p.x, swapAxes(p.b, read(), 0, 1));
    return tile;
  }));
  return p.b.finish();
}

std::string nest::makeStreamProbe(int64_t elements, bool writes) {
  VectorProbeBuilder p;
  Tile total = p.repeat(p.trips, full(p.b, {elements}, 0.0, DType::Float32),
                        [&](const Tile &trip, const Tile &sum) {
                          Tile index = p.multiplyAdd(p.block, p.trips, trip);
                          Tile tile =
                              load(p.b, {p.x, {index}}, {elements}, 0.0);
                          if (!writes)
                            return binary(p.b, Binary::Add, sum, tile);
                          store(p.b, {p.y, {index}}, tile);
                          return sum;
                        });
  if (!writes)
    store(p.b, {p.y, {p.block}},
          reduce(p.b, Binary::Add, total, std::nullopt, /*keepDims=*/false));
  return p.b.finish();
}

std::string nest::makeProductProbe(DType operands, DType sum,
                                   const std::array<int64_t, 3> &tile) {
  ProbeBuilder p;
  DType stored = operands == DType::TFloat32 ? DType::Float32 : operands;
  Array a = p.addArray("a", stored, 2), b = p.addArray("b", stored, 2),
        c = p.addArray("c", sum, 2);
  Tile row = blockId(p.b, 0), column = blockId(p.b, 1);
  Tile total = p.repeat(
      countTiles(p.b, a, 1, {tile[0], tile[2]}, {}),
      full(p.b, {tile[0], tile[1]}, int64_t(0), sum),
      [&](const Tile &step, const Tile &soFar) {
        Tile left = load(p.b, {a, {row, step}}, {tile[0], tile[2]}, int64_t(0));
        Tile right =
            load(p.b, {b, {step, column}}, {tile[2], tile[1]}, int64_t(0));
        return mma(p.b, astype(p.b, left, operands),
                   astype(p.b, right, operands), soFar);
      });
  store(p.b, {c, {row, column}}, total);
  return p.b.finish();
}
