# mypy: disable-error-code="untyped-decorator"
"""Kernels that are the same text in cuTile and in tilec: `ct` is either package."""

import math
from typing import Any

PRODUCT_TILE = 128, 256, 64
ATTENTION_TILE = 128


def define_matmul(ct: Any) -> Any:
    m, n, k = PRODUCT_TILE

    @ct.kernel
    def matmul(a: Any, b: Any, c: Any) -> None:
        total = ct.zeros((m, n), ct.float32)
        for step in range(ct.cdiv(a.shape[1], k)):
            left = ct.load(a, (ct.bid(0), step), (m, k), padding_mode=ct.PaddingMode.ZERO)
            right = ct.load(b, (step, ct.bid(1)), (k, n), padding_mode=ct.PaddingMode.ZERO)
            total = ct.mma(left, right, total)
        ct.store(c, (ct.bid(0), ct.bid(1)), total.astype(c.dtype))

    return matmul


def define_linear_relu(ct: Any) -> Any:
    m, n, k = PRODUCT_TILE

    @ct.kernel
    def linear_relu(a: Any, b: Any, bias: Any, c: Any) -> None:
        i, j = ct.bid(0), ct.bid(1)
        total = ct.zeros((m, n), ct.float32)
        for step in range(ct.cdiv(a.shape[1], k)):
            left = ct.load(a, (i, step), (m, k), padding_mode=ct.PaddingMode.ZERO)
            right = ct.load(b, (step, j), (k, n), padding_mode=ct.PaddingMode.ZERO)
            total = ct.mma(left, right, total)
        ct.store(c, (i, j), ct.maximum(total + ct.load(bias, j, n), 0).astype(c.dtype))

    return linear_relu


def define_attention(ct: Any, features: int) -> Any:
    """Causal, with as many keys as queries."""
    n, scale = ATTENTION_TILE, math.log2(math.e) * features**-0.5

    def load(array: Any, index: Any) -> Any:
        at, shape = (ct.bid(2), ct.bid(1), index, 0), (1, 1, n, features)
        return ct.load(array, at, shape, padding_mode=ct.PaddingMode.ZERO).reshape((n, features))

    @ct.kernel
    def attention(q: Any, k: Any, v: Any, out: Any) -> None:
        queries, places = load(q, ct.bid(0)), ct.arange(n, dtype=ct.int32)
        top, total = ct.full((n, 1), -math.inf, ct.float32), ct.zeros((n, 1), ct.float32)
        result = ct.zeros((n, features), ct.float32)
        for step in range(ct.bid(0) + 1):
            scores = ct.mma(queries, load(k, step).transpose(), ct.zeros((n, n), ct.float32))
            is_seen = step * n + places[None, :] <= ct.bid(0) * n + places[:, None]
            scores = ct.where(is_seen, scores, -math.inf)
            new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True) * scale)
            weights = ct.exp2(scores * scale - new_top, flush_to_zero=True)
            fading = ct.exp2(top - new_top, flush_to_zero=True)
            top, total = new_top, total * fading + ct.sum(weights, 1, keepdims=True)
            result = ct.mma(weights.astype(v.dtype), load(v, step), result * fading)
        result = (result * (1 / total)).astype(out.dtype).reshape((1, 1, n, features))
        ct.store(out, (ct.bid(2), ct.bid(1), ct.bid(0), 0), result)

    return attention


def define_rms_norm(ct: Any, width: int, eps: float) -> Any:
    @ct.kernel
    def rms_norm(x: Any, weight: Any, y: Any) -> None:
        row = ct.load(x, (ct.bid(0), 0), (1, width), padding_mode=ct.PaddingMode.ZERO)
        row = row.astype(ct.float32)
        factor = ct.rsqrt(ct.sum(row * row, 1, keepdims=True) / x.shape[1] + eps)
        result = row * factor * ct.load(weight, (0,), (width,)).astype(ct.float32)
        ct.store(y, (ct.bid(0), 0), result.astype(y.dtype))

    return rms_norm
