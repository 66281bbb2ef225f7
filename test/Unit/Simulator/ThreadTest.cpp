//===- ThreadTest.cpp - Control flow, memory and synchronisation ----------===//

#include "Fixture.h"

#include <set>

namespace mlir::tile::simulator {
namespace {

using ThreadTest = SimulatorTest;

TEST_F(ThreadTest, LanesLeaveALoopAtDifferentTimesAndMeetAgain) {
  blocks = 5;
  threads = 64;
  expectWords(R"(
    mov.u32 %r0, %b; mov.u32 %r1, 0;
    loop: add.u32 %r0, %r0, %r1; add.u32 %r1, %r1, 1;
    setp.le.u32 %p0, %r1, %t; @%p0 bra loop;
    shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;
    st.global.u32 [%mine], %r0;)",
              [](uint32_t i) {
                uint32_t t = i % 64 ^ 1;
                return i / 64 + t * (t + 1) / 2;
              });
}

TEST_F(ThreadTest, BracesScopeRegistersAndLabels) {
  expectWords(R"(
    mov.u32 %r0, 0;
    { .reg.b32 x; mov.u32 x, 1; bra skip; mov.u32 x, 50; skip: add.u32 %r0, %r0, x; }
    { .reg .b32 x, %r1; mov.u32 x, 2; bra skip; trap; skip: add.u32 %r0, %r0, x; }
    st.global.u32 [%mine], %r0;)",
              [](uint32_t) { return 3; });
}

TEST_F(ThreadTest, BranchTable) {
  expectWords(R"(
    and.b32 %r0, %t, 1;
    table: .branchtargets even, odd;
    brx.idx %r0, table;
    even: st.global.u32 [%mine], 10; ret;
    odd: st.global.u32 [%mine], 11;)",
              [](uint32_t i) { return 10 + i % 2; });
}

TEST_F(ThreadTest, TablesLocalMemoryAndCalls) {
  declarations = R"(
    .global .align 4 .u32 tens[4] = {10, 20, 30};
    .const .align 1 .b8 ones[2] = {1, 2};
    .func (.param .b32 y) twice(.param .b32 x) {
      .reg .b32 v;
      ld.param.b32 v, [x]; add.u32 v, v, v; st.param.b32 [y], v; ret;
    })";
  expectWords(R"(
    .local .align 4 .b8 depot[8];
    and.b32 %r0, %t, 3; mov.u64 %d0, tens; mad.wide.u32 %d0, %r0, 4, %d0;
    ld.global.nc.u32 %r0, [%d0]; ld.const.u8 %r1, [ones+1];
    st.local.u32 [depot+4], %r0;
    mov.u64 %d1, depot; cvta.local.u64 %d1, %d1; ld.u32 %r2, [%d1+4];
    { .param .b32 a; .param .b32 r; st.param.b32 [a], %r2;
      call.uni (r), twice, (a); ld.param.b32 %r2, [r]; }
    add.u32 %r2, %r2, %r1; st.global.u32 [%mine], %r2;)",
              [](uint32_t i) { return (i + 1) % 4 * 20 + 2; });
}

TEST_F(ThreadTest, Shuffles) {
  auto shuffle = [](const std::string &mode, const std::string &operands) {
    return "shfl.sync." + mode + ".b32 %r0, %t, " + operands +
           ", -1; st.global.u32 [%mine], %r0;";
  };
  expectWords(shuffle("up", "3, 0"),
              [](uint32_t t) { return t < 3 ? t : t - 3; });
  expectWords(shuffle("down", "3, 31"),
              [](uint32_t t) { return t > 28 ? t : t + 3; });
  expectWords(shuffle("bfly", "5, 31"), [](uint32_t t) { return t ^ 5; });
  expectWords(shuffle("idx", "2, 0x181f"),
              [](uint32_t t) { return t / 8 * 8 + 2; });
}

