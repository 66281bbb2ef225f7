"""Fourier transforms. The kernels see a complex number as two floats in a row."""

import functools
import math
import sys
from collections.abc import Sequence

import numpy as np

import tilec as ct

from . import _host
from ._butterflies import Plan, multiply
from ._host import Array

MOST_LENGTH, MOST_RADIX = 1 << 20, 16
# A longer row or column takes two passes over memory.
MOST_ROW_BYTES, MOST_COLUMN = 64 << 10, 1024

TileShape = tuple[int, int]


def load_complex(x: ct.Array, index: tuple[ct.Tile | int, ...], shape: TileShape) -> ct.Tile:
    rows, columns = shape
    pairs = ct.load(x, index, (1,) * (x.ndim - 2) + (rows, 2 * columns), padding_value=0)
    return pairs.reshape((rows, columns, 2)).permute((2, 0, 1))


def store_complex(y: ct.Array, index: tuple[ct.Tile | int, ...], tile: ct.Tile) -> None:
    shape = (1,) * (y.ndim - 2) + (tile.shape[1], -1)
    ct.store(y, index, tile.permute((1, 2, 0)).reshape(shape))


def twiddle(tile: ct.Tile, plan: Plan, term: ct.Tile, length: ct.Tile | int) -> ct.Tile:
    """What lies between the two passes of a transform of `length`."""
    steps = ct.arange(tile.shape[1], dtype=ct.int32)[:, None] * term
    steps = ct.where(2 * steps > length, steps - length, steps)
    angles = steps.astype(tile.dtype) * (-math.tau / ct.astype(length, tile.dtype))
    return plan.join([multiply(plan.split(tile), ct.cos(angles), ct.sin(angles))], 1)


@ct.kernel
def rows_kernel(
    x: ct.Array, y: ct.Array, plan: ct.Constant[Plan], shape: ct.Constant[TileShape]
) -> None:
    at = ct.bid(0), 0
    store_complex(y, at, plan.transform_rows(load_complex(x, at, shape)))


@ct.kernel
def columns_kernel(
    x: ct.Array,
    y: ct.Array,
    plan: ct.Constant[Plan],
    shape: ct.Constant[TileShape],
    is_first_pass: ct.Constant[bool],
) -> None:
    """Takes (batch, terms of the second pass, rows, columns)."""
    at = ct.bid(2), ct.bid(1), 0, ct.bid(0)
    tile = plan.transform_columns(load_complex(x, at, shape))
    if is_first_pass:
        tile = twiddle(tile, plan, ct.bid(1), shape[0] * x.shape[1])
    store_complex(y, at, tile)


@ct.kernel
def fold_kernel(
    x: ct.Array, y: ct.Array, plan: ct.Constant[Plan], shape: ct.Constant[TileShape]
) -> None:
    """The first pass over a long row, which `x` holds as a matrix, and `y` as its transpose."""
    tile = plan.transform_columns(load_complex(x, (ct.bid(1), 0, ct.bid(0)), shape))
    terms = ct.bid(0) * shape[1] + ct.arange(shape[1], dtype=ct.int32)
    tile = twiddle(tile, plan, terms, shape[0] * y.shape[1])
    store_complex(y, (ct.bid(1), ct.bid(0), 0), tile.transpose(1, 2))


