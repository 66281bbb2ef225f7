//===- ControlFlow.cpp - Branches, loops and combiners --------------------===//
//
// An arm of an `if` may continue or break a loop, or return. Our branches can
// only yield, so such a branch yields which way out was taken, and the rest of
// its block goes under a test of that. If one arm always leaves, the rest goes
// into the other arm instead.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

static Variables flatten(const Items &items) {
  Variables variables;
  for (const Item &item : items) {
    if (item.table || item.isPrintLock)
      fail(frontend::Error::Kind::Unsupported,
           "a branch or a loop cannot choose between lists of arrays");
    if (item.array)
      variables.emplace_back(*item.array);
    if (item.tile)
      variables.emplace_back(*item.tile);
  }
  return variables;
}

/// `items` with the first of `variables` in place of their own.
static Items refill(Items items, ArrayRef<Variable> &variables) {
  for (Item &item : items) {
    item.parameter.reset();
    if (item.array)
      item.array = std::get<Array>(variables.consume_front());
    if (item.tile)
      item.tile = std::get<Tile>(variables.consume_front());
  }
  return items;
}

static Items refillAll(const Items &items, ArrayRef<Variable> variables) {
  return refill(items, variables);
}

static bool mayYield(const tileir::Body &body) {
  return body.instructions.empty() ||
         body.instructions.back().opcode == Opcode::Yield;
}

/// Whether it can end the block that holds it.
static bool mayLeave(const Instruction &op) {
  if (op.opcode != Opcode::If)
    return llvm::is_contained({Opcode::Continue, Opcode::Break, Opcode::Return},
                              op.opcode);
  return llvm::any_of(op.regions, [](const tileir::Body &arm) {
    return llvm::any_of(arm.instructions, mayLeave);
  });
}

Item Importer::makeStandIn(const TypeInfo &type) {
  if (type.kind == TypeKind::Token)
    return {.type = &type};
  DType dtype = getElement(type).dtype;
  if (type.kind == TypeKind::Tile && !holdsPointers(type))
    return {.type = &type, .tile = full(b, type.shape, false, dtype)};
  auto root = llvm::find_if(
      roots, [&](const Item &item) { return getArray(item).dtype == dtype; });
  if (root == roots.end())
    typeError("expected a parameter that points to {0}", dtype);
  if (holdsPointers(type)) {
    Item pointers = withContent({.array = root->array},
                                full(b, type.shape, false, DType::Int64));
    return conform(pointers, type);
  }
  SmallVector<Value> zeros(type.shape.size(), state.index(0));
  return {.type = &type,
          .array = makeArray(getBase(*root), dtype, zeros, zeros)};
}

Outcome Importer::importBody(const tileir::Body &body, const Items &arguments) {
  size_t outside = values.size();
  const Instruction *owner = current;
  define(arguments, body.arguments);
  Outcome outcome =
      body.instructions.empty()
          ? Outcome{.exits = 1 << Outcome::Yield, .values = {Items()}}
          : importSequence(body.instructions);
  values.resize(outside);
  enter(*owner);
  return outcome;
}

Outcome Importer::importSequence(ArrayRef<Instruction> ops) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxNesting)
    valueError("expected at most {0} branches, loops and early exits inside "
               "each other",
               kMaxNesting);
  while (!ops.empty()) {
    const Instruction &op = ops.consume_front();
    enter(op);
    if (op.opcode != Opcode::If) {
      if (op.opcode == Opcode::Yield || mayLeave(op))
        return importTerminator(op);
      define(import(op), op.results);
    } else if (mayLeave(op)) {
      return importIf(op, ops);
    } else {
      define(importIf(op, {}).values[Outcome::Yield].value_or(Items()),
             op.results);
    }
  }
  valueError("expected a block to end with a terminator");
}

