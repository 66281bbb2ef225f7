"""A loop that makes its calls ahead of time gives what Python does, and fails as Python does."""

from __future__ import annotations

import functools
import importlib.util
import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.typing import NDArray

import tilec as ct
from splitting import call_split
from tilec._parallel import running


@dataclass(frozen=True)
class Link:
    head: int
    rest: Link | None


@pytest.fixture
def look_ahead(tools):
    @functools.cache
    def run(text):
        passes = "--fork-check-program", "--fork-loop-tail-calls", "--fork-look-ahead"
        return tools.succeed("tile-opt", "-", *passes, "--mlir-print-debuginfo", input=text)

    return run


@pytest.fixture(autouse=True)
def interpret_after_the_pass(look_ahead, monkeypatch):
    """The interpreter always wants tasks, and reports a link that is taken at the wrong call."""
    load = running.load
    monkeypatch.setattr(
        running,
        "load",
        lambda text, target: load(look_ahead(text) if target == "interp" else text, target),
    )


@pytest.fixture
def check(look_ahead, where):
    """Compares outcomes. `listed` is how many of the program's calls can take from a list."""

    def run(function, *calls, listed):
        compiled = ct.parallel(function)
        assert look_ahead(compiled.to_mlir(*calls[0])).count("fork.wanted") == listed
        for arguments in calls:
            expected = get_outcome(function, *arguments)
            assert get_outcome(compiled, *arguments) == expected, arguments
            if where != "interp":
                assert get_outcome(call_split, compiled, *arguments) == expected, arguments

    return run


def get_outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (ArithmeticError, AssertionError, LookupError, ValueError) as error:
        return type(error)


def make_list(*heads):
    return functools.reduce(lambda rest, head: Link(head, rest), reversed(heads), None)


def mix(n: int) -> int:
    for _ in range(2):
        n = (n * 31 + 7) % 1009
    return n


def mix_unless(n: int, bad: int) -> int:
    if n == bad:
        raise KeyError
    return mix(n)


def test_sum_past_the_end_of_a_list(check):
    def main(n: int) -> int:
        total = 0
        for i in range(n):
            total = (total * 3 + mix(i)) % 1000003
        return total

    check(main, *([n] for n in (0, 1, 2, 1023, 1024, 1025, 2049)), listed=1)


def test_floats_are_added_in_order(check):
    def term(i: int) -> float:
        return 10.0 ** (mix(i) % 30) * (1 - i % 2 * 2)

    def main(n: int) -> float:
        total = 0.0
        for i in range(n, 0, -3):
            total += term(i) / n / 3
        return total

    check(main, [0], [400], listed=1)


def is_safe(board: Link | None, column: int) -> bool:
    distance = 1
    while board is not None:
        if board.head == column or abs(board.head - column) == distance:
            return False
        board, distance = board.rest, distance + 1
    return True


def count_queens(size: int, row: int, board: Link | None) -> int:
    if row == size:
        return 1
    count = 0
    for column in range(size):
        if is_safe(board, column):
            count += count_queens(size, row + 1, Link(column, board))
    return count


def count_queens_by_bits(everywhere: int, columns: int, rising: int, falling: int) -> int:
    count, free = int(columns == everywhere), everywhere & ~(columns | rising | falling)
    while free:
        queen = free & -free
        count += count_queens_by_bits(
            everywhere, columns | queen, (rising | queen) << 1, (falling | queen) >> 1
        )
        free ^= queen
    return count


def test_queens(check):
    check(count_queens, *([size, 0, None] for size in range(7)), listed=2)
    check(count_queens_by_bits, [63, 0, 0, 0], [127, 0, 0, 0], listed=1)


def test_results_may_decide_what_is_accumulated(check):
    def main(items: Link | None) -> tuple[int, int, int]:
        best, place, most = -1, -1, 0
        while items is not None:
            head, items = items.head, items.rest
            score = mix(head)
            most = max(most, score % 10)
            if score <= best:
                continue
            best, place = score // 2, head + 1
        return best, place, most

    check(main, [None], [make_list(*range(40))], listed=1)


def test_results_of_each_type(check):
    def describe(i: int) -> tuple[float, Link | None, bool, Link]:
        return i / 2, Link(i, None) if mix(i) % 2 else None, i % 3 == 0, Link(mix(i), None)

    def main(n: int) -> tuple[float, Link | None]:
        total = 0.0
        items: Link | None = None
        for i in range(n):
            half, maybe, is_third, link = describe(i)
            if is_third:
                total += half
            items = Link(link.head if maybe is None else maybe.head, items)
        return total, items

    check(main, [0], [30], listed=1)


