//===- CopyTest.cpp - cp.async and TMA ------------------------------------===//

#include "Fixture.h"

namespace mlir::tile::simulator {
namespace {

using CopyTest = SimulatorTest;

const std::string copyOut =
    "ld.shared.u32 %r0, [%own]; st.global.u32 [%mine], %r0;";

/// Thread 0 loads a box of `bytes` at `coordinates`, and all wait for it.
std::string loadBox(unsigned rank, const std::string &coordinates,
                    int64_t bytes) {
  return initBarrier(1) +
         "\n@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], " +
         std::to_string(bytes) + ";\n@%first cp.async.bulk.tensor." +
         std::to_string(rank) +
         "d.shared::cluster.global.mbarrier::complete_tx::bytes [%s], [%map, "
         "{" +
         coordinates + "}], [%bar];\n" + waitForBarrier + "\n";
}

const std::string storeBox = R"(
  add.u32 %r0, %t, 1; st.shared.u32 [%own], %r0;
  fence.proxy.async.shared::cta;
  bar.sync 0;
  @%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {4, 1}], [%s];
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group.read 0;
  bar.sync 1;
  st.shared.u32 [%own], 0;)";

TEST_F(CopyTest, CopyAsyncCompletesGroupByGroup) {
  architecture = "sm_80";
  setCountingInput(64);
  std::string body = R"(
    mad.wide.u32 %d0, %t, 4, %in;
    cp.async.ca.shared.global [%own], [%d0+128], 4; cp.async.commit_group;
    cp.async.ca.shared.global [%own+128], [%d0], 4; cp.async.commit_group;
    cp.async.wait_group 1;
    bar.sync 0;
    xor.b32 %own, %own, 4;)" +
                     copyOut;
  expectWords(body, [](uint32_t t) { return 32 + (t ^ 1); });
  expectReport(without(body, "cp.async.wait_group 1;"),
               "may still be in flight");
  expectReport(replace(body, "wait_group 1", "wait_group 2"),
               "may still be in flight");
  expectReport(replace(body, "%own, 4;", "%own, 128;"),
               "may still be in flight");
  expectReport(without(body, "bar.sync 0;"), "race on shared memory");
}

TEST_F(CopyTest, CopyAsyncFillsWithZeros) {
  input = {0x11111111, 0x22222222};
  threads = 4;
  expectWords(R"(
    @%first cp.async.cg.shared.global [%s], [%in], 16, 6;
    cp.async.wait_all; bar.sync 0;)" +
                  copyOut,
              [](uint32_t t) {
                return t == 0 ? 0x11111111 : t == 1 ? 0x2222 : 0;
              });
}

TEST_F(CopyTest, CopyAsyncSignalsAnMBarrier) {
  setCountingInput(32);
  expectWords(initBarrier(32) + R"(
    mad.wide.u32 %d0, %t, 4, %in; cp.async.ca.shared.global [%own], [%d0], 4;
    cp.async.mbarrier.arrive.noinc.shared.b64 [%bar];
    xor.b32 %own, %own, 4;)" +
                  waitForBarrier + copyOut,
              [](uint32_t t) { return t ^ 1; });
}

TEST_F(CopyTest, TensorLoadSwizzles) {
  // Which chunk of 16 bytes comes first in each line of 128.
  const std::pair<int64_t, std::array<uint32_t, 8>> patterns[] = {
      {0, {0, 0, 0, 0, 0, 0, 0, 0}},
      {32, {0, 1, 0, 1, 0, 1, 0, 1}},
      {64, {0, 1, 2, 3, 0, 1, 2, 3}},
      {128, {0, 1, 2, 3, 4, 5, 6, 7}}};
  threads = 512;
  setCountingInput(4096);
  for (const auto &[span, pattern] : patterns) {
    uint32_t width = span ? span / 4 : 16;
    tensor = {0, 4, {48, 80}, {192}, {width, 512 / width}, span};
    expectWords(loadBox(2, "8, 3", 2048) + copyOut, [&](uint32_t word) {
      uint32_t element = word ^ pattern[word / 32 % 8] * 4;
      return (3 + element / width) * 48 + 8 + element % width;
    });
  }
}

TEST_F(CopyTest, TensorLoadFillsPastEveryEdgeWithZeros) {
  threads = 12 * 4 * 3;
  setCountingInput(32);
  tensor = {0, 4, {5, 2, 2}, {32, 64}, {12, 4, 3}, 0};
  expectWords(loadBox(3, "-4, -1, 0", threads * 4) + copyOut, [](uint32_t i) {
    uint32_t x = i % 12 - 4, y = i / 12 % 4 - 1, z = i / 48;
    return x < 5 && y < 2 && z < 2 ? z * 16 + y * 8 + x : 0;
  });
}

TEST_F(CopyTest, TensorLoadNeedsItsWaitAndItsByteCount) {
  setCountingInput(32);
  tensor = {0, 4, {32}, {}, {32}, 0};
  std::string body = loadBox(1, "0", 128) + copyOut;
  expectWords(body, [](uint32_t t) { return t; });
  expectReport(
      without(body, waitForBarrier),
      "a bulk load wrote it at k:3:1, and that may still be in flight");
  expectReport(replace(body, "[%bar], 0;", "[%bar], 1;"),
               "may still be in flight");
  expectReport(loadBox(1, "0", 144),
               "which lacks 0 of 1 arrivals and 16 bytes");
  expectReport(loadBox(1, "0", 112), "deadlock");
  expectReport(without(loadBox(1, "0", 128), waitForBarrier),
               "k:3:1: early exit");
}

