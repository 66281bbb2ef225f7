"""Loads, stores, gathers and atomics against NumPy."""

import numpy as np
import pytest

import tilec as ct

from .dtypes import ALL, FLOATS, INTEGERS, each, sample

ZERO = ct.PaddingMode.ZERO


@each(ALL)
def test_ragged_copies(run, dtype):
    @ct.kernel
    def copy(x, same, transposed, gathered, scattered):
        i, j = ct.bid(0), ct.bid(1)
        ct.store(same, (i, j), ct.load(x, (i, j), (8, 12), latency=3, allow_tma=False))
        ct.store(transposed, (j, i), ct.load(x, (j, i), (12, 8), order="F"))
        rows, columns = (
            8 * i + ct.arange(8, dtype=ct.int32)[:, None],
            12 * j + ct.arange(12, dtype=ct.int32),
        )
        tile = ct.gather(x, (x.shape[0] - 1 - rows, columns))
        ct.store(gathered, (i, j), tile)
        ct.scatter(scattered, (columns, rows), tile)

    x = sample(dtype, (19, 30))
    expected = x, x.T, x[::-1], x[::-1].T
    outputs = [np.zeros(e.shape, dtype) for e in expected]
    run(copy, x, *outputs, grid=(3, 3))
    for got, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)


@each(FLOATS)
def test_padding(run, dtype):
    modes = tuple(ct.PaddingMode)[1:]

    @ct.kernel
    def pad(x, out):
        for row, mode in enumerate(modes):
            ct.store(out, (row, 0), ct.load(x, 0, 4, padding_mode=mode)[None])
        ct.store(out, (5, 0), ct.load(x, 0, 4, padding_value=7)[None])

    out = np.zeros((6, 4), dtype)
    run(pad, np.ones(3, dtype), out)
    np.testing.assert_array_equal(out[:, 3].astype("f8"), [0, 0, np.nan, np.inf, -np.inf, 7])
    assert np.signbit(out[:2, 3].astype("f8")).tolist() == [False, True]
    assert (out[:, :3] == 1).all()


def test_halo(run):
    @ct.kernel
    def smooth(x, out):
        row, column = 6 * ct.bid(0), 10 * ct.bid(1)
        t = ct.load(x, offset=(row - 1, column - 1), shape=(8, 12), padding_mode=ZERO)
        ct.store(
            out, offset=(row, column), tile=t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:]
        )

    x = sample("i4", (13, 25))
    out, p = np.zeros_like(x), np.pad(x, 1)
    run(smooth, x, out, grid=(3, 3))
    np.testing.assert_array_equal(out, p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:])


def test_order_of_three_axes(run):
    @ct.kernel
    def turn(x, turned, back):
        tile = ct.load(x, (0, 0, 1), (4, 2, 3), order=(2, 0, 1))
        ct.store(turned, (0, 0, 0), tile)
        ct.store(back, (0, 0, 0), tile, order=(2, 0, 1))

    x, turned, back = sample("i2", (2, 6, 4)), np.zeros((4, 2, 3), "i2"), np.zeros((2, 3, 4), "i2")
    run(turn, x, turned, back)
    np.testing.assert_array_equal(turned, x[:, 3:].transpose(2, 0, 1))
    np.testing.assert_array_equal(back, x[:, 3:])


def test_what_a_kernel_knows(run):
    @ct.kernel
    def describe(x, out):
        part = x.slice(-1, 2, ct.assume_divisible_by(x.shape[0], 5) * 100)
        facts = (
            *x.shape, *x.strides, x.ndim, ct.num_blocks(0), ct.num_blocks(2),
            ct.num_tiles(x, 1, (2, 3)), ct.num_tiles(x, 1, (2, 3), order="F"),
            x.tiled_view((2, 4), traversal_steps=(1, 2)).num_tiles(1), part.shape[1],
            ct.load(part, (1, 0), ()),
        )  # fmt: skip
        if ct.bid(0) == 1:
            ct.store(out, 0, ct.astile(facts, dtype=ct.int32))

    x, out = np.arange(35, dtype="i4").reshape(5, 7), np.zeros(12, "i4")
    run(describe, x, out, grid=(3,))
    assert out.tolist() == [5, 7, 7, 1, 2, 3, 1, 3, 2, 4, 5, 9]


def test_views(run):
    @ct.kernel
    def windows(x, sums, rows):
        view = x.tiled_view(4, padding_mode=ZERO, traversal_steps=3)
        for i in range(view.num_tiles(0)):
            ct.store(sums, i, ct.sum(view.load(i)))
            rows.tiled_view((1, 4)).store((i, 0), view.load(i))

    x, sums, rows = np.arange(1, 9, dtype="i4"), np.zeros(3, "i8"), np.zeros((3, 4), "f4")
    run(windows, x, sums, rows)
    assert sums.tolist() == [10, 22, 15]
    assert rows.tolist() == [[1, 2, 3, 4], [4, 5, 6, 7], [7, 8, 0, 0]]


