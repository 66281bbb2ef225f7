"""Barriers among blocks, and critical sections."""

import numpy as np
import pytest

import tilec as ct


def zeros(*shape):
    return np.zeros(shape, "i4")


def is_fast(run):
    return run.name in ("cpu", "cuda")


@pytest.fixture
def in_clusters(run, target):
    architecture = target.python_name.partition(":")[2]
    if architecture.startswith("sm_") and architecture != "sm_90a":
        pytest.skip("only Hopper has clusters")
    return run


@ct.kernel
def pass_around(x, steps, size: ct.Constant[int]):
    """Each block takes its neighbour's row, and keeps a tile and a scalar across the barriers."""
    block = ct.bid(0) + ct.num_blocks(0) * ct.bid(1)
    group = size or ct.num_blocks(0) * ct.num_blocks(1)
    neighbour = block // group * group + (block + 1) % group
    wait = (lambda: ct.cluster_barrier(size)) if size else ct.grid_barrier
    total, weight = ct.zeros((1, 200), ct.int32), 1
    for _ in range(steps):
        row = ct.load(x, (neighbour, 0), (1, 200))
        wait()
        ct.store(x, (block, 0), row + 1)
        total, weight = total + row * weight, weight + 2
        wait()
    ct.store(x, (block, 0), total)


def check_passing(run, grid, size):
    x = np.random.default_rng(0).integers(100, size=(np.prod(grid), 200), dtype="i4")
    groups = x.reshape(-1, size or len(x), 200)
    expected = sum((np.roll(groups, -1 - n, 1) + n) * (1 + 2 * n) for n in range(5))
    run(pass_around, x, 5, size, grid=grid)
    np.testing.assert_array_equal(groups, expected)


@pytest.mark.parametrize("grid", [(1,), (7,), (5, 8)])
def test_grid_barrier(run, grid):
    check_passing(run, grid, 0)


@pytest.mark.parametrize(("grid", "size"), [((2,), 2), ((9, 2), 3), ((16,), 8)])
def test_cluster_barrier(in_clusters, grid, size):
    check_passing(in_clusters, grid, size)


def test_a_grid_of_any_size_runs_or_is_refused(run):
    blocks = 20_000 if is_fast(run) else 300
    if run.name in ("cpu", "interp"):
        check_passing(run, (blocks,), 0)
    else:
        with pytest.raises(ct.TileError, match=rf"run at once: expected at most \d+ .* {blocks}"):
            check_passing(run, (blocks,), 0)
    check_passing(run, (4,), 0)


def test_clusters_must_be_whole(in_clusters):
    with pytest.raises(ct.TileError, match="whole clusters of 4 blocks along axis 0, got 6"):
        in_clusters(pass_around, zeros(12, 200), 1, 4, grid=(6, 2))
    check_passing(in_clusters, (20_000 if is_fast(in_clusters) else 40,), 4)


@pytest.mark.parametrize("size", [0, 8])
def test_blocks_may_wait_at_different_barriers_or_end(run, request, size):
    @ct.kernel
    def relay(x):
        """Block n acts in round n, on what the one before left as it ended."""
        wait = (lambda: ct.cluster_barrier(size)) if size else ct.grid_barrier
        left = ct.bid(0)
        while left > 0:
            if left % 2:
                wait()
            else:
                for _ in range(1):
                    wait()
            left -= 1
        ct.store(x, 0, ct.load(x, 0, 100)[::-1] * 2 + ct.bid(0))

    if size:
        request.getfixturevalue("in_clusters")
    x = np.arange(100, dtype="i4")
    expected = x * 256 + sum(n << 7 - n for n in range(8))
    run(relay, x, grid=(8,))
    np.testing.assert_array_equal(x, expected)


def test_a_product_around_a_barrier(run):
    @ct.kernel
    def power(a, x, steps):
        for _ in range(steps):
            total = ct.zeros((64, 64), ct.float32)
            for k in range(2):
                left = ct.load(a, (ct.bid(0), k), (64, 64))
                total = ct.mma(left, ct.load(x, (k, 0), (64, 64)), total)
            ct.grid_barrier()
            ct.store(x, (ct.bid(0), 0), total.astype(x.dtype))
            ct.grid_barrier()

    a, x = (np.random.default_rng(n).integers(-1, 2, (128, n)).astype("f2") for n in (128, 64))
    expected = a.astype("f8") @ a @ x
    run(power, a, x, 2, grid=(2,))
    np.testing.assert_array_equal(x, expected)


def test_an_assertion_ends_the_wait_at_a_barrier(run):
    if run.name not in ("interp", "cpu"):
        pytest.skip("on a GPU it spoils the context")

    @ct.kernel
    def check(bad):
        for step in range(3):
            assert step * 10 + ct.bid(0) != bad
            ct.grid_barrier()

    with pytest.raises(ct.TileError, match="assertion failed"):
        run(check, 13, grid=(9,))
    run(check, -1, grid=(9,))


