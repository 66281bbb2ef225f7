//===- Fixture.cpp - Runs a few lines of PTX ------------------------------===//

#include "Fixture.h"

#include <numeric>
#include <sstream>

namespace mlir::tile::simulator {

static constexpr uint64_t seedCount = 8;

static constexpr const char *prologue = R"({
  .reg .pred %p<8>, %first;
  .reg .b16 %h<8>;
  .reg .b32 %r<64>, %t, %b, %s, %own, %bar;
  .reg .b64 %d<8>, %in, %out, %mine, %map;
  mov.u32 %t, %tid.x;
  mov.u32 %b, %ctaid.x;
  setp.eq.u32 %first, %t, 0;
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  mov.u64 %map, map;
  cvta.param.u64 %map, %map;
  mov.u32 %s, %ntid.x;
  mad.lo.u32 %s, %s, %b, %t;
  mad.wide.u32 %mine, %s, 4, %out;
  mov.u32 %s, memory;
  mad.lo.u32 %own, %t, 4, %s;
  add.u32 %bar, %s, 32752;
)";

static std::string addLocations(const std::string &body) {
  std::istringstream lines(body);
  std::string text, line;
  for (int number = !body.starts_with('\n'); std::getline(lines, line);
       ++number)
    text += ".loc 1 " + std::to_string(number) + " 1\n" + line + "\n";
  return text;
}

static std::string shorten(std::string report) {
  if (report.starts_with("in kernel"))
    report = without(report, "in kernel 'test': ");
  for (size_t at; (at = report.find(" (PTX line")) != std::string::npos;)
    report.erase(at, report.find(')', at) + 1 - at);
  return report;
}

std::string SimulatorTest::run(const std::string &body, uint64_t seed) {
  std::string ptx =
      ".version 8.7\n.target " + architecture + "\n.address_size 64\n" +
      ".file 1 \"k\"\n.extern .shared .align 1024 .b8 memory[];\n" +
      declarations +
      "\n.visible .entry test(.param .u64 in, .param .u64 out, " +
      ".param .align 64 .b8 map[128])\n" + attributes + prologue +
      addLocations(body) + "ret;\n}\n";

  std::unique_ptr<runtime::GpuDriver> gpu;
  EXPECT_EQ(createSimulator({architecture, seed}, gpu).message, "");
  auto upload = [&](const std::vector<uint32_t> &words) {
    uint64_t address = 0;
    EXPECT_EQ(gpu->allocate(words.size() * 4, address).message, "");
    EXPECT_EQ(
        gpu->copyToDevice(address, words.data(), words.size() * 4).message, "");
    return address;
  };
  output.assign(outputWords.value_or(blocks * threads), 0);
  uint64_t in = upload(input), out = upload(output);
  runtime::TensorMap map = {};
  if (tensor) {
    tensor->base = mapsOutput ? out : in;
    EXPECT_EQ(gpu->encodeTensorMap(*tensor, map).message, "");
  }

  void *module = nullptr, *function = nullptr;
  void *arguments[] = {&in, &out, &map};
  runtime::Outcome outcome = gpu->loadModule(ptx, module);
  if (!outcome.failed())
    outcome = gpu->getFunction(module, "test", sharedBytes, function);
  if (!outcome.failed())
    outcome = gpu->launch(function, {blocks, threads, sharedBytes}, arguments,
                          nullptr);
  EXPECT_EQ(outcome.failed(), !outcome.message.empty());
  EXPECT_EQ(gpu->copyToHost(output.data(), out, output.size() * 4).message, "");
  return shorten(outcome.message);
}

void SimulatorTest::expectWords(
    const std::string &body, const std::function<uint32_t(uint32_t)> &getWord) {
  for (uint64_t seed = 0; seed < seedCount; ++seed) {
    ASSERT_EQ(run(body, seed), "") << "seed " << seed << " of " << body;
    for (uint32_t i = 0; i < output.size(); ++i)
      ASSERT_EQ(output[i], getWord(i))
          << "word " << i << ", seed " << seed << " of " << body;
  }
}

void SimulatorTest::expectReport(const std::string &body,
                                 const std::string &text) {
  for (uint64_t seed = 0; seed < seedCount; ++seed)
    ASSERT_PRED_FORMAT2(testing::IsSubstring, text, run(body, seed))
        << "seed " << seed << " of " << body;
}

void SimulatorTest::setCountingInput(size_t words) {
  input.resize(words);
  std::iota(input.begin(), input.end(), 0);
}

std::string replace(std::string text, const std::string &from,
                    const std::string &to) {
  size_t at = text.find(from);
  EXPECT_NE(at, std::string::npos) << "no '" << from << "' in " << text;
  for (; at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string listRegisters(unsigned first, unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text += (i ? ", %r" : "{%r") + std::to_string(first + i);
  return text + "}";
}

std::string initBarrier(unsigned count) {
  return "@%first mbarrier.init.shared.b64 [%bar], " + std::to_string(count) +
         "; bar.sync 15;";
}

} // namespace mlir::tile::simulator
