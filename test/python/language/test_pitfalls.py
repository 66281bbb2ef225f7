"""Kinds of fault that tile compilers have shipped, each on every target."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import tilec as ct

from .dtypes import ARITHMETIC, FLOATS, INTEGERS, SIGNED, each, sample

each_warps = pytest.mark.parametrize("warps", [1, 4, 8])


def test_offsets_beyond_32_bits(run):
    @ct.kernel
    def fill(x, first):
        block = first + ct.bid(0)
        ct.store(x, block, ct.full(1024, block % 251, ct.uint8))

    @ct.kernel
    def read(rows, out, row):
        at = ct.arange(1024, dtype=ct.int32)
        ct.store(out, (0, 0), ct.load(rows, (row, 0), (1, 1024)))
        ct.store(out, (1, 0), ct.gather(rows, (row, at))[None])
        ct.store(out, (2, 0), ct.load(rows.slice(0, row, 3), (0, 0), (1, 1024)))
        ct.store(out, (3, 0), rows.get_raw_memory().load_offset(row * rows.strides[0] + at)[None])

    if run.name.startswith("sim"):
        pytest.skip("the simulator copies arrays; it tests carries by where it places them")
    # Only the pages that are touched take memory.
    x, out = np.zeros(2**31 + 4096, "u1"), np.zeros((4, 1024), "u1")
    run(fill, x, 2**21 - 2, grid=(6,))
    assert (x[2**31], x[-1], x[:4096].any()) == (47, 50, False)
    run(read, np.lib.stride_tricks.as_strided(x, (3, 1024), (2**30, 1)), out, 2)
    assert (out == 47).all()


@each_warps
@pytest.mark.parametrize("width", [3, 33, 96, 100, 257])
def test_reduction_of_any_width(run, width, warps):
    def compute(x):
        column = ct.broadcast_to(x[:, None], (width, 3))
        return ct.sum(x), ct.max(x), ct.min(x), ct.sum(column, 0), ct.cumsum(x)

    x, total = np.arange(1, width + 1, dtype="f4"), width * (width + 1) // 2
    expected = [np.float32(n) for n in (total, width, 1, [total] * 3, x.cumsum())]
    run.check(compute, [x], expected, warps=warps)


@each_warps
@pytest.mark.parametrize("reload", ["same", "transposed", "gathered", "product"])
def test_load_after_store_in_a_block(run, reload, warps):
    @ct.kernel(num_worker_warps=warps)
    def kernel(scratch, out):
        i, j = ct.arange(16, dtype=ct.int32)[:, None], ct.arange(128, dtype=ct.int32)
        for trip in range(out.shape[0]):
            ct.store(scratch, (0, 0), ct.float32((128 * i + j + trip) % 2048))
            if reload == "transposed":
                tile = ct.load(scratch, (0, 0), (128, 16), order="F").T
            elif reload == "gathered":
                tile = ct.gather(scratch, (15 - i, 127 - j))[::-1, ::-1]
            else:
                tile = ct.load(scratch, (0, 0), (16, 128))
            if reload == "product":
                tile = ct.float16(i == i.T) @ ct.float16(tile)
            ct.store(out, (trip, 0, 0), ct.float16(tile)[None])

    # The simulator finds a race in one trip; a device may need many.
    trips = 1000 if run.name == "cuda" else 3
    out = np.zeros((trips, 16, 128), "f2")
    run(kernel, np.full((16, 128), -1, "f4"), out)
    expected = (np.arange(2048) + np.arange(trips)[:, None]) % 2048
    np.testing.assert_array_equal(out.reshape(trips, -1), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_loop_with_fewer_trips_than_stages(run, dtype):
    @ct.kernel
    def kernel(x, ones, out, start):
        plain, product = ct.zeros((1, 64), ct.float32), ct.zeros((64, 64), ct.float32)
        for k in range(start + ct.bid(0) % 2, 8):
            plain += ct.load(x, (16 * k, 0), (1, 64), check_bounds=False)
            rows = ct.load(x, (k, 0), (16, 64), check_bounds=False)
            product = ct.mma(ct.load(ones, (0, k), (64, 16), check_bounds=False), rows, product)
        ct.store(out, (ct.bid(0), 0), ct.cat((plain, product / 16), 0))

    x = np.repeat(np.arange(1, 9, dtype=dtype), 16 * 64).reshape(128, 64)
    for start in (9, 8, 7, 6, 5, 0):
        out = np.full((5 * 65, 64), np.nan, "f4")
        run(kernel, x, np.ones((64, 128), dtype), out, start, grid=(5,))
        for block, part in enumerate(out.reshape(5, -1)):
            assert (part == sum(range(start + block % 2 + 1, 9))).all()


def surrounded(values):
    """The same values, with NaN or else the least integer all around them."""
    filler = -128 if values.dtype == np.int8 else np.nan
    rows, columns = values.shape
    whole = np.full((rows + 2, columns // 16 * 16 + 48), filler, values.dtype)
    whole[1:-1, 16 : 16 + columns] = values
    return whole[1:-1, 16 : 16 + columns]


@ct.kernel
def matmul(a, b, c, tile: ct.Constant):
    m, n, k = tile
    total = ct.zeros((m, n), c.dtype)
    for step in range(ct.num_tiles(a, 1, (m, k))):
        left = ct.load(a, (0, step), (m, k), padding_value=0)
        total = ct.mma(left, ct.load(b, (step, 0), (k, n), padding_value=0), total)
    ct.store(c, (0, 0), total)


@pytest.mark.parametrize("dtype", ["f2", ml_dtypes.bfloat16, "f4", "i1"], ids=str)
@pytest.mark.parametrize(
    ("sizes", "tile"), [((33, 31, 77), (64, 32, 32)), ((32, 32, 56), (32, 32, 56))], ids=str
)
def test_tail_of_a_product(run, dtype, sizes, tile):
    m, n, k = sizes
    c = np.zeros((m, n), "i4" if dtype == "i1" else "f4")
    run(matmul, surrounded(np.ones((m, k), dtype)), surrounded(np.ones((k, n), dtype)), c, tile)
    assert (c == k).all()


@each(SIGNED)
def test_division_with_mixed_signs(run, dtype):
    pairs = [(-7, 2), (7, -2), (-7, -2), (7, 2), (-8, 3), (-8, 4), (0, -3), (-128, 127)]

    def divide(x, y):
        return x // y, x % y, ct.cdiv(x, y)

    def compute(x, y):
        results = divide(x, y)
        for form in (
            [divide(x[i], y[i]) for i in range(len(pairs))],
            [divide(x[i], b) for i, (_, b) in enumerate(pairs)],
            [divide(x.dtype(a), x.dtype(b)) for a, b in pairs],
            [divide(a, b) for a, b in pairs],
        ):
            results += tuple(ct.astile(row, dtype=dtype) for row in zip(*form, strict=True))
        return results

    expected = np.array([(a // b, a % b, math.ceil(a / b)) for a, b in pairs], dtype).T
    run.check(compute, np.array(pairs, dtype).T.copy(), [*expected] * 5)


def nearest(number, bits):
    """Rounds an integer to so many significant bits, ties to even."""
    unit = 2 ** max(abs(number).bit_length() - bits, 0)
    whole, rest = divmod(number, unit)
    return unit * (whole + (2 * rest > unit or (2 * rest == unit and whole % 2)))


@each([dtype for dtype in INTEGERS if dtype.itemsize > 1])
def test_integers_round_to_nearest(run, dtype):
    bits, info = {FLOATS[1]: 8, FLOATS[2]: 24, FLOATS[3]: 53}, np.iinfo(dtype)
    # Ties, and their neighbours, which rounding twice would take for ties.
    top = 2 ** (info.bits - 2)
    ties = [top + odd * (top >> n) for n in bits.values() for odd in (1, 3)]
    numbers = [257, 263, 515, *(tie + step for tie in ties for step in (-1, 0, 1))]
    numbers += [-n for n in numbers if info.min]

    def compute(x):
        return *(x.astype(kind) for kind in bits), ct.bfloat16(ct.float32(x[:3]))

    expected = [np.array([float(nearest(n, bits[kind])) for n in numbers], kind) for kind in bits]
    run.check(compute, [np.array(numbers, dtype)], [*expected, expected[0][:3]])


@each_warps
@each(FLOATS)
def test_arg_reductions_with_nan(run, dtype, warps):
    def compute(x, wide):
        return tuple(
            find(sign * rows, 1, propagate_nan=propagates)
            for rows in (x, wide)
            for propagates in (False, True)
            for find, sign in ((ct.argmax, 1), (ct.argmin, -1))
        )

    x = np.array([[1, np.nan, 5, 5], [5, 5, np.nan, 1], [3, 7, 7, 2], [np.nan] * 4], dtype)
    expected = np.int32([[2, 0, 1, 0]] * 2 + [[1, 2, 1, 0]] * 2)
    run.check(compute, [x, np.repeat(x, 37, 1)], [*expected, *(37 * expected)], warps=warps)


@pytest.mark.parametrize(("dtype", "step"), [("f4", 2**-12), ("f4", 2**-23), ("f8", 2**-52)])
@pytest.mark.parametrize("side", [32, 64])
def test_product_keeps_its_precision(run, dtype, step, side):
    x, c = np.full((side, side), 1 + step, dtype), np.zeros((side, side), dtype)
    run(matmul, x, np.eye(side, dtype=dtype), c, (side, side, 32))
    assert (c == 1 + step).all()


def test_empty_arrays_and_grids(run):
    def empty(*shape):
        return np.lib.stride_tricks.as_strided(np.ones(8, "f2"), shape, (2, 2))

    c = np.full((64, 64), 7, "f4")
    for grid in [(0,), (1, 0), (4, 4, 0)]:
        run(matmul, empty(64, 0), empty(0, 64), c, (64, 64, 32), grid=grid)
    run(matmul, empty(0, 8), np.ones((8, 64), "f2"), c[:0], (64, 64, 32))
    assert (c == 7).all()
    run(matmul, empty(64, 0), empty(0, 64), c, (64, 64, 32))
    assert (c == 0).all()


@pytest.mark.parametrize("window", [np.s_[:256], np.s_[100:356], np.s_[255::-1], np.s_[256:]])
def test_arguments_that_overlap(run, window):
    @ct.kernel
    def kernel(source, destination, third):
        ct.store(destination, 0, ct.load(source, 0, 256) + 10)
        ct.store(third, 0, ct.load(source, 0, 256))

    # Code for separate arrays must not be used again.
    for destination in (np.s_[256:], window):
        x, expected, third = np.ones(512, "i4"), np.ones(512, "i4"), np.zeros(256, "i4")
        run(kernel, x[:256], x[destination], third)
        expected[destination] = 11
        np.testing.assert_array_equal(third, expected[:256])


@each(ARITHMETIC)
def test_truth_is_not_the_low_byte(run, dtype):
    @ct.kernel
    def kernel(x, flags, count):
        total = ct.sum(ct.ones((16, 32), ct.bool_) & (x.shape[0] > 0))
        ct.store(count, (), total)
        ct.store(flags, 0, ct.bool_(ct.load(x, 0, 4)))
        ct.store(flags, 4, ct.bool_(total))

    x = np.array([0, 2, 768 if dtype.itemsize > 1 else 64, -1]).astype(dtype)
    flags, count = np.zeros(5, bool), np.zeros((), "i4")
    run(kernel, x, flags, count)
    assert (flags.view("u1").tolist(), count) == ([0, 1, 1, 1, 1], 512)


def test_number_is_not_stored_as_a_truth_unasked(interpret):
    @ct.kernel
    def kernel(flag, n):
        ct.store(flag, (), n)

    with pytest.raises(ct.TileTypeError, match="convert it with astype"):
        interpret(kernel, np.zeros((), bool), 512)


@pytest.mark.parametrize("warps", [4, 8])
@each(FLOATS[:2])
def test_product_that_feeds_another(run, dtype, warps):
    def compute(a, b, c):
        first = a @ b
        return first.T @ c, first @ c, c.T @ first, c.T @ first.T

    a = np.vstack([np.eye(32)] * 2)
    b = np.fromfunction(lambda k, j: (k + 2 * j) % 7, (32, 64))
    c = np.eye(64, 32)
    expected = [x.astype(dtype) for x in compute(a, b, c)]
    run.check(compute, [x.astype(dtype) for x in (a, b, c)], expected, warps=warps)


@pytest.mark.parametrize("level", [0, 3])
def test_gather_product_scatter(run, level):
    @ct.kernel(opt_level=level)
    def kernel(a, b, order, out):
        rows, total, k = ct.load(order, 0, 64)[:, None], ct.zeros((64, 64), ct.float32), 0
        while k < a.shape[1]:
            left = ct.gather(a, (rows, k + ct.arange(32, dtype=ct.int32)))
            total = ct.mma(left, ct.load(b, offset=(k, 0), shape=(32, 64)), total)
            k += 32
        ct.scatter(out, (rows, ct.arange(64, dtype=ct.int32)), total)

    a, out = np.repeat(np.arange(64, dtype="f2"), 256).reshape(64, 256), np.zeros((64, 64), "f4")
    run(kernel, a, np.ones((256, 64), "f2"), np.arange(63, -1, -1, dtype="i4"), out)
    assert (out == 256 * np.arange(64)[:, None]).all()


@each_warps
def test_more_threads_than_elements(run, warps):
    def compute(*tiles):
        return tuple(find(x) for x in tiles for find in (ct.argmin, ct.argmax, ct.sum))

    nines = np.full((3, 5), 9, "f4")
    nines[2, 1] = -1
    tiles = [nines, *(sample("f4", shape, 9) for shape in [(1,), (2, 1), (1, 7)])]
    expected = [(np.int32(x.argmin()), np.int32(x.argmax()), x.sum()) for x in tiles]
    run.check(compute, tiles, itertools.chain(*expected), warps=warps)


@each(FLOATS)
def test_conversion_of_what_fits_one_bit(run, dtype):
    @ct.kernel
    def kernel(x, y, out):
        at = ct.bid(0)
        truth = ct.bool_(ct.load(x, at, ())) if at % 2 else ct.bool_(ct.load(y, at, ()))
        ct.store(out, at, (ct.int32(truth) - 1).astype(out.dtype))

    out = np.ones(4, dtype)
    run(kernel, np.float32([0, 0, 3, 3]), np.uint16([0, 0, 3, 3]), out, grid=(4,))
    assert out.tolist() == [-1, -1, 0, 0]
