"""Reductions. Sums are of whole numbers, so that they are exact in any order."""

import numpy as np
import pytest

from harness import FLOATS, INTEGERS, check_close, check_equal, output, place, random, rng

SHAPES = [
    (1,), (5,), (96,), (1000,), (8192,), (1, 33), (3, 5), (64, 64), (37, 129), (300, 2), (4, 2048),
    (5, 6, 7), (8, 16, 32), (2, 3, 1, 17),
]  # fmt: skip


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sum_and_maximum_on_each_axis(target, shape):
    # All are negative, so a maximum that lets padding in gives zero.
    x = place("f32", rng.integers(-1000, 0, shape))
    axes = range(len(shape))
    sums, maxima = ([output("f32", np.delete(shape, axis)) for axis in axes] for _ in range(2))

    def kernel(k, x, *outputs):
        tile = x.load(shape)
        for axis in axes:
            outputs[axis].store(tile.sum(axis))
            outputs[len(shape) + axis].store(tile.max(axis))

    target.run(kernel, x, *sums, *maxima)
    for axis in axes:
        check_equal(sums[axis], x.f64.sum(axis), label=f"sum on axis {axis}")
        check_equal(maxima[axis], x.f64.max(axis), label=f"maximum on axis {axis}")


@pytest.mark.parametrize("element", [*INTEGERS, *FLOATS])
def test_each_type(target, element):
    x = random(element, (21, 50), limit=4 if element in FLOATS else None)
    rows, columns = output(element, (21,)), output(element, (50,))

    def kernel(k, x, rows, columns):
        rows.store(x.load((21, 50)).sum(1))
        columns.store(x.load((21, 50)).max(0))

    target.run(kernel, x, rows, columns)
    check_equal(rows, x.values.sum(1))
    check_equal(columns, x.values.max(0))


@pytest.mark.parametrize(
    ("name", "element", "identity", "reference"),
    [
        ("andi", "i1", True, np.logical_and),
        ("ori", "i1", False, np.logical_or),
        ("xori", "i1", False, np.logical_xor),
        ("andi", "i16", -1, np.bitwise_and),
        ("xori", "i64", 0, np.bitwise_xor),
        ("muli", "i32", 1, np.multiply),
        ("minsi", "i8", 127, np.minimum),
    ],
)
def test_other_combiners(target, name, element, identity, reference):
    # Mostly identities, so that no result is a foregone conclusion.
    values = np.where(rng.random((30, 45)) < 0.03, random(element, (30, 45)).values, identity)
    x, out = place(element, values), output(element, (30,))

    def kernel(k, x, out):
        tile = x.load((30, 45))
        out.store(k.reduce([tile], 1, [identity], lambda a, b: k.op(f"arith.{name}", a, b)))

    target.run(kernel, x, out)
    check_equal(out, reference.reduce(x.values, axis=1))


@pytest.mark.parametrize(
    ("name", "identity", "reference"),
    [("maximumf", -np.inf, np.max), ("maxnumf", np.nan, np.nanmax), ("addf", 0, np.sum)],
)
def test_nan(target, name, identity, reference):
    values = rng.integers(-99, 99, (40, 37)).astype(float)
    values[np.arange(37), np.arange(37)] = np.nan
    out = output("f32", (40,))

    def kernel(k, x, out):
        tile = x.load((40, 37))
        out.store(k.reduce([tile], 1, [identity], lambda a, b: k.op(f"arith.{name}", a, b)))

    target.run(kernel, place("f32", values), out)
    check_equal(out, reference(values, axis=1))


@pytest.mark.parametrize(
    ("shape", "axis", "element", "index"),
    [
        ((15,), 0, "f32", "i32"),
        ((3000,), 0, "f64", "i16"),
        ((9, 200), 1, "f16", "i64"),
        ((70, 33), 0, "bf16", "i8"),
        ((3, 20, 5), 1, "f32", "index"),
    ],
    ids=str,
)
def test_first_argmax(target, shape, axis, element, index):
    x = random(element, shape, limit=10)
    best, where = output(element, np.delete(shape, axis)), output(index, np.delete(shape, axis))

    def kernel(k, x, best, where):
        def combine(a, i, b, j):
            first = (a > b) | (a.equals(b) & (i < j))
            return k.where(first, a, b), k.where(first, i, j)

        lanes = k.iota(shape[axis], index).reshape(-1, *[1] * (len(shape) - axis - 1))
        tiles = [x.load(shape), lanes.broadcast_to(shape)]
        value, position = k.reduce(tiles, axis, [-np.inf, shape[axis]], combine)
        best.store(value)
        where.store(position)

    target.run(kernel, x, best, where)
    check_equal(best, x.values.max(axis))
    check_equal(where, x.values.argmax(axis))


