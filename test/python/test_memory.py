"""Loads, stores, gathers and scatters, and their order."""

import numpy as np
import pytest

from harness import (
    ELEMENTS,
    LAYOUTS,
    Pointer,
    Scalar,
    cdiv,
    check_equal,
    output,
    place,
    random,
    rng,
)


def window(values, at, shape, padding=0):
    """What a load gives."""
    result = np.full(shape, padding, values.dtype)
    for position in np.ndindex(*shape):
        index = tuple(p + a for p, a in zip(position, at, strict=True))
        if all(0 <= i < n for i, n in zip(index, values.shape, strict=True)):
            result[position] = values[index]
    return result


def copy_by_tiles(target, x, out, tile):
    def kernel(k, x, out):
        at, rest = [], k.block_id(0)
        for count, extent in zip(counts, tile, strict=True):
            at.append(rest % count * extent)
            rest = rest // count
        out.store(x.load(tile, at), at)

    counts = [cdiv(n, extent) for n, extent in zip(x.shape, tile, strict=True)]
    target.run(kernel, x, out, grid=(int(np.prod(counts)),))
    check_equal(out, x.values)


@pytest.mark.parametrize("layout", ["padded", "odd"])
@pytest.mark.parametrize("element", ELEMENTS)
def test_copy_each_type(target, element, layout):
    shape = (19, 77)
    copy_by_tiles(target, random(element, shape, layout), output(element, shape, layout), (8, 32))


@pytest.mark.parametrize(
    ("shape", "tile"),
    [
        ((5,), (1,)),
        ((1000,), (129,)),
        ((20000,), (16384,)),
        ((9, 9), (1, 1)),
        ((300, 3), (257, 1)),
        ((4, 600), (1, 511)),
        ((40, 96), (24, 48)),
        ((130, 136), (128, 128)),
        ((7, 11, 13), (3, 5, 7)),
        ((4, 32, 64), (2, 16, 64)),
        ((3, 5, 4, 18), (2, 1, 3, 16)),
    ],
    ids=str,
)
def test_copy_each_shape(target, shape, tile):
    copy_by_tiles(target, random("f16", shape), output("f16", shape), tile)


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_copy_between_layouts(target, mode, layout):
    x, middle = random("i32", (3, 21, 40)), output("i32", (3, 21, 40), layout)
    copy_by_tiles(target, x, middle, (2, 8, 16))
    copy_by_tiles(target, middle, output("i32", x.shape), (2, 8, 16))


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
def test_copy_keeps_every_bit(target, element):
    x, out = random(element, (64,)), output(element, (64,))
    x.bits[::2] = place(element, np.full(32, np.inf)).bits + np.arange(32, dtype=x.bits.dtype)
    copy_by_tiles(target, x, out, (64,))
    np.testing.assert_array_equal(out.bits, x.bits)


def test_any_byte_but_zero_is_true(target):
    x, out, counts = random("i1", (64,)), output("i1", (64,)), output("i32", (64,))
    x.bits[...] = np.tile([0, 1, 2, 128, 255, 0, 254, 16], 8)

    def kernel(k, x, out, counts):
        out.store(x.load((64,)))
        counts.store(x.base().offset(k.iota(64)).gather().astype("i32"))

    target.run(kernel, x, out, counts)
    check_equal(out, x.bits != 0)
    check_equal(counts, x.bits != 0)


OFFSETS = [(0, 0), (-3, -5), (7, 17), (-1, 8), (4, -16), (-8, 0), (0, 24), (100, 0), (3, 1),
           (2**31, 0), (0, 2**32), (-(2**32), 1), (0, -(2**31) - 3), (2**62, -(2**62))]  # fmt: skip


@pytest.mark.parametrize("padding", [None, 5])
@pytest.mark.parametrize(
    ("element", "layout"), [("i8", "odd"), ("bf16", "exact"), ("f32", "padded")]
)
def test_loads_at_any_offset(target, element, layout, padding):
    x, tile = random(element, (10, 24), layout), (8, 16)
    out = output(element, (len(OFFSETS), *tile))

    def kernel(k, x, offsets, out):
        at = [offsets.load((1, 1), [k.block_id(0), axis]).reshape(()) for axis in (0, 1)]
        out.store(x.load(tile, at, padding).reshape(1, *tile), [k.block_id(0), 0, 0])

    target.run(kernel, x, place("index", OFFSETS), out, grid=(len(OFFSETS),))
    check_equal(out, [window(x.values, at, tile, padding or 0) for at in OFFSETS])


