//===- Sampler.h - Following control flow in a bounded time -----*- C++ -*-===//

#ifndef TILE_LIB_NEST_SAMPLER_H
#define TILE_LIB_NEST_SAMPLER_H

#include "Evaluator.h"

namespace mlir::tile::nest {

/// Runs a few trips of a long loop, and both arms of a branch that data
/// decides.
class Sampler : public Evaluator {
public:
  /// Whether anything that mattered was not known.
  bool isGuess = false;

protected:
  Items execute(Operation *op, const Items &operands) override;

  /// A value of `type` of which nothing is known.
  static Item makeUnknown(Type type);

  /// How many real runs of an operation this one stands for.
  double weight = 1;

private:
  Items sample(scf::ForOp loop, const Items &operands);
  Items sample(scf::WhileOp loop, Items carried);
  Items sample(scf::IfOp branch);

  /// Once this is spent, each loop gets a single trip.
  int64_t operationsLeft = 100000;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_SAMPLER_H
