//===- Subscripts.cpp - Reading and replacing parts of a tile -------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

namespace {
/// Evenly spaced positions along one axis.
struct Cut {
  /// Inside the axis, with room for the rest.
  Operand start;
  int64_t length;
  int64_t step = 1;
};

/// What some subscripts pick. Tiles among them pick from the whole of their
/// axes.
struct Selection {
  SmallVector<Cut> cuts;
  /// The result's shape, if there are no such tiles.
  Shape shape;
  /// Those tiles, by their axis in `shape`.
  SmallVector<std::pair<size_t, Tile>> pickers;
  /// Whether other subscripts stand between those that are numbers or tiles.
  bool isScattered = false;
};
} // namespace

/// An `int32` from `least` to `most`, where `position` may count from `extent`.
static Tile clampPosition(KernelBuilder &b, const Tile &position,
                          int64_t extent, int64_t least, int64_t most) {
  if (!isInteger(position.dtype))
    typeError("expected an integer subscript, got {0}", position.dtype);
  Tile wide = getBitWidth(position.dtype) < 32
                  ? astype(b, position, DType::Int32)
                  : position;
  if (isSigned(wide.dtype) && extent != 0)
    wide = where(b, compare(b, Comparison::Less, wide, int64_t(0)),
                 binary(b, Binary::Add, wide, extent), wide);
  wide =
      binary(b, Binary::Maximum, binary(b, Binary::Minimum, wide, most), least);
  return astype(b, wide, DType::Int32);
}

/// `length` positions from `start`, which counts from the end if `wraps`.
static Cut cutFrom(KernelBuilder &b, const Operand &start, int64_t length,
                   int64_t step, int64_t extent, bool wraps) {
  if (!isInteger(getDType(start)) || !getShape(start).empty())
    typeError(
        "expected a position to be an integer scalar, got {0} of shape {1}",
        getDType(start), getShape(start));
  int64_t reach = 0;
  if (length < 1 || llvm::MulOverflow(length - 1, step, reach) ||
      reach >= extent || reach <= -extent)
    valueError("expected a part of 1 to {0} elements, got {1}", extent, length);
  int64_t least = std::max<int64_t>(-reach, 0),
          most = extent - 1 - std::max<int64_t>(reach, 0);
  step = length == 1 ? 1 : step;
  std::optional<int64_t> known = getKnownInteger(b, start);
  if (!known)
    return {clampPosition(b, toTile(b, start), wraps ? extent : 0, least, most),
            length, step};
  int64_t first = wraps && *known < 0 ? *known + extent : *known;
  if (first < least || first > most)
    valueError("position {0} is out of range for {1} of {2} elements", *known,
               length, extent);
  return {first, length, step};
}

namespace {
/// A constant plus multiples of values, in wrapping arithmetic.
struct LinearSum {
  void add(Value value, uint64_t factor, int depth = 0) {
    constexpr int kMaxDepth = 8;
    Operation *op = depth < kMaxDepth ? value.getDefiningOp() : nullptr;
    // Folding puts a constant factor on the right.
    std::optional<int64_t> multiple =
        isa_and_present<arith::MulIOp>(op)
            ? getConstantIntValue(op->getOperand(1))
            : std::nullopt;
    if (std::optional<int64_t> number = getConstantIntValue(value)) {
      constant += factor * *number;
    } else if (isa_and_present<arith::AddIOp, arith::SubIOp>(op)) {
      add(op->getOperand(0), factor, depth + 1);
      add(op->getOperand(1), isa<arith::AddIOp>(op) ? factor : -factor,
          depth + 1);
    } else if (multiple) {
      add(op->getOperand(0), factor * *multiple, depth + 1);
    } else {
      factors[value] += factor;
    }
  }

  uint64_t constant = 0;
  DenseMap<Value, uint64_t> factors;
};
} // namespace

/// `stop - start`, if it is the same whatever the values that they come from.
static std::optional<int64_t>
findDistance(KernelBuilder &b, const Operand &start, const Operand &stop) {
  Tile distance = binary(b, Binary::Sub, stop, start);
  if (!isInteger(distance.dtype) || !distance.shape.empty())
    return std::nullopt;
  LinearSum sum;
  sum.add(b.getState().get(distance), 1);
  if (llvm::any_of(sum.factors, [](auto term) { return term.second != 0; }))
    return std::nullopt;
  return llvm::SignExtend64(sum.constant, getBitWidth(distance.dtype));
}

