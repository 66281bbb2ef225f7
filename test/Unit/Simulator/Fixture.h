//===- Fixture.h - Runs a few lines of PTX ----------------------*- C++ -*-===//

#ifndef TILE_TEST_SIMULATOR_FIXTURE_H
#define TILE_TEST_SIMULATOR_FIXTURE_H

#include "tile/Simulator/Simulator.h"

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <optional>

namespace mlir::tile::simulator {

/// Wraps a body in a kernel that gives it these registers:
///
///   %t, %b      the thread and the block
///   %in, %out   two arrays in global memory
///   %mine       the word of `%out` for this thread of the grid
///   %s, %own    shared memory, and the word of it for this thread
///   %bar        an address for an mbarrier, past the rest of shared memory
///   %map        the tensor map
///   %first      whether this is thread 0 of its block
///   %p<8>, %h<8>, %r<64>, %d<8>   scratch of 1, 16, 32 and 64 bits
///
/// The line after the opening of a raw string is "k:1:1" in reports.
class SimulatorTest : public testing::Test {
protected:
  static constexpr int64_t sharedBytes = 32768;

  /// Returns the report, without the kernel's name and PTX lines, or "".
  std::string run(const std::string &body, uint64_t seed = 0);

  /// Under several schedules, expects word `i` of the output to be
  /// `getWord(i)`.
  void expectWords(const std::string &body,
                   const std::function<uint32_t(uint32_t)> &getWord);

  /// Under several schedules, expects a report that contains `text`.
  void expectReport(const std::string &body, const std::string &text);

  template <typename T>
  void setInput(const std::vector<T> &values) {
    input.resize(values.size() * sizeof(T) / 4);
    std::memcpy(input.data(), values.data(), input.size() * 4);
  }

  /// Makes each word of the input its own index.
  void setCountingInput(size_t words);

  std::string architecture = "sm_90a";
  int64_t blocks = 1, threads = 32;
  std::string declarations, attributes;
  std::vector<uint32_t> input, output;
  /// One for each thread, unless given. They start as zero.
  std::optional<size_t> outputWords;
  /// Its `base` is filled in: the output if `mapsOutput`, else the input.
  std::optional<runtime::TensorMapShape> tensor;
  bool mapsOutput = false;
};

/// `text` with every `from`, of which there must be some, turned into `to`.
std::string replace(std::string text, const std::string &from,
                    const std::string &to);

inline std::string without(const std::string &text, const std::string &part) {
  return replace(text, part, "");
}

/// Such as "{%r8, %r9}".
std::string listRegisters(unsigned first, unsigned count);

/// Sets up `%bar` for `count` arrivals, and tells the block.
std::string initBarrier(unsigned count);

/// Waits for phase 0 of `%bar`.
inline const std::string waitForBarrier =
    "{ again: mbarrier.try_wait.parity.shared.b64 %p7, [%bar], 0; "
    "@!%p7 bra again; }";

} // namespace mlir::tile::simulator

#endif // TILE_TEST_SIMULATOR_FIXTURE_H
