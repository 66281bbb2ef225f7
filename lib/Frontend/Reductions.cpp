//===- Reductions.cpp - Reductions and scans ------------------------------===//

#include "State.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

std::vector<Tile>
KernelBuilder::beginCombiner(const std::vector<Tile> &inputs) {
  if (inputs.empty())
    valueError("expected at least one tile to combine");
  Shape shape;
  for (const Tile &input : inputs)
    shape = getCommonShape(shape, input.shape);
  Variables broadcast;
  SmallVector<Type> types;
  for (const Tile &input : inputs) {
    broadcast.emplace_back(broadcastTo(*this, input, shape));
    types.push_back(state->getType(input.dtype));
  }
  types.append(SmallVector<Type>(types));

  Body &body = state->open(Body::Combiner, types);
  body.inputs = broadcast;
  std::vector<Tile> arguments;
  for (auto [number, argument] : llvm::enumerate(body.block->getArguments()))
    arguments.push_back(
        state->wrap(argument, inputs[number % inputs.size()].dtype));
  return arguments;
}

namespace {
/// A finished combiner, and what it is to combine.
struct Combination {
  Combination(KernelBuilder &b, const Operands &combined,
              const Operands &givenIdentities);

  std::vector<Tile> finish(State &state, Operation *op) const;

  Block *block;
  std::vector<Tile> tiles;
  SmallVector<Value> inputs;
  ArrayAttr identities;
};
} // namespace

Combination::Combination(KernelBuilder &b, const Operands &combined,
                         const Operands &givenIdentities) {
  State &state = b.getState();
  if (state.bodies.empty() || state.bodies.back().kind != Body::Combiner)
    fail(Error::Kind::Internal, "no combiner was begun");
  for (const Variable &input : state.bodies.back().inputs)
    tiles.push_back(std::get<Tile>(input));
  if (combined.size() != tiles.size() || givenIdentities.size() != tiles.size())
    typeError("expected {0} combined values and identities, got {1} and {2}",
              tiles.size(), combined.size(), givenIdentities.size());
  SmallVector<Value> yielded;
  for (auto [value, tile] : llvm::zip_equal(combined, tiles))
    yielded.push_back(state.get(conform(b, value, tile.dtype, {})));
  for (Operation &op : *state.bodies.back().block)
    if (!(op.hasTrait<OpTrait::Elementwise>() || isa<arith::ConstantOp>(op)) ||
        !llvm::all_of(op.getResultTypes(), isNumberType))
      typeError(
          "expected the combining function to do only arithmetic on scalars, "
          "with no loop that is not unrolled");
  YieldOp::create(state.ir, yielded);
  block = state.close(Body::Combiner).block;

  SmallVector<Attribute> constants;
  for (auto [identity, tile] : llvm::zip_equal(givenIdentities, tiles)) {
    inputs.push_back(state.get(tile));
    std::optional<Operand> known =
        asTile(identity) ? getConstant(b, *asTile(identity)) : identity;
    if (!known)
      typeError("expected an identity to be a constant scalar");
    matchPattern(state.get(castImplicitly(b, *known, tile.dtype)),
                 m_Constant(&constants.emplace_back()));
  }
  identities = state.ir.getArrayAttr(constants);
}

std::vector<Tile> Combination::finish(State &state, Operation *op) const {
  Region &region = op->getRegion(0);
  region.getBlocks().splice(region.end(), state.looseBlocks.getBlocks(), block);
  std::vector<Tile> results;
  for (auto [result, tile] : llvm::zip_equal(op->getResults(), tiles))
    results.push_back(state.wrap(result, tile.dtype));
  return results;
}

std::vector<Tile> frontend::endReduce(KernelBuilder &b,
                                      const Operands &combined,
                                      const Operands &identities, int64_t axis,
                                      bool keepDims) {
  Combination combination(b, combined, identities);
  Shape shape = combination.tiles.front().shape;
  axis = normalizeAxis(axis, shape.size());
  shape.erase(shape.begin() + axis);
  State &state = b.getState();
  auto types = llvm::map_to_vector(combination.tiles, [&](const Tile &tile) {
    return state.getType(tile.dtype, shape);
  });
  std::vector<Tile> results = combination.finish(
      state, ReduceOp::create(state.ir, types, combination.inputs, axis,
                              combination.identities));
  if (keepDims)
    for (Tile &result : results)
      result = expandDims(b, result, axis);
  return results;
}

std::vector<Tile> frontend::endScan(KernelBuilder &b, const Operands &combined,
                                    const Operands &identities, int64_t axis,
                                    bool reverse) {
  Combination combination(b, combined, identities);
  axis = normalizeAxis(axis, combination.tiles.front().shape.size());
  State &state = b.getState();
  return combination.finish(
      state, ScanOp::create(state.ir, ValueRange(combination.inputs).getTypes(),
                            combination.inputs, axis, reverse,
                            combination.identities));
}

