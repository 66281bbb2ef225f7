"""Kernels that launch kernels."""

import dataclasses
import functools
from typing import Annotated

import numpy as np
import pytest

import tilec as ct

RELAXED = ct.MemoryOrder.RELAXED


@pytest.fixture(params=["queue", "native"])
def spawner(request, run):
    """Runs a kernel by each way of spawning that the target has."""
    is_native = request.param == "native"
    if is_native and run.name != "cuda":
        pytest.skip("only a real GPU launches tasks natively")

    def launch(kernel, *arguments, grid=(1,), **hints):
        key = kernel, *hints.items()
        if key not in kernels:
            kernels[key] = kernel.replace_hints(native_spawn=is_native, **hints)
        run(kernels[key], *arguments, grid=grid)

    kernels = {}
    launch.is_fast = run.name in ("cpu", "cuda") and not is_native
    return launch


def zeros(*shape):
    return np.zeros(shape, "i4")


@ct.kernel
def tree(count, depth):
    if depth == 0:
        ct.atomic_add(count, 0, 1, memory_order=RELAXED)
    else:
        ct.spawn(tree, (1,), (count, depth - 1))
        ct.spawn(tree, (1,), (count, depth - 1))


@ct.kernel
def chain(count, left):
    ct.store(count, 0, ct.load(count, 0, ()) + 1)
    if left > 1:
        ct.spawn(chain, (1,), (count, left - 1))


@ct.kernel
def add_one(count):
    ct.atomic_add(count, 0, 1, memory_order=RELAXED)


def test_a_tree_and_a_chain_give_exact_counts(spawner):
    depth, links, runs = (20, 10_000, 100) if spawner.is_fast else (7, 200, 2)
    for _ in range(runs):
        leaves, count = zeros(1), zeros(1)
        spawner(tree, leaves, depth)
        spawner(chain, count, links)
        assert (leaves[0], count[0]) == (2**depth, links)


def test_a_chain_of_joins_takes_no_stack(spawner):
    @ct.kernel
    def unwind(log, count, level):
        ct.store(log, ct.atomic_add(count, 0, 1), level)

    @ct.kernel
    def descend(log, count, level):
        if level > 0:
            ct.spawn(descend, (1,), (log, count, level - 1))
        ct.spawn_after(unwind, (1,), (log, count, level))

    log = zeros(60_000 if spawner.is_fast else 100)
    spawner(descend, log, zeros(1), len(log) - 1)
    np.testing.assert_array_equal(log, np.arange(len(log)))


def test_grids_are_chosen_at_run_time(spawner):
    @ct.kernel
    def mark(out, row):
        sizes = ct.num_blocks(0) * 100 + ct.num_blocks(1) * 10 + ct.num_blocks(2)
        ct.atomic_add(out, (row, ct.bid(0), ct.bid(1), ct.bid(2)), sizes)

    @ct.kernel
    def start(out, sizes):
        grid = [ct.load(sizes, (ct.bid(0), axis), ()) for axis in (0, 1, 2)]
        ct.spawn(mark, grid, (out, ct.bid(0)))

    sizes = np.array([(1, 1, 1), (4, 3, 2), (3, 0, 2), (2, 4, 4), (0, 0, 0)], "i4")
    out, expected = zeros(5, 4, 4, 4), zeros(5, 4, 4, 4)
    spawner(start, out, sizes, grid=(5,))
    for row, (x, y, z) in enumerate(sizes):
        expected[row, :x, :y, :z] = 100 * x + 10 * y + z
    np.testing.assert_array_equal(out, expected)


def test_a_child_sees_its_parents_writes_and_a_continuation_everyones(spawner):
    @ct.kernel
    def scale(x, by):
        ct.store(x, ct.bid(0), ct.load(x, ct.bid(0), 50) * by)

    @ct.kernel
    def scale_twice(x):
        ct.spawn(scale, (12,), (x, 2))
        ct.spawn_after(scale, (12,), (x, 3))

    @ct.kernel
    def total(x, out):
        ct.store(out, 0, ct.sum(ct.load(x, 0, 4096, padding_value=0)))

    @ct.kernel
    def start(x, out):
        own = x.slice(0, ct.bid(0) * 600, ct.bid(0) * 600 + 600)
        ct.store(own, 0, ct.arange(600, dtype=ct.int32)[::-1] + ct.bid(0))
        ct.spawn(scale_twice, (1,), (own,))
        if ct.bid(0) == 0:
            ct.spawn_after(total, (1,), (x, out))

    x, out = zeros(3000), zeros(1)
    spawner(start, x, out, grid=(5,))
    expected = 6 * (np.arange(600)[::-1] + np.arange(5)[:, None])
    np.testing.assert_array_equal(x, expected.ravel())
    assert out[0] == expected.sum()


