"""A parallel function gives what the function itself does."""

from __future__ import annotations

import functools
import itertools
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.typing import NDArray

import bitonic
import evaluator
import queens
import render
import tilec as ct
import tree_sum
from bitonic import Leaf, Node, Tree

SCALE = 3


@dataclass(frozen=True)
class Link:
    head: tuple[float, bool]
    rest: Link | None = None


def check(function, *calls, ulps=0):
    compiled = ct.parallel(function)
    for arguments in calls:
        try:
            expected = function(*arguments)
            if isinstance(expected, int) and not -(2**63) <= expected < 2**63:
                raise OverflowError
        except (ArithmeticError, IndexError, ValueError) as error:
            with pytest.raises(type(error)):
                compiled(*arguments)
        else:
            found = compiled(*arguments)
            if ulps and math.isfinite(expected) and found != expected:
                assert abs(found - expected) <= ulps * math.ulp(expected), arguments
            else:
                assert repr(found) == repr(expected), arguments


@pytest.mark.on("interp", "cpu", "sim", "cuda")
def test_examples():
    check(bitonic.main.__wrapped__, [0], [6])
    check(bitonic.sort, [bitonic.grow(4, 1), True], [Node(Leaf(1), Node(Leaf(2), Leaf(3))), False])
    check(render.main.__wrapped__, [6])
    check(tree_sum.main.__wrapped__, [8])
    check(evaluator.main.__wrapped__, [9, 0.7])
    assert [queens.main(size) for size in (1, 3, 6)] == [1, 0, 4]


def test_a_shader_fills_an_array():
    pixels, shader = np.zeros((5, 5), "i4"), render.make_julia(-0.8, 0.156)
    render.render.fill(pixels, shader, 5)
    assert pixels.tolist() == [
        [shader(2 * x / 5 - 1, 1 - 2 * y / 5) for x in range(5)] for y in range(5)
    ]
    with pytest.raises(ct.TileValueError, match="a result of 25 numbers, got 4"):
        render.render.fill(pixels, shader, 2)


def test_fold_and_unfold_take_any_recursive_data():
    def add_halves(count: int, scale: float) -> float:
        links: Link | None = ct.unfold(
            count,
            lambda n: n == 0,
            lambda n: None,
            lambda n: (n - 1,),
            lambda rest: Link((0.5, True), rest),
        )
        return ct.fold(links, {None: lambda: 0.0, Link: lambda head, rest: scale * head[0] + rest})

    check(add_halves, [0, 1.0], [7, 3.0])


