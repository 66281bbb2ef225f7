//===- RowBinder.cpp - A tile expression along one row --------------------===//

#include "RowBinder.h"
#include "Layout.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

static Lanes makeUniform(Value scalar) { return {scalar, nullptr, {}}; }

/// `addresses`, advanced by `distances` of the elements that `offset` counts.
static Value advanceAddresses(Emitter &emitter, OffsetOp offset,
                              Value addresses, Value distances) {
  Type pointee = getElementTypeOrSelf(getPointeeType(offset.getType()));
  Value wide = emitter.resize(distances, emitter.getIndexType());
  Value bytes = emitter.createOrFold<arith::MulIOp>(
      wide, emitter.constant(wide.getType(), getStorageBytes(pointee)));
  return emitter.createOrFold<arith::AddIOp>(addresses, bytes);
}

Operation *cpu::cloneOnLanes(Emitter &emitter, Operation *op,
                             ValueRange operands) {
  Operation *copy = emitter.clone(*op);
  copy->setOperands(operands);
  // The tile dialect lets a product and a sum fuse.
  TypeSwitch<Operation *>(copy)
      .Case<arith::AddFOp, arith::SubFOp, arith::MulFOp>([](auto arithmetic) {
        arithmetic.setFastmath(arithmetic.getFastmath() |
                               arith::FastMathFlags::contract);
      });
  for (Value result : copy->getResults())
    result.setType(withLaneType(operands.front().getType(),
                                getLaneType(getElementTypeOrSelf(result))));
  return copy;
}

static Value applyToLanes(Emitter &emitter, OpResult result,
                          ValueRange operands) {
  if (auto offset = dyn_cast<OffsetOp>(result.getOwner()))
    return advanceAddresses(emitter, offset, operands[0], operands[1]);
  return cloneOnLanes(emitter, result.getOwner(), operands)
      ->getResult(result.getResultNumber());
}

const Lanes *RowBinder::bind(Value value, const Coordinates &coordinates) {
  Scope scope{coordinates};
  return bind(value, scope);
}

SmallVector<const Lanes *> RowBinder::bindAll(ValueRange values,
                                              const Coordinates &coordinates) {
  Scope scope{coordinates};
  return llvm::map_to_vector(values,
                             [&](Value value) { return bind(value, scope); });
}

const Lanes *RowBinder::bind(Value value, Scope &scope) {
  if (!value)
    return nullptr;
  if (const Lanes *known = scope.bound.lookup(value))
    return known;
  Lanes lanes = makeUniform(value);
  if (isTile(value))
    lanes = bindTile(value, scope);
  else if (isa<PointerType>(value.getType()))
    lanes = makeUniform(emitter.getAddress(value));
  return scope.bound[value] = &allLanes.emplace_back(std::move(lanes));
}

Value RowBinder::get(const Lanes *lanes, Chunk &chunk) {
  if (!lanes)
    return {};
  if (Value known = chunk.computed.lookup(lanes))
    return known;
  Value vector = lanes->uniform ? emitter.splat(lanes->uniform, chunk.width)
                                : lanes->compute(chunk);
  return chunk.computed[lanes] = vector;
}

Lanes RowBinder::bindTile(Value tile, Scope &scope) {
  Operation *op = tile.getDefiningOp();
  const Coordinates &coordinates = scope.coordinates;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return makeUniform(arith::ConstantOp::create(
        emitter, cast<SplatElementsAttr>(constant.getValue())
                     .getSplatValue<TypedAttr>()));
  if (auto iota = dyn_cast<IotaOp>(op))
    return bindIota(iota, coordinates.front());
  if (auto read = dyn_cast<ReadOp>(op))
    return bindAccess(Access(row, getElementTypeOrSelf(tile), read.getBuffer(),
                             read.getStrides(), coordinates),
                      {});
  if (auto load = dyn_cast<LoadOp>(op)) {
    auto view = load.getView().getDefiningOp<MakeViewOp>();
    row.addLookahead(view, load.getOffsets(), getTileShape(tile.getType()),
                     coordinates);
    return bindAccess(
        Access(row, Access::Kind::Load, view, load.getOffsets(), coordinates),
        load.getPadding());
  }
  if (auto gather = dyn_cast<GatherOp>(op))
    return bindGather(gather, scope);
  if (!isa<BroadcastOp, PermuteOp, ReshapeOp, SliceOp>(op))
    return bindElementwise(cast<OpResult>(tile), scope);

  const Lanes *source =
      bind(op->getOperand(0), getSourceCoordinates(op, coordinates));
  return {source->uniform,
          [source, this](Chunk &chunk) { return get(source, chunk); },
          source->progression};
}

