//===- Races.h - Finding races between blocks -------------------*- C++ -*-===//
//
// Blocks run one after another, so an access races with an earlier one unless a
// chain of releases and acquires, spawns and barriers leads from that to this.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_INTERPRETER_RACES_H
#define TILE_LIB_INTERPRETER_RACES_H

#include "Clock.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include <array>
#include <memory>

namespace mlir::tile::interpreter {

using BlockPosition = std::array<int64_t, 3>;

class RaceDetector {
public:
  /// An operation of one block, between two of that block's releases.
  struct Event {
    Operation *op;
    uint32_t block;
    uint32_t epoch;
  };

  struct Race {
    uint64_t address;
    Operation *op;
    BlockPosition block;
    bool isWrite;
  };

  /// Every access is a multiple of `granule` bytes, and aligned to that.
  explicit RaceDetector(uint64_t granule) : granule(granule) {}

  /// A block starts anew after each barrier.
  void startBlock(BlockPosition position, const Clock &known);
  /// All that the block knows and has done, for another to start from.
  Clock publish();
  /// The same, when it will do no more.
  Clock endBlock();

  /// Notes that `op` reads, or writes, `bytes` at each of `addresses`.
  std::optional<Race> access(Operation *op, ArrayRef<uint64_t> addresses,
                             uint64_t bytes, bool isWrite);
  /// Learns what was released at `addresses`.
  void acquire(ArrayRef<uint64_t> addresses);
  /// Releases what this block knows at `addresses`, beside what is there.
  void release(ArrayRef<uint64_t> addresses);

private:
  using ClockRef = std::shared_ptr<const Clock>;

  /// By whether it is atomic and whether it writes, an access to a granule: an
  /// event's number, counted from 1. An access takes the place only of one that
  /// it is ordered after, so among many unordered readers the first is kept.
  using Cell = std::array<std::array<uint32_t, 2>, 2>;
  static constexpr uint64_t kPageCells = 256;

  Cell &getCell(uint64_t address);
  uint32_t getEvent(Operation *op);
  bool isOrdered(uint32_t event) const;

  uint64_t granule;
  std::vector<BlockPosition> blocks;
  std::vector<Event> events;
  DenseMap<uint64_t, std::unique_ptr<std::array<Cell, kPageCells>>> pages;
  DenseMap<uint64_t, ClockRef> released;

  // Of the running block.
  Clock clock;
  uint32_t epoch = 0;
  DenseMap<Operation *, uint32_t> eventsOfEpoch;
};

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_RACES_H
