//===- AsyncCopies.cpp - Rings, and stores by TMA -------------------------===//
//
// A ring's slots are followed by two mbarriers for each: *full*, which
// completes a phase when the copies have landed, and *empty*, which does when
// every reading warp has released the slot. Each thread keeps its own count of
// how far it has filled, waited and released.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
enum Step : int8_t { Fill, Wait, Release, NumSteps };

/// A slot of a ring, on some lap.
struct Slot {
  Int start;
  Value full, empty;
  /// The lap's parity.
  Int phase;
};

class Ring {
public:
  Ring(Emitter &emitter, RingType type, ValueRange parts)
      : emitter(emitter), type(type), start(emitter.wrap(parts[0])),
        slots(emitter.wrap(parts[1])), cursors(parts[2]) {}

  /// A slot's number and a phase for each step.
  static constexpr int64_t kCursorWords = 2 * NumSteps;

  Slot getSlot(Int number, Int phase) const {
    Int full = start + slots * type.getSlotBytes() +
               number * (2 * RingType::kBarrierBytes);
    return {start + number * type.getSlotBytes(),
            emitter.getSharedAddress(full),
            emitter.getSharedAddress(full + RingType::kBarrierBytes), phase};
  }

  Value getCursorWord(int64_t word) const {
    return emitter.advance(cursors, emitter.i32(word * sizeof(int32_t)));
  }

  /// The slot whose turn it is for `step`.
  Slot takeNext(Step step) const {
    Value numberWord = getCursorWord(2 * step),
          phaseWord = getCursorWord(2 * step + 1);
    Int number = load(numberWord), phase = load(phaseWord), next = number + 1;
    Value wraps = next.equals(slots);
    LLVM::StoreOp::create(emitter, emitter.select(wraps, emitter.i32(0), next),
                          numberWord);
    LLVM::StoreOp::create(emitter, emitter.select(wraps, phase ^ 1, phase),
                          phaseWord);
    return getSlot(number, phase);
  }

private:
  Int load(Value word) const {
    return emitter.wrap(
        LLVM::LoadOp::create(emitter, emitter.getI32Type(), word));
  }

  Emitter &emitter;
  RingType type;
  Int start, slots;
  Value cursors;
};

/// A matrix in a view, as TMA names it.
class TensorMapPlace {
public:
  /// For view number `view` of `op`.
  TensorMapPlace(Emitter &emitter, Operation *op, size_t view,
                 const ViewMatrix &matrix, ArrayRef<ValueRange> offsets)
      : emitter(emitter) {
    size_t number = emitter.frame.tensorMapUses.at(op)[view];
    map = emitter.frame.tensorMaps[number];
    Coordinate axes = getTensorMapAxes(offsets.size(), matrix.columnAxis);
    rowAxis = llvm::find(axes, matrix.rowAxis) - axes.begin();
    boxRows = emitter.frame.launch.tensorMaps[number].box[rowAxis];
    if (emitter.frame.launch.standalone)
      hasElements = emitter.frame.haveElements[number];
    // Coordinates have 32 bits. From these bounds on, all is outside the view.
    for (int64_t axis : axes) {
      Int offset = emitter.wrap(offsets[axis].front());
      corner.push_back(hasElements
                           ? offset.to(64).clamp(-kFar, int64_t(INT32_MAX) + 1)
                           : offset.clamp(-kFar, kFar).to(32));
    }
  }

  Values getCoordinates(Int row, Int column) const {
    SmallVector<Int> sums = corner;
    Type type = Value(corner[0]).getType();
    sums[0] = sums[0] + column.to(type);
    sums[rowAxis] = sums[rowAxis] + row.to(type);
    if (hasElements)
      narrow(sums);
    return {sums.begin(), sums.end()};
  }

  Value map;
  int64_t boxRows;

private:
  static constexpr int64_t kFar = FactsAttr::kMaxBoundedExtent;

  /// A standalone kernel's view may be empty, or as long as coordinates go. The
  /// last row is outside any view, and unlike a column it need not be aligned.
  void narrow(MutableArrayRef<Int> sums) const {
    Value mayBeInside = emitter.both(hasElements, sums[0] <= INT32_MAX);
    for (Int &sum : sums)
      sum = sum.clamp(-kFar, INT32_MAX).to(32);
    sums[0] =
        emitter.wrap(emitter.select(mayBeInside, sums[0], emitter.i32(0)));
    sums[rowAxis] = emitter.wrap(
        emitter.select(mayBeInside, sums[rowAxis], emitter.i32(INT32_MAX)));
  }

