//===- ArithmeticTest.cpp - The values that instructions compute ----------===//

#include "Fixture.h"

#include <bit>

namespace mlir::tile::simulator {
namespace {

struct Case {
  std::string instruction;
  /// In registers 1 to 3 of each width.
  std::array<uint64_t, 3> operands;
  /// In register 0 of one width.
  uint64_t result;
};

class ArithmeticTest : public SimulatorTest {
protected:
  void check(std::initializer_list<Case> cases) {
    threads = 1;
    outputWords = 2;
    for (const auto &[instruction, operands, result] : cases) {
      std::string body = "mov.b64 %d0, 0; mov.b32 %r0, 0; mov.b16 %h0, 0;"
                         "mov.pred %p0, 0;";
      for (size_t i = 0; i < operands.size(); ++i)
        body += replace("mov.b64 %d#, " + std::to_string(operands[i]) +
                            "U; cvt.u32.u64 %r#, %d#; cvt.u16.u64 %h#, %d#;",
                        "#", std::to_string(i + 1));
      body += instruction + R"(;
        cvt.u64.u32 %d1, %r0; cvt.u64.u16 %d2, %h0; selp.b64 %d3, 1, 0, %p0;
        or.b64 %d0, %d0, %d1; or.b64 %d0, %d0, %d2; or.b64 %d0, %d0, %d3;
        st.global.b64 [%out], %d0;)";
      EXPECT_EQ(run(body), "");
      EXPECT_EQ(output[0] | uint64_t(output[1]) << 32, result) << instruction;
    }
  }
};

constexpr uint64_t f32(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint64_t f64(double value) { return std::bit_cast<uint64_t>(value); }
constexpr uint64_t minus(uint64_t value) { return -value; }
constexpr uint64_t nan32 = 0x7fffffff, infinity32 = 0x7f800000;

TEST_F(ArithmeticTest, Integers) {
  check({
      {"add.s16 %h0, %h1, %h2", {0xffff, 2}, 1},
      {"add.sat.s32 %r0, %r1, %r2", {0x7fffffff, 1}, 0x7fffffff},
      {"add.s16x2 %r0, %r1, %r2", {0x0001ffff, 0x00010001}, 0x00020000},
      {"add.cc.u32 %r4, %r1, %r2; addc.u32 %r0, %r3, 0", {minus(1), 1, 7}, 8},
      {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, %r3, 0", {0, 1, 7}, 6},
      {"mul.hi.s32 %r0, %r1, %r2", {minus(2), 3}, 0xffffffff},
      {"mul.hi.u32 %r0, %r1, %r2", {minus(2), 3}, 2},
      {"mul.hi.u64 %d0, %d1, %d2", {minus(1), 5}, 4},
      {"mul.wide.s16 %r0, %h1, %h2", {minus(2), 3}, 0xfffffffa},
      {"mad.wide.u32 %d0, %r1, %r2, %d3", {1u << 31, 4, 1}, 0x200000001},
      {"div.s32 %r0, %r1, %r2", {minus(7), 2}, 0xfffffffd},
      {"rem.s32 %r0, %r1, %r2", {minus(7), 2}, 0xffffffff},
      {"div.s64 %d0, %d1, %d2", {1ull << 63, minus(1)}, 1ull << 63},
      {"div.u32 %r0, %r1, %r2", {5, 0}, 0xffffffff},
      {"min.s16 %h0, %h1, %h2", {0x8000, 1}, 0x8000},
      {"min.u16 %h0, %h1, %h2", {0x8000, 1}, 1},
      {"abs.s32 %r0, %r1", {minus(9)}, 9},
      {"dp4a.s32.u32 %r0, %r1, %r2, %r3", {0x01ff0203, 0x01ff0101, 300}, 51},
      {"setp.lt.s32 %p0, %r1, %r2", {minus(1), 0}, 1},
      {"setp.lt.u32 %p0, %r1, %r2", {minus(1), 0}, 0},
  });
}

TEST_F(ArithmeticTest, Bits) {
  check({
      {"shl.b32 %r0, %r1, %r2", {1, 32}, 0},
      {"shr.s32 %r0, %r1, %r2", {1u << 31, 99}, 0xffffffff},
      {"shr.u16 %h0, %h1, %r2", {0x18000, 15}, 1},
      {"shf.l.wrap.b32 %r0, %r1, %r2, %r3", {0xa0000000, 1, 36}, 0x1a},
      {"shf.r.clamp.b32 %r0, %r1, %r2, %r3", {1, 2, 36}, 2},
      {"bfe.s32 %r0, %r1, 4, 4", {0x80}, 0xfffffff8},
      {"bfi.b32 %r0, %r1, %r2, 8, 4", {0xfa, 0x1111}, 0x1a11},
      {"clz.b64 %r0, %d1", {1}, 63},
      {"popc.b32 %r0, %r1", {minus(1)}, 32},
      {"brev.b32 %r0, %r1", {6}, 0x60000000},
      {"bfind.u32 %r0, %r1", {0}, 0xffffffff},
      {"prmt.b32 %r0, %r1, %r2, 0x8740", {0x33221180, 0x77665544}, 0xff774480},
      {"lop3.b32 %r0, %r1, %r2, %r3, 0x1b", {0xf0, 0xcc, 0xaa}, 0xffffff1b},
      {"mov.b32 %r0, {%h1, %h2}", {1, 2}, 0x00020001},
      {"mov.b64 {_, %r0}, %d1", {0x500000004}, 5},
  });
}

TEST_F(ArithmeticTest, SinglesAndDoubles) {
  check({
      {"add.rn.f32 %r0, %r1, %r2", {f32(1), f32(0x1p-24)}, f32(1)},
      {"add.rp.f32 %r0, %r1, %r2", {f32(1), f32(0x1p-100)}, f32(1) + 1},
      {"sub.rz.f64 %d0, %d1, %d2", {f64(1), f64(0x1p-100)}, f64(1) - 1},
      {"add.f32 %r0, %r1, %r2", {1, 1}, 2},
      {"add.ftz.f32 %r0, %r1, %r2", {1, 1}, 0},
      {"mul.sat.f32 %r0, %r1, %r2", {f32(2), f32(3)}, f32(1)},
      {"mul.f32 %r0, %r1, %r2", {0, infinity32}, nan32},
      {"fma.rn.f32 %r0, %r1, %r1, %r2",
       {f32(1 + 0x1p-12), f32(-1)},
       f32(0x1p-11 + 0x1p-24)},
      {"div.rn.f32 %r0, %r1, %r2", {f32(1), f32(3)}, 0x3eaaaaab},
      {"div.rz.f32 %r0, %r1, %r2", {f32(1), f32(3)}, 0x3eaaaaaa},
      {"div.approx.f32 %r0, %r1, %r2", {f32(4), f32(0x1p127)}, 0},
      {"sqrt.rn.f64 %d0, %d1", {f64(2)}, 0x3ff6a09e667f3bcd},
      {"ex2.approx.ftz.f32 %r0, %r1", {f32(-127)}, 0},
      {"ex2.approx.f32 %r0, %r1", {f32(-127)}, 0x00400000},
      {"lg2.approx.f32 %r0, %r1", {f32(8)}, f32(3)},
      {"rsqrt.approx.f32 %r0, %r1", {f32(16)}, f32(0.25)},
      {"rcp.approx.ftz.f64 %d0, %d1", {f64(3)}, 0x3fd5555500000000},
      {"min.f32 %r0, %r1, %r2", {nan32, f32(2)}, f32(2)},
      {"min.NaN.f32 %r0, %r1, %r2", {nan32, f32(2)}, nan32},
      {"min.f32 %r0, %r1, %r2", {0, f32(-0.0)}, f32(-0.0)},
      {"copysign.f32 %r0, %r1, %r2", {f32(-1), f32(2)}, f32(-2)},
      {"setp.ne.f32 %p0, %r1, %r2", {nan32, 0}, 0},
      {"setp.neu.f32 %p0, %r1, %r2", {nan32, 0}, 1},
      {"add.f64 %d0, %d1, 0d4000000000000000", {f64(1)}, f64(3)},
  });
}

TEST_F(ArithmeticTest, Halves) {
  check({
      {"add.rn.f16 %h0, %h1, %h2", {0x7bff, 0x4c00}, 0x7c00},
      {"mul.rn.f16 %h0, %h1, %h2", {3, 0x3800}, 2},
      {"sub.rn.f16x2 %r0, %r1, %r2", {0x42004000, 0x3c003c00}, 0x40003c00},
      // The product is a tie, which only the tiny addend breaks.
      {"fma.rn.bf16 %h0, %h1, %h2, %h3", {0x3fc0, 0xc05a, 0x1f87}, 0xc0a3},
      {"neg.bf16x2 %r0, %r1", {0x3f80bf80}, 0xbf803f80},
      {"max.f16x2 %r0, %r1, %r2", {0x7fff3c00, 0xc0004000}, 0xc0004000},
      {"setp.gt.f16x2 %p1|%p0, %r1, %r2", {0x40000000, 0x3c003c00}, 1},
      {"set.gt.f16x2.f16x2 %r0, %r1, %r2",
       {0x40000000, 0x3c003c00},
       0x3c000000},
      {"set.lt.u32.f16x2 %r0, %r1, %r2", {0x40000000, 0x3c003c00}, 0xffff},
  });
}

TEST_F(ArithmeticTest, Conversions) {
  check({
      {"cvt.s32.s8 %r0, %r1", {0x180}, 0xffffff80},
      {"cvt.sat.u8.s32 %r0, %r1", {300}, 255},
      {"cvt.rn.f32.u64 %r0, %d1", {minus(1)}, f32(0x1p64)},
      {"cvt.rz.f32.s32 %r0, %r1", {0x7fffffff}, f32(0x1p31) - 1},
      {"cvt.rni.s32.f32 %r0, %r1", {f32(2.5)}, 2},
      {"cvt.rmi.s32.f32 %r0, %r1", {f32(-0.5)}, 0xffffffff},
      {"cvt.rzi.s32.f32 %r0, %r1", {infinity32}, 0x7fffffff},
      {"cvt.rzi.u32.f32 %r0, %r1", {f32(-3)}, 0},
      {"cvt.rzi.s32.f32 %r0, %r1", {nan32}, 0},
      {"cvt.rpi.f64.f64 %d0, %d1", {f64(-0.5)}, f64(-0.0)},
      {"cvt.rn.f16.f64 %h0, %d1", {f64(1 + 0x1p-11 + 0x1p-40)}, 0x3c01},
      {"cvt.f32.f16 %r0, %h1", {1}, f32(0x1p-24)},
      {"cvt.rn.bf16x2.f32 %r0, %r1, %r2", {0x3f808000, 0x3f818000}, 0x3f803f82},
      {"cvt.rna.tf32.f32 %r0, %r1", {0x3f801000}, 0x3f802000},
      {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r1, %r2",
       {f32(1e9), f32(-1)},
       0x7eb8},
      {"cvt.rn.f16x2.e5m2x2 %r0, %h1", {0x7c3c}, 0x7c003c00},
  });
}

} // namespace
} // namespace mlir::tile::simulator
