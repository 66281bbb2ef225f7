//===- Supersteps.cpp - The operations of a program -----------------------===//

#include "tile/Frontend/Supersteps.h"
#include "State.h"
#include "tile/Dialect/Nest/IR/Nest.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

void KernelBuilder::makeProgram(bool hasPeers) {
  state->context.loadDialect<nest::NestDialect>();
  state->programHasPeers = hasPeers;
}

void State::turnIntoProgram() {
  OpBuilder outside(kernel);
  auto program = nest::ProgramOp::create(
      outside, kernel.getLoc(), kernel.getSymName(), kernel.getFunctionType(),
      std::exchange(programHasPeers, std::nullopt).value_or(false),
      /*arg_attrs=*/nullptr, /*res_attrs=*/nullptr);
  nest::YieldOp::create(ir, kernel.getLoc(), ValueRange());
  program.getBody().takeBody(kernel.getBody());
  std::exchange(kernel, nullptr).erase();
}

static State &getProgram(KernelBuilder &b, StringRef what) {
  State &state = b.getState();
  if (!state.programHasPeers)
    typeError("{0} can be used only in a program, not in a kernel", what);
  return state;
}

static Array wrapArray(State &state, Value value, DType dtype) {
  auto parts = dyn_cast<nest::PartsType>(value.getType());
  size_t rank =
      (parts ? parts.getView() : cast<ViewType>(value.getType())).getRank();
  return {{value.getAsOpaquePointer(), state.serial},
          dtype,
          Shape(rank, Array::kDynamic),
          DType::Int64,
          Strides(rank)};
}

static Value getRows(State &state, const Array &array, StringRef what) {
  if (array.shape.empty())
    typeError("expected {0} to have an axis 0, got an array with no axes",
              what);
  return state.get(array.handle);
}

static Value getList(State &state, const Variable &list, StringRef what) {
  Value value = state.get(list);
  if (DType dtype =
          std::visit([](const auto &held) { return held.dtype; }, list);
      isUnsigned(dtype))
    typeError("expected {0} to have a signed dtype, got {1}", what, dtype);
  if (!nest::isList(value.getType()))
    typeError("expected {0} to have one axis", what);
  return value;
}

static void checkAlike(const Array &first, const Array &second) {
  if (first.dtype != second.dtype || first.shape.size() != second.shape.size())
    typeError("expected arrays of one dtype and rank, got {0} of rank {1} and "
              "{2} of rank {3}",
              first.dtype, first.shape.size(), second.dtype,
              second.shape.size());
}

Value State::makeEmptyLike(const Array &model) {
  auto extents = llvm::map_to_vector(model.shape, [&](int64_t extent) {
    return index(std::max<int64_t>(extent, 0));
  });
  Value empty = nest::EmptyOp::create(
      ir, nest::getOpenType(getViewType(model.dtype, model.shape)), extents);
  Type type = Value::getFromOpaquePointer(model.handle.value).getType();
  if (isa<nest::PartsType>(type))
    return nest::ScatterOp::create(ir, type, empty, /*weights=*/nullptr);
  auto strides = llvm::map_to_vector(
      llvm::seq(std::ssize(extents)),
      [&](int64_t axis) -> Value { return StrideOp::create(ir, empty, axis); });
  return MakeViewOp::create(ir, type, BaseOp::create(ir, empty), extents,
                            strides);
}

Tile frontend::askSite(KernelBuilder &b, SiteQuery query) {
  State &state = getProgram(b, "a question about the site");
  return state.fromIndex(
      nest::SiteOp::create(state.ir, static_cast<nest::Query>(query)),
      DType::Int64);
}

Array frontend::makeEmpty(KernelBuilder &b, const Operands &extents,
                          DType dtype, bool isZeroed) {
  State &state = getProgram(b, "making an array");
  checkShape(Shape(extents.size(), 1));
  auto sizes = llvm::map_to_vector(extents, [&](const Operand &extent) {
    return state.toIndex(extent, "an extent");
  });
  Type type = state.getViewType(dtype, Shape(extents.size(), Array::kDynamic));
  return wrapArray(
      state, nest::EmptyOp::create(state.ir, type, sizes, isZeroed), dtype);
}

void frontend::copyArray(KernelBuilder &b, const Array &source,
                         const Array &target) {
  State &state = getProgram(b, "copy");
  checkAlike(source, target);
  nest::CopyOp::create(state.ir, state.get(source.handle),
                       state.get(target.handle));
}

void frontend::launch(KernelBuilder &b, const std::string &kernelName,
                      const Operands &grid, const Variables &arguments) {
  State &state = getProgram(b, "launch");
  SmallVector<Value> sizes = state.getGrid(grid);
  nest::LaunchOp::create(state.ir, kernelName, sizes[0], sizes[1], sizes[2],
                         state.getArguments(arguments));
}

