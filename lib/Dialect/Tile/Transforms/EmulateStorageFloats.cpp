//===- EmulateStorageFloats.cpp - Storage floats as i8 and f32 ------------===//

#include "tile/Analysis/Interface.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EMULATESTORAGEFLOATSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The low bits of an f32 that a tf32 lacks.
static constexpr int64_t kDroppedBits = 13;

static Type getCarrier(Type type) {
  Builder builder(type.getContext());
  if (!isStorageFloat(type))
    return type;
  return type.isTF32() ? Type(builder.getF32Type()) : builder.getI8Type();
}

static APInt toCarrierBits(const APFloat &number) {
  APInt bits = number.bitcastToAPInt();
  return bits.getBitWidth() == 8 ? bits : bits.zext(32) << kDroppedBits;
}

static void replaceTypes(KernelOp kernel) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](FloatType type) { return getCarrier(type); });
  replacer.addReplacement([](InterfaceAttr interface) {
    return std::pair<Attribute, WalkResult>(interface, WalkResult::skip());
  });
  replacer.addReplacement([](FloatAttr number) -> Attribute {
    Type type = getCarrier(number.getType());
    if (type == number.getType())
      return number;
    if (type.isF32())
      return FloatAttr::get(type, APFloat(APFloat::IEEEsingle(),
                                          toCarrierBits(number.getValue())));
    return IntegerAttr::get(type, toCarrierBits(number.getValue()));
  });
  replacer.addReplacement([](DenseFPElementsAttr numbers) -> Attribute {
    Type type = getCarrier(numbers.getElementType());
    return type == numbers.getElementType()
               ? numbers
               : numbers.mapValues(type, toCarrierBits);
  });
  replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

namespace {
/// What tells one binary float from another.
struct Encoding {
  explicit Encoding(Type type)
      : semantics(llvm::cast<FloatType>(type).getFloatSemantics()),
        width(APFloat::semanticsSizeInBits(semantics)),
        fraction(APFloat::semanticsPrecision(semantics) - 1),
        bias(1 - APFloat::semanticsMinExponent(semantics)) {}

  uint64_t getNaN() const {
    return APFloat::getQNaN(semantics).bitcastToAPInt().getZExtValue();
  }
  /// Infinity, or NaN where there is none.
  uint64_t getOverflow() const {
    return APFloat::getLargest(semantics).bitcastToAPInt().getZExtValue() + 1;
  }
  uint64_t getSign() const { return uint64_t(1) << (width - 1); }

  const llvm::fltSemantics &semantics;
  uint64_t width, fraction, bias;
};

/// Converts scalars and tiles, in which a storage float has become its carrier.
class Converter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value convert(Value value, Type from, Type to) {
    if (isStorageFloat(from) && !from.isTF32())
      value = widenToHalf(value, from);
    if (!isStorageFloat(to))
      return resize(value, to);
    return narrow(from.isF64() ? value : resize(value, getF32Type()), to);
  }

  /// The tf32 that memory holds as `stored`.
  Value dropLowBits(Value stored) {
    return bitcast(apply<arith::AndIOp>(bitcast(stored, getI32Type()),
                                        UINT32_MAX << kDroppedBits),
                   getF32Type());
  }

private:
  template <typename Op>
  Value cast(Value value, Type element) {
    return Op::create(*this, withElementType(value.getType(), element), value);
  }

  Value bitcast(Value value, Type element) {
    return cast<arith::BitcastOp>(value, element);
  }

  Value constantLike(Value model, TypedAttr number) {
    if (auto tile = dyn_cast<RankedTensorType>(model.getType()))
      number = DenseElementsAttr::get(tile, number);
    return arith::ConstantOp::create(*this, number);
  }

  Value integerLike(Value model, uint64_t number) {
    Type type = getElementTypeOrSelf(model);
    return constantLike(
        model,
        getIntegerAttr(type,
                       APInt(64, number).trunc(type.getIntOrFloatBitWidth())));
  }

  template <typename Op>
  Value apply(Value bits, uint64_t number) {
    return Op::create(*this, bits, integerLike(bits, number));
  }

  /// `large` where `bits` is at least `limit`, and `small` elsewhere.
  Value chooseFrom(Value bits, uint64_t limit, Value large, Value small) {
    Value isLarge = arith::CmpIOp::create(*this, arith::CmpIPredicate::uge,
                                          bits, integerLike(bits, limit));
    return arith::SelectOp::create(*this, isLarge, large, small);
  }

