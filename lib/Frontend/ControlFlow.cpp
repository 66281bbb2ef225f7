//===- ControlFlow.cpp - Branches and loops -------------------------------===//
//
// The types that a branch or loop gives are known only once its body is, so a
// body is built in a loose block, and the operation is made around it
// afterwards.
//
//===----------------------------------------------------------------------===//

#include "State.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

Body &State::open(Body::Kind kind, TypeRange arguments) {
  Block *block = &looseBlocks.emplaceBlock();
  for (Type type : arguments)
    block->addArgument(type, ir.getLoc());
  resume({kind, block});
  return bodies.back();
}

void State::resume(Body body) {
  ir.setInsertionPointToEnd(body.block);
  bodies.push_back(std::move(body));
}

Body State::close(Body::Kind kind) {
  if (bodies.empty() || bodies.back().kind != kind)
    fail(Error::Kind::Internal, "a body was ended that had not been begun");
  Body body = bodies.pop_back_val();
  ir.setInsertionPointToEnd(bodies.empty() ? &kernel.front()
                                           : bodies.back().block);
  return body;
}

static SmallVector<Value> getValues(State &state, const Variables &variables) {
  return llvm::map_to_vector(variables,
                             [&](const Variable &v) { return state.get(v); });
}

static Variables wrapAll(State &state, ValueRange values,
                         const Variables &models) {
  Variables variables;
  for (auto [value, model] : llvm::zip_equal(values, models))
    variables.push_back(state.wrapLike(value, model));
  return variables;
}

static void checkSameTypes(const Variables &first, const Variables &second) {
  if (!llvm::equal(first, second, haveSameType))
    typeError(
        "expected the values that control flow carries to keep their types");
}

static Value getCondition(State &state, const Tile &condition) {
  if (condition.dtype != DType::Bool || !condition.shape.empty())
    typeError("expected a condition to be a bool scalar, got {0} of shape {1}",
              condition.dtype, condition.shape);
  return state.get(condition);
}

/// Makes `block` the only one of `region`.
static void adopt(Region &region, Block *block) {
  region.getBlocks().clear();
  region.getBlocks().splice(region.end(), block->getParent()->getBlocks(),
                            block);
}

size_t KernelBuilder::countOpenBodies() const { return state->bodies.size(); }

