//===- MatrixTest.cpp - ldmatrix, mma and wgmma ---------------------------===//
//
// The layouts here are written in terms of elements, as the ISA gives them.
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include <bit>

namespace mlir::tile::simulator {
namespace {

struct Element {
  std::string name;
  unsigned bytes;
  /// The encodings of -2 to 2.
  std::array<uint32_t, 5> codes;

  bool isInteger() const { return name == "s8"; }
  void write(void *base, size_t offset, int value) const {
    std::memcpy(static_cast<char *>(base) + offset, &codes[value + 2], bytes);
  }
};

const Element f16{"f16", 2, {0xc000, 0xbc00, 0, 0x3c00, 0x4000}};
const Element bf16{"bf16", 2, {0xc000, 0xbf80, 0, 0x3f80, 0x4000}};
const Element tf32{
    "tf32", 4, {0xc0000000, 0xbf800000, 0, 0x3f800000, 0x40000000}};
const Element e4m3{"e4m3", 1, {0xc0, 0xb8, 0, 0x38, 0x40}};
const Element s8{"s8", 1, {0xfe, 0xff, 0, 1, 2}};

/// Small values with no period, so that any misplaced element shows.
int scramble(unsigned a, unsigned b) {
  uint32_t x = (a * 1009 + b + 1) * 2654435761u;
  return int(((x ^ x >> 15) * 2246822519u >> 16) % 5) - 2;
}
int getA(unsigned row, unsigned k) { return scramble(row, k); }
int getB(unsigned column, unsigned k) { return scramble(column + 500, k); }

uint32_t getProduct(const Element &type, unsigned row, unsigned column,
                    unsigned depth, int scale, int addend) {
  for (unsigned k = 0; k < depth; ++k)
    addend += scale * getA(row, k) * getB(column, k);
  return type.isInteger() ? addend : std::bit_cast<uint32_t>(float(addend));
}

/// Sets `count` accumulators from `%r8` to 100.
std::string fillAccumulators(const Element &type, unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text += "mov.b32 %r" + std::to_string(8 + i) +
            (type.isInteger() ? ", 100;" : ", 0f42c80000;");
  return text;
}

/// Gives each thread `count` words of the output, from `%r8`.
std::string storeAccumulators(unsigned count) {
  std::string text =
      "mad.wide.u32 %d0, %t, " + std::to_string(count * 4) + ", %out;";
  for (unsigned i = 0; i < count; ++i)
    text += "st.global.b32 [%d0+" + std::to_string(i * 4) + "], %r" +
            std::to_string(8 + i) + ";";
  return text;
}

class MatrixTest : public SimulatorTest {
protected:
  using Place = std::pair<unsigned, unsigned>;
  /// The row or column, and the k, of element `i` in lane `4 * g + t`.
  using Fragment = Place (*)(unsigned g, unsigned t, unsigned i);

  void checkMma(const Element &type, unsigned m, unsigned k, Fragment a,
                Fragment b) {
    unsigned countA = m * k / 32, countB = k / 4, countD = m / 4;
    input.assign(256, 0);
    for (unsigned lane = 0; lane < 32; ++lane) {
      for (unsigned i = 0; i < countA; ++i)
        type.write(input.data(), lane * 32 + i * type.bytes,
                   std::apply(getA, a(lane / 4, lane % 4, i)));
      for (unsigned i = 0; i < countB; ++i)
        type.write(input.data(), lane * 32 + 16 + i * type.bytes,
                   std::apply(getB, b(lane / 4, lane % 4, i)));
    }
    outputWords = 32 * countD;
    std::string sum = type.isInteger() ? ".s32" : ".f32";
    std::string d = listRegisters(8, countD);
    expectWords(R"(
      mad.wide.u32 %d0, %t, 32, %in;
      ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];
      ld.global.v2.b32 {%r4, %r5}, [%d0+16];)" +
                    fillAccumulators(type, countD) + "mma.sync.aligned.m" +
                    std::to_string(m) + "n8k" + std::to_string(k) + ".row.col" +
                    sum + "." + type.name + "." + type.name + sum + " " + d +
                    ", " + listRegisters(0, countA * type.bytes / 4) + ", " +
                    listRegisters(4, countB * type.bytes / 4) + ", " + d + ";" +
                    storeAccumulators(countD),
                [&](uint32_t word) {
                  unsigned lane = word / countD, i = word % countD;
                  return getProduct(type, lane / 4 + (i >= 2 ? 8 : 0),
                                    lane % 4 * 2 + i % 2, k, 1, 100);
                });
  }
};

