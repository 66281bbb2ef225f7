//===- Matrix.cpp - Tensor-core instructions ------------------------------===//
//
// All the fragments follow one pattern. Lane 4g + t holds part of row g of A,
// column g of B, and row g of the accumulator; with 16 rows, every other
// register of A, and every other pair of accumulators, is for row g + 8. Along
// K, the four lanes t take one register's worth of elements each, in turn.
// Along N, they take two accumulators each.
//
//===----------------------------------------------------------------------===//

#include "../TensorMap.h"
#include "Execution.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace mlir::tile::simulator {

static constexpr unsigned mostRows = 16, mostDepth = 32, mostColumns = 256;

static void takeSyncAligned(Decoder &d) {
  d.expect("sync");
  d.expect("aligned");
  d.requireWarp();
}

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
  takeSyncAligned(d);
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
  takeSyncAligned(d);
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
// Products
//===----------------------------------------------------------------------===//

namespace {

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

} // namespace

static double decodeElement(uint64_t bits, const Type &type) {
  return type.isFloat() ? decodeFloat(bits, type)
                        : double(int64_t(type.extend(bits)));
}

/// Calls `visit(group, k, value)` for each element of A or B in a register.
template <typename Visit>
static void forEachElement(const uint64_t *values, const Type &type,
                           unsigned step, Visit visit) {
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
static void takeProductTypes(Decoder &d, Product &product) {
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
  takeSyncAligned(d);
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

//===----------------------------------------------------------------------===//
// wgmma
//===----------------------------------------------------------------------===//

namespace {

/// A matrix in shared memory, as a wgmma descriptor gives it.
class SharedMatrix {
public:
  SharedMatrix(uint64_t descriptor, bool isKMajor)
      : start(getField(descriptor, 0)), leading(getField(descriptor, 16)),
        stride(getField(descriptor, 32)), firstLine(descriptor >> 49 & 7),
        span(descriptor >> 62 ? 256 >> (descriptor >> 62) : 0),
        isKMajor(isKMajor) {}

  /// The matrix is lines of 16-byte chunks. A K-major matrix has a line for
  /// each row of A or column of B; an MN-major one has a line for each k.
  uint64_t getAddress(uint64_t line, uint64_t chunk) const {
    // Without a swizzle, eight lines of one chunk lie together. `leading` steps
    // between such blocks along K, and `stride` along M or N.
    if (!span)
      return start + line % 8 * 16 + line / 8 * (isKMajor ? stride : leading) +
             chunk * (isKMajor ? leading : stride);
    // With one, eight lines of `span` bytes lie together. `stride` steps to the
    // next eight lines, and `leading` to the next `span` bytes of a line, which
    // a K-major line of 32 bytes never needs.
    uint64_t chunks = span / 16;
    return swizzle(start + line % 8 * span + line / 8 * stride +
                       chunk % chunks * 16 + chunk / chunks * leading,
                   span, firstLine);
  }

private:
  static uint64_t getField(uint64_t descriptor, unsigned bit) {
    return (descriptor >> bit & lowBits(14)) * 16;
  }

  uint64_t start, leading, stride;
  unsigned firstLine, span;
  bool isKMajor;
};

/// The four warps meet and run it once. The result is in the registers at once,
/// but they and the operands count as in use until a wait covers it.
struct Wgmma {
  struct SharedOperand {
    Row descriptor = noRow;
    bool isKMajor = true;
  };

  /// One warp's share.
  Product product;
  SharedOperand a, b;
  Predicate accumulates;
  bool negates = false;

  void operator()(Warp &warp, LaneMask lanes) const;
  void run(std::span<Warp *, warpsPerWarpgroup> warps) const;
  /// Calls `visit(index, k, value)` for `count` rows of A or columns of B.
  template <typename Visit>
  bool read(Warp &warp, const SharedOperand &operand, const Type &type,
            unsigned first, unsigned count, const Access &access,
            std::span<const Observer> observers, Visit visit) const;
};

} // namespace

template <typename Visit>
bool Wgmma::read(Warp &warp, const SharedOperand &operand, const Type &type,
                 unsigned first, unsigned count, const Access &access,
                 std::span<const Observer> observers, Visit visit) const {
  SharedMatrix matrix(warp[operand.descriptor][0], operand.isKMajor);
  uint64_t rank = uint64_t(warp.block.rank) << sharedRankShift;
  unsigned perChunk = 128 / type.bits;
  unsigned indexStep = operand.isKMajor ? 1 : perChunk;
  unsigned depthStep = operand.isKMajor ? perChunk : 1;
  for (unsigned index = 0; index < count; index += indexStep) {
    for (unsigned depth = 0; depth < product.k; depth += depthStep) {
      uint64_t address =
          operand.isKMajor
              ? matrix.getAddress(first + index, depth / perChunk)
              : matrix.getAddress(depth, (first + index) / perChunk);
      Place place = warp.locate(Space::Shared, rank + address, 16, 16, 0);
      if (!place || !warp.track(place, 16, access, 0, nullptr, observers))
        return false;
      uint64_t words[2];
      std::memcpy(words, place.data, sizeof(words));
      for (unsigned i = 0, bit = 0; i < perChunk; ++i, bit += type.bits)
        visit(index + (operand.isKMajor ? 0 : i),
              depth + (operand.isKMajor ? i : 0),
              decodeElement(words[bit / 64] >> bit % 64, type));
    }
  }
  return true;
}

void Wgmma::run(std::span<Warp *, warpsPerWarpgroup> warps) const {
  Warp &first = *warps.front();
  std::array<Observer, warpsPerWarpgroup> observers;
  for (unsigned i = 0; i < warpsPerWarpgroup; ++i) {
    Warp &warp = *warps[i];
    observers[i] = warp.clocks.getObserver(0);
    for (Row row : {a.descriptor, b.descriptor})
      for (unsigned lane = 0; row != noRow && lane < warpSize; ++lane)
        if (warp[row][lane] != first[row][0])
          warp.fail("divergence", laneBit(lane),
                    concat("gave the descriptor ", toHex(warp[row][lane]),
                           ", but its warpgroup's first thread gave ",
                           toHex(first[row][0])));
  }

  Access access = first.makeAccess(0);
  access.agent = *first.block.warpgroups[first.index / warpsPerWarpgroup].slot;
  access.time = first.wgmmas.issued;
  access.inAsyncProxy = true;
  Operands<float> operands;
  if (!read(first, b, *product.typeB, 0, product.n, access, observers,
            [&](unsigned column, unsigned depth, double value) {
              operands.b[depth][column] = negates ? -value : value;
            }))
    return;
  for (unsigned i = 0; i < warpsPerWarpgroup; ++i) {
    Warp &warp = *warps[i];
    product.readA(warp, operands);
    if (a.descriptor != noRow &&
        !read(warp, a, *product.typeA, i * product.m, product.m, access,
              std::span(&observers[i], 1),
              [&](unsigned row, unsigned depth, double value) {
                operands.a[row][depth] = value;
              }))
      return;
    product.multiply(warp, operands, warp.test(accumulates, allLanes));
  }
}

void Wgmma::operator()(Warp &warp, LaneMask lanes) const {
  Block &block = warp.block;
  unsigned index = warp.index / warpsPerWarpgroup;
  if (!warp.requireWholeWarp(lanes))
    return;
  if (index >= block.warpgroups.size()) {
    warp.fail("divergence", lanes, "reached a wgmma without a whole warpgroup");
    return;
  }
  if (!warp.hasFencedWgmma) {
    warp.fail("missing wgmma fence", lanes,
              "reached their first wgmma without a 'wgmma.fence'");
    return;
  }
  Warpgroup &group = block.warpgroups[index];
  if (group.arrived && group.instruction != warp.current) {
    warp.fail("divergence", lanes,
              concat("reached this wgmma, but others of their warpgroup the "
                     "one at ",
                     warp.launch.kernel.describeLocation(*group.instruction)));
    return;
  }
  if (!group.slot)
    group.slot = block.cluster.addAgent(Cluster::Agent::Wgmmas, warp);
  group.instruction = warp.current;

  warp.clocks.synchronize();
  Time time = ++warp.wgmmas.issued;
  warp.loans.resize(warp.launch.kernel.rowCount);
  for (Row row : product.a)
    warp.loans[row] = {time, RegisterLoan::Operand, warp.current};
  for (Row row : product.d)
    warp.loans[row] = {time, RegisterLoan::Accumulator, warp.current};

  if (++group.arrived < warpsPerWarpgroup) {
    warp.suspension = [] { return "the rest of the warpgroup"; };
    return;
  }
  group.arrived = 0;
  std::array<Warp *, warpsPerWarpgroup> warps;
  for (unsigned i = 0; i < warpsPerWarpgroup; ++i) {
    warps[i] = &block.warps[index * warpsPerWarpgroup + i];
    warps[i]->suspension = nullptr;
  }
  run(warps);
}

static Action decodeWgmma(Decoder &d) {
  d.requireSm90a();
  takeSyncAligned(d);
  d.instruction.kind = Instruction::Wgmma;
  Wgmma wgmma;
  Product &product = wgmma.product;
  product.takeShape(d);
  takeProductTypes(d, product);
  const Type &type = *product.typeA;
  unsigned step = !type.isFloat() && product.n > 32 ? 16 : 8;
  if (product.m != 64 || product.k * type.bits != 256 || !product.n ||
      product.n > mostColumns || product.n % step || type.isF64()) {
    d.fail("has a shape that its types do not allow");
    return nullptr;
  }
  product.m /= warpsPerWarpgroup;

  product.c = product.d = d.takeResults(
      Product::countRegisters(product.m * product.n, *product.typeD), 32);
  if (d.peek().kind == Operand::Vector)
    product.a = d.takeSources(4, *findType("b32"));
  else
    wgmma.a.descriptor = d.takeSource("b64");
  wgmma.b.descriptor = d.takeSource("b64");
  wgmma.accumulates = d.takePredicate();
  if (type.isFloat()) {
    int64_t scale = d.takeImmediate(-1, 1);
    scale *= d.takeImmediate(-1, 1);
    if (!scale)
      d.fail("expected scales of 1 or -1");
    wgmma.negates = scale < 0;
  }
  if (type.bits == 16) {
    wgmma.a.isKMajor = !product.a.empty() || !d.takeImmediate(0, 1);
    wgmma.b.isKMajor = !d.takeImmediate(0, 1);
  }
  return wgmma;
}

static Action decodeWgmmaControl(Decoder &d) {
  d.requireSm90a();
  takeSyncAligned(d);
  bool fences = d.getName() == "wgmma.fence";
  bool commits = d.getName() == "wgmma.commit_group";
  uint64_t pending = fences || commits ? 0 : d.takeImmediate(0, INT32_MAX);
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    if (fences) {
      warp.hasFencedWgmma = true;
    } else if (commits) {
      warp.wgmmas.commit();
    } else if (warp.wgmmas.retire(pending); warp.wgmmas.retired) {
      Slot slot = *warp.block.warpgroups[warp.index / warpsPerWarpgroup].slot;
      warp.clocks.learn(allLanes, slot, warp.wgmmas.retired);
    }
  };
}

std::span<const Opcode> getMatrixOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"ldmatrix stmatrix", decodeMatrixAccess},
      {"movmatrix", decodeMatrixTranspose},
      {"mma", decodeMma},
      {"wgmma.mma_async", decodeWgmma},
      {"wgmma.fence wgmma.commit_group wgmma.wait_group", decodeWgmmaControl},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
