"""What runs in parallel, and that results, failures and memory are as on one thread."""

from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import bitonic
import evaluator
import queens
import render
import tilec as ct
import tree_sum
from bitonic import Leaf, Node, Tree
from splitting import call_split

compiled_only = pytest.mark.on("cpu", "sim:sm_90a", "cuda")


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@compiled_only
def test_work_and_critical_path_count_calls():
    measures = ct.parallel(fibonacci).measure(12)
    # The public function is one more call, and a second call starts a step after the first.
    assert (measures.work, measures.critical_path) == (2 * fibonacci(13) - 1 + 1, 12 + 2)


def in_conditions(n: int) -> int:
    return (in_conditions(n - 1) if n else 1) + (in_conditions(n - 1) if n else 1)


def in_a_sum(n: int) -> int:
    return n + in_a_sum(n - 1) + in_a_sum(n - 1) + in_a_sum(n // 2) if n else 1


def count_down(n: int) -> int:
    return count_down(n - 1) + 1 if n > 0 else 0


def in_chains(n: int) -> int:
    return count_down(in_chains(n - 1) % 3) + count_down(in_chains(n - 1) % 2) + n if n else 1


def in_four(n: int) -> int:
    if n < 2:
        return n
    a, b, c, d = in_four(n - 2), in_four(n - 2), in_four(n - 2), in_four(n - 2)
    return a + 2 * b + 3 * c + 4 * d + 1


def in_a_loop(n: int) -> int:
    total = 1
    for step in range(4 if n > 1 else 0):
        total += step * in_a_loop(n - 2)
    return total


def in_statements(n: int) -> int:
    total = n
    if n > 0:
        total += in_statements(n - 1)
    if n > 1:
        if n % 7 == 0:
            total -= in_statements(n - 2)
        elif n < 99:
            total ^= in_statements(n - 1)
    return total


def in_returns(n: int) -> int:
    if n < 1:
        return 1
    first = in_returns(n - 1)
    if n == 1:
        return first
    made = Leaf(in_returns(n - 1)) if n % 2 else Leaf(2 * in_returns(n - 1))
    return made.key - 2 * first + n


@compiled_only
@pytest.mark.parametrize(
    "function", [in_statements, in_returns, in_conditions, in_a_sum, in_chains, in_four, in_a_loop]
)
def test_independent_calls_run_beside_each_other(function):
    compiled = ct.parallel(function)
    measures = compiled.measure(10)
    assert measures.work > 15 * measures.critical_path
    assert compiled(10) == call_split(compiled, 10) == function(10)


@compiled_only
def test_loops_run_beside_each_other_and_dependent_calls_do_not():
    def two_loops(n: int) -> int:
        a, b = 1, 2
        for step in range(n):
            a = (3 * a + step) % 101
        while n:
            b, n = 5 * b % 103, n - 1
        return a - b

    def in_turn(n: int) -> int:
        return count_down(count_down(n))

    measures = ct.parallel(two_loops).measure(100)
    assert measures.work > 1.9 * measures.critical_path
    assert call_split(ct.parallel(two_loops), 100) == two_loops(100)
    measures = ct.parallel(in_turn).measure(100)
    assert measures.work == measures.critical_path


@pytest.mark.on("cpu")
def test_the_examples_are_parallel_a_hundred_times_over():
    shader = render.make_julia(-0.8, 0.156)
    for measures in (
        bitonic.main.measure(12),
        queens.main.measure(10),
        render.render.measure(shader, 64),
        tree_sum.main.measure(14),
        evaluator.main.measure(16),
    ):
        assert measures.work >= 100 * measures.critical_path


@pytest.mark.on("cpu")
def test_64_threads_give_the_same_results():
    source = """if True:
        import numpy as np, bitonic, evaluator, queens, render, tree_sum
        pixels = np.zeros((128, 128), "i4")
        render.render.fill(pixels, render.make_julia(-0.8, 0.156), 128)
        found = bitonic.main(14), queens.main(11), evaluator.main(22), tree_sum.main(18)
        print(pixels.tolist(), *found)
        print(queens.main.measure(12).most_at_once)
    """

    def run(threads):
        path = os.pathsep.join(sys.path)
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "PYTHONPATH": path}
        command = [sys.executable, "-c", source]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    (alone, one), (together, many) = run(1), run(64)
    assert together == alone and " True 2680 " in alone
    assert int(one) == 1 < int(many)