Outcome Importer::importTerminator(const Instruction &op) {
  Outcome::Exit exit = op.opcode == Opcode::Yield      ? Outcome::Yield
                       : op.opcode == Opcode::Continue ? Outcome::Continue
                       : op.opcode == Opcode::Break    ? Outcome::Break
                                                       : Outcome::Return;
  Outcome outcome = {.exits = 1U << exit};
  if (exit != Outcome::Return)
    outcome.values[exit == Outcome::Break ? breakPlace : exit] =
        getOperands(op, 0);
  return outcome;
}

/// Goes on to the `rest` of the block only if `op` may leave it.
Outcome Importer::importIf(const Instruction &op, ArrayRef<Instruction> rest) {
  if (op.regions.size() != 2)
    valueError("expected two regions, got {0}", op.regions.size());
  bool sinksRest = mayYield(op.regions[0]) != mayYield(op.regions[1]);
  auto importArm = [&](const tileir::Body &arm) {
    enter(op);
    Outcome outcome = importBody(arm, {});
    return sinksRest ? resume(outcome, op, rest) : outcome;
  };
  Outcome outcome = branch(
      getNumbers(op, 0), [&] { return importArm(op.regions[0]); },
      [&] { return importArm(op.regions[1]); });
  return sinksRest || !mayLeave(op) ? outcome : resume(outcome, op, rest);
}

/// Imports `rest` for the case that `op` has yielded.
Outcome Importer::resume(Outcome outcome, const Instruction &op,
                         ArrayRef<Instruction> rest) {
  if (!outcome.may(Outcome::Yield))
    return outcome;
  Items results = std::exchange(outcome.values[Outcome::Yield], std::nullopt)
                      .value_or(Items());
  auto importRest = [&] {
    size_t before = values.size();
    define(results, op.results);
    Outcome after = importSequence(rest);
    values.resize(before);
    return after;
  };
  outcome.exits &= ~(1U << Outcome::Yield);
  if (outcome.exits == 0 || !outcome.taken)
    return importRest();
  return branch(
      compare(b, Comparison::Equal, *outcome.taken, int64_t(Outcome::Yield)),
      importRest, [&] { return outcome; });
}

Outcome Importer::branch(const Tile &condition, function_ref<Outcome()> then,
                         function_ref<Outcome()> otherwise) {
  Location location = state.ir.getLoc();
  std::array<Outcome, 2> sides;
  std::array<KernelBuilder::Arm, 2> arms;
  for (size_t side : {0, 1}) {
    b.beginArm();
    sides[side] = side == 0 ? then() : otherwise();
    arms[side] = b.endArm();
  }
  state.ir.setLoc(location);

  Outcome merged = {.exits = sides[0].exits | sides[1].exits};
  std::array<Variables, 2> variables;
  for (auto [place, items] : llvm::enumerate(merged.values)) {
    items = sides[sides[0].values[place] ? 0 : 1].values[place];
    if (!items)
      continue;
    for (auto [side, flat] : llvm::zip(sides, variables)) {
      Items own = side.values[place].value_or(Items());
      // What an arm does not pass on is never used.
      for (const Item &model : side.values[place] ? Items() : *items)
        own.push_back(makeStandIn(*model.type));
      if (own.size() != items->size())
        valueError("expected the arms to pass on as many values");
      for (auto [item, model] : llvm::zip(own, *items)) {
        item = conform(item, *model.type);
        model.group = unite(model.group, item.group);
      }
      llvm::append_range(flat, flatten(own));
    }
  }
  bool isUncertain = !llvm::has_single_bit(merged.exits);
  if (isUncertain)
    for (auto [side, flat] : llvm::zip(sides, variables))
      flat.emplace_back(side.taken
                            ? *side.taken
                            : astype(b, int64_t(llvm::countr_zero(side.exits)),
                                     DType::Int32));

  Variables results =
      b.branch(condition, arms[0], variables[0], arms[1], variables[1]);
  ArrayRef<Variable> rest = results;
  for (std::optional<Items> &items : merged.values)
    if (items)
      items = refill(*items, rest);
  if (isUncertain)
    merged.taken = std::get<Tile>(rest.front());
  return merged;
}

