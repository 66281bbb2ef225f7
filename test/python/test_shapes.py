"""Operations that rearrange tiles. Each case runs unchanged on NumPy, where `m` is the module."""

import numpy as np
import pytest

from harness import ELEMENTS, INTEGERS, check_equal, output, place, random, rng

CASES = {
    "transpose-square": ((64, 64), lambda m, x: x.T),
    "transpose-odd": ((13, 37), lambda m, x: x.T),
    "transpose-row": ((1, 300), lambda m, x: x.T),
    "transpose-large": ((96, 176), lambda m, x: x.T),
    "permute-3": ((5, 6, 7), lambda m, x: x.transpose(1, 2, 0)),
    "permute-outer": ((4, 8, 32), lambda m, x: x.transpose(1, 0, 2)),
    "permute-4": ((2, 3, 4, 5), lambda m, x: x.transpose(3, 1, 0, 2)),
    "permute-units": ((1, 9, 1, 4), lambda m, x: x.transpose(2, 3, 1, 0)),
    "flatten": ((7, 33), lambda m, x: x.reshape(-1)),
    "split": ((1024,), lambda m, x: x.reshape(4, 8, 32)),
    "regroup": ((6, 35), lambda m, x: x.reshape(15, 14)),
    "regroup-4": ((12, 10), lambda m, x: x.reshape(5, 2, 4, 3)),
    "through-scalar": ((1, 1), lambda m, x: m.broadcast_to(x.reshape(()), (3, 50))),
    "broadcast-rows": ((45,), lambda m, x: m.broadcast_to(x, (19, 45))),
    "broadcast-columns": ((64, 1), lambda m, x: m.broadcast_to(x, (64, 96))),
    "broadcast-middle": ((3, 1, 8), lambda m, x: m.broadcast_to(x, (2, 3, 5, 8))),
    "slice-aligned": ((32, 64), lambda m, x: x[16:, 32:]),
    "slice-odd": ((17, 50), lambda m, x: x[3:14, 1:48]),
    "slice-steps": ((17, 50), lambda m, x: x[1::3, ::2]),
    "slice-one": ((9, 200), lambda m, x: x[8:, 131:132]),
    "slice-3": ((4, 5, 6), lambda m, x: x[::-2, 1:4, 5:0:-3]),
    "reverse": ((777,), lambda m, x: x[::-1]),
    "concat-rows": ((5, 32), lambda m, x: m.concatenate([x, x[1:3], x], 0)),
    "concat-columns": ((16, 16), lambda m, x: m.concatenate([x, x.T], 1)),
    "concat-unequal": ((6, 21), lambda m, x: m.concatenate([x[:, :1], x, x[:, 2:9]], 1)),
    "concat-middle": ((2, 3, 5), lambda m, x: m.concatenate([x, x[::-1, :2]], 1)),
    "concat-one": ((3, 5), lambda m, x: m.concatenate([x], 0)),
    "roll": ((300,), lambda m, x: m.concatenate([x[-7:], x[:-7]], 0)),
    "interleave": ((2, 64), lambda m, x: x.T.reshape(-1)),
    "shuffle": ((12, 20), lambda m, x: x.T.reshape(12, 20).T.reshape(8, 30)),
    "blocks": ((32, 48), lambda m, x: x.reshape(4, 8, 3, 16).transpose(0, 2, 1, 3).reshape(12, -1)),
    "repeat": ((9, 1), lambda m, x: m.broadcast_to(x, (9, 7)).reshape(-1)[2:60:3]),
    "both-ways": ((24, 24), lambda m, x: x + x.T),
    "outer": ((40,), lambda m, x: x.reshape(40, 1) * x[3:30]),
    "rotate-halves": ((8, 64), lambda m, x: m.concatenate([0 - x[:, 32:], x[:, :32]], 1) + x),
    "between-sums": ((10, 18), lambda m, x: ((x + 1).T[::2] * 2).reshape(6, 15) - x[:6, :15]),
}