def test_the_command(where):
    def run(file, *arguments):
        command = [sys.executable, "-m", "tilec", "run", file, "--target", where, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    result = run(bitonic.__file__, "3")
    assert result.stdout == "True\n" and f" s on {where}, after " in result.stderr
    assert run(queens.__file__, "64").stderr.startswith(
        "error: OverflowError: the result does not fit 64 bits"
    )
    assert run(queens.__file__, "1.5").stderr.startswith("error: argument 'size': expected int")


def of_integers(how: int, a: int, b: int) -> int:
    match how:
        case 0:
            return a + b
        case 1:
            return a - b
        case 2:
            return a * b
        case 3:
            return a // b
        case 4:
            return a % b
        case 5 | 6:
            return a << min(b, 99) if how == 5 else a >> b
        case 7:
            return (a and b) or ~a
    return a**3 if b else abs(a)


def of_floats(how: int, a: float, b: float) -> float:
    if how < 2:
        return a // b if how else a % b
    if how < 4:
        return max(a, b) if how == 2 else a / b
    return abs(a) ** b if how == 4 else math.sqrt(a) + math.log(b)


def test_arithmetic(where):
    whole = [0, 1, -1, 7, -13, 63, 64, 2**32, 2**63 - 1, -(2**63)]
    check(of_integers, *itertools.product(range(9), whole, whole))
    real = [0.0, -0.0, 0.1, -7.5, 3.0, 1e300, math.inf, -math.inf, math.nan]
    check(of_floats, *itertools.product(range(4), real, real))
    # A GPU lacks the C library, so there math.md's bounds hold.
    ulps = 0 if where in ("cpu", "interp") else 2
    check(of_floats, *itertools.product([4, 5], real, real), ulps=ulps)


def test_the_truth_of_a_node_and_large_constants():
    def use(links: Link | None) -> tuple[float, Link, int, int]:
        first = links.head[0] if links else 0.0
        return first, links or Link((2.0, not links)), 2**63 - 1, -(1 << 63)

    check(use, [None], [Link((1.5, False))])


@dataclass(frozen=True)
class Bag:
    count: int

    def __len__(self):
        return self.count


def test_a_truth_of_its_own_is_refused():
    def is_full(bag: Bag | None) -> bool:
        return not not bag  # noqa: SIM208

    with pytest.raises(ct.TileTypeError, match="Bag has a truth of its own"):
        ct.parallel(is_full)(Bag(0))


def test_loops_and_lists():
    def build(count: int) -> tuple[Link | None, int]:
        links: Link | None = None
        for n in range(count, -1, -2):
            if n % 3 == 0:
                continue
            links = Link(rest=links, head=(n / 4, 4 < n <= 8))
            if n == 13:
                break
        else:
            count += 100
        cursor = links
        while cursor is not None and not cursor.head[1]:
            cursor, count = cursor.rest, count + math.floor(cursor.head[0])
        return links, count

    check(build, [-1], [1], [10], [17])


def compose(f: Callable[[int], int], g: Callable[[int], int]) -> Callable[[int], int]:
    return lambda x: f(g(x))


def add_leaves(tree: Tree, then: Callable[[int], int]) -> int:
    if isinstance(tree, Leaf):
        return then(tree.key)
    left, right = tree.left, tree.right
    return add_leaves(left, lambda a: add_leaves(right, lambda b: then(a + b)))


def test_closures_and_continuations():
    def use(tree: Tree, outer: Callable[[int], int], step: int) -> int:
        def count_down(n: int) -> int:
            return 0 if n <= 0 else step + count_down(n // 1000)

        return add_leaves(tree, compose(outer, count_down))

    offset = 5
    check(use, [bitonic.grow(3, 1), lambda x: x * SCALE + offset, 2], [Leaf(7), lambda x: -x, 9])


def test_a_changed_global_is_seen(monkeypatch):
    @ct.parallel
    def scale(x: int = 2) -> int:
        return SCALE * x

    assert scale() == 6
    monkeypatch.setitem(globals(), "SCALE", 4)
    assert scale(x=5) == 20


def test_arrays_are_read_in_place():
    def pick(x: NDArray[np.uint8], y: NDArray[np.float32], at: int) -> float:
        return float(x[at]) + float(y[len(y) - 1])

    x, y = np.arange(250, 256, dtype="u1")[::-2], np.array([0.5, 0.25], "f4")
    check(pick, *([x, y, at] for at in range(-4, 4)))


def measure(links: Link | None) -> int:
    return 0 if links is None else 1 + measure(links.rest) % 1_000_003


def is_even(n: int) -> bool:
    return True if n == 0 else is_odd(n - 1)


def is_odd(n: int) -> bool:
    return False if n == 0 else is_even(n - 1)


def make_links(count: int, rest: Link | None) -> Link | None:
    return make_links(count - 1, Link((0.5, True), rest)) if count else rest


def test_depth(where):
    depth = 100_000 if where in ("cpu", "cuda") else 5000
    assert ct.parallel(measure)(ct.parallel(make_links, stack_bytes=4096)(depth, None)) == depth
    assert ct.parallel(is_odd)(depth + 1)


def test_memory_is_reused_and_a_limit_is_an_error(where):
    def churn(rounds: int, length: int) -> int:
        total = 0
        for _ in range(rounds):
            dropped, shared = bitonic.grow(3, 1), make_links(length, None)
            total += (
                measure(shared) + measure(Link((0.0, False), shared)) + isinstance(dropped, Leaf)
            )
        return total

    small = ct.parallel(churn, heap_bytes=1 << 16, stack_bytes=1 << 14, threads=1)
    with pytest.raises(MemoryError, match=r"raise heap_bytes .*test_language.py:"):
        small(1, 10_000)
    with pytest.raises(RecursionError, match="raise stack_bytes"):
        small(1, 1900)
    assert small(1, 10) == 21
    if where == "cpu":
        used = small.heap_bytes_used
        assert (small(100_000, 10), small.heap_bytes_used) == (2_100_000, used)
        sort = ct.parallel(bitonic.main, threads=1)
        assert sort(12) and sort.heap_bytes_used <= 1.1 * 40 * 2**12


@pytest.mark.on("interp", "cpu", "sim:sm_90a")
def test_an_interrupt_ends_a_loop():
    @ct.parallel
    def spin(n: int) -> int:
        while n:
            pass
        return n

    assert spin(0) == 0
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spin(1)


def mutates(leaf: Leaf) -> None:
    leaf.key = 1


def lacks_an_annotation(leaf) -> int:
    return 1


def builds_a_list(leaf: Leaf) -> int:
    return len([leaf])


def changes_what_is_captured(leaf: Leaf) -> int:
    get: Callable[[], int] = lambda: leaf.key  # noqa: E731
    leaf = Leaf(2)
    return get()


def assumes_a_class(tree: Tree) -> int:
    return tree.key


def changes_a_type(leaf: Leaf) -> float:
    total = 0
    while total < 3:
        total += 0.5
    return total


def may_not_assign(leaf: Leaf) -> int:
    if leaf.key:
        found = 1
    return found


@pytest.mark.parametrize(
    ("function", "line", "message"),
    [
        (mutates, 1, "data never changes"),
        (lacks_an_annotation, 0, "an annotation for 'leaf'"),
        (builds_a_list, 1, "cannot use List"),
        (changes_what_is_captured, 2, "'leaf' cannot change once a closure has captured it"),
        (assumes_a_class, 1, "tell its classes apart"),
        (changes_a_type, 2, "enters the loop as int"),
        (may_not_assign, 3, "'found' may have no value"),
    ],
)
def test_mistakes(function, line, message):
    with pytest.raises(ct.TileError, match=message) as caught:
        ct.parallel(function)(Leaf(1))
    assert caught.value.positions[0][:2] == (__file__, function.__code__.co_firstlineno + line)


def test_arguments_are_checked_all_the_way_down():
    with pytest.raises(ct.TileTypeError, match=r"argument 'tree': expected int, got str"):
        ct.parallel(bitonic.survey)(Node(Leaf(1), Leaf("2")))


def subtract(a: int, b: int = 1) -> int:
    return a - b


def test_a_wrapper_has_its_own_signature_and_defaults():
    @functools.wraps(subtract, assigned=())
    def swapped(b: int, a: int = 100) -> int:
        return subtract(a, b)

    def use(x: int) -> int:
        return swapped(x) + 1000 * swapped(a=x, b=1)

    compiled = ct.parallel(use)
    assert (ct.parallel(swapped)(5), compiled(5)) == (95, 4095)
    swapped.__defaults__ = (7,)
    assert compiled(5) == 4002


@dataclass(frozen=True)
class Size:
    number: int

    def __init__(self, number):
        object.__setattr__(self, "number", abs(number))


def test_a_class_that_makes_itself_is_refused():
    def make(number: int) -> int:
        return Size(number).number

    with pytest.raises(ct.TileTypeError, match="does nothing when it is made"):
        ct.parallel(make)(-3)


def test_a_power_of_a_constant_is_accurate():
    def power(x: float) -> float:
        return 8.0**x

    assert math.isclose(ct.parallel(power)(21.0 * 14.3), power(21.0 * 14.3), rel_tol=3e-16)


def test_a_tail_call_after_or_takes_no_stack_and_constants_stay_shared():
    shared = Leaf(1)
    for _ in range(40):
        shared = Node(shared, shared)

    def descend(n: int) -> bool:
        return (n == 0 and isinstance(shared, Node)) or descend(n - 1)

    assert ct.parallel(descend, stack_bytes=4096)(1000)
