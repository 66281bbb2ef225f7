"""Arrays of any number of axes are read as NumPy reads them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import tilec as ct

Row = np.ndarray[tuple[int], np.dtype[np.float64]]
Matrix = np.ndarray[tuple[int, int], np.dtype[np.float64]]
Cube = np.ndarray[tuple[int, int, int], np.dtype[np.int16]]

GRID = np.arange(12.0).reshape(3, 4)
MATRICES = [GRID, GRID.T, GRID[::-2, 1:], np.broadcast_to(GRID[1], (2, 4)), GRID[:0], GRID[:, :0]]
CUBE = np.arange(-12, 12, dtype="i2").reshape(2, 3, 4).transpose(1, 2, 0)


def check(function, calls):
    compiled = ct.parallel(function)
    for arguments in calls:
        try:
            expected = function(*arguments)
        except IndexError:
            with pytest.raises(IndexError, match=r"out of bounds .*test_arrays.py:"):
                compiled(*arguments)
        else:
            assert compiled(*arguments) == expected, arguments


def test_each_index_is_checked_against_its_own_axis():
    def pick(a: Matrix, i: int, j: int) -> float:
        return a[i, j]

    indices = [*range(-5, 5), 2**63 - 1, -(2**63)]
    check(pick, itertools.product(MATRICES, indices, indices))


def test_fewer_indices_give_a_view():
    def pick(a: Cube, i: int, j: int, k: int) -> tuple[int, int, int, int, int]:
        place = i, j, k
        return a[i][j][k], a[i, j][k], a[i][j, k], a[place], a[()][place]

    check(pick, itertools.product([CUBE], range(-4, 4), range(-5, 5), range(-3, 3)))


def test_a_row_is_checked_even_if_it_is_empty():
    def measure(a: Matrix, i: int) -> int:
        return len(a[i])

    check(measure, itertools.product(MATRICES, range(-5, 5)))


def test_shapes_and_lengths():
    def measure(a: Cube) -> tuple[tuple[int, int, int], tuple[int, int], tuple[int], int, int]:
        return a.shape, a[0].shape, a[0, 0].shape, len(a), a.shape[-1]

    check(measure, [[CUBE], [CUBE.T[:, :, :0]]])


def test_loops_take_rows_and_then_elements():
    def digest(a: Matrix, stop: float) -> float:
        total = 0.0
        for row in a:
            for x in row:
                if x == stop:
                    break
                if x % 3 == 0:
                    continue
                total = 3 * total + x
            else:
                total += 0.5
        return total

    check(digest, itertools.product(MATRICES, [-1.0, 5.0]))


def test_a_loop_keeps_the_array_that_it_began_with():
    def digest(a: Row, b: Row) -> float:
        total = x = 0.0
        for x in a:
            a = b
            total = 10 * total + x + a[0]
        return total + x

    check(digest, [[GRID[1], GRID[2, :1]], [GRID[0, :0], GRID[1]]])


@dataclass(frozen=True)
class Layer:
    weights: Matrix
    below: Layer | None


def dot(row: NDArray[np.float64], get: Callable[[int], float]) -> float:
    total = 0.0
    for at in range(len(row)):
        total += row[at] * get(at)
    return total


def activate(layer: Layer | None, x: Row, at: int) -> float:
    if layer is None:
        return x[at]
    below = layer.below
    return dot(layer.weights[at], lambda k: activate(below, x, k))


def test_arrays_pass_through_calls_closures_and_nodes():
    layers = Layer(GRID.T, Layer(GRID, None))
    check(activate, [[layers, GRID[2], at] for at in range(-5, 5)])


def test_an_open_shape_is_one_axis():
    def add(
        a: np.ndarray[Any, np.dtype[np.float64]],
        b: np.ndarray[tuple[int, ...], np.dtype[np.float64]],
    ) -> float:
        return a[1] + b[2]

    check(add, [[GRID[0], GRID[1]]])
    with pytest.raises(ct.TileTypeError, match=r"'b': .* with one axis, got float64 with 2"):
        ct.parallel(add)(GRID[0], GRID)


@pytest.mark.parametrize(
    ("value", "got"),
    [
        (GRID[0], "float64 with 1"),
        (GRID.astype("f4"), "float32 with 2"),
        (GRID.astype(">f8"), ">f8 with 2"),
        (np.ma.array(GRID), "MaskedArray"),
        (GRID.tolist(), "list"),
    ],
)
def test_an_argument_has_the_rank_and_dtype_of_its_annotation(value, got):
    def measure(a: Matrix) -> int:
        return len(a)

    with pytest.raises(ct.TileTypeError) as caught:
        ct.parallel(measure)(value)
    assert str(caught.value) == f"argument 'a': expected NDArray[float64] with 2 axes, got {got}"


def has_too_many_indices(a: Matrix) -> float:
    return a[0, 0, 0]


def slices(a: Matrix) -> int:
    return len(a[0, 1:])


def masks(a: Matrix) -> float:
    return a[0, True]


def indexes_with_an_array(a: Matrix) -> int:
    return len(a[a])


def transposes(a: Matrix) -> int:
    return len(a.T)


def stores(a: Matrix) -> None:
    a[0, 0] = 1.0


def adds_rows(a: Matrix) -> int:
    return len(a[0] + a[1])


def takes_a_row_for_a_number(a: Matrix) -> float:
    return a[0]


def takes_a_matrix_for_a_row(a: Matrix) -> float:
    return dot(a, lambda _: 1.0)


def loops_over_a_number(a: Matrix) -> None:
    for _ in a[0, 0]:
        pass


def has_no_axes(a: np.ndarray[tuple[()], np.dtype[np.float64]]) -> int:
    return 0


def has_no_shape(a: np.ndarray[int, np.dtype[np.float64]]) -> int:
    return 0


@pytest.mark.parametrize(
    ("function", "line", "message"),
    [
        (has_too_many_indices, 1, "too many indices for .* with 2 axes: got 3"),
        (slices, 1, "cannot use Slice"),
        (masks, 1, "an int for the index, got bool"),
        (indexes_with_an_array, 1, "an int for the index, got NDArray"),
        (transposes, 1, "only 'shape' here, and no 'T'"),
        (stores, 1, "data never changes"),
        (adds_rows, 1, "expected a number, got NDArray"),
        (takes_a_row_for_a_number, 1, "expected float, got NDArray"),
        (takes_a_matrix_for_a_row, 1, r"expected NDArray\[float64\], got .* with 2 axes"),
        (loops_over_a_number, 1, "only over a range or an array, got float"),
        (has_no_axes, 0, "expected a shape such as"),
        (has_no_shape, 0, "expected a shape such as"),
    ],
)
def test_mistakes(function, line, message):
    with pytest.raises(ct.TileError, match=message) as caught:
        ct.parallel(function)(GRID)
    assert caught.value.positions[0][:2] == (__file__, function.__code__.co_firstlineno + line)
