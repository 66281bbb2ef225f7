"""Python's own constructs. Each function is also run by Python, as its own reference."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
import pytest

import tilec as ct


def branches(n):
    if n < 0:
        kind = -1
    elif 2 <= n < 5 or n == 9:
        kind = n * 2
    else:
        kind = 7 if n % 2 and not n > 10 else 8
    return kind + (n and 100) + (n or 1000)


def early_returns(n):
    if n < 0:
        return 0
    if n > 3:
        if n % 2 == 0:
            return 1
        later = n * 3
    else:
        later = 4
    return later + 1


def break_and_continue(n):
    total = 0
    for i in range(n):
        if i % 3 == 0:
            continue
        step = i * i
        if total > 30:
            break
        total += step
    return total


def return_from_nested_loops(n):
    for i in range(1, 6):
        for j in range(i):
            if j == 3:
                break
            if i * j == n:
                return 10 * i + j
        if i == n - 6:
            return -i
    return -99


def collatz(n):
    steps = 0
    while True:
        if n <= 1:
            break
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def while_with_return(n):
    while n < 40:
        n += 7
        if n % 5 == 0:
            continue
        if n % 3 == 0:
            return -n
    return n


def endless_loop(n):
    while True:
        n += 3
        if n > 10:
            return n


def bools_beside_numbers(n):
    first, second = n > 2 and n - 5, n % 3 or n > 4
    return 100 * first + second + int(not (n and n < 7))


WEIGHTS = [1, 2]


def iterators_and_lists(n):
    pairs, total = zip(WEIGHTS, (3, 4), strict=True), int(WEIGHTS == [1, 2])
    if n > 4:
        for a, b in pairs:
            total += a * b
    else:
        for a, b in pairs:
            total -= a + b
    return total


def counter_near_the_limit(n):
    trips = 0
    for _ in range(0, 2**63 - 1, 2**62):
        trips += 1
        if trips == n:
            break
    return trips


def ranges(n):
    total, last = 0, -1
    for last in range(n, 2, -2):
        total = total * 3 + last
    for i in range(-3, 9, n or 1):
        total += i
    return total + last


def constant_becomes_float(n):
    mean = 0
    for i in range(n):
        if i % 3:
            mean = mean + i / 2
        mean *= 2
    return int(mean * 4)


def tuples(n):
    pair = (0, 1)
    for _ in range(n):
        a, b = pair
        pair = b, a + b
    first, *middle, last = (*pair, n, 5)
    return first + sum(middle) + last + len(middle) + max(n, 2, pair[0]) + min(pair)


def unrolled(n):
    total = 0
    for place, weight in enumerate((3, 5, 7, 11)):
        if place == n:
            continue
        if weight == n:
            break
        total += weight
    return total + sum(n * k for k in range(4) if k != 2)


def factorial(k, x):
    return x if k == 0 else k * factorial(k - 1, x)


def scaled(x, factor=2, *extra, offset=0):
    return x * factor + sum(extra) + offset


def functions(n):
    def add_n(x):
        return x + n

    def twice(f):
        return lambda x: f(f(x))

    n += 1
    triple = functools.partial(scaled, factor=3)
    folded = functools.reduce(scaled, (n, 2, 3))
    return (
        twice(add_n)(1) + twice(triple)(n) + scaled(n, 1, 2, 3, offset=n) + factorial(4, n) + folded
    )


class Point(NamedTuple):
    x: int
    y: int

    def moved(self, by):
        return Point(self.y, self.x + by)


@dataclasses.dataclass(frozen=True)
class Walker:
    at: Point
    name: str

    def __call__(self, by):
        return dataclasses.replace(self, at=self.at.moved(by))


def records(n):
    walker = Walker(Point(0, 1), "w")
    for i in range(n):
        if (half := i // 2) > 0:
            walker = Walker(walker(half).at, walker.name)
    return walker.at.x * 100 + walker.at.y + len(walker.name)


def library_functions(n):
    return (
        int(math.floor(math.sqrt(abs(n) + 0.5)) + math.log2(8))
        + divmod(n, -3)[1]
        + int(any((n > 3, n < 0)))
    )


def walrus_in_comprehension(n):
    last = 0
    squares = [(last := last + k * n) if n > k else 1 for k in (1, 2, 3)]
    return last + sum(squares)


def range_as_a_value(n):
    total = (1 if range(n) else 2) + (10 if range(4, n, -1) else 20)
    for i in reversed(range(1, n, 3)):
        total = total * 2 + i
    for i in reversed(range(n, 0, -2)):
        total = total * 2 + i
    return total


def lists(n):
    first, *rest = [n, 1] + [2] * 2
    rest = [k + n for k in rest] if n > 3 else rest
    return first + sum(rest) + int(isinstance(rest, list)) + 2 * int([1, 2] == (1, 2))


def run_time_index(n):
    weights = [(3, 1), (n, 2), (7, n * n)]
    scale, offset = weights[n % 6 - 3]
    return scale * 100 + offset


@dataclasses.dataclass(frozen=True)
class Tally:
    count: int

    def __post_init__(self):
        object.__setattr__(self, "_Tally__twice", 2 * self.count)

    def __add__(self, other):
        return Tally(self.count + other)

    def __iadd__(self, other):
        return Tally(self.count + 10 * other)

    @property
    def size(self):
        return self.__twice if self.count > 0 else -1

    def weigh(self):
        return self.size


class HeavyTally(Tally):
    def weigh(self):
        return super().weigh() * 3


def special_methods(n):
    tally = Tally(0) + n
    for i in range(n):
        tally += i
    return tally.size + HeavyTally(n).weigh()


def assigned_in_endless_loop(n):
    while True:
        n += 3
        square = n * n
        if square > 50:
            break
    return square


def assigned_after_a_break(n):
    total = 0
    for weight in (3, 5, 7):
        if weight == n:
            break
        part = weight * n
        total += part
    return total


def more_math(n):
    half = n / 2
    return math.trunc(math.pow(math.fabs(half), 2) + 0.1) + int(math.isfinite(1 / (half - 1.25)))


CASES = [
    walrus_in_comprehension, range_as_a_value, lists, run_time_index, special_methods,
    assigned_in_endless_loop, assigned_after_a_break, more_math,
    branches, early_returns, break_and_continue, return_from_nested_loops, collatz,
    while_with_return, ranges, constant_becomes_float, tuples, unrolled, functions, records,
    library_functions,
    endless_loop, bools_beside_numbers, iterators_and_lists, counter_near_the_limit,
]  # fmt: skip


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_matches_python(run, function):
    @ct.kernel
    def kernel(out):
        ct.store(out, ct.bid(0), function(ct.bid(0) - 3))

    out = np.zeros(16, "i4")
    run(kernel, out, grid=(16,))
    assert out.tolist() == [function(n) for n in range(-3, 13)]


def test_tiles_and_arrays_through_control_flow(run):
    @ct.kernel
    def kernel(x, y, out, limit):
        if ct.bid(0) >= out.shape[0]:
            return
        source = x if ct.bid(0) % 2 else y
        total = 0
        for i in range(ct.num_tiles(source, 0, 40)):
            tile = ct.load(source, i, 40)
            if ct.max(tile) > limit:
                break
            total += tile
        ct.store(out, (ct.bid(0), 0), total[None])

    x, y, out = np.arange(200, dtype="f4"), np.ones(80, "f4"), np.zeros((2, 40), "f4")
    run(kernel, x, y, out, 130.0, grid=(4,))
    np.testing.assert_array_equal(out, [np.full(40, 2), x[:120].reshape(3, 40).sum(0)])


def test_variable_reused_with_another_type(interpret):
    def compute(x):
        part = x[:2]
        total = ct.sum(part)
        for i in range(3):
            part = x[i : i + 3] / 2
            total += ct.int32(ct.sum(part))
        return (total,)

    interpret.check(compute, [np.int32([2, 4, 6, 8, 10])], [np.int32(33)])


def test_number_takes_an_unsigned_type_in_a_loop(run):
    def compute(x):
        digest = 0
        for i in range(5):
            digest = digest * 31 ^ x[i]
        return (digest,)

    x, digest = np.uint32([2**32 - 1, 5, 2**31, 77, 9]), np.uint32(0)
    for each in x:
        digest = digest * np.uint32(31) ^ each
    run.check(compute, [x], [digest])


@pytest.mark.parametrize("other", [np.int32(1), np.uint32(1)], ids=repr)
def test_each_number_in_a_loop_keeps_32_bits(interpret, other):
    def compute(other):
        a, b, c, d, last = 0.0, 0, 0, 0, 0
        for _ in range(3000):
            a, b, c, d = a + ct.float16(1), b + ct.int8(1), c + ct.uint8(1), d + other
            last = ct.uint8(c)
        return a, b, c, d, last

    expected = [np.array(3000).astype(kind) for kind in ("f4", "i4", "u4", other.dtype, "u1")]
    interpret.check(compute, [other], expected)


def test_numbers_among_items_take_their_type(interpret):
    def compute(x, i):
        return (x, 0.1, 0.2)[i], (0.2, 0.1, x)[i]

    interpret.check(compute, [np.float64(5), np.int32(1)], [np.float64(0.1)] * 2)


def test_helper_returns_a_slice_early(run):
    def part(x, n):
        if n > 0:
            if n % 2:
                return x.slice(0, n, n + 2)
            n += 1
        return x.slice(0, n + 4, n + 6)

    @ct.kernel
    def kernel(out, x):
        ct.store(out, ct.bid(0), ct.load(part(x, ct.bid(0)), 0, 2))

    out = np.zeros(6, "i4")
    run(kernel, out, np.arange(10, dtype="i4"), grid=(3,))
    assert out.tolist() == [4, 5, 1, 2, 7, 8]


def test_int_of_a_float64(interpret):
    interpret.check(lambda x: (int(x),), [np.float64(2**40 + 0.5)], [np.int64(2**40)])


def test_strings_with_run_time_values(interpret, capfd):
    @ct.kernel
    def kernel(n):
        print("n=" + str(n) + "!", [n, 1], Walker(n, "w"), format(n, "+04d"), f"{(n,)!r} \udc80")

    interpret(kernel, 5)
    assert capfd.readouterr().out == "n=5! [5, 1] Walker(at=5, name=w) +005 (5,) \\udc80\n"


def test_work_while_compiling(interpret):
    @ct.kernel
    def kernel(out, size: ct.Constant[int], double: ct.Constant[bool]):
        ct.static_assert(size > 0, 1 / 0)
        padded = ct.static_eval(next(n for n in {4: 0, 8: 0} if n >= size))
        tile = ct.arange(ct.ensure_constant(padded), dtype=out.dtype)
        for k in ct.static_iter(range(2)):
            tile = tile + (10, 20)[k]
        if double:
            tile = ct.static_eval(tile * 2)
        else:
            raise ValueError("never compiled")
        ct.store(out, 0, tile)

    out = np.zeros(8, "i2")
    interpret(kernel, out, 5, True)
    assert out.tolist() == list(range(60, 76, 2))