def test_several_calls_under_conditions(check):
    def main(n: int) -> int:
        total = 0
        for i in range(n):
            total += mix(i) - mix(-i)
            if i % 3 == 0:
                continue
            total ^= mix(i * i) if i % 2 else mix(i + n)
            if i == 400:
                break
        else:
            total = -total
        return total

    check(main, [0], [10], [500], listed=4)


def test_a_call_may_decide_the_next_state(check):
    def main(seed: int, n: int) -> int:
        total = 0
        for _ in range(n):
            seed = mix(seed)
            total += mix(seed + 1)
            if seed % 50 == 0:
                return -total
        return total + seed

    check(main, *([seed, 20] for seed in range(8)), listed=2)


def test_loops_in_a_row_and_in_one_another(check):
    def main(n: int) -> int:
        total = i = 0
        while True:
            last = mix(i)
            i += 1
            if i > n:
                break
        for i in range(n):
            for j in range(i):
                total += mix(i * j + last)
        return total

    check(main, [0], [9], listed=2)


def sum_down(f: Callable[[int], int], n: int, total: int) -> int:
    return sum_down(f, n - 1, total + f(n)) if n else total


def test_tail_calls_and_closures(check):
    def main(n: int) -> int:
        return sum_down(lambda i: mix(i + n), n, 0)

    check(main, [0], [50], listed=1)


def count_up(n: int) -> Link | None:
    return Link(n, count_up(n - 1)) if n else None


def measure(items: Link | None, length: int) -> int:
    return length if items is None else measure(items.rest, length + 1)


def test_nested_calls_are_listed_as_one(check):
    def main(n: int) -> int:
        total = 0
        for i in range(n):
            total += measure(count_up(200), mix(i + 1))
        return total

    check(main, [0], [100], listed=1)


def test_the_first_failure_is_raised(check):
    def divide(a: int, b: int) -> int:
        return a // b

    def main(shifts: NDArray[np.int64], n: int, in_call: int, in_helper: int, after: int) -> int:
        total = 0
        for i in range(n):
            total += mix_unless(1 << int(shifts[i]), 1 << in_call) + divide(9, i - in_helper)
            assert i != after
        return total

    places = 0, 2, 3, 9
    cases = [(n, a, b, c) for n in (4, 6) for a in places for b in places for c in places]
    check(main, *([np.arange(5), *case] for case in cases), listed=1)


def test_calls_that_python_does_not_reach_are_not_made(check):
    def hang_from(i: int, first: int) -> int:
        while i >= first:
            pass
        return i

    def main(end: int, bad: int) -> int:
        total = 0
        for i in range(9):
            if i % 2:
                continue
            if i == end:
                break
            total += hang_from(i, min(end, bad + 1)) // (i - bad)
        return total

    check(main, [4, 8], [8, 4], [0, 0], listed=1)


def test_no_call_is_made_with_a_wrapped_number():
    def require_positive(n: int) -> int:
        assert n > 0
        return mix(n % 9)

    @ct.parallel
    def main(factor: int) -> int:
        total, power = 0, 1
        for _ in range(70):
            total += require_positive(power)
            power *= factor
        return total

    with pytest.raises(OverflowError):
        main(2)


THIRD_RESULT = mix(2)


def stop_at_a_result(bad: int) -> int:
    for i in range(9):
        if mix_unless(i, bad) == THIRD_RESULT:
            return i
    return -1


def divide_by_a_result(bad: int) -> int:
    total = 0
    for i in range(9):
        total += 5000 // (mix_unless(i, bad) - THIRD_RESULT)
    return total


def require_other(result: int) -> int:
    assert result != THIRD_RESULT
    return result


def pass_a_result_to_a_check(bad: int) -> int:
    total = 0
    for i in range(9):
        total += require_other(mix_unless(i, bad))
    return total


def raise_overflow_at_a_result(bad: int) -> int:
    for i in range(9):
        if mix_unless(i, bad) == THIRD_RESULT:
            raise OverflowError
    return 0


def overflow_a_float(bad: int) -> float:
    total = 0.0
    for i in range(9):
        total += math.exp(100_000 - mix_unless(i, bad) ** 2 * 5)
    return total


def feed_results_back(bad: int) -> int:
    total = 0
    for i in range(9):
        total = mix(total + mix_unless(i, bad))
    return total


def loop_over_a_result(bad: int) -> int:
    total = 0
    for i in range(9):
        for j in range(mix_unless(i, bad) % 4):
            total += j
    return total


