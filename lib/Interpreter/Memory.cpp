//===- Memory.cpp - Checked access to a kernel's arguments ----------------===//

#include "Memory.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

int64_t interpreter::getElementBytes(Type type) {
  if (auto view = dyn_cast<ViewType>(type))
    return getStorageBytes(view.getElementType());
  return getStorageBytes(getElementTypeOrSelf(getPointeeType(type)));
}

/// Checks a pointer or view against its type and its facts, `noalias` aside.
static LogicalResult checkFacts(KernelOp kernel, BlockArgument parameter,
                                ArrayRef<int64_t> slots) {
  unsigned number = parameter.getArgNumber();
  auto expected = [&](const Twine &what) {
    return emitError(parameter.getLoc(), "argument '")
           << kernel.getArgumentName(number) << "': expected " << what;
  };
  FactsAttr facts = kernel.getFacts(number);
  int64_t bytes = getElementBytes(parameter.getType());
  if (int64_t align = std::max(facts.getAlign(), bytes); slots[0] % align)
    return expected("the address to be a multiple of ")
           << align << ", got a remainder of " << slots[0] % align;
  auto view = dyn_cast<ViewType>(parameter.getType());
  if (!view)
    return success();

  for (int64_t axis : llvm::seq(view.getRank())) {
    int64_t fixed = view.getShape()[axis], extent = slots[1 + axis],
            stride = slots[1 + view.getRank() + axis];
    auto expectedOf = [&](StringRef what) {
      return expected("the " + what + " of axis " + Twine(axis) + " to be ");
    };
    auto isAligned = [&](uint64_t elements, int64_t align) {
      return elements * bytes % align == 0;
    };
    if (ShapedType::isStatic(fixed) && extent != fixed)
      return expectedOf("extent") << fixed << ", got " << extent;
    if (extent < 0)
      return expectedOf("extent") << "at least 0, got " << extent;
    if (facts.getUnitStride() == axis) {
      if (stride != 1)
        return expectedOf("stride") << "1, got " << stride;
      if (!isAligned(extent, facts.getExtentAlign()))
        return expectedOf("extent")
               << "a multiple of " << facts.getExtentAlign() / bytes << ", got "
               << extent;
    } else if (!isAligned(stride, facts.getStrideAlign())) {
      return expectedOf("stride")
             << "a multiple of " << facts.getStrideAlign() / bytes << ", got "
             << stride;
    }
    if (facts.getNarrow() && !llvm::isInt<32>(extent))
      return expectedOf("extent") << "within 32 bits, got " << extent;
    if (facts.getNarrow() && !llvm::isInt<32>(stride))
      return expectedOf("stride") << "within 32 bits, got " << stride;
    if (!facts.getBounded())
      continue;
    if (extent < 1 || extent > FactsAttr::kMaxBoundedExtent)
      return expectedOf("extent") << "in [1, " << FactsAttr::kMaxBoundedExtent
                                  << "], got " << extent;
    if (stride < 1 || stride > FactsAttr::kMaxBoundedStride)
      return expectedOf("stride") << "in [1, " << FactsAttr::kMaxBoundedStride
                                  << "], got " << stride;
  }
  return success();
}

/// The addresses from a view's lowest element to just past its highest.
static std::pair<uint64_t, uint64_t> getSpan(ViewType view,
                                             ArrayRef<int64_t> slots) {
  uint64_t bytes = getElementBytes(view), begin = slots[0], end = begin + bytes;
  for (auto [extent, stride] : llvm::zip(slots.slice(1, view.getRank()),
                                         slots.take_back(view.getRank()))) {
    if (extent == 0)
      return {slots[0], slots[0]};
    (stride < 0 ? begin : end) += bytes * (extent - 1) * stride;
  }
  return {begin, end};
}

FailureOr<Memory> Memory::create(KernelOp kernel, ArrayRef<Argument> arguments,
                                 bool hasManyBlocks) {
  if (arguments.size() != kernel.getNumArguments())
    return kernel.emitError("expected ")
           << kernel.getNumArguments() << " arguments, got "
           << arguments.size();
  Memory memory;
  int64_t granule = sizeof(uint64_t);
  for (Type type : kernel.getArgumentTypes())
    if (refersToMemory(type))
      granule = std::min(granule, getElementBytes(type));
  if (hasManyBlocks)
    memory.races.emplace(granule);
  for (auto [parameter, argument] :
       llvm::zip(kernel.getArguments(), arguments)) {
    auto view = dyn_cast<ViewType>(parameter.getType());
    if (size_t slots = view ? 1 + 2 * view.getRank() : 1;
        argument.slots.size() != slots)
      return emitError(parameter.getLoc(), "expected ")
             << slots << " slots, got " << argument.slots.size();
    if (refersToMemory(parameter.getType()) &&
        failed(checkFacts(kernel, parameter, argument.slots)))
      return failure();

    Reach &reach = memory.reaches.emplace_back();
    reach.name = kernel.getArgumentName(parameter.getArgNumber());
    reach.base = argument.slots[0];
    reach.begin = reinterpret_cast<uintptr_t>(argument.memory.data());
    reach.end = reach.begin + argument.memory.size();
    if (view)
      std::tie(reach.begin, reach.end) = getSpan(view, argument.slots);
  }

  // Between pointers `noalias` is a promise about what is accessed, which may
  // hold inside one array.
  auto isView = [&](unsigned i) {
    return isa<ViewType>(kernel.getArgumentTypes()[i]);
  };
  for (auto [i, first] : llvm::enumerate(memory.reaches))
    for (auto [j, second] : llvm::enumerate(memory.reaches))
      if (i != j && isView(i) && isView(j) &&
          std::max(first.begin, second.begin) <
              std::min(first.end, second.end) &&
          (kernel.getFacts(i).getNoalias() || kernel.getFacts(j).getNoalias()))
        first.forbiddenAlias = j;
  return memory;
}