def check_rearrangement(target, x, function):
    expected = function(np, x.values)
    out = output(x.element, expected.shape)
    target.run(lambda k, view, out: out.store(function(k, view.load(x.shape))), x, out)
    check_equal(out, expected)


@pytest.mark.parametrize("case", CASES)
def test_rearrangement(target, case):
    shape, function = CASES[case]
    check_rearrangement(target, random("f32", shape, limit=2000), function)


@pytest.mark.parametrize("element", ELEMENTS)
def test_each_type(target, element):
    def function(m, x):
        joined = m.concatenate([x.T[::-1, 1:], m.broadcast_to(x[2:3, :11], (3, 11))], 0)
        return joined.reshape(11, 23)

    check_rearrangement(target, random(element, (12, 20)), function)


def random_step(shape):
    """A random operation that fits `shape`."""
    rank, size = len(shape), int(np.prod(shape))
    axis, kind = int(rng.integers(rank)), rng.integers(6)
    if kind == 0:
        order = rng.permutation(rank).tolist()
        return lambda m, x: x.transpose(*order)
    if kind == 1:
        extents = []
        for _ in range(rng.integers(4)):
            extents.append(int(rng.choice([n for n in range(1, size + 1) if size % n == 0])))
            size //= extents[-1]
        return lambda m, x: x.reshape(*extents, size)
    if kind == 2:
        key = [slice(None)] * rank
        step = int(rng.choice([1, 2, -1, -3]))
        skip = int(rng.integers(shape[axis] // 3 + 1))
        key[axis] = slice(skip if step > 0 else -1 - skip, None, step)
        return lambda m, x: x[tuple(key)]
    if kind == 3 and size < 1000:
        return lambda m, x: m.concatenate([x, x[::-1] + 1], axis)
    if kind == 4 and size < 1000 and rank < 4:
        before, after = shape[:axis], shape[axis:]
        return lambda m, x: m.broadcast_to(x.reshape(*before, 1, *after), (*before, 3, *after))
    return lambda m, x: x * 3 + x[::-1]


@pytest.mark.parametrize("seed", range(16))
def test_random_chain(target, seed):
    rng.bit_generator.advance(seed << 32)
    shape = tuple(rng.choice([1, 2, 3, 4, 6, 7, 8, 16], 1 + seed % 3).tolist())
    x = random(("i32", "i8", "i64", "i16")[seed % 4], (*shape, 6))
    steps, values = [], x.values
    for _ in range(6):
        steps.append(random_step(values.shape))
        values = steps[-1](np, values)

    def chain(m, x):
        for step in steps:
            x = step(m, x)
        return x

    check_rearrangement(target, x, chain)


@pytest.mark.parametrize("steps", [(1, 1), (2, -3)], ids=str)
def test_run_time_offsets_are_clamped(target, steps):
    x, shape = random("f32", (12, 40)), (3, 8)
    offsets = [(0, 0), (2, 23), (7, 32), (-1, 5), (11, 39), (2**32 + 1, -(2**32) + 25)]
    out = output("f32", (len(offsets), *shape))

    def kernel(k, x, offsets, out):
        at = [offsets.load((1, 1), [k.block_id(0), axis]).reshape(()) for axis in (0, 1)]
        out.store(
            x.load((12, 40)).slice(at, shape, steps).reshape(1, *shape), [k.block_id(0), 0, 0]
        )

    def indices(axis, offset):
        span = np.arange(shape[axis]) * steps[axis]
        return span + np.clip(offset, -span.min(), x.shape[axis] - 1 - span.max())

    target.run(kernel, x, place("index", offsets), out, grid=(len(offsets),))
    check_equal(out, [x.values[np.ix_(indices(0, i), indices(1, j))] for i, j in offsets])


@pytest.mark.parametrize("element", INTEGERS)
def test_iota(target, element):
    out = output(element, (127, 3))

    def kernel(k, out):
        out.store(k.iota(127, element).reshape(127, 1) - k.iota(3, element) + k.iota(1, element))

    target.run(kernel, out)
    check_equal(out, np.arange(127).reshape(127, 1) - np.arange(3))
