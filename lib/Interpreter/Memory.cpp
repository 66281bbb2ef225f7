//===- Memory.cpp - Checked access to a kernel's arguments ----------------===//

#include "Memory.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

#include <bit>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;
using llvm::Expected;

static_assert(std::endian::native == std::endian::little,
              "an element is copied to the low bytes of 64 bits");

static int64_t getElementBytes(Type type) {
  if (auto view = dyn_cast<ViewType>(type))
    return getStorageBytes(view.getElementType());
  return getStorageBytes(getElementTypeOrSelf(getPointeeType(type)));
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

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

FailureOr<Memory> Memory::create(KernelOp kernel,
                                 ArrayRef<Argument> arguments) {
  if (arguments.size() != kernel.getNumArguments())
    return kernel.emitError("expected ")
           << kernel.getNumArguments() << " arguments, got "
           << arguments.size();
  Memory memory;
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

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

std::vector<Memory::Place> Memory::getViewPlaces(Value tile, const Datum &view,
                                                 ArrayRef<DatumRef> offsets) {
  size_t rank = offsets.size();
  uint64_t bytes = getElementBytes(tile.getType());
  std::vector<Place> places;
  forEachPosition(getTileShape(tile.getType()), [&](ArrayRef<int64_t> at) {
    Place place = {view.bits[0], view.origins[0], true};
    for (size_t axis = 0; axis < rank; ++axis) {
      // An overflow gives a negative index, which is rightly outside.
      auto index = static_cast<int64_t>((*offsets[axis])[0] + at[axis]);
      auto extent = static_cast<int64_t>(view.bits[1 + axis]);
      place.active &= index >= 0 && index < extent;
      place.address += index * view.bits[1 + rank + axis] * bytes;
    }
    places.push_back(place);
  });
  return places;
}

std::vector<Memory::Place> Memory::getPointerPlaces(const Datum &pointers,
                                                    const Datum *mask) {
  std::vector<Place> places;
  for (size_t i : llvm::seq(pointers.size()))
    places.push_back({pointers[i], pointers.origins[i], !mask || (*mask)[i]});
  return places;
}

llvm::Error Memory::check(Value tile, ArrayRef<Place> places, bool isWrite) {
  int64_t bytes = getElementBytes(tile.getType());
  for (auto [index, place] : llvm::enumerate(places)) {
    if (!place.active)
      continue;
    const Reach &reach = reaches[place.origin];
    if (isWrite && reach.forbiddenAlias)
      return llvm::createStringError(llvm::formatv(
          "writes argument '{0}', which overlaps '{1}' in spite of noalias",
          reach.name, reaches[*reach.forbiddenAlias].name));
    if (place.address >= reach.begin && place.address < reach.end)
      continue;

    auto toOffset = [&](uint64_t address) {
      return static_cast<int64_t>(address - reach.base) / bytes;
    };
    std::string message = llvm::formatv(
        "{0} outside argument '{1}': expected an offset in [{2}, {3}), got {4}",
        isWrite ? "writes" : "reads", reach.name, toOffset(reach.begin),
        toOffset(reach.end), toOffset(place.address));
    if (ArrayRef<int64_t> shape = getTileShape(tile.getType()); !shape.empty())
      message += llvm::formatv(
          " at element {0}",
          llvm::interleaved_array(delinearize(index, computeStrides(shape))));
    return llvm::createStringError(message);
  }
  return llvm::Error::success();
}

Expected<Data> Memory::read(Value tile, ArrayRef<Place> places,
                            const Datum *fallback) {
  if (llvm::Error error = check(tile, places, /*isWrite=*/false))
    return error;
  int64_t bytes = getElementBytes(tile.getType());
  bool isBool = Format(tile.getType()).getWidth() == 1;
  Datum result;
  for (auto [index, place] : llvm::enumerate(places)) {
    uint64_t bits = 0;
    if (place.active)
      std::memcpy(&bits, reinterpret_cast<const void *>(place.address), bytes);
    else if (fallback)
      bits = (*fallback)[index];
    result.bits.push_back(isBool ? bits != 0 : bits);
  }
  return Data{share(std::move(result))};
}

Expected<Data> Memory::write(Value tile, ArrayRef<Place> places,
                             const Datum &values) {
  if (llvm::Error error = check(tile, places, /*isWrite=*/true))
    return error;
  int64_t bytes = getElementBytes(tile.getType());
  for (auto [place, bits] : llvm::zip(places, values.bits))
    if (place.active)
      std::memcpy(reinterpret_cast<void *>(place.address), &bits, bytes);
  return Data();
}

Expected<Data> Memory::access(Operation *op, const Data &operands) {
  auto getOptional = [&](size_t index) {
    return index < operands.size() ? operands[index].get() : nullptr;
  };
  if (auto load = dyn_cast<LoadOp>(op)) {
    size_t rank = load.getOffsets().size();
    return read(
        load,
        getViewPlaces(load, *operands[0], ArrayRef(operands).slice(1, rank)),
        getOptional(1 + rank));
  }
  if (auto gather = dyn_cast<GatherOp>(op))
    return read(gather, getPointerPlaces(*operands[0], getOptional(1)),
                getOptional(2));
  Value tile = op->getOperand(0);
  return write(
      tile,
      isa<StoreOp>(op)
          ? getViewPlaces(tile, *operands[1], ArrayRef(operands).drop_front(2))
          : getPointerPlaces(*operands[1], getOptional(2)),
      *operands[0]);
}
