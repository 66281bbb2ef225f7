"""Reductions, scans and products against NumPy. Data are whole numbers, so that sums are exact."""

import itertools
import operator

import numpy as np
import pytest

import tilec as ct

from .dtypes import ARITHMETIC, BOOL, BYTE_FLOATS, FLOATS, each, sample


@each([BOOL, *ARITHMETIC])
def test_reductions(run, dtype):
    x = sample(dtype, (3, 5, 37), 2)

    def compute(x):
        return (
            ct.sum(x, -1), ct.sum(x, (0, 1), keepdims=True), ct.prod(x, 0), ct.max(x, 1), ct.min(x),
            ct.argmax(x, 2), ct.argmin(x, 1, keepdims=True), ct.argmax(x),
        )  # fmt: skip

    wide, summed = x.astype("i8"), "i4" if dtype == BOOL else dtype
    sums = wide.sum(-1), wide.sum((0, 1), keepdims=True), wide.prod(0)
    places = wide.argmax(2), wide.argmin(1, keepdims=True), wide.argmax()
    extremes = wide.max(1).astype(dtype), wide.min().astype(dtype)
    run.check(
        compute,
        [x],
        [*(n.astype(summed) for n in sums), *extremes, *(n.astype("i4") for n in places)],
    )


@each(FLOATS)
def test_nan_is_skipped_unless_asked(run, dtype):
    nan, inf = np.nan, np.inf
    x = np.array(
        [[1, nan, 5, 5], [inf, 5, nan, 1], [3, 7, 7, 2], [nan] * 4, [nan, -inf, nan, -inf]]
    )

    def compute(x):
        functions = ct.max, ct.min, ct.argmax, ct.argmin
        return tuple(
            f(x, 1, propagate_nan=propagate) for propagate in (False, True) for f in functions
        )

    skipping = [np.fmax.reduce(x, 1), np.fmin.reduce(x, 1), [2, 0, 1, 0, 1], [0, 3, 3, 0, 1]]
    expected = [*skipping, x.max(1), x.min(1), x.argmax(1), x.argmin(1)]
    kinds = [dtype, dtype, "i4", "i4"] * 2
    run.check(
        compute,
        [x.astype(dtype)],
        [np.array(n).astype(k) for n, k in zip(expected, kinds, strict=True)],
    )


@each([BOOL, *ARITHMETIC])
def test_scans(run, dtype):
    x = sample(dtype, (5, 70), 1)
    wide = x.astype("i8")
    expected = wide.cumsum(0), wide.cumsum(1), wide[:, ::-1].cumsum(1)[:, ::-1], wide.cumprod(0)
    run.check(
        lambda x: (ct.cumsum(x), ct.cumsum(x, 1), ct.cumsum(x, -1, reverse=True), ct.cumprod(x)),
        [x],
        [n.astype("i4" if dtype == BOOL else dtype) for n in expected],
    )


def test_custom_reductions(run):
    x, y = sample("i4", (6, 50)), sample("f4", 50, 9)

    def keep_larger(a, a_tag, b, b_tag):
        if a > b:
            return a, a_tag
        return b, b_tag

    def compute(x, y):
        return (
            ct.reduce(x, 1, operator.xor, 0),
            ct.reduce(x, 0, lambda a, b: a if a < b else b, 2**31 - 1, keepdims=True),
            *ct.reduce((x, y), 1, keep_larger, (-(2**31), 0.0)),
        )  # fmt: skip

    run.check(
        compute,
        [x, y],
        [np.bitwise_xor.reduce(x, 1), x.min(0, keepdims=True), x.max(1), y[x.argmax(1)]],
    )


