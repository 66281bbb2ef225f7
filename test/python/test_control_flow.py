"""Grids, loops, branches and helper functions."""

import numpy as np
import pytest

from harness import ELEMENTS, Pointer, Scalar, check_equal, output, place, random, rng


@pytest.mark.parametrize("grid", [(1,), (300,), (1, 7), (1, 1, 5), (3, 4, 5), (17, 19, 2)], ids=str)
def test_every_block_runs_once(target, mode, grid):
    sizes = (*grid, 1, 1)[:3]
    out = place("index", np.zeros((*sizes, 7)), "dense", writable=True)

    def kernel(k, out):
        at = [k.block_id(axis) for axis in range(3)]
        parts = [*at, *(k.num_blocks(axis) for axis in range(3)), k.index(1)]
        tile = k.concatenate([part.reshape(1, 1, 1, 1) for part in parts], 3)
        out.store(out.load(tile.shape, [*at, 0]) + tile, [*at, 0])

    target.run(kernel, out, grid=grid)
    check_equal(out, np.reshape([(*at, *sizes, 1) for at in np.ndindex(*sizes)], out.shape))


@pytest.mark.parametrize("grid", [(0,), (4, 0), (2**31, 2**40, 0)], ids=str)
def test_empty_grid(target, grid):
    out = output("i32", (8,))
    target.run(lambda k, out: out.store(k.iota(8)), out, grid=grid)
    assert out.unwritten.all()


def test_kernel_that_does_nothing(target, mode):
    target.run(lambda k: None, grid=(3,))
    target.run(lambda k, x, n: None, random("f32", (4,)), 1)


BOUNDS = [(0, 10, 1), (0, 10, 3), (5, 5, 1), (7, 2, 1), (-9, 4, 4), (-9, -3, 100), (0, 1, 1)]


@pytest.mark.parametrize("element", ["index", "i64", "i32", "i16"])
def test_loop_bounds(target, element):
    out = output(element, (len(BOUNDS), 2))

    def kernel(k, bounds, out):
        given = [bounds.load((1, 1), [k.block_id(0), i]).reshape(()) for i in range(3)]
        zero = k.constant(0, element)

        @k.loop(*given, zero, zero, element=element)
        def results(i, trips, total):
            return trips + 1, total + i

        out.store(k.concatenate([r.reshape(1, 1) for r in results], 1), [k.block_id(0), 0])

    target.run(kernel, place(element, BOUNDS), out, grid=(len(BOUNDS),))
    check_equal(out, [(len(range(*bounds)), sum(range(*bounds))) for bounds in BOUNDS])


def test_loop_past_32_bits(target):
    out = output("index", ())

    def kernel(k, stop, out):
        out.store(k.loop(0, stop, 2**31, k.index(0))(lambda i, total: total + i))

    target.run(kernel, 2**33 + 1, out)
    check_equal(out, sum(range(0, 2**33 + 1, 2**31)))


def test_unsigned_loop(target):
    out = output("i8", ())

    def kernel(k, stop, out):
        loop = k.loop(100, stop, 10, k.constant(0, "i8"), element="i8", unsigned=True)
        out.store(loop(lambda i, trips: trips + 1))

    target.run(kernel, Scalar("i8", 200), out)
    check_equal(out, 10)


@pytest.mark.parametrize("element", ELEMENTS)
def test_carried_tiles_change_places(target, element):
    """Each result is another's old value, so none can be updated in place."""
    x, out = random(element, (3, 9, 9)), output(element, (5 * 3, 9, 9))

    def kernel(k, x, out):
        start = [x.load((1, 9, 9), [i, 0, 0]) for i in range(3)]

        @k.loop(0, k.block_id(0), 1, *start)
        def results(i, a, b, c):
            return b, c.transpose(0, 2, 1), a

        out.store(k.concatenate(results, 0), [k.block_id(0) * 3, 0, 0])

    target.run(kernel, x, out, grid=(5,))
    expected, (a, b, c) = [], x.values
    for _ in range(5):
        expected += [a, b, c]
        a, b, c = b, c.T, a
    check_equal(out, expected)


STEPS = {
    "fibonacci": lambda m, a, b: (b, a + b),
    "same-twice": lambda m, a, b: (a + b,) * 2,
    "unchanged": lambda m, a, b: (a, a + b),
    "old-after-new": lambda m, a, b: (a + 1, (a + 1) * 2 - a + b),
    "shifted": lambda m, a, b: (m.concatenate([a[-1:], a[:-1]], 0) + b, b[:, ::-1]),
    "own-transpose": lambda m, a, b: (a + a.T, b),
    "own-row": lambda m, a, b: (a - a[3:4], b - b[:, 5:6]),
    "own-sum": lambda m, a, b: (a - a.sum(0), b + a.max(1).reshape(-1, 1)),
}


