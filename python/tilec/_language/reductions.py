"""Reductions, scans and matrix products."""

from collections.abc import Callable, Sequence
from typing import Any

from .. import _native
from .._native import Binary
from .context import builder, compilation
from .modes import RoundingMode
from .tile import (
    Operand,
    Operands,
    Shape,
    Tile,
    as_sequence,
    as_tile,
    flag,
    integer,
    integers,
    numerics,
    operand,
    operands,
)


def _reduce(
    kind: Binary, x: Operand, axis: Shape | None, keepdims: bool, options: _native.Numerics
) -> Tile:
    axes = None if axis is None else integers(axis, "the axis")
    return Tile(builder().reduce(kind, operand(x), axes, flag(keepdims, "keepdims"), options))


def sum(
    x: Operand,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """Adds along some axes, or all. Bools give int32; 16-bit floats are added as float32."""
    return _reduce(Binary.Add, x, axis, keepdims, numerics(rounding_mode, flush_to_zero))


def prod(
    x: Operand,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """Multiplies along some axes, or all, in the types that `sum` uses."""
    return _reduce(Binary.Mul, x, axis, keepdims, numerics(rounding_mode, flush_to_zero))


def max(
    x: Operand,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The greatest along some axes, or all. NaN is skipped unless `propagate_nan`."""
    return _reduce(Binary.Maximum, x, axis, keepdims, numerics(None, flush_to_zero, propagate_nan))


def min(
    x: Operand,
    /,
    axis: Shape | None = None,
    *,
    keepdims: bool = False,
    flush_to_zero: bool = False,
    propagate_nan: bool = False,
) -> Tile:
    """The least along some axes, or all. NaN is skipped unless `propagate_nan`."""
    return _reduce(Binary.Minimum, x, axis, keepdims, numerics(None, flush_to_zero, propagate_nan))


def _find(kind: Binary, x: Operand, axis: int | None, keepdims: bool, propagate_nan: bool) -> Tile:
    along = None if axis is None else integer(axis, "the axis")
    flags = flag(keepdims, "keepdims"), flag(propagate_nan, "propagate_nan")
    return Tile(builder().arg_reduce(kind, operand(x), along, *flags))


def argmax(
    x: Operand, /, axis: int | None = None, *, keepdims: bool = False, propagate_nan: bool = False
) -> Tile:
    """The first position of `max`, along an axis or in row-major order."""
    return _find(Binary.Maximum, x, axis, keepdims, propagate_nan)


def argmin(
    x: Operand, /, axis: int | None = None, *, keepdims: bool = False, propagate_nan: bool = False
) -> Tile:
    """The first position of `min`, along an axis or in row-major order."""
    return _find(Binary.Minimum, x, axis, keepdims, propagate_nan)


def _scan(kind: Binary, x: Tile, axis: int, reverse: bool, options: _native.Numerics) -> Tile:
    along, backwards = integer(axis, "the axis"), flag(reverse, "reverse")
    return Tile(builder().scan(kind, as_tile(x).native, along, backwards, options))


def cumsum(
    x: Tile,
    /,
    axis: int = 0,
    *,
    reverse: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The sum of each element with those before it, or with `reverse` those after it."""
    return _scan(Binary.Add, x, axis, reverse, numerics(rounding_mode, flush_to_zero))


def cumprod(
    x: Tile,
    /,
    axis: int = 0,
    *,
    reverse: bool = False,
    rounding_mode: RoundingMode | None = None,
    flush_to_zero: bool = False,
) -> Tile:
    """The product of each element with those before it, or with `reverse` those after it."""
    return _scan(Binary.Mul, x, axis, reverse, numerics(rounding_mode, flush_to_zero))


def _combine(
    end: Callable[..., list[_native.Tile]],
    x: Tile | Sequence[Tile],
    function: object,
    identity: Operands,
    axis: int,
    option: bool,
) -> Any:
    along, identities = integer(axis, "the axis"), operands(identity)
    scalars = builder().begin_combiner([as_tile(tile).native for tile in as_sequence(x)])
    combined = operands(compilation().call(function, *map(Tile, scalars)))
    results = tuple(map(Tile, end(builder(), combined, identities, along, option)))
    return results if isinstance(x, tuple | list) else results[0]


def reduce(
    x: Tile | Sequence[Tile],
    /,
    axis: int,
    func: Callable[..., Any],
    identity: Operands,
    *,
    keepdims: bool = False,
) -> Any:
    """Combines one tile, or a tuple of them together, along `axis`.

    `func` takes a scalar of each tile, then a second such set, and returns one set. It must be
    associative and commutative.
    """
    return _combine(_native.Builder.end_reduce, x, func, identity, axis, flag(keepdims, "keepdims"))


def scan(
    x: Tile | Sequence[Tile],
    /,
    axis: int,
    func: Callable[..., Any],
    identity: Operands,
    *,
    reverse: bool = False,
) -> Any:
    """As `reduce`, but keeps every running result. `func` need not be commutative.

    Its first set of scalars stands for the elements that the scan met earlier.
    """
    return _combine(_native.Builder.end_scan, x, func, identity, axis, flag(reverse, "reverse"))


def mma(x: Tile, y: Tile, /, acc: Tile, *, use_fast_acc: bool = False) -> Tile:
    """`x @ y + acc`, summed in the dtype of `acc`. Axes before the last two broadcast.

    Hopper's tensor cores sum 8-bit floats with about 13 bits of precision, for up to 128 terms at a
    time. `use_fast_acc` lets them sum all the terms, and `acc`, that way.
    """
    fast = flag(use_fast_acc, "use_fast_acc")
    return Tile(builder().mma(as_tile(x).native, as_tile(y).native, as_tile(acc).native, fast))


def matmul(x: Tile, y: Tile, /) -> Tile:
    """`x @ y` as in NumPy: summed in at least 32 bits, and given in the operands' dtype."""
    return as_tile(x) @ y
