//===- InlinedSize.cpp - Bound what inlining will produce -----------------===//
//
// Twenty helpers that each call the next twice inline to a million copies, and
// passes recurse on nested regions. So both are measured before either is made.
//
//===----------------------------------------------------------------------===//

#include "Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

static constexpr int64_t kMaxFunctionOps = int64_t(1) << 20;
static constexpr int64_t kMaxModuleOps = int64_t(1) << 22;
static constexpr int kMaxDepth = 256;

namespace {
/// Of an operation and all it holds, with helpers inlined.
struct Size {
  int64_t operations = 1;
  /// The most regions that nest inside it, counting the bodies of helpers.
  int depth = 0;
};

class Measurer {
public:
  explicit Measurer(ModuleOp module) : module(module), symbols(module) {}

  /// Measures a function that is reached inside `depth` regions.
  FailureOr<Size> measureFunction(Operation *function, int depth) {
    if (auto known = sizes.find(function); known != sizes.end())
      return known->second;
    active.insert(function);
    FailureOr<Size> size = measure(function, depth);
    active.erase(function);
    if (succeeded(size))
      sizes[function] = *size;
    return size;
  }

private:
  static LogicalResult reportDepth(Operation *op) {
    return emitError(op->getLoc(), "expected regions and calls nested at most ")
           << kMaxDepth << " deep";
  }

  FailureOr<Size> measure(Operation *op, int depth) {
    if (auto call = dyn_cast<func::CallOp>(op))
      return measureCall(call, depth);
    if (op->getNumRegions() != 0 && depth == kMaxDepth)
      return reportDepth(op);
    Size size;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps()) {
        FailureOr<Size> part = measure(&nested, depth + 1);
        if (failed(part))
          return failure();
        size.depth = std::max(size.depth, part->depth + 1);
        if ((size.operations += part->operations) > kMaxFunctionOps)
          return op->emitOpError("expected at most ")
                 << kMaxFunctionOps << " operations with helpers inlined";
      }
    return size;
  }

  FailureOr<Size> measureCall(func::CallOp call, int depth) {
    if (SymbolTable::getNearestSymbolTable(call) != module)
      return call.emitOpError("expected no calls inside a nested module");
    Operation *callee = symbols.lookup(call.getCallee());
    if (active.contains(callee))
      return call.emitOpError("calls ")
             << call.getCalleeAttr() << " recursively; helpers may not recurse";
    FailureOr<Size> size = measureFunction(callee, depth);
    if (succeeded(size) && depth + size->depth > kMaxDepth)
      return reportDepth(call);
    return size;
  }

  ModuleOp module;
  SymbolTable symbols;
  DenseMap<Operation *, Size> sizes;
  DenseSet<Operation *> active;
};
} // namespace

LogicalResult tile::checkInlinedSize(ModuleOp module) {
  Measurer measurer(module);
  int64_t total = 0;
  for (Operation &function : module.getOps()) {
    FailureOr<Size> size = measurer.measureFunction(&function, 0);
    if (failed(size))
      return failure();
    if ((total += size->operations) > kMaxModuleOps)
      return function.emitOpError("takes the module past ")
             << kMaxModuleOps << " operations with helpers inlined";
  }
  return success();
}