TEST_F(MatrixTest, MmaOfHalves) {
  Fragment a = [](unsigned g, unsigned t, unsigned i) {
    return Place(g + (i & 2 ? 8 : 0), t * 2 + (i & 1) + (i >= 4 ? 8 : 0));
  };
  Fragment b = [](unsigned g, unsigned t, unsigned i) {
    return Place(g, t * 2 + (i & 1) + (i >= 2 ? 8 : 0));
  };
  checkMma(f16, 16, 16, a, b);
  checkMma(bf16, 16, 16, a, b);
  architecture = "sm_75";
  checkMma(f16, 16, 8, a, b);
}

TEST_F(MatrixTest, MmaOfTf32) {
  checkMma(
      tf32, 16, 8,
      [](unsigned g, unsigned t, unsigned i) {
        return Place(g + (i & 1 ? 8 : 0), t + (i >= 2 ? 4 : 0));
      },
      [](unsigned g, unsigned t, unsigned i) { return Place(g, t + i * 4); });
}

TEST_F(MatrixTest, MmaOfBytes) {
  Fragment a = [](unsigned g, unsigned t, unsigned i) {
    return Place(g + (i & 4 ? 8 : 0), t * 4 + (i & 3) + (i >= 8 ? 16 : 0));
  };
  Fragment b = [](unsigned g, unsigned t, unsigned i) {
    return Place(g, t * 4 + (i & 3) + (i >= 4 ? 16 : 0));
  };
  checkMma(s8, 16, 32, a, b);
  checkMma(e4m3, 16, 32, a, b);
  architecture = "sm_75";
  checkMma(s8, 8, 16, a, b);
}

TEST_F(MatrixTest, LoadAndStoreMatrices) {
  // Element e of row r of the four matrices is 8 * r + e.
  std::vector<uint16_t> elements(256);
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = i;
  setInput(elements);
  outputWords = 128;
  std::string load = R"(
    mad.wide.u32 %d0, %t, 16, %in; mad.lo.u32 %r0, %t, 16, %s;
    cp.async.ca.shared.global [%r0], [%d0], 16; cp.async.wait_all; bar.sync 0;
    ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%r8, %r9, %r10, %r11}, [%r0];)";
  auto getTransposed = [](unsigned matrix, unsigned lane) {
    unsigned first = matrix * 64 + lane % 4 * 16 + lane / 4;
    return first | (first + 8) << 16;
  };
  expectWords(without(load, ".trans") + storeAccumulators(4), [](uint32_t i) {
    unsigned first = i % 4 * 64 + i / 4 * 2;
    return first | (first + 1) << 16;
  });
  expectWords(load + storeAccumulators(4),
              [&](uint32_t i) { return getTransposed(i % 4, i / 4); });

  std::string store = R"(
    stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r0+512], {%r8, %r9, %r10, %r11};
    bar.sync 0; ld.shared.v4.b32 {%r8, %r9, %r10, %r11}, [%r0+512];)" +
                      storeAccumulators(4);
  expectWords(load + store,
              [&](uint32_t i) { return getTransposed(i / 32, i % 32); });
  expectWords(load + replace(store, "x4", "x4.trans"),
              [&](uint32_t i) { return input[i]; });
}

/// A canonical layout of an operand in shared memory.
struct Layout {
  static constexpr unsigned leading = 2048;

