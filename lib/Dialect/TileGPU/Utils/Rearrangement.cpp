//===- Rearrangement.cpp - What shape operations do to layouts ------------===//

#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static ArrayRef<int64_t> getShape(Value value) {
  return getTileShape(value.getType());
}

bool tilegpu::canExchange(Operation *op) {
  return isa<ConvertLayoutOp, ReshapeOp, SliceOp, SlicesOp, ConcatOp>(op);
}

static bool keepsThreads(SliceOp slice, const Layout &layout) {
  return slice.getDynamicOffsets().empty() &&
         llvm::all_of(llvm::enumerate(slice.getStaticOffsets()), [&](auto it) {
           return layout.keepsThreads(it.index(), it.value(),
                                      slice.getStep(it.index()));
         });
}

static bool keepsThreads(SlicesOp slices, const Layout &layout) {
  int64_t rank = slices.getSliceType().getRank();
  return llvm::all_of(llvm::enumerate(slices.getOffsets()), [&](auto it) {
    return layout.keepsThreads(it.index() % rank, it.value());
  });
}

bool tilegpu::overlap(SlicesOp slices) {
  for (unsigned second : llvm::seq(slices.getNumResults()))
    for (unsigned first : llvm::seq(second))
      if (llvm::all_of(llvm::enumerate(slices.getSliceType().getShape()),
                       [&](auto it) {
                         return std::abs(slices.getStart(first)[it.index()] -
                                         slices.getStart(second)[it.index()]) <
                                it.value();
                       }))
        return true;
  return false;
}

static bool keepsThreads(ConcatOp concat, const Layout &layout) {
  int64_t axis = concat.getAxis();
  return llvm::all_of(concat.getParts().drop_back(), [&](Value part) {
    return layout.keepsThreads(axis, getShape(part)[axis]);
  });
}

std::optional<Layout> tilegpu::inferOperandLayout(Operation *op,
                                                  const Layout &result) {
  return TypeSwitch<Operation *, std::optional<Layout>>(op)
      .Case([&](BroadcastOp broadcast) {
        return result.unbroadcast(getShape(broadcast.getSource()),
                                  getShape(broadcast));
      })
      .Case([&](PermuteOp permute) {
        return result.permute(invertPermutationVector(permute.getOrder()));
      })
      .Case([&](ReshapeOp reshape) {
        return result.reshape(getShape(reshape), getShape(reshape.getSource()));
      })
      .Case<SliceOp, SlicesOp, ConcatOp>([&](auto cut) {
        return keepsThreads(cut, result) ? std::optional(result) : std::nullopt;
      })
      .Default([&](Operation *) { return result; });
}

std::optional<Layout> tilegpu::inferResultLayout(Operation *op,
                                                 const Layout &operand) {
  return TypeSwitch<Operation *, std::optional<Layout>>(op)
      .Case([&](PermuteOp permute) {
        return operand.permute(permute.getOrder());
      })
      .Case([&](ReshapeOp reshape) {
        return operand.reshape(getShape(reshape.getSource()),
                               getShape(reshape));
      })
      .Case<SliceOp, SlicesOp>([&](auto slice) {
        return keepsThreads(slice, operand) ? std::optional(operand)
                                            : std::nullopt;
      })
      .Case([&](ReduceOp reduce) { return operand.dropAxis(reduce.getAxis()); })
      .Default(std::nullopt);
}

std::pair<Layout, Coordinate> tilegpu::getPartialResults(ReduceOp reduce) {
  const Layout &input = getLayout(reduce.getInputs().front().getType());
  int64_t axis = reduce.getAxis();
  Coordinate shape(reduce.getInputShape());
  shape[axis] = 1;
  SmallVector<Digit> warps(input.getWarps());
  for (Digit &digit : warps)
    if (digit.axis == axis)
      digit.stride = std::exchange(shape[axis], shape[axis] * digit.size);
  return {Layout(input.collapse(axis).getLanes(), warps), shape};
}

static int64_t getElementBytes(Value value) {
  return getStorageBytes(getElementTypeOrSelf(value));
}

std::pair<Layout, Coordinate> tilegpu::getSpanTotals(ScanOp scan) {
  const Layout &input = getLayout(scan.getInputs().front().getType());
  int64_t axis = scan.getAxis();
  Coordinate shape(scan.getInputShape());
  int64_t span = *findWarpSpan(input, axis, shape[axis]);
  shape[axis] = llvm::divideCeilSigned(shape[axis], span);
  SmallVector<Digit> warps(input.getWarps());
  for (Digit &digit : warps)
    if (digit.axis == axis)
      digit.stride /= span;
  return {Layout(input.collapse(axis).getLanes(), warps), shape};
}