def test_a_load_is_not_put_off_until_after_a_spawn(spawner):
    @ct.kernel
    def clear(x):
        ct.store(x, 0, ct.zeros(64, ct.int32))

    @ct.kernel
    def start(x, out):
        before = ct.load(x, 0, 64)
        ct.spawn(clear, (1,), (x,))
        ct.store(out, 0, before)

    x, out = np.arange(64, dtype="i4"), zeros(64)
    spawner(start, x, out)
    assert out.tolist() == list(range(64)) and not x.any()


def test_continuations_run_in_order_with_all_that_they_spawn(spawner):
    @ct.kernel
    def note(log, digit):
        ct.store(log, 0, ct.load(log, 0, ()) * 10 + digit)

    @ct.kernel
    def nested(log, digit):
        ct.spawn_after(note, (1,), (log, digit + 1))
        ct.spawn(note, (1,), (log, digit))

    @ct.kernel
    def start(log):
        ct.spawn_after(nested, (1,), (log, 2))
        ct.spawn_after(note, (0,), (log, 9))
        for digit in range(4, 7):
            ct.spawn_after(note, (1,), (log, digit))
        ct.spawn(note, (1,), (log, 1))

    log = zeros(1)
    spawner(start, log)
    assert log[0] == 123456


def test_the_continuations_of_many_blocks_run_one_at_a_time(spawner):
    @ct.kernel
    def start(count):
        ct.spawn_after(chain, (1,), (count, 2))

    count = zeros(1)
    spawner(start, count, grid=(40,))
    assert count[0] == 80


def test_continuations_loop_with_no_limit(spawner):
    @ct.kernel
    def repeat(count, left):
        ct.store(count, 0, ct.load(count, 0, ()) + 1)
        if left > 1:
            ct.spawn_after(repeat, (1,), (count, left - 1))

    count = zeros(1)
    spawner(repeat, count, 300, max_depth=1, max_tasks=4)
    assert count[0] == 300


def test_fork_and_join(spawner):
    @ct.kernel
    def add(results, place):
        halves = ct.load(results, place, 2)
        ct.store(results, place, ct.sum(halves))

    @ct.kernel
    def fibonacci(results, place, n):
        if n < 2:
            ct.store(results, place, n)
            return
        ct.spawn(fibonacci, (1,), (results, 2 * place, n - 1))
        ct.spawn(fibonacci, (1,), (results, 2 * place + 1, n - 2))
        ct.spawn_after(add, (1,), (results, place))

    n, expected = (22, 17711) if spawner.is_fast else (10, 55)
    results = zeros(2**n)
    spawner(fibonacci, results, 1, n)
    assert results[1] == expected


@dataclasses.dataclass(frozen=True)
class Pair:
    array: object
    number: object


def test_arguments_are_as_for_a_launch(spawner):
    kinds = ct.bool_, ct.int8, ct.uint16, ct.int64, ct.float16, ct.bfloat16, ct.float8_e5m2

    @ct.kernel
    def child(pair, numbers, nothing, dtype, width: ct.Constant[int], last=2.5):
        ct.static_assert(nothing is None and pair.number.dtype == ct.int32)
        for place, number in enumerate((*numbers, pair.number, last, width)):
            ct.store(pair.array, place, number.astype(dtype) if place < 9 else number)

    @ct.kernel
    def start(out, x):
        numbers = [(x if kind != ct.uint16 else -x).astype(kind) for kind in kinds]
        ct.spawn(child, (1,), (Pair(out, 7), numbers, None, ct.float64, 16))

    out = np.zeros(10)
    spawner(start, out, -3)
    assert out.tolist() == [1, -3, 3, -3, -3, -3, -3, 7, 2.5, 16]