TEST_F(CopyTest, TensorLoadMustNotOvertakeReaders) {
  threads = 64;
  setCountingInput(64);
  tensor = {0, 4, {64}, {}, {64}, 0};
  std::string load = without(loadBox(1, "0", 256), initBarrier(1));
  std::string body = initBarrier(1) + copyOut + "bar.sync 0;" + load;
  EXPECT_EQ(run(body), "");
  expectReport(without(body, "bar.sync 0;"), "race on shared memory");
}

TEST_F(CopyTest, InvalidTensorLoads) {
  setCountingInput(32);
  tensor = {0, 4, {32}, {}, {32}, 0};
  EXPECT_EQ(run(loadBox(1, "1", 128)),
            "k:3:1: invalid tensor copy: thread 0 of block 0 started 4 bytes "
            "into a row, which is not a multiple of 16");
  expectReport(loadBox(2, "0, 0", 128), "2 coordinates for a tensor of rank 1");
  expectReport(replace(loadBox(1, "0", 128), "[%s]", "[%s+16]"),
               "misaligned access");
  input.resize(16);
  expectReport(loadBox(1, "0", 128), "stray access");
  tensor.reset();
  expectReport(loadBox(1, "0", 128), "something that is not a tensor map");
}

TEST_F(CopyTest, KernelBuildsItsOwnTensorMap) {
  setCountingInput(64);
  declarations = ".global .align 128 .b8 built[128];";
  std::string body = "st.shared.u32 [%own], 0; bar.warp.sync -1;";
  for (auto [field, operands] : {std::pair("global_address.b64", "%in"),
                                 {"rank.b32", "0"},
                                 {"global_dim.b32", "0, 64"},
                                 {"box_dim.b32", "0, 32"},
                                 {"element_stride.b32", "0, 1"},
                                 {"elemtype.b32", "2"}})
    body += std::string("@%first tensormap.replace.tile.shared::cta.b1024.") +
            field + " [%s], " + operands + ";";
  std::string acquire =
      "fence.proxy.tensormap::generic.acquire.gpu [%d1], 128;";
  body += "mov.u64 %d0, built; cvta.global.u64 %d1, %d0;"
          "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
          "release.gpu.sync.aligned"
          " [%d0], [%s], 128;" +
          acquire + replace(loadBox(1, "8", 128), "%map", "%d1") + copyOut;
  expectWords(body, [](uint32_t i) { return 8 + i; });
  expectReport(without(body, acquire), "since its block last acquired it");
  expectReport(replace(body, "0, 64;", "0, 0;"), "an extent from 1 to 2^32");
  expectReport(replace(body, "0, 1;", "1, 1;"), "an element stride for each");
}

TEST_F(CopyTest, TensorStoreIsClipped) {
  outputWords = 12 * 5;
  mapsOutput = true;
  tensor = {0, 4, {10, 4}, {48}, {8, 4}, 0};
  expectWords(storeBox, [](uint32_t i) {
    uint32_t x = i % 12 - 4, y = i / 12 - 1;
    return x < 6 && y < 3 ? y * 8 + x + 1 : 0;
  });
}

TEST_F(CopyTest, TensorStoreUndoesTheSwizzle) {
  threads = 256;
  outputWords = 36 * 9;
  mapsOutput = true;
  tensor = {0, 4, {36, 9}, {144}, {32, 8}, 128};
  expectWords(storeBox, [](uint32_t i) {
    uint32_t x = i % 36 - 4, y = i / 36 - 1;
    return x < 32 && y < 8 ? y * 32 + (x ^ y * 4) + 1 : 0;
  });
}

TEST_F(CopyTest, TensorStoreNeedsItsFenceAndItsWait) {
  outputWords = 12 * 5;
  mapsOutput = true;
  tensor = {0, 4, {12, 5}, {48}, {8, 4}, 0};
  EXPECT_EQ(run(storeBox), "");
  std::string wait = "cp.async.bulk.wait_group.read 0;";
  expectReport(without(storeBox, "fence.proxy.async.shared::cta;"),
               "k:4:1: missing proxy fence");
  expectReport(without(storeBox, "bar.sync 0;"), "race on shared memory");
  expectReport(without(storeBox, wait),
               "a bulk store of thread 0 of block 0 read it");
  expectReport(without(storeBox, "cp.async.bulk.commit_group;"),
               "may still be in flight");
  expectReport(storeBox.substr(0, storeBox.find(wait)), "k:4:1: early exit");

  std::string readBack = storeBox + "ld.global.u32 %r0, [%out+64];";
  expectReport(readBack, "race on global memory");
  EXPECT_EQ(run(without(readBack, ".read")), "");
}

TEST_F(CopyTest, MulticastReachesEveryBlock) {
  blocks = 4;
  attributes = ".reqnctapercluster 2\n";
  setCountingInput(128);
  expectWords(initBarrier(1) + R"(
    @%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 128;
    barrier.cluster.arrive; barrier.cluster.wait;
    and.b32 %r0, %b, 1; setp.eq.and.u32 %p0, %r0, 1, %first;
    mad.wide.u32 %d0, %b, 128, %in; mov.b16 %h0, 3;
    @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%s], [%d0], 128, [%bar], %h0;
    )" + waitForBarrier +
                  copyOut + "barrier.cluster.arrive; barrier.cluster.wait;",
              [](uint32_t i) { return i | 32; });
}

} // namespace
} // namespace mlir::tile::simulator
