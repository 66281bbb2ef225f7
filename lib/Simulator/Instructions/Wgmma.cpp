//===- Wgmma.cpp - A warpgroup's asynchronous products --------------------===//

#include "../TensorMap.h"
#include "Product.h"

#include <cstring>

namespace mlir::tile::simulator {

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
  bool checkFence(Warp &warp) const;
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

bool Wgmma::checkFence(Warp &warp) const {
  if (!warp.wgmmaFences)
    return warp.fail("missing wgmma fence", allLanes,
                     "reached their first wgmma without a 'wgmma.fence'");
  for (const std::vector<Row> *rows : {&product.a, &product.d})
    for (Row row : *rows)
      if (auto [writer, fences] = warp.lastWrites[row];
          fences == warp.wgmmaFences)
        return warp.fail("missing wgmma fence", allLanes,
                         concat("wrote a register of this wgmma with '",
                                writer->opcode, "' at ",
                                warp.launch.kernel.describeLocation(*writer),
                                ", and no 'wgmma.fence' lies between the two"));
  return true;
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
  if (!checkFence(warp))
    return;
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
  d.takeSyncAligned();
  d.instruction.kind = Instruction::Wgmma;
  d.kernel.hasWgmma = true;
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
  d.takeSyncAligned();
  bool fences = d.getName() == "wgmma.fence";
  bool commits = d.getName() == "wgmma.commit_group";
  uint64_t pending = fences || commits ? 0 : d.takeImmediate(0, INT32_MAX);
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    if (fences) {
      ++warp.wgmmaFences;
    } else if (commits) {
      warp.wgmmas.commit();
    } else if (warp.wgmmas.retire(pending); warp.wgmmas.retired) {
      Slot slot = *warp.block.warpgroups[warp.index / warpsPerWarpgroup].slot;
      warp.clocks.learn(allLanes, slot, warp.wgmmas.retired);
    }
  };
}

std::span<const Opcode> getWgmmaOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"wgmma.mma_async", decodeWgmma},
      {"wgmma.fence wgmma.commit_group wgmma.wait_group", decodeWgmmaControl},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
