//===- Accesses.cpp - Checked reads and writes ----------------------------===//

#include "Memory.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

static_assert(std::endian::native == std::endian::little,
              "an element is copied to the low bytes of 64 bits");

LogicalResult interpreter::checkDefined(Operation *load, StringRef use,
                                        Reporter report) {
  if (!load)
    return success();
  InFlightDiagnostic error = report() << "uses undefined padding as " << use;
  error.attachNote(load->getLoc()) << "the padding was loaded here";
  return error;
}

/// What an atomic update leaves in memory.
static uint64_t update(AtomicKind kind, const Format &format, uint64_t old,
                       uint64_t value) {
  auto onFloats = [&](double (*combine)(double, double)) {
    return format.fromDouble(
        combine(format.toDouble(old), format.toDouble(value)));
  };
  bool isLess = format.toSigned(old) < format.toSigned(value);
  switch (kind) {
  case AtomicKind::Exchange:
    return value;
  case AtomicKind::Add:
    return format.isFloat() ? onFloats([](double a, double b) { return a + b; })
                            : format.fromInteger(old + value);
  case AtomicKind::Min:
    return format.isFloat() ? onFloats(std::fmin) : isLess ? old : value;
  case AtomicKind::Max:
    return format.isFloat() ? onFloats(std::fmax) : isLess ? value : old;
  case AtomicKind::UMin:
    return std::min(old, value);
  case AtomicKind::UMax:
    return std::max(old, value);
  case AtomicKind::And:
    return old & value;
  case AtomicKind::Or:
    return old | value;
  case AtomicKind::Xor:
    return old ^ value;
  }
  llvm_unreachable("unknown atomic update");
}

static Type getAccessedType(Operation *op) {
  if (auto critical = dyn_cast<CriticalOp>(op))
    return getPointeeType(critical.getLock().getType());
  return (op->getNumResults() ? op->getResult(0) : op->getOperand(0)).getType();
}

/// One run of one operation.
class Memory::Access {
public:
  Access(Memory &memory, Operation *op, const Data &operands, Reporter report)
      : memory(memory), op(op), operands(operands), report(report),
        type(getAccessedType(op)), format(type), bytes(getElementBytes(type)) {}

  FailureOr<Data> run(LoadOp load) {
    if (failed(locateInView(load)))
      return failure();
    return read(get(load.getPadding()), load.getUndefinedPadding());
  }
  FailureOr<Data> run(StoreOp store) {
    if (failed(locateInView(store)))
      return failure();
    return write(*get(store.getValue()));
  }
  FailureOr<Data> run(GatherOp gather) {
    if (failed(locatePointers(gather)))
      return failure();
    return read(get(gather.getFallback()));
  }
  FailureOr<Data> run(AtomicLoadOp load) {
    if (failed(locatePointers(load)))
      return failure();
    return read(nullptr);
  }
  template <typename Op>
    requires llvm::is_one_of<Op, ScatterOp, AtomicStoreOp>::value
  FailureOr<Data> run(Op scatter) {
    if (failed(locatePointers(scatter)))
      return failure();
    return write(*get(scatter.getValues()));
  }
  FailureOr<Data> run(AtomicOp atomic) {
    const Datum &values = *get(atomic.getValues());
    if (failed(locatePointers(atomic)) || failed(checkValues(values)))
      return failure();
    return modify([&](size_t i, uint64_t old) -> std::optional<uint64_t> {
      return update(atomic.getKind(), format, old, values[i]);
    });
  }
  FailureOr<Data> run(AtomicCasOp swap) {
    const Datum &expected = *get(swap.getExpected()),
                &desired = *get(swap.getDesired());
    if (failed(locatePointers(swap)) || failed(checkValues(expected)) ||
        failed(checkValues(desired)))
      return failure();
    return modify([&](size_t i, uint64_t old) {
      return old == expected[i] ? std::optional(desired[i]) : std::nullopt;
    });
  }

