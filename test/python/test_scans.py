"""Scans, and indexing a tile by a tile."""

import numpy as np
import pytest

from harness import check_equal, output, place, random, rng


@pytest.mark.parametrize("shape", [(1000,), (5, 37), (3, 4, 32), (1, 7, 1)], ids=str)
def test_scan_keeps_the_order_of_its_operands(target, shape):
    # Composing maps x -> a * x + b is associative, but not commutative.
    a, b = place("i32", rng.integers(0, 100, shape) * 2 + 1), random("i32", shape)
    cases = [(axis, reverse) for axis in range(len(shape)) for reverse in (False, True)]
    outputs = [output("i32", shape) for _ in cases]

    def compose(a1, b1, a2, b2):
        return a1 * a2, b1 * a2 + b2

    def kernel(k, a, b, *outputs):
        for out, (axis, reverse) in zip(outputs, cases, strict=True):
            out.store(k.scan([a.load(shape), b.load(shape)], axis, [1, 0], compose, reverse)[1])

    target.run(kernel, a, b, *outputs)
    for out, (axis, reverse) in zip(outputs, cases, strict=True):
        expected = b.values
        scales, sums = (
            np.moveaxis(x, axis, 0)[:: -1 if reverse else 1] for x in (a.values, expected)
        )
        for i in range(1, len(sums)):
            sums[i : i + 1] += sums[i - 1 : i] * scales[i : i + 1]
        check_equal(out, expected, label=f"axis {axis}, reverse {reverse}")


def test_take_clamps_its_positions(target):
    # The largest source takes a GPU several rounds through shared memory.
    cases = [("f16", 300, "i8"), ("i1", 7, "i32"), ("f64", 6000, "i64")]
    sources = [random(element, (length,)) for element, length, _ in cases]
    positions = [random(index, (5, 21), limit=length + 20) for _, length, index in cases]
    outputs = [output(element, (5, 21)) for element, _, _ in cases]

    def kernel(k, *views):
        for i, (_, length, _) in enumerate(cases):
            source, at, out = views[i :: len(cases)]
            out.store(source.load((length,)).take(at.load((5, 21))))

    target.run(kernel, *sources, *positions, *outputs)
    for source, at, out in zip(sources, positions, outputs, strict=True):
        check_equal(out, source.values.take(at.values, mode="clip"), label=out.element)
