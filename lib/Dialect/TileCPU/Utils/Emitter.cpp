//===- Emitter.cpp - Short forms for building loops and indices -----------===//

#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile::cpu;
using arith::CmpIPredicate;

template <typename Op>
Index Index::apply(Term other) const {
  return {*emitter, emitter->createOrFold<Op>(*this, emitter->index(other))};
}

Value Index::compare(CmpIPredicate predicate, Term other) const {
  return emitter->createOrFold<arith::CmpIOp>(predicate, *this,
                                              emitter->index(other));
}

Index Index::operator+(Term other) const { return apply<arith::AddIOp>(other); }
Index Index::operator-(Term other) const { return apply<arith::SubIOp>(other); }
Index Index::operator*(Term other) const { return apply<arith::MulIOp>(other); }
Index Index::operator/(Term other) const {
  return apply<arith::DivUIOp>(other);
}
Index Index::operator%(Term other) const {
  return apply<arith::RemUIOp>(other);
}
Index Index::min(Term other) const { return apply<arith::MinSIOp>(other); }
Index Index::max(Term other) const { return apply<arith::MaxSIOp>(other); }

Value Index::equals(Term other) const {
  return compare(CmpIPredicate::eq, other);
}
Value Index::isLess(Term other) const {
  return compare(CmpIPredicate::slt, other);
}
Value Index::isAtLeast(Term other) const {
  return compare(CmpIPredicate::sge, other);
}
Value Index::isBelow(Term limit) const {
  return compare(CmpIPredicate::ult, limit);
}

std::optional<int64_t> Index::getConstant() const {
  return getConstantIntValue(Value(*this));
}

Index Emitter::index(Term term) {
  return {*this,
          term.value ? term.value : constant(getIndexType(), term.number)};
}

Value Emitter::constant(Type type, int64_t number) {
  if (number == 0)
    return arith::ConstantOp::create(*this, getZeroAttr(type));
  Type element = getElementTypeOrSelf(type);
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  TypedAttr value =
      getIntegerAttr(element, APInt(64, number).sextOrTrunc(bits));
  if (auto shaped = dyn_cast<ShapedType>(type))
    value = DenseElementsAttr::get(shaped, value);
  return arith::ConstantOp::create(*this, value);
}

Index Emitter::toIndex(Value integer) {
  return {*this, resize(integer, getIndexType())};
}

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

Value Emitter::resize(Value integers, Type element) {
  Type from = getElementTypeOrSelf(integers);
  Type type = withElement(integers.getType(), element);
  if (from == element)
    return integers;
  if (from.isIndex() || element.isIndex())
    return createOrFold<arith::IndexCastOp>(type, integers);
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return createOrFold<arith::ExtSIOp>(type, integers);
  return createOrFold<arith::TruncIOp>(type, integers);
}

Value Emitter::bitcast(Value lanes, Type element) {
  return createOrFold<arith::BitcastOp>(withElement(lanes.getType(), element),
                                        lanes);
}

Value Emitter::splat(Value scalar, int64_t width) {
  return createOrFold<vector::BroadcastOp>(
      VectorType::get(width, scalar.getType()), scalar);
}

Value Emitter::count(Value first, int64_t width) {
  auto type = VectorType::get(width, getI64Type());
  Value steps = arith::ConstantOp::create(
      *this,
      DenseIntElementsAttr::get(type, llvm::to_vector(llvm::seq(width))));
  return createOrFold<arith::AddIOp>(splat(first, width),
                                     resize(steps, first.getType()));
}

Value Emitter::maskFirst(int64_t live, int64_t width) {
  if (live >= width)
    return {};
  SmallVector<bool> mask(width, false);
  std::fill_n(mask.begin(), live, true);
  return arith::ConstantOp::create(*this,
                                   cast<TypedAttr>(getBoolVectorAttr(mask)));
}

Value Emitter::both(Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  return createOrFold<arith::AndIOp>(first, second);
}

Value Emitter::negate(Value condition) {
  return createOrFold<arith::XOrIOp>(condition,
                                     constant(condition.getType(), 1));
}

Index Emitter::select(Value condition, Term then, Term otherwise) {
  if (!condition)
    return index(then);
  Value first = index(then), second = index(otherwise);
  return {*this, createOrFold<arith::SelectOp>(condition, first, second)};
}

Index Emitter::getAddress(Value pointer) {
  return {*this, createOrFold<CastOp>(getIndexType(), pointer)};
}

Value Emitter::getPointer(Term address) {
  return createOrFold<CastOp>(getScratchType(getContext()), index(address));
}

