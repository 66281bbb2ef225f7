"""Work along the last axis, in float32 or float64.

The kernels pass over a row in pieces. A row of one piece is read only once, since the compiler
merges the passes' loads.
"""

import math
from typing import Any, NamedTuple

import tilec as ct

from . import _host
from ._host import Array
from ._numbers import LOG2_E, Index, get_sum_dtype, power

TileShape = tuple[int, int]


class Cut(NamedTuple):
    """A block has `rows` rows, and takes them in `pieces` of `width`."""

    rows: int
    width: int
    pieces: int

    def load(self, x: ct.Array, piece: Index, padding: float = 0) -> ct.Tile:
        tile = ct.load(x, (ct.bid(0), piece), (self.rows, self.width), padding_value=padding)
        return tile.astype(get_sum_dtype(x.dtype))

    def fill(self, x: ct.Array, value: float) -> ct.Tile:
        """A number for each row."""
        return ct.full((self.rows, 1), value, get_sum_dtype(x.dtype))


def store(y: ct.Array, piece: Index, tile: ct.Tile) -> None:
    ct.store(y, (ct.bid(0), piece), tile.astype(y.dtype))


def choose_cut(x: Array, tile: TileShape | None, most: int) -> Cut:
    _host.check_tile(tile, 2)
    length = int(x.shape[-1])
    width = _host.round_coarsely(length)
    if width > most:
        width = 4096
    rows, width = tile or (1 << max(4096 // width, 1).bit_length() - 1, width)
    return Cut(rows, width, max(ct.cdiv(length, width), 1))


def run_on_rows(
    kernel: ct.kernel, x: Array, out: Array, tile: TileShape | None, *args: Any, most: int = 32768
) -> Array:
    """Launches with `x` and `out` as matrices, and returns `out`."""
    rows = math.prod(x.shape[:-1])
    columns = math.prod(out.shape[x.ndim - 1 :])
    matrix = out.reshape(rows, columns)
    cut = choose_cut(x, tile, most)
    _host.run(kernel, (ct.cdiv(rows, cut.rows),), x.reshape(rows, x.shape[-1]), matrix, *args, cut)
    if x.ndim > 2 and not _host.is_same_memory(matrix, out):
        out[...] = matrix.reshape(out.shape)
    return out


def get_like(x: Array, out: Array | None) -> Array:
    return _host.get_output(out, x, _host.check_rank("x", x))


def get_floats_like(x: Array, out: Array | None) -> Array:
    out = get_like(x, out)
    _host.check_floats(x=x)
    return out


@ct.kernel
def softmax_kernel(x: ct.Array, y: ct.Array, cut: ct.Constant[Cut]) -> None:
    top, total = cut.fill(x, -math.inf), cut.fill(x, 0)
    for i in range(cut.pieces):
        top = ct.maximum(top, ct.max(cut.load(x, i, -math.inf), 1, keepdims=True))

    def weigh(piece: Index) -> ct.Tile:
        return power((cut.load(x, piece, -math.inf) - top) * LOG2_E)

    for i in range(cut.pieces):
        total += ct.sum(weigh(i), 1, keepdims=True)
    for i in range(cut.pieces):
        store(y, i, weigh(i) * (1 / total))


def softmax(x: Array, *, out: Array | None = None, tile: TileShape | None = None) -> Array:
    """`exp(x)`, scaled so that each row sums to 1."""
    return run_on_rows(softmax_kernel, x, get_floats_like(x, out), tile)


@ct.kernel
def norm_kernel(
    x: ct.Array,
    y: ct.Array,
    weight: ct.Array,
    bias: ct.Array | None,
    eps: float,
    centres: ct.Constant[bool],
    cut: ct.Constant[Cut],
) -> None:
    mean, squares = cut.fill(x, 0), cut.fill(x, 0)
    for i in range(cut.pieces if centres else 0):
        mean += ct.sum(cut.load(x, i), 1, keepdims=True) / x.shape[1]

    def centre(piece: Index) -> ct.Tile:
        inside = piece * cut.width + ct.arange(cut.width, dtype=ct.int32) < x.shape[1]
        return ct.where(inside, cut.load(x, piece) - mean, 0) if centres else cut.load(x, piece)

    for i in range(cut.pieces):
        squares += ct.sum(centre(i) * centre(i), 1, keepdims=True)
    factor = ct.rsqrt(squares / x.shape[1] + eps)
    for i in range(cut.pieces):
        result = centre(i) * factor * ct.load(weight, i, cut.width)
        store(y, i, result if bias is None else result + ct.load(bias, i, cut.width))


def rms_norm(
    x: Array,
    weight: Array,
    eps: float = 1e-6,
    *,
    out: Array | None = None,
    tile: TileShape | None = None,
) -> Array:
    """`x / sqrt(mean(x * x) + eps) * weight`."""
    out = get_floats_like(x, out)
    _host.check_shape("weight", weight, x.shape[-1])
    return run_on_rows(norm_kernel, x, out, tile, weight, None, float(eps), False)


def layer_norm(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    eps: float = 1e-5,
    *,
    out: Array | None = None,
    tile: TileShape | None = None,
) -> Array:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`."""
    out = get_floats_like(x, out)
    _host.check_shape("weight", weight, x.shape[-1])
    if bias is not None:
        _host.check_shape("bias", bias, x.shape[-1])
    return run_on_rows(norm_kernel, x, out, tile, weight, bias, float(eps), True)


@ct.kernel
def cumsum_kernel(x: ct.Array, y: ct.Array, cut: ct.Constant[Cut]) -> None:
    before = cut.fill(x, 0)
    for i in range(cut.pieces):
        piece = cut.load(x, i)
        store(y, i, before + ct.cumsum(piece, 1))
        before += ct.sum(piece, 1, keepdims=True)


def cumsum(x: Array, *, out: Array | None = None, tile: TileShape | None = None) -> Array:
    """The running sums along each row."""
    return run_on_rows(cumsum_kernel, x, get_like(x, out), tile, most=8192)


@ct.kernel
def sum_kernel(x: ct.Array, y: ct.Array, cut: ct.Constant[Cut]) -> None:
    totals = cut.load(x, ct.int32(0))
    for i in range(1, cut.pieces):
        totals += cut.load(x, i)
    store(y, 0, ct.sum(totals, 1, keepdims=True))


def sum(x: Array, *, out: Array | None = None, tile: TileShape | None = None) -> Array:
    """The sum of each row."""
    out = _host.get_output(out, x, _host.check_rank("x", x)[:-1])
    return run_on_rows(sum_kernel, x, out, tile, most=8192)


@ct.kernel
def rope_kernel(
    x: ct.Array, y: ct.Array, cos: ct.Array, sin: ct.Array, shape: ct.Constant[tuple[int, ...]]
) -> None:
    """Takes (batch, positions, heads, 2, half): the two halves have an axis of their own."""
    rows, heads, width = shape
    piece, head = divmod(ct.bid(0), ct.cdiv(x.shape[2], heads))
    dtype = get_sum_dtype(x.dtype)
    first, second = (
        ct.load(x, (ct.bid(1), ct.bid(2), head, half, piece), (1, rows, heads, 1, width))
        for half in (0, 1)
    )
    c, s = (
        ct.load(table, (ct.bid(2), piece), (rows, width)).astype(dtype)[None, :, None, None]
        for table in (cos, sin)
    )
    for half, turned in enumerate((first * c - second * s, second * c + first * s)):
        ct.store(y, (ct.bid(1), ct.bid(2), head, half, piece), turned.astype(y.dtype))


def rope(
    x: Array, cos: Array, sin: Array, *, out: Array | None = None, tile: TileShape | None = None
) -> Array:
    """Rotary embedding of `x`, which is (batch, positions, heads, features).

    Features `i` and `i + features / 2` turn by the angle of `cos[position, i]` and its `sin`.
    """
    shape = _host.check_shape("x", x, "batch", "positions", "heads", "features")
    batch, positions, heads, features = shape
    if features % 2:
        raise ct.TileValueError(f"expected an even number of features, got {features}")
    half = features // 2
    _host.check_shape("cos", cos, positions, half)
    _host.check_shape("sin", sin, positions, half)
    _host.check_floats(x=x, cos=cos, sin=sin)
    _host.check_tile(tile, 2)
    out = _host.get_output(out, x, shape)
    # A CPU has no use for powers of two, and does best with whole runs of memory.
    fit = _host.round_up if _host.get_gpu(x) else lambda extent: max(extent, 1)
    width = min(fit(half), 512)
    vectors, width = tile or (4096 // width, width)
    together = min(fit(heads), vectors)
    rows = vectors // together
    grid = ct.cdiv(half, width) * ct.cdiv(heads, together), batch, ct.cdiv(positions, rows)
    halves = (array.reshape(batch, positions, heads, 2, half) for array in (x, out))
    _host.run(rope_kernel, grid, *halves, cos, sin, (rows, together, width))
    return out


@ct.kernel
def transpose_kernel(x: ct.Array, y: ct.Array, tile: ct.Constant[TileShape]) -> None:
    ct.store(y, (ct.bid(1), ct.bid(0)), ct.load(x, (ct.bid(0), ct.bid(1)), tile).transpose())


def transpose(x: Array, *, out: Array | None = None, tile: TileShape | None = None) -> Array:
    """A copy of the matrix `x.T`."""
    rows, columns = _host.check_shape("x", x, "rows", "columns")
    out = _host.get_output(out, x, (columns, rows))
    _host.check_tile(tile, 2)
    # Where the output's rows start inside a sector, taller tiles split fewer of them.
    size = _host.get_dtype(x).bitwidth // 8
    is_ragged = _host.get_gpu(x) and rows * size % 32
    tile = tile or (
        (256, 128 // size) if is_ragged else (128, 256 // size if _host.get_gpu(x) else 128)
    )
    _host.run(transpose_kernel, (ct.cdiv(rows, tile[0]), ct.cdiv(columns, tile[1])), x, out, tile)
    return out
