//===- GridShadow.cpp - Finds races between clusters ----------------------===//

#include "GridShadow.h"

namespace mlir::tile::simulator {

GridShadow::Cell &GridShadow::getCell(uint64_t address) {
  constexpr uint64_t cellsPerPage = std::tuple_size_v<Page>;
  uint64_t index = address / Shadow::cellBytes;
  if (index / cellsPerPage != lastPageNumber) {
    lastPageNumber = index / cellsPerPage;
    lastPage = &pages[lastPageNumber];
  }
  return (*lastPage)[index % cellsPerPage];
}

std::optional<GridShadow::Visit>
GridShadow::record(uint64_t address, Visit visit, uint16_t unchanged) {
  Cell &cell = getCell(address);
  std::optional<Visit> conflict;
  // Like visits by two clusters are enough: any third differs from one of them.
  unsigned seenOnce = 0, onRecord = 0;
  for (Visit &earlier : cell) {
    unsigned overlap = earlier.bytes & visit.bytes;
    bool isOwn = earlier.cluster == visit.cluster;
    if (earlier.writes == visit.writes && earlier.isStrong == visit.isStrong) {
      onRecord |= isOwn ? overlap : overlap & seenOnce;
      seenOnce |= overlap;
    }
    if (!overlap || isOwn || (earlier.isStrong && visit.isStrong))
      continue;
    unsigned racing = visit.writes ? overlap & ~unchanged
                      : earlier.writes && !earlier.hasTwin ? overlap
                                                           : 0;
    if (racing) {
      conflict = earlier;
      conflict->bytes = racing;
    } else if (visit.writes && earlier.writes) {
      earlier.hasTwin = visit.hasTwin = true;
    }
  }
  visit.bytes &= ~onRecord;
  if (visit.bytes)
    cell.push_back(visit);
  return conflict;
}

} // namespace mlir::tile::simulator
