//===- Scans.cpp - Running combinations across threads --------------------===//
//
// The axis is cut into ever longer spans: a thread's run, then twice that for
// each bit of the lane's number, and last what one warp holds in a row. Going
// up, each span's total is found. Coming down, each span learns what lies
// before it.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// One element of each of the scan's tiles. Empty, it stands for the
/// identities.
using Tuple = Values;
/// A tuple for each span of a line, by its offset along the axis.
using Line = std::map<int64_t, Tuple>;
/// A thread's lines, in the order of their registers.
using Lines = SmallVector<Line>;

class Scanner {
public:
  Scanner(ScanOp op, Emitter &emitter);

  Lines toLines(const Registers &registers, ArrayRef<Values> tiles) const;
  SmallVector<Values> toTiles(const Registers &registers,
                              const Lines &lines) const;
  /// What comes before each span of `lines`, or with `inclusive` up to its end.
  /// The lanes' bits from number `level` lie between the spans.
  Lines scan(const Lines &lines, size_t level, bool inclusive);

private:
  Tuple combine(const Tuple &earlier, const Tuple &later) const;
  Tuple select(Value condition, Tuple chosen, Tuple otherwise) const;
  Lines scanLanes(const Lines &totals, size_t level);
  Lines scanWarps(const Lines &totals);
  /// Visits the spans of `line` in the scan's direction.
  void walk(const Line &line,
            function_ref<void(int64_t, const Tuple &)> visit) const;

  mutable ScanOp op;
  Emitter &emitter;
  Tuple identities;
  int64_t warpSpan;
  /// The stride along the axis of each bit of a lane's number, and that bit.
  SmallVector<std::pair<int64_t, int64_t>> laneBits;
};
} // namespace

Scanner::Scanner(ScanOp op, Emitter &emitter) : op(op), emitter(emitter) {
  for (Attribute identity : op.getIdentities())
    identities.push_back(
        arith::ConstantOp::create(emitter, cast<TypedAttr>(identity)));
  const Layout &layout = getLayout(op.getInputs().front().getType());
  warpSpan =
      *findWarpSpan(layout, op.getAxis(), op.getInputShape()[op.getAxis()]);
  int64_t bit = 1;
  for (Digit digit : layout.getLanes())
    for (int64_t step = 1; step < digit.size; step *= 2, bit *= 2)
      if (digit.axis == op.getAxis())
        laneBits.emplace_back(digit.stride * step, bit);
  llvm::sort(laneBits);
}

/// Visits each register with the number of its line, and its offset in that.
static void forEachRegister(
    const Registers &registers, int64_t axis,
    function_ref<void(int64_t index, size_t line, int64_t offset)> visit) {
  size_t line = 0;
  for (int64_t first : llvm::seq(registers.size())) {
    Coordinate offset = registers.getOffset(first);
    if (offset[axis] != 0)
      continue;
    for (int64_t position : registers.getOffsets(axis)) {
      offset[axis] = position;
      visit(registers.getIndex(offset), line, position);
    }
    ++line;
  }
}

Lines Scanner::toLines(const Registers &registers,
                       ArrayRef<Values> tiles) const {
  Lines lines(registers.size() / registers.getOffsets(op.getAxis()).size());
  forEachRegister(registers, op.getAxis(),
                  [&](int64_t index, size_t line, int64_t offset) {
                    for (const Values &tile : tiles)
                      lines[line][offset].push_back(tile[index]);
                  });
  return lines;
}

SmallVector<Values> Scanner::toTiles(const Registers &registers,
                                     const Lines &lines) const {
  SmallVector<Values> tiles(identities.size(), Values(registers.size()));
  forEachRegister(registers, op.getAxis(),
                  [&](int64_t index, size_t line, int64_t offset) {
                    for (auto [tile, value] :
                         llvm::zip_equal(tiles, lines[line].at(offset)))
                      tile[index] = value;
                  });
  return tiles;
}

Tuple Scanner::combine(const Tuple &earlier, const Tuple &later) const {
  if (earlier.empty() || later.empty())
    return earlier.empty() ? later : earlier;
  return tilegpu::combine(emitter, op.getCombiner(), earlier, later);
}

Tuple Scanner::select(Value condition, Tuple chosen, Tuple otherwise) const {
  Tuple result;
  for (auto [index, identity] : llvm::enumerate(identities))
    result.push_back(
        emitter.select(condition, chosen.empty() ? identity : chosen[index],
                       otherwise.empty() ? identity : otherwise[index]));
  return result;
}