def test_a_function_keeps_what_it_had_captured_at_the_spawn(run):
    @ct.kernel
    def put(x, make: ct.Constant):
        ct.store(x, 0, make())

    @ct.kernel
    def start(x):
        def double(more):
            return 2 * i + more

        for i in ct.static_iter(range(3)):
            ct.spawn(put, (1,), (x.slice(0, i, i + 1), lambda: double(1)))
            ct.spawn(put, (1,), (x.slice(0, i + 3, i + 4), functools.partial(double, more=0)))

    x = zeros(6)
    run(start, x)
    assert x.tolist() == [1, 3, 5, 0, 2, 4]


def test_the_annotations_of_a_childs_arrays_hold(interpret):
    @ct.kernel
    def wide(out, xs: tuple[ct.IndexedWithInt64, ...]):
        ct.store(out, 0, xs[0].shape[0] * 1000000 * 1000)

    @ct.kernel
    def fixed(x: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(0,))]):
        pass

    out = np.zeros(8, "i8")
    interpret(ct.kernel(lambda out: ct.spawn(wide, (1,), (out, (out,)))), out)
    assert out[0] == 8 * 10**9
    with pytest.raises(ct.TileTypeError, match="'x' needs a static extent along axis 0"):
        interpret(ct.kernel(lambda out: ct.spawn(fixed, (1,), (out,))), out)


def test_a_child_is_told_only_what_every_spawn_proves(spawner):
    """The second spawn breaks each fact of the first: alignment, size and separateness."""

    @ct.kernel
    def shift(source, target):
        tile = ct.load(source, 0, 256, padding_value=0)
        ct.store(target, 0, tile + 1)

    @ct.kernel
    def start(x, y):
        ct.spawn(shift, (1,), (x, y))
        ct.spawn_after(shift, (1,), (y.slice(0, 0, 255), y.slice(0, 1, 256)))

    x, y = np.arange(256, dtype="i4") ** 2, zeros(256)
    spawner(start, x, y)
    np.testing.assert_array_equal(y, np.r_[1, x[:-1] + 2])


def test_kernels_of_any_size_share_a_launch(spawner):
    @ct.kernel
    def multiply(a, b, c):
        total = ct.zeros((64, 64), ct.float32)
        for k in range(ct.cdiv(a.shape[1], 32)):
            total = ct.mma(
                ct.load(a, (ct.bid(0), k), (64, 32)), ct.load(b, (k, 0), (32, 64)), total
            )
        ct.store(c, (ct.bid(0), 0), total.astype(c.dtype))

    @ct.kernel
    def start(a, b, c):
        ct.spawn(multiply, (2,), (a, b, c))
        ct.spawn_after(multiply, (2,), (c, b, a))

    a, b = (np.random.default_rng(n).integers(-1, 2, (n, 64)).astype("f2") for n in (128, 64))
    expected = a.astype("f8") @ b @ b
    spawner(start, a, b, np.zeros_like(a))
    np.testing.assert_array_equal(a, expected)


def test_only_what_tasks_write_must_be_writable(run):
    @ct.kernel
    def copy(source, target):
        ct.store(target, 0, ct.load(source, 0, 4))

    @ct.kernel
    def start(source, target):
        ct.spawn(copy, (1,), (source, target))

    fixed, out = np.arange(4), np.zeros(4, int)
    fixed.flags.writeable = False
    run(start, fixed, out)
    assert out.tolist() == [0, 1, 2, 3]
    with pytest.raises(ct.TileValueError, match="got a read-only one"):
        run(start, out, fixed)


def test_the_depth_limit(spawner):
    with pytest.raises(ct.TileError, match="more than 20 deep; raise max_depth") as failure:
        spawner(chain, zeros(1), 22, max_depth=20)
    assert "test_spawning.py" in str(failure.value)
    count = zeros(1)
    spawner(chain, count, 21, max_depth=20)
    assert count[0] == 21


@pytest.mark.parametrize("room", [1, 3, 16, 40])
def test_with_little_room_the_count_is_exact_or_the_launch_fails(spawner, room):
    for depth in 8, 0, 3:
        count = zeros(1)
        try:
            spawner(tree, count, depth, max_tasks=room)
        except ct.TileError as error:
            assert depth and f"more than {room} tasks at once; raise max_tasks" in str(error)
        else:
            assert count[0] == 2**depth


