//===- Exchanges.cpp - Sending elements through shared memory -------------===//
//
// The scratch may be smaller than the shared tile. It then holds one window of
// the tile in each round.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// The elements of the shared tile that the scratch holds in one round.
struct Round {
  int64_t begin, end;
  /// Where the tile's first element would be in shared memory.
  int64_t origin;
  bool isOnly;
};

/// One party's accesses to the scratch.
class Participant {
public:
  Participant(Emitter &emitter, const Placement &placement,
              int64_t elementBytes, std::optional<Shift> shift)
      : seat(emitter, placement.layout, placement.shape), emitter(emitter),
        placement(placement), elementBytes(elementBytes),
        first{seat.getLinearOrigin(placement.strides)} {
    for (auto [axis, stride] : llvm::enumerate(placement.strides))
      (stride < 0 ? first.least : first.most) +=
          stride * placement.layout.getMaxThreadOffset(axis);
    if (shift)
      first = {first.elements + shift->elements, first.least + shift->least,
               first.most + shift->most};
    base = emitter.getSharedAddress(first.elements * elementBytes);
  }

  using Visitor = function_ref<void(Value address, Value predicate,
                                    ArrayRef<int64_t> indices)>;

  /// Visits the vector at `offset`, if some thread has it in `round`.
  void visitVector(const Round &round, const Coordinate &offset,
                   ArrayRef<int64_t> indices, Visitor visit) const {
    int64_t distance =
        std::inner_product(offset.begin(), offset.end(),
                           placement.strides.begin(), placement.base);
    int64_t begin = round.begin - distance, end = round.end - distance;
    if (first.most < begin || first.least >= end)
      return;
    Value predicate = seat.holds(offset);
    if (!round.isOnly && first.least < begin)
      predicate = emitter.both(predicate, first.elements >= begin);
    if (!round.isOnly && first.most >= end)
      predicate = emitter.both(predicate, first.elements < end);
    visit(emitter.advance(base,
                          emitter.i32(round.origin + distance * elementBytes)),
          predicate, indices);
  }

  void forEachVector(const Round &round, Visitor visit) const {
    seat.getRegisters().forEachVector(
        placement.axis, placement.width,
        [&](const Coordinate &offset, ArrayRef<int64_t> indices) {
          visitVector(round, offset, indices, visit);
        });
  }

  const Seat seat;

private:
  Emitter &emitter;
  const Placement &placement;
  int64_t elementBytes;
  /// From the party's first element to this thread's.
  Shift first;
  Value base;
};
} // namespace

/// Calls `read` in each round, once the writers have filled the scratch.
static void forEachRound(Emitter &emitter, Operation *op, const Exchange &plan,
                         ArrayRef<ValueRange> written,
                         function_ref<void(const Round &)> read) {
  int64_t offset = *getNumber<OffsetAttr>(op);
  int64_t window =
      llvm::alignDown(*getNumber<ScratchBytesAttr>(op), kVectorBytes) /
      plan.elementBytes;

  for (int64_t begin = 0; begin < plan.elements; begin += window) {
    Round round = {begin, begin + window, offset - begin * plan.elementBytes,
                   /*isOnly=*/plan.elements <= window};
    if (begin > 0)
      emitter.syncTeam();
    for (auto [placement, values] : llvm::zip_equal(plan.writers, written)) {
      Participant writer(emitter, placement, plan.elementBytes, std::nullopt);
      writer.forEachVector(round, [&](Value address, Value predicate,
                                      ArrayRef<int64_t> indices) {
        storeVector(emitter, address,
                    emitter.both(predicate, writer.seat.isFirstCopy()), values,
                    indices);
      });
    }
    emitter.syncTeam();
    read(round);
  }
}

Values tilegpu::exchange(Emitter &emitter, Operation *op, const Exchange &plan,
                         ArrayRef<ValueRange> written,
                         std::optional<Shift> shift) {
  Participant reader(emitter, plan.reader, plan.elementBytes, shift);
  Values registers(reader.seat.getRegisters().size(),
                   emitter.zero(written.front().front().getType()));
  forEachRound(emitter, op, plan, written, [&](const Round &round) {
    reader.forEachVector(
        round, [&](Value address, Value predicate, ArrayRef<int64_t> indices) {
          loadVector(emitter, address, predicate, registers, indices);
        });
  });
  return registers;
}

Values tilegpu::exchangeAt(Emitter &emitter, Operation *op,
                           const Exchange &plan, ValueRange written,
                           ArrayRef<Coordinate> offsets) {
  int64_t axis = plan.reader.axis, width = plan.reader.width;
  // Each vector that holds a wanted element, and its first register.
  std::map<Coordinate, int64_t> vectors;
  SmallVector<int64_t> wanted;
  for (Coordinate offset : offsets) {
    int64_t lane = offset[axis] % width;
    offset[axis] -= lane;
    wanted.push_back(
        vectors.try_emplace(offset, vectors.size() * width).first->second +
        lane);
  }

  Participant reader(emitter, plan.reader, plan.elementBytes, std::nullopt);
  Values registers(vectors.size() * width,
                   emitter.zero(written.front().getType()));
  forEachRound(emitter, op, plan, written, [&](const Round &round) {
    for (const auto &[offset, first] : vectors)
      reader.visitVector(
          round, offset, llvm::to_vector(llvm::seq(first, first + width)),
          [&](Value address, Value predicate, ArrayRef<int64_t> indices) {
            loadVector(emitter, address, predicate, registers, indices);
          });
  });
  return llvm::map_to_vector<6>(
      wanted, [&](int64_t index) { return registers[index]; });
}

Values tilegpu::lookUp(Emitter &emitter, Operation *op, const Exchange &plan,
                       ValueRange written, ArrayRef<Int> positions) {
  Values registers(positions.size(), emitter.zero(written.front().getType()));
  forEachRound(emitter, op, plan, written, [&](const Round &round) {
    for (auto [index, position] : llvm::enumerate(positions)) {
      Value isHeld = round.isOnly ? nullptr
                                  : (position - round.begin)
                                        .is(arith::CmpIPredicate::ult,
                                            round.end - round.begin);
      loadVector(
          emitter,
          emitter.getSharedAddress(position * plan.elementBytes + round.origin),
          isHeld, registers, index);
    }
  });
  return registers;
}