Items Importer::startCarrying(Items initial, ArrayRef<const TypeInfo *> types) {
  if (initial.size() != types.size())
    valueError("expected {0} carried values, got {1}", types.size(),
               initial.size());
  for (auto [item, type] : llvm::zip(initial, types)) {
    item = conform(item, *type);
    // A fresh token may come round again as one that orders something.
    groups.grow(++numGroups);
    item.group = unite(item.group, numGroups - 1);
  }
  return initial;
}

Variables Importer::finishCarrying(const Items &carried, const Items &next) {
  if (carried.size() != next.size())
    valueError("expected {0} carried values, got {1}", carried.size(),
               next.size());
  Items items;
  for (auto [model, item] : llvm::zip(carried, next)) {
    items.push_back(conform(item, *model.type));
    unite(model.group, item.group);
  }
  return flatten(items);
}

static const tileir::Body &getOnlyRegion(const Instruction &op) {
  if (op.regions.size() != 1)
    valueError("expected one region, got {0}", op.regions.size());
  return op.regions.front();
}

Items Importer::importFor(const Instruction &op) {
  const tileir::Body &body = getOnlyRegion(op);
  Items operands = getOperands(op, 0);
  if (operands.size() < 3)
    valueError("expected two bounds and a step");
  auto getBound = [&](size_t index) {
    Tile bound = getNumbers(operands[index]);
    // As a signed number, it is not mistaken for any index that it came from.
    return op.hasFlag(0) && getBitWidth(bound.dtype) < 64
               ? astype(b, withSign(b, bound, false), DType::Int64)
               : withSign(b, bound, !op.hasFlag(0));
  };
  Items carried =
      startCarrying({operands.begin() + 3, operands.end()}, op.results);
  Tile first = getBound(0), end = getBound(1), step = getBound(2);
  Variables inside = b.beginFor(first, end, step, flatten(carried));
  Items arguments = refillAll(carried, ArrayRef(inside).drop_front());
  arguments.insert(arguments.begin(),
                   {.tile = resize(std::get<Tile>(inside.front()),
                                   getNumbers(operands[0]).dtype)});
  Outcome outcome = importBody(body, arguments);
  if (outcome.exits != 1 << Outcome::Continue)
    valueError("expected each path through the loop to end with a continue");
  return refillAll(
      carried,
      b.endFor(
          finishCarrying(carried,
                         outcome.values[Outcome::Continue].value_or(Items())),
          std::nullopt));
}

Items Importer::importLoop(const Instruction &op) {
  const tileir::Body &body = getOnlyRegion(op);
  bool sharesPlace = llvm::equal(body.arguments, op.results);
  llvm::SaveAndRestore place(breakPlace,
                             sharesPlace ? Outcome::Continue : Outcome::Break);
  Items carried = startCarrying(getOperands(op, 0), body.arguments);
  size_t numArguments = carried.size();
  if (!sharesPlace)
    for (const TypeInfo *type : op.results)
      llvm::append_range(carried, startCarrying({makeStandIn(*type)}, type));

  Variables initial = flatten(carried);
  initial.emplace_back(toTile(b, true));
  Tile goesOn = std::get<Tile>(b.beginWhile(initial).back());
  Items inside = refillAll(carried, b.continueWhile(goesOn));
  Items arguments(inside.begin(), inside.begin() + numArguments);
  Outcome outcome = importBody(body, arguments);
  if (outcome.may(Outcome::Yield) || outcome.may(Outcome::Return))
    valueError("expected each path through the loop to end with a continue or "
               "a break");

  Items next = outcome.values[Outcome::Continue].value_or(arguments);
  llvm::append_range(next, outcome.values[Outcome::Break].value_or(Items(
                               inside.begin() + numArguments, inside.end())));
  Variables following = finishCarrying(carried, next);
  following.emplace_back(outcome.taken
                             ? compare(b, Comparison::Equal, *outcome.taken,
                                       int64_t(Outcome::Continue))
                             : toTile(b, outcome.may(Outcome::Continue)));
  Items results = refillAll(carried, b.endWhile(following));
  return {results.begin() + (sharesPlace ? 0 : numArguments), results.end()};
}

