//===- Shadow.h - Finds races from the history of memory --------*- C++ -*-===//

#ifndef TILE_SIMULATOR_SHADOW_H
#define TILE_SIMULATOR_SHADOW_H

#include "Clocks.h"

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

namespace mlir::tile::simulator {

/// One access to some bytes of a 16-byte cell.
struct Access {
  Time time;
  /// The slots that made the access are `agent` plus each of these.
  LaneMask lanes;
  uint32_t pc : 28;
  uint32_t writes : 1 = false;
  /// Atomic or volatile: two such accesses never race.
  uint32_t isStrong : 1 = false;
  /// Made by TMA or wgmma.
  uint32_t inAsyncProxy : 1 = false;
  /// Made by `ld.global.nc`, whose cache never sees a write.
  uint32_t isNonCoherent : 1 = false;
  Slot agent;
  uint16_t bytes = 0;
};

struct Hazard {
  enum Kind { Race, MissingProxyFence, StaleCache };

  Kind kind;
  /// Narrowed to the lanes and bytes at fault.
  Access earlier;
};

/// For each cell of memory, the accesses that a later one could race with.
///
/// Unordered writes of one value, called twins here, are no race. All of them
/// stay on record: a read must follow one, and a different write must follow
/// all.
class Shadow {
public:
  static constexpr unsigned cellBytes = 16;

  using Cell = std::vector<Access>;
  using Page = std::array<Cell, 64>;
  /// Empty pages, whose cells keep their capacity from block to block.
  using Pool = std::vector<std::unique_ptr<Page>>;

  /// An async-proxy read needs earlier ordinary writes to be in `fenced`.
  Shadow(Pool &pool, Clock::View fenced) : pool(pool), fenced(fenced) {}
  Shadow(const Shadow &) = delete;
  ~Shadow();

  /// Records `access` to the cell around `address`. Every one of `observers`
  /// must know of the accesses that conflict with it. `unchanged` are the bytes
  /// that a write leaves as they were.
  std::optional<Hazard> record(uint64_t address, const Access &access,
                               std::span<const Observer> observers,
                               uint16_t unchanged);

private:
  Cell &getCell(uint64_t address);

  Pool &pool;
  Clock::View fenced;
  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages;
  uint64_t lastPageNumber = ~uint64_t(0);
  Page *lastPage = nullptr;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_SHADOW_H