static Cut cutRange(KernelBuilder &b, const Interval &range, int64_t extent) {
  int64_t step = range.step;
  if (step == 0)
    valueError("expected the step of a slice not to be zero");
  auto resolve = [&](const std::optional<Operand> &bound,
                     bool isStart) -> std::optional<int64_t> {
    int64_t before = step < 0 ? -1 : 0, after = before + extent;
    if (!bound)
      return isStart == (step > 0) ? before : after;
    std::optional<int64_t> known = getKnownInteger(b, *bound);
    return known ? std::optional(std::clamp(
                       *known < 0 ? *known + extent : *known, before, after))
                 : std::nullopt;
  };
  std::optional<int64_t> start = resolve(range.start, true),
                         stop = resolve(range.stop, false);
  std::optional<int64_t> distance;
  if (start && stop)
    distance = *stop - *start;
  else if (range.start && range.stop)
    distance = findDistance(b, *range.start, *range.stop);
  if (!distance || *distance == INT64_MIN)
    typeError("expected a slice whose length is constant, such as t[i:i + 4] "
              "or t[Slice(i, 4)]");
  return cutFrom(b, start ? Operand(*start) : *range.start,
                 std::max<int64_t>(llvm::divideCeilSigned(*distance, step), 0),
                 step, extent,
                 /*wraps=*/true);
}

/// Replaces the ellipsis, or the missing last subscripts, by whole ranges.
static Subscripts complete(Subscripts subscripts, size_t rank) {
  auto isEllipsis = [](const Subscript &s) {
    return std::holds_alternative<Ellipsis>(s);
  };
  if (llvm::none_of(subscripts, isEllipsis))
    subscripts.emplace_back(Ellipsis());
  if (llvm::count_if(subscripts, isEllipsis) > 1)
    valueError("expected at most one ellipsis");
  size_t used = llvm::count_if(subscripts,
                               [](const Subscript &s) {
                                 return !std::holds_alternative<NewAxis>(s);
                               }) -
                1;
  if (used > rank)
    typeError("expected at most {0} subscripts, got {1}", rank, used);
  subscripts.insert(subscripts.erase(llvm::find_if(subscripts, isEllipsis)),
                    rank - used, Interval());
  return subscripts;
}

static Selection select(KernelBuilder &b, const Shape &shape,
                        const Subscripts &subscripts) {
  Selection selection;
  // An ellipsis stands between them even where it stands for no axis.
  std::optional<size_t> last;
  for (auto [number, subscript] : llvm::enumerate(subscripts)) {
    if (!std::holds_alternative<Operand>(subscript))
      continue;
    selection.isScattered |= last && *last + 1 != number;
    last = number;
  }
  for (const Subscript &subscript : complete(subscripts, shape.size())) {
    if (std::holds_alternative<NewAxis>(subscript)) {
      selection.shape.push_back(1);
      continue;
    }
    int64_t extent = shape[selection.cuts.size()];
    const auto *position = std::get_if<Operand>(&subscript);
    if (position && getShape(*position).empty()) {
      selection.cuts.push_back(
          cutFrom(b, *position, 1, 1, extent, /*wraps=*/true));
      continue;
    }
    if (position)
      selection.pickers.emplace_back(
          selection.shape.size(),
          clampPosition(b, *asTile(*position), extent, 0, extent - 1));
    if (const auto *span = std::get_if<Span>(&subscript))
      selection.cuts.push_back(
          cutFrom(b, span->start, span->length, 1, extent, /*wraps=*/false));
    else
      selection.cuts.push_back(cutRange(
          b, position ? Interval() : std::get<Interval>(subscript), extent));
    selection.shape.push_back(selection.cuts.back().length);
  }
  return selection;
}

/// NumPy's indexing by tiles: their common shape takes the place of their axes.
static Tile pick(KernelBuilder &b, const Tile &x,
                 ArrayRef<std::pair<size_t, Tile>> pickers, bool goesFirst) {
  SmallVector<int64_t> strides = computeSuffixProduct(x.shape);
  Operand flat = int64_t(0);
  auto others = llvm::to_vector(llvm::seq(x.shape.size()));
  for (const auto &[axis, positions] : pickers) {
    flat = binary(b, Binary::Add, flat,
                  binary(b, Binary::Mul, positions, strides[axis]));
    llvm::erase(others, axis);
  }

  size_t place = goesFirst ? 0 : pickers.front().first;
  Shape picked = getShape(flat), shape;
  for (size_t axis : others)
    shape.push_back(x.shape[axis]);
  shape.insert(shape.begin() + place, picked.begin(), picked.end());
  size_t pickedRank = picked.size();
  picked.resize(shape.size() - place, 1);
  flat = reshape(b, flat, picked);
  for (auto [number, axis] : llvm::enumerate(others)) {
    Tile positions = getPositions(
        b, shape, number < place ? number : number + pickedRank, DType::Int32);
    flat = binary(b, Binary::Add, flat,
                  binary(b, Binary::Mul, positions, strides[axis]));
  }

  State &state = b.getState();
  Value source = state.get(reshape(b, x, {-1}));
  return state.make<TakeOp>(x.dtype, state.getType(x.dtype, shape), source,
                            state.get(broadcastTo(b, flat, shape)));
}