def comb(length: int, tooth: int) -> int:
    """Each spawn has nearly all the work on its left."""
    return comb(length - 1, tooth) + fibonacci(tooth) if length else 0


@pytest.mark.on("sim:sm_90a", "cuda")
def test_an_unbalanced_tree_keeps_workers_busy():
    compiled = ct.parallel(comb, threads=32)
    assert compiled(100, 11) == 8900 and compiled.measure(100, 11).most_at_once >= 24


@pytest.mark.on("cuda")
def test_a_gpu_runs_ten_thousand_tasks_at_once():
    assert bitonic.main(18) and bitonic.main.heap_bytes_used < 10 * 40 * 2**18
    assert queens.main(13) == 73712 and queens.main.measure(13).most_at_once >= 10_000


def fail_somewhere(first: int, count: int, delay: int) -> int:
    if count > 1:
        half = count // 2
        return fail_somewhere(first, half, delay) + fail_somewhere(
            first + half, count - half, delay
        )
    if first == 21 and fibonacci(delay):
        raise KeyError("the first")
    return 1 // (first < 22)


def spin(n: int) -> int:
    while n:
        pass
    return n


def spin_everywhere(depth: int) -> int:
    return spin_everywhere(depth - 1) + spin_everywhere(depth - 1) if depth else spin(1)


def test_the_failure_is_the_one_that_python_meets_first(where):
    def never_gets_there(delay: int) -> int:
        return fail_somewhere(0, 32, delay) + spin_everywhere(20)

    delay = 25 if where in ("cpu", "cuda") else 9
    for function, arguments in (fail_somewhere, (0, 64, delay)), (never_gets_there, (delay,)):
        with pytest.raises(KeyError, match=r"the first .*test_tasks.py:"):
            ct.parallel(function)(*arguments)
    assert ct.parallel(fail_somewhere)(0, 21, delay) == 21


@compiled_only
def test_a_later_failure_waits_for_an_earlier_one():
    with pytest.raises(KeyError):
        call_split(ct.parallel(fail_somewhere), 0, 64, 9)
    with pytest.raises(ZeroDivisionError):
        call_split(ct.parallel(fail_somewhere), 0, 64, 0)


def test_endless_recursion_and_growth_raise(where):
    def branch(n: int) -> int:
        return branch(n + 1) + branch(n + 2) if n >= 0 else 7

    def grow_too_much(depth: int) -> bool:
        return bitonic.survey(bitonic.grow(depth, 0))[0] == 0

    for function, error, good in (branch, RecursionError, -1), (grow_too_much, MemoryError, 3):
        compiled = ct.parallel(function, heap_bytes=1 << 18, stack_bytes=1 << 18)
        with pytest.raises(error):
            compiled(30)
        assert compiled(good) == function(good)


@dataclass(frozen=True)
class Search:
    left: Search | None
    key: int
    right: Search | None


def insert(tree: Search | None, key: int) -> Search:
    if tree is None:
        return Search(None, key, None)
    if key < tree.key:
        return Search(insert(tree.left, key), tree.key, tree.right)
    return Search(tree.left, tree.key, insert(tree.right, key)) if key > tree.key else tree


def mirror(tree: Tree) -> Tree:
    return (
        Node(mirror(tree.right), mirror(tree.left)) if isinstance(tree, Node) else Leaf(-tree.key)
    )