def test_a_counter_under_a_lock_is_exact(run):
    @ct.kernel
    def count(locks, counts, tickets):
        which = ct.bid(0) % 2
        with ct.critical(locks, which):
            row = ct.load(counts, (which, 0), (1, 300))
            ct.store(counts, (which, 0), row[:, ::-1] + 1)
        ct.store(tickets, ct.bid(0), ct.max(row))

    blocks = 20_000 if is_fast(run) else 60
    locks, counts, tickets = zeros(2), zeros(2, 300), zeros(blocks)
    run(count, locks, counts, tickets, grid=(blocks,))
    assert (counts == blocks // 2).all() and not locks.any()
    np.testing.assert_array_equal(np.sort(tickets), np.arange(blocks) // 2)


def test_leaving_a_critical_section_early_releases_the_lock(run):
    @ct.kernel
    def take(locks, stock, taken):
        for turn in range(100):
            with ct.critical(locks):
                left = ct.load(stock, 0, ())
                if left == 0:
                    return
                if turn % 2:
                    continue
                ct.store(stock, 0, left - 1)
            ct.store(taken, ct.bid(0), ct.load(taken, ct.bid(0), ()) + 1)

    locks, stock, taken = zeros(1), np.array([30], "i4"), zeros(6)
    run(take, locks, stock, taken, grid=(6,))
    assert (locks[0], stock[0], taken.sum()) == (0, 0, 30)


@ct.kernel
def claim_a_slot(locks, slots, bad):
    assert ct.bid(0) != bad
    with ct.critical(locks):
        for i in range(slots.shape[0]):
            if ct.atomic_cas(slots, i, 0, 1) == 0:
                break


def test_a_holder_is_not_stopped_by_the_failure_of_another(monkeypatch):
    monkeypatch.setenv("TILEC_TARGET", "cpu")
    for _ in range(20):
        locks = zeros(1)
        with pytest.raises(ct.TileError, match="assertion failed"):
            ct.launch(None, (2000,), claim_a_slot, (locks, zeros(2000), 1500))
        assert locks[0] == 0

    # On a GPU, only the wait for the lock looks for a failure.
    start = ct.kernel(lambda locks, slots, bad: ct.spawn(claim_a_slot, (9,), (locks, slots, bad)))
    assert start.explain((zeros(1), zeros(9), 5), "sm_90a").code.count("bar.red.or") == 1


def test_a_task_may_be_spawned_under_the_lock_that_it_takes(run):
    @ct.kernel
    def grow(locks, count, depth):
        with ct.critical(locks):
            ct.store(count, 0, ct.load(count, 0, ()) + 1)
            if depth > 0:
                ct.spawn(grow, (3,), (locks, count, depth - 1))

    count = zeros(1)
    run(grow, zeros(1), count, 3)
    assert count[0] == 40


def test_the_interpreter_finds_what_would_go_wrong(interpret):
    @ct.kernel
    def locked(locks, index):
        with ct.critical(locks, index):
            pass

    @ct.kernel
    def racing(x):
        ct.grid_barrier()
        ct.store(x, ct.bid(0), ct.load(x, 1 - ct.bid(0), ()))

    with pytest.raises(ct.TileError, match="never gets its lock: expected 0 in it, got 1"):
        interpret(locked, zeros(1) + 1, 0)
    with pytest.raises(ct.TileError, match="the lock is outside its array"):
        interpret(locked, zeros(1), 1)
    with pytest.raises(ct.TileError, match="races with block"):
        interpret(racing, zeros(2), grid=(2,))


@ct.kernel
def waiting():
    ct.grid_barrier()


@ct.kernel
def idle():
    pass


def holding(locks, action):
    with ct.critical(locks):
        action()


def naming(locks):
    with ct.critical(locks) as lock:
        print(lock)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: holding(x, ct.grid_barrier), "a barrier could deadlock inside a critical"),
        (lambda x: holding(x, lambda: holding(x, int)), "another lock could deadlock"),
        (lambda x: (ct.grid_barrier(), ct.cluster_barrier(2)), "another kind or size"),
        (lambda x: (ct.cluster_barrier(4), ct.cluster_barrier(2)), "another kind or size"),
        (lambda x: ct.spawn(waiting, (2,)), "cannot be in a kernel that is spawned"),
        (lambda x: (ct.spawn(idle, (1,)), ct.grid_barrier()), "cannot be in a kernel that spawns"),
        (lambda x: ct.cluster_barrier(9), "a cluster of 2 to 8 blocks, got 9"),
        (naming, "with no 'as'"),
    ],
)
def test_mistakes(interpret, mistake, message):
    @ct.kernel
    def start(x):
        mistake(x)

    with pytest.raises(ct.TileError, match=message) as failure:
        interpret(start, zeros(2))
    assert "test_synchronizing.py" in str(failure.value)


def test_a_lock_is_an_int32(interpret):
    @ct.kernel
    def start(x):
        holding(x, int)

    with pytest.raises(ct.TileTypeError, match="expected one int32 for a lock, got float64"):
        interpret(start, np.zeros(1))


def test_an_older_gpu_has_no_clusters():
    with pytest.raises(ct.TileError, match="expected sm_90a, got sm_80"):
        pass_around.explain((zeros(2, 200), 1, 2), "sm_80")