@each(INTEGERS)
def test_masks_and_bounds(run, dtype):
    @ct.kernel
    def pick(x, where, out, raw):
        at = ct.load(where, 0, 5)
        ct.store(out, 0, ct.gather(x, at, mask=at != 2, padding_value=-1))
        memory = x.get_raw_memory()
        raw.get_raw_memory().store_offset(
            at, memory.load_offset(at, mask=(0 < at < 4)), mask=(0 < at < 4)
        )

    x, out, raw = np.float32([10, 11, 12, 13]), np.zeros(5, "f4"), np.zeros(4, "f4")
    run(pick, x, np.array([3, 2, 4, -1, 0]).astype(dtype), out, raw)
    assert out.tolist() == [13, -1, -1, -1, 10]
    assert raw.tolist() == [0, 0, 12, 13]


def test_huge_indices_lie_outside(run):
    @ct.kernel
    def move(x, out, far: ct.ScalarInt64, top):
        ct.store(out, 0, ct.load(x, far, 4, padding_value=7))
        ct.store(out, 1, ct.load(x, -far, 4, padding_value=7))
        ct.store(out, 2, ct.load(x, offset=top, shape=4, padding_value=7))
        ct.store(out, far, ct.zeros(4, ct.int32))

    out = np.zeros(12, "i4")
    run(move, np.ones(8, "i4"), out, 2**62, np.uint64(2**64 - 1))
    assert (out == 7).all()


def test_indices_of_64_bits_on_request(run):
    @ct.kernel
    def measure(x: ct.IndexedWithInt64, out):
        ct.static_assert(x.shape[0].dtype == ct.num_tiles(x, 0, 4).dtype == ct.int64)
        for i in range(ct.num_tiles(x, 0, 4)):
            tile = ct.load(x, i, 4, padding_mode=ZERO) + ct.gather(x, 4 * i)
            ct.store(out, i, tile + x.shape[0] * 2**31 * x.strides[0])

    x, out = np.arange(6, dtype="i4"), np.zeros(6, "i8")
    run(measure, x, out)
    np.testing.assert_array_equal(out - 6 * 2**31, [0, 1, 2, 3, 8, 9])


@each(ALL)
def test_advanced_indexing(run, dtype):
    @ct.kernel
    def move(x, out, start):
        rows = ct.astile((3, 0, 9), dtype=ct.int32)
        tile = ct.load_advanced_indexing(x, (rows, ct.Slice(start, 3)), padding_mode=ZERO)
        ct.store_advanced_indexing(out, (ct.Slice(0, 3), rows % 4), tile)

    x, out = sample(dtype, (4, 5)), np.zeros((3, 4), dtype)
    run(move, x, out, 3)
    expected = np.zeros_like(out)
    expected[:2, [3, 0]] = x[[3, 0], 3:]
    np.testing.assert_array_equal(out, expected)


WORDS = [np.dtype(name) for name in ("i4", "i8", "u4", "u8", "f4", "f8")]


@each([*WORDS, *FLOATS[:2]])
def test_atomics_from_many_blocks(run, dtype):
    pairs = [(ct.atomic_add, np.add)]
    if dtype in WORDS:
        pairs += [(ct.atomic_max, np.maximum), (ct.atomic_min, np.minimum)]
    if dtype in INTEGERS:
        pairs += [
            (ct.atomic_and, np.bitwise_and),
            (ct.atomic_or, np.bitwise_or),
            (ct.atomic_xor, np.bitwise_xor),
        ]
    updates = tuple(update for update, _ in pairs)

    @ct.kernel
    def combine(values, bins, out):
        for row, update in enumerate(updates):
            update(out, (row, ct.load(bins, ct.bid(0), 20)), ct.load(values, ct.bid(0), 20))

    values, bins = sample(dtype, 100, None if dtype in INTEGERS else 2), sample("i4", 100, 8)
    out = sample(dtype, (len(pairs), 7), 5)
    expected, inside = out.copy(), (bins >= 0) & (bins < 7)
    for row, (_, ufunc) in zip(expected, pairs, strict=True):
        ufunc.at(row, bins[inside], values[inside])
    run(combine, values, bins, out, grid=(5,))
    np.testing.assert_array_equal(out, expected)


@each([*WORDS, *FLOATS[:2]])
def test_atomics_on_views_and_raw_memory(run, dtype):
    ufuncs = {"add": np.add}
    if dtype in WORDS:
        ufuncs |= {"max": np.maximum, "min": np.minimum}
    if dtype in INTEGERS:
        ufuncs |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    names = tuple(ufuncs)

    @ct.kernel
    def combine(values, tiled, raw):
        tile = ct.load(values, (ct.bid(0), 0), (1, 8), padding_mode=ZERO)
        at = ct.arange(8, dtype=ct.int32)
        for row, name in enumerate(names):
            getattr(tiled.tiled_view((1, 8)), f"atomic_store_{name}")((row, 0), tile)
            update = getattr(raw.get_raw_memory(), f"atomic_{name}_offset")
            update(row * raw.strides[0] + at, tile[0], mask=at < 7)

    values = sample(dtype, (5, 7), None if dtype in INTEGERS else 2)
    tiled = sample(dtype, (len(names), 7), 5)
    raw = tiled.copy()
    expected = [
        ufunc(row, ufunc.reduce(values, 0, dtype))
        for row, ufunc in zip(tiled, ufuncs.values(), strict=True)
    ]
    run(combine, values, tiled, raw, grid=(5,))
    np.testing.assert_array_equal(tiled, expected)
    np.testing.assert_array_equal(raw, expected)


