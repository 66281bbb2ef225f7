//===- ScalarFacts.h - Ranges and divisibility of scalars -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_SCALARFACTS_H
#define TILE_ANALYSIS_SCALARFACTS_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::tile {

/// What holds of an integer, or of a pointer's address, whenever it is
/// computed.
struct ScalarFacts {
  unsigned trailingZeros;
  llvm::ConstantRange range;

  /// The greatest power of two, up to 2^32, that is known to divide it.
  int64_t getMultiple() const {
    return int64_t(1) << std::min(trailingZeros, 32u);
  }
  int64_t getMin() const { return range.getSignedMin().getSExtValue(); }
  int64_t getMax() const { return range.getSignedMax().getSExtValue(); }
  bool isExactly(int64_t value) const {
    return getMin() == value && getMax() == value;
  }
};

/// Works facts out on demand, and remembers them: do not keep it across changes
/// that erase scalars.
class ScalarAnalysis {
public:
  ScalarFacts get(Value value);

private:
  ScalarFacts derive(Value value);
  ScalarFacts deriveResult(Operation *op, const ScalarFacts &unknown);

  DenseMap<Value, ScalarFacts> known;
  int depth = 0;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SCALARFACTS_H
