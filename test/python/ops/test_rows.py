"""The library's work on rows."""

import numpy as np
import pytest

from tilec import ops

from .data import BF16, check_close, integers, normal, wide

pytestmark = pytest.mark.usefixtures("everywhere")

shapes = pytest.mark.parametrize(
    ("dtype", "shape", "ulps"),
    [
        (BF16, (7, 768), 1),
        (BF16, (2, 5000), 1),
        (BF16, (1, 32768), 1),
        ("f4", (1, 33001), 32),
        ("f8", (2, 3, 37), 32),
    ],
    ids=["768", "5000", "32768", "pieces", "batch"],
)


@shapes
def test_softmax(dtype, shape, ulps):
    x = normal(shape, dtype)
    weights = np.exp(wide(x))
    check_close(ops.softmax(x), weights / weights.sum(-1, keepdims=True), ulps)


@shapes
def test_rms_norm(dtype, shape, ulps):
    x, weight = normal(shape, dtype), normal(shape[-1:], dtype)
    expected = wide(x) / np.sqrt((wide(x) ** 2).mean(-1, keepdims=True) + 0.5) * wide(weight)
    check_close(ops.rms_norm(x, weight, 0.5), expected, ulps)


@shapes
def test_layer_norm(dtype, shape, ulps):
    x = (normal(shape, "f8") + 3).astype(dtype)
    weight, bias = normal(shape[-1:], dtype), normal(shape[-1:], dtype, 1)
    centred = wide(x) - wide(x).mean(-1, keepdims=True)
    expected = centred / np.sqrt(wide(x).var(-1, keepdims=True) + 0.5) * wide(weight) + wide(bias)
    check_close(ops.layer_norm(x, weight, bias, 0.5), expected, ulps)


@shapes
def test_sums(dtype, shape, ulps):
    x = integers(shape, dtype)
    np.testing.assert_array_equal(ops.cumsum(x), wide(x).cumsum(-1).astype(dtype))
    np.testing.assert_array_equal(ops.sum(x), wide(x).sum(-1).astype(dtype))


def test_output_that_is_no_matrix():
    x = integers((3, 4, 5), "i4")
    out = np.zeros((4, 3, 5), "i4").swapaxes(0, 1)
    assert ops.cumsum(x, out=out) is out
    np.testing.assert_array_equal(out, x.cumsum(-1))


@pytest.mark.parametrize("shape", [(2, 9, 6, 128), (1, 3, 1, 5000), (3, 5, 70, 2)], ids=str)
def test_rope(shape):
    x, angles = normal(shape, BF16), normal((shape[1], shape[3] // 2), "f4")
    first, second = np.split(wide(x), 2, -1)
    turned = (first + 1j * second) * np.exp(1j * wide(angles))[:, None]
    expected = np.concatenate([turned.real, turned.imag], -1)
    check_close(ops.rope(x, np.cos(angles), np.sin(angles)), expected, 1)


@pytest.mark.parametrize("shape", [(136, 200), (3, 67), (0, 5)], ids=str)
def test_transpose(shape):
    x = normal(shape, "f2")
    np.testing.assert_array_equal(ops.transpose(x), x.T)