  /// Between floats that have arithmetic.
  Value resize(Value value, Type to) {
    Type from = getElementTypeOrSelf(value);
    if (from == to)
      return value;
    if (from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
      return resize(resize(value, getF32Type()), to);
    return from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth()
               ? cast<arith::ExtFOp>(value, to)
               : cast<arith::TruncFOp>(value, to);
  }

  /// Exact. The fields move to those of an f16, and a product corrects the
  /// bias.
  Value widenToHalf(Value bytes, Type from) {
    Encoding small(from), half(getF16Type());
    Value bits = cast<arith::ExtUIOp>(bytes, getI16Type());
    if (small.bias == half.bias)
      return bitcast(apply<arith::ShLIOp>(bits, half.width - small.width),
                     getF16Type());
    Value magnitude = apply<arith::AndIOp>(bits, small.getSign() - 1);
    Value sign = apply<arith::ShLIOp>(
        apply<arith::AndIOp>(bits, small.getSign()), half.width - small.width);
    Value moved = chooseFrom(
        magnitude, small.getNaN(), integerLike(bits, half.getNaN()),
        apply<arith::ShLIOp>(magnitude, half.fraction - small.fraction));
    Value scaled =
        bitcast(arith::OrIOp::create(*this, moved, sign), getF16Type());
    return arith::MulFOp::create(
        *this, scaled,
        constantLike(scaled,
                     getF16FloatAttr(std::exp2f(half.bias - small.bias))));
  }

  /// Rounds an f32 or an f64 to nearest even.
  Value narrow(Value value, Type to) {
    Type from = getElementTypeOrSelf(value),
         word = getIntegerType(from.getIntOrFloatBitWidth());
    Encoding wide(from), small(to);
    uint64_t dropped = wide.fraction - small.fraction;
    uint64_t rebias = (wide.bias - small.bias) << wide.fraction;
    Value bits = bitcast(value, word);
    Value magnitude = apply<arith::AndIOp>(bits, wide.getSign() - 1);

    Value isOdd =
        apply<arith::AndIOp>(apply<arith::ShRUIOp>(magnitude, dropped), 1);
    Value raised = apply<arith::AddIOp>(
        magnitude, (uint64_t(1) << (dropped - 1)) - 1 - rebias);
    Value code = apply<arith::ShRUIOp>(
        arith::AddIOp::create(*this, raised, isOdd), dropped);
    if (rebias != 0) {
      // Adding a number whose last place is the least subnormal does the
      // rounding.
      uint64_t leastNormal = rebias + (uint64_t(1) << wide.fraction);
      uint64_t anchor = leastNormal + (dropped << wide.fraction);
      Value first = bitcast(magnitude, from),
            second = bitcast(integerLike(bits, anchor), from);
      Value sum = bitcast(arith::AddFOp::create(*this, first, second), word);
      code = chooseFrom(magnitude, leastNormal, code,
                        apply<arith::SubIOp>(sum, anchor));
    }
    code = apply<arith::MinUIOp>(code, small.getOverflow());
    code = chooseFrom(magnitude, wide.getOverflow() + 1,
                      integerLike(bits, small.getNaN()), code);
    Value sign = apply<arith::ShRUIOp>(
        apply<arith::AndIOp>(bits, wide.getSign()), wide.width - small.width);
    code = arith::OrIOp::create(*this, code, sign);

    if (!to.isTF32())
      return cast<arith::TruncIOp>(code, getI8Type());
    if (from.isF64())
      code = cast<arith::TruncIOp>(code, getI32Type());
    return bitcast(apply<arith::ShLIOp>(code, kDroppedBits), getF32Type());
  }
};

/// An operation, and the elements of its first operand and result as written.
struct Conversion {
  Operation *op;
  Type from, to;
};
} // namespace

static void emulate(const Conversion &conversion) {
  auto [op, from, to] = conversion;
  Converter converter(op->getLoc(), op);
  if (!isa<DotOp>(op)) {
    op->getResult(0).replaceAllUsesWith(
        converter.convert(op->getOperand(0), from, to));
    return op->erase();
  }
  if (!from.isTF32())
    for (OpOperand &factor : op->getOpOperands().take_front(2))
      factor.set(converter.convert(factor.get(), from,
                                   to.isBF16() ? to : converter.getF16Type()));
}

static void dropLowBits(Value stored) {
  Converter converter(stored.getLoc(), stored.getContext());
  converter.setInsertionPointAfterValue(stored);
  auto uses = llvm::to_vector(llvm::make_pointer_range(stored.getUses()));
  Value clean = converter.dropLowBits(stored);
  for (OpOperand *use : uses)
    use->set(clean);
}

/// Canonicalisation merges a conversion from integers with a later rounding.
static void splitFromIntegers(Operation *op) {
  if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op) ||
      !isStorageFloat(getElementTypeOrSelf(op->getResult(0))))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op->getNextNode());
  Value result = op->getResult(0);
  Type narrow = result.getType();
  result.setType(withElementType(narrow, builder.getF32Type()));
  auto rounded = arith::TruncFOp::create(builder, narrow, result);
  result.replaceAllUsesExcept(rounded, rounded);
}

static void emulateIn(KernelOp kernel) {
  kernel.walk(splitFromIntegers);
  SmallVector<Conversion> conversions;
  SmallVector<Value> fromOutside(kernel.getArguments());
  bool isNeeded = false;
  auto noteTypes = [&](TypeRange types) {
    for (Type type : types)
      type.walk(
          [&](FloatType element) { isNeeded |= isStorageFloat(element); });
  };
  noteTypes(kernel.getArgumentTypes());
  kernel.walk([&](Operation *op) {
    noteTypes(op->getResultTypes());
    if (isa<LoadOp, GatherOp, AtomicLoadOp>(op))
      fromOutside.push_back(op->getResult(0));
    if (!isa<arith::ExtFOp, arith::TruncFOp, DotOp>(op))
      return;
    Type from = getElementTypeOrSelf(op->getOperand(0)),
         to = getElementTypeOrSelf(op->getResult(0));
    if (isStorageFloat(from) || isStorageFloat(to))
      conversions.push_back({op, from, to});
  });
  if (!isNeeded)
    return;
  llvm::erase_if(fromOutside, [](Value value) {
    return !getElementTypeOrSelf(value).isTF32();
  });
  replaceTypes(kernel);
  llvm::for_each(fromOutside, dropLowBits);
  llvm::for_each(conversions, emulate);
}

namespace {
struct EmulateStorageFloats
    : tile::impl::EmulateStorageFloatsPassBase<EmulateStorageFloats> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (!getInterface(kernel)) {
        kernel.emitOpError("needs tile-flatten-views to run first");
        return signalPassFailure();
      }
      emulateIn(kernel);
    }
  }
};
} // namespace
