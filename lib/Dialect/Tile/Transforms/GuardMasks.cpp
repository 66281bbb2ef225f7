//===- GuardMasks.cpp - Apply a mask only to the tiles that it cuts -------===//

#include "tile/Analysis/ScalarFacts.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_GUARDMASKSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using arith::CmpIPredicate;

/// A mask with more steps than this is left as it is.
static constexpr int kMostSteps = 96;
/// Bounds of this magnitude cannot wrap.
static constexpr double kGreatestBound = 0x1p62;

namespace {
/// Each element of a tile, but for wrapping, lies between two `i64`s.
struct Bounds {
  Value least, most;
  /// What neither can exceed in size.
  double magnitude;
};

/// Builds scalar tests that are true only if a mask has one value throughout.
class Prover {
public:
  Prover(Operation *before, ScalarAnalysis &scalars)
      : builder(before->getLoc(), before), scalars(scalars) {}

  /// Null if there is no such test.
  Value prove(Value mask, bool truth);

  /// The operations on tiles that the tests stand in for, operands first.
  llvm::SetVector<Operation *> steps;

private:
  Value proveResult(Operation *op, bool truth);
  Value proveComparison(arith::CmpIOp compare, bool truth);
  std::optional<Bounds> bound(Value value);
  std::optional<Bounds> boundScalar(Value scalar);
  std::optional<Bounds> boundResult(Operation *op);
  void requireNoWrap(const Bounds &bounds, Type type, bool isSigned);

  Value number(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 64);
  }
  Value is(CmpIPredicate predicate, Value lhs, Value rhs) {
    return builder.createOrFold<arith::CmpIOp>(predicate, lhs, rhs);
  }

  ImplicitLocOpBuilder builder;
  ScalarAnalysis &scalars;
  /// What the bounds of the comparison in hand rest on.
  SmallVector<Value> conditions;
  int budget = kMostSteps;
};
} // namespace

static bool onlyMoves(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, PermuteOp>(op);
}

Value Prover::prove(Value mask, bool truth) {
  if (!hasTileShape(mask.getType()))
    return is(CmpIPredicate::eq, mask,
              arith::ConstantIntOp::create(builder, truth, /*width=*/1));
  Operation *op = mask.getDefiningOp();
  Value test = op && --budget > 0 ? proveResult(op, truth) : nullptr;
  if (test)
    steps.insert(op);
  return test;
}

Value Prover::proveResult(Operation *op, bool truth) {
  if (onlyMoves(op))
    return prove(op->getOperand(0), truth);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return proveComparison(compare, truth);
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return prove(op->getOperand(0), !truth);
  if (!isa<arith::AndIOp, arith::OrIOp>(op))
    return nullptr;
  Value first = prove(op->getOperand(0), truth);
  Value second = prove(op->getOperand(1), truth);
  if (!first || !second)
    return nullptr;
  if (isa<arith::AndIOp>(op) == truth)
    return arith::AndIOp::create(builder, first, second);
  return arith::OrIOp::create(builder, first, second);
}

Value Prover::proveComparison(arith::CmpIOp compare, bool truth) {
  using enum CmpIPredicate;
  CmpIPredicate predicate =
      truth ? compare.getPredicate()
            : arith::invertPredicate(compare.getPredicate());
  conditions.clear();
  std::optional<Bounds> lhs = bound(compare.getLhs()),
                        rhs = bound(compare.getRhs());
  if (!lhs || !rhs || predicate == eq || predicate == ne)
    return nullptr;
  if (llvm::is_contained({sgt, sge, ugt, uge}, predicate))
    std::swap(lhs, rhs);
  for (const Bounds &side : {*lhs, *rhs})
    requireNoWrap(side, compare.getLhs().getType(),
                  llvm::is_contained({slt, sle, sgt, sge}, predicate));
  bool isStrict = llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  Value test = is(isStrict ? slt : sle, lhs->most, rhs->least);
  for (Value condition : conditions)
    test = builder.createOrFold<arith::AndIOp>(test, condition);
  return test;
}

void Prover::requireNoWrap(const Bounds &bounds, Type type, bool isSigned) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  conditions.push_back(is(CmpIPredicate::sge, bounds.least,
                          number(isSigned ? llvm::minIntN(width) : 0)));
  conditions.push_back(
      is(CmpIPredicate::sle, bounds.most, number(llvm::maxIntN(width))));
}

