//===- Conversions.cpp - From one element type to another -----------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

/// Wide enough for any loose integer, as a signed number.
static constexpr unsigned kLooseBits = 65;

static std::optional<APSInt> getLooseInteger(const Operand &x) {
  if (const auto *number = std::get_if<int64_t>(&x))
    return APSInt(APInt(kLooseBits, *number, /*isSigned=*/true),
                  /*isUnsigned=*/false);
  if (const auto *number = std::get_if<uint64_t>(&x))
    return APSInt(APInt(kLooseBits, *number), /*isUnsigned=*/false);
  if (const auto *truth = std::get_if<bool>(&x))
    return APSInt(APInt(kLooseBits, *truth), /*isUnsigned=*/false);
  return std::nullopt;
}

/// A loose number as `astype` would convert it, but rounded only once.
static TypedAttr convertLoose(const Operand &x, Type type) {
  std::optional<APSInt> integer = getLooseInteger(x);
  bool losesInfo = false;
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat number = integer ? APFloat(real.getFloatSemantics())
                             : APFloat(std::get<double>(x));
    if (integer)
      number.convertFromAPInt(*integer, /*IsSigned=*/true,
                              APFloat::rmNearestTiesToEven);
    else
      number.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                     &losesInfo);
    return FloatAttr::get(type, number);
  }
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 1)
    return BoolAttr::get(type.getContext(),
                         integer ? *integer != 0 : std::get<double>(x) != 0);
  if (!integer) {
    integer = APSInt(kLooseBits, /*isUnsigned=*/false);
    if (APFloat(std::get<double>(x))
            .convertToInteger(*integer, APFloat::rmTowardZero, &losesInfo) ==
        APFloat::opInvalidOp)
      valueError("{0:e} cannot be converted to an integer",
                 std::get<double>(x));
  }
  return IntegerAttr::get(type, integer->trunc(width));
}

Tile frontend::toTile(KernelBuilder &b, const Operand &x) {
  return astype(b, x, getDType(x));
}

