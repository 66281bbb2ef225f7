//===- ElementAccesses.cpp - Gathers, scatters and atomics ----------------===//

#include "State.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

namespace {
/// Pointers to elements, and which of them to use.
struct Addresses {
  Addresses(KernelBuilder &b, const ElementAccess &access);

  /// One value for each pointer.
  Value spread(const Operand &value) const {
    return b.getState().get(conform(b, value, dtype, shape));
  }
  Type getValueType() const { return b.getState().getType(dtype, shape); }
  /// `values` where the mask holds.
  Tile orElse(Value values, const Operand &otherwise) const {
    State &state = b.getState();
    return mask ? state.make<arith::SelectOp>(dtype, mask, values,
                                              spread(otherwise))
                : state.wrap(values, dtype);
  }

  KernelBuilder &b;
  DType dtype;
  Shape shape;
  Value pointers, mask;
};
} // namespace

Addresses::Addresses(KernelBuilder &b, const ElementAccess &access)
    : b(b), dtype(access.array.dtype) {
  const Array &array = access.array;
  if (size_t expected = access.isRaw ? 1 : array.shape.size();
      access.indices.size() != expected)
    typeError("expected an index for each of the array's {0} axes, got {1}",
              expected, access.indices.size());
  Operand distance = astype(b, false, DType::Int64),
          isUsed = access.mask.value_or(true);
  if (getDType(isUsed) != DType::Bool)
    typeError("expected a mask of bool, got {0}", getDType(isUsed));
  for (auto [axis, index] : llvm::enumerate(access.indices)) {
    if (!isInteger(getDType(index)))
      typeError("expected integer indices, got {0}", getDType(index));
    Tile wide = astype(b, index, DType::Int64);
    if (!access.isRaw && access.checkBounds) {
      // A negative index is a large one. Narrow comparisons are cheaper.
      DType bound =
          getBitWidth(getDType(index)) == 64 || array.indexType == DType::Int64
              ? DType::UInt64
              : DType::UInt32;
      isUsed = binary(b, Binary::And, isUsed,
                      compare(b, Comparison::Less, astype(b, index, bound),
                              astype(b, getExtent(b, array, axis), bound)));
    }
    if (!access.isRaw) {
      Value stride = StrideOp::create(b.getState().ir,
                                      b.getState().get(array.handle), axis);
      wide = binary(b, Binary::Mul, wide,
                    b.getState().fromIndex(stride, DType::Int64));
    }
    distance = binary(b, Binary::Add, distance, wide);
  }

  State &state = b.getState();
  shape = getShape(distance);
  pointers = BaseOp::create(state.ir, state.get(array.handle));
  if (!shape.empty())
    pointers = BroadcastOp::create(
        state.ir, RankedTensorType::get(shape, pointers.getType()), pointers);
  pointers = OffsetOp::create(state.ir, pointers, state.get(*asTile(distance)));
  if (asTile(isUsed) || !std::get<bool>(isUsed))
    mask = state.get(broadcastTo(b, isUsed, shape));
}

static std::pair<MemoryOrder, MemoryScope>
convert(Ordering ordering, ArrayRef<Order> refused, StringRef what) {
  static constexpr std::pair<StringLiteral, MemoryOrder> kOrders[] = {
      {"weak", MemoryOrder::Relaxed},
      {"relaxed", MemoryOrder::Relaxed},
      {"acquire", MemoryOrder::Acquire},
      {"release", MemoryOrder::Release},
      {"acquire-release", MemoryOrder::AcquireRelease}};
  auto [name, order] = kOrders[llvm::to_underlying(ordering.order)];
  if (llvm::is_contained(refused, ordering.order))
    valueError("{0} cannot have the {1} memory order", what, name);
  if (ordering.scope == Scope::None)
    valueError("expected a memory scope beside the {0} memory order", name);
  return {order, ordering.scope == Scope::Block    ? MemoryScope::Block
                 : ordering.scope == Scope::Device ? MemoryScope::Device
                                                   : MemoryScope::System};
}