Value Emitter::advance(Value pointer, Term elements) {
  return createOrFold<OffsetOp>(pointer, index(elements));
}

Index Emitter::toSlot(Value scalar) {
  Type type = scalar.getType();
  if (isa<PointerType>(type))
    return getAddress(scalar);
  if (isa<FloatType>(type))
    scalar = bitcast(scalar, getIntegerType(type.getIntOrFloatBitWidth()));
  return toIndex(scalar);
}

Value Emitter::fromSlot(Index slot, Type type) {
  if (isa<PointerType>(type))
    return CastOp::create(*this, type, slot);
  if (!isa<FloatType>(type))
    return resize(slot, type);
  return bitcast(resize(slot, getIntegerType(type.getIntOrFloatBitWidth())),
                 type);
}

Value Emitter::alloc(int64_t bytes) { return AllocOp::create(*this, bytes); }

static Value dropIfTrue(Value mask) {
  return mask && matchPattern(mask, m_One()) ? Value() : mask;
}

Value Emitter::load(Type type, Value pointer, Term offset, Value mask,
                    Value fallback) {
  mask = dropIfTrue(mask);
  if (mask && !fallback)
    fallback = constant(type, 0);
  return LoadLanesOp::create(*this, type, pointer, index(offset), mask,
                             mask ? fallback : Value());
}

Index Emitter::loadIndex(Value pointer, Term offset) {
  return {*this, load(getIndexType(), pointer, offset)};
}

void Emitter::store(Value lanes, Value pointer, Term offset, Value mask) {
  StoreLanesOp::create(*this, lanes, pointer, index(offset), dropIfTrue(mask));
}

Values Emitter::loop(Term begin, Term end, Term step, ValueRange initial,
                     function_ref<Values(Index, ValueRange)> body) {
  Index first = index(begin), limit = index(end), stride = index(step);
  if (first.getConstant() && limit.getConstant() && stride.getConstant()) {
    int64_t span = *limit.getConstant() - *first.getConstant();
    if (span <= 0)
      return initial;
    if (span <= *stride.getConstant())
      return body(first, initial);
  }
  return scf::ForOp::create(
             *this, first, limit, stride, initial,
             [&](OpBuilder &, Location, Value counter, ValueRange carried) {
               scf::YieldOp::create(*this, body(index(counter), carried));
             })
      .getResults();
}

void Emitter::loop(Term begin, Term end, Term step,
                   function_ref<void(Index)> body) {
  loop(begin, end, step, {}, [&](Index counter, ValueRange) {
    body(counter);
    return Values();
  });
}

void Emitter::loopNest(ArrayRef<int64_t> extents,
                       function_ref<void(ArrayRef<Index>)> body) {
  if (extents.empty())
    return body({});
  loopNest(extents.drop_back(), [&](ArrayRef<Index> outer) {
    loop(0, extents.back(), 1, [&](Index counter) {
      SmallVector<Index> counters(outer);
      counters.push_back(counter);
      body(counters);
    });
  });
}

Values Emitter::loopWhile(ValueRange initial,
                          function_ref<Value(Values &)> test,
                          function_ref<Values(ValueRange)> body) {
  return scf::WhileOp::create(
             *this, initial.getTypes(), initial,
             [&](OpBuilder &, Location, ValueRange carried) {
               Values updated = carried;
               Value verdict = test(updated);
               scf::ConditionOp::create(*this, verdict, updated);
             },
             [&](OpBuilder &, Location, ValueRange carried) {
               scf::YieldOp::create(*this, body(carried));
             })
      .getResults();
}

void Emitter::ifThen(Value condition, function_ref<void()> body) {
  if (!dropIfTrue(condition))
    return body();
  scf::IfOp::create(*this, condition, [&](OpBuilder &, Location) {
    body();
    scf::YieldOp::create(*this);
  });
}

Value Emitter::ifElse(Value condition, function_ref<Value()> then,
                      function_ref<Value()> otherwise) {
  if (!dropIfTrue(condition))
    return then();
  return scf::IfOp::create(
             *this, condition,
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, then());
             },
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, otherwise());
             })
      .getResult(0);
}

std::string tile::cpu::escapeName(StringRef name) {
  auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (!name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, isPlain))
    return name.str();
  std::string escaped = "0";
  for (char c : name)
    escaped += llvm::isAlnum(c) ? std::string(1, c)
                                : "_" + llvm::toHex(StringRef(&c, 1));
  return escaped;
}
