"""The library's matrix products."""

import math

import numpy as np
import pytest

import tilec as ct
from tilec import ops

from .data import BF16, FP8, check_close, integers, normal, wide

pytestmark = pytest.mark.usefixtures("everywhere")


def in_order(x, order):
    return x if order == "N" else np.ascontiguousarray(x.swapaxes(-1, -2)).swapaxes(-1, -2)


@pytest.mark.parametrize("orders", ["NN", "NT", "TN", "TT"])
@pytest.mark.parametrize(
    ("dtype", "fast"),
    [(BF16, False), ("i1", False), (FP8, False), (FP8, True), ("f4", True)],
    ids=["bf16", "int8", "fp8", "fast fp8", "tf32"],
)
def test_matmul(dtype, fast, orders):
    a, b = integers((208, 272), dtype), integers((272, 144), dtype)
    out = np.empty((208, 144), "i4" if dtype == "i1" else "f4")
    ops.matmul(in_order(a, orders[0]), in_order(b, orders[1]), fast=fast, out=out)
    np.testing.assert_array_equal(out, wide(a) @ wide(b))


@pytest.mark.parametrize("shape", [(1, 70, 300), (16, 200, 512), (65, 33, 7), (5, 4, 0), (0, 4, 5)])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_matmul_of_any_shape(dtype, shape):
    m, n, k = shape
    a, b = integers((m, k), dtype), integers((k, n), dtype)
    got = ops.matmul(a, b)
    assert got.dtype == dtype
    np.testing.assert_array_equal(got, wide(a) @ wide(b))


@pytest.mark.parametrize(("m", "n", "k"), [(1, 37, 256), (4, 3, 1000), (3, 18, 16500)])
@pytest.mark.parametrize("dtype", [BF16, "f8"])
def test_few_rows_by_long_rows_of_weights(dtype, m, n, k):
    x, weight, out = integers((m, k), dtype), integers((n, k), dtype), np.empty((m, n))
    ops.linear(x, weight, out=out)
    np.testing.assert_array_equal(out, wide(x) @ wide(weight).T)


@pytest.mark.parametrize("rows", [256, 384, 1000])
def test_matmul_with_the_largest_tile(rows):
    a, b = integers((rows, 136), "f2"), integers((136, 520), "f2")
    np.testing.assert_array_equal(ops.matmul(a, b, tile=(128, 256, 64)), wide(a) @ wide(b))


@pytest.mark.parametrize(("left", "right"), [((3,), (3,)), ((3,), ()), ((), (3,))])
def test_batched_matmul(left, right):
    a, b = integers((*left, 128, 72), "f2"), integers((*right, 72, 80), "f2")
    np.testing.assert_array_equal(ops.matmul(a, b), wide(a) @ wide(b))


def test_fast_matmul_rounds_to_the_nearest_tfloat32():
    step = 2.0**-10
    a = np.diag(np.resize(1 + step * np.array([0.25, 0.5, 0.75, 1.5, 1.25]), 64)).astype("f4")
    expected = np.diag(np.resize(1 + step * np.array([0, 0, 1, 2, 1]), 64))
    np.testing.assert_array_equal(ops.matmul(a, np.eye(64, dtype="f4").T, fast=True), expected)
    np.testing.assert_array_equal(ops.matmul(np.eye(64, dtype="f4"), a.T, fast=True), expected)


@pytest.mark.parametrize("shape", [(3, 200, 9000), (136, 72, 6004)])
@pytest.mark.parametrize("dtype", [BF16, "i1"])
def test_thin_matmul(dtype, shape):
    m, n, k = shape
    a, b = integers((m, k), dtype), integers((n, k), dtype).T
    out = np.empty((m, n), "i4" if dtype == "i1" else "f4")
    np.testing.assert_array_equal(ops.matmul(a, b, out=out), wide(a) @ wide(b))


def test_thin_linear():
    x, weight, bias = integers((5, 8200), "f2"), integers((130, 8200), "f2"), integers((130,), "f2")
    out = ops.linear(x, weight, bias, "relu", out=np.empty((5, 130), "f4"))
    np.testing.assert_array_equal(out, np.maximum(wide(x) @ wide(weight).T + bias, 0))


@pytest.mark.parametrize("width", [144, 160, 208, 224])
def test_matmul_with_uneven_tiles(width):
    a, b = integers((256, 136), "f2"), integers((328, 136), "f2").T
    np.testing.assert_array_equal(ops.matmul(a, b, tile=(128, width, 64)), wide(a) @ wide(b))


def silu(x):
    return x / (1 + np.exp(-x))


ACTIVATIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
    "silu": silu,
}


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_linear(activation):
    x, weight = normal((130, 96), BF16), normal((72, 96), BF16) / BF16(8)
    bias = normal((72,), BF16) if activation else None
    expected = wide(x) @ wide(weight).T + (wide(bias) if activation else 0)
    check_close(ops.linear(x, weight, bias, activation), ACTIVATIONS[activation](expected), 1)