/// A sum, product, maximum or minimum of floats is left to the builder. That
/// widens narrow sums, and knows that the identity of a maximum that ignores
/// NaN is NaN, where cuTile names an infinity.
std::optional<Tile> Importer::importPlainCombination(const Instruction &op) {
  ArrayRef<Instruction> body = getOnlyRegion(op).instructions;
  if (op.operands[0].size() != 1 || body.size() != 2 ||
      body[1].opcode != Opcode::Yield)
    return std::nullopt;
  const Instruction &step = body[0];
  Binary kind = Binary::Add;
  Numerics numerics;
  switch (step.opcode) {
  case Opcode::AddF:
  case Opcode::MulF:
    kind = step.opcode == Opcode::AddF ? Binary::Add : Binary::Mul;
    numerics.rounding = getRounding(step, 0);
    break;
  case Opcode::MaxF:
  case Opcode::MinF:
    kind = step.opcode == Opcode::MaxF ? Binary::Maximum : Binary::Minimum;
    numerics.propagateNaN = step.hasFlag(0);
    break;
  default:
    return std::nullopt;
  }
  uint64_t first = values.size();
  Tile x = getNumbers(op, 0);
  if (!isFloat(x.dtype) || getOnlyRegion(op).arguments.size() != 2 ||
      step.operands[0].front() != first ||
      step.operands[1].front() != first + 1 ||
      !llvm::equal(body[1].operands[0], std::array{first + 2}))
    return std::nullopt;
  int64_t axis = getChoice(op, 0, x.shape.size());
  return op.opcode == Opcode::Scan
             ? scan(b, kind, x, axis, getChoice(op, 1, 2), numerics)
             : reduce(b, kind, x, Shape{axis}, /*keepDims=*/false, numerics);
}

Items Importer::importCombination(const Instruction &op) {
  if (std::optional<Tile> result = importPlainCombination(op))
    return {{.tile = result}};
  std::vector<Tile> inputs;
  Operands identities;
  Items operands = getOperands(op, 0);
  if (operands.empty() || operands.size() != op.attributes.size())
    valueError("expected inputs, and an identity for each");
  for (auto [operand, identity] : llvm::zip(operands, op.attributes)) {
    inputs.push_back(getNumbers(operand));
    const Element &element = getElement(*operand.type);
    identities.emplace_back(state.make<arith::ConstantOp>(
        element.dtype, makeNumber(element, identity.bits)));
  }

  // The bytecode has the two scalars of each input side by side.
  std::vector<Tile> scalars = b.beginCombiner(inputs);
  Items arguments;
  for (size_t input : llvm::seq(inputs.size()))
    for (size_t set : {0, 1})
      arguments.push_back({.tile = scalars[set * inputs.size() + input]});
  Outcome outcome = importBody(getOnlyRegion(op), arguments);
  if (outcome.exits != 1 << Outcome::Yield)
    valueError("expected the combiner to end with a yield");
  Operands combined;
  for (const Item &item : outcome.values[Outcome::Yield].value_or(Items()))
    combined.emplace_back(getNumbers(item));

  int64_t axis = getChoice(op, 0, inputs.front().shape.size());
  Items results;
  for (const Tile &result :
       op.opcode == Opcode::Scan
           ? endScan(b, combined, identities, axis, getChoice(op, 1, 2))
           : endReduce(b, combined, identities, axis, /*keepDims=*/false))
    results.push_back({.tile = result});
  return results;
}
