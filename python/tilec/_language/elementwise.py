"""Operations on each element. Their operands broadcast, and are promoted to one dtype."""

from typing import overload

from .. import _native
from .._native import Binary, Comparison, Unary
from .context import builder
from .modes import RoundingMode
from .tile import NEAREST, Operand, Tile, numerics, operand


def _unary(kind: Unary, x: Operand, options: _native.Numerics = NEAREST) -> Tile:
    return Tile(builder().unary(kind, operand(x), options))


def _binary(kind: Binary, x: Operand, y: Operand, options: _native.Numerics = NEAREST) -> Tile:
    return Tile(builder().binary(kind, operand(x), operand(y), options))


def _compare(kind: Comparison, x: Operand, y: Operand) -> Tile:
    return Tile(builder().compare(kind, operand(x), operand(y)))


def where(cond: Operand, x: Operand, y: Operand, /) -> Tile:
    """`x` where `cond` is true, and `y` elsewhere."""
    return Tile(builder().where(operand(cond), operand(x), operand(y)))


@overload
def cdiv(x: int, y: int, /) -> int: ...
@overload
def cdiv(x: Operand, y: Operand, /) -> Tile | int: ...
def cdiv(x: Operand, y: Operand, /) -> Tile | int:
    """`x / y` rounded up, for integers. It works outside kernels too."""
    if isinstance(x, Tile | float) or isinstance(y, Tile | float):
        return _binary(Binary.CeilDiv, x, y)
    return -(-int(x) // int(y))


def divmod(x: Operand, y: Operand, /) -> tuple[Tile, Tile]:
    """`(x // y, x % y)`."""
    return floordiv(x, y), mod(x, y)


def add(
    x: Operand,
    y: Operand,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x + y`."""
    return _binary(Binary.Add, x, y, numerics(rounding_mode, flush_to_zero))


def sub(
    x: Operand,
    y: Operand,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x - y`."""
    return _binary(Binary.Sub, x, y, numerics(rounding_mode, flush_to_zero))


def mul(
    x: Operand,
    y: Operand,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x * y`."""
    return _binary(Binary.Mul, x, y, numerics(rounding_mode, flush_to_zero))


def truediv(
    x: Operand,
    y: Operand,
    /,
    *,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """`x / y`. Integers give float32."""
    return _binary(Binary.TrueDiv, x, y, numerics(rounding_mode, flush_to_zero))


def floordiv(x: Operand, y: Operand, /) -> Tile:
    """`x // y`, rounded down as in Python."""
    return _binary(Binary.FloorDiv, x, y)


def mod(x: Operand, y: Operand, /) -> Tile:
    """`x % y`, with the sign of `y` as in Python."""
    return _binary(Binary.Mod, x, y)


def pow(x: Operand, y: Operand, /) -> Tile:
    """`x ** y`."""
    return _binary(Binary.Pow, x, y)


def atan2(x: Operand, y: Operand, /) -> Tile:
    """The angle of the point whose ordinate is `x` and abscissa `y`."""
    return _binary(Binary.Atan2, x, y)


def minimum(
    x: Operand, y: Operand, /, *, flush_to_zero: bool = False, propagate_nan: bool = False
) -> Tile:
    """The lesser. NaN is skipped unless `propagate_nan`."""
    return _binary(Binary.Minimum, x, y, numerics(None, flush_to_zero, propagate_nan))


def maximum(
    x: Operand, y: Operand, /, *, flush_to_zero: bool = False, propagate_nan: bool = False
) -> Tile:
    """The greater. NaN is skipped unless `propagate_nan`."""
    return _binary(Binary.Maximum, x, y, numerics(None, flush_to_zero, propagate_nan))


def bitwise_and(x: Operand, y: Operand, /) -> Tile:
    """`x & y`."""
    return _binary(Binary.And, x, y)


def bitwise_or(x: Operand, y: Operand, /) -> Tile:
    """`x | y`."""
    return _binary(Binary.Or, x, y)


def bitwise_xor(x: Operand, y: Operand, /) -> Tile:
    """`x ^ y`."""
    return _binary(Binary.Xor, x, y)


def bitwise_lshift(x: Operand, y: Operand, /) -> Tile:
    """`x << y`."""
    return _binary(Binary.ShiftLeft, x, y)


def bitwise_rshift(x: Operand, y: Operand, /) -> Tile:
    """`x >> y`, which keeps the sign of a signed `x`."""
    return _binary(Binary.ShiftRight, x, y)


def equal(x: Operand, y: Operand, /) -> Tile:
    """`x == y`."""
    return _compare(Comparison.Equal, x, y)


def not_equal(x: Operand, y: Operand, /) -> Tile:
    """`x != y`."""
    return _compare(Comparison.NotEqual, x, y)


def less(x: Operand, y: Operand, /) -> Tile:
    """`x < y`."""
    return _compare(Comparison.Less, x, y)


def less_equal(x: Operand, y: Operand, /) -> Tile:
    """`x <= y`."""
    return _compare(Comparison.LessEqual, x, y)


def greater(x: Operand, y: Operand, /) -> Tile:
    """`x > y`."""
    return _compare(Comparison.Greater, x, y)


def greater_equal(x: Operand, y: Operand, /) -> Tile:
    """`x >= y`."""
    return _compare(Comparison.GreaterEqual, x, y)


def negative(x: Operand, /) -> Tile:
    """`-x`."""
    return _unary(Unary.Negative, x)


def abs(x: Operand, /) -> Tile:
    """The magnitude."""
    return _unary(Unary.Abs, x)


def bitwise_not(x: Operand, /) -> Tile:
    """`~x`."""
    return _unary(Unary.Invert, x)


def floor(x: Operand, /) -> Tile:
    """Rounds down to a whole number."""
    return _unary(Unary.Floor, x)


def ceil(x: Operand, /) -> Tile:
    """Rounds up to a whole number."""
    return _unary(Unary.Ceil, x)


def round(x: Operand, /) -> Tile:
    """Rounds to the nearest whole number, with ties to even."""
    return _unary(Unary.Round, x)


def isnan(x: Operand, /) -> Tile:
    """Whether `x` is NaN."""
    return _unary(Unary.IsNaN, x)


def isinf(x: Operand, /) -> Tile:
    """Whether `x` is infinite."""
    return _unary(Unary.IsInf, x)


def exp(x: Operand, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """`e ** x`."""
    return _unary(Unary.Exp, x, numerics(rounding_mode))


def exp2(x: Operand, /, *, flush_to_zero: bool = False) -> Tile:
    """`2 ** x`."""
    return _unary(Unary.Exp2, x, numerics(None, flush_to_zero))


def expm1(x: Operand, /) -> Tile:
    """`exp(x) - 1`, accurate near zero."""
    return _unary(Unary.Expm1, x)


def log(x: Operand, /) -> Tile:
    """The natural logarithm."""
    return _unary(Unary.Log, x)


def log2(x: Operand, /) -> Tile:
    """The logarithm to base 2."""
    return _unary(Unary.Log2, x)


def log1p(x: Operand, /) -> Tile:
    """`log(1 + x)`, accurate near zero."""
    return _unary(Unary.Log1p, x)


def sqrt(
    x: Operand, /, *, rounding_mode: RoundingMode | None = None, flush_to_zero: bool = False
) -> Tile:
    """The square root."""
    return _unary(Unary.Sqrt, x, numerics(rounding_mode, flush_to_zero))


def rsqrt(x: Operand, /, *, flush_to_zero: bool = False) -> Tile:
    """`1 / sqrt(x)`."""
    return _unary(Unary.Rsqrt, x, numerics(None, flush_to_zero))


def sin(x: Operand, /) -> Tile:
    """The sine of radians."""
    return _unary(Unary.Sin, x)


def cos(x: Operand, /) -> Tile:
    """The cosine of radians."""
    return _unary(Unary.Cos, x)


def tan(x: Operand, /) -> Tile:
    """The tangent of radians."""
    return _unary(Unary.Tan, x)


def sinh(x: Operand, /) -> Tile:
    """The hyperbolic sine."""
    return _unary(Unary.Sinh, x)


def cosh(x: Operand, /) -> Tile:
    """The hyperbolic cosine."""
    return _unary(Unary.Cosh, x)


def tanh(x: Operand, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """The hyperbolic tangent."""
    return _unary(Unary.Tanh, x, numerics(rounding_mode))


def erf(x: Operand, /) -> Tile:
    """The error function."""
    return _unary(Unary.Erf, x)
