//===- Builder.cpp - A kernel, its parameters and its values --------------===//

#include "State.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"

#include <atomic>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

State::State()
    : context(MLIRContext::Threading::DISABLED),
      ir(UnknownLoc::get(&context), &context) {
  context.loadDialect<TileDialect, arith::ArithDialect, math::MathDialect,
                      scf::SCFDialect>();
  context.printOpOnDiagnostic(false);
}

State::~State() {
  // Loose blocks and the kernel may use each other's values.
  looseBlocks.dropAllReferences();
  if (module)
    module.get()->dropAllReferences();
}

bool State::isVisible(const Handle &handle) const {
  if (handle.builder != serial)
    return false;
  Block *block = Value::getFromOpaquePointer(handle.value).getParentBlock();
  return block->getParentOp() == kernel ||
         llvm::any_of(bodies,
                      [&](const Body &body) { return body.block == block; });
}

Value State::get(const Handle &handle) const {
  if (!isVisible(handle))
    valueError("this value was made in {0}, and cannot be used here",
               handle.builder == serial ? "a branch or loop that has ended"
                                        : "another kernel");
  return Value::getFromOpaquePointer(handle.value);
}

static const Handle &getHandle(const Variable &variable) {
  return std::visit(
      [](const auto &held) -> const Handle & { return held.handle; }, variable);
}

Value State::get(const Variable &variable) const {
  return get(getHandle(variable));
}

Tile State::wrap(Value value, DType dtype) const {
  return {{value.getAsOpaquePointer(), serial},
          dtype,
          getTileShape(value.getType()).vec()};
}

Variable State::wrapLike(Value value, const Variable &model) const {
  Variable variable = model;
  std::visit(
      [&](auto &held) { held.handle = {value.getAsOpaquePointer(), serial}; },
      variable);
  return variable;
}

static Type getElementType(DType dtype, OpBuilder &ir) {
  switch (dtype) {
  case DType::Bool:
    return ir.getI1Type();
  case DType::Float16:
    return ir.getF16Type();
  case DType::BFloat16:
    return ir.getBF16Type();
  case DType::Float32:
    return ir.getF32Type();
  case DType::Float64:
    return ir.getF64Type();
  case DType::TFloat32:
    return ir.getTF32Type();
  case DType::Float8E4M3FN:
    return ir.getType<Float8E4M3FNType>();
  case DType::Float8E5M2:
    return ir.getType<Float8E5M2Type>();
  default:
    return ir.getIntegerType(getBitWidth(dtype));
  }
}

Type State::getType(DType dtype, ArrayRef<int64_t> shape) {
  return getTileOrScalarType(shape, getElementType(dtype, ir));
}

ViewType State::getViewType(DType dtype, const Shape &shape) {
  auto extents = llvm::map_to_vector(shape, [](int64_t extent) {
    return extent < 0 ? ShapedType::kDynamic : extent;
  });
  return ViewType::get(&context, extents, getType(dtype));
}

Value State::index(int64_t number) {
  return arith::ConstantIndexOp::create(ir, number);
}

Value State::toIndex(const Operand &x, StringRef what) {
  DType dtype = getDType(x);
  if (!isInteger(dtype) || !getShape(x).empty())
    typeError("expected {0} to be an integer scalar, got {1} of shape {2}",
              what, dtype, getShape(x));
  Value value = get(toTile(*builder, x));
  if (Value known = indices.lookup(value))
    return known;
  // A large number must not turn into a negative one.
  if (dtype == DType::UInt64)
    value = get(binary(*builder, Binary::Minimum, x, int64_t(INT64_MAX)));
  return isUnsigned(dtype)
             ? ir.createOrFold<arith::IndexCastUIOp>(ir.getIndexType(), value)
             : ir.createOrFold<arith::IndexCastOp>(ir.getIndexType(), value);
}

Value State::scaleIndex(const Operand &x, int64_t step, StringRef what) {
  Value position = toIndex(x, what);
  const Tile *tile = asTile(x);
  bool isSmall = (getBitWidth(getDType(x)) <= 32 && step <= INT32_MAX) ||
                 (tile && indices.contains(get(*tile)));
  if (step > 1 && !isSmall) {
    int64_t most = INT64_MAX / step;
    position = ir.createOrFold<arith::MaxSIOp>(
        ir.createOrFold<arith::MinSIOp>(position, index(most)), index(-most));
  }
  return ir.createOrFold<arith::MulIOp>(position, index(step));
}

Tile State::fromIndex(Value value, DType dtype) {
  Value narrow = arith::IndexCastOp::create(ir, getType(dtype), value);
  if (isSigned(dtype))
    indices[narrow] = value;
  return wrap(narrow, dtype);
}

KernelBuilder::KernelBuilder(const std::string &kernelName,
                             const SourcePosition &position)
    : state(std::make_unique<State>()) {
  state->builder = this;
  setPosition({position});
  state->module = ModuleOp::create(state->ir.getLoc());
  state->beginKernel(kernelName);
}

