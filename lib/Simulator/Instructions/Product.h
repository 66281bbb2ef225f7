//===- Product.h - What mma and wgmma share ---------------------*- C++ -*-===//
//
//
// All the fragments follow one pattern. Lane 4g + t holds part of row g of A,
// column g of B, and row g of the accumulator; with 16 rows, every other
// register of A, and every other pair of accumulators, is for row g + 8. Along
// K, the four lanes t take one register's worth of elements each, in turn.
// Along N, they take two accumulators each.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_PRODUCT_H
#define TILE_SIMULATOR_PRODUCT_H

#include "Execution.h"

#include <algorithm>
#include <cstdio>

namespace mlir::tile::simulator {

constexpr unsigned mostRows = 16, mostDepth = 32, mostColumns = 256;

/// One warp's D = A * B + C. `Number` is float for all but f64: it holds every
/// narrower element exactly, and every sum of 32 products of bytes.
template <typename Number>
struct Operands {
  Number a[mostRows][mostDepth];
  Number b[mostDepth][mostColumns];
};

struct Product {
  unsigned m = 0, n = 0, k = 0;
  const Type *typeA = nullptr, *typeB = nullptr, *typeD = nullptr;
  bool saturates = false;
  std::vector<Row> a, c, d;

  void takeShape(Decoder &decoder) {
    std::string shape(decoder.takeStartingWith("m"));
    char extra = 0;
    if (std::sscanf(shape.c_str(), "m%3un%3uk%3u%c", &m, &n, &k, &extra) != 3)
      decoder.fail("expected a shape");
  }

  static unsigned countPerRegister(const Type &type) {
    return std::max(32 / type.bits, 1u);
  }

  /// How many registers of each lane hold a matrix of `elements`.
  static unsigned countRegisters(unsigned elements, const Type &type) {
    return elements / warpSize / countPerRegister(type);
  }

  static Type getRegisterType(const Type &type) {
    return type.bits >= 32 ? type : *findType("b32");
  }

  template <typename Number>
  void readA(Warp &warp, Operands<Number> &operands) const;
  /// `accumulating` are the lanes that add C.
  template <typename Number>
  void multiply(Warp &warp, const Operands<Number> &operands,
                LaneMask accumulating) const;
};

inline double decodeElement(uint64_t bits, const Type &type) {
  return type.isFloat() ? decodeFloat(bits, type)
                        : double(int64_t(type.extend(bits)));
}

/// Calls `visit(group, k, value)` for each element of A or B in a register.
template <typename Visit>
void forEachElement(const uint64_t *values, const Type &type, unsigned step,
                    Visit visit) {
  unsigned count = Product::countPerRegister(type);
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (unsigned i = 0; i < count; ++i)
      visit(lane / 4, (step * 4 + lane % 4) * count + i,
            decodeElement(values[lane] >> i * type.bits, type));
}

template <typename Number>
void Product::readA(Warp &warp, Operands<Number> &operands) const {
  unsigned halves = m / 8;
  for (unsigned r = 0; r < a.size(); ++r)
    forEachElement(warp[a[r]], *typeA, r / halves,
                   [&](unsigned group, unsigned depth, double value) {
                     operands.a[r % halves * 8 + group][depth] = value;
                   });
}

template <typename Number>
void Product::multiply(Warp &warp, const Operands<Number> &operands,
                       LaneMask accumulating) const {
  // Eight columns at a time, which the host keeps in vector registers.
  Number sums[mostRows][mostColumns];
  for (unsigned column = 0; column < n; column += 8) {
    for (unsigned row = 0; row < m; ++row) {
      Number sum[8] = {};
      for (unsigned depth = 0; depth < k; ++depth)
        for (unsigned i = 0; i < 8; ++i)
          sum[i] += operands.a[row][depth] * operands.b[depth][column + i];
      std::copy_n(sum, 8, &sums[row][column]);
    }
  }

  unsigned halves = m / 8, perRegister = countPerRegister(*typeD);
  auto getSum = [&](unsigned lane, unsigned index) {
    unsigned pair = index / 2;
    return sums[pair % halves * 8 + lane / 4]
               [pair / halves * 8 + lane % 4 * 2 + index % 2];
  };
  // All of C is read first, since D may reuse its registers in any order.
  uint64_t results[mostRows * mostColumns / warpSize][warpSize];
  for (unsigned r = 0; r < d.size(); ++r) {
    const uint64_t *old = warp[c[r]];
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      uint64_t addend = accumulating & laneBit(lane) ? old[lane] : 0;
      uint64_t &result = results[r][lane] = 0;
      if (typeD->isF32()) {
        result = fromF32(toF32(addend) + getSum(lane, r));
      } else if (!typeD->isFloat()) {
        int64_t total = int32_t(addend) + int64_t(getSum(lane, r));
        result = saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX)
                           : total;
      } else {
        for (unsigned i = 0, shift = 0; i < perRegister; ++i, shift += 16)
          result |= encodeFloat(decodeFloat(addend >> shift, *typeD) +
                                    getSum(lane, r * perRegister + i),
                                *typeD)
                    << shift;
      }
    }
  }
  for (unsigned r = 0; r < d.size(); ++r)
    std::copy_n(results[r], warpSize, warp[d[r]]);
}

/// Takes the types of D, A and B, which must go together.
inline void takeProductTypes(Decoder &d, Product &product) {
  const Type &typeD = d.takeType("f32 f16 f64 s32");
  const Type &typeA = d.takeType(typeD.isF32()   ? "f16 bf16 tf32 e4m3 e5m2"
                                 : typeD.isF16() ? "f16 e4m3 e5m2"
                                 : typeD.isF64() ? "f64"
                                                 : "s8 u8");
  product.typeB = &d.takeType(typeA.bits > 8    ? typeA.name
                              : typeA.isFloat() ? "e4m3 e5m2"
                                                : "s8 u8");
  product.typeA = &typeA;
  product.typeD = &typeD;
  product.saturates = !typeD.isFloat() && d.take("satfinite");
}

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_PRODUCT_H