  bool isKMajor;
  unsigned swizzle;

  unsigned getStride() const { return swizzle ? 8 * swizzle : 128; }

  unsigned getOffset(unsigned index, unsigned k, unsigned bytes) const {
    unsigned t = 16 / bytes, width = std::max(swizzle, 16u) / bytes, offset;
    if (isKMajor && !swizzle)
      offset = (index % 8 * t + k % t) * bytes + index / 8 * getStride() +
               k / t * leading;
    else if (isKMajor)
      offset = (index % 8 * width + k) * bytes + index / 8 * getStride();
    else if (!swizzle)
      offset = (index % t + k % 8 * t) * bytes + index / t * getStride() +
               k / 8 * leading;
    else
      offset = (index % width + k % 8 * width) * bytes +
               index / width * leading + k / 8 * getStride();
    return swizzle ? offset ^ (offset >> 3 & (swizzle - 16)) : offset;
  }

  /// Sets `target` to the descriptor of the operand at `offset`.
  std::string describe(const std::string &target, unsigned offset) const {
    uint64_t mode = swizzle == 128  ? 1
                    : swizzle == 64 ? 2
                    : swizzle == 32 ? 3
                                    : 0;
    uint64_t fields = mode << 62 | uint64_t(getStride() / 16) << 32 |
                      leading / 16 << 16 | offset / 16;
    return "shr.u32 %r7, %s, 4; cvt.u64.u32 %d7, %r7; add.u64 " + target +
           ", %d7, " + std::to_string(fields) + "U;";
  }
};

class WgmmaTest : public SimulatorTest {
protected:
  static constexpr unsigned columns = 96, count = columns / 2, offsetOfB = 8192;

  WgmmaTest() {
    threads = 128;
    outputWords = 128 * count;
  }

  /// Sets the input, and returns a body that copies it to shared memory and
  /// multiplies. With no layout, A is in registers.
  std::string prepare(const Element &type, std::optional<Layout> a, Layout b) {
    unsigned depth = 32 / type.bytes;
    input.assign(6144, 0);
    for (unsigned k = 0; k < depth; ++k) {
      for (unsigned row = 0; row < 64; ++row) {
        unsigned byte = k * type.bytes;
        unsigned thread = row / 16 * 32 + row % 8 * 4 + byte / 4 % 4;
        unsigned inRegisters =
            thread * 16 + byte / 16 * 8 + row / 8 % 2 * 4 + byte % 4;
        type.write(input.data(),
                   a ? a->getOffset(row, k, type.bytes) : inRegisters,
                   getA(row, k));
      }
      for (unsigned column = 0; column < columns; ++column)
        type.write(input.data(), offsetOfB + b.getOffset(column, k, type.bytes),
                   getB(column, k));
    }

    std::string options = type.isInteger() ? "" : ", 1, 1";
    if (type.bytes == 2 && a)
      options += a->isKMajor ? ", 0" : ", 1";
    if (type.bytes == 2)
      options += b.isKMajor ? ", 0" : ", 1";
    return R"(
      mul.lo.u32 %r4, %t, 16;
      next: cvt.u64.u32 %d0, %r4; add.u64 %d0, %d0, %in; add.u32 %r5, %r4, %s;
      ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0]; st.shared.v4.b32 [%r5], {%r0, %r1, %r2, %r3};
      add.u32 %r4, %r4, 2048; setp.lt.u32 %p0, %r4, 24576; @%p0 bra next;
      fence.proxy.async;
      bar.sync 0;
      mad.wide.u32 %d0, %t, 16, %in; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];)" +
           a.value_or(b).describe("%d1", 0) + b.describe("%d2", offsetOfB) +
           fillAccumulators(type, count) + "\n" + fence +
           "\nwgmma.mma_async.sync.aligned.m64n96k" + std::to_string(depth) +
           (type.isInteger() ? ".s32." : ".f32.") + type.name + "." +
           type.name + " " + listRegisters(8, count) +
           (a ? ", %d1" : ", {%r0, %r1, %r2, %r3}") + ", %d2, 1" + options +
           ";\n" + commit + "\n" + wait + "\n" + storeAccumulators(count);
  }

  void expectProduct(const std::string &body, const Element &type,
                     int scale = 1, int addend = 100) {
    expectWords(body, [&](uint32_t word) {
      unsigned thread = word / count, i = word % count;
      return getProduct(
          type, thread / 32 * 16 + thread % 32 / 4 + (i & 2 ? 8 : 0),
          i / 4 * 8 + thread % 4 * 2 + i % 2, 32 / type.bytes, scale, addend);
    });
  }

  const Layout usual{true, 128};
  const std::string fence = "wgmma.fence.sync.aligned;";
  const std::string commit = "wgmma.commit_group.sync.aligned;";
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
};

