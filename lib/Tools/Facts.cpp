//===- Facts.cpp - Specialising a kernel for its real arguments -----------===//

#include "tile/Runtime/Facts.h"
#include "Arguments.h"
#include "tile/Analysis/Interface.h"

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

static_assert(runtime::ViewFacts::kMaxBoundedExtent ==
                  FactsAttr::kMaxBoundedExtent &&
              runtime::ViewFacts::kMaxBoundedStride ==
                  FactsAttr::kMaxBoundedStride);

static FactsAttr strengthen(FactsAttr stated, const Argument &argument,
                            bool isAlone, int64_t maxAlignment) {
  // An array is aligned to more than `maxAlignment`, as address 0 is.
  SmallVector<int64_t> view = argument.getSlots(/*arrayAddress=*/0);
  std::optional<int64_t> unitStride = stated.getUnitStride();
  // Naming an axis would exempt it from a stated stride_align.
  if (!unitStride && stated.getStrideAlign() == 1)
    unitStride = runtime::findUnitStride(view);
  runtime::ViewFacts seen = runtime::observeFacts(
      view, argument.array->type->bytes, unitStride, maxAlignment);
  return strengthenFacts(stated, seen, isAlone);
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
