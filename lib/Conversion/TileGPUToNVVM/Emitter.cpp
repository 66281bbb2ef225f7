//===- Emitter.cpp - Writing one thread's program -------------------------===//

#include "Emitter.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kAllLanes = -1;

//===----------------------------------------------------------------------===//
// Int
//===----------------------------------------------------------------------===//

Value Int::materialize(Operand operand) const {
  if (operand.value)
    return operand.value;
  return arith::ConstantOp::create(
      *emitter, emitter->getIntegerAttr(value.getType(), operand.number));
}

Value Int::is(arith::CmpIPredicate predicate, Operand rhs) const {
  return emitter->createOrFold<arith::CmpIOp>(predicate, value,
                                              materialize(rhs));
}

Int Int::to(unsigned bits) const { return to(emitter->getIntegerType(bits)); }

Int Int::to(Type type) const {
  return {*emitter, getValueOrCreateCastToIndexLike(*emitter, emitter->getLoc(),
                                                    type, value)};
}

//===----------------------------------------------------------------------===//
// Emitter
//===----------------------------------------------------------------------===//

Type tilegpu::getStorageType(Type element) {
  if (isa<FloatType>(element))
    return element;
  int64_t bytes = isa<LLVM::LLVMPointerType>(element)
                      ? sizeof(uint64_t)
                      : getStorageBytes(element);
  return IntegerType::get(element.getContext(), 8 * bytes);
}

Type tilegpu::getRegisterType(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<PointerType>(element)
             ? getPointerType(type.getContext(), kGlobalSpace)
             : element;
}

Emitter Emitter::atEndOf(const Frame &frame, Operation *team) {
  Block *body = &team->getRegion(0).front();
  return {frame, team,
          isa<RoleOp>(team) ? OpBuilder::atBlockEnd(body)
                            : OpBuilder::atBlockTerminator(body)};
}

Int Emitter::i32(int64_t number) {
  return wrap(arith::ConstantIntOp::create(*this, number, 32));
}