@pytest.mark.parametrize("step", STEPS)
def test_loop_updates(target, step):
    """Both start as one value, which is also used after the loop."""
    x, out = random("i32", (20, 20), limit=9), output("i32", (60, 20))

    def kernel(k, x, trips, out):
        x = x.load((20, 20))
        results = k.loop(0, trips, 1, x, x)(lambda i, a, b: STEPS[step](k, a, b))
        out.store(k.concatenate([*results, x], 0))

    target.run(kernel, x, 3, out)
    a = b = x.values
    for _ in range(3):
        a, b = STEPS[step](np, a, b)
    check_equal(out, np.concatenate([a, b, x.values]))


def test_nested_loops_and_rows_of_a_tile(target):
    x, out = random("i32", (10, 40), limit=99), output("i32", (1, 40))

    def kernel(k, x, out):
        tile = x.load((10, 40))

        @k.loop(0, 10, 1, k.constant(0, "i32", (1, 40)))
        def total(i, outer):
            inner = k.loop(0, i, 1, outer)(lambda j, acc: acc + tile.slice([j, 0], (1, 40)))
            return inner * 2 + outer

        out.store(total)

    target.run(kernel, x, out)
    total = np.zeros((1, 40), np.int64)
    for i in range(10):
        total = (total + x.values[:i].sum(0)) * 2 + total
    check_equal(out, total)


def test_pointers_carried_through_a_loop(target):
    x, out = random("f32", (6, 50), limit=99), output("f32", (6, 50))

    def kernel(k, x, out, rows):
        @k.loop(0, rows, 1, x.offset(k.iota(50)), out, k.constant(0, "f32", (50,)))
        def _(i, sources, row, total):
            total = total + sources.gather()
            row.view([50], [1]).store(total)
            return sources.offset(50), row.offset(50), total

    target.run(kernel, Pointer(x), Pointer(out), 6)
    check_equal(out, np.cumsum(x.f64, 0))


def test_views_change_places_in_a_loop(target):
    """Two buffers of different layouts take turns as source and destination."""
    first, second = random("i32", (12, 12), "dense", 99, True), output("i32", (12, 12), "odd")
    start = first.values

    def kernel(k, first, second, trips):
        @k.loop(0, trips, 1, first, second)
        def _(i, source, destination):
            destination.store(source.load((12, 12)).T + 1)
            return destination, source

    target.run(kernel, first, second, 3)
    check_equal(first, start + 2)
    check_equal(second, start.T + 3)


def test_linked_list(target):
    order = rng.permutation(20)
    links = np.full(20, -1)
    links[order[:-1]] = order[1:]
    x, out = random("f32", (20, 33), limit=99), output("f32", (1, 33))

    def kernel(k, links, x, head, out):
        @k.loop_while(lambda node, total: node >= 0, head, k.constant(0, "f32", (1, 33)))
        def results(node, total):
            return links.offset(node).gather(), total + x.load((1, 33), [node, 0])

        out.store(results[1])

    target.run(kernel, Pointer(place("index", links)), x, int(order[5]), out)
    check_equal(out, x.f64[order[5:]].sum(0, keepdims=True))


