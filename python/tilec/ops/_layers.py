"""Products with more work fused in. Weights are (outputs, inputs), as PyTorch keeps them."""

import math

import tilec as ct

from . import _host
from ._host import Array
from ._matmul import (
    Activation,
    check_same_dtype,
    get_product_output,
    load_matrix,
    run_product,
    store_matrix,
    sum_parts,
)
from ._numbers import LOG2_E, get_sum_dtype, power
from ._tiling import Product, TileShape, choose_thin_tile, choose_tile

ZERO = ct.PaddingMode.ZERO


def gelu(x: ct.Tile) -> ct.Tile:
    half = x * 0.5
    return half * ct.erf(x * math.sqrt(0.5)) + half


def silu(x: ct.Tile) -> ct.Tile:
    mode = ct.RoundingMode.APPROX if x.dtype == ct.float32 else None
    return ct.truediv(x, 1 + power(x * -LOG2_E), rounding_mode=mode)


ACTIVATIONS: dict[str | None, Activation | None] = {
    None: None,
    "relu": lambda x: ct.maximum(x, 0, propagate_nan=True),
    "gelu": gelu,
    "silu": silu,
}


def linear(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    activation: str | None = None,
    *,
    out: Array | None = None,
    tile: TileShape | None = None,
) -> Array:
    """`activation(x @ weight.T + bias)`. The activation is "gelu", "relu", "silu" or None."""
    m, k = _host.check_shape("x", x, "rows", "inputs")
    n, _ = _host.check_shape("weight", weight, "outputs", k)
    check_same_dtype(x=x, weight=weight)
    if bias is not None:
        _host.check_shape("bias", bias, n)
    if activation not in ACTIVATIONS:
        raise ct.TileValueError(f"expected one of {list(ACTIVATIONS)}, got {activation!r}")
    if activation in ("gelu", "silu") and "int" in _host.get_dtype(x).name:
        raise ct.TileTypeError(f"expected floats for {activation}, got {x.dtype}")
    out = get_product_output(out, x, (m, n))
    run_product(x, weight.T, out, tile, bias=bias, activation=ACTIVATIONS[activation])
    return out


@ct.kernel
def swiglu_kernel(
    x: ct.Array, gate: ct.Array, up: ct.Array, y: ct.Array, tile: ct.Constant[TileShape]
) -> None:
    m, n, k = tile
    gates = values = ct.zeros((m, n), get_sum_dtype(x.dtype))
    for step in range(ct.cdiv(x.shape[1], k)):
        inputs = load_matrix(x, (ct.bid(0), step), (m, k))
        gates = ct.mma(inputs, load_matrix(gate, (step, ct.bid(1)), (k, n)), gates)
        values = ct.mma(inputs, load_matrix(up, (step, ct.bid(1)), (k, n)), values)
    store_matrix(y, silu(gates) * values)


def swiglu(
    x: Array, gate: Array, up: Array, *, out: Array | None = None, tile: TileShape | None = None
) -> Array:
    """`silu(x @ gate.T) * (x @ up.T)`."""
    m, k = _host.check_shape("x", x, "rows", "inputs")
    n, _ = _host.check_shape("gate", gate, "outputs", k)
    _host.check_shape("up", up, n, k)
    check_same_dtype(x=x, gate=gate, up=up)
    _host.check_floats(x=x)
    _host.check_tile(tile, 3)
    out = _host.get_output(out, x, (m, n))
    tile = tile or choose_thin_tile(x, gate.T)
    if not tile:
        rows, columns, depth = choose_tile(Product.of(x, m, 2 * n))
        # Two sums must fit where one did, unless they have few rows.
        is_thin = rows <= 32 and _host.get_gpu(x)
        tile = rows, columns if is_thin else columns // 2, depth
    grid = ct.cdiv(m, tile[0]), ct.cdiv(n, tile[1])
    _host.run(swiglu_kernel, grid, x, gate.T, up.T, out, tile)
    return out


@ct.kernel
def int4_kernel(
    x: ct.Array,
    packed: ct.Array,
    scales: ct.Array,
    y: ct.Array,
    tile: ct.Constant[TileShape],
    pieces: ct.Constant[int],
) -> None:
    """A step takes one of a group's `pieces` of bytes. Axis 2 of the grid shares out the steps.

    It multiplies the other way round, since tensor cores take a computed operand on the left.
    """
    m, n, k = tile
    share = ct.cdiv(scales.shape[1] * pieces, ct.num_blocks(2))
    total = ct.zeros((n, m), get_sum_dtype(x.dtype))
    for step in range(ct.bid(2) * share, (ct.bid(2) + 1) * share):
        group = step // pieces
        scale = ct.load(scales, (ct.bid(1), group), (n, 1), padding_mode=ZERO).astype(x.dtype)
        pairs = ct.load(packed, (ct.bid(1), step), (n, k), padding_mode=ZERO)
        low, high = pairs & 15, pairs >> 4
        if pieces == 1:
            factors = [(ct.cat((low, high), 1), step)]
        else:
            factors = [(low, step + group * pieces), (high, step + (group + 1) * pieces)]
        for codes, at in factors:
            inputs = ct.load(x, (at, ct.bid(0)), (codes.shape[1], m), order="F", padding_mode=ZERO)
            total = ct.mma((codes.astype(x.dtype) - 8) * scale, inputs, total)
    store_matrix(y, total.transpose())


