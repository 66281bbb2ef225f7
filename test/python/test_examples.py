"""Every example against a float64 reference."""

import math

import numpy as np
import pytest

from harness import EXAMPLES, cdiv, check_close, check_equal, output, place, random, rng

EPSILON = 2.0**-24
STRIDED = ("padded", "odd", "transposed", "reversed", "stepped")

# (M, N, K), and the layouts of a, b and c.
DENSE = ("exact", "exact", "dense")
MATMULS = {
    "round": ((256, 512, 128), DENSE),
    "deep": ((128, 128, 1000), DENSE),
    "ragged": ((333, 517, 129), DENSE),
    "ragged-aligned": ((200, 264, 72), DENSE),
    "one": ((1, 1, 1), DENSE),
    "tiny": ((3, 8, 8), ("exact",) * 3),
    "no-rows": ((0, 16, 16), DENSE),
    "no-columns": ((16, 0, 16), DENSE),
    "no-depth": ((16, 24, 0), DENSE),
    **{layout: ((131, 70, 77), (layout,) * 3) for layout in STRIDED},
    "transposed-a": ((136, 72, 80), ("transposed", "exact", "dense")),
    "transposed-b": ((136, 72, 80), ("exact", "transposed", "dense")),
    "odd-c": ((136, 72, 80), ("exact", "exact", "odd")),
}


def product_and_error(a, b):
    """The product, and the most that summing it in f32, in any order, can be off."""
    return a @ b, 2 * EPSILON * a.shape[1] * (np.abs(a) @ np.abs(b))


def test_every_example_is_tested():
    tested = {"matmul", "matmul_f32", "matmul_gelu", "softmax", "spawn_tree", "vector_add"}
    assert {path.stem for path in EXAMPLES.glob("*.mlir")} == tested


@pytest.mark.parametrize("case", MATMULS)
@pytest.mark.parametrize(("name", "element"), [("matmul", "bf16"), ("matmul_f32", "f32")])
def test_matmul(target, mode, name, element, case):
    (m, n, k), layouts = MATMULS[case]
    a, b = random(element, (m, k), layouts[0]), random(element, (k, n), layouts[1])
    c = output(element, (m, n), layouts[2])
    target.run(EXAMPLES / f"{name}.mlir", a, b, c, grid=grid_of(name, m, n))
    check_close(c, *product_and_error(a.f64, b.f64))


def grid_of(name, m, n):
    """The grid that an example's opening comment asks for."""
    line = next(x for x in (EXAMPLES / f"{name}.mlir").read_text().splitlines() if "Grid:" in x)
    rows, columns = (int(part.split(")")[0]) for part in line.split(" / ")[1:])
    return cdiv(m, rows), cdiv(n, columns)


@pytest.mark.parametrize("case", MATMULS)
def test_matmul_gelu(target, mode, case):
    (m, n, k), layouts = MATMULS[case]
    # Small products keep most results on the curved part of the function.
    a = place("bf16", rng.standard_normal((m, k)) / math.sqrt(k + 1), layouts[0])
    b, bias = random("bf16", (n, k), layouts[1]), random("bf16", (n,), layouts[1])
    c = output("bf16", (m, n), layouts[2])
    target.run(EXAMPLES / "matmul_gelu.mlir", a, b, bias, c, grid=grid_of("matmul_gelu", m, n))
    product, error = product_and_error(a.f64, b.f64.T)
    x = product + bias.f64
    expected = x / 2 * (1 + np.vectorize(math.erf, otypes="d")(x / math.sqrt(2)))
    # GELU's slope is below 1.13.
    check_close(c, expected, 1.13 * error + 8 * EPSILON * np.abs(x))


def check_softmax(target, x, y):
    shifted = x.f64 - x.f64.max(axis=1, keepdims=True, initial=-np.inf)
    expected = np.exp(shifted) / np.exp(shifted).sum(axis=1, keepdims=True)
    target.run(EXAMPLES / "softmax.mlir", x, y, grid=x.shape[:1])
    # Rounding the exponent costs an error in proportion to its size.
    relative = EPSILON * (64 + 2 * np.minimum(-shifted, 200))
    check_close(y, expected, expected * relative + 2.0**-126)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        *((shape, "dense") for shape in [(16, 4096), (333, 517), (3, 4097), (2, 12292), (1, 1)]),
        *((shape, "exact") for shape in [(5, 12), (0, 8), (4, 0)]),
        *(((3, 4500), layout) for layout in STRIDED),
    ],
    ids=str,
)
def test_softmax(target, mode, shape, layout):
    x = place("f32", 4 * rng.standard_normal(shape), layout)
    check_softmax(target, x, output("f32", shape, layout))


def test_softmax_of_extremes(target, mode):
    values = rng.standard_normal((4, 9000))
    values[0] += 1e4
    values[1, :4096] = -np.inf
    values[2, 4096:8192] = -np.inf
    values[3, -1] = 80
    check_softmax(target, place("f32", values), output("f32", values.shape))


def test_softmax_in_place(target, mode):
    x = random("f32", (3, 5000), "dense", writable=True)
    check_softmax(target, x, x)


@pytest.mark.parametrize(
    ("length", "layout"),
    [
        *((length, "dense") for length in (4096, 333 * 517, 1)),
        *((length, "exact") for length in (1027, 0)),
        *((2051, layout) for layout in ("odd", "reversed", "stepped")),
    ],
)
def test_vector_add(target, mode, length, layout):
    x, y = random("f32", (length,), layout), random("f32", (length,), layout)
    out = output("f32", (length,), layout)
    target.run(EXAMPLES / "vector_add.mlir", x, y, out, grid=(cdiv(length, 1024),))
    check_equal(out, x.f64 + y.f64)


def test_vector_add_in_place(target, mode):
    x = random("f32", (3000,), "dense", writable=True)
    expected = 2 * x.f64
    target.run(EXAMPLES / "vector_add.mlir", x, x, x, grid=(3,))
    check_equal(x, expected)


def test_spawn_tree(target, mode):
    count = random("i32", (1,), "dense", writable=True)
    count.bits[...] = 0
    target.run(EXAMPLES / "spawn_tree.mlir", count, 4, grid=(3,))
    # Each block gives a continuation.
    check_equal(count, np.array([3 * 2**4 * 2**3]))


def test_grid_larger_than_the_arrays(target, mode):
    a, b, c = random("bf16", (16, 32)), random("bf16", (32, 24)), output("bf16", (16, 24))
    target.run(EXAMPLES / "matmul.mlir", a, b, c, grid=(3, 2))
    check_close(c, *product_and_error(a.f64, b.f64))