def test_loads_at_constant_offsets(target):
    x, tile = random("f32", (10, 24)), (8, 16)
    out = output("f32", (len(OFFSETS), *tile))

    def kernel(k, x, padding, out):
        for i, at in enumerate(OFFSETS):
            out.store(x.load(tile, at, padding).reshape(1, *tile), [i, 0, 0])

    target.run(kernel, x, Scalar("f32", "-inf"), out)
    check_equal(out, [window(x.values, at, tile, -np.inf) for at in OFFSETS])


@pytest.mark.parametrize(
    ("element", "layout"), [("i8", "odd"), ("f16", "dense"), ("f64", "padded")]
)
def test_stores_at_any_offset(target, element, layout):
    shape, tile = (10, 24), random(element, (1, 8, 16))
    out = place(element, np.full((len(OFFSETS), *shape), 9), layout, writable=True)

    def kernel(k, tile, offsets, out):
        at = [offsets.load((1, 1), [k.block_id(0), axis]).reshape(()) for axis in (0, 1)]
        out.store(tile.load((1, 8, 16)), [k.block_id(0), *at])

    target.run(kernel, tile, place("index", OFFSETS), out, grid=(len(OFFSETS),))
    check_equal(out, [window(tile.values[0], (-i, -j), shape, 9) for i, j in OFFSETS])


def test_stencil(target, mode):
    x, out = random("f32", (37, 70), limit=100), output("f32", (37, 70))
    neighbours = [(-1, 0), (1, 0), (0, -1), (0, 1)]

    def kernel(k, x, out):
        i, j = k.block_id(0) * 16, k.block_id(1) * 32
        out.store(sum(x.load((16, 32), [i + di, j + dj]) for di, dj in neighbours), [i, j])

    target.run(kernel, x, out, grid=(3, 3))
    check_equal(out, sum(window(x.values, at, x.shape) for at in neighbours))


def test_empty_views_give_padding(target, mode):
    out = output("f32", (2, 4, 8))

    def kernel(k, empty, pointer, extent, out):
        empty.store(k.constant(1, "f32", (4, 8)))
        out.store(empty.load((4, 8), padding=3).reshape(1, 4, 8))
        negative = pointer.view([4, extent], [8, 1])
        out.store(negative.load((4, 8), padding=4).reshape(1, 4, 8), [1, 0, 0])

    target.run(kernel, random("f32", (4, 0)), Pointer(random("f32", (32,))), -2, out)
    check_equal(out[0], 3)
    check_equal(out[1], 4)


@pytest.mark.parametrize("element", ["i1", "i16", "f64"])
def test_rank_zero(target, element):
    x, out, copy = random(element, (), "odd"), output(element, ()), output(element, ())

    def kernel(k, x, out, copy):
        out.store(x.load(()))
        copy.scatter(x.base().gather())

    target.run(kernel, x, out, Pointer(copy))
    check_equal(out, x.values)
    check_equal(copy, x.values)