Coordinates RowBinder::getSourceCoordinates(Operation *op,
                                            const Coordinates &result) {
  ArrayRef<int64_t> shape = getTileShape(op->getOperand(0).getType());
  Coordinates source(shape.size(), {emitter.index(0), 0});
  if (isa<BroadcastOp>(op)) {
    for (int64_t axis : getLongAxes(shape))
      source[axis] = result[axis + result.size() - shape.size()];
  } else if (auto permute = dyn_cast<PermuteOp>(op)) {
    for (auto [axis, coordinate] : llvm::zip(permute.getOrder(), result))
      source[axis] = coordinate;
  } else if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    for (auto [from, to] : llvm::zip_equal(
             getLongAxes(shape), getLongAxes(getTileShape(reshape.getType()))))
      source[from] = result[to];
  } else {
    auto slice = cast<SliceOp>(op);
    for (auto [axis, offset] : llvm::enumerate(slice.getMixedOffsets())) {
      auto [least, greatest] = slice.getOffsetRange(axis);
      std::optional<int64_t> known = getConstantIntValue(offset);
      Index start =
          known ? emitter.index(*known) : emitter.index(cast<Value>(offset));
      int64_t step = slice.getStep(axis);
      source[axis] = {start.max(least).min(greatest) +
                          result[axis].first * step,
                      result[axis].step * step};
    }
  }
  return source;
}

Lanes RowBinder::bindIota(IotaOp iota, Coordinate coordinate) {
  Type type = iota.getType().getElementType();
  Value first = emitter.resize(coordinate.first, type);
  if (coordinate.step == 0)
    return makeUniform(first);
  Value step = emitter.constant(type, coordinate.step);
  auto compute = [=, this](Chunk &chunk) -> Value {
    Value positions =
        emitter.count(emitter.resize(chunk.position, type), chunk.width);
    Value moved = emitter.createOrFold<arith::MulIOp>(
        positions, emitter.splat(step, chunk.width));
    return emitter.createOrFold<arith::AddIOp>(
        moved, emitter.splat(first, chunk.width));
  };
  return {{}, compute, Progression{first, step, {}}};
}

Lanes RowBinder::bindAccess(const Access &access, Value padding) {
  if (access.isUniform())
    return makeUniform(access.loadUniform(padding));
  return {{}, [=](Chunk &chunk) { return access.load(chunk, padding); }, {}};
}

RowBinder::Run RowBinder::findRun(const Lanes *pointers, Type element) {
  if (!pointers->progression)
    return {};
  auto [first, step, condition] = *pointers->progression;
  condition = emitter.both(
      condition, emitter.index(step).equals(getStorageBytes(element)));
  if (matchPattern(condition, m_Zero()))
    return {};
  row.requireInside(condition);
  return {emitter.getPointer(first), !matchPattern(condition, m_One())};
}