std::optional<Bounds> Prover::bound(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant))) {
    Value exact = number(constant.getSExtValue());
    double magnitude = std::abs(constant.signedRoundToDouble());
    return magnitude < kGreatestBound
               ? std::optional(Bounds{exact, exact, magnitude})
               : std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  std::optional<Bounds> bounds;
  if (!hasTileShape(value.getType()))
    bounds = boundScalar(value);
  else if (op && --budget > 0 && (bounds = boundResult(op)))
    steps.insert(op);
  return bounds && bounds->magnitude < kGreatestBound ? bounds : std::nullopt;
}

std::optional<Bounds> Prover::boundScalar(Value scalar) {
  ScalarFacts facts = scalars.get(scalar);
  Value wide = getValueOrCreateCastToIndexLike(builder, builder.getLoc(),
                                               builder.getI64Type(), scalar);
  return {{wide, wide,
           std::max(std::abs(double(facts.getMin())),
                    std::abs(double(facts.getMax())))}};
}

std::optional<Bounds> Prover::boundResult(Operation *op) {
  if (auto iota = dyn_cast<IotaOp>(op)) {
    int64_t last = iota.getType().getDimSize(0) - 1;
    return {{number(0), number(last), double(last)}};
  }
  if (!onlyMoves(op) &&
      !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ExtSIOp,
           arith::ExtUIOp, arith::TruncIOp>(op))
    return std::nullopt;
  std::optional<Bounds> a = bound(op->getOperand(0));
  if (a && isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    requireNoWrap(*a, op->getOperand(0).getType(), isa<arith::ExtSIOp>(op));
  if (!a || op->getNumOperands() == 1)
    return a;
  std::optional<Bounds> b = bound(op->getOperand(1));
  if (!b)
    return std::nullopt;
  if (isa<arith::MulIOp>(op)) {
    for (const Bounds &factor : {*a, *b})
      conditions.push_back(is(CmpIPredicate::sge, factor.least, number(0)));
    return {{builder.createOrFold<arith::MulIOp>(a->least, b->least),
             builder.createOrFold<arith::MulIOp>(a->most, b->most),
             a->magnitude * b->magnitude}};
  }
  double magnitude = a->magnitude + b->magnitude;
  if (isa<arith::AddIOp>(op))
    return {{builder.createOrFold<arith::AddIOp>(a->least, b->least),
             builder.createOrFold<arith::AddIOp>(a->most, b->most), magnitude}};
  return {{builder.createOrFold<arith::SubIOp>(a->least, b->most),
           builder.createOrFold<arith::SubIOp>(a->most, b->least), magnitude}};
}

static bool isFiller(Value tile) {
  return matchPattern(tile, m_Constant()) || tile.getDefiningOp<BroadcastOp>();
}

static void guard(arith::SelectOp select, ScalarAnalysis &scalars) {
  bool truth = isFiller(select.getFalseValue());
  if (!hasTileShape(select.getCondition().getType()) ||
      truth == isFiller(select.getTrueValue()))
    return;
  Prover prover(select, scalars);
  Value keepsAll = prover.prove(select.getCondition(), truth);
  if (!keepsAll)
    return;
  OpBuilder builder(select);
  auto branch = scf::IfOp::create(
      builder, select.getLoc(), keepsAll,
      [&](OpBuilder &nested, Location loc) {
        scf::YieldOp::create(nested, loc,
                             truth ? select.getTrueValue()
                                   : select.getFalseValue());
      },
      [&](OpBuilder &nested, Location loc) {
        IRMapping mapping;
        for (Operation *step : prover.steps)
          nested.clone(*step, mapping);
        scf::YieldOp::create(nested, loc,
                             nested.clone(*select, mapping)->getResults());
      });
  select->replaceAllUsesWith(branch);
  select.erase();
}

namespace {
struct GuardMasks : tile::impl::GuardMasksPassBase<GuardMasks> {
  void runOnOperation() override {
    SmallVector<arith::SelectOp> selects;
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop.getOps<DotOp>().empty())
        llvm::append_range(selects, loop.getOps<arith::SelectOp>());
    });
    ScalarAnalysis scalars;
    for (arith::SelectOp select : selects)
      guard(select, scalars);
  }
};
} // namespace
