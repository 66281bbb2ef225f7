"""Atomic accesses, and the order that they give to the others."""

import numpy as np
import pytest

from harness import FLOATS, check_equal, output, place, random, unsigned


def as_unsigned(function):
    return lambda a, b: function(unsigned(a), unsigned(b)).view(a.dtype)


ON_NUMBERS = {"add": np.add, "exchange": lambda a, b: b, "min": np.fmin, "max": np.fmax}
ON_INTEGERS = {
    "umin": as_unsigned(np.minimum),
    "umax": as_unsigned(np.maximum),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def test_each_update_happens_once(target):
    # So few elements that a GPU's threads hold copies of them.
    count, active = 7, np.arange(7) < 6
    groups = {
        "f16": {"add": np.add},
        "bf16": {"add": np.add},
        "f32": ON_NUMBERS,
        "f64": ON_NUMBERS,
        "i32": ON_NUMBERS | ON_INTEGERS,
        "i64": ON_NUMBERS | ON_INTEGERS,
    }
    arrays = []
    for element, updates in groups.items():
        shape = (len(updates), count)
        memory, values = (random(element, shape, limit=50, writable=True) for _ in range(2))
        if element in FLOATS:
            memory.bits[:, 0] = values.bits[:, 1] = place(element, np.nan).bits
        arrays.append((memory, values, output(element, (*shape, 9))))
    before = [memory.values for memory, _, _ in arrays]

    def kernel(k, *views):
        for i, updates in enumerate(groups.values()):
            memory, values, old = views[3 * i : 3 * i + 3]
            for row, kind in enumerate(updates):
                pointers = memory.base().offset(k.iota(count) + row * count)
                value = values.load((1, count), (row, 0)).reshape(count)
                seen = pointers.atomic(kind, value, mask=k.iota(count) < 6)
                old.store(seen.reshape(1, count, 1).broadcast_to((1, count, 9)), (row, 0, 0))

    target.run(kernel, *(array for group in arrays for array in group))
    for updates, (memory, values, old), first in zip(groups.values(), arrays, before, strict=True):
        rows = zip(updates.values(), first, values.values, strict=True)
        updated = [update(a, b) for update, a, b in rows]
        check_equal(memory, np.where(active, updated, first), label=memory.element)
        check_equal(old, np.where(active, first, 0)[..., None].repeat(9, 2), label=old.element)


def test_compare_and_swap_compares_bits(target):
    memory = place("f32", [0.0, -0.0, np.nan, 1.0], writable=True)
    expected, old = place("f32", [0.0, 0.0, np.nan, 2.0]), output("f32", (4,))

    def kernel(k, memory, expected, old):
        old.store(memory.base().offset(k.iota(4)).atomic("cas", expected.load((4,)), 7))

    target.run(kernel, memory, expected, old)
    check_equal(memory, np.array([7, -0.0, 7, 1]), signed_zeros=True)
    check_equal(old, np.array([0.0, -0.0, np.nan, 1.0]), signed_zeros=True)


def test_load_and_store_each_width(target):
    sources = [random(element, (70,)) for element in ("i1", "i8", "bf16", "f32", "index")]
    copies = [output(source.element, (70,)) for source in sources]

    def kernel(k, *views):
        for source, copy in zip(views[: len(sources)], views[len(sources) :], strict=True):
            values = source.base().offset(k.iota(70)).atomic("load", order="acquire system")
            copy.base().offset(k.iota(70)).atomic("store", values, order="release block")

    target.run(kernel, *sources, *copies)
    for source, copy in zip(sources, copies, strict=True):
        check_equal(copy, source.values, label=copy.element)


def test_blocks_share_a_histogram_and_a_counter(target):
    blocks, size = 12, 300
    keys = random("i32", (blocks * size,), limit=2)
    bins, counter = place("f32", np.zeros(5), writable=True), place("i64", [0], writable=True)
    tickets = output("i64", (blocks, size))

    def kernel(k, keys, bins, counter, tickets):
        bins.base().offset(keys.load((size,), (k.block_id(0) * size,)) + 2).atomic("add", 1)
        ticket = counter.base().atomic("add", 1)
        tickets.store(ticket.broadcast_to((1, size)), (k.block_id(0), 0))

    target.run(kernel, keys, bins, counter, tickets, grid=(blocks,))
    check_equal(bins, np.bincount(keys.values + 2))
    assert (np.sort(tickets.values, axis=0) == np.arange(blocks)[:, None]).all()


def take_lock(k, lock, order):
    @k.loop_while(lambda _: lock.base().atomic("cas", 0, 1, order=order) > 0, k.index(0))
    def spin(unused):
        return unused


def add_under_lock(acquire, release):
    def kernel(k, lock, total):
        take_lock(k, lock, acquire)
        total.store(total.load((24, 24)).T + 1)
        lock.base().atomic("store", 0, order=release)

    return kernel


def test_lock_orders_the_whole_block(target):
    lock, total = place("i32", [0], writable=True), random("i32", (24, 24), writable=True)
    before = total.values
    target.run(add_under_lock("acquire device", "release device"), lock, total, grid=(9,))
    check_equal(total, before.T + 9)


def test_failure_under_a_lock_stops_those_that_wait(target):
    if target.name == "cuda":
        pytest.skip("CUDA prints a report of its own")

    def kernel(k, lock):
        take_lock(k, lock, "relaxed device")
        k.check(k.block_id(0) < 0, "the holder gave up")

    assert "the holder gave up" in target.refuse(kernel, place("i32", [0]), grid=(64,))


@pytest.mark.parametrize(
    "orders",
    [
        ("relaxed device", "release device"),
        ("acquire device", "relaxed device"),
        ("acquire block", "release block"),
    ],
    ids=str,
)
def test_interpreter_sees_a_lock_that_orders_nothing(interpreter, orders):
    arguments = place("i32", [0]), random("i32", (24, 24))
    error = interpreter.refuse(add_under_lock(*orders), *arguments, grid=(2,))
    assert "races with block (0, 0, 0)" in error


def test_interpreter_sees_a_wait_that_never_ends(interpreter):
    kernel = add_under_lock("acquire device", "release device")
    assert "never ends" in interpreter.refuse(kernel, place("i32", [1]), random("i32", (24, 24)))


def test_products_are_added_atomically_and_under_a_lock(target):
    a, b = random("f16", (64, 256), limit=3), random("f16", (256, 64), limit=3)
    added, locked = (place("f32", np.zeros((64, 64)), writable=True) for _ in range(2))

    def kernel(k, a, b, added, locked, lock):
        start = k.block_id(0) * 64

        @k.loop(start, start + 64, 32, k.constant(0, "f32", (64, 64)))
        def product(at, acc):
            return k.dot(a.load((64, 32), (0, at)), b.load((32, 64), (at, 0)), acc)

        added.base().offset(k.iota(64).reshape(64, 1) * 64 + k.iota(64)).atomic("add", product)
        take_lock(k, lock, "acquire device")
        locked.store(locked.load((64, 64)) + product)
        lock.base().atomic("exchange", 0, order="release device")

    target.run(kernel, a, b, added, locked, place("i32", [0], writable=True), grid=(4,))
    check_equal(added, a.f64 @ b.f64)
    check_equal(locked, a.f64 @ b.f64)


def test_load_keeps_its_place_before_an_update(target):
    memory, old = random("i32", (100,), writable=True), output("i32", (100,))
    before = memory.values

    def kernel(k, memory, old):
        loaded = memory.load((100,))

        # Pointers that a loop carries pass through scratch memory on a CPU.
        @k.loop(0, memory.extent(0), 50, memory.base().offset(k.iota(50)))
        def end(_, pointers):
            pointers.atomic("add", 1)
            return pointers.offset(50)

        old.store(loaded)

    target.run(kernel, memory, old)
    check_equal(old, before)
    check_equal(memory, before + 1)
