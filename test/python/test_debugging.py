"""Prints, assertions, and the faults that the interpreter reports."""

import numpy as np
import pytest

from harness import check_equal, output, place, random


def test_print_keeps_each_line_whole(target):
    def kernel(k, small, reals):
        tile = small.load((2, 2))
        values = k.block_id(0), tile, tile, reals.load((3,)), k.iota(2) < 1
        k.print(r"block %02d: %d %#x 100%% %.2f %d\n", *values)
        k.print(r"done\n")

    small, reals = place("i8", [[1, -2], [3, 4]]), place("f64", [0.5, -np.inf, 3])
    lines = target.run(kernel, small, reals, grid=(8,)).splitlines()
    rest = "[[1, -2], [3, 4]] [[0x1, 0xfe], [0x3, 0x4]] 100% [0.50, -inf, 3.00] [1, 0]"
    assert sorted(lines) == [f"block {i:02}: {rest}" for i in range(8)] + ["done"] * 8


def test_assertion_stops_the_access_that_it_guards(target):
    def kernel(k, at, out):
        positions = at.load((2, 40), (k.block_id(0) * 2, 0))
        k.check(positions < 320, "a position is too large")
        out.base().offset(positions).scatter(positions)

    positions = np.arange(320).reshape(8, 40)
    out = output("i64", (320,))
    target.run(kernel, place("i64", positions), out, grid=(4,))
    check_equal(out, np.arange(320))

    if target.name != "cuda":
        positions[5, 39] = 2**50
        error = target.refuse(kernel, place("i64", positions), out, grid=(4,))
        assert "assertion failed: a position is too large" in error
        assert "kernel.mlir:" in error


def load_past_the_end(x, shape=(8,)):
    return x.load(shape, promise="undefined_padding")


def sum_with_padding(x):
    return load_past_the_end(x).sum(0)


MISUSES = {
    "a value to write": lambda k, x, out: out.store(load_past_the_end(x) + 1),
    "an address": lambda k, x, out: out.base().offset(load_past_the_end(x) % 2).gather(),
    "a mask": lambda k, x, out: out.base().gather(mask=sum_with_padding(x) > 0),
    "a condition": lambda k, x, out: k.branch(sum_with_padding(x) > 0, lambda: None),
    "a value to print": lambda k, x, out: k.print("%d", load_past_the_end(x)),
}


@pytest.mark.parametrize("use", MISUSES)
def test_use_of_undefined_padding(interpreter, use):
    def kernel(k, x, out):
        MISUSES[use](k, x, out)

    error = interpreter.refuse(kernel, place("i32", np.ones(5)), output("i32", (8,)))
    assert f"uses undefined padding as {use}" in error
    assert "the padding was loaded here" in error


def test_undefined_padding_that_is_discarded(target):
    x = random("f32", (5, 6), limit=3)
    product, sums, chosen = output("f32", (5, 5)), output("f32", (5,)), output("f32", (6,))

    def kernel(k, x, product, sums, chosen):
        tile = load_past_the_end(x, (8, 6))
        product.store(k.dot(tile, tile.T, "f32"))
        sums.store(tile.sum(1))
        chosen.store(k.where(k.iota(8).reshape(8, 1) < 5, tile, 0).sum(0))

    target.run(kernel, x, product, sums, chosen)
    check_equal(product, x.f64 @ x.f64.T)
    check_equal(sums, x.f64.sum(1))
    check_equal(chosen, x.f64.sum(0))


def test_undefined_padding_inside_a_product(interpreter):
    def kernel(k, x, out):
        tile = load_past_the_end(x, (5, 8))
        out.store(k.dot(tile, k.constant(1, "f32", (8, 5)), "f32"))

    error = interpreter.refuse(kernel, random("f32", (5, 6)), output("f32", (5, 5)))
    assert "uses undefined padding" in error


def test_broken_promise_to_stay_in_bounds(interpreter):
    def kernel(k, x):
        x.load((4,), (k.block_id(0) * 4,), promise="in_bounds")

    error = interpreter.refuse(kernel, random("f32", (7,)), grid=(2,))
    assert "in block (1, 0, 0): 'tile.load' is out of bounds" in error
    assert "a tile of [4] at [4] to lie inside extents [7]" in error


@pytest.mark.parametrize(
    ("step", "report"),
    [
        (-1, "it reads offset 3 of argument 'v1', which that block writes"),
        (1, "it writes offset 4 of argument 'v1', which that block reads"),
    ],
)
def test_race_with_a_neighbour(interpreter, step, report):
    def kernel(k, x):
        start = k.block_id(0) * 4
        x.store(x.load((4,), (start + step,)), (start,))

    assert report in interpreter.refuse(kernel, random("f32", (8,)), grid=(2,))
