//===- RowBinder.h - A tile expression along one row ------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROWBINDER_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROWBINDER_H

#include "Row.h"

#include <deque>

namespace mlir::tile::cpu {

/// Integers or addresses that are `first + step * position`, wrapping as their
/// type does, provided that `condition` holds.
struct Progression {
  Value first, step, condition;
};

/// What one tile holds along a row.
struct Lanes {
  /// The scalar in every lane, if there is one.
  Value uniform;
  std::function<Value(Chunk &)> compute;
  std::optional<Progression> progression;
};

/// Copies the elementwise `op` to work on `operands`: all scalars, or all
/// vectors of one length.
Operation *cloneOnLanes(Emitter &emitter, Operation *op, ValueRange operands);

/// Follows tile expressions to their loads. Binding emits what the whole row
/// shares and tells the row of its accesses; the rest is emitted for each
/// chunk.
class RowBinder {
public:
  explicit RowBinder(Row &row) : row(row), emitter(row.emitter) {}

  /// The elements of `value`, a scalar or tile, at `coordinates`. Null for a
  /// null value.
  const Lanes *bind(Value value, const Coordinates &coordinates);
  /// The same for several, which compute once what they share.
  SmallVector<const Lanes *> bindAll(ValueRange values,
                                     const Coordinates &coordinates);
  /// The vector that `lanes` has in `chunk`. Null for null lanes.
  Value get(const Lanes *lanes, Chunk &chunk);

  /// Where `pointers` to `element` start, if they can be consecutive.
  struct Run {
    Value pointer;
    /// Whether that is so only in the row's inside.
    bool isConditional = false;

    bool covers(const Chunk &chunk) const {
      return pointer && (!isConditional || chunk.zone == Zone::Inside);
    }
  };
  Run findRun(const Lanes *pointers, Type element);

private:
  /// Values that are indexed alike.
  struct Scope {
    Coordinates coordinates;
    DenseMap<Value, const Lanes *> bound{};
  };

  const Lanes *bind(Value value, Scope &scope);
  Lanes bindTile(Value tile, Scope &scope);
  Lanes bindIota(IotaOp iota, Coordinate coordinate);
  Lanes bindAccess(const Access &access, Value padding);
  Lanes bindGather(GatherOp gather, Scope &scope);
  Lanes bindElementwise(OpResult result, Scope &scope);
  Coordinates getSourceCoordinates(Operation *op, const Coordinates &result);
  std::optional<Progression> getProgression(const Lanes *lanes);
  std::optional<Progression> resize(Progression progression, Type type);
  std::optional<Progression> followProgression(Operation *op,
                                               ArrayRef<const Lanes *> inputs);

  Row &row;
  Emitter &emitter;
  std::deque<Lanes> allLanes;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROWBINDER_H