Tile frontend::subscript(KernelBuilder &b, const Tile &x,
                         const Subscripts &subscripts) {
  Selection selection = select(b, x.shape, subscripts);
  State &state = b.getState();
  Tile part = x;
  if (!x.shape.empty()) {
    SmallVector<Value> dynamic;
    SmallVector<int64_t> offsets, lengths, steps;
    for (const Cut &cut : selection.cuts) {
      offsets.push_back(asTile(cut.start) ? ShapedType::kDynamic
                                          : std::get<int64_t>(cut.start));
      if (asTile(cut.start))
        dynamic.push_back(state.toIndex(cut.start, "a position"));
      lengths.push_back(cut.length);
      steps.push_back(cut.step);
    }
    bool isStepped =
        llvm::any_of(steps, [](int64_t step) { return step != 1; });
    part = state.make<SliceOp>(
        x.dtype, state.getType(x.dtype, lengths), state.get(x), dynamic,
        offsets, isStepped ? state.ir.getDenseI64ArrayAttr(steps) : nullptr);
  }
  part = reshape(b, part, selection.shape);
  return selection.pickers.empty()
             ? part
             : pick(b, part, selection.pickers, selection.isScattered);
}

/// Stretches `part` along `axis` to `extent`, with its elements where `cut`
/// says. `numbers` gives, for each position, the element that belongs there.
static Tile spread(KernelBuilder &b, const Tile &part, size_t axis,
                   const Cut &cut, int64_t extent, const Tile &numbers) {
  if (part.shape[axis] == 1)
    return part;
  if (asTile(cut.start) || cut.step != 1)
    return pick(b, part,
                {{axis, clampPosition(b, reshape(b, numbers, {-1}), 0, 0,
                                      cut.length - 1)}},
                /*goesFirst=*/false);
  std::vector<Tile> parts;
  auto pad = [&](int64_t length) {
    Shape shape = part.shape;
    shape[axis] = length;
    if (length > 0)
      parts.push_back(full(b, shape, false, part.dtype));
  };
  int64_t start = std::get<int64_t>(cut.start);
  pad(start);
  parts.push_back(part);
  pad(extent - start - cut.length);
  return concatenate(b, parts, axis);
}

Tile frontend::update(KernelBuilder &b, const Tile &x,
                      const Subscripts &subscripts, const Operand &value) {
  Selection selection = select(b, x.shape, subscripts);
  if (!selection.pickers.empty())
    fail(Error::Kind::Unsupported,
         "a tile of positions can only read; use where to update");
  Shape lengths;
  for (const Cut &cut : selection.cuts)
    lengths.push_back(cut.length);
  Tile part =
      getShape(value).empty()
          ? conform(b, value, x.dtype, Shape(lengths.size(), 1))
          : reshape(b, conform(b, value, x.dtype, selection.shape), lengths);

  Operand isReplaced = true;
  for (auto [axis, cut] : llvm::enumerate(selection.cuts)) {
    if (cut.length == x.shape[axis] && cut.step == 1)
      continue;
    Tile distances =
        binary(b, Binary::Sub, getPositions(b, x.shape, axis, DType::Int32),
               cut.start);
    Tile numbers = binary(b, Binary::FloorDiv, distances, cut.step);
    Tile isInside = compare(b, Comparison::Less,
                            astype(b, numbers, DType::UInt32), cut.length);
    Tile isOnStep =
        compare(b, Comparison::Equal, binary(b, Binary::Mul, numbers, cut.step),
                distances);
    isReplaced = binary(b, Binary::And, isReplaced,
                        binary(b, Binary::And, isInside, isOnStep));
    part = spread(b, part, axis, cut, x.shape[axis], numbers);
  }
  return where(b, isReplaced, part, x);
}
