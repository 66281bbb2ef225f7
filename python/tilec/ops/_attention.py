"""Attention, by a running softmax. Arrays are (batch, heads, positions, features)."""

import math

import tilec as ct

from . import _host
from ._host import Array
from ._matmul import check_same_dtype
from ._numbers import LOG2_E, Index, power

# As the top score of a row that has seen no key, this gives zeros where -inf would give NaN.
LEAST_FLOAT = -3.4028234663852886e38

# How many queries, keys and features.
TileShape = tuple[int, int, int]


def load_rows(array: ct.Array, head: Index, index: Index, shape: tuple[int, int]) -> ct.Tile:
    at = ct.bid(2), head, index, 0
    return ct.load(array, at, (1, 1, *shape), padding_mode=ct.PaddingMode.ZERO).reshape(shape)


def store_rows(array: ct.Array, tile: ct.Tile) -> None:
    at = ct.bid(2), ct.bid(1), ct.bid(0), 0
    ct.store(array, at, tile.astype(array.dtype).reshape((1, 1, *tile.shape)))


def attend(
    queries: ct.Tile,
    k: ct.Array,
    v: ct.Array,
    head: ct.Tile,
    steps: tuple[Index, Index],
    limit: Index,
    scale: float,
    n: int,
) -> tuple[ct.Tile, ct.Tile]:
    """Attends to the keys before `limit`, in the tiles of `n` from `steps[0]` to `steps[1]`.

    Returns the mean of the values, and the logarithm of the weights' sum.
    """
    m, d = queries.shape
    scale *= LOG2_E
    top = ct.full((m, 1), LEAST_FLOAT, ct.float32)
    total, result = ct.zeros((m, 1), ct.float32), ct.zeros((m, d), ct.float32)
    for step in range(*steps):
        keys = load_rows(k, head, step, (n, d))
        scores = ct.mma(queries, keys.transpose(), ct.zeros((m, n), ct.float32))
        scores = ct.where(step * n + ct.arange(n, dtype=ct.int32) < limit, scores, -math.inf)
        new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True) * scale)
        weights, fading = power(scores * scale - new_top), power(top - new_top)
        top, total = new_top, total * fading + ct.sum(weights, 1, keepdims=True)
        values = load_rows(v, head, step, (n, d))
        result = ct.mma(weights.astype(v.dtype), values, result * fading)
    return result * ct.where(total == 0, 0, 1 / total), (top + ct.log2(total)) / LOG2_E


def count_visible(q: ct.Array, k: ct.Array, rows: ct.Tile, causal: bool) -> Index:
    """How many keys each of these queries sees. The last query sees them all."""
    return rows + (k.shape[2] - q.shape[2] + 1) if causal else k.shape[2]


@ct.kernel
def attention_kernel(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    lse: ct.Array | None,
    scale: float,
    causal: ct.Constant[bool],
    tile: ct.Constant[TileShape],
) -> None:
    m, n, d = tile
    top = ct.bid(0) * m
    limit = count_visible(q, k, top + ct.arange(m, dtype=ct.int32)[:, None], causal)
    steps = ct.cdiv(min(count_visible(q, k, top + m - 1, causal), k.shape[2]), n)
    queries = load_rows(q, ct.bid(1), ct.bid(0), (m, d))
    head = ct.bid(1) // (q.shape[1] // k.shape[1])
    result, logarithm = attend(queries, k, v, head, (0, steps), limit, scale, n)
    store_rows(out, result)
    if lse is not None:
        ct.store(lse, (ct.bid(2), ct.bid(1), ct.bid(0)), logarithm.reshape((1, 1, m)))


def check_cache(q: Array, k: Array, v: Array, scale: float | None) -> float:
    """Checks that the keys and values suit the queries, and returns the scale."""
    batch, heads, *_, features = q.shape
    shape = _host.check_shape("k", k, batch, "heads", "keys", features)
    _host.check_shape("v", v, *shape)
    check_same_dtype(q=q, k=k, v=v)
    _host.check_floats(q=q)
    if _host.get_dtype(q) == ct.float64:
        raise ct.TileTypeError("expected floats of at most 32 bits, got float64")
    if not shape[1] or heads % shape[1]:
        raise ct.TileValueError(f"expected the heads of k to divide {heads}, got {shape[1]}")
    if scale is not None and not scale > 0:
        raise ct.TileValueError(f"expected a positive scale, got {scale}")
    return float(scale or max(features, 1) ** -0.5)


def pad_features(q: Array) -> int:
    return max(ct.cdiv(int(q.shape[-1]), 16), 1) * 16


def choose_tile(q: Array, keys: int, causal: bool) -> tuple[int, int]:
    """How many queries and keys."""
    d = pad_features(q)
    if not _host.get_gpu(q):
        is_large = min(q.shape[2], keys) >= 512
    else:
        is_large = _host.has_fast_products(q)
        # With few features the softmax outweighs the products, and a third warpgroup helps. Large
        # tiles waste more on a short diagonal.
        if is_large and d <= 96 and min(q.shape[2], keys) >= (2048 if causal else 768):
            return 192, 192 if d <= 64 and keys >= (2048 if causal else 8192) else 128
    return (128, 128 if d <= 128 else 64) if is_large else (64, 64)


def attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    causal: bool = False,
    scale: float | None = None,
    out: Array | None = None,
    lse: Array | None = None,
    tile: tuple[int, int] | None = None,
) -> Array:
    """`softmax(q @ k.mT * scale) @ v`. Sums are in float32, and weights in the dtype of `v`.

    `k` and `v` may have fewer heads, each for a run of those of `q`. With `causal`, the last query
    sees every key, and each before it one fewer; one that sees none gives zeros. `lse`, if given,
    gets each query's log-sum-exp, which `attention_backward` needs.
    """
    batch, heads, rows, _ = shape = _host.check_shape("q", q, "batch", "heads", "rows", "features")
    scale = check_cache(q, k, v, scale)
    out = _host.get_output(out, q, shape)
    if lse is not None:
        _host.check_shape("lse", lse, batch, heads, rows)
    _host.check_tile(tile, 2)
    (m, n), d = tile or choose_tile(q, k.shape[2], causal), pad_features(q)
    grid = ct.cdiv(rows, m), heads, batch
    _host.run(attention_kernel, grid, q, k, v, out, lse, scale, causal, (m, n, d))
    return out


@ct.kernel
def decode_kernel(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    lengths: ct.Array | None,
    parts: ct.Array,
    lse: ct.Array,
    scale: float,
    tile: ct.Constant[TileShape],
) -> None:
    """The heads that share keys are the rows of a tile. Axis 0 of the grid splits the keys."""
    m, n, d = tile
    if lengths is not None:
        length = ct.load(lengths, ct.bid(2), ())
        k, v = k.slice(2, 0, length), v.slice(2, 0, length)
    steps = ct.cdiv(k.shape[2], n)
    share = ct.cdiv(steps, ct.num_blocks(0))
    first = ct.bid(0) * share
    queries = load_rows(q, ct.bid(1), ct.int32(0), (m, d))
    result, logarithm = attend(
        queries, k, v, ct.bid(1), (first, min(first + share, steps)), k.shape[2], scale, n
    )
    at = ct.bid(2), ct.bid(1), 0, ct.bid(0)
    ct.store(parts, (*at, 0), result.reshape((1, 1, m, 1, d)))
    ct.store(lse, at, logarithm.reshape((1, 1, m, 1)))


@ct.kernel
def merge_kernel(
    parts: ct.Array, lse: ct.Array, out: ct.Array, shape: ct.Constant[tuple[int, int]]
) -> None:
    """Weighs the parts of one head's result by their shares of the softmax."""
    batch, head = ct.bid(1), ct.bid(0)
    logarithms = ct.load(lse, (batch, head, 0), (1, 1, shape[0]), padding_value=-math.inf)
    weights = ct.exp(logarithms - ct.maximum(ct.max(logarithms), LEAST_FLOAT))
    results = ct.load(parts, (batch, head, 0, 0), (1, 1, *shape), padding_value=0)
    result = ct.sum(results * weights[..., None], 2) / ct.maximum(ct.sum(weights), 1)
    ct.store(out, (batch, head, 0), result.astype(out.dtype))


def decode_attention(
    q: Array,
    k: Array,
    v: Array,
    lengths: Array | None = None,
    *,
    scale: float | None = None,
    out: Array | None = None,
    tile: int | None = None,
) -> Array:
    """`attention` for one query a head: `q` is (batch, heads, features).

    `lengths` says how many keys of each batch's cache are filled. The rest are not read.
    """
    batch, heads, features = shape = _host.check_shape("q", q, "batch", "heads", "features")
    scale = check_cache(q, k, v, scale)
    if lengths is not None:
        _host.check_shape("lengths", lengths, batch)
    out = _host.get_output(out, q, shape)
    _host.check_tile(None if tile is None else (tile,), 1)
    _, groups, keys, _ = k.shape
    rows, n, d = (
        heads // groups,
        tile or (128 if _host.has_fast_products(q) and features <= 128 else 64),
        pad_features(q),
    )
    # Enough blocks to fill the machine, each with enough keys to be worth starting.
    splits = min(2 * _host.MULTIPROCESSORS // max(batch * groups, 1), keys // 256, 64) or 1
    parts = _host.make(q, (batch, groups, rows, splits, features), ct.float32)
    lse = _host.make(q, (batch, groups, rows, splits), ct.float32)
    grouped = q.reshape(batch, groups, rows, features)
    m = _host.round_up(rows, 16 if _host.get_gpu(q) else 1)
    grid = splits, groups, batch
    _host.run(decode_kernel, grid, grouped, k, v, lengths, parts, lse, scale, (m, n, d))
    parts, lse = parts.reshape(batch, heads, splits, features), lse.reshape(batch, heads, splits)
    _host.run(merge_kernel, (heads, batch), parts, lse, out, (_host.round_up(splits), d))
    return out