void KernelBuilder::abandon() {
  state->close(state->bodies.empty() ? Body::Arm : state->bodies.back().kind);
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

void KernelBuilder::beginArm() { state->open(Body::Arm, {}); }

KernelBuilder::Arm KernelBuilder::endArm() {
  state->arms.push_back(state->close(Body::Arm).block);
  return state->arms.size() - 1;
}

/// Whether an arm only does arithmetic on scalars, which cannot trap.
static bool maySpeculate(Block *arm) {
  return llvm::all_of(*arm, [](Operation &op) {
    return (op.hasTrait<OpTrait::Elementwise>() ||
            isa<arith::ConstantOp>(op)) &&
           llvm::all_of(op.getResultTypes(), isNumberType);
  });
}

Variables KernelBuilder::branch(const Tile &condition, Arm then,
                                const Variables &thenValues, Arm otherwise,
                                const Variables &otherwiseValues) {
  checkSameTypes(thenValues, otherwiseValues);
  Value chosen = getCondition(*state, condition);
  std::array<Block *, 2> blocks;
  std::array<SmallVector<Value>, 2> values;
  for (auto [side, arm] : llvm::enumerate(std::array{then, otherwise})) {
    blocks[side] = arm < state->arms.size()
                       ? std::exchange(state->arms[arm], nullptr)
                       : nullptr;
    if (!blocks[side])
      fail(Error::Kind::Internal, "an arm was joined twice");
    state->resume({Body::Arm, blocks[side]});
    values[side] = getValues(*state, side == 0 ? thenValues : otherwiseValues);
    state->close(Body::Arm);
  }

  // A combiner can hold no branch, and analyses see further through a select.
  constexpr size_t kMaxSpeculated = 16;
  ImplicitLocOpBuilder &ir = state->ir;
  bool inCombiner = llvm::any_of(state->bodies, [](const Body &body) {
    return body.kind == Body::Combiner;
  });
  if (llvm::all_of(blocks, [&](Block *block) {
        return maySpeculate(block) &&
               (inCombiner || llvm::hasNItemsOrLess(*block, kMaxSpeculated));
      })) {
    for (Block *block : blocks)
      ir.getBlock()->getOperations().splice(ir.getBlock()->end(),
                                            block->getOperations());
    SmallVector<Value> results;
    for (auto [first, second] : llvm::zip_equal(values[0], values[1]))
      results.push_back(
          ir.createOrFold<arith::SelectOp>(chosen, first, second));
    return wrapAll(*state, results, thenValues);
  }

  auto op = scf::IfOp::create(ir, ValueRange(values[0]).getTypes(), chosen,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [region, block, yielded] :
       llvm::zip_equal(op->getRegions(), blocks, values)) {
    OpBuilder inside = OpBuilder(&state->context);
    inside.setInsertionPointToEnd(block);
    scf::YieldOp::create(inside, ir.getLoc(), yielded);
    adopt(region, block);
  }
  return wrapAll(*state, op.getResults(), thenValues);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Variables KernelBuilder::beginFor(const Operand &start, const Operand &stop,
                                  const Operand &step,
                                  const Variables &initial) {
  ImplicitLocOpBuilder &ir = state->ir;
  Value first = state->toIndex(start, "the start of a range");
  Value last = state->toIndex(stop, "the stop of a range");
  Value stride = state->toIndex(step, "the step of a range");
  std::optional<int64_t> knownStep = getKnownInteger(*this, step);
  if (knownStep == 0)
    valueError("expected the step of a range not to be zero");
  bool fitsInt32 =
      llvm::all_of(std::array{&start, &stop, &step}, [](const Operand *bound) {
        return getDType(*bound) == DType::Int32 ||
               getBitWidth(getDType(*bound)) < 32;
      });

  // The IR's loops only count upwards.
  SmallVector<Value, 3> bounds = {first, last, stride};
  bool countsTrips = knownStep.value_or(0) <= 0;
  if (countsTrips) {
    Value zero = state->index(0);
    Value trips = ir.createOrFold<arith::CeilDivSIOp>(
        ir.createOrFold<arith::SubIOp>(last, first), stride);
    Value stalls =
        ir.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, stride, zero);
    bounds = {zero, ir.createOrFold<arith::SelectOp>(stalls, zero, trips),
              state->index(1)};
  }

  SmallVector<Type> types = {ir.getIndexType()};
  for (Value value : getValues(*state, initial))
    types.push_back(value.getType());
  Body &body = state->open(Body::For, types);
  body.inputs = initial;
  body.bounds = bounds;
  Value counter = body.block->getArgument(0);
  if (countsTrips)
    counter = arith::AddIOp::create(ir, first,
                                    arith::MulIOp::create(ir, counter, stride));
  Variables variables =
      wrapAll(*state, body.block->getArguments().drop_front(), initial);
  variables.insert(
      variables.begin(),
      state->fromIndex(counter, fitsInt32 ? DType::Int32 : DType::Int64));
  return variables;
}

/// Makes a while loop of a counted one whose body yields the next counter, the
/// carried values, and whether to leave.
static ValueRange makeLeavableLoop(State &state, const Body &body) {
  ImplicitLocOpBuilder &ir = state.ir;
  SmallVector<Value> initial = {body.bounds[0]};
  initial.append(getValues(state, body.inputs));
  initial.push_back(state.get(toTile(*state.builder, false)));
  auto loop = scf::WhileOp::create(
      ir, body.block->getArgumentTypes(), initial,
      [&](OpBuilder &before, Location loc, ValueRange carried) {
        Value inRange =
            arith::CmpIOp::create(before, loc, arith::CmpIPredicate::slt,
                                  carried.front(), body.bounds[1]);
        Value goesOn = arith::SelectOp::create(before, loc, carried.back(),
                                               initial.back(), inRange);
        scf::ConditionOp::create(before, loc, goesOn, carried.drop_back());
      },
      /*afterBuilder=*/nullptr);
  adopt(loop.getAfter(), body.block);
  return loop.getResults().drop_front();
}

Variables KernelBuilder::endFor(const Variables &next,
                                const std::optional<Tile> &leave) {
  ImplicitLocOpBuilder &ir = state->ir;
  SmallVector<Value> yielded = getValues(*state, next);
  Value leaves = leave ? getCondition(*state, *leave) : nullptr;
  Body body = state->close(Body::For);
  checkSameTypes(body.inputs, next);
  {
    OpBuilder::InsertionGuard guard(ir);
    ir.setInsertionPointToEnd(body.block);
    if (leaves) {
      yielded.insert(yielded.begin(),
                     arith::AddIOp::create(ir, body.block->getArgument(0),
                                           body.bounds[2]));
      Value wrapped =
          arith::CmpIOp::create(ir, arith::CmpIPredicate::slt, yielded.front(),
                                body.block->getArgument(0));
      yielded.push_back(arith::OrIOp::create(ir, leaves, wrapped));
    }
    scf::YieldOp::create(ir, yielded);
  }
  if (leaves)
    return wrapAll(*state, makeLeavableLoop(*state, body), next);
  auto loop =
      scf::ForOp::create(ir, body.bounds[0], body.bounds[1], body.bounds[2],
                         getValues(*state, body.inputs));
  adopt(loop.getRegion(), body.block);
  return wrapAll(*state, loop.getResults(), next);
}

Variables KernelBuilder::beginWhile(const Variables &initial) {
  SmallVector<Value> values = getValues(*state, initial);
  Body &body = state->open(Body::Condition, ValueRange(values).getTypes());
  body.inputs = initial;
  return wrapAll(*state, body.block->getArguments(), initial);
}

Variables KernelBuilder::continueWhile(const Tile &condition) {
  Value goesOn = getCondition(*state, condition);
  Body before = state->close(Body::Condition);
  state->ir.setInsertionPointToEnd(before.block);
  scf::ConditionOp::create(state->ir, goesOn, before.block->getArguments());

  Body &body = state->open(Body::While, before.block->getArgumentTypes());
  body.inputs = before.inputs;
  body.condition = before.block;
  return wrapAll(*state, body.block->getArguments(), body.inputs);
}

Variables KernelBuilder::endWhile(const Variables &next) {
  ImplicitLocOpBuilder &ir = state->ir;
  SmallVector<Value> yielded = getValues(*state, next);
  Body body = state->close(Body::While);
  checkSameTypes(body.inputs, next);
  auto loop = scf::WhileOp::create(ir, body.block->getArgumentTypes(),
                                   getValues(*state, body.inputs));
  adopt(loop.getBefore(), body.condition);
  adopt(loop.getAfter(), body.block);
  OpBuilder::InsertionGuard guard(ir);
  ir.setInsertionPointToEnd(body.block);
  scf::YieldOp::create(ir, yielded);
  return wrapAll(*state, loop.getResults(), next);
}

//===----------------------------------------------------------------------===//
// Critical sections
//===----------------------------------------------------------------------===//

void State::checkMayWait(StringRef what) const {
  if (llvm::any_of(
          bodies, [](const Body &body) { return body.kind == Body::Critical; }))
    valueError("{0} could deadlock inside a critical section", what);
}

Variables KernelBuilder::endCritical(const Variables &kept) {
  SmallVector<Value> values = getValues(*state, kept);
  UnlockOp::create(state->ir, values);
  Body body = state->close(Body::Critical);
  auto op = CriticalOp::create(state->ir, ValueRange(values).getTypes(),
                               body.lock, body.scope);
  adopt(op.getRegion(), body.block);
  return wrapAll(*state, op.getResults(), kept);
}
