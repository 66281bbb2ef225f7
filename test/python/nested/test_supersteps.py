"""What each operation of a program means, among the threads of one process."""

import os
import signal
import threading

import numpy as np
import pytest

import tilec as ct
from tilec import nested

from .machines import DEEP, beside_two_cores, flat


def run(function, *args, machine=None):
    nested.run(nested.program(function), args, machine or flat(3))


def zeros(*shape):
    return np.zeros(shape, "i8")


@ct.kernel
def add(x, amount):
    at = (0,) * x.ndim
    ct.store(x, at, ct.load(x, at, (16,) * x.ndim) + amount)


def test_a_site_knows_its_place():
    def describe():
        return ct.astile(
            (
                nested.position(),
                nested.peers(),
                nested.children(),
                nested.workers(),
                nested.levels(),
            ),
            dtype=ct.int64,
        )

    def below():
        return nested.gather(nested.pardo(describe))

    def program(upper, lower):
        nested.gather(nested.pardo(describe), upper)
        nested.gather(nested.pardo(below), lower)

    upper, lower = zeros(3, 5), zeros(5, 5)
    run(program, upper, lower, machine=DEEP)
    assert upper.tolist() == [[0, 3, 2, 2, 1], [1, 3, 2, 2, 1], [2, 3, 1, 1, 1]]
    assert lower.tolist() == [[0, 2, 1, 1, 0], [1, 2, 1, 1, 0]] * 2 + [[0, 1, 1, 1, 0]]


@pytest.mark.parametrize(
    ("weights", "sizes"),
    [(None, [3, 4, 3]), ((5, 0, 5), [5, 0, 5]), (np.array([0.1, 0.1, 0.8], "f4"), [1, 1, 8])],
)
def test_weights_size_the_parts_of_all_that_a_pardo_takes(weights, sizes):
    def program(x, out, weights):
        first, second = nested.scatter(x), nested.scatter(x, weights)
        nested.gather(nested.pardo(lambda a, b: 100 * a.shape[0] + b.shape[0], first, second), out)

    out = zeros(3)
    run(program, zeros(10), out, weights)
    assert out.tolist() == [101 * size for size in sizes]


@pytest.mark.parametrize("machine", [flat(1), flat(3), beside_two_cores("sim:sm_75")])
def test_each_site_has_its_own_copy(machine):
    def program(x, shared, out, seen):
        parts = nested.scatter(x, None)
        nested.launch(add, (1,), (x, 100))

        def work(mine):
            nested.launch(add, (1,), (mine, 10))
            nested.launch(add, (1,), (shared, 1))
            return shared

        nested.pardo(work, parts)
        nested.copy(nested.gather(nested.pardo(work, parts)).slice(0, 0, 2), seen)
        nested.gather(parts, out)

    x, shared, out, seen = np.arange(6), zeros(2), zeros(6), zeros(2)
    run(program, x, shared, out, seen, machine=machine)
    assert (x - np.arange(6)).tolist() == [100] * 6 and (out - np.arange(6)).tolist() == [20] * 6
    assert (shared.tolist(), seen.tolist()) == ([0, 0], [1, 1])


@pytest.mark.parametrize("machine", [flat(3), beside_two_cores("sim:sm_75")])
def test_arguments_may_overlap_and_have_any_strides(machine):
    def program(x, out, weights):
        def shift(mine):
            nested.copy(mine.slice(1, 0, 3), mine.slice(1, 1, 4))
            return mine

        nested.gather(nested.pardo(shift, nested.scatter(x, weights)), out)

    whole = np.arange(48).reshape(6, 8)
    expected = whole.copy()
    expected[::-1, ::2] = whole[:, :4][:, [0, 0, 1, 2]]
    weights = np.ones(4 - len(machine.to_dict()["children"]))
    run(program, whole[:, :4], whole[::-1, ::2], weights, machine=machine)
    np.testing.assert_array_equal(whole, expected)