std::optional<Operand> frontend::getConstant(KernelBuilder &b, const Tile &x) {
  Value value = b.getState().get(x);
  if (!x.shape.empty())
    return std::nullopt;
  if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    return real.convertToDouble();
  APInt bits;
  if (!matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  if (x.dtype == DType::Bool)
    return bits.isOne();
  if (x.dtype == DType::UInt64 && bits.isNegative())
    return bits.getZExtValue();
  return isUnsigned(x.dtype) ? static_cast<int64_t>(bits.getZExtValue())
                             : bits.getSExtValue();
}

std::optional<int64_t> frontend::getKnownInteger(KernelBuilder &b,
                                                 const Operand &x) {
  std::optional<Operand> known = asTile(x) ? getConstant(b, *asTile(x)) : x;
  if (known && std::holds_alternative<int64_t>(*known))
    return std::get<int64_t>(*known);
  return std::nullopt;
}

static Tile convertToNearest(KernelBuilder &b, const Tile &x, DType dtype) {
  State &state = b.getState();
  Value value = state.get(x);
  if (x.dtype == dtype)
    return x;
  auto through = [&](DType middle) {
    return convertToNearest(b, convertToNearest(b, x, middle), dtype);
  };
  if (isRestricted(x.dtype) && dtype != DType::Float32)
    return through(DType::Float32);
  if (dtype == DType::Bool)
    return compare(b, Comparison::NotEqual, x, int64_t(0));
  if (isRestricted(dtype) && x.dtype != DType::Float32 &&
      x.dtype != DType::Float64)
    return through(dtype == DType::TFloat32 && getBitWidth(x.dtype) > 16
                       ? DType::Float64
                       : DType::Float32);

  Type type = state.getType(dtype, x.shape);
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  if (isFloat(x.dtype) && isFloat(dtype)) {
    if (from == to)
      return through(DType::Float32);
    // Upstream's folds take a chain of conversions to be one, so none is
    // folded.
    return state.wrap(
        from < to ? Value(arith::ExtFOp::create(state.ir, type, value))
                  : Value(arith::TruncFOp::create(state.ir, type, value)),
        dtype);
  }
  if (isFloat(x.dtype))
    return isSigned(dtype) ? state.make<arith::FPToSIOp>(dtype, type, value)
                           : state.make<arith::FPToUIOp>(dtype, type, value);
  if (isFloat(dtype))
    return isSigned(x.dtype) ? state.make<arith::SIToFPOp>(dtype, type, value)
                             : state.make<arith::UIToFPOp>(dtype, type, value);
  if (from == to)
    return state.wrap(value, dtype);
  if (from > to)
    return state.make<arith::TruncIOp>(dtype, type, value);
  return isSigned(x.dtype) ? state.make<arith::ExtSIOp>(dtype, type, value)
                           : state.make<arith::ExtUIOp>(dtype, type, value);
}

static DType getUnsigned(unsigned bits) {
  return bits == 8    ? DType::UInt8
         : bits == 16 ? DType::UInt16
         : bits == 32 ? DType::UInt32
                      : DType::UInt64;
}

Tile frontend::redirect(KernelBuilder &b, const Tile &nearest,
                        const Tile &error, Rounding rounding) {
  unsigned width = getBitWidth(nearest.dtype);
  Tile bits = bitcast(b, nearest, getUnsigned(width));
  Tile isNegative =
      compare(b, Comparison::GreaterEqual, bits, uint64_t(1) << (width - 1));
  Tile tooHigh = compare(b, Comparison::Less, error, 0.0);
  Tile tooLow = compare(b, Comparison::Greater, error, 0.0);
  Tile moves = rounding == Rounding::Down ? tooHigh
               : rounding == Rounding::Up
                   ? tooLow
                   : where(b, isNegative, tooLow, tooHigh);
  // The next number outwards has the next bits.
  Tile movesOutwards = compare(b, Comparison::Equal, isNegative, tooHigh);
  int64_t unit = nearest.dtype == DType::TFloat32 ? 1 << 13 : 1;
  Tile moved = where(b, movesOutwards, binary(b, Binary::Add, bits, unit),
                     binary(b, Binary::Sub, bits, unit));
  return bitcast(b, where(b, moves, moved, bits), nearest.dtype);
}

static Tile convertDirected(KernelBuilder &b, const Tile &x, DType dtype,
                            Rounding rounding) {
  if (!isFloat(x.dtype) || !isFloat(dtype) || rounding == Rounding::Approximate)
    typeError(
        "this rounding mode does not apply to a conversion from {0} to {1}",
        x.dtype, dtype);
  if (getBitWidth(dtype) == 8)
    fail(Error::Kind::Unsupported,
         "a conversion to {0} rounds only to nearest even", dtype);
  Tile nearest = convertToNearest(b, x, dtype);
  Tile exact = x.dtype == DType::Float64 || dtype == DType::Float64
                   ? convertToNearest(b, x, DType::Float64)
                   : convertToNearest(b, x, DType::Float32);
  auto getError = [&](const Tile &rounded) {
    return binary(b, Binary::Sub, exact,
                  convertToNearest(b, rounded, exact.dtype));
  };
  if (rounding != Rounding::Away)
    return redirect(b, nearest, getError(nearest), rounding);

  Tile up = redirect(b, nearest, getError(nearest), Rounding::Up);
  Tile down = redirect(b, nearest, getError(nearest), Rounding::Down);
  Tile isTie = compare(b, Comparison::Equal, getError(down),
                       unary(b, Unary::Negative, getError(up)));
  return where(b, isTie,
               where(b, compare(b, Comparison::Less, exact, 0.0), down, up),
               nearest);
}

Tile frontend::astype(KernelBuilder &b, const Operand &x, DType dtype,
                      Rounding rounding) {
  if (rounding != Rounding::Nearest)
    return convertDirected(
        b, asTile(x) ? *asTile(x) : astype(b, x, DType::Float64), dtype,
        rounding);
  if (const Tile *tile = asTile(x))
    return convertToNearest(b, *tile, dtype);
  State &state = b.getState();
  return state.wrap(arith::ConstantOp::create(
                        state.ir, convertLoose(x, state.getType(dtype))),
                    dtype);
}

Tile frontend::castImplicitly(KernelBuilder &b, const Operand &x, DType dtype) {
  DType given = getDType(x);
  std::optional<APSInt> integer = getLooseInteger(x);
  if (integer && !isFloat(dtype)) {
    unsigned width = dtype == DType::Bool ? 1 : getBitWidth(dtype);
    if (isSigned(dtype) ? !integer->isSignedIntN(width)
                        : !integer->isIntN(width))
      valueError("{0} is out of the range of {1}", toString(*integer, 10),
                 dtype);
  } else if (asTile(x) ? given != dtype && (isRestricted(dtype) ||
                                            promote(given, dtype) != dtype)
                       : !isFloat(dtype)) {
    typeError("expected {0}, got {1}; convert it with astype", dtype, given);
  }
  return astype(b, x, dtype);
}

Tile frontend::conform(KernelBuilder &b, const Operand &x, DType dtype,
                       const Shape &shape) {
  return broadcastTo(b, castImplicitly(b, x, dtype), shape);
}

Tile frontend::bitcast(KernelBuilder &b, const Operand &operand, DType dtype) {
  Tile x = toTile(b, operand);
  if (x.dtype == dtype)
    return x;
  if (x.dtype == DType::Bool || dtype == DType::Bool ||
      getBitWidth(x.dtype) != getBitWidth(dtype))
    typeError("expected numbers of one width to bitcast, got {0} and {1}",
              x.dtype, dtype);
  // In the IR a tf32 has 19 bits, and in memory those of the equal f32.
  if (x.dtype == DType::TFloat32)
    return bitcast(b, astype(b, x, DType::Float32), dtype);
  if (dtype == DType::TFloat32) {
    Tile kept = binary(b, Binary::And, bitcast(b, x, DType::Int32),
                       int64_t(-(1 << 13)));
    return astype(b, bitcast(b, kept, DType::Float32), dtype);
  }
  State &state = b.getState();
  return state.make<arith::BitcastOp>(dtype, state.getType(dtype, x.shape),
                                      state.get(x));
}

/// The position of each byte of an element, in bits.
static Tile getByteShifts(KernelBuilder &b, DType dtype) {
  return arange(b, getBitWidth(dtype) / 8, dtype, int64_t(0), int64_t(8));
}

Tile frontend::packToBytes(KernelBuilder &b, const Operand &x) {
  DType word = getUnsigned(getBitWidth(getDType(x)));
  Tile column = reshape(b, bitcast(b, x, word), {-1, 1});
  Tile shifted = binary(b, Binary::ShiftRight, column, getByteShifts(b, word));
  return reshape(b, astype(b, shifted, DType::UInt8), {-1});
}

Tile frontend::unpackFromBytes(KernelBuilder &b, const Tile &bytes,
                               DType dtype) {
  int64_t size = getBitWidth(dtype) / 8;
  if (bytes.dtype != DType::UInt8 || bytes.shape.size() != 1 ||
      bytes.shape[0] % size != 0)
    typeError(
        "expected a row of uint8 that holds whole {0}s, got {1} of shape {2}",
        dtype, bytes.dtype, bytes.shape);
  DType word = getUnsigned(getBitWidth(dtype));
  Tile shifted = binary(b, Binary::ShiftLeft, reshape(b, bytes, {-1, size}),
                        getByteShifts(b, word));
  return bitcast(
      b, reduce(b, Binary::Add, shifted, Shape{1}, /*keepDims=*/false), dtype);
}