  Emitter &emitter;
  int64_t rowAxis;
  SmallVector<Int> corner;
  /// Null unless the kernel is standalone.
  Value hasElements;
};
} // namespace

SmallVector<Type> tilegpu::getRingPartTypes(MLIRContext *context) {
  Type word = IntegerType::get(context, 32);
  return {word, word, LLVM::LLVMPointerType::get(context)};
}

static void waitFor(Emitter &emitter, Value barrier, Value phase) {
  if (!emitter.frame.architecture.hasHopperInstructions) {
    scf::WhileOp::create(
        emitter, TypeRange(), ValueRange(),
        [&](OpBuilder &builder, Location loc, ValueRange) {
          Value isComplete = NVVM::MBarrierTestWaitOp::create(
              builder, loc, builder.getI1Type(), barrier, phase);
          Value isPending = arith::XOrIOp::create(
              builder, loc, isComplete,
              arith::ConstantIntOp::create(builder, loc, 1, /*width=*/1));
          scf::ConditionOp::create(builder, loc, isPending, ValueRange());
        },
        [](OpBuilder &builder, Location loc, ValueRange) {
          scf::YieldOp::create(builder, loc);
        });
    return;
  }
  // How long the hardware may suspend the warp before it asks again.
  constexpr int64_t kNanoseconds = 10'000'000;
  NVVM::MBarrierTryWaitParityOp::create(emitter, barrier, phase,
                                        emitter.i32(kNanoseconds));
}

static Value isFirstLane(Emitter &emitter) {
  return (emitter.getThread() % kWarpSize).equals(0);
}

static Values lowerRing(RingOp op, Operands<RingOp>, Emitter &emitter) {
  Values parts = {emitter.i32(*getNumber<OffsetAttr>(op)),
                  emitter.i32(*op.getSlots())};
  {
    // LLVM keeps these in registers only if they are made on entry.
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPointToStart(op->getBlock());
    parts.push_back(LLVM::AllocaOp::create(
        emitter, emitter.getType<LLVM::LLVMPointerType>(), emitter.getI32Type(),
        emitter.i32(Ring::kCursorWords)));
  }
  Ring ring(emitter, op.getType(), parts);
  Int zero = emitter.i32(0);
  for (int64_t word : llvm::seq(Ring::kCursorWords))
    LLVM::StoreOp::create(emitter, zero, ring.getCursorWord(word));

  const RingUse &use = emitter.frame.ringUses.at(op);
  Int writers =
      emitter.i32(use.usesCpAsync ? use.writers.warps * kWarpSize : 1);
  Int readers = emitter.i32(use.readers.single ? 1 : use.readers.warps);
  if (use.isPaired)
    readers = readers * emitter.getClusterSize();
  emitter.when(emitter.isLeader(), [&] {
    for (int64_t number : llvm::seq(*op.getSlots())) {
      Slot slot = ring.getSlot(emitter.i32(number), zero);
      NVVM::MBarrierInitOp::create(emitter, slot.full, writers, Value());
      NVVM::MBarrierInitOp::create(emitter, slot.empty, readers, Value());
    }
    if (!use.usesCpAsync)
      emitter.fenceAsync();
  });
  // One barrier serves a run of rings.
  if (!isa<RingOp>(op->getNextNode()))
    emitter.frame.launch.paired ? emitter.syncCluster() : emitter.syncTeam();
  return parts;
}

/// With `half`, makes only every other box from that one, for both blocks.
static void copyIn(Emitter &emitter, const TensorMapPlace &source,
                   BufferType type, Int start, Value barrier,
                   std::optional<Int> half = std::nullopt) {
  BufferLayout buffer = type.getLayout();
  Type target = getPointerType(emitter.getContext(), kClusterSpace);
  Value bothBlocks = half ? Value(emitter.i32(0b11).to(16)) : nullptr;
  int64_t box = 0;
  for (int64_t column = 0; column < type.getColumns();
       column += buffer.getPanelColumns())
    for (int64_t row = 0; row < type.getRows(); row += source.boxRows)
      emitter.when(half ? half->equals(box++ % 2) : nullptr, [&] {
        Value address = LLVM::AddrSpaceCastOp::create(
            emitter, target,
            emitter.getSharedAddress(start +
                                     buffer.getPlainOffset(row, column)));
        NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
            emitter, address, source.map,
            source.getCoordinates(emitter.i32(row), emitter.i32(column)),
            barrier,
            /*im2colOffsets=*/ValueRange(), bothBlocks,
            /*l2CacheHint=*/Value(), NVVM::TMALoadMode::TILE,
            /*isCTAOnly=*/false, NVVM::CTAGroupKindAttr(),
            /*predicate=*/Value());
      });
}

