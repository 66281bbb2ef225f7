"""Kernels for Tile IR's accesses to memory, control flow, prints and assertions."""

import cuda.tile as ct
import numpy as np
import pytest

import tilec


def count(*shape, dtype="f4"):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape)


def test_tiles_at_the_edges(run, written):
    @ct.kernel
    def transpose(x, y):
        for j in range(ct.bid(1), ct.num_tiles(x, 1, (4, 8)), ct.num_blocks(1)):
            tile = ct.load(
                x, (j, ct.bid(0)), (8, 4), order="F", padding_mode=ct.PaddingMode.NEG_INF
            )
            ct.store(y, (j, ct.bid(0)), tile)

    x, y = count(10, 60)[::-1, ::2], np.zeros((31, 11), "f4")
    run(transpose, x, y, grid=(3, 2))
    np.testing.assert_array_equal(y, np.pad(x.T, (0, 1), constant_values=-np.inf))
    assert written >= {"Assume", "Continue", "For", "GetIndexSpaceShape", "GetNumTileBlocks"}
    assert written >= {"GetTileBlockId", "LoadViewTko", "MakePartitionView", "MakeTensorView"}
    assert written >= {"MakeToken", "Return", "StoreViewTko"}


def test_overlapping_tiles(run, written):
    @ct.kernel
    def windows(x, y):
        tile = x.tiled_view((4,), traversal_steps=(3,)).load((ct.bid(0),))
        ct.store(y, (ct.bid(0),), tile)

    y = np.zeros(12, "f4")
    run(windows, count(10), y, grid=(3,))
    assert y.tolist() == [0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9]
    assert "MakeStridedView" in written


def test_chosen_rows(run, written):
    @ct.kernel
    def move(x, rows, y):
        chosen = ct.load(rows, (0,), (4,))
        tile = ct.load_advanced_indexing(x, (chosen, ct.Slice(3, 8)))
        ct.store_advanced_indexing(y, (chosen + 1, ct.Slice(1, 8)), tile)

    x, rows, y = count(8, 16), np.int32([5, 0, 2, 6]), np.zeros((8, 16), "f4")
    expected = y.copy()
    expected[rows + 1, 1:9] = x[rows, 3:11]
    run(move, x, rows, y)
    np.testing.assert_array_equal(y, expected)
    assert "MakeGatherScatterView" in written


def test_pointers(run, written):
    @ct.kernel
    def reverse(x, y):
        i = ct.arange(8, dtype=ct.int32)
        ct.scatter(y, i, ct.gather(x.slice(0, 1, 6), 6 - i, padding_value=-1), mask=i != 3)

    y = np.full(7, 9, "f4")
    run(reverse, count(8), y)
    assert y.tolist() == [-1, -1, 5, 9, 3, 2, 1]
    assert written >= {"LoadPtrTko", "Offset", "StorePtrTko"}


def test_atomics(run, written):
    @ct.kernel
    def race(totals, greatest, owner, winners):
        totals.tiled_view((4,)).atomic_store_add((0,), ct.arange(4, dtype=ct.float32))
        ct.atomic_max(greatest, 0, ct.astype(ct.bid(0) - 2, ct.uint32))
        if ct.atomic_cas(owner, 0, 0, ct.bid(0) + 1) == 0:
            ct.atomic_add(winners, 0, 1)

    totals, greatest, (owner, winners) = np.zeros(3, "f4"), np.uint32([0]), np.int32([[0], [0]])
    run(race, totals, greatest, owner, winners, grid=(5,))
    assert (totals.tolist(), greatest[0], winners[0]) == ([0, 5, 10], 2**32 - 1, 1)
    assert 1 <= owner[0] <= 5
    assert written >= {"AtomicCASTko", "AtomicRedViewTko", "AtomicRMWTko", "JoinTokens"}


def test_a_list_of_arrays(run, written):
    @ct.kernel
    def add_up(arrays, y):
        total = ct.zeros((8,), ct.float32)
        for n in range(len(arrays)):
            total += ct.load(arrays[n], (0,), (8,), padding_mode=ct.PaddingMode.ZERO)
        ct.store(y, (0,), total)

    y = np.zeros(8, "f4")
    run(add_up, [count(8), count(3), count(10)[::2]], y)
    assert y.tolist() == [0, 4, 8, 9, 12, 5, 6, 7]
    assert "IntToPtr" in written


def collatz(n):
    steps = 0
    while True:
        if n == 1:
            break
        if steps == 12:
            return -n
        steps += 1
        if n % 2 == 0:
            n //= 2
            continue
        n = 3 * n + 1
    return steps


