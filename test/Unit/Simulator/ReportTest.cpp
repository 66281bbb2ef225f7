//===- ReportTest.cpp - The text of each kind of report -------------------===//
//
// Those that need asynchronous work are with the tests of that work.
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

namespace mlir::tile::simulator {
namespace {

using ReportTest = SimulatorTest;

TEST_F(ReportTest, RaceOnSharedMemory) {
  EXPECT_EQ(run(R"(
    @%first st.shared.u32 [%s+8], 1;
    ld.shared.u8 %r0, [%s+9];)"),
            "k:2:1: race on shared memory: thread 1 of block 0 read offset 9 "
            "of shared memory with "
            "'ld.shared.u8'; thread 0 of block 0 wrote it at k:1:1, and no "
            "barrier orders the two");
}

TEST_F(ReportTest, RaceOnGlobalMemory) {
  EXPECT_EQ(run("st.global.u32 [%out], %t;"),
            "k:1:1: race on global memory: thread 1 of block 0 wrote offset 0 "
            "of an allocation of 128 bytes with "
            "'st.global.u32'; thread 0 of block 0 wrote it at k:1:1, and no "
            "barrier orders the two");
}

TEST_F(ReportTest, RaceBetweenBlocks) {
  blocks = 40;
  threads = 1;
  std::string body = R"(
    ld.global.u32 %r0, [%out+4];
    setp.eq.u32 %p0, %b, 39; @%p0 st.global.u8 [%out+6], 1;)";
  expectReport(body, "and blocks run in any order");
  expectReport(replace(body, "39", "0"), "and blocks run in any order");
  EXPECT_EQ(run(replace(body, "%out+6", "%out+8")), "");

  EXPECT_EQ(run(R"(
    setp.eq.u32 %p0, %b, 1; @%p0 st.global.u32 [%out], 1;
    setp.eq.u32 %p0, %b, 39; @%p0 st.global.u32 [%out], 2;)"),
            "k:2:1: race on global memory: thread 0 of block 39 wrote offset 0 "
            "of an allocation of 160 bytes with "
            "'st.global.u32'; thread 0 of block 1 wrote it at k:1:1, and "
            "blocks run in any order");
}

TEST_F(ReportTest, RaceBetweenBlocksOfACluster) {
  blocks = 2;
  threads = 1;
  attributes = ".reqnctapercluster 2\n";
  expectReport("add.u32 %r0, %b, 1; st.global.u32 [%out], %r0;",
               "race on global memory");
}

TEST_F(ReportTest, StaleRead) {
  expectReport(R"(
    st.global.u32 [%mine], 1;
    ld.global.nc.u32 %r0, [%mine];)",
               "k:2:1: stale read: thread 0 of block 0 read offset 0");
}

TEST_F(ReportTest, StrayAccess) {
  EXPECT_EQ(run("st.global.u32 [%mine+4], 1;"),
            "k:1:1: stray access: thread 31 of block 0 accessed 4 bytes at "
            "offset 128 of an allocation of 128 bytes");
  expectReport("ld.global.u32 %r0, [%mine+-4];",
               "at offset -4 of an allocation");
  expectReport("mov.u64 %d0, 0; ld.u32 %r0, [%d0];",
               "address 0x0, which is in no allocation");
  expectReport("ld.shared.u32 %r0, [%s+32768];",
               "offset 32768 of shared memory; its size is 32768 bytes");
  expectReport(".local .b32 x; ld.local.u32 %r0, [x+4];",
               "offset 4 of local memory");
}

TEST_F(ReportTest, MisalignedAccess) {
  EXPECT_EQ(run("ld.shared.v2.u32 {%r0, %r1}, [%own];"),
            "k:1:1: misaligned access: thread 1 of block 0 accessed 8 bytes at "
            "offset 4 of shared memory; "
            "'ld.shared.v2.u32' needs a multiple of 8");
}

TEST_F(ReportTest, Deadlock) {
  threads = 96;
  EXPECT_EQ(run(initBarrier(2) + R"(
    setp.lt.u32 %p0, %t, 64; @%p0 bar.sync 1;
    @%first mbarrier.arrive.shared.b64 _, [%bar];
    )" + waitForBarrier),
            "deadlock: every thread is waiting:\n"
            "  threads 0-63 of block 0, at k:2:1, for barrier 1, which has 64 "
            "of 96 threads\n"
            "  threads 64-95 of block 0, at k:4:1, for phase 0 of the mbarrier "
            "at offset 32752, which lacks 2 of 2 arrivals and 0 bytes");
}

TEST_F(ReportTest, EndlessSpin) {
  expectReport(R"(
    spin: ld.volatile.global.u32 %r0, [%out];
    setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;)",
               "at k:1:1, for a value in memory to change");
}

TEST_F(ReportTest, Divergence) {
  EXPECT_EQ(run(R"(
    @%first bra other;
    shfl.sync.idx.b32 %r0, %t, 0, 31, -1; ret;
    other: bar.sync 0;)"),
            "k:2:1: divergence: threads 1-31 of block 0 reached "
            "'shfl.sync.idx.b32' without "
            "thread 0 of block 0, which reached 'bar.sync' at k:3:1");
  expectReport(
      "@%first ret; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%s];",
      "which needs all 32 threads of a warp");
}

TEST_F(ReportTest, InvalidBarrier) {
  EXPECT_EQ(run("mov.u32 %r0, 16; bar.sync %r0;"),
            "k:1:1: invalid barrier: threads 0-31 of block 0 used barrier 16, "
            "but the last is 15");
  expectReport("bar.arrive 1, 64; bar.sync 1, 96;", "where others expect 64");
  expectReport("bar.arrive 1, 64; bar.sync 1, 64;", "twice in one round");
}

TEST_F(ReportTest, InvalidMBarrier) {
  EXPECT_EQ(run(waitForBarrier),
            "k:1:1: invalid mbarrier: thread 0 of block 0 used offset 32752 of "
            "shared memory in block 0, "
            "which is not initialised or has been overwritten");
  expectReport(initBarrier(1) + "st.shared.u32 [%bar], 0;" + waitForBarrier,
               "has been overwritten");
  expectReport(initBarrier(1) + "mbarrier.arrive.shared.b64 _, [%bar], 2;",
               "too many arrivals");
  expectReport(without(initBarrier(1), "bar.sync 15;") + waitForBarrier,
               "race on shared memory");
}

TEST_F(ReportTest, InvalidOperand) {
  EXPECT_EQ(run("bar.warp.sync 0x7fffffff;"),
            "k:1:1: invalid operand: thread 31 of block 0 is not in its member "
            "mask 0x7fffffff");
}

TEST_F(ReportTest, Trap) {
  EXPECT_EQ(
      run("setp.gt.u32 %p0, %t, 29; or.pred %p0, %p0, %first; @%p0 trap;"),
      "k:1:1: trap: threads 0, 30-31 of block 0 executed 'trap'");
}

TEST_F(ReportTest, Assertion) {
  declarations = R"(
    .extern .func __assertfail(.param .b64 message, .param .b64 file,
        .param .b32 line, .param .b64 function, .param .b64 size);
    .global .b8 text[3] = {110, 111};)";
  EXPECT_EQ(run(R"(
    { .param .b64 m; .param .b64 f; .param .b32 l; .param .b64 g; .param .b64 s;
      cvta.global.u64 %d0, text; st.param.b64 [m], %d0;
      call __assertfail, (m, f, l, g, s); })"),
            "k:3:1: assertion: threads 0-31 of block 0 failed 'no'");
}

} // namespace
} // namespace mlir::tile::simulator
