//===- Interface.cpp - From kernel interfaces to launch terms -------------===//

#include "tile/Analysis/Interface.h"

#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
using runtime::SlotCondition;

InterfaceAttr tile::getInterface(Operation *function) {
  return TileDialect::InterfaceAttrHelper(function->getContext())
      .getAttr(function);
}

static Type getStoredType(Type type) {
  if (auto view = dyn_cast<ViewType>(type))
    return view.getElementType();
  return getPointeeType(type);
}

static FactsAttr getFacts(ParameterAttr parameter) {
  return parameter.getFacts() ? parameter.getFacts()
                              : FactsAttr::get(parameter.getContext());
}

/// One condition for each slot of `parameter`, not yet numbered.
static SmallVector<SlotCondition> getConditions(ParameterAttr parameter) {
  Type type = parameter.getType();
  if (!refersToMemory(type))
    return {SlotCondition()};

  FactsAttr facts = getFacts(parameter);
  int64_t elementBytes = getStorageBytes(getStoredType(type));
  auto toElements = [&](int64_t bytes) {
    return std::max<int64_t>(bytes / elementBytes, 1);
  };
  SmallVector<SlotCondition> conditions = {
      {.multipleOf = std::max(facts.getAlign(), elementBytes)}};
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return conditions;

  conditions.resize(1 + 2 * view.getRank());
  for (auto [axis, fixed] : llvm::enumerate(view.getShape())) {
    SlotCondition &extent = conditions[1 + axis];
    SlotCondition &stride = conditions[1 + view.getRank() + axis];
    extent.min = 0;
    if (facts.getBounded()) {
      extent.min = stride.min = 1;
      extent.max = FactsAttr::kMaxBoundedExtent;
      stride.max = FactsAttr::kMaxBoundedStride;
    }
    if (facts.getNarrow()) {
      extent.max = std::min<int64_t>(extent.max, INT32_MAX);
      stride.min = std::max<int64_t>(stride.min, INT32_MIN);
      stride.max = INT32_MAX;
    }
    if (ShapedType::isStatic(fixed))
      extent.min = extent.max = fixed;
    if (facts.getUnitStride() == static_cast<int64_t>(axis)) {
      extent.multipleOf = toElements(facts.getExtentAlign());
      stride.min = stride.max = 1;
    } else {
      stride.multipleOf = toElements(facts.getStrideAlign());
    }
  }
  return conditions;
}

std::vector<SlotCondition> tile::getSlotConditions(InterfaceAttr interface) {
  std::vector<SlotCondition> conditions;
  int64_t slot = 0;
  for (ParameterAttr parameter : interface.getParameters())
    for (SlotCondition condition : getConditions(parameter)) {
      condition.slot = slot++;
      if (condition.multipleOf != 1 || condition.min != INT64_MIN ||
          condition.max != INT64_MAX)
        conditions.push_back(condition);
    }
  return conditions;
}

static runtime::Parameter describe(ParameterAttr attr) {
  Type element = getStoredType(attr.getType());
  runtime::Parameter parameter;
  parameter.name = attr.getName().str();
  parameter.elementType = llvm::to_string(element);
  parameter.elementBytes = getStorageBytes(element);
  if (isa<PointerType>(attr.getType()))
    parameter.kind = runtime::ParameterKind::Pointer;
  if (auto view = dyn_cast<ViewType>(attr.getType())) {
    parameter.kind = runtime::ParameterKind::View;
    for (int64_t extent : view.getShape())
      parameter.shape.push_back(ShapedType::isDynamic(extent) ? -1 : extent);
  }
  return parameter;
}

static bool mustBeDisjoint(ParameterAttr first, ParameterAttr second) {
  return isa<ViewType>(first.getType()) && isa<ViewType>(second.getType()) &&
         (first.getWritten() || second.getWritten()) &&
         (getFacts(first).getNoalias() || getFacts(second).getNoalias());
}

runtime::Variant &tile::addVariant(runtime::LaunchDescription &description,
                                   InterfaceAttr interface, StringRef symbol) {
  ArrayRef<ParameterAttr> parameters = interface.getParameters();
  std::string name = interface.getKernel().str();
  auto kernel =
      std::ranges::find(description.kernels, name, &runtime::Kernel::name);
  if (kernel == description.kernels.end()) {
    kernel = description.kernels.insert(kernel, {name, {}, {}});
    llvm::append_range(kernel->parameters,
                       llvm::map_range(parameters, describe));
  }
  for (auto [parameter, attr] : llvm::zip(kernel->parameters, parameters))
    parameter.written |= attr.getWritten();

  runtime::Variant &variant = kernel->variants.emplace_back();
  variant.symbol = symbol.str();
  variant.conditions = getSlotConditions(interface);
  for (size_t second : llvm::seq(parameters.size()))
    for (size_t first : llvm::seq(second))
      if (mustBeDisjoint(parameters[first], parameters[second]))
        variant.disjoint.emplace_back(first, second);
  return variant;
}

FactsAttr tile::strengthenFacts(FactsAttr stated,
                                const runtime::ViewFacts &seen, bool isAlone) {
  // The alignments of strides and extents depend on which axis is named.
  bool agrees = stated.getUnitStride() == seen.unitStride ||
                (!stated.getUnitStride() && stated.getStrideAlign() == 1);
  return FactsAttr::get(
      stated.getContext(), std::max(stated.getAlign(), seen.align),
      agrees ? seen.unitStride : stated.getUnitStride(),
      std::max(stated.getStrideAlign(), agrees ? seen.strideAlign : 1),
      std::max(stated.getExtentAlign(), agrees ? seen.extentAlign : 1),
      stated.getBounded() || seen.bounded, stated.getNoalias() || isAlone,
      stated.getNarrow());
}