/// `isShared` says whether the other block of a pair wants the same.
static void copyInShared(Emitter &emitter, const TensorMapPlace &source,
                         BufferType type, Int start, Value barrier,
                         Value isShared) {
  auto branch = scf::IfOp::create(
      emitter, emitter.both(isShared, emitter.getClusterSize() > 1),
      /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(branch.thenBlock());
  copyIn(emitter, source, type, start, barrier,
         emitter.wrap(NVVM::ClusterId::create(emitter, emitter.getI32Type())));
  emitter.setInsertionPointToStart(branch.elseBlock());
  copyIn(emitter, source, type, start, barrier);
}

static void lowerRingFill(RingFillOp op, Operands<RingFillOp> operands,
                          Emitter &emitter) {
  RingType type = op.getRing().getType();
  auto buffers =
      llvm::map_to_vector(type.getBuffers(), llvm::CastTo<BufferType>);
  int64_t bytes = 0;
  for (BufferType buffer : buffers)
    bytes += buffer.getRows() * buffer.getColumns() *
             buffer.getLayout().getElementBytes();

  const RingUse &use = emitter.frame.ringUses.at(op);
  Slot slot = Ring(emitter, type, operands.getRing()).takeNext(Fill);
  emitter.when(use.usesCpAsync ? nullptr : emitter.isLeader(), [&] {
    // On the first lap, the phase before counts as complete.
    waitFor(emitter, slot.empty, slot.phase ^ 1);
    if (!use.usesCpAsync)
      NVVM::MBarrierArriveExpectTxOp::create(
          emitter, Type(), slot.full, emitter.i32(bytes),
          NVVM::MemScopeKind::CTA, /*relaxed=*/false, /*predicate=*/Value());
    ArrayRef<ValueRange> offsets = operands.getOffsets();
    for (auto [index, matrix] : llvm::enumerate(op.getSources())) {
      ArrayRef<ValueRange> corner = offsets.take_front(matrix.offsets.size());
      offsets = offsets.drop_front(corner.size());
      Int start = slot.start + type.getBufferOffset(index);
      if (use.usesCpAsync)
        copyByThreads(emitter, use.writers.warps, matrix,
                      emitter.frame.copies.at(op)[index],
                      operands.getViews()[index], getScalars(corner),
                      buffers[index], start);
      else if (!op.getShared().empty() &&
               !matchPattern(op.getShared()[index], m_Zero()))
        copyInShared(emitter,
                     TensorMapPlace(emitter, op, index, matrix, corner),
                     buffers[index], start, slot.full,
                     operands.getShared()[index].front());
      else
        copyIn(emitter, TensorMapPlace(emitter, op, index, matrix, corner),
               buffers[index], start, slot.full);
    }
    // Each thread arrives once its own copies have landed.
    if (use.usesCpAsync)
      NVVM::CpAsyncMBarrierArriveOp::create(emitter, slot.full, /*noinc=*/true);
  });
}

static SmallVector<Values>
lowerRingWait(RingWaitOp op, Operands<RingWaitOp> operands, Emitter &emitter) {
  RingType type = op.getRing().getType();
  Slot slot = Ring(emitter, type, operands.getRing()).takeNext(Wait);
  waitFor(emitter, slot.full, slot.phase);
  const RingUse &use = emitter.frame.ringUses.at(op);
  if (use.usesCpAsync && use.usesWgmma)
    emitter.fenceAsync();
  SmallVector<Values> buffers;
  for (size_t index : llvm::seq(op.getNumResults()))
    buffers.push_back({slot.start + type.getBufferOffset(index)});
  return buffers;
}

static void lowerRingRelease(RingReleaseOp op, Operands<RingReleaseOp> operands,
                             Emitter &emitter) {
  Slot slot = Ring(emitter, op.getRing().getType(), operands.getRing())
                  .takeNext(Release);
  // Waiting for a wgmma has already brought the warp's lanes together.
  const RingUse &use = emitter.frame.ringUses.at(op);
  if (use.usesLoads) {
    if (!use.usesCpAsync)
      emitter.fenceAsync();
    emitter.syncWarp();
  }
  if (use.isPaired) {
    // Lane i tells block i. A release at the cluster's scope would cost a
    // fence.
    Int lane = emitter.getThread() % kWarpSize;
    Value address =
        LLVM::PtrToIntOp::create(emitter, emitter.getI32Type(), slot.empty);
    emitter.assemble(
        "{\n\t.reg .b32 theirs;\n\t"
        "@$2 mapa.shared::cluster.u32 theirs, $0, $1;\n\t"
        "@$2 mbarrier.arrive.shared::cluster.b64 _, [theirs];\n\t}",
        /*tied=*/{}, {address, lane, lane < emitter.getClusterSize()});
    return;
  }
  emitter.when(isFirstLane(emitter), [&] {
    NVVM::MBarrierArriveOp::create(emitter, Type(), slot.empty,
                                   /*count=*/Value());
  });
}

static void lowerAsyncStore(AsyncStoreOp op, Operands<AsyncStoreOp> operands,
                            Emitter &emitter) {
  RankedTensorType tile = op.getValue().getType();
  Registers registers = getRegisters(tile);
  BufferType piece = AsyncStoreOp::getPieceType(tile);
  Layout pieceLayout(getLayout(tile).getLanes(), {});
  Registers pieceRegisters(pieceLayout, piece.getShape());

  constexpr int64_t kStageBytes = kFragmentRows * BufferLayout::kMaxPanelBytes;
  int64_t stagingBytes =
      AsyncStoreOp::getStagingBytesPerWarp(getTeam(op).warps);
  int64_t stages = stagingBytes / kStageBytes;
  Int staging = emitter.getWarp() * stagingBytes + *getNumber<OffsetAttr>(op);
  SmallVector<Int, 3> corner = splitDigits(
      emitter, emitter.getWarp(), getLayout(tile).getWarps(), /*rank=*/2);
  TensorMapPlace target(emitter, op, 0, op.getTarget(), operands.getOffsets());

  int64_t sent = 0;
  forEachBlock(registers, piece.getColumns(), [&](int64_t row, int64_t column) {
    Values values;
    for (int64_t index : llvm::seq(pieceRegisters.size())) {
      Coordinate offset = pieceRegisters.getOffset(index);
      values.push_back(operands.getValue()[registers.getIndex(
          {row + offset[0], column + offset[1]})]);
    }
    // An earlier store may have ended on any stage.
    NVVM::CpAsyncBulkWaitGroupOp::create(emitter, sent == 0 ? 0 : stages - 1,
                                         emitter.getUnitAttr());
    emitter.syncWarp();
    Int stage = staging + sent++ % stages * kStageBytes;
    writeBuffer(emitter, BufferPlace::atStart(emitter, piece, stage),
                pieceLayout, piece.getShape(), values);
    emitter.fenceAsync();
    emitter.syncWarp();
    emitter.when(isFirstLane(emitter), [&] {
      NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
          emitter, target.map, emitter.getSharedAddress(stage),
          target.getCoordinates(corner[0] + row, corner[1] + column),
          /*l2CacheHint=*/Value(), NVVM::TMAStoreMode::TILE,
          /*predicate=*/Value());
      NVVM::CpAsyncBulkCommitGroupOp::create(emitter);
    });
  });
}

static void lowerAsyncStoreWait(AsyncStoreWaitOp, Operands<AsyncStoreWaitOp>,
                                Emitter &emitter) {
  NVVM::CpAsyncBulkWaitGroupOp::create(emitter, 0, emitter.getUnitAttr());
}

void tilegpu::addAsyncCopyLowerings(Lowerings &lowerings) {
  lowerings.add(lowerRing);
  lowerings.add(lowerRingFill);
  lowerings.add(lowerRingWait);
  lowerings.add(lowerRingRelease);
  lowerings.add(lowerAsyncStore);
  lowerings.add(lowerAsyncStoreWait);
}