def test_parts_are_carried_through_loops_and_branches():
    def program(x, out, times):
        parts = nested.scatter(x)

        def increase(mine):
            nested.launch(add, (1,), (mine, 1))
            return mine

        for step in range(times):
            if step == 7:
                break
            parts = nested.pardo(increase, parts) if step % 2 else parts
        nested.gather(parts, out)

    for times, added in (0, 0), (5, 2), (99, 3):
        out = zeros(5)
        run(program, np.arange(5), out, times)
        assert (out - np.arange(5)).tolist() == [added] * 5


def test_exchange():
    def program(rows, counts):
        def send():
            me = nested.position()
            mine = nested.empty((3, 2), ct.int64)
            ct.store(mine, (0, 0), 10 * me + ct.arange(6, dtype=ct.int64).reshape((3, 2)))
            return nested.exchange(mine, [me, 0, 3 - me])

        came, sizes = nested.pardo(send)
        nested.gather(came, rows)
        nested.gather(sizes, counts)

    rows, counts = zeros(9, 2), zeros(9)
    run(program, rows, counts)
    assert rows[:, 0].tolist() == [10, 20, 22, 0, 2, 4, 12, 14, 24]
    assert counts.tolist() == [0, 1, 2, 0, 0, 0, 3, 2, 1]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "u8", "f2", "f4", "f8"])
def test_aggregate(dtype):
    def program(x, out, how: ct.Constant[str]):
        nested.gather(
            nested.pardo(lambda mine: nested.aggregate(mine, how), nested.scatter(x)), out
        )

    x = np.array([[3, -100, 7], [-1, -100, 7], [2, 5, 100]]).astype(dtype)
    if x.dtype.kind == "f":
        x[0, 2] = np.nan
    for how, expected in (
        ("sum", x[0] + x[1] + x[2]),
        ("min", np.fmin.reduce(x)),
        ("max", np.fmax.reduce(x)),
        ("concat", x),
    ):
        expected = np.vstack([expected] * 3)
        out = np.zeros_like(expected)
        run(program, x, out, how)
        np.testing.assert_array_equal(out, expected)


def test_loads_pad_and_stores_drop(capfd):
    def program(x):
        print(ct.load(x, offset=-1, shape=(5,), padding_value=9), ct.sum(ct.load(x, 0, (2,))))
        ct.store(x, offset=2, tile=ct.full((4,), 7, ct.int64))

    whole = np.arange(5)
    run(program, whole[1:4])
    assert capfd.readouterr().out.split() == ["[9,", "1,", "2,", "3,", "9]", "3"]
    assert whole.tolist() == [0, 1, 2, 7, 4]


@ct.kernel
def insist(condition):
    assert condition, "it is not so"


def in_children(function):
    return lambda x: nested.pardo(function, nested.scatter(x)) and None


def skip_a_collective(mine):
    if nested.position() != 1:
        nested.aggregate(1)


def fail_before_a_collective(mine):
    nested.launch(insist, (1,), (nested.position() != 2,))
    nested.aggregate(1)


def reuse_parts(x):
    parts = nested.scatter(x)
    nested.pardo(lambda: nested.gather(parts))


MISTAKES = [
    (in_children(skip_a_collective), r"expected every peer at a sum.* but peer 1 is at the end"),
    (in_children(fail_before_a_collective), "assertion failed: .*it is not so"),
    (
        in_children(lambda mine: nested.aggregate(mine)),
        r"a sum, 3 long, of i64 .* is at a sum, 4 long",
    ),
    (
        in_children(lambda mine: nested.exchange(mine, [1, 1])),
        "a count for each of the 3 peers, got 2",
    ),
    (
        in_children(lambda mine: nested.exchange(mine, [5, -1, -1])),
        "counts of 0 or more that add up",
    ),
    (in_children(lambda mine: nested.scatter(mine)), "a child cannot return parts"),
    (lambda x: nested.scatter(x, [1, 2]) and None, "a weight for each of the 3 children, got 2"),
    (
        lambda x: nested.scatter(x, [0, 0, 0]) and None,
        "finite weights of 0 or more that are not all 0",
    ),
    (
        lambda x: nested.gather(nested.scatter(x), x.slice(0, 0, 4)) and None,
        r"got \(10,\) and \(4,\)",
    ),
    (
        lambda x: (
            nested.gather(nested.pardo(lambda: nested.zeros((1, nested.position()), x.dtype)))
            and None
        ),
        "parts that differ only along axis 0",
    ),
    (
        lambda x: nested.empty(5 - x.shape[0], x.dtype) and None,
        r"cannot make an array of shape \(-5,\)",
    ),
    (lambda x: nested.empty((2**40, 2**10), x.dtype) and None, "cannot allocate"),
    (lambda x: nested.copy(x, nested.empty(10, ct.int32)), "arrays of one dtype and rank"),
    (lambda x: nested.launch(add, (5 - x.shape[0],), (x, 1)), "grid"),
    (lambda x: nested.launch(add, (1,), (nested.scatter(x), 1)), "a kernel cannot take parts"),
    (lambda x: nested.gather(x), "expected what scatter or pardo gives"),
    (lambda x: nested.aggregate(x, "mean"), "a way to combine among"),
    (lambda x: ct.store(x, ct.bid(0), 1), "can be used only in a kernel"),
    (lambda x: nested.scatter(x, nested.zeros(3, ct.uint16)), "weights to have a signed dtype"),
    (reuse_parts, "a child cannot use its parent's parts"),
]


