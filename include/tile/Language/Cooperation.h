//===- Cooperation.h - Blocks that wait for one another ---------*- C++ -*-===//

#ifndef TILE_LANGUAGE_COOPERATION_H
#define TILE_LANGUAGE_COOPERATION_H

#include "tile/Language/ControlFlow.h"
#include "tile/Language/Memory.h"

namespace tilec {

/// Waits until every block of the grid is at a barrier or has ended, and sees
/// their writes.
inline void grid_barrier(detail::Place place = detail::Place::current()) {
  detail::fe::gridBarrier(detail::at(place));
}

/// The same among `size` blocks in a row along axis 0.
inline void cluster_barrier(int size,
                            detail::Place place = detail::Place::current()) {
  detail::fe::clusterBarrier(detail::at(place), size);
}

/// Runs `body` in one block at a time. The lock is an element of `locks`, which
/// starts as 0. Each holder sees what the earlier ones wrote.
template <detail::AnyArray A, typename Indices, std::invocable Body>
void critical(const A &locks, const Indices &index, Body body,
              detail::Place place = detail::Place::current()) {
  using namespace detail;
  static_assert(std::is_same_v<typename A::element_type, int32_t>,
                "expected locks of int32_t");
  check_body<Body>();
  at(place);
  build_critical(locate_atomic<A, Indices, int32_t>(locks, index),
                 std::ref(body), place);
}

} // namespace tilec

#endif // TILE_LANGUAGE_COOPERATION_H