def test_reuse_spares_what_is_shared():
    def use(count: int) -> tuple[Search | None, Search | None, Tree, Tree, Tree]:
        half: Search | None = None
        whole: Search | None = None
        for step in range(count):
            whole = insert(whole, step * 37 % 41)
            half = whole if step == count // 2 else half
        shared = bitonic.grow(5, 1)
        return half, whole, mirror(shared), mirror(mirror(Node(shared, shared))), shared

    assert ct.parallel(use)(60) == use(60)


@compiled_only
def test_workers_pass_freed_memory_on(where):
    def churn(rounds: int, depth: int) -> int:
        total = 0
        for _ in range(rounds):
            total = bitonic.survey(mirror(bitonic.grow(depth, total % 5)))[0]
        return total

    rounds, depth = (30, 10) if where.startswith("sim") else (200 if where == "cuda" else 40, 18)
    compiled = ct.parallel(churn)
    compiled(rounds, depth)
    assert compiled.heap_bytes_used < 10 * 40 * 2**depth
    assert compiled(3, 5) == churn(3, 5)


def add_in_a_loop(tree: Tree, rounds: int) -> int:
    total = 0
    for _ in range(rounds):
        tree = mirror(tree)
        total += bitonic.survey(tree)[0]
    return total


def add_on_the_way_down(tree: Tree, rounds: int) -> int:
    return bitonic.survey(tree)[0] + add_on_the_way_down(mirror(tree), rounds - 1) if rounds else 0


def add_anew(tree: Tree, rounds: int) -> int:
    return bitonic.survey(tree)[0] + add_anew(bitonic.grow(12, rounds), rounds - 1) if rounds else 0


@pytest.mark.on("cpu")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("function", [add_in_a_loop, add_on_the_way_down, add_anew])
def test_calls_beside_each_other_keep_few_dead_trees(function, threads):
    def run(rounds: int) -> int:
        return function(bitonic.grow(12, 1), rounds)

    compiled = ct.parallel(run, threads=threads)
    compiled(300)
    assert compiled.heap_bytes_used < 10 * 40 * 2**12
    assert compiled(3) == run(3)


@pytest.mark.on("cpu")
def test_looking_ahead_keeps_within_small_limits():
    def last_goes_deep(depth: int, width: int) -> int:
        total = 1
        for step in range(width if depth else 0):
            total += last_goes_deep(depth - 1 if step == width - 1 else 0, width)
        return total

    def flat(count: int) -> int:
        total = 0
        for _ in range(count):
            total += fibonacci(10)
        return total

    assert ct.parallel(last_goes_deep, stack_bytes=1 << 24)(20_000, 100) == 2_000_001
    assert ct.parallel(flat, heap_bytes=8192, stack_bytes=4096)(100_000) == 5_500_000


@pytest.mark.on("cpu")
def test_the_sort_needs_little_more_than_its_tree():
    assert bitonic.main(16) and bitonic.main.heap_bytes_used < 2 * 40 * 2**16


@pytest.mark.on("cpu", "cuda")
def test_threads_may_call_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(queens.main, [8, 9, 10, 8] * 2)) == [92, 352, 724, 92] * 2


def test_a_frame_may_be_large(tmp_path, monkeypatch):
    names = [f"v{index}" for index in range(200)]
    (tmp_path / "wide.py").write_text(
        "def wide(n: int) -> int:\n    if n == 0:\n        return 1\n"
        + "".join(f"    {name} = n ^ {index}\n" for index, name in enumerate(names))
        + "    total = wide(n - 1) + wide(n - 1)\n"
        + "".join(f"    total = total * 3 % 1009 ^ {name}\n" for name in names)
        + "    return total\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "wide", raising=False)
    from wide import wide

    assert ct.parallel(wide)(7) == wide(7)


@pytest.mark.on("interp")
def test_limits_and_measures_are_checked():
    with pytest.raises(ct.TileValueError, match="threads to be from 1"):
        ct.parallel(fibonacci, threads=0)
    with pytest.raises(ct.TileValueError, match="no tasks to measure"):
        ct.parallel(fibonacci).measure(3)