TEST_F(WgmmaTest, BothMajorsAndEverySwizzle) {
  for (unsigned swizzle : {0, 32, 64, 128})
    for (bool isKMajor : {false, true})
      expectProduct(
          prepare(bf16, Layout{isKMajor, swizzle}, {!isKMajor, swizzle}), bf16);
}

TEST_F(WgmmaTest, EveryTypeWithAInMemoryOrRegisters) {
  for (const Element &type : {f16, tf32, e4m3, s8}) {
    expectProduct(prepare(type, usual, {true, 64}), type);
    expectProduct(prepare(type, std::nullopt, usual), type);
  }
}

TEST_F(WgmmaTest, Scales) {
  std::string body = prepare(f16, usual, usual);
  expectProduct(replace(body, "%d2, 1, 1, 1", "%d2, 0, 1, 1"), f16, 1, 0);
  expectProduct(replace(body, "%d2, 1, 1, 1", "%d2, 1, -1, 1"), f16, -1);
}

TEST_F(WgmmaTest, AChainNeedsNoWaitOrFenceBetweenItsLinks) {
  std::string body = prepare(f16, usual, usual);
  size_t start = body.find("wgmma.mma_async");
  std::string link = body.substr(start, body.find(commit) - start);
  expectProduct(replace(body, commit,
                        "mov.b32 %r6, %r8; mov.b32 %r8, %r6;" + link + commit),
                f16, 2);
}

TEST_F(WgmmaTest, NeedsEachFenceAndWait) {
  std::string body = prepare(f16, std::nullopt, usual);
  expectReport(without(body, "fence.proxy.async;"),
               "k:9:1: missing proxy fence");
  expectReport(without(body, "bar.sync 0;"), "k:9:1: race on shared memory");
  expectReport(without(body, fence), "k:9:1: missing wgmma fence");
  expectReport(replace(body, fence, fence + "add.f32 %r9, %r9, %r9;"),
               "wrote a register of this wgmma with 'add.f32' at k:8:1");
  expectReport(without(body, wait), "k:12:1: register in flight");
  expectReport(without(body, commit),
               "read an accumulator of the wgmma at k:9:1");
  expectReport(replace(body, wait, "mov.b32 %r0, 0;" + wait),
               "overwrote an operand");

  std::string reuse = "bar.sync 1; st.shared.u32 [%own+8192], 7;";
  EXPECT_EQ(run(replace(body, wait, wait + reuse)), "");
  expectReport(replace(body, wait, reuse + wait),
               "a wgmma of warpgroup 0 of block 0 read it");
}

TEST_F(WgmmaTest, NeedsAWholeWarpgroupThatAgrees) {
  std::string body = prepare(f16, usual, usual);
  expectReport(replace(body, fence, "@%first add.u64 %d2, %d2, 2;" + fence),
               "gave the descriptor");
  expectReport(
      replace(body, fence, "setp.lt.u32 %p0, %t, 32; @%p0 ret;" + fence),
      "for the rest of the warpgroup");
}

} // namespace
} // namespace mlir::tile::simulator