TEST_F(ThreadTest, VotesAndReductions) {
  auto expectAll = [&](const std::string &body, uint32_t value) {
    expectWords("setp.lt.u32 %p0, %t, 5;" + body +
                    "st.global.u32 [%mine], %r0;",
                [=](uint32_t) { return value; });
  };
  expectAll("vote.sync.ballot.b32 %r0, !%p0, -1;", ~31u);
  expectAll("redux.sync.add.u32 %r0, %t, -1;", 496);
  expectAll("elect.sync _|%p1, -1; vote.sync.ballot.b32 %r0, %p1, -1; popc.b32 "
            "%r0, %r0;",
            1);
  threads = 96;
  expectAll("bar.red.popc.u32 %r0, 0, !%p0;", 91);
}

TEST_F(ThreadTest, FreshSharedMemoryIsNaN) {
  expectWords("ld.shared.u32 %r0, [%own]; st.global.u32 [%mine], %r0;",
              [](uint32_t) { return ~0u; });
}

TEST_F(ThreadTest, AtomicsCountEveryThread) {
  blocks = 7;
  threads = 50;
  outputWords = 2;
  expectWords(R"(
    red.global.add.u32 [%out], 1;
    ld.global.u32 %r0, [%out+4];
    retry: add.u32 %r1, %r0, 1; atom.global.cas.b32 %r1, [%out+4], %r0, %r1;
    setp.ne.u32 %p0, %r1, %r0; mov.u32 %r0, %r1; @%p0 bra retry;)",
              [](uint32_t) { return 350; });
}

TEST_F(ThreadTest, TheSeedAloneChoosesTheSchedule) {
  threads = 256;
  input = {0};
  std::string body =
      "atom.global.add.u32 %r0, [%in], 1; st.global.u32 [%mine], %r0;";
  std::set<std::vector<uint32_t>> orders;
  for (uint64_t seed : {0, 1, 2, 0, 1, 2}) {
    EXPECT_EQ(run(body, seed), "");
    orders.insert(output);
  }
  EXPECT_EQ(orders.size(), 3u);
}

TEST_F(ThreadTest, BlockBarrier) {
  threads = 128;
  std::string body = R"(
    st.shared.u32 [%own], %t;
    bar.sync 0;
    xor.b32 %r0, %own, 256; ld.shared.u32 %r0, [%r0];
    barrier.sync 1;
    st.shared.u32 [%own], 999;
    st.global.u32 [%mine], %r0;)";
  expectWords(body, [](uint32_t t) { return t ^ 64; });
  expectReport(without(body, "bar.sync 0;"), "race on shared memory");
  expectReport(without(body, "barrier.sync 1;"), "race on shared memory");
}

TEST_F(ThreadTest, WarpBarrier) {
  std::string body = R"(
    st.shared.u32 [%own], %t;
    bar.warp.sync -1;
    xor.b32 %r0, %own, 4; ld.shared.u32 %r0, [%r0];
    st.global.u32 [%mine], %r0;)";
  expectWords(body, [](uint32_t t) { return t ^ 1; });
  expectReport(without(body, "bar.warp.sync -1;"), "race on shared memory");
}

TEST_F(ThreadTest, NamedBarrierOrdersOnlyItsThreads) {
  threads = 96;
  std::string body = R"(
    shr.u32 %r0, %t, 5; setp.eq.u32 %p0, %r0, 0; setp.eq.u32 %p1, %r0, 1;
    @%p0 st.shared.u32 [%own], 7;
    @%p0 bar.arrive 3, 64;
    @%p1 bar.sync 3, 64;
    @!%p1 ret;
    ld.shared.u32 %r1, [%s]; st.global.u32 [%mine], %r1;)";
  expectWords(body, [](uint32_t t) { return t / 32 == 1 ? 7 : 0; });
  expectReport(replace(body, "@!%p1 ret;", "@%p0 ret;"),
               "race on shared memory");
}