static Operand getIdentity(Binary kind, DType dtype, const Numerics &numerics) {
  if (kind == Binary::Add && isFloat(dtype))
    return numerics.rounding == Rounding::Down ? 0.0 : -0.0;
  if (kind == Binary::Add || kind == Binary::Mul)
    return int64_t(kind == Binary::Mul);
  if (kind != Binary::Minimum && kind != Binary::Maximum)
    fail(Error::Kind::Internal, "not a reduction");
  bool isLeast = kind == Binary::Maximum;
  // Only NaN leaves a row of nothing but NaN as it is.
  if (isFloat(dtype))
    return !numerics.propagateNaN ? NAN : isLeast ? -HUGE_VAL : HUGE_VAL;
  unsigned width = dtype == DType::Bool ? 1 : getBitWidth(dtype);
  if (isSigned(dtype))
    return isLeast ? llvm::minIntN(width) : llvm::maxIntN(width);
  return isLeast ? 0 : llvm::maxUIntN(width);
}

/// Widens what is to be summed or multiplied, and gives the type of the result.
static std::pair<Tile, DType> prepare(KernelBuilder &b, Binary kind,
                                      const Operand &operand,
                                      const Numerics &numerics) {
  Tile x = toTile(b, operand);
  if (kind != Binary::Add && kind != Binary::Mul)
    return {x, x.dtype};
  if (x.dtype == DType::Bool)
    return {astype(b, x, DType::Int32), DType::Int32};
  bool isNarrow = x.dtype == DType::Float16 || x.dtype == DType::BFloat16;
  return {isNarrow && numerics.rounding == Rounding::Nearest
              ? astype(b, x, DType::Float32)
              : x,
          x.dtype};
}

Tile frontend::reduce(KernelBuilder &b, Binary kind, const Operand &operand,
                      const std::optional<Shape> &given, bool keepDims,
                      const Numerics &numerics) {
  auto [x, dtype] = prepare(b, kind, operand, numerics);
  Shape axes(x.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (given)
    axes = *given;
  for (int64_t &axis : axes)
    axis = normalizeAxis(axis, x.shape.size());
  llvm::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end())
    valueError("expected different axes, got {0}", *given);

  // Rows are combined with one another first: that needs no work across a
  // vector.
  for (auto [done, axis] : llvm::enumerate(axes)) {
    std::vector<Tile> pair = b.beginCombiner({x});
    x = endReduce(b, {binary(b, kind, pair[0], pair[1], numerics)},
                  {getIdentity(kind, x.dtype, numerics)},
                  keepDims ? axis : axis - static_cast<int64_t>(done), keepDims)
            .front();
  }
  return astype(b, x, dtype);
}

Tile frontend::scan(KernelBuilder &b, Binary kind, const Tile &operand,
                    int64_t axis, bool reverse, const Numerics &numerics) {
  auto [x, dtype] = prepare(b, kind, operand, numerics);
  std::vector<Tile> pair = b.beginCombiner({x});
  return astype(b,
                endScan(b, {binary(b, kind, pair[0], pair[1], numerics)},
                        {getIdentity(kind, x.dtype, numerics)}, axis, reverse)
                    .front(),
                dtype);
}

Tile frontend::argReduce(KernelBuilder &b, Binary kind, const Operand &operand,
                         std::optional<int64_t> given, bool keepDims,
                         bool propagateNaN) {
  Tile x = given ? toTile(b, operand) : reshape(b, operand, {-1});
  int64_t axis = normalizeAxis(given.value_or(0), x.shape.size());
  Tile positions = getPositions(b, x.shape, axis, DType::Int32);
  Operand worst = getIdentity(kind, x.dtype, {.propagateNaN = true});

  // A NaN becomes the best or the worst number. A high bit in the positions
  // settles its ties with real infinities.
  constexpr int64_t kLosesTies = 1 << 30;
  if (isFloat(x.dtype)) {
    Tile isNaN = unary(b, Unary::IsNaN, x);
    x = where(b, isNaN, propagateNaN ? -std::get<double>(worst) : worst, x);
    positions = where(b, compare(b, Comparison::Equal, isNaN, propagateNaN),
                      positions, binary(b, Binary::Or, positions, kLosesTies));
  }

  std::vector<Tile> pairs = b.beginCombiner({x, positions});
  const Tile &first = pairs[0], &firstAt = pairs[1], &second = pairs[2],
             &secondAt = pairs[3];
  Tile keepsFirst = where(
      b, compare(b, Comparison::Equal, first, second),
      compare(b, Comparison::Less, firstAt, secondAt),
      compare(b,
              kind == Binary::Maximum ? Comparison::Greater : Comparison::Less,
              first, second));
  Operands combined = {where(b, keepsFirst, first, second),
                       where(b, keepsFirst, firstAt, secondAt)};
  Tile found =
      endReduce(b, combined, {worst, int64_t(INT32_MAX)}, axis, keepDims)
          .back();
  found = binary(b, Binary::And, found, kLosesTies - 1);
  return !given && keepDims
             ? reshape(b, found, Shape(getShape(operand).size(), 1))
             : found;
}
