//===- Tracer.h - What building a kernel keeps track of ---------*- C++ -*-===//

#ifndef TILE_LIB_LANGUAGE_TRACER_H
#define TILE_LIB_LANGUAGE_TRACER_H

#include "tile/Language/Trace.h"

#include <deque>

namespace tilec::detail {

struct Variable::Cell {
  fe::Tile tile;
  /// Orders variables and bodies by when they began.
  uint64_t birth;
};

using CellRef = std::shared_ptr<Variable::Cell>;
using Bindings = std::vector<std::pair<CellRef, fe::Tile>>;

/// Is this thread's kernel while it lives.
class Tracer {
public:
  Tracer(const std::string &name, const Place &place);
  Tracer(const Tracer &) = delete;
  ~Tracer();

  /// Throws if there is none.
  static Tracer &getCurrent();

  fe::KernelBuilder &moveTo(const Place &place);
  const Place &getLatestPlace() const { return latest; }

  /// Starts to watch for assignments to the variables that exist now.
  void beginBody();
  /// Undoes those assignments, and returns the values that they had left.
  Bindings endBody();

  void assign(const CellRef &cell, fe::Tile tile);
  void noteDestruction(const Variable::Cell &cell);

  /// An error at the latest place.
  Error makeError(const std::string &message) const;
  /// For a destructor, which cannot throw. `check` throws the first of these.
  void deferError(const Place &place, const std::string &message);
  void check() const;

  fe::KernelBuilder builder;

  /// A kernel that those so far spawn, and what builds it.
  struct Spawned {
    const void *identity;
    std::string name;
    std::function<void()> build;
  };
  std::deque<Spawned> spawned;

private:
  struct Body {
    uint64_t birth;
    /// What the variables that it has assigned to held before.
    Bindings earlier;
  };

  Tracer *outer;
  Place latest;
  std::vector<Body> bodies;
  std::optional<Error> deferred;
};

} // namespace tilec::detail

#endif // TILE_LIB_LANGUAGE_TRACER_H