void Scanner::walk(const Line &line,
                   function_ref<void(int64_t, const Tuple &)> visit) const {
  if (op.getReverse())
    for (auto &[offset, tuple] : llvm::reverse(line))
      visit(offset, tuple);
  else
    for (auto &[offset, tuple] : line)
      visit(offset, tuple);
}

Lines Scanner::scan(const Lines &lines, size_t level, bool inclusive) {
  bool hasLanes = level < laneBits.size();
  int64_t span = hasLanes ? laneBits[level].first : warpSpan;
  Lines results(lines.size()), totals(lines.size());
  for (auto [line, result, total] : llvm::zip_equal(lines, results, totals))
    walk(line, [&](int64_t offset, const Tuple &tuple) {
      Tuple &running = total[offset - offset % span];
      Tuple before = std::exchange(running, combine(running, tuple));
      result[offset] = inclusive ? running : before;
    });
  Lines earlier = hasLanes ? scanLanes(totals, level) : scanWarps(totals);
  for (auto [result, before] : llvm::zip_equal(results, earlier))
    for (auto &[offset, tuple] : result)
      tuple = combine(before[offset - offset % span], tuple);
  return results;
}

Lines Scanner::scanLanes(const Lines &totals, size_t level) {
  int64_t bit = laneBits[level].second;
  Value isLater = (emitter.getThread() & bit).equals(op.getReverse() ? 0 : bit);
  Lines others = totals, pairs = totals;
  for (auto [line, joined] : llvm::zip_equal(others, pairs))
    for (auto &[offset, other] : line) {
      Tuple own = other;
      for (Value &value : other)
        value = emitter.shuffle(value, NVVM::ShflKind::bfly, emitter.i32(bit));
      Tuple first = select(isLater, other, own);
      joined[offset] = combine(first, select(isLater, own, other));
    }
  Lines earlier = scan(pairs, level + 1, /*inclusive=*/false);
  for (auto [line, before] : llvm::zip_equal(others, earlier))
    for (auto &[offset, other] : line)
      before[offset] =
          select(isLater, combine(before[offset], other), before[offset]);
  return earlier;
}

/// Every thread runs through all the warps' totals, and keeps what precedes its
/// own.
Lines Scanner::scanWarps(const Lines &totals) {
  Lines earlier(totals.size());
  SmallVector<Exchange, 1> plans = getExchanges(op);
  if (plans.empty())
    return earlier;
  auto [layout, shape] = getSpanTotals(op);
  Seat seat(emitter, layout, shape);
  Lines numbered(totals.size());
  for (auto [line, renumbered] : llvm::zip_equal(totals, numbered))
    for (auto &[offset, total] : line)
      renumbered[offset / warpSpan] = total;
  SmallVector<Values> tiles = toTiles(seat.getRegisters(), numbered);
  for (auto [index, plan, tile] : llvm::enumerate(plans, tiles)) {
    if (index > 0)
      emitter.syncTeam();
    tile = exchange(emitter, op, plan, ValueRange(tile));
  }

  int64_t axis = op.getAxis();
  Lines all = toLines(Registers(layout.collapse(axis), shape), tiles);
  for (auto [line, before] : llvm::zip_equal(all, earlier)) {
    Tuple running;
    walk(line, [&](int64_t number, const Tuple &total) {
      // The warp that holds this span, and its place in that warp.
      int64_t holder = 0;
      for (Digit digit : layout.getWarps())
        if (digit.axis == axis)
          holder += number / digit.stride % digit.size * digit.stride;
      Tuple &kept = before[(number - holder) * warpSpan];
      kept = kept.empty()
                 ? running
                 : select(seat.getOrigin()[axis].equals(holder), running, kept);
      if (kept.empty())
        kept = identities;
      running = combine(running, total);
    });
  }
  return earlier;
}

static SmallVector<Values> lowerScan(ScanOp op, Operands<ScanOp> operands,
                                     Emitter &emitter) {
  Type type = op.getInputs().front().getType();
  auto tiles = llvm::to_vector_of<Values>(operands.getInputs());
  // Going forwards, padding reaches only padding.
  if (op.getReverse())
    maskPadding(emitter, type, op.getAxis(), op.getIdentities(), tiles);
  Scanner scanner(op, emitter);
  Registers registers = getRegisters(type);
  return scanner.toTiles(registers,
                         scanner.scan(scanner.toLines(registers, tiles),
                                      /*level=*/0, /*inclusive=*/true));
}

void tilegpu::addScanLowerings(Lowerings &lowerings) {
  lowerings.add(lowerScan);
}