  LogicalResult setLock(bool takes) {
    const Datum &lock = *operands[0];
    if (failed(checkDefined(lock.findTaint(), "an address", report)))
      return failure();
    places.push_back({0, lock[0], lock.origins[0]});
    if (failed(checkReach(/*isWrite=*/true)))
      return failure();
    if (takes && peek(places[0]) != 0)
      return report() << "never gets its lock: expected 0 in it, got "
                      << peek(places[0]);
    if (takes && memory.races)
      memory.races->acquire(lock[0]);
    if (failed(write({{takes}, {}})))
      return failure();
    if (!takes && memory.races)
      memory.races->release(lock[0]);
    return success();
  }

private:
  /// Where an element that is neither masked off nor past an edge lies.
  struct Place {
    size_t index;
    uint64_t address;
    unsigned origin;
  };

  /// Null for an optional operand that is absent.
  const Datum *get(Value operand) const {
    for (auto [value, datum] : llvm::zip_equal(op->getOperands(), operands))
      if (value == operand)
        return datum.get();
    return nullptr;
  }

  size_t getSize() const {
    return ShapedType::getNumElements(getTileShape(type));
  }

  template <typename Op>
  LogicalResult locateInView(Op access) {
    const Datum &view = *get(access.getView());
    if (failed(checkDefined(view.findTaint(), "an address", report)))
      return failure();
    SmallVector<int64_t> offsets;
    for (Value offset : access.getOffsets()) {
      if (failed(checkDefined(get(offset)->findTaint(), "an address", report)))
        return failure();
      offsets.push_back((*get(offset))[0]);
    }
    size_t rank = offsets.size(), next = 0;
    forEachPosition(getTileShape(type), [&](ArrayRef<int64_t> at) {
      Place place = {next++, view.bits[0], view.origins[0]};
      for (size_t axis = 0; axis < rank; ++axis) {
        // An overflow gives a negative index, which is rightly outside.
        auto index = static_cast<int64_t>(uint64_t(offsets[axis]) + at[axis]);
        if (index < 0 || index >= static_cast<int64_t>(view.bits[1 + axis]))
          return;
        place.address += index * view.bits[1 + rank + axis] * bytes;
      }
      places.push_back(place);
    });
    if (!access.getInBounds() || places.size() == getSize())
      return success();
    return report() << "is out of bounds: expected a tile of ["
                    << getTileShape(type) << "] at [" << offsets
                    << "] to lie inside extents ["
                    << llvm::to_vector_of<int64_t>(
                           ArrayRef(view.bits).slice(1, rank))
                    << "] of argument '" << memory.reaches[view.origins[0]].name
                    << "'";
  }

  template <typename Op>
  LogicalResult locatePointers(Op access) {
    const Datum &pointers = *get(access.getPointers()),
                *mask = get(access.getMask());
    if (mask && failed(checkDefined(mask->findTaint(), "a mask", report)))
      return failure();
    for (size_t i : llvm::seq(pointers.size())) {
      if (mask && !(*mask)[i])
        continue;
      if (failed(checkDefined(pointers.getTaint(i), "an address", report)))
        return failure();
      places.push_back({i, pointers[i], pointers.origins[i]});
    }
    return success();
  }

  LogicalResult checkValues(const Datum &values) const {
    return success(llvm::all_of(places, [&](const Place &place) {
      return succeeded(checkDefined(values.getTaint(place.index),
                                    "a value to write", report));
    }));
  }

  int64_t toOffset(const Reach &reach, uint64_t address) const {
    return static_cast<int64_t>(address - reach.base) / bytes;
  }

  LogicalResult checkReach(bool isWrite) const {
    for (const Place &place : places) {
      const Reach &reach = memory.reaches[place.origin];
      if (isWrite && reach.forbiddenAlias)
        return report() << "writes argument '" << reach.name
                        << "', which overlaps '"
                        << memory.reaches[*reach.forbiddenAlias].name
                        << "' in spite of noalias";
      if (place.address >= reach.begin && place.address < reach.end)
        continue;
      InFlightDiagnostic error =
          report() << (isWrite ? "writes" : "reads") << " outside argument '"
                   << reach.name << "': expected an offset in ["
                   << toOffset(reach, reach.begin) << ", "
                   << toOffset(reach, reach.end) << "), got "
                   << toOffset(reach, place.address);
      if (ArrayRef<int64_t> shape = getTileShape(type); !shape.empty())
        error << " at element ["
              << delinearize(place.index, computeStrides(shape)) << "]";
      return error;
    }
    return success();
  }