@pytest.mark.parametrize(("function", "message"), MISTAKES)
def test_a_mistake_is_a_located_error_and_the_next_run_works(function, message):
    x = np.arange(10)
    with pytest.raises(ct.TileError, match=message) as caught:
        run(function, x)
    assert caught.value.positions[0].file == __file__
    run(lambda x: nested.gather(nested.pardo(lambda mine: mine, nested.scatter(x)), x) and None, x)
    assert x.tolist() == list(range(10))


def test_a_read_only_argument_is_not_written():
    x = np.arange(3)
    x.flags.writeable = False
    run(in_children(lambda mine: nested.launch(add, (1,), (mine, 1))), x)
    with pytest.raises(ct.TileError, match="read-only"):
        run(lambda x: nested.launch(add, (1,), (x, 1)), x)
    assert x.tolist() == [0, 1, 2]


def test_programs_and_kernels_are_not_confused():
    with pytest.raises(ct.TileTypeError, match="scatter can be used only in a program"):
        ct.launch(None, (1,), ct.kernel(lambda x: nested.scatter(x)), (zeros(3),))
    with pytest.raises(ct.TileTypeError, match="expected a function marked as a program"):
        nested.run(add, (zeros(3), 1))
    with pytest.raises(ct.TileTypeError, match="a program cannot be called"):
        nested.program(reuse_parts)(zeros(3))


def test_an_interrupt_stops_every_child():
    def spin(mine):
        while nested.position() == 2:
            pass

    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run(in_children(spin), zeros(3))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_child_of_a_fork_has_threads_of_its_own():
    out, program = (
        zeros(3),
        nested.program(lambda out: nested.gather(nested.pardo(nested.position), out) and None),
    )
    nested.run(program, (zeros(3),), flat(3))
    if (child := os.fork()) == 0:
        signal.alarm(60)
        nested.run(program, (out,), flat(3))
        os._exit(out.tolist() != [0, 1, 2])
    assert os.waitpid(child, 0)[1] == 0


def test_equal_lengths_are_cut_alike_on_unequal_children():
    def program(x, out):
        earlier, apart = (
            nested.pardo(lambda mine: mine, nested.scatter(x, [3, 1])),
            nested.scatter(x),
        )
        nested.pardo(lambda mine: None, apart)
        sizes = nested.pardo(
            lambda *parts: tuple(each.shape[0] for each in parts), earlier, nested.scatter(x), apart
        )
        for row in ct.static_iter(range(3)):
            nested.gather(sizes[row], out.slice(0, 2 * row, 2 * row + 2))

    out = zeros(6)
    run(program, zeros(100), out, machine=beside_two_cores("cpu"))
    assert out.tolist() == [75, 25] * 3


def test_no_rows_need_no_weight():
    out = zeros(3) + 9
    run(
        lambda x, out: (
            nested.gather(
                nested.pardo(lambda mine: mine.shape[0], nested.scatter(x, [0, 0, 0])), out
            )
            and None
        ),
        zeros(0),
        out,
    )
    assert not out.any()