@each(WORDS)
def test_exchanges_in_raw_memory(run, dtype):
    @ct.kernel
    def swap(x, old):
        at, memory = ct.arange(4, dtype=ct.int32), x.get_raw_memory()
        ct.store(old, (0, 0), memory.atomic_cas_offset(at, 2, 7, mask=at < 3)[None])
        ct.store(old, (1, 0), memory.atomic_xchg_offset(at, 5, mask=at < 2)[None])

    x, old = np.array([1, 2, 3], dtype), np.zeros((2, 4), dtype)
    run(swap, x, old)
    assert old.tolist() == [[1, 2, 3, 2], [1, 7, 0, 0]]
    assert x.tolist() == [5, 5, 3]


@each(WORDS)
def test_atomics_return_old_values(run, dtype):
    @ct.kernel
    def swap(x, old):
        at = ct.arange(4, dtype=ct.int32)
        ct.store(old, (0, 0), ct.atomic_cas(x, at, 2, 7)[None])
        ct.store(old, (1, 0), ct.atomic_xchg(x, at, 5, memory_order=ct.MemoryOrder.RELAXED)[None])
        ct.store(old, (2, 0), x.get_raw_memory().atomic_add_offset(at % 3, 1, mask=at < 3)[None])
        x.tiled_view(2).atomic_store_add(1, 10)

    x, old = np.array([1, 2, 3], dtype), np.zeros((3, 4), dtype)
    run(swap, x, old)
    assert old.tolist() == [[1, 2, 3, 2], [1, 7, 3, 0], [5, 5, 5, 0]]
    assert x.tolist() == [6, 6, 16]


def test_lock_orders_plain_accesses(run):
    @ct.kernel
    def accumulate(lock, total):
        while ct.atomic_cas(lock, 0, 0, 1, memory_order=ct.MemoryOrder.ACQUIRE) != 0:
            pass
        ct.store(total, 0, ct.load(total, 0, 300) + ct.bid(0))
        ct.store(
            lock, 0, 0, memory_order=ct.MemoryOrder.RELEASE, memory_scope=ct.MemoryScope.DEVICE
        )

    total = np.zeros(300, "i4")
    run(accumulate, np.zeros(1, "i4"), total, grid=(12,))
    assert (total == 66).all()


def test_last_block_sees_the_others(run):
    @ct.kernel
    def total(parts, count, out):
        ct.store(parts, ct.bid(0), ct.bid(0) + 1)
        if ct.atomic_add(count, 0, 1) == ct.num_blocks(0) - 1:
            tile = ct.load(
                parts,
                0,
                16,
                padding_mode=ZERO,
                memory_order=ct.MemoryOrder.RELAXED,
                memory_scope=ct.MemoryScope.DEVICE,
            )
            ct.store(out, (), ct.sum(tile))

    out = np.zeros((), "i4")
    run(total, np.zeros(10, "i4"), np.zeros(1, "i4"), out, grid=(10,))
    assert out == 55


def test_print(run, capfd):
    @ct.kernel
    def show(x):
        tile = ct.load(x, (0, 0), (2, 2))
        print("tile", tile, tile.shape, (ct.bid(0), "50%"), sep="|")
        ct.print(f"{tile[0, 1] / 8:.3f} {ct.uint8(255) + ct.uint8(ct.bid(0)):>5} {2 + 2:02}")
        ct.printf("%#x %5.1lf%%\n", tile[1], tile[0, 0])

    run(show, np.int32([[1, -2], [30, 4]]))
    lines = ["tile|[[1, -2], [30, 4]]|(2, 2)|(0, 50%)", "-0.250   255 04", "[0x1e, 0x4]   1.0%"]
    assert capfd.readouterr().out.splitlines() == lines


def test_assert(run):
    @ct.kernel
    def check(x):
        ct.assert_(ct.load(x, 0, 3) > 0, "wanted positive numbers")
        assert x.shape[0] == 3

    run(check, np.int32([1, 2, 3]))
    if run.name == "cuda":
        pytest.skip("a failed assertion ends the process's CUDA context")
    with pytest.raises(ct.TileRuntimeError, match="wanted positive numbers"):
        run(check, np.int32([1, -2, 3]))
    with pytest.raises(ct.TileRuntimeError, match=r"x.shape\[0\] == 3"):
        run(check, np.int32([1, 2, 3, 4]))