  LogicalResult checkRaces(ArrayRef<Place> touched, bool isWrite) const {
    if (!memory.races)
      return success();
    SmallVector<uint64_t> addresses = llvm::map_to_vector(
        touched, [](const Place &place) { return place.address; });
    auto atomic = dyn_cast<AtomicAccess>(op);
    bool isShared = atomic && atomic.getScope() != MemoryScope::Block;
    if (isShared && !isWrite && atomic.acquires())
      memory.races->acquire(addresses);
    if (auto race = memory.races->access(op, addresses, bytes, isWrite)) {
      const Reach &reach =
          memory.reaches[std::ranges::find(touched, race->address,
                                           &Place::address)
                             ->origin];
      InFlightDiagnostic error =
          report() << "races with block (" << ArrayRef(race->block) << "): it "
                   << (isWrite ? "writes" : "reads") << " offset "
                   << toOffset(reach, race->address) << " of argument '"
                   << reach.name << "', which that block "
                   << (race->isWrite ? "writes" : "reads");
      error.attachNote(race->op->getLoc()) << "the other access is here";
      return error;
    }
    if (isShared && isWrite && atomic.releases())
      memory.races->release(addresses);
    return success();
  }

  uint64_t peek(const Place &place) const {
    uint64_t stored = 0;
    std::memcpy(&stored, reinterpret_cast<const void *>(place.address), bytes);
    return format.getWidth() == 1 ? stored != 0 : format.fromStored(stored);
  }

  void poke(const Place &place, uint64_t bits) const {
    memory.changes += peek(place) != bits;
    uint64_t stored = format.toStored(bits);
    std::memcpy(reinterpret_cast<void *>(place.address), &stored, bytes);
  }

  FailureOr<Data> read(const Datum *fallback,
                       bool isRestUndefined = false) const {
    if (failed(checkReach(/*isWrite=*/false)) ||
        failed(checkRaces(places, /*isWrite=*/false)))
      return failure();
    Datum result;
    result.bits.resize(getSize());
    auto place = places.begin();
    for (size_t i : llvm::seq(result.size())) {
      if (place != places.end() && place->index == i) {
        result.bits[i] = peek(*place++);
      } else if (fallback) {
        result.bits[i] = (*fallback)[i];
        result.taint(i, fallback->getTaint(i));
      } else if (isRestUndefined) {
        result.taint(i, op);
      }
    }
    return Data{share(std::move(result))};
  }

  FailureOr<Data> write(const Datum &values) const {
    if (failed(checkValues(values)) || failed(checkReach(/*isWrite=*/true)) ||
        failed(checkRaces(places, /*isWrite=*/true)))
      return failure();
    for (const Place &place : places)
      poke(place, values[place.index]);
    return Data();
  }

  /// `getNext` gives what replaces an element, if anything does.
  FailureOr<Data> modify(
      function_ref<std::optional<uint64_t>(size_t, uint64_t)> getNext) const {
    if (failed(checkReach(/*isWrite=*/true)) ||
        failed(checkRaces(places, /*isWrite=*/false)))
      return failure();
    Datum result;
    result.bits.resize(getSize());
    std::vector<Place> written;
    for (const Place &place : places) {
      uint64_t old = result.bits[place.index] = peek(place);
      if (std::optional<uint64_t> next = getNext(place.index, old)) {
        poke(place, *next);
        written.push_back(place);
      }
    }
    if (failed(checkRaces(written, /*isWrite=*/true)))
      return failure();
    return Data{share(std::move(result))};
  }

  Memory &memory;
  Operation *op;
  const Data &operands;
  Reporter report;
  /// Of what is read or written.
  Type type;
  Format format;
  int64_t bytes;
  std::vector<Place> places;
};

FailureOr<Data> Memory::access(Operation *op, const Data &operands,
                               Reporter report) {
  return TypeSwitch<Operation *, FailureOr<Data>>(op)
      .Case<LoadOp, StoreOp, GatherOp, ScatterOp, AtomicOp, AtomicCasOp,
            AtomicLoadOp, AtomicStoreOp>([&](auto known) {
        return Access(*this, op, operands, report).run(known);
      });
}

LogicalResult Memory::setLock(CriticalOp op, const DatumRef &pointer,
                              bool takes, Reporter report) {
  return Access(*this, op, {pointer}, report).setLock(takes);
}
