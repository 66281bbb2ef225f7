"""The gradients of attention. Each has one writer, so they need no atomics and repeat exactly."""

import tilec as ct

from . import _host
from ._attention import (
    TileShape,
    check_cache,
    count_visible,
    load_rows,
    pad_features,
    store_rows,
)
from ._host import Array
from ._matmul import check_same_dtype
from ._numbers import LOG2_E, power


def dot_rows(a: ct.Tile, b: ct.Tile) -> ct.Tile:
    """`a @ b.T`."""
    return ct.mma(a, b.transpose(), ct.zeros((a.shape[0], b.shape[0]), ct.float32))


@ct.kernel
def query_gradient_kernel(
    grad: ct.Array,
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    lse: ct.Array,
    sums: ct.Array,
    dq: ct.Array,
    scale: float,
    causal: ct.Constant[bool],
    tile: ct.Constant[TileShape],
) -> None:
    """Also writes `sums`: each query's `lse` in base 2, and the mean gradient of its weights."""
    m, n, d = tile
    top, head = ct.bid(0) * m, ct.bid(1) // (q.shape[1] // k.shape[1])
    queries, grads, results = (load_rows(x, ct.bid(1), ct.bid(0), (m, d)) for x in (q, grad, out))
    mean = ct.sum(grads.astype(ct.float32) * results.astype(ct.float32), 1, keepdims=True)
    at = ct.bid(2), ct.bid(1), ct.bid(0)
    logarithm = ct.load(lse, at, (1, 1, m), padding_value=0).reshape((m, 1)) * LOG2_E
    for which, column in enumerate((logarithm, mean)):
        ct.store(sums, (*at, which), column.reshape((1, 1, m, 1)))
    limit = count_visible(q, k, top + ct.arange(m, dtype=ct.int32)[:, None], causal)

    total = ct.zeros((m, d), ct.float32)
    for step in range(ct.cdiv(min(count_visible(q, k, top + m - 1, causal), k.shape[2]), n)):
        keys, values = load_rows(k, head, step, (n, d)), load_rows(v, head, step, (n, d))
        scores, changes = dot_rows(queries, keys), dot_rows(grads, values)
        weights = power(scores * (scale * LOG2_E) - logarithm)
        weights = ct.where(step * n + ct.arange(n, dtype=ct.int32) < limit, weights, 0)
        total = ct.mma((weights * (changes - mean)).astype(k.dtype), keys, total)
    store_rows(dq, total * scale)


@ct.kernel
def cache_gradient_kernel(
    grad: ct.Array,
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    sums: ct.Array,
    dk: ct.Array,
    dv: ct.Array,
    scale: float,
    causal: ct.Constant[bool],
    tile: ct.Constant[TileShape],
) -> None:
    """Works on transposed scores, with a row for each key."""
    n, m, d = tile
    top, sharing = ct.bid(0) * n, q.shape[1] // k.shape[1]
    keys, values = (load_rows(x, ct.bid(1), ct.bid(0), (n, d)) for x in (k, v))
    positions = top + ct.arange(n, dtype=ct.int32)[:, None]
    first = ct.maximum(top + q.shape[2] - k.shape[2], 0) // m if causal else 0

    key_total = value_total = ct.zeros((n, d), ct.float32)
    for head in range(ct.bid(1) * sharing, (ct.bid(1) + 1) * sharing):
        for step in range(first, ct.cdiv(q.shape[2], m)):
            at = ct.bid(2), head, step
            logarithm, mean = (
                ct.load(sums, (*at, which), (1, 1, m, 1), padding_value=0).reshape(m)
                for which in (0, 1)
            )
            queries, grads = load_rows(q, head, step, (m, d)), load_rows(grad, head, step, (m, d))
            scores, changes = dot_rows(keys, queries), dot_rows(values, grads)
            weights = power(scores * (scale * LOG2_E) - logarithm)
            if causal:
                limit = count_visible(q, k, step * m + ct.arange(m, dtype=ct.int32), causal)
                weights = ct.where(positions < limit, weights, 0)
            changes = weights * (changes - mean)
            value_total = ct.mma(weights.astype(q.dtype), grads, value_total)
            key_total = ct.mma(changes.astype(q.dtype), queries, key_total)
    store_rows(dk, key_total * scale)
    store_rows(dv, value_total)


def attention_backward(
    grad: Array,
    q: Array,
    k: Array,
    v: Array,
    out: Array,
    lse: Array,
    *,
    causal: bool = False,
    scale: float | None = None,
    grads: tuple[Array, Array, Array] | None = None,
    tile: tuple[int, int] | None = None,
) -> tuple[Array, Array, Array]:
    """The gradients of `q`, `k` and `v`, given that of `out`. `attention` gave `out` and `lse`.

    They are written to `grads`, if it is given.
    """
    batch, heads, rows, _ = shape = _host.check_shape("q", q, "batch", "heads", "rows", "features")
    scale = check_cache(q, k, v, scale)
    _host.check_shape("grad", grad, *shape)
    _host.check_shape("out", out, *shape)
    _host.check_shape("lse", lse, batch, heads, rows)
    check_same_dtype(grad=grad, q=q)
    dq, dk, dv = (
        _host.get_output(given, x, x.shape)
        for given, x in zip(grads or (None,) * 3, (q, k, v), strict=True)
    )
    sums = _host.make(q, (batch, heads, 2, rows), ct.float32).swapaxes(2, 3)
    _host.check_tile(tile, 2)
    d = pad_features(q)
    held, streamed = tile or ((128, 64) if _host.has_fast_products(q) and d <= 128 else (64, 32))
    common = scale, causal, (held, streamed, d)
    grid = ct.cdiv(rows, held), heads, batch
    _host.run(query_gradient_kernel, grid, grad, q, k, v, out, lse, sums, dq, *common)
    grid = ct.cdiv(k.shape[2], held), k.shape[1], batch
    _host.run(cache_gradient_kernel, grid, grad, q, k, v, sums, dk, dv, *common)
    return dq, dk, dv