TEST_F(ThreadTest, MBarrierOrdersItsArrivalsBeforeItsWaiters) {
  threads = 64;
  std::string body = initBarrier(64) + R"(
    st.shared.u32 [%own], %t;
    mbarrier.arrive.shared.b64 _, [%bar];)" +
                     waitForBarrier + R"(
    xor.b32 %r0, %own, 128; ld.shared.u32 %r0, [%r0];
    st.global.u32 [%mine], %r0;)";
  expectWords(body, [](uint32_t t) { return t ^ 32; });
  expectReport(without(body, waitForBarrier), "race on shared memory");
}

TEST_F(ThreadTest, AFlagPassesDataBetweenBlocks) {
  blocks = 2;
  threads = 1;
  input = {0, 0};
  std::string body = R"(
    setp.eq.u32 %p0, %b, 1;
    @%p0 st.global.u32 [%in], 5;
    @%p0 st.release.gpu.global.u32 [%in+4], 1;
    spin: ld.acquire.gpu.global.u32 %r0, [%in+4];
    setp.eq.u32 %p1, %r0, 0; @%p1 bra spin;
    ld.global.u32 %r0, [%in]; st.global.u32 [%mine], %r0;)";
  expectWords(body, [](uint32_t) { return 5; });
  expectReport(replace(body, "acquire", "relaxed"), "race on global memory");
}

TEST_F(ThreadTest, WritesOfOneValueDoNotRace) {
  blocks = 6;
  threads = 64;
  input = {0};
  expectWords(R"(
    st.shared.u32 [%s], 3; ld.shared.u32 %r0, [%s];
    st.global.u32 [%in], %r0; ld.global.u32 %r0, [%in];
    st.global.u32 [%mine], %r0;)",
              [](uint32_t) { return 3; });
}

TEST_F(ThreadTest, BlocksOfAClusterShareMemory) {
  blocks = 8;
  attributes = ".reqnctapercluster 2\n";
  std::string body = R"(
    st.shared.u32 [%own], %b;
    barrier.cluster.arrive; barrier.cluster.wait;
    mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
    mapa.shared::cluster.u32 %r0, %own, %r0; ld.shared::cluster.u32 %r0, [%r0];
    barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;
    st.global.u32 [%mine], %r0;)";
  expectWords(body, [](uint32_t i) { return i / 32 ^ 1; });
  expectReport(replace(body, "arrive;", "arrive.relaxed;"),
               "race on shared memory");
  expectReport(
      without(body,
              "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;"),
      "exited");
}

TEST_F(ThreadTest, WarpgroupsTradeRegisters) {
  threads = 384;
  attributes = ".reqntid 384\n.minnctapersm 1\n";
  std::string body = R"(
    setp.lt.u32 %p0, %t, 128;
    @%p0 setmaxnreg.dec.sync.aligned.u32 40;
    @!%p0 setmaxnreg.inc.sync.aligned.u32 232;
    bar.sync 0; st.global.u32 [%mine], 1;)";
  expectWords(body, [](uint32_t) { return 1; });
  expectReport(replace(body, "232", "240"), "for 240 registers a thread");
}

TEST_F(ThreadTest, Printf) {
  threads = 2;
  declarations = R"(
    .extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 v);
    .global .b8 format[10] = {37, 100, 32, 37, 46, 49, 102, 10}; // "%d %.1f\n"
  )";
  testing::internal::CaptureStdout();
  EXPECT_EQ(run(R"(
    .local .align 8 .b8 values[16];
    sub.s32 %r0, %t, 1; st.local.u32 [values], %r0;
    st.local.f64 [values+8], 0d4004000000000000;
    cvta.global.u64 %d0, format; cvta.local.u64 %d1, values;
    { .param .b64 f; .param .b64 v; .param .b32 n;
      st.param.b64 [f], %d0; st.param.b64 [v], %d1; call (n), vprintf, (f, v); })"),
            "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-1 2.5\n0 2.5\n");
}

} // namespace
} // namespace mlir::tile::simulator