def test_while_a_reduction_holds(target):
    """Collatz steps, until every element has reached 1."""
    x, out = place("i32", [np.arange(1, 27), np.ones(26)]), output("i32", (2, 26))

    def kernel(k, x, out):
        start = x.load((1, 26), [k.block_id(0), 0]).reshape(26)

        @k.loop_while(lambda n, steps: n.max(0) > 1, start, start * 0)
        def results(n, steps):
            following = k.where((n % 2).equals(0), n // 2, n * 3 + 1)
            return k.where(n > 1, following, n), steps + (n > 1).astype("i32")

        out.store(results[1].reshape(1, 26), [k.block_id(0), 0])

    def count(n):
        return 0 if n == 1 else 1 + count(3 * n + 1 if n % 2 else n // 2)

    target.run(kernel, x, out, grid=(2,))
    check_equal(out, np.vectorize(count)(x.values))


def test_while_with_other_results_than_arguments(target):
    program = """
tile.kernel @kernel(%x: !tile.view<?xi32>, %out: !tile.view<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = tile.load %x[%c0] : !tile.view<?xi32> -> tensor<40xi32>
  %last:2 = scf.while (%tile = %start, %i = %c0)
      : (tensor<40xi32>, index) -> (index, tensor<1x40xi32>) {
    %twice = arith.addi %tile, %tile : tensor<40xi32>
    %row = tile.reshape %twice : tensor<40xi32> -> tensor<1x40xi32>
    %again = arith.cmpi slt, %i, %c3 : index
    scf.condition(%again) %i, %row : index, tensor<1x40xi32>
  } do {
  ^bb0(%i: index, %row: tensor<1x40xi32>):
    tile.store %row, %out[%i, %c0] : tensor<1x40xi32>, !tile.view<?x?xi32>
    %next = arith.addi %i, %c1 : index
    %tile = tile.reshape %row : tensor<1x40xi32> -> tensor<40xi32>
    scf.yield %tile, %next : tensor<40xi32>, index
  }
  tile.store %last#1, %out[%last#0, %c0] : tensor<1x40xi32>, !tile.view<?x?xi32>
  tile.return
}"""
    x, out = random("i32", (40,)), output("i32", (4, 40))
    target.run(program, x, out)
    check_equal(out, [x.values << n for n in (1, 2, 3, 4)])


def test_branches(target):
    x, out, marks = random("f32", (24, 24), limit=99), output("f32", (96, 24)), output("i32", (4,))

    def kernel(k, x, out, marks):
        block, tile = k.block_id(0), x.load((24, 24))

        def low():
            return k.branch(block.equals(0), lambda: tile, lambda: tile.T), k.constant(1, "f32")

        def high():
            k.branch(block.equals(3), lambda: marks.store(k.iota(1) + 7, [block]))
            return tile - tile.sum(0), block.astype("f32")

        result, scale = k.branch(block < 2, low, high)
        out.store(result * scale + tile, [block * 24, 0])

    target.run(kernel, x, out, marks, grid=(4,))
    centred = x.f64 - x.f64.sum(0)
    check_equal(
        out, np.concatenate([r + x.f64 for r in (x.f64, x.f64.T, 2 * centred, 3 * centred)])
    )
    assert marks.unwritten.tolist() == [True, True, True, False]
    check_equal(marks[3], 7)


def test_untaken_branch_and_empty_loop_touch_nothing(target):
    x, out = random("f32", (16,)), output("f32", (16,))

    def kernel(k, x, zero, out):
        def stray():
            return x.offset(2**40).view([16], [1]).load((16,)) + x.offset(2**41).gather()

        tile = k.branch(zero > 0, stray, lambda: x.view([16], [1]).load((16,)))
        out.store(k.loop(0, zero, 1, tile)(lambda i, acc: acc + stray()))

    target.run(kernel, Pointer(x), 0, out)
    check_equal(out, x.values)


@pytest.mark.parametrize("how", ["select", "branch"])
def test_choice_of_view(target, mode, how):
    x, y, out = random("f16", (4, 32)), random("f16", (3, 20), "odd"), output("f16", (8, 32))

    def kernel(k, x, y, out):
        first = k.block_id(0).equals(0)
        view = k.where(first, x, y) if how == "select" else k.branch(first, lambda: x, lambda: y)
        out.store(view.load((4, 32)), [k.block_id(0) * 4, 0])

    target.run(kernel, x, y, out, grid=(2,))
    check_equal(out, np.concatenate([x.values, np.pad(y.values, [(0, 1), (0, 12)])]))


def test_helpers(target):
    x, out = random("i32", (3, 30), limit=99), output("i32", (3, 30))

    def kernel(k, x, out):
        def load_row(view):
            row = view.load((1, 30), [k.block_id(0), 0])
            return row, k.call(lambda tile: tile.sum(1), row)

        row, total = k.call(load_row, x)
        k.call(lambda view, tile: view.store(tile, [k.block_id(0), 0]), out, row + total)

    target.run(kernel, x, out, grid=(3,))
    check_equal(out, x.values + x.values.sum(1, keepdims=True))


@pytest.mark.parametrize("choice", [0, 1])
def test_branch_takes_either_result_of_a_loop(target, choice):
    x, out = random("i32", (16,), limit=9), output("i32", (16,))

    def kernel(k, x, out, trips, choice):
        zero, tile = k.constant(0, "i32", (16,)), x.load((16,))
        sums, squares = k.loop(0, trips, 1, zero, zero)(lambda _, a, b: (a + tile, b + tile * tile))

        def add_more():
            return k.loop(0, trips, 1, squares)(lambda _, b: b + tile)

        out.store(k.branch(choice > 0, lambda: sums, add_more))

    target.run(kernel, x, out, 4, choice)
    check_equal(out, 4 * x.values + (0 if choice else 4 * x.values**2))