Array frontend::scatterRows(KernelBuilder &b, const Array &source,
                            const std::optional<Variable> &weights) {
  State &state = getProgram(b, "scatter");
  Value rows = getRows(state, source, "what is scattered");
  Value parts = nest::ScatterOp::create(
      state.ir, nest::getPartsType(rows.getType()), rows,
      weights ? getList(state, *weights, "the weights") : Value());
  return wrapArray(state, parts, source.dtype);
}

std::vector<Array> frontend::beginPardo(KernelBuilder &b,
                                        const std::vector<Array> &parts) {
  State &state = getProgram(b, "pardo");
  auto views = llvm::map_to_vector(parts, [&](const Array &each) -> Type {
    return cast<nest::PartsType>(state.get(each.handle).getType()).getView();
  });
  Body &body = state.open(Body::Pardo, views);
  body.inputs.assign(parts.begin(), parts.end());
  std::vector<Array> own;
  for (auto [argument, each] : llvm::zip(body.block->getArguments(), parts))
    own.push_back(wrapArray(state, argument, each.dtype));
  return own;
}

std::vector<Array> frontend::endPardo(KernelBuilder &b,
                                      const std::vector<Array> &yielded) {
  State &state = getProgram(b, "pardo");
  auto views = llvm::map_to_vector(yielded, [&](const Array &each) {
    return getRows(state, each, "what a child returns");
  });
  nest::YieldOp::create(state.ir, views);
  Body body = state.close(Body::Pardo);
  auto pardo = nest::PardoOp::create(
      state.ir,
      llvm::map_to_vector(ValueRange(views).getTypes(), nest::getPartsType),
      state.getArguments(body.inputs));
  body.block->moveBefore(&pardo.getRegion(), pardo.getRegion().end());
  // The blocks around it have no operations yet, which upstream's helper needs.
  WalkResult walked = body.block->walk([&](Operation *op) -> WalkResult {
    return success(llvm::all_of(op->getOperands(), [&](Value operand) {
      Operation *holder = operand.getParentBlock()->getParentOp();
      return !isa<nest::PartsType>(operand.getType()) ||
             (holder && pardo->isAncestor(holder));
    }));
  });
  if (walked.wasInterrupted())
    typeError("a child cannot use its parent's parts; give them to pardo as "
              "arguments");
  std::vector<Array> results;
  for (auto [result, each] : llvm::zip(pardo.getResults(), yielded))
    results.push_back(wrapArray(state, result, each.dtype));
  return results;
}

Array frontend::gatherRows(KernelBuilder &b, const Array &parts,
                           const std::optional<Array> &target) {
  State &state = getProgram(b, "gather");
  if (target)
    checkAlike(parts, *target);
  Value given = state.get(parts.handle);
  Value whole = nest::GatherOp::create(
      state.ir, cast<nest::PartsType>(given.getType()).getView(), given,
      target ? state.get(target->handle) : Value());
  return wrapArray(state, whole, parts.dtype);
}

std::vector<Array> frontend::exchangeRows(KernelBuilder &b, const Array &source,
                                          const Variable &counts) {
  State &state = getProgram(b, "exchange");
  if (DType dtype =
          std::visit([](const auto &list) { return list.dtype; }, counts);
      !isSigned(dtype))
    typeError("expected the counts to be signed integers, got {0}", dtype);
  Value rows = getRows(state, source, "what is exchanged");
  auto op =
      nest::ExchangeOp::create(state.ir, nest::getOpenType(rows.getType()),
                               nest::getCountsType(&state.context), rows,
                               getList(state, counts, "the counts"));
  return {wrapArray(state, op.getResult(), source.dtype),
          wrapArray(state, op.getReceived(), DType::Int64)};
}

Array frontend::aggregate(KernelBuilder &b, Combination kind,
                          const Array &source) {
  using nest::Aggregation;
  State &state = getProgram(b, "aggregate");
  if (kind != Combination::Concat &&
      (source.dtype == DType::Bool || isRestricted(source.dtype)))
    typeError("expected a dtype that has arithmetic, got {0}", source.dtype);
  auto how = static_cast<Aggregation>(kind);
  if (isUnsigned(source.dtype) && kind >= Combination::Min)
    how = kind == Combination::Min ? Aggregation::UMin : Aggregation::UMax;
  Value rows = getRows(state, source, "what is aggregated");
  return wrapArray(state,
                   nest::AggregateOp::create(
                       state.ir, nest::getOpenType(rows.getType()), how, rows),
                   source.dtype);
}
