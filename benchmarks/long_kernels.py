"""Kernels whose length is a parameter, each made of one kind of work. They update `x`."""

import tilec as ct

SHAPE = (64, 64)


def arithmetic(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    first, second = ct.load(x, (0, 0), SHAPE), ct.load(y, (0, 0), SHAPE)
    for i in ct.static_iter(range(length)):
        first, second = second, ct.where(first > second, first - i, ct.maximum(first + second, -9))
    ct.store(x, (0, 0), first + second)


def accesses(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    for i in ct.static_iter(range(length)):
        tile = ct.load(y, offset=(0, i), shape=SHAPE, padding_value=0)
        ct.store(x, offset=(i, 0), tile=tile + i)


def reductions(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    tile = ct.load(y, (0, 0), SHAPE)
    for i in ct.static_iter(range(length)):
        tile = i - tile + ct.min(tile, i % 2, keepdims=True)
    ct.store(x, (0, 0), tile)


def products(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    total = ct.zeros(SHAPE, ct.float32)
    for i in ct.static_iter(range(length)):
        tile = ct.load(y, offset=(0, 8 * i), shape=SHAPE, padding_value=0).astype(ct.float16)
        total = ct.mma(tile, tile, total)
    ct.store(x, (0, 0), total)


def loops(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    total = ct.zeros(SHAPE, ct.float32)
    for i in ct.static_iter(range(length)):
        for j in range(y.shape[0] // 32):
            if (i + j) % 3:
                total += ct.load(y, offset=(j, i), shape=SHAPE, padding_value=0)
    ct.store(x, (0, 0), total)


def scalars(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    state = ct.int32(ct.load(y, (0, 0), ()))
    for i in ct.static_iter(range(length)):
        state = (state * state + i) ^ (state >> 3)
        if state % 5 == 0:
            ct.store(x, (i % 64, state & 63), ct.float32(state & 255))


def wide_tile(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    tile = ct.load(y, (0, 0), (4, length), padding_value=0)
    weights = ct.exp2(tile - ct.max(tile, 1, keepdims=True))
    ct.store(x, (0, 0), ct.floor(weights / ct.max(weights, 1, keepdims=True) + 0.75))