def test_each_way_out_of_a_loop(run, written):
    @ct.kernel
    def kernel(y):
        if ct.bid(0) == 0:
            return
        ct.store(y, (ct.bid(0),), collatz(ct.bid(0)))

    y = np.full(10, 99, "i4")
    run(kernel, y, grid=(10,))
    assert y.tolist() == [99, *map(collatz, range(1, 10))]
    assert written >= {"Break", "If", "Loop", "Yield"}


def test_a_branch_chooses_an_array(run):
    @ct.kernel
    def kernel(x, y, out):
        chosen = x if ct.bid(0) else y
        ct.store(out, (ct.bid(0),), ct.load(chosen, (0,), (2,)))

    out = np.zeros(4, "f4")
    run(kernel, count(4)[2:], count(9)[1::7], out, grid=(2,))
    assert out.tolist() == [1, 8, 2, 3]


def test_an_array_that_one_path_leaves_unassigned(run, written):
    def find(x, y, n):
        step = 0
        while True:
            if step == n:
                return x.slice(0, n, n + 1)
            if step == 2:
                return y.slice(0, n, n + 1)
            step += 1

    @ct.kernel
    def kernel(x, y, out):
        ct.store(out, (ct.bid(0),), ct.load(find(x, y, ct.bid(0)), (0,), (1,)))

    out = np.zeros(4, "f4")
    run(kernel, count(4), -count(4), out, grid=(4,))
    assert out.tolist() == [0, 1, 2, -3]
    assert "IntToPtr" in written


def test_dependent_launches(run, written):
    @ct.kernel
    def double(x):
        ct.grid_dependency_control_wait()
        ct.store(x, (0,), 2 * ct.load(x, (0,), (2,)))
        ct.grid_dependency_control_launch_dependents()

    x = np.float32([1, 2])
    for _ in range(2):
        run(double, x)
    assert x.tolist() == [4, 8]
    assert written >= {"GdcLaunchDependentsTko", "GdcWaitTko"}


def test_print(run, written, capfd):
    @ct.kernel
    def kernel(x, n):
        ct.printf("%d%% of %.1f\n", n, ct.load(x, (1,), ()))

    run(kernel, count(2), 7)
    assert capfd.readouterr().out == "7% of 1.0\n"
    assert "PrintTko" in written


@pytest.mark.parametrize("name", ["interp", "cpu"])
def test_assert(monkeypatch, written, name):
    @ct.kernel
    def kernel(n):
        ct.assert_(n > 0, "too few")

    monkeypatch.setenv("TILEC_TARGET", name)
    tilec.cutile.launch(None, (1,), kernel, (1,))
    with pytest.raises(tilec.TileError, match="too few"):
        tilec.cutile.launch(None, (1,), kernel, (0,))
    assert "Assert" in written


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_narrow_row_numbers_are_unsigned(run, dtype):
    @ct.kernel
    def pick(x, rows, y):
        picked = ct.load_advanced_indexing(x, (ct.load(rows, (0,), (2,)), ct.Slice(0, 2)))
        ct.store(y, (0, 0), picked)

    rows = np.array([np.iinfo(dtype).max, 3], dtype)
    x, y = np.arange(2**17, dtype="i4").reshape(-1, 2), np.zeros((2, 2), "i4")
    run(pick, x, rows, y)
    np.testing.assert_array_equal(y, x[rows])


def test_a_list_may_have_negative_strides(run):
    @ct.kernel
    def copy_last(arrays, y):
        ct.store(y, (0,), ct.load(arrays[len(arrays) - 1], (0,), (4,)))

    x, y = np.arange(4, dtype="i4"), np.zeros(4, "i4")
    run(copy_last, [x, x[::-1]], y)
    assert y.tolist() == [3, 2, 1, 0]


def test_blocks_that_wait_for_earlier_ones(run, target):
    if not target.name.startswith(("sim", "cuda")):
        pytest.skip("only a GPU starts its blocks in order")

    @ct.kernel
    def in_turn(x, turn, y):
        total = ct.zeros((64, 64), ct.float32)
        for _ in range(ct.bid(0) % 3):
            tile = ct.load(x, (0, 0), (64, 64))
            total = ct.mma(tile, tile, total)
        while ct.atomic_cas(
            turn, 0, ct.bid(0), ct.bid(0) + 1, memory_order=ct.MemoryOrder.RELAXED
        ) != ct.bid(0):
            pass
        ct.store(y, (ct.bid(0), 0), total)

    turn, y = np.zeros(1, "i4"), np.zeros((8 * 64, 64), "f4")
    run(in_turn, np.ones((64, 64), "f2"), turn, y, grid=(8,))
    assert turn[0] == 8 and y[::64, 0].tolist() == [64 * (i % 3) for i in range(8)]