@functools.cache
def factorize(length: int) -> tuple[int, ...] | None:
    """The fewest radices, and the most even of those. None if a prime factor is too large."""
    if length == 1:
        return ()
    ways = [
        (radix, *rest)
        for radix in range(MOST_RADIX, 1, -1)
        if length % radix == 0 and (rest := factorize(length // radix)) is not None
    ]
    return min(ways, key=lambda way: (len(way), -way[0], sum(way)), default=None)


def _make_plan(length: int, inverse: bool) -> Plan:
    return Plan(factorize(length) or (), inverse)


def _count_together(x: Array, length: int, available: int, is_by_rows: bool) -> int:
    """How many transforms a block takes."""
    if _host.get_gpu(x):
        fitting = max(16384 // x.itemsize // length, 1 if is_by_rows else 8192 // x.itemsize // 512)
    else:
        fitting = max(1024 // length, 1 if is_by_rows else 16)
    return min(_host.round_up(fitting + 1) // 2, _host.round_up(available))


def _run_columns(x: Array, y: Array, inverse: bool, is_first_pass: bool = False) -> None:
    batch, terms, length, floats = x.shape
    shape = length, _count_together(x, length, floats // 2, False)
    grid = ct.cdiv(floats // 2, shape[1]), terms, batch
    _host.run(columns_kernel, grid, x, y, _make_plan(length, inverse), shape, is_first_pass)


def _transform(x: Array, y: Array, inverse: bool) -> None:
    """Along axis 1 of contiguous arrays of (batch, length, floats), which may be the same."""
    batch, length, floats = x.shape
    if floats == 2 and 2 * length * x.itemsize <= MOST_ROW_BYTES:
        shape = _count_together(x, length, batch, True), length
        rows = x.reshape(batch, -1), y.reshape(batch, -1)
        _host.run(
            rows_kernel, (ct.cdiv(batch, shape[0]),), *rows, _make_plan(length, inverse), shape
        )
        return
    if floats > 2 and length <= MOST_COLUMN:
        _run_columns(x[:, None], y[:, None], inverse)
        return

    first = max(n for n in range(1, math.isqrt(length) + 1) if length % n == 0)
    second = length // first
    between = _host.make(x, (batch, second, first, floats))
    if floats == 2:
        shape = first, _count_together(x, first, second, False)
        matrices = x.reshape(batch, first, -1), between.reshape(batch, second, -1)
        grid = ct.cdiv(second, shape[1]), batch
        _host.run(fold_kernel, grid, *matrices, _make_plan(first, inverse), shape)
    else:
        _run_columns(x.reshape(batch, first, second, -1).swapaxes(1, 2), between, inverse, True)
    _run_columns(between.reshape(batch, 1, second, -1), y.reshape(batch, 1, second, -1), inverse)


def _get_dtype_name(array: Array) -> str:
    return str(array.dtype).removeprefix("torch.")


def _as_floats(array: Array, dtype: str) -> Array:
    """Copies only an array that is not contiguous, or not yet of this complex dtype."""
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array, dtype).reshape(-1).view(np.finfo(dtype).dtype)
    torch = sys.modules["torch"]
    plain = array.detach().to(getattr(torch, dtype)).resolve_conj().resolve_neg()
    return torch.view_as_real(plain.contiguous())


def _check_lengths(shape: Sequence[int], axes: Sequence[int]) -> None:
    for axis in axes:
        if not isinstance(axis, int | np.integer) or not -len(shape) <= axis < len(shape):
            raise ct.TileValueError(f"expected an axis of the shape {shape}, got {axis!r}")
        if not 0 < shape[axis] <= MOST_LENGTH or factorize(shape[axis]) is None:
            raise ct.TileValueError(
                f"expected a length from 1 to 2^20 with no prime factor above 13, got {shape[axis]}"
            )


def _run(x: Array, axes: Sequence[int], out: Array | None, inverse: bool) -> Array:
    shape = _host.check_rank("x", x)
    _check_lengths(shape, axes)
    given = _get_dtype_name(x)
    dtype = {"float32": "complex64", "float64": "complex128"}.get(given, given)
    if dtype not in ("complex64", "complex128"):
        raise ct.TileTypeError(f"expected x to be complex, float32 or float64, got {given}")
    if out is None:
        out = _host.make(x, shape, dtype)
    _host.check_shape("out", out, *shape)
    if _get_dtype_name(out) != dtype:
        raise ct.TileTypeError(f"expected out to be {dtype}, got {_get_dtype_name(out)}")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ct.TileValueError("expected out to be writable")
    if not math.prod(shape):
        return out

    source, target = _as_floats(x, dtype), _as_floats(out, dtype)
    for axis in axes:
        folded = math.prod(shape[:axis]), shape[axis], -1
        _transform(source.reshape(folded), target.reshape(folded), inverse)
        source = target
    if not _host.is_same_memory(target, out):
        out[...] = target.view(out.dtype).reshape(shape)
    return out


def fft(x: Array, axis: int = -1, *, out: Array | None = None) -> Array:
    """The discrete Fourier transform along an axis, as NumPy's.

    The length is at most 2^20, and has no prime factor above 13. Real floats give complex numbers
    of their own precision.
    """
    return _run(x, [axis], out, inverse=False)


def ifft(x: Array, axis: int = -1, *, out: Array | None = None) -> Array:
    """The inverse of `fft`, which divides by the length."""
    return _run(x, [axis], out, inverse=True)


def fft2(x: Array, *, out: Array | None = None) -> Array:
    """`fft` along the last two axes."""
    return _run(x, [-1, -2], out, inverse=False)


def ifft2(x: Array, *, out: Array | None = None) -> Array:
    """The inverse of `fft2`."""
    return _run(x, [-1, -2], out, inverse=True)
