"""Factories, shapes and subscripts against NumPy."""

import numpy as np
import pytest

import tilec as ct

from .dtypes import ALL, ARITHMETIC, each, sample


@each(ARITHMETIC)
def test_factories(run, dtype):
    def compute(x):
        return (
            ct.zeros((2, 3), dtype), ct.ones(5, dtype), ct.full((3, 1), x, dtype),
            ct.full((), 4, dtype), ct.arange(7, dtype=dtype),
            ct.arange(5, dtype=dtype, start=x, step=3),
            ct.astile(((1, x, 3), (4, 5, 6)), dtype=dtype),
        )  # fmt: skip

    expected = (
        np.zeros((2, 3)),
        np.ones(5),
        np.full((3, 1), 9),
        4,
        np.arange(7),
        9 + 3 * np.arange(5),
    )
    run.check(
        compute,
        [np.int32(9)],
        [np.array(x).astype(dtype) for x in (*expected, [[1, 9, 3], [4, 5, 6]])],
    )


@each(ALL)
def test_shapes(run, dtype):
    x, y = sample(dtype, (3, 4, 6)), sample(dtype, (3, 1, 6))

    def compute(x, y):
        return (
            ct.reshape(x, (9, -1)), ct.permute(x, (2, 0, 1)), ct.transpose(x, 0, -1),
            x[0].transpose(), x.T, ct.expand_dims(x, -2), ct.broadcast_to(y, (2, 3, 5, 6)),
            ct.cat((y, x, y), 1), ct.extract(x, (1, 1, 2), (1, 2, 2)), ct.insert(x, (0, 2, 0), y),
            x[1:2, 2:3, 3:4].item(), x[:, ct.astile((3, 0, 3), dtype=ct.int32)], ct.roll(x, 2),
            ct.where(ct.arange(6, dtype=int) < 2, x, y),
        )  # fmt: skip

    inserted = x.copy()
    inserted[:, 2:3] = y
    expected = (
        x.reshape(9, -1), x.transpose(2, 0, 1), x.swapaxes(0, -1), x[0].T, x.T,
        x[:, :, None], np.broadcast_to(y, (2, 3, 5, 6)), np.concatenate((y, x, y), 1),
        x[1:2, 2:4, 4:6], inserted, x[1, 2, 3], x[:, [3, 0, 3]], np.roll(x, 2, -1),
        np.where(np.arange(6) < 2, x, y),
    )  # fmt: skip
    run.check(compute, [x, y], expected)


def subscripted(x, i, rows, columns):
    """Runs on tiles and on NumPy's arrays alike."""
    return (
        x[2:5, ::2], x[-1], x[..., 1], x[::-1, None, -3:], x[1:100, 5:1:-2], x[i], x[-i, i],
        x[i : i + 3, 1], x[rows], x[:, columns], x[rows, rows], x[rows[:, None], columns],
        x[1, :, columns], x[rows, :, rows], x[None, rows, 1:3], x[:, rows[:, None], columns],
        x[[0, 2]], x[1, (3, 0)], x[[[1], [i]], [4, -1]], x[:, rows, ..., rows],
    )  # fmt: skip


@each(ALL)
def test_subscripts(run, dtype):
    inputs = sample(dtype, (7, 6, 5)), np.int32(2), np.int32([4, 0, -1]), np.int64([1, 1, 3, -5])
    run.check(subscripted, inputs, subscripted(*inputs))


def test_slices_whose_length_follows_from_arithmetic(interpret):
    def compute(x, i):
        return x[i * 4 : i * 4 + 4], x[i - 1 : i + 2], x[3 * i : (i + 1) * 3], x[i + 4 : i : -2]

    inputs = sample("i4", 16), np.int32(2)
    interpret.check(compute, inputs, compute(*inputs))


def updated(copy, x, y, i):
    a, b, c, d, e, f = (copy(x) for _ in range(6))
    a[1:3] = y
    b[::3, 1::2] = y[1, 1]
    c[i] = y[0]
    d[i : i + 2, ::-1] = y
    e[4:0:-2] = y
    f[i, -1] = y[1, 2]
    return a, b, c, d, e, f, x


@each(ALL)
def test_updates_leave_other_names_alone(run, dtype):
    inputs = sample(dtype, (7, 6)), sample(dtype, (2, 6)), np.int32(3)
    run.check(lambda *tiles: updated(lambda x: x, *tiles), inputs, updated(np.copy, *inputs))


def test_updates_by_numbers_and_operators(run):
    def compute(x, y):
        x[::3, 1::2] = 5
        x[4:0:-2] += y
        return (x,)

    x, y = sample("f4", (7, 6)), sample("f4", (2, 6))
    run.check(compute, [x, y], compute(x.copy(), y))


def shifted(x, distance, axis):
    positions = np.arange(x.shape[axis]).reshape([-1] + [1] * (x.ndim - 1 - axis)) - distance
    inside = (positions >= 0) & (positions < x.shape[axis])
    return np.where(inside, np.roll(x, distance, axis), np.ones_like(x))


@pytest.mark.parametrize(
    ("dtype", "distance"), [("i4", -23), ("i4", -2), ("i4", 0), *((x, 3) for x in ALL)], ids=str
)
def test_roll_and_shift(run, dtype, distance):
    x = sample(dtype, (5, 11))

    def compute(x, given):
        cases = [(amount, axis) for amount in (distance, given) for axis in (0, 1)]
        return *(ct.roll(x, *case) for case in cases), *(
            ct.shift(x, *case, fill_value=1) for case in cases
        )

    expected = [
        f(x, distance, axis) for f in (np.roll, shifted) for _ in range(2) for axis in (0, 1)
    ]
    run.check(compute, [x, np.int32(distance)], expected)


def test_positions_at_run_time_are_clamped(run):
    x = sample("i4", 6)
    run.check(
        lambda x, far: (
            x[far],
            x[-far],
            x[ct.Slice(far, 2)],
            ct.extract(x, far, 3),
            x[ct.full(2, far, int)],
        ),
        [x, np.int64(1000)],
        [x[5], x[0], x[4:], x[3:], x[[5, 5]]],
    )


def test_huge_positions_do_not_wrap(run):
    def compute(x, far, top):
        return ct.extract(x, far, 4), ct.roll(x, top), ct.shift(x, top), x[top]

    x, top = sample("i4", 12), 2**64 - 2
    expected = [x[8:], np.roll(x, top % 12), np.zeros_like(x), x[-1]]
    run.check(compute, [x, np.int64(2**62), np.uint64(top)], expected)
