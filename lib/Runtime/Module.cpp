//===- Module.cpp - Checking a launch and choosing its variant ------------===//

#include "Support.h"
#include "tile/Runtime/Facts.h"

#include <algorithm>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

using Slots = std::span<const int64_t>;

template <typename... Parts>
static Outcome reject(const Parts &...parts) {
  return fail(TILE_ERROR_INVALID_ARGUMENT, parts...);
}

Outcome runtime::countBlocks(const Grid &grid, int64_t &blocks) {
  auto rejectGrid = [&](const std::string &expected) {
    return reject("expected a grid ", expected, ", got (", grid[0], ", ",
                  grid[1], ", ", grid[2], ")");
  };
  if (std::ranges::min(grid) < 0)
    return rejectGrid("with no negative size");
  blocks = std::ranges::min(grid) == 0 ? 0 : 1;
  for (int64_t size : grid)
    if (__builtin_mul_overflow(blocks, size, &blocks) || blocks > kMaxBlocks)
      return rejectGrid(concat("of at most ", kMaxBlocks, " blocks"));
  return {};
}

Outcome runtime::findKernel(const LaunchDescription &description,
                            std::string_view name, size_t &index) {
  const std::vector<Kernel> &kernels = description.kernels;
  std::string names;
  for (index = 0; index < kernels.size(); ++index) {
    if (name.empty() ? kernels.size() == 1 : kernels[index].name == name)
      return {};
    names += concat(index ? ", '" : "'", kernels[index].name, "'");
  }
  return reject("expected the name of a kernel (", names, "), got ",
                name.empty() ? "none" : concat("'", name, "'"));
}

/// The slots of parameter number `index`.
static Slots getSlots(const Kernel &kernel, Slots slots, size_t index) {
  for (size_t i = 0; i < index; ++i)
    slots = slots.subspan(kernel.parameters[i].getNumSlots());
  return slots.first(kernel.parameters[index].getNumSlots());
}

static bool isEmptyView(Slots view) {
  return std::ranges::any_of(view.subspan(1, view.size() / 2),
                             [](int64_t extent) { return extent <= 0; });
}

static bool overlap(const Kernel &kernel, Slots slots,
                    std::pair<int64_t, int64_t> views) {
  auto rangeOf = [&](int64_t index) {
    return getAddressRange(getSlots(kernel, slots, index),
                           kernel.parameters[index].elementBytes);
  };
  return rangeOf(views.first).overlaps(rangeOf(views.second));
}

static bool holds(const SlotCondition &condition, Slots slots) {
  int64_t value = slots[condition.slot];
  return (value & (condition.multipleOf - 1)) == 0 && value >= condition.min &&
         value <= condition.max;
}

static bool fits(const Kernel &kernel, const Variant &variant, Slots slots) {
  return std::ranges::all_of(
             variant.conditions,
             [&](const SlotCondition &each) { return holds(each, slots); }) &&
         std::ranges::none_of(variant.disjoint, [&](auto views) {
           return overlap(kernel, slots, views);
         });
}

static Outcome explain(const Kernel &kernel, const SlotCondition &condition,
                       int64_t value) {
  auto parameter = kernel.parameters.begin();
  size_t slot = condition.slot;
  for (; slot >= parameter->getNumSlots(); ++parameter)
    slot -= parameter->getNumSlots();
  size_t rank = parameter->shape.size();
  std::string subject = "the address";
  if (slot > 0)
    subject = concat("the ", slot <= rank ? "extent" : "stride", " of axis ",
                     (slot - 1) % rank);

  std::string wanted, got = concat(value);
  if (value >= condition.min && value <= condition.max) {
    wanted = concat("a multiple of ", condition.multipleOf);
    if (slot == 0)
      got = concat("a remainder of ", value % condition.multipleOf);
  } else if (condition.min == condition.max) {
    wanted = concat(condition.min);
  } else if (condition.max == INT64_MAX) {
    wanted = concat("at least ", condition.min);
  } else {
    wanted = concat("in [", condition.min, ", ", condition.max, "]");
  }
  return reject("argument '", parameter->name, "': expected ", subject,
                " to be ", wanted, ", got ", got);
}

/// Why no variant fits: the last one asks the least.
static Outcome explainMisfit(const Kernel &kernel, Slots slots) {
  if (!kernel.variants.empty()) {
    const Variant &last = kernel.variants.back();
    for (const SlotCondition &condition : last.conditions)
      if (!holds(condition, slots))
        return explain(kernel, condition, slots[condition.slot]);
    for (auto views : last.disjoint)
      if (overlap(kernel, slots, views))
        return reject("argument '", kernel.parameters[views.first].name,
                      "' overlaps '", kernel.parameters[views.second].name,
                      "' in spite of noalias");
  }
  return fail(TILE_ERROR_INVALID_ARTIFACT, "kernel '", kernel.name,
              "' has no code");
}

/// Checks what every variant takes for granted.
static Outcome checkArguments(const Kernel &kernel, Slots slots) {
  size_t expected = 0;
  for (const Parameter &parameter : kernel.parameters)
    expected += parameter.getNumSlots();
  if (slots.size() != expected)
    return reject("expected ", expected, " slots for kernel '", kernel.name,
                  "', got ", slots.size());
  for (const Parameter &parameter : kernel.parameters) {
    Slots own = slots.first(parameter.getNumSlots());
    slots = slots.subspan(own.size());
    if (parameter.kind == ParameterKind::View && !own[0] && !isEmptyView(own))
      return reject("argument '", parameter.name,
                    "': expected an address for a view that is not empty, got "
                    "null");
    if (parameter.kind == ParameterKind::Scalar && (own[0] & ~1) &&
        parameter.elementType == "i1")
      return reject("argument '", parameter.name, "': expected 0 or 1, got ",
                    own[0]);
  }
  return {};
}

Outcome Module::launch(size_t index, const Grid &grid, Slots slots,
                       GpuDriver::Stream stream) {
  const Kernel &kernel = description.kernels.at(index);
  int64_t blocks = 0;
  if (Outcome counted = countBlocks(grid, blocks); counted.failed())
    return counted;
  if (Outcome checked = checkArguments(kernel, slots); checked.failed())
    return checked;
  for (size_t variant = 0; variant < kernel.variants.size(); ++variant) {
    if (!fits(kernel, kernel.variants[variant], slots))
      continue;
    if (!blocks)
      return {};
    if (int64_t size = kernel.variants[variant].clusterSize;
        size > 1 && grid[0] % size)
      return reject("expected a grid of whole clusters of ", size,
                    " blocks along axis 0, got ", grid[0], " blocks");
    return start({index, variant, grid, blocks, slots, stream});
  }
  return explainMisfit(kernel, slots);
}