@pytest.mark.parametrize("layout", ["exact", "transposed", "reversed"])
def test_extents_and_strides(target, mode, layout):
    x, out = random("i16", (3, 5, 16), layout), output("index", (6,))

    def kernel(k, x, out):
        parts = [x.extent(axis) for axis in range(3)] + [x.stride(axis) for axis in range(3)]
        out.store(k.concatenate([part.reshape(1) for part in parts], 0))

    target.run(kernel, x, out)
    check_equal(out, [*x.shape, *(stride // 2 for stride in x.bits.strides)])


@pytest.mark.parametrize("constant", [False, True], ids=["run-time", "constant"])
@pytest.mark.parametrize(
    ("start", "strides"),
    [
        (0, (16, 1)),
        (3, (17, 1)),
        (0, (1, 8)),
        (5, (0, 1)),
        (5, (3, 0)),
        (199, (-16, -1)),
        (0, (1, 1)),
    ],
    ids=str,
)
def test_made_views(target, start, strides, constant):
    x, out = random("f32", (200,)), output("f32", (8, 16))

    def kernel(k, x, out, *given):
        base, rows, columns, *steps = (start, 7, 12, *strides) if constant else given
        out.store(x.offset(base).view([rows, columns], steps, fixed=constant).load((8, 16)))

    target.run(kernel, Pointer(x), out, start, 7, 12, *strides)
    i, j = np.ogrid[:7, :12]
    check_equal(out, window(x.values[start + i * strides[0] + j * strides[1]], (0, 0), (8, 16)))


def test_offsets_past_32_bits(target):
    """The pointer leaves its array by 2^33 elements, and a product of i32s would wrap."""
    x, out = random("i8", (64,)), output("i8", (2, 64))

    def kernel(k, x, stride, half, out):
        far = x.offset(stride * -8)
        out.store(far.view([9, 64], [stride, 1]).load((1, 64), [8, 0]))
        pointers = far.offset(k.iota(64))
        for _ in range(8):
            pointers = pointers.offset(half)
        out.store(pointers.gather().reshape(1, 64), [1, 0])

    target.run(kernel, Pointer(x), 2**30, Scalar("i32", 2**30), out)
    check_equal(out, [x.values] * 2)


def test_assumptions(target):
    x, out = random("f32", (100,)), output("f32", (32,))

    def kernel(k, x, start, length, out):
        start = start.assume("multiple_of 4 min 0 max 64")
        view = x.assume("multiple_of 16").view([length.assume("min 1").astype("index")], [1])
        out.store(view.load((32,), [start]))

    target.run(kernel, Pointer(x), 52, Scalar("i32", 70), out)
    check_equal(out, window(x.values[:70], (52,), (32,)))


@pytest.mark.parametrize("element", ELEMENTS)
def test_gather_and_scatter(target, element):
    """Masked pointers lie far outside the arrays."""
    shape = (6, 23)
    x, mask, fallback = random(element, (138,)), random("i1", shape), random(element, shape)
    order = rng.permutation(138).reshape(shape)
    gathered, scattered = output(element, (2, *shape)), output(element, (138,))

    def kernel(k, x, order, mask, fallback, gathered, scattered):
        order, mask, fallback = order.load(shape), mask.load(shape), fallback.load(shape)
        gathered.store(x.offset(order).gather(mask).reshape(1, *shape))
        gathered.store(x.offset(order).gather(mask, fallback).reshape(1, *shape), [1, 0, 0])
        scattered.offset(order).scatter(fallback, mask)

    indices = place("i64", np.where(mask.values, order, 2**40))
    target.run(kernel, Pointer(x), indices, mask, fallback, gathered, Pointer(scattered))
    check_equal(gathered[0], np.where(mask.values, x.values[order], 0))
    check_equal(gathered[1], np.where(mask.values, x.values[order], fallback.values))
    inverse = np.argsort(order.ravel())
    written = mask.values.ravel()[inverse]
    check_equal(scattered, fallback.values.ravel()[inverse], where=written)
    assert scattered.unwritten[~written].all()


@pytest.mark.parametrize("index", ["i8", "i16", "i32", "index"])
def test_distances_are_signed(target, index):
    x, distances, out = random("f64", (255,)), random(index, (50,), limit=127), output("f64", (50,))

    def kernel(k, middle, distances, out):
        out.store(middle.offset(distances.load((50,))).gather())

    target.run(kernel, Pointer(x[127:]), distances, out)
    check_equal(out, x.values[distances.values.astype(int) + 127])


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("count", [1024, 1021])
def test_contiguous_pointers_under_a_mask(target, count, start):
    x, out = random("f16", (start + count,))[start:], output("f16", (count,))

    def kernel(k, x, out, count):
        at = k.iota(256) + (k.block_id(0) * 256).astype("i32")
        out.offset(at).scatter(x.offset(at).gather(at < count) * 2, at < count)

    target.run(kernel, Pointer(x), Pointer(out), Scalar("i32", count), grid=(4,))
    check_equal(out, x.f64 * 2)


def test_rearranged_pointers_into_two_arrays(target):
    x, y, pick = random("i32", (24,)), random("i32", (24,)), random("i1", (6, 4))
    out = output("i32", (11, 4))

    def kernel(k, x, y, pick, out):
        xs, ys = (p.offset(k.iota(24)).reshape(4, 6).T for p in (x, y))
        out.store(k.concatenate([k.where(pick.load((6, 4)), xs, ys), ys[:0:-1]], 0).gather())

    target.run(kernel, Pointer(x), Pointer(y), pick, out)
    xs, ys = x.values.reshape(4, 6).T, y.values.reshape(4, 6).T
    check_equal(out, np.concatenate([np.where(pick.values, xs, ys), ys[:0:-1]]))


def test_scatter_to_repeated_pointers_keeps_one(target):
    out = output("i64", (7,))

    def kernel(k, out):
        lanes = k.iota(700, "i64")
        out.offset(lanes % 7).scatter(lanes * (2**32 + 1))

    target.run(kernel, Pointer(out))
    lanes, rest = np.divmod(out.values, 2**32 + 1)
    assert not rest.any()
    np.testing.assert_array_equal(lanes % 7, np.arange(7))


# Inside a block, memory effects appear in program order.

SHAPE = (16, 128)


def write(k, view, tile, how):
    if how == "store":
        view.store(tile)
    else:
        view.base().offset(2047 - k.iota(2048)).scatter(tile.reshape(-1)[::-1])


def read(k, view, how):
    if how == "load":
        return view.load(SHAPE)
    if how == "transposed":
        return view.base().view([128, 16], [1, 128]).load((128, 16)).T
    if how == "halves":
        return k.concatenate([view.load((16, 67)), view.load((16, 61), [0, 67])], 1)
    return view.base().offset(2047 - k.iota(2048)).gather()[::-1].reshape(SHAPE)


ACCESSES = pytest.mark.parametrize(
    ("writer", "reader"),
    [("store", r) for r in ("load", "transposed", "halves", "gather")] + [("scatter", "load")],
)


@ACCESSES
def test_read_after_write(target, writer, reader):
    x, scratch, out = random("f32", SHAPE), output("f32", SHAPE), output("f16", SHAPE)

    def kernel(k, x, scratch, out):
        write(k, scratch, x.load(SHAPE), writer)
        out.store(read(k, scratch, reader).astype("f16"))

    target.run(kernel, x, scratch, out)
    check_equal(out, x.values)


@ACCESSES
def test_write_after_read(target, writer, reader):
    x, out = random("i32", SHAPE, "dense", writable=True), output("i32", SHAPE)
    before = x.values

    def kernel(k, x, out):
        old = read(k, x, reader)
        write(k, x, k.iota(2048).reshape(SHAPE), writer)
        out.store(old)

    target.run(kernel, x, out)
    check_equal(out, before)
    check_equal(x, np.arange(2048).reshape(SHAPE))


def test_write_after_write(target):
    out = output("i32", SHAPE)

    def kernel(k, out):
        out.store(k.constant(1, "i32", SHAPE))
        out.store(k.constant(2, "i32", (9, 33)), [3, 50])
        out.base().offset(4 * 128 + 60).scatter(k.constant(3, "i32"))

    target.run(kernel, out)
    expected = np.ones(SHAPE)
    expected[3:12, 50:83], expected[4, 60] = 2, 3
    check_equal(out, expected)


def test_transpose_in_place(target):
    x = random("f32", (48, 48), "dense", writable=True)
    expected = x.values.T
    target.run(lambda k, x: x.store(x.load((48, 48)).T), x)
    check_equal(x, expected)


def test_scalar_counter_in_memory(target):
    """Every thread may hold the scalar, but it is added to once."""
    count, out = place("i32", 10, "dense", writable=True), output("i32", (5, 200))

    def kernel(k, count, out):
        @k.loop(0, 5, 1)
        def _(i):
            count.store(count.load(()) + 1)
            out.store(count.load(()).broadcast_to((1, 200)), [i, 0])

    target.run(kernel, count, out)
    check_equal(count, 15)
    check_equal(out, np.repeat(np.arange(11, 16), 200).reshape(5, 200))


def test_prefix_sum_through_memory(target):
    x = random("i32", (500,), "dense", limit=1000, writable=True)
    expected = np.cumsum(x.values)

    def kernel(k, x):
        @k.loop_while(lambda shift: shift < 500, k.index(1))
        def _(shift):
            x.store(x.load((512,)) + x.load((512,), [0 - shift]))
            return shift * 2

    target.run(kernel, x)
    check_equal(x, expected)


def test_same_array_twice(target, mode):
    x, out = place("i32", np.ones(256), "dense", writable=True), output("i32", (256,))

    def kernel(k, source, destination, out):
        destination.store(source.load((256,)) + 10)
        out.store(source.load((256,)))

    target.run(kernel, x, x, out)
    check_equal(out, 11)


@pytest.mark.parametrize("shift", [1, -1, 16, -300])
def test_overlapping_copy(target, mode, shift):
    whole = random("f32", (2000,), writable=True)
    source, destination = whole[400:1424], whole[400 + shift : 1424 + shift]
    expected = source.values
    target.run(lambda k, x, out: out.store(x.load((1024,))), source, destination)
    check_equal(destination, expected)


def test_load_is_not_hoisted_over_an_aliasing_store(target, mode):
    x = place("i32", np.arange(64), "dense", writable=True)

    def kernel(k, source, destination, trips):
        @k.loop(0, trips, 1)
        def _(i):
            destination.store(source.load((64,)) + 1)

    target.run(kernel, x, x[::-1], 3)
    check_equal(x, np.arange(64)[::-1] + 3)