@pytest.mark.parametrize(
    "function",
    [
        stop_at_a_result,
        divide_by_a_result,
        pass_a_result_to_a_check,
        raise_overflow_at_a_result,
        overflow_a_float,
        feed_results_back,
        loop_over_a_result,
    ],
)
def test_loops_that_must_wait_for_results(check, function):
    check(function, *([bad] for bad in range(10)), listed=0)


@pytest.mark.parametrize("count", [254, 255])
def test_results_must_fit_a_node(look_ahead, count):
    results = ", ".join(["i64"] * count)
    text = f"""
    func.func @main() -> ({results}) {{
      cf.br ^loop
    ^loop:
      %results:{count} = call @main() : () -> ({results})
      cf.br ^loop
    }}
    """
    assert ("fork.wanted" in look_ahead(text)) == (count < 255)


PRELUDE = """
def mix(n: int) -> int:
    for _ in range(2):
        n = (n * 31 + 7) % 1009
    return n

def picky(n: int) -> int:
    if n % 41 == 40:
        raise KeyError
    return mix(n)

def halve(n: int) -> int:
    if n % 43 == 42:
        raise IndexError
    return n // 2
"""
CALLEES = "mix", "mix", "picky"


class Writer:
    """Loops in which `a` and `b` mostly steer, and `x` and `y` mostly accumulate."""

    def __init__(self, seed):
        self.random, self.seed = random.Random(seed), seed

    def expression(self, names, depth, calls):
        if depth == 0:
            return self.random.choice(names if self.random.random() < 0.98 else "xy")
        left, right = (self.expression(names, self.random.randrange(depth), calls) for _ in "lr")
        checked = right if self.random.random() < 0.1 else self.random.choice("iab")
        forms = [
            f"({left} {self.random.choice('+-*^')} {right}) % 1009",
            f"({left} if {self.condition(names, 0, calls)} else {right})",
            f"({left} // ({checked} % 29 - 28))",
            f"halve({checked})",
        ]
        if self.random.random() < calls:
            forms = [f"{callee}({self.expression('iabn', depth - 1, 0.3)})" for callee in CALLEES]
        return f"({self.random.choice(forms)})"

    def condition(self, names, depth, calls):
        test = f"{self.expression(names, depth, calls)} % {self.random.randint(2, 5)} == 1"
        if self.random.random() < 0.2:
            return f"{test} {self.random.choice(['and', 'or'])} {self.condition(names, 0, calls)}"
        return test

    def block(self, depth):
        lines = []
        for _ in range(self.random.randint(1, 4)):
            total, kind = self.random.choice("xy"), self.random.randrange(7 if depth else 5)
            if kind == 0:
                lines.append(f"{self.random.choice('ab')} = {self.expression('iabn', 2, 0.1)}")
            elif kind == 1:
                leave = ["break", "continue", "continue", "return x, y, a, i", "raise ValueError"]
                lines += [f"if {self.condition('iab', 1, 0.2)} and i > n // 2:"]
                lines += [f"    {self.random.choice(leave)}"]
            elif kind == 2:
                lines += [f"if {self.condition('xy', 1, 0.5)}:", f"    {total} += a // 3"]
                lines += ["    continue"] * (self.random.random() < 0.1)
            elif kind < 5:
                lines.append(f"{total} = ({total} * 3 + {self.expression('iab', 2, 0.8)}) % 9973")
            else:
                for head in [f"if {self.condition('iab', 1, 0.3)}:", "else:"][: kind - 4]:
                    lines += [head, *(f"    {line}" for line in self.block(depth - 1))]
        return lines

    def write(self):
        head = self.random.choice([["for i in range(n):"], ["while i < n:", "    i += 1"]])
        body = ["i = x = y = 0", *head, *(f"    {line}" for line in self.block(2))]
        signature = f"def main_{self.seed}(n: int, a: int, b: int) -> tuple[int, int, int, int]:"
        return "\n    ".join([signature, *body, "return x, y, a, b"]) + "\n"


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_loops(first, look_ahead, tmp_path, monkeypatch):
    seeds, path = range(first, first + 25), tmp_path / "loops.py"
    path.write_text(PRELUDE + "".join(Writer(seed).write() for seed in seeds))
    spec = importlib.util.spec_from_file_location("loops", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "loops", module)
    spec.loader.exec_module(module)
    changed = 0
    for seed in seeds:
        main = getattr(module, f"main_{seed}")
        compiled = ct.parallel(main)
        changed += "fork.wanted" in look_ahead(compiled.to_mlir(0, 0, 0))
        for n in range(0, 48, 4):
            arguments = n, seed + n, 7 * n + 1
            assert get_outcome(compiled, *arguments) == get_outcome(main, *arguments), (seed, n)
    assert changed >= len(seeds) // 3
