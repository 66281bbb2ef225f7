"""The library's attention."""

import numpy as np
import pytest

import tilec as ct
from tilec import ops

from .data import BF16, check_close, normal, wide

pytestmark = pytest.mark.usefixtures("everywhere")


def make(dtype, heads, groups, rows, keys, features, batch=1):
    q = normal((batch, heads, rows, features), dtype)
    return q, *(normal((batch, groups, keys, features), dtype, seed) for seed in (1, 2))


def spread(q, x):
    return wide(x).repeat(q.shape[1] // x.shape[1], 1)


def weigh(q, k, causal):
    """The softmax's weights, and their logarithm before scaling."""
    rows, keys = q.shape[2], k.shape[2]
    weights = np.exp(wide(q) @ spread(q, k).swapaxes(2, 3) * q.shape[3] ** -0.5)
    if causal:
        weights *= np.tri(rows, keys, keys - rows)
    total = weights.sum(3, keepdims=True)
    with np.errstate(divide="ignore"):
        return weights / np.where(total, total, 1), np.log(total[..., 0])


SHAPES = [(2, 1, 256, 256, 128), (1, 1, 150, 400, 64), (1, 1, 300, 20, 40), (2, 2, 1, 1, 8)]


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_attention(shape, causal):
    q, k, v = make(BF16, *shape)
    lse = np.empty(q.shape[:3], "f4")
    weights, logarithm = weigh(q, k, causal)
    check_close(ops.attention(q, k, v, causal=causal, lse=lse), weights @ spread(q, v), 2)
    np.testing.assert_allclose(lse, logarithm, 1e-5, 1e-5)


@pytest.mark.parametrize("tile", [(192, 128), (192, 192), (128, 176), (64, 64)], ids=str)
def test_attention_with_other_tiles(tile):
    q, k, v = make("f2", 1, 1, 400, 400, 64)
    expected = weigh(q, k, True)[0] @ spread(q, v)
    check_close(ops.attention(q, k, v, causal=True, tile=tile), expected, 2)


def test_attention_in_float32():
    q, k, v = make("f4", 2, 2, 70, 90, 24, batch=2)
    check_close(ops.attention(q, k, v), weigh(q, k, False)[0] @ spread(q, v), 32)


def test_attention_to_no_keys_gives_zeros():
    np.testing.assert_array_equal(ops.attention(*make("f2", 1, 1, 5, 0, 64)), 0)


@pytest.mark.parametrize("lengths", [None, [0, 333, 600]])
def test_decode_attention(lengths):
    q, k, v = make(BF16, 8, 2, 1, 600, 64, batch=3)
    expected = np.empty(q.shape)
    for i, length in enumerate(lengths or [600] * 3):
        k[i, :, length:] = v[i, :, length:] = np.nan
        query, keys, values = q[i : i + 1], k[i : i + 1, :, :length], v[i : i + 1, :, :length]
        expected[i] = weigh(query, keys, False)[0] @ spread(q, values)
    got = ops.decode_attention(q[:, :, 0], k, v, lengths and np.array(lengths, "i4"))
    check_close(got, expected[:, :, 0], 2)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("shape", [(2, 1, 200, 200, 128), *SHAPES[1:3]], ids=str)
def test_attention_backward(shape, causal):
    q, k, v = make("f2", *shape)
    grad, scale = normal(q.shape, "f2", 3), q.shape[3] ** -0.5
    weights, logarithm = weigh(q, k, causal)
    out = (weights @ spread(q, v)).astype("f2")
    changes = wide(grad) @ spread(q, v).swapaxes(2, 3)
    changes = weights * (changes - (wide(grad) * wide(out)).sum(3, keepdims=True)) * scale
    dq, dk, dv = ops.attention_backward(grad, q, k, v, out, logarithm.astype("f4"), causal=causal)
    check_close(dq, changes @ spread(q, k), 4)
    for got, left, right in [(dk, changes, q), (dv, weights, grad)]:
        check_close(got, (left.swapaxes(2, 3) @ wide(right)).sum(1, keepdims=True), 4)


def test_mistakes():
    q, k, v = make("f2", 4, 3, 2, 2, 8)
    with pytest.raises(ct.TileValueError, match="heads of k to divide 4, got 3"):
        ops.attention(q, k, v)
    with pytest.raises(ct.TileValueError, match="positive scale, got -1"):
        ops.attention(q, q, q, scale=-1)
    with pytest.raises(ct.TileValueError, match=r"v to have the shape \(1, 4, 2, 8\)"):
        ops.attention(q, q, v)