def test_linear_in_float64():
    x, weight = normal((20, 30), "f8"), normal((40, 30), "f8")
    check_close(ops.linear(x, weight, activation="silu"), silu(x @ weight.T), 32)


@pytest.mark.parametrize(("rows", "tile"), [(3, None), (250, (128, 128, 64))])
def test_swiglu(rows, tile):
    x = normal((rows, 328), BF16) / BF16(16)
    gate, up = (normal((136, 328), BF16, seed) for seed in (1, 2))
    expected = silu(wide(x) @ wide(gate).T) * (wide(x) @ wide(up).T)
    check_close(ops.swiglu(x, gate, up, tile=tile), expected, 1)


@pytest.mark.parametrize(
    ("rows", "group"), [(1, 128), (16, 32), (150, 128), (9, 6), (3, 4800), (5, 512)]
)
@pytest.mark.parametrize("dtype", [BF16, "f2"], ids=["bf16", "f16"])
def test_int4_linear(dtype, rows, group):
    halves = np.random.default_rng(0).integers(0, 16, (136, 3, 2, group // 2), np.uint8)
    packed = (halves[:, :, 0] | halves[:, :, 1] << 4).reshape(136, -1)
    x, scales = normal((rows, 3 * group), dtype), normal((136, 3), dtype)
    weight = ((wide(halves) - 8) * wide(scales)[..., None, None]).astype(dtype).reshape(136, -1)
    check_close(ops.int4_linear(x, packed, scales), wide(x) @ wide(weight).T, 1)


@pytest.mark.parametrize("ends", [[0, 130, 130, 131, 300], [64, 128, 192, 256, 290]])
def test_grouped_matmul(ends):
    x, weights = integers((300, 72), "f2"), integers((5, 80, 72), "f2")
    out, expected = np.full((300, 80), 7, "f2"), np.full((300, 80), 7.0)
    for start, end, weight in zip([0, *ends], ends, weights, strict=False):
        expected[start:end] = wide(x[start:end]) @ wide(weight).T
    ops.grouped_matmul(x, weights, np.array(ends, "i4"), out=out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("dtype", "result"), [("i1", "i4"), (FP8, "f4")], ids=["int8", "fp8"])
def test_sums_of_bytes_are_wide(dtype, result):
    x = np.full((64, 64), 3).astype(dtype)
    for got in (ops.linear(x, x), ops.grouped_matmul(x, x[None], np.array([64]))):
        np.testing.assert_array_equal(got, np.full((64, 64), 576, result), strict=True)


def test_integers_where_floats_are_needed():
    x = np.ones((4, 4), "i1")
    for call in (
        lambda: ops.linear(x, x, activation="gelu"),
        lambda: ops.swiglu(x, x, x),
        lambda: ops.int4_linear(x, np.zeros((4, 2), "u1"), x[:, :1]),
        lambda: ops.softmax(x),
        lambda: ops.rms_norm(x, x[0]),
        lambda: ops.layer_norm(x, x[0]),
        lambda: ops.rope(x[None, :, None], x[:, :2], x[:, :2]),
        lambda: ops.attention(*[x[None, None]] * 3),
    ):
        with pytest.raises(ct.TileTypeError, match=r"floats.*got int8"):
            call()


@pytest.mark.parametrize("tile", [(16,), (0, 4), (0, 4, 4), (4.0, 4), 16], ids=str)
def test_wrong_tile(tile):
    x = np.ones((4, 4), "f4")
    for function, arguments in [
        (ops.matmul, (x, x)),
        (ops.swiglu, (x, x, x)),
        (ops.sum, (x,)),
        (ops.transpose, (x,)),
        (ops.rope, (x[None, :, None], x[:, :2], x[:, :2])),
        (ops.attention, [x[None, None]] * 3),
    ]:
        with pytest.raises(ct.TileValueError, match="expected tile to be a tuple of"):
            function(*arguments, tile=tile)


def test_mistakes():
    x = np.zeros((4, 6), "f4")
    with pytest.raises(ct.TileValueError, match=r"b to have the shape \(6, 6\), got \(4, 6\)"):
        ops.matmul(x, x)
    with pytest.raises(ct.TileValueError, match=r"out to have the shape \(4, 4\), got \(4, 6\)"):
        ops.matmul(x, x.T, out=x.copy())
    with pytest.raises(ct.TileValueError, match="a to have 2 or 3 axes"):
        ops.matmul(x[0], x.T)
    with pytest.raises(ct.TileTypeError, match="one dtype, got float32 and float16"):
        ops.matmul(x, x.T.astype("f2"))
    with pytest.raises(ct.TileTypeError, match="got list"):
        ops.matmul([[1.0]], x)
    with pytest.raises(ct.TileValueError, match="got 'tanh'"):
        ops.linear(x, x, activation="tanh")
    with pytest.raises(ct.TileValueError, match="cannot cut 6 inputs into 2 groups"):
        ops.int4_linear(x, np.zeros((4, 3), "u1"), x[:, :2])
