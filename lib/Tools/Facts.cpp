//===- Facts.cpp - Specialising a kernel for its real arguments -----------===//

#include "Arguments.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;

/// The offsets from the lowest element that can be reached to past the highest.
static std::pair<int64_t, int64_t> getSpan(const Argument &argument) {
  if (argument.parameter.kind == runtime::ParameterKind::Pointer)
    return {0, INT64_MAX};
  if (llvm::is_contained(argument.extents, 0))
    return {0, 0};
  int64_t begin = argument.offset, end = begin + 1;
  for (auto [extent, stride] : llvm::zip(argument.extents, argument.strides))
    (stride < 0 ? begin : end) += (extent - 1) * stride;
  return {begin, end};
}

static bool overlap(const Argument &first, const Argument &second) {
  auto [firstBegin, firstEnd] = getSpan(first);
  auto [secondBegin, secondEnd] = getSpan(second);
  return first.array == second.array &&
         std::max(firstBegin, secondBegin) < std::min(firstEnd, secondEnd);
}

/// Several axes have stride 1 only if all but one are trivial; prefer that one.
static std::optional<int64_t> findUnitStride(const Argument &argument) {
  std::optional<int64_t> best;
  for (auto [axis, stride] : llvm::enumerate(argument.strides))
    if (stride == 1 &&
        (!best || argument.extents[axis] >= argument.extents[*best]))
      best = axis;
  return best;
}

/// Never weaker than `stated`, so that a launch still fails if that is false.
static FactsAttr strengthen(FactsAttr stated, const Argument &argument,
                            bool isAlone, int64_t maxAlignment) {
  auto alignmentOf = [&](int64_t elements) {
    return std::gcd(elements * argument.array->type->bytes, maxAlignment);
  };
  std::optional<int64_t> unitStride = stated.getUnitStride();
  // Naming an axis would exempt it from a stated stride_align.
  if (!unitStride && stated.getStrideAlign() == 1)
    unitStride = findUnitStride(argument);

  int64_t extentAlign = 1;
  std::optional<int64_t> strideAlign;
  bool bounded = !argument.extents.empty();
  for (int64_t axis : llvm::seq<int64_t>(argument.extents.size())) {
    int64_t extent = argument.extents[axis], stride = argument.strides[axis];
    if (axis == unitStride)
      extentAlign = alignmentOf(extent);
    else
      strideAlign = std::gcd(strideAlign.value_or(0), alignmentOf(stride));
    bounded &= extent >= 1 && extent <= FactsAttr::kMaxBoundedExtent &&
               stride >= 1 && stride <= FactsAttr::kMaxBoundedStride;
  }
  return FactsAttr::get(
      stated.getContext(),
      std::max(stated.getAlign(), alignmentOf(argument.offset)), unitStride,
      std::max(stated.getStrideAlign(), strideAlign.value_or(1)),
      std::max(stated.getExtentAlign(), extentAlign),
      stated.getBounded() || bounded, stated.getNoalias() || isAlone);
}

void tools::stateFacts(KernelOp kernel, ArrayRef<Argument> arguments,
                       int64_t maxAlignment) {
  for (size_t index : llvm::seq(arguments.size())) {
    const Argument &argument = arguments[index];
    if (!argument.array)
      continue;
    bool isAlone = llvm::none_of(arguments, [&](const Argument &other) {
      return &other != &argument && overlap(argument, other);
    });
    kernel.setFacts(index, strengthen(kernel.getFacts(index), argument, isAlone,
                                      maxAlignment));
  }
}