def test_three_operands(target):
    """Welford's mean and variance, whose combiner divides and holds constants."""
    x, means, squares = random("f32", (6, 333)), output("f32", (6,)), output("f32", (6,))

    def kernel(k, x, means, squares):
        def combine(n, mean, square, m, other_mean, other_square):
            share, gap = m / (n + m).maximum(1), other_mean - mean
            return n + m, mean + gap * share, square + other_square + gap * gap * n * share

        ones, zeros = (k.constant(value, "f32", (6, 333)) for value in (1, 0))
        _, mean, square = k.reduce([ones, x.load((6, 333)), zeros], 1, [0, 0, 0], combine)
        means.store(mean)
        squares.store(square)

    target.run(kernel, x, means, squares)
    check_close(means, x.f64.mean(1), 1e-5)
    check_close(squares, 333 * x.f64.var(1), 1e-2)


def test_combiner_uses_an_outer_scalar(target):
    x, out = place("index", rng.integers(0, 1009, (5, 77))), output("index", (5,))

    def kernel(k, x, modulus, out):
        out.store(k.reduce([x.load((5, 77))], 1, [0], lambda a, b: (a + b) % modulus))

    target.run(kernel, x, 1009, out)
    check_equal(out, x.values.sum(1) % 1009)


USES = {
    "centre-rows": lambda m, x: x - x.sum(1).reshape(-1, 1),
    "centre-columns": lambda m, x: x - x.max(0),
    "both-axes": lambda m, x: x.sum(1).reshape(-1, 1) + x.sum(0),
    "to-scalar": lambda m, x: x - x.sum(1).max(0),
    "twice": lambda m, x: (x - x.max(1).reshape(-1, 1)).sum(1),
    "of-transpose": lambda m, x: (x.T + 1).sum(1),
    "of-regrouped": lambda m, x: x.reshape(-1, 4, 5).sum(1).T,
    "of-slice": lambda m, x: x[1:, 3::2].sum(1),
    "of-broadcast": lambda m, x: m.broadcast_to(x[:1], (11, x.shape[1])).sum(0),
    "of-concat": lambda m, x: m.concatenate([x, x[:, :7] + 1], 1).sum(1),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("shape", [(7, 20), (64, 160)], ids=str)
def test_among_other_operations(target, shape, use):
    x = random("i32", shape, limit=1000)
    expected = USES[use](np, x.values)
    out = output("i32", expected.shape)
    target.run(lambda k, x, out: out.store(USES[use](k, x.load(shape))), x, out)
    check_equal(out, expected)


def test_in_a_loop(target):
    """The same scratch space is used on every trip."""
    x, out = random("f32", (7, 1000), limit=50), output("f32", (7,))

    def kernel(k, x, out):
        @k.loop(0, x.extent(0), 1, k.constant(0, "f32"))
        def _(row, total):
            total = total + (x.load((1, 1000), [row, 0]).reshape(-1) * 2).sum(0)
            out.store(total.reshape(1), [row])
            return total

    target.run(kernel, x, out)
    check_equal(out, np.cumsum(2 * x.f64.sum(1)))


def test_runs_repeat_bit_for_bit(target):
    x, first, second = random("f32", (8, 3000)), output("f32", (8,)), output("f32", (8,))

    def kernel(k, x, out):
        out.store(x.load((1, 3000), [k.block_id(0), 0]).sum(1), [k.block_id(0)])

    for out in (first, second):
        target.run(kernel, x, out, grid=(8,))
    check_close(first, x.f64.sum(1), 1e-3)
    check_equal(second, first.values)
