//===- DriverTest.cpp - What the simulator refuses before it runs ---------===//

#include "Fixture.h"

namespace mlir::tile::simulator {
namespace {

const std::string validModule = R"(.version 8.7
.target sm_80
.address_size 64
.global .align 4 .u32 table[2] = {1, 2};
.visible .entry k(.param .u64 .ptr .global .align 4 p) .reqntid 32 {
  .reg .b32 %r<2>; .reg .b64 %d; .reg .pred %p;
  ld.param.u64 %d, [p]; /* a comment */
  ld.global.v2.u32 {%r0, %r1}, [%d+8];
  setp.eq.u32 %p, %r0, 0x10;
  @!%p bra done;
  { .reg .b32 x; add.f32 x, %r1, 0f3f800000; }
done:
  ret;
})";

class DriverTest : public SimulatorTest {
protected:
  DriverTest() { EXPECT_EQ(createSimulator({"sm_80"}, gpu).message, ""); }

  std::string load(const std::string &text) {
    return gpu->loadModule(text, module).message;
  }

  std::unique_ptr<runtime::GpuDriver> gpu;
  void *module = nullptr, *function = nullptr;
};

TEST_F(DriverTest, UnknownArchitecture) {
  EXPECT_EQ(createSimulator({"sm_70"}, gpu).message,
            "cannot simulate 'sm_70'; expected one of sm_75, sm_80, sm_86, "
            "sm_89, sm_90a");
}

TEST_F(DriverTest, InvalidPtxIsLocated) {
  auto loadWith = [&](const std::string &from, const std::string &to) {
    return load(replace(validModule, from, to));
  };
  EXPECT_EQ(load(validModule), "");
  EXPECT_EQ(loadWith("sm_80", "sm_90a"),
            "PTX line 2: code for sm_90a cannot run on sm_80");
  EXPECT_EQ(loadWith("{1, 2}", "{1, 2, 3}"),
            "PTX line 4: too many values for 'table'");
  EXPECT_EQ(loadWith("%r1}", "%r2}"),
            "PTX line 8: '%r2' is neither declared nor part of sm_80");
  EXPECT_EQ(loadWith("[%d+8]", "[%r0]"),
            "PTX line 8: 'ld.global.v2.u32' expected an address of 64 bits as "
            "operand 2");
  EXPECT_EQ(loadWith("done:", ""), "PTX line 10: label 'done' is not defined");
  EXPECT_EQ(loadWith("add.f32", "frob.f32"),
            "PTX line 11: unknown instruction 'frob.f32'");
  EXPECT_EQ(loadWith("add.f32", "add.frob.f32"),
            "PTX line 11: 'add.frob.f32' has the unknown modifier '.frob'");
  EXPECT_EQ(load("\177ELF"), "the simulator runs PTX, but got a cubin");
}

TEST_F(DriverTest, EveryTruncationOfAKernelIsRefused) {
  size_t start = validModule.find(".visible") + 1;
  for (size_t size = start; size < validModule.size(); ++size)
    EXPECT_TRUE(load(validModule.substr(0, size)).starts_with("PTX line "))
        << size;
}

TEST_F(DriverTest, InstructionsThatTheTargetLacks) {
  architecture = "sm_75";
  expectReport("cp.async.wait_all;", "needs sm_80, but the target is sm_75");
  expectReport("cvt.rn.bf16.f32 %h0, %r0;", "needs sm_80");
  architecture = "sm_80";
  expectReport("elect.sync _|%p0, -1;", "needs sm_90");
  expectReport("wgmma.fence.sync.aligned;", "needs sm_90a");
}

TEST_F(DriverTest, InvalidLaunches) {
  ASSERT_EQ(load(validModule), "");
  EXPECT_EQ(gpu->getFunction(module, "j", 0, function).message,
            "the module has no kernel 'j'");
  EXPECT_EQ(
      gpu->getFunction(module, "k", 200000, function).message,
      "kernel 'k' needs 200000 bytes of shared memory, but sm_80 has 166912");
  ASSERT_EQ(gpu->getFunction(module, "k", 16, function).message, "");

  uint64_t address = 0;
  ASSERT_EQ(gpu->allocate(16, address).message, "");
  void *arguments[] = {&address};
  auto launch = [&](runtime::LaunchShape shape, size_t count = 1) {
    return gpu->launch(function, shape, {arguments, count}, nullptr).message;
  };
  EXPECT_EQ(launch({1, 32, 16}), "");
  EXPECT_EQ(launch({0, 32, 0}),
            "cannot launch 'k': expected 1 to 2^31 - 1 blocks, got 0");
  EXPECT_EQ(launch({1, 64, 0}),
            "cannot launch 'k': expected 32x1x1 threads, got 64x1x1");
  EXPECT_EQ(launch({1, 32, 17}), "cannot launch 'k': expected at most 16 bytes "
                                 "of dynamic shared memory, got 17");
  EXPECT_EQ(launch({1, 32, 0}, 0),
            "cannot launch 'k': expected 1 arguments, got 0");
  gpu->release(address);
  EXPECT_EQ(
      launch({1, 32, 0}),
      "in kernel 'k': PTX line 8: stray access: thread 0 of block 0 accessed 8 "
      "bytes at offset 8 of a released allocation of 16 bytes");
}

TEST_F(DriverTest, CopiesStayInsideAnAllocation) {
  uint64_t address = 0, value = 0;
  ASSERT_EQ(gpu->allocate(8, address).message, "");
  EXPECT_EQ(gpu->copyToHost(&value, address, 8).message, "");
  EXPECT_EQ(value, ~uint64_t(0));
  EXPECT_EQ(gpu->copyToDevice(address + 1, &value, 8).message,
            "cannot copy 8 bytes at offset 1 of an allocation of 8 bytes");
}

TEST_F(DriverTest, InvalidTensorMaps) {
  auto encode = [&](const runtime::TensorMapShape &shape) {
    runtime::TensorMap map;
    return without(gpu->encodeTensorMap(shape, map).message,
                   "invalid tensor map: expected ");
  };
  EXPECT_EQ(encode({8, 2, {64}, {}, {64}, 0}),
            "a base aligned to 16 bytes, got 0x8");
  EXPECT_EQ(encode({0, 2, {0}, {}, {64}, 0}),
            "an extent from 1 to 2^32, got 0");
  EXPECT_EQ(encode({0, 2, {4, 4}, {8}, {8, 8}, 0}),
            "a stride that is a multiple of 16 bytes and below 2^40, got 8");
  EXPECT_EQ(encode({0, 2, {64}, {}, {264}, 0}),
            "a box extent from 1 to 256, got 264");
  EXPECT_EQ(encode({0, 2, {64}, {}, {4}, 0}),
            "box rows of a multiple of 16 bytes, got 8");
  EXPECT_EQ(encode({0, 2, {64}, {}, {64}, 64}),
            "box rows of at most the swizzle's 64 bytes, got 128");
}

} // namespace
} // namespace mlir::tile::simulator