Layout tilegpu::getHeldLayout(Operation *product, const Layout &accumulator) {
  return getOperandLayout(accumulator, getElementBytes(product->getOperand(0)));
}

/// Gives every warp all of the `parts` along `axis`, for each input of `op`.
static SmallVector<Exchange, 1>
gatherAlong(Operation *op, int64_t axis,
            const std::pair<Layout, Coordinate> &parts) {
  auto &[layout, shape] = parts;
  SmallVector<Exchange, 1> exchanges;
  if (shape[axis] > 1)
    for (Value input : op->getOperands())
      exchanges.push_back(planExchange(
          shape, getElementBytes(input), Party::block(layout, shape),
          Party::block(layout.collapse(axis), shape)));
  return exchanges;
}

static Party getSliceReader(SliceOp slice, const Layout &layout) {
  Party reader =
      Party::block(layout, getShape(slice), slice.getStaticOffsets());
  for (auto [axis, origin] : llvm::enumerate(reader.origin)) {
    reader.steps[axis] = slice.getStep(axis);
    if (ShapedType::isDynamic(origin)) {
      origin = 0;
      reader.movingAxes.push_back(axis);
    }
  }
  return reader;
}

/// The reader's layout is laid over the whole source, whose rows are padded so
/// that vectors suit any length.
static Exchange planSlices(SlicesOp slices, const Layout &reader) {
  Value source = slices.getSource();
  Coordinate shape(getShape(source));
  int64_t bytes = getElementBytes(source);
  shape.back() = llvm::alignTo(
      shape.back(), std::gcd(reader.getRun(shape.size() - 1, shape.back()),
                             kVectorBytes / bytes));
  return planExchange(shape, bytes,
                      Party::block(getLayout(source.getType()), shape),
                      Party::block(reader, shape));
}

/// The exchange that writes `value` and reads it back in the same layout.
static Exchange planRoundTrip(Value value, int64_t warps) {
  Party party = hasLayout(value.getType())
                    ? Party::block(getLayout(value.getType()), getShape(value))
                    : Party::block(Layout::replicated(warps), {1});
  return planExchange(party.shape, getElementBytes(value), party, party);
}

/// One thread accesses each element, and tells those that hold copies of it.
static SmallVector<Exchange, 1> getAtomicExchanges(Operation *op) {
  Team team = getTeam(op);
  if (op->use_empty() || team.warps == 0 || team.single)
    return {};
  Value result = op->getResult(0);
  if (hasTileShape(result.getType()) &&
      !(hasLayout(result.getType()) && getLayout(result.getType()).hasCopies()))
    return {};
  return {planRoundTrip(result, team.warps)};
}

SmallVector<Exchange, 1> tilegpu::getExchanges(Operation *op) {
  if (isa<AtomicAccess>(op))
    return getAtomicExchanges(op);
  if (auto take = dyn_cast<TakeOp>(op))
    return {planRoundTrip(take.getSource(), getTeam(op).warps)};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return gatherAlong(op, reduce.getAxis(), getPartialResults(reduce));
  if (auto scan = dyn_cast<ScanOp>(op))
    return gatherAlong(op, scan.getAxis(), getSpanTotals(scan));
  if (!canExchange(op) || !hasLayout(op->getOperand(0).getType()))
    return {};

  Value source = op->getOperand(0), result = op->getResult(0);
  auto concat = dyn_cast<ConcatOp>(op);
  ValueRange parts =
      op->getOperands().take_front(concat ? concat.getParts().size() : 1);
  Layout layout =
      hasLayout(result.getType())
          ? getLayout(result.getType())
          : Layout::replicated(getLayout(source.getType()).getNumWarps());
  std::optional<Layout> inPlace = inferOperandLayout(op, layout);
  if (llvm::all_of(parts, [&](Value part) {
        return getLayout(part.getType()) == inPlace;
      }))
    return {};

  if (auto slices = dyn_cast<SlicesOp>(op))
    return {planSlices(slices, layout)};

  SmallVector<Party, 1> writers;
  Coordinate origin(getShape(source).size());
  for (Value part : parts) {
    writers.push_back(
        Party::block(getLayout(part.getType()), getShape(part), origin));
    if (concat)
      origin[concat.getAxis()] += getShape(part)[concat.getAxis()];
  }
  Party reader = Party::block(layout, getShape(result));
  if (auto slice = dyn_cast<SliceOp>(op))
    reader = getSliceReader(slice, layout);
  else if (isa<ReshapeOp>(op))
    reader.origin.clear();
  return {planExchange(getShape(concat ? result : source),
                       getElementBytes(result), writers, reader)};
}