Lanes RowBinder::bindGather(GatherOp gather, Scope &scope) {
  Type element = getElementTypeOrSelf(gather.getType());
  const Lanes *pointers = bind(gather.getPointers(), scope);
  const Lanes *mask = bind(gather.getMask(), scope);
  const Lanes *fallback = bind(gather.getFallback(), scope);
  if (pointers->uniform && (!mask || mask->uniform) &&
      (!fallback || fallback->uniform))
    return makeUniform(loadLanes(emitter, element,
                                 emitter.getPointer(pointers->uniform), 0,
                                 mask ? mask->uniform : Value(),
                                 fallback ? fallback->uniform : Value()));

  Run run = findRun(pointers, element);
  auto compute = [=, this](Chunk &chunk) {
    auto type = VectorType::get(chunk.width, element);
    Value valid = emitter.both(chunk.mask, get(mask, chunk));
    Value otherwise = get(fallback, chunk);
    if (run.covers(chunk))
      return loadLanes(emitter, type, run.pointer, chunk.position, valid,
                       otherwise);
    return gatherLanes(emitter, type, get(pointers, chunk), valid, otherwise);
  };
  return {{}, compute, {}};
}

Lanes RowBinder::bindElementwise(OpResult result, Scope &scope) {
  SmallVector<const Lanes *> inputs;
  for (Value operand : result.getOwner()->getOperands())
    inputs.push_back(bind(operand, scope));
  Values scalars = llvm::map_to_vector(
      inputs, [](const Lanes *input) { return input->uniform; });
  if (!llvm::is_contained(scalars, Value()))
    return makeUniform(applyToLanes(emitter, result, scalars));

  auto compute = [=, this](Chunk &chunk) {
    Values vectors;
    for (const Lanes *input : inputs)
      vectors.push_back(get(input, chunk));
    return applyToLanes(emitter, result, vectors);
  };
  return {{}, compute, followProgression(result.getOwner(), inputs)};
}

std::optional<Progression> RowBinder::getProgression(const Lanes *lanes) {
  if (!lanes->uniform)
    return lanes->progression;
  return Progression{
      lanes->uniform, emitter.constant(lanes->uniform.getType(), 0), {}};
}

/// Widened integers still progress only if the narrow ones did not wrap.
std::optional<Progression> RowBinder::resize(Progression progression,
                                             Type type) {
  auto [first, step, condition] = progression;
  Type from = first.getType();
  if (from.isInteger(1) || type.isInteger(1))
    return std::nullopt;
  if (getStorageBytes(from) < getStorageBytes(type)) {
    Index last =
        emitter.toIndex(step) * (row.length - 1) + emitter.toIndex(first);
    condition = emitter.both(
        condition, emitter.toIndex(emitter.resize(last, from)).equals(last));
  }
  return Progression{emitter.resize(first, type), emitter.resize(step, type),
                     condition};
}

std::optional<Progression>
RowBinder::followProgression(Operation *op, ArrayRef<const Lanes *> inputs) {
  bool resizes = isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op);
  if (!resizes &&
      !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, OffsetOp>(op))
    return std::nullopt;
  std::optional<Progression> lhs = getProgression(inputs[0]), rhs;
  if (lhs && resizes)
    return resize(*lhs, getElementTypeOrSelf(op->getResult(0)));
  if (lhs)
    rhs = getProgression(inputs[1]);
  if (rhs && isa<OffsetOp>(op))
    rhs = resize(*rhs, emitter.getIndexType());
  if (!rhs)
    return std::nullopt;

  if (isa<arith::MulIOp>(op)) {
    if (inputs[0]->uniform)
      lhs->step = lhs->first;
    else if (inputs[1]->uniform)
      rhs->step = rhs->first;
    else
      return std::nullopt;
  }
  // Built afresh, since a promise of no overflow does not hold for steps.
  auto apply = [&](Value first, Value second) -> Value {
    if (auto offset = dyn_cast<OffsetOp>(op))
      return advanceAddresses(emitter, offset, first, second);
    if (isa<arith::MulIOp>(op))
      return emitter.createOrFold<arith::MulIOp>(first, second);
    if (isa<arith::SubIOp>(op))
      return emitter.createOrFold<arith::SubIOp>(first, second);
    return emitter.createOrFold<arith::AddIOp>(first, second);
  };
  return Progression{apply(lhs->first, rhs->first), apply(lhs->step, rhs->step),
                     emitter.both(lhs->condition, rhs->condition)};
}
