//===- GridShadow.h - Finds races between clusters --------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_GRIDSHADOW_H
#define TILE_SIMULATOR_GRIDSHADOW_H

#include "Shadow.h"

namespace mlir::tile::simulator {

/// Which clusters have touched each byte of global memory.
///
/// Clocks stop at a cluster's edge, since a grid may have millions. But a
/// cluster that has acquired nothing from global memory is ordered after no
/// other, so for it any conflict is a race.
class GridShadow {
public:
  struct Visit {
    uint32_t cluster;
    uint32_t pc;
    /// Counts through the cluster's blocks.
    uint16_t thread;
    uint16_t bytes;
    bool writes, isStrong;
    /// Another cluster wrote the same value, so either may read it back.
    bool hasTwin = false;
  };

  /// Records `visit` to the cell around `address`, and returns a visit by
  /// another cluster that conflicts with it, narrowed to the bytes at fault.
  /// `unchanged` are the bytes that a write leaves as they were.
  std::optional<Visit> record(uint64_t address, Visit visit,
                              uint16_t unchanged);

private:
  using Cell = std::vector<Visit>;
  using Page = std::array<Cell, 64>;

  Cell &getCell(uint64_t address);

  std::unordered_map<uint64_t, Page> pages;
  uint64_t lastPageNumber = ~uint64_t(0);
  Page *lastPage = nullptr;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_GRIDSHADOW_H
