//===- Trace.h - The kernel that this thread is building --------*- C++ -*-===//

#ifndef TILE_LANGUAGE_TRACE_H
#define TILE_LANGUAGE_TRACE_H

#include "tile/Frontend/Operations.h"
#include "tile/Language/Types.h"

#include <functional>
#include <source_location>

namespace tilec::detail {

using Place = std::source_location;

/// The builder of this thread's kernel, set to `place`. Throws if there is
/// none.
fe::KernelBuilder &at(const Place &place);

Place get_latest_place();

/// Builds what `function` computes. Throws, naming it as `role`, if it assigns
/// to a variable from outside it.
fe::Tile build_value(const std::function<fe::Tile()> &function,
                     const char *role, const Place &place);

/// A variable that holds a tile. Loops and branches carry the ones that their
/// bodies assign to.
class Variable {
public:
  struct Cell;

  /// Throws unless `tile` has this type.
  Variable(fe::Tile tile, fe::DType dtype, const Shape &shape);
  Variable(const Variable &other);
  Variable &operator=(const Variable &other);
  ~Variable();

  const fe::Tile &get() const;

private:
  std::shared_ptr<Cell> cell;
};

} // namespace tilec::detail

#endif // TILE_LANGUAGE_TRACE_H
