//===- Matrix.cpp - One warp's matrix instructions ------------------------===//

#include "Product.h"

#include <cstring>

namespace mlir::tile::simulator {

//===----------------------------------------------------------------------===//
// ldmatrix, stmatrix and movmatrix
//===----------------------------------------------------------------------===//

namespace {
/// An 8x8 matrix of 16-bit elements, spread over one register of each lane.
struct Matrix8x8 {
  std::array<std::array<uint16_t, 8>, 8> rows;

  uint16_t &at(unsigned lane, unsigned half, bool transposed) {
    unsigned row = lane / 4, column = lane % 4 * 2 + half;
    return transposed ? rows[column][row] : rows[row][column];
  }
  void gather(const uint64_t *values, bool transposed) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      for (unsigned half : {0, 1})
        at(lane, half, transposed) = values[lane] >> 16 * half;
  }
  void scatter(uint64_t *values, bool transposed) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      values[lane] = at(lane, 0, transposed) | uint32_t(at(lane, 1, transposed))
                                                   << 16;
  }
};
} // namespace

/// The warp makes the access as one, so it is ordered with every lane's others.
static Action decodeMatrixAccess(Decoder &d) {
  bool isStore = d.getName() == "stmatrix", transposed = d.take("trans");
  d.require(90, isStore);
  d.takeSyncAligned();
  d.expect("m8n8");
  d.takeType("b16");
  unsigned count = d.expectOneOf("x1 x2 x4").back() - '0';
  Space space = d.takeSpace("shared");
  std::vector<Row> registers;
  if (!isStore)
    registers = d.takeResults(count, 32);
  Address address = d.takeAddress(space);
  if (isStore)
    registers = d.takeSources(count, *findType("b32"));

  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    std::array<Matrix8x8, 4> matrices;
    for (unsigned i = 0; isStore && i < count; ++i)
      matrices[i].gather(warp[registers[i]], transposed);
    warp.clocks.synchronize();
    for (unsigned lane = 0; lane < 8 * count; ++lane) {
      auto &row = matrices[lane / 8].rows[lane % 8];
      Place place = locate(warp, address, sizeof(row), sizeof(row), lane);
      Access access = warp.makeAccess(lane);
      if (!place ||
          !(isStore ? warp.write(place, sizeof(row), access, lane, row.data())
                    : warp.track(place, sizeof(row), access, lane)))
        return;
      std::memcpy(row.data(), place.data, sizeof(row));
    }
    warp.clocks.synchronize();
    for (unsigned i = 0; !isStore && i < count; ++i)
      matrices[i].scatter(warp[registers[i]], transposed);
  };
}

static Action decodeMatrixTranspose(Decoder &d) {
  d.takeSyncAligned();
  d.expect("m8n8");
  d.expect("trans");
  d.takeType("b16");
  Row result = d.takeResult(32), source = d.takeSource();
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    Matrix8x8 matrix;
    matrix.gather(warp[source], /*transposed=*/false);
    matrix.scatter(warp[result], /*transposed=*/true);
  };
}

//===----------------------------------------------------------------------===//
// mma
//===----------------------------------------------------------------------===//

/// The first target to have this product, or 0 if none does.
static unsigned findFirstTarget(const Product &product) {
  const Type &type = *product.typeA;
  unsigned depthBits = product.k * type.bits;
  if (product.n != 8 || (product.m != 8 && product.m != 16))
    return 0;
  if (type.isF64() && product.m == 8)
    return product.k == 4 ? 80 : 0;
  if (type.isF64())
    return product.k == 4 || product.k == 8 || product.k == 16 ? 90 : 0;
  if (product.m == 8)
    return !type.isFloat() && product.k == 16 ? 75 : 0;
  if (depthBits != 128 && depthBits != 256)
    return 0;
  if (type.isFloat() && type.bits == 8)
    return 89;
  return type.isF16() && product.k == 8 ? 75 : 80;
}

template <typename Number>
static Action makeMma(const Product &product, const std::vector<Row> &b) {
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    Operands<Number> operands;
    product.readA(warp, operands);
    for (unsigned r = 0; r < b.size(); ++r)
      forEachElement(warp[b[r]], *product.typeB, r,
                     [&](unsigned group, unsigned depth, double value) {
                       operands.b[depth][group] = value;
                     });
    product.multiply(warp, operands, allLanes);
  };
}

static Action decodeMma(Decoder &d) {
  d.takeSyncAligned();
  Product product;
  product.takeShape(d);
  if (d.expectOneOf("row col") != "row" || d.expectOneOf("col row") != "col")
    d.fail("expected the layouts '.row.col'");
  takeProductTypes(d, product);
  const Type &typeD = d.takeType(product.typeD->name);
  if (typeD.isF64())
    d.take("rn");
  unsigned version = findFirstTarget(product);
  if (!version) {
    d.fail("has a shape that the simulator does not know for its types");
    return nullptr;
  }
  d.require(version);

  auto takeFragment = [&](unsigned elements, const Type &type) {
    return d.takeSources(Product::countRegisters(elements, type),
                         Product::getRegisterType(type));
  };
  product.d =
      d.takeResults(Product::countRegisters(product.m * product.n, typeD),
                    Product::getRegisterType(typeD).bits);
  product.a = takeFragment(product.m * product.k, *product.typeA);
  std::vector<Row> b = takeFragment(product.k * product.n, *product.typeB);
  product.c = takeFragment(product.m * product.n, typeD);
  return typeD.isF64() ? makeMma<double>(product, b)
                       : makeMma<float>(product, b);
}

std::span<const Opcode> getMatrixOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"ldmatrix stmatrix", decodeMatrixAccess},
      {"movmatrix", decodeMatrixTranspose},
      {"mma", decodeMma},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
