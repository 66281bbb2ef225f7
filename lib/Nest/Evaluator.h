//===- Evaluator.h - Control code, one operation at a time ------*- C++ -*-===//

#ifndef TILE_LIB_NEST_EVALUATOR_H
#define TILE_LIB_NEST_EVALUATOR_H

#include "View.h"
#include "tile/Interpreter/Datum.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <variant>

namespace mlir::tile::nest {

using interpreter::DatumRef;

/// The arrays of a site's children.
struct Parts {
  void add(const View &part) {
    sizes.push_back(part.countRows());
    views.push_back(part);
  }

  /// What was scattered, until it is cut.
  std::optional<View> whole = std::nullopt;
  /// The rows of each part, once they are chosen.
  Extents sizes = {};
  /// The parts that this process holds.
  std::vector<View> views = {};
};
using PartsRef = std::shared_ptr<Parts>;

/// A null datum is a value that is not known.
using Item = std::variant<DatumRef, View, PartsRef>;
using Items = SmallVector<Item, 2>;
using Values = DenseMap<Value, Item>;

inline const DatumRef &getDatum(const Item &item) {
  return std::get<DatumRef>(item);
}
inline const View &getView(const Item &item) { return std::get<View>(item); }
inline Parts &getParts(const Item &item) { return *std::get<PartsRef>(item); }
/// Of an `index`.
int64_t getIndex(const Item &item, int64_t ifUnknown = 0);

Items toItems(TypeRange types, ArrayRef<Argument> arguments);

std::vector<frontend::SourcePosition> getPositions(Location location);

/// Gives meaning to views, arithmetic and control flow, with the interpreter's
/// rules.
class Evaluator {
public:
  virtual ~Evaluator() = default;

  /// Returns the operands of the terminator. An error that has no place gets
  /// one.
  Items run(Region &region, ArrayRef<Item> arguments);

  Values values;

protected:
  virtual Items execute(Operation *op, const Items &operands);
  virtual void afterOperation(Operation *) {}

  /// A loop's first index, step and trips. Its bounds must be known.
  struct Range {
    DatumRef getIndex(uint64_t trip) const;

    interpreter::Format format;
    uint64_t first, step, trips;
  };
  static Range getRange(scf::ForOp loop, const Items &operands);
  Items runTrip(scf::ForOp loop, DatumRef index, Items carried);

private:
  Items runLoop(scf::WhileOp loop, Items carried);
  Items compute(Operation *op, const Items &operands);
};

/// The tile that `load` gives, and the effect of `store`, on arrays that are
/// not shadows.
DatumRef evaluateLoad(LoadOp load, const Items &operands);
void evaluateStore(StoreOp store, const Items &operands);

/// The numbers in a view or tile of rank 1; none if they are not known.
std::optional<std::vector<double>> readList(const Item &list, Type type);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_EVALUATOR_H