def _choose_int4_tile(x: Array, n: int) -> tuple[tuple[int, int], int]:
    """Also says into how many parts to cut K."""
    m, k = x.shape
    rows = min(_host.round_up(m, 16), 256 if _host.has_fast_products(x) and m >= 1024 else 128)
    if not _host.get_gpu(x):
        return (rows, 128 if m > 64 else 64), 1
    blocks = max(ct.cdiv(m, rows) * ct.cdiv(n, 128), 1)
    most = min(_host.MULTIPROCESSORS // blocks, k // 512, 32)
    return (rows, 128), _host.round_up(most + 1, 2) // 2


def int4_linear(
    x: Array,
    packed: Array,
    scales: Array,
    *,
    out: Array | None = None,
    tile: tuple[int, int] | None = None,
) -> Array:
    """`x @ weight.T`, for weights of 4 bits with a scale for each group of inputs.

    `packed` is uint8, (outputs, inputs / 2), and `scales` is (outputs, groups). Byte `i` of a group
    of `g` holds weight `i` in its low half and weight `i + g / 2` in its high half. A half that
    holds `h` stands for `(h - 8) * scale`, rounded to the dtype of `x`.
    """
    m, k = _host.check_shape("x", x, "rows", "inputs")
    n, groups = _host.check_shape("scales", scales, "outputs", "groups")
    if not k or not groups or k % (2 * groups):
        raise ct.TileValueError(f"cannot cut {k} inputs into {groups} groups of one even size")
    _host.check_shape("packed", packed, n, k // 2)
    if _host.get_dtype(packed) != ct.uint8:
        raise ct.TileTypeError(f"expected packed to be uint8, got {packed.dtype}")
    _host.check_floats(x=x, scales=scales)
    _host.check_tile(tile, 2)
    out = _host.get_output(out, x, (m, n))
    half = k // groups // 2
    depth = max(each for each in range(1, 129) if half % each == 0)
    (rows, columns), count = (tile, 1) if tile else _choose_int4_tile(x, n)
    y = _host.make(x, (count, m, n), get_sum_dtype(_host.get_dtype(x))) if count > 1 else out
    grid = ct.cdiv(m, rows), ct.cdiv(n, columns), count
    _host.run(int4_kernel, grid, x, packed, scales, y, (rows, columns, depth), half // depth)
    if count > 1:
        sum_parts(y, out)
    return out


@ct.kernel
def grouped_kernel(
    x: ct.Array, weights: ct.Array, ends: ct.Array, y: ct.Array, tile: ct.Constant[TileShape]
) -> None:
    """Each group starts a new row of tiles. Blocks past the last group's do nothing."""
    m, n, k = tile
    group = top = bottom = start = tiles = ct.int32(0)
    for each in range(ends.shape[0]):
        end = ct.maximum(ct.int32(ct.load(ends, each, ())), start)
        if ct.bid(0) >= tiles:
            group, top, bottom = ct.int32(each), start + (ct.bid(0) - tiles) * m, end
        start, tiles = end, tiles + ct.cdiv(end - start, m)
    if top >= bottom:
        return

    total = ct.zeros((m, n), get_sum_dtype(x.dtype))
    for step in range(ct.cdiv(x.shape[1], k)):
        left = ct.load(x, offset=(top, step * k), shape=(m, k), padding_mode=ZERO)
        right = ct.load(weights, (group, ct.bid(1), step), (1, n, k), padding_mode=ZERO)
        total = ct.mma(left, right.reshape((n, k)).transpose(), total)
    ct.store(y.slice(0, top, bottom), (0, ct.bid(1)), total.astype(y.dtype))


def grouped_matmul(
    x: Array,
    weights: Array,
    ends: Array,
    *,
    out: Array | None = None,
    tile: TileShape | None = None,
) -> Array:
    """Multiplies rows `ends[g - 1]` to `ends[g]` of `x` by `weights[g].T`, for each group `g`.

    The first group starts at row 0. Rows past the last group are not written.
    """
    m, k = _host.check_shape("x", x, "rows", "inputs")
    groups, n, _ = _host.check_shape("weights", weights, "groups", "outputs", k)
    _host.check_shape("ends", ends, groups)
    check_same_dtype(x=x, weights=weights)
    if "int" not in _host.get_dtype(ends).name:
        raise ct.TileTypeError(f"expected ends to hold integers, got {ends.dtype}")
    _host.check_tile(tile, 3)
    out = get_product_output(out, x, (m, n))
    tile = tile or choose_tile(Product.of(x, m // max(groups, 1), n), groups)
    grid = m // tile[0] + groups, ct.cdiv(n, tile[1])
    _host.run(grouped_kernel, grid, x, weights, ends, out, tile)
    return out