def test_the_limit_on_tasks(spawner):
    @ct.kernel
    def start(count, tasks):
        for _ in range(tasks):
            ct.spawn_after(add_one, (1,), (count,))

    with pytest.raises(ct.TileError, match="more than 100 tasks at once; raise max_tasks"):
        spawner(start, zeros(1), 200_000, max_tasks=100)
    count = zeros(1)
    spawner(start, count, 99, max_tasks=100)
    assert count[0] == 99


def test_records_go_back_to_the_workers_that_spawn(spawner):
    @ct.kernel
    def rounds(count, left):
        for _ in range(60):
            ct.spawn(add_one, (1,), (count,))
        if left > 1:
            ct.spawn_after(rounds, (1,), (count, left - 1))

    count, times = zeros(1), 2000 if spawner.is_fast else 6
    spawner(rounds, count, times, max_tasks=128)
    assert count[0] == 60 * times


@pytest.mark.parametrize("sizes", [(-1, 0), (2**16, 2**15), (2**40, 2**40)])
def test_a_grid_that_cannot_be_launched(spawner, sizes):
    @ct.kernel
    def start(count, x, y):
        ct.spawn(add_one, (x, y), (count,))

    with pytest.raises(ct.TileError, match="cannot spawn: expected a grid with no negative size"):
        spawner(start, zeros(1), *map(np.int64, sizes))
    count = zeros(1)
    spawner(start, count, np.int64(3), np.int64(2))
    assert count[0] == 6


def test_an_assertion_in_a_task_reaches_the_host(spawner):
    @ct.kernel
    def guarded(count, locks, bad):
        with ct.critical(locks):
            assert ct.arange(8, dtype=ct.int32) + 8 * ct.bid(0) != bad, "an unlucky number"
            ct.store(count, 0, ct.load(count, 0, ()) + 1)

    @ct.kernel
    def start(count, locks, bad):
        ct.spawn(guarded, (30,), (count, locks, bad))

    locks, count = zeros(1), zeros(1)
    with pytest.raises(ct.TileError, match="assertion failed: an unlucky number"):
        spawner(start, zeros(1), locks, 133, grid=(3,))
    spawner(start, count, locks, -1, grid=(3,))
    assert count[0] == 90


def test_the_interpreter_finds_races_between_tasks(interpret):
    @ct.kernel
    def siblings(count):
        for _ in range(2):
            ct.spawn(chain, (1,), (count, 1))

    @ct.kernel
    def late(count):
        ct.spawn(chain, (1,), (count, 1))
        ct.store(count, 0, 5)

    for kernel in siblings, late:
        with pytest.raises(ct.TileError, match=r"of a task at depth 1: .* races with block"):
            interpret(kernel, zeros(1))


@ct.kernel
def sized(count, n: ct.Constant[int]):
    ct.spawn(sized, (1,), (count, n + 1))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: ct.spawn(zeros, (1,), (x,)), "expected a function marked as a kernel"),
        (lambda x: ct.spawn(add_one, (1,), x), "expected a tuple of arguments"),
        (lambda x: ct.spawn(add_one, (1,), ()), r"expected the arguments \(count\), got 0"),
        (lambda x: ct.spawn(add_one, (1, 1, 1, 1), (x,)), "a grid of 1 to 3 sizes, got 4"),
        (lambda x: ct.spawn(add_one, (1.0,), (x,)), "size of a grid to be an integer scalar"),
        (lambda x: ct.spawn(add_one, (-2,), (x,)), "no negative size, got -2"),
        (lambda x: ct.spawn(add_one, (1,), ("x",)), "an array or a number for 'count'"),
        (lambda x: ct.spawn(chain, (1,), (x, ct.load(x, 0, 2))), "store it to an array"),
        (lambda x: ct.spawn(sized, (1,), (x, ct.bid(0))), "expected a constant for 'n'"),
        (lambda x: ct.spawn(sized, (1,), (x, 0)), "more than 256 different kernels"),
    ],
)
def test_mistakes(interpret, mistake, message):
    @ct.kernel
    def start(x):
        mistake(x)

    with pytest.raises(ct.TileError, match=message) as failure:
        interpret(start, zeros(2))
    assert "test_spawning.py" in str(failure.value)


def test_the_simulator_has_no_native_launch(monkeypatch):
    monkeypatch.setenv("TILEC_TARGET", "sim:sm_80")
    with pytest.raises(ct.TileError, match="only a real GPU can launch tasks natively"):
        ct.launch(None, (1,), tree.replace_hints(native_spawn=True), (zeros(1), 2))