void State::beginKernel(const std::string &name) {
  // The values of an earlier kernel are as foreign as another builder's.
  static std::atomic<uint64_t> kernels;
  serial = ++kernels;
  ir.setInsertionPointToEnd(module->getBody());
  kernel = KernelOp::create(ir, name, TypeRange());
  ir.setInsertionPointToStart(&kernel.front());
}

void State::endKernel() {
  if (!bodies.empty())
    fail(Error::Kind::Internal, "a branch or loop was left open");
  if (programHasPeers)
    turnIntoProgram();
  else if (kernel && !kernel.front().mightHaveTerminator())
    ReturnOp::create(ir, kernel.getLoc());
}

KernelBuilder::~KernelBuilder() = default;

Value State::addParameter(const std::string &name, Type type) {
  Value argument = kernel.front().addArgument(
      type, NameLoc::get(ir.getStringAttr(name), ir.getLoc()));
  kernel.setFunctionType(
      ir.getFunctionType(kernel.front().getArgumentTypes(), {}));
  if (ArrayAttr known = kernel.getAllArgAttrs()) {
    SmallVector<Attribute> attributes(known.getValue());
    attributes.push_back(ir.getDictionaryAttr({}));
    kernel.setAllArgAttrs(attributes);
  }
  return argument;
}

Tile KernelBuilder::addScalar(const std::string &name, DType dtype) {
  return state->wrap(state->addParameter(name, state->getType(dtype)), dtype);
}

Array KernelBuilder::addArray(const std::string &name, DType dtype,
                              const Shape &shape, DType indexType,
                              Strides strides) {
  checkShape(Shape(shape.size(), 1));
  if (indexType != DType::Int32 && indexType != DType::Int64)
    typeError("expected '{0}' to be indexed by int32 or int64, got {1}", name,
              indexType);
  Value view = state->addParameter(name, state->getViewType(dtype, shape));
  strides.resize(shape.size());
  return {{view.getAsOpaquePointer(), state->serial},
          dtype,
          shape,
          indexType,
          std::move(strides),
          cast<BlockArgument>(view).getArgNumber()};
}

void KernelBuilder::setFacts(const Array &array,
                             const runtime::ViewFacts &facts, bool noalias) {
  state->kernel.setFacts(
      array.origin,
      FactsAttr::get(&state->context, facts.align, facts.unitStride,
                     facts.strideAlign, facts.extentAlign, facts.bounded,
                     noalias, array.indexType == DType::Int32));
}

static void setHint(State &state, StringRef name, int64_t number, int64_t most,
                    StringRef unit) {
  if (number < 1 || number > most)
    valueError("expected 1 to {0} {1}, got {2}", most, unit, number);
  state.kernel->setDiscardableAttr(name, state.ir.getI64IntegerAttr(number));
}

void KernelBuilder::setWarps(int64_t warps) {
  setHint(*state, "tilegpu.warps", warps, 32, "warps");
}

void KernelBuilder::setStages(int64_t stages) {
  setHint(*state, "tilegpu.slots", stages, 64, "stages");
}

void KernelBuilder::setClusterSize(int64_t blocks) {
  setHint(*state, "tilegpu.cluster", blocks, 16, "blocks in a cluster");
}

void KernelBuilder::setMaxDepth(int64_t depth) {
  setHint(*state, "tile.max_depth", depth, SpawnLimits::kMost,
          "levels of tasks");
}

void KernelBuilder::setMaxTasks(int64_t tasks) {
  setHint(*state, "tile.max_tasks", tasks, SpawnLimits::kMost, "tasks");
}

void KernelBuilder::setDesynchronize(int64_t admitted) {
  if (admitted < 0 || admitted > SpawnLimits::kMost)
    valueError("expected to admit 0 to {0} blocks, got {1}", SpawnLimits::kMost,
               admitted);
  TileDialect::DesynchronizeAttrHelper(&state->context)
      .setAttr(state->kernel, state->ir.getI64IntegerAttr(admitted));
}

void KernelBuilder::setNativeSpawn() {
  state->kernel->setDiscardableAttr("tilegpu.native_spawn",
                                    state->ir.getUnitAttr());
}

void KernelBuilder::setPosition(const std::vector<SourcePosition> &stack) {
  std::optional<Location> location;
  for (const SourcePosition &position : llvm::reverse(stack)) {
    Location here = FileLineColLoc::get(&state->context, position.file,
                                        position.line, position.column);
    location = location ? CallSiteLoc::get(here, *location) : here;
  }
  state->ir.setLoc(location.value_or(state->ir.getUnknownLoc()));
}

bool KernelBuilder::isVisible(const Variable &variable) const {
  return state->isVisible(getHandle(variable));
}

std::string KernelBuilder::finish() {
  state->endKernel();
  std::string problem;
  ScopedDiagnosticHandler handler(&state->context, [&](Diagnostic &diagnostic) {
    problem =
        llvm::formatv("{0}: {1}", diagnostic.getLocation(), diagnostic.str());
  });
  if (failed(verify(*state->module)))
    fail(Error::Kind::Internal, "the kernel's IR is invalid: {0}", problem);

  std::string text;
  llvm::raw_string_ostream stream(text);
  state->module->print(stream,
                       OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}