@each([BOOL, *ARITHMETIC])
def test_custom_combiners_on_each_dtype(run, dtype):
    def larger(a, b):
        return a if a > b else b

    def last_nonzero(a, b):
        return b if b else a

    def compute(x):
        return ct.reduce(abs(x), 1, larger, False), ct.scan(x, 1, last_nonzero, False)

    x = sample(dtype, (3, 70), 2)
    positions = np.maximum.accumulate(np.where(x != 0, np.arange(70), 0), 1)
    run.check(compute, [x], [abs(x).max(1), np.take_along_axis(x, positions, 1)])


@pytest.mark.parametrize("reverse", [False, True])
def test_scan_of_a_linear_recurrence(run, reverse):
    a, b = sample("i4", (3, 300)), sample("i4", (3, 300))

    def then(a1, b1, a2, b2):
        return a1 * a2, b1 * a2 + b2

    scale, state = a.copy(), b.copy()
    order = np.arange(300)[:: -1 if reverse else 1]
    for before, now in itertools.pairwise(order):
        scale[:, now], state[:, now] = then(
            scale[:, before], state[:, before], a[:, now], b[:, now]
        )
    run.check(
        lambda a, b: ct.scan((a, b), 1, then, (1, 0), reverse=reverse), [a, b], [scale, state]
    )


f16, bf16, f32, f64 = FLOATS
PRODUCTS = [(f16, f16), (f16, f32), (bf16, f32), (f32, f32), (f64, f64), ("i1", "i4"), ("u1", "i4")]
PRODUCTS += [(element, total) for element in BYTE_FLOATS for total in (f16, f32)]


@pytest.mark.parametrize(("element", "total"), PRODUCTS, ids=str)
def test_mma(run, element, total):
    limit = None if total == "i4" else 3
    x, y, acc = (
        sample(element, (64, 32), limit),
        sample(element, (32, 16), limit),
        sample(total, (64, 16), 9),
    )

    def compute(x, y, acc):
        return (
            ct.mma(x, y, acc),
            ct.mma(x[:1, :1], y[:1, :1], acc[:1, :1]),
            ct.mma(x[:5, :7], y[:7, :3], acc[:5, :3]),
        )

    a, b, c = (v.astype("f8") for v in (x, y, acc))
    expected = a @ b + c, a[:1, :1] @ b[:1, :1] + c[:1, :1], a[:5, :7] @ b[:7, :3] + c[:5, :3]
    run.check(compute, [x, y, acc], [n.astype(total) for n in expected])


def test_tfloat32_is_used_only_when_asked_for(run):
    x, identity = np.full((16, 16), 1 + 2**-12, "f4"), np.eye(16, dtype="f4")
    run.check(
        lambda x, y: (
            x @ y,
            ct.mma(ct.tfloat32(x), ct.tfloat32(y), ct.zeros((16, 16), ct.float32)),
        ),
        [x, identity],
        [x, np.ones_like(x)],
    )


def test_mixed_signedness(run):
    x, y = sample("u1", (4, 9)), sample("i1", (9, 5))
    run.check(
        lambda x, y: (ct.mma(x, y, ct.zeros((4, 5), ct.int32)),),
        [x, y],
        [x.astype("i4") @ y.astype("i4")],
    )


@each([*ARITHMETIC, *BYTE_FLOATS])
def test_matmul(run, dtype):
    x, y = sample(dtype, (5, 6), 1), sample(dtype, (6, 7), 1)
    a, b = x.astype("f8"), y.astype("f8")
    run.check(
        lambda x, y: (ct.matmul(x, y), x[0] @ y, x @ y[:, 0], x[0] @ y[:, 0]),
        [x, y],
        [np.asarray(n).astype(dtype) for n in (a @ b, a[0] @ b, a @ b[:, 0], a[0] @ b[:, 0])],
    )


def test_batches(run):
    def compute(x, y):
        return x @ y, x[:3] @ y[:3], x[:2] @ y[0], x[:1] @ y[:2], x[:2, None] @ y[:3]

    inputs = sample("f4", (11, 4, 5), 9), sample("f4", (11, 5, 3), 9)
    run.check(compute, inputs, compute(*inputs))