Value Emitter::zero(Type type) {
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::ZeroOp::create(*this, type);
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Int Emitter::getThread() {
  return wrap(frame.thread) - getTeam(op).firstWarp * kWarpSize;
}

Int Emitter::getWarp() { return wrap(frame.warp) - getTeam(op).firstWarp; }

Value Emitter::isLeader() {
  return getTeam(op).single ? nullptr : getThread().equals(0);
}

Int Emitter::getBlock() {
  return wrap(frame.block ? frame.block
                          : NVVM::BlockIdXOp::create(*this, getI32Type()));
}

Int Emitter::countBlocks() {
  return wrap(frame.blocks ? frame.blocks
                           : NVVM::GridDimXOp::create(*this, getI32Type()));
}

Int Emitter::getClusterSize() {
  return wrap(NVVM::ClusterDim::create(*this, getI32Type()));
}

Value Emitter::both(Value first, Value second) {
  if (first && second)
    return wrap(first) & wrap(second);
  return first ? first : second;
}

Value Emitter::select(Value predicate, Value chosen, Value otherwise) {
  return predicate ? createOrFold<arith::SelectOp>(predicate, chosen, otherwise)
                   : chosen;
}

void Emitter::when(Value predicate, function_ref<void()> emitBody) {
  if (!predicate)
    return emitBody();
  auto branch = scf::IfOp::create(*this, predicate, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  emitBody();
}

void Emitter::syncTeam() {
  Team team = getTeam(op);
  if (team.single)
    return;
  if (team.barrier == 0)
    NVVM::BarrierOp::create(*this);
  else
    NVVM::BarrierOp::create(*this, Type(), i32(team.barrier),
                            i32(team.warps * kWarpSize),
                            NVVM::BarrierReductionAttr(), Value());
}

void Emitter::syncWarp() {
  if (!getTeam(op).single)
    NVVM::SyncWarpOp::create(*this, i32(kAllLanes));
}

void Emitter::syncCluster() {
  NVVM::ClusterArriveOp::create(*this, /*aligned=*/UnitAttr());
  NVVM::ClusterWaitOp::create(*this, /*aligned=*/UnitAttr());
}

void Emitter::fenceAsync() {
  NVVM::FenceProxyOp::create(
      *this, NVVM::ProxyKind::async_shared,
      getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

Value Emitter::shuffle(Value value, NVVM::ShflKind kind, Value lane) {
  auto shuffleWord = [&](Value word) {
    return wrap(NVVM::ShflOp::create(*this, getI32Type(), i32(kAllLanes), word,
                                     lane, i32(kWarpSize - 1), kind,
                                     UnitAttr()));
  };
  Value stored = toStorage(value);
  unsigned width = stored.getType().getIntOrFloatBitWidth();
  Int bits = wrap(reinterpret(stored, getIntegerType(width)));
  Int result = shuffleWord(bits.to(32)).to(width);
  if (width == 64)
    result = (result & UINT32_MAX) |
             shuffleWord((bits >> 32).to(32)).to(64) * (int64_t(1) << 32);
  return fromStorage(reinterpret(result, stored.getType()), value.getType());
}

Value Emitter::toStorage(Value element) {
  Type type = element.getType(), stored = getStorageType(type);
  if (type == stored)
    return element;
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::PtrToIntOp::create(*this, stored, element);
  if (type.isInteger(1))
    return arith::ExtUIOp::create(*this, stored, element);
  return wrap(element).to(stored);
}

Value Emitter::fromStorage(Value stored, Type element) {
  if (stored.getType() == element)
    return stored;
  if (isa<LLVM::LLVMPointerType>(element))
    return LLVM::IntToPtrOp::create(*this, element, stored);
  if (element.isInteger(1))
    return wrap(stored).is(arith::CmpIPredicate::ne, 0);
  return wrap(stored).to(element);
}

Value Emitter::reinterpret(Value value, Type type) {
  return value.getType() == type ? value
                                 : LLVM::BitcastOp::create(*this, type, value);
}

Value Emitter::roundToTf32(Value number) {
  return reinterpret(NVVM::ConvertFloatToTF32Op::create(
                         *this, getI32Type(), number, NVVM::FPRoundingMode::RN,
                         NVVM::SaturationMode::NONE, /*relu=*/false),
                     getF32Type());
}

Value Emitter::advance(Value pointer, Int bytes) {
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(Value(bytes)));
}

Value Emitter::callLibrary(StringRef name, Type result, ValueRange arguments) {
  return tilegpu::callLibrary(*this, *frame.symbols, name, result, arguments);
}

Value Emitter::getString(const std::string &text) {
  LLVM::GlobalOp global =
      addConstantGlobal(*frame.symbols, getLoc(), "tile_text", text + '\0',
                        LLVM::Linkage::Private, /*alignment=*/1);
  return LLVM::AddrSpaceCastOp::create(
      *this, getType<LLVM::LLVMPointerType>(),
      LLVM::AddressOfOp::create(*this, global));
}

static StringRef getRegisterClass(Type type) {
  if (isa<LLVM::LLVMPointerType>(type) || type.isInteger(64))
    return "l";
  if (type.isInteger(1))
    return "b";
  return type.isF32() ? "f" : type.isInteger(16) ? "h" : "r";
}

Values Emitter::assemble(StringRef text, ValueRange tied, ValueRange inputs) {
  return assemble(text, tied.getTypes(), tied, inputs);
}

Values Emitter::assembleFresh(StringRef text, TypeRange results,
                              ValueRange inputs) {
  return assemble(text, results, /*tied=*/{}, inputs);
}

Values Emitter::assemble(StringRef text, TypeRange types, ValueRange tied,
                         ValueRange inputs) {
  SmallVector<std::string> constraints;
  for (Type type : types)
    constraints.push_back(("=" + getRegisterClass(type)).str());
  for (size_t number : llvm::seq(tied.size()))
    constraints.push_back(std::to_string(number));
  for (Type type : inputs.getTypes())
    constraints.push_back(getRegisterClass(type).str());
  constraints.push_back("~{memory}");

  SmallVector<Type> results(types);
  if (types.size() > 1)
    results = {LLVM::LLVMStructType::getLiteral(getContext(), results)};
  Values operands(tied);
  llvm::append_range(operands, inputs);
  auto call = LLVM::InlineAsmOp::create(
      *this, results, operands, text, llvm::join(constraints, ","),
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  if (types.size() <= 1)
    return call->getResults();
  Values outputs;
  for (int64_t number : llvm::seq(std::ssize(types)))
    outputs.push_back(
        LLVM::ExtractValueOp::create(*this, call.getRes(), number));
  return outputs;
}

//===----------------------------------------------------------------------===//
// Seat
//===----------------------------------------------------------------------===//

SmallVector<Int, 3> tilegpu::splitDigits(Emitter &emitter, Int number,
                                         ArrayRef<Digit> digits, int64_t rank) {
  SmallVector<Int, 3> positions(rank + 1, emitter.i32(0));
  int64_t weight = 1;
  for (Digit digit : mergeDigits(digits)) {
    Int place = number / weight % digit.size;
    Int &position = positions[digit.isCopy() ? rank : digit.axis];
    position =
        digit.isCopy() ? position | place : position + place * digit.stride;
    weight *= digit.size;
  }
  return positions;
}

Seat::Seat(Emitter &emitter, const Layout &layout, ArrayRef<int64_t> shape)
    : emitter(emitter), layout(layout), shape(shape), registers(layout, shape),
      origin(splitDigits(emitter, emitter.getThread(), layout.getDigits(),
                         shape.size())) {
  Int copy = origin.pop_back_val();
  if (layout.hasCopies())
    firstCopy = copy.equals(0);
}

Seat::Seat(Emitter &emitter, Type type)
    : Seat(emitter,
           hasLayout(type) ? tilegpu::getLayout(type) : Layout::replicated(1),
           getTileShape(type)) {
  if (!hasLayout(type))
    firstCopy = emitter.isLeader();
}

Int Seat::getLinearOrigin(ArrayRef<int64_t> strides) const {
  Int sum = emitter.i32(0);
  for (auto [position, stride] : llvm::zip_equal(origin, strides))
    sum = sum + position * stride;
  return sum;
}

Value Seat::holds(int64_t axis, int64_t offset) const {
  int64_t room = shape[axis] - offset;
  return layout.getMaxThreadOffset(axis) < room ? nullptr : origin[axis] < room;
}

Value Seat::holds(ArrayRef<int64_t> offset) const {
  Value inside;
  for (auto [axis, position] : llvm::enumerate(offset))
    inside = emitter.both(inside, holds(axis, position));
  return inside;
}