Tile frontend::gather(KernelBuilder &b, const ElementAccess &access,
                      const Operand &padding) {
  Addresses at(b, access);
  State &state = b.getState();
  Value fallback = at.spread(padding);
  if (access.ordering.order == Order::Weak)
    return state.make<GatherOp>(at.dtype, at.getValueType(), at.pointers,
                                at.mask, at.mask ? fallback : nullptr);
  auto [order, scope] = convert(
      access.ordering, {Order::Release, Order::AcquireRelease}, "a load");
  return at.orElse(AtomicLoadOp::create(state.ir, at.getValueType(),
                                        at.pointers, at.mask, order, scope),
                   padding);
}

void frontend::scatter(KernelBuilder &b, const ElementAccess &access,
                       const Operand &value) {
  Addresses at(b, access);
  ImplicitLocOpBuilder &ir = b.getState().ir;
  if (access.ordering.order == Order::Weak) {
    ScatterOp::create(ir, at.spread(value), at.pointers, at.mask);
    return;
  }
  auto [order, scope] = convert(
      access.ordering, {Order::Acquire, Order::AcquireRelease}, "a store");
  AtomicStoreOp::create(ir, at.spread(value), at.pointers, at.mask, order,
                        scope);
}

static void checkAtomicType(DType dtype, bool allowsHalves) {
  if (isRestricted(dtype) ||
      getBitWidth(dtype) < (allowsHalves && isFloat(dtype) ? 16 : 32))
    typeError("this atomic operation does not take an array of {0}", dtype);
}

static AtomicKind convert(Atomic kind, DType dtype) {
  if (kind >= Atomic::And && isFloat(dtype))
    typeError("expected integers for a bitwise atomic operation, got {0}",
              dtype);
  switch (kind) {
  case Atomic::Exchange:
    return AtomicKind::Exchange;
  case Atomic::Add:
    return AtomicKind::Add;
  case Atomic::Min:
    return isUnsigned(dtype) ? AtomicKind::UMin : AtomicKind::Min;
  case Atomic::Max:
    return isUnsigned(dtype) ? AtomicKind::UMax : AtomicKind::Max;
  case Atomic::And:
    return AtomicKind::And;
  case Atomic::Or:
    return AtomicKind::Or;
  case Atomic::Xor:
    return AtomicKind::Xor;
  }
  llvm_unreachable("unknown operation");
}

Tile frontend::atomic(KernelBuilder &b, Atomic kind,
                      const ElementAccess &access, const Operand &value) {
  checkAtomicType(access.array.dtype, /*allowsHalves=*/kind == Atomic::Add);
  auto [order, scope] =
      convert(access.ordering, Order::Weak, "an atomic operation");
  Addresses at(b, access);
  return b.getState().make<AtomicOp>(at.dtype, at.getValueType(),
                                     convert(kind, at.dtype), at.pointers,
                                     at.spread(value), at.mask, order, scope);
}

Tile frontend::compareAndSwap(KernelBuilder &b, const ElementAccess &access,
                              const Operand &expected, const Operand &desired) {
  checkAtomicType(access.array.dtype, /*allowsHalves=*/false);
  auto [order, scope] =
      convert(access.ordering, Order::Weak, "an atomic operation");
  Addresses at(b, access);
  Value before = at.spread(expected), after = at.spread(desired);
  return at.orElse(AtomicCasOp::create(b.getState().ir, at.getValueType(),
                                       at.pointers, before, after, at.mask,
                                       order, scope),
                   expected);
}

void frontend::beginCritical(KernelBuilder &b, const ElementAccess &lock) {
  State &state = b.getState();
  state.checkMayWait("another lock");
  Addresses at(b, lock);
  if ((at.dtype != DType::Int32 && at.dtype != DType::UInt32) ||
      !at.shape.empty())
    typeError("expected one int32 for a lock, got {0} of shape {1}", at.dtype,
              at.shape);
  MemoryScope scope = convert(lock.ordering, {}, "a lock").second;
  if (scope == MemoryScope::Block)
    valueError("expected a lock to have the scope of the device or the system");
  if (at.mask)
    AssertOp::create(state.ir, at.mask, "the lock is outside its array");
  Body &body = state.open(Body::Critical, {});
  body.lock = at.pointers;
  body.scope = scope;
}
