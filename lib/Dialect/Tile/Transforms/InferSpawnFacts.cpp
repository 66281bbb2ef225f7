//===- InferSpawnFacts.cpp - What all spawns of a kernel prove ------------===//

#include "tile/Analysis/Families.h"
#include "tile/Analysis/Interface.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Analysis/ScalarFacts.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INFERSPAWNFACTSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct SlotFacts {
  int64_t multiple = 1, min = INT64_MIN, max = INT64_MAX;
  bool noalias = false;

  bool operator==(const SlotFacts &) const = default;
};

struct Member {
  bool isReached = false;
  /// For each argument; null if it can have no facts.
  SmallVector<AssumeOp> assumptions;
  SmallVector<SlotFacts> facts;
};
} // namespace

static bool canHaveFacts(Type type) {
  return isa<PointerType>(type) || (type.isIntOrIndex() && !type.isInteger(1));
}

static SlotFacts prove(SpawnOp spawn, size_t slot, ScalarAnalysis &scalars) {
  Value argument = spawn.getArguments()[slot];
  if (!canHaveFacts(argument.getType()))
    return {};
  ScalarFacts known = scalars.get(argument);
  if (!isa<PointerType>(argument.getType()))
    return {known.getMultiple(), known.getMin(), known.getMax()};
  bool isAlone =
      llvm::none_of(llvm::enumerate(spawn.getArguments()), [&](auto other) {
        return other.index() != slot &&
               isa<PointerType>(other.value().getType()) &&
               mayAlias(argument, other.value());
      });
  return {.multiple = known.getMultiple(), .noalias = isAlone};
}

/// What holds of both. A bound that has to move goes to one of a few that the
/// back ends care about, so that a recursion settles.
static SlotFacts weaken(const SlotFacts &known, const SlotFacts &more) {
  static constexpr int64_t kLower[] = {1, 0, INT32_MIN, INT64_MIN};
  static constexpr int64_t kUpper[] = {FactsAttr::kMaxBoundedExtent, INT32_MAX,
                                       FactsAttr::kMaxBoundedStride, INT64_MAX};
  SlotFacts both = {std::min(known.multiple, more.multiple), known.min,
                    known.max, known.noalias && more.noalias};
  if (more.min < known.min)
    both.min = *llvm::find_if(kLower,
                              [&](int64_t bound) { return bound <= more.min; });
  if (more.max > known.max)
    both.max = *llvm::find_if(kUpper,
                              [&](int64_t bound) { return bound >= more.max; });
  return both;
}

static void state(KernelOp kernel, Member &member) {
  auto builder = OpBuilder::atBlockBegin(&kernel.front());
  member.assumptions.resize(kernel.getNumArguments());
  for (auto [argument, facts, assumption] : llvm::zip_equal(
           kernel.getArguments(), member.facts, member.assumptions)) {
    if (!canHaveFacts(argument.getType()))
      continue;
    if (!assumption) {
      assumption = AssumeOp::create(builder, argument.getLoc(), argument, 1,
                                    nullptr, nullptr);
      argument.replaceAllUsesExcept(assumption, assumption);
    }
    assumption.setMultipleOf(facts.multiple);
    if (isa<PointerType>(argument.getType())) {
      kernel.setFacts(argument.getArgNumber(),
                      FactsAttr::get(kernel.getContext(), 1, std::nullopt, 1, 1,
                                     /*bounded=*/false, facts.noalias,
                                     /*narrow=*/false));
      continue;
    }
    assumption.setMinAttr(builder.getI64IntegerAttr(facts.min));
    assumption.setMaxAttr(builder.getI64IntegerAttr(facts.max));
  }
}

/// Starts from all that the first spawn of a kernel proves, and gives up what a
/// later one does not.
static void infer(const Family &family) {
  SmallVector<Member> members(family.members.size());
  SetVector<size_t> changed;
  changed.insert(0);
  while (!changed.empty()) {
    family.members[changed.pop_back_val()]->walk([&](SpawnOp spawn) {
      size_t number = family.getNumber(spawn);
      Member &child = members[number];
      ScalarAnalysis scalars;
      SmallVector<SlotFacts> facts;
      for (size_t slot : llvm::seq(spawn.getArguments().size())) {
        SlotFacts proved = prove(spawn, slot, scalars);
        facts.push_back(
            child.facts.empty() ? proved : weaken(child.facts[slot], proved));
      }
      if (child.isReached && facts == child.facts)
        return;
      child.isReached = true;
      child.facts = std::move(facts);
      state(family.members[number], child);
      changed.insert(number);
    });
  }
  // An argument that every spawn agrees on becomes a constant.
  for (KernelOp member : llvm::drop_begin(family.members))
    (void)applyPatternsGreedily(member, RewritePatternSet(member.getContext()));
}

namespace {
struct InferSpawnFacts : tile::impl::InferSpawnFactsPassBase<InferSpawnFacts> {
  void runOnOperation() override {
    FailureOr<SmallVector<Family>> families = findFamilies(getOperation());
    if (failed(families))
      return signalPassFailure();
    for (const Family &family : *families) {
      if (!llvm::all_of(family.members, getInterface)) {
        family.getRoot().emitOpError("needs tile-flatten-views to run first");
        return signalPassFailure();
      }
      infer(family);
    }
  }
};
} // namespace
