"""Multiplies matrices. Each child gets some rows of the first, and the whole of the second."""

import numpy as np

import tilec as ct
from starting import parse_options, run_and_check
from tilec import nested

ROWS, COLUMNS, DEPTH = 64, 128, 32


@ct.kernel
def product_kernel(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
    total = ct.zeros((ROWS, COLUMNS), c.dtype)
    for step in range(ct.num_tiles(a, 1, (ROWS, DEPTH))):
        left = ct.load(a, (ct.bid(0), step), (ROWS, DEPTH), padding_value=0)
        right = ct.load(b, (step, ct.bid(1)), (DEPTH, COLUMNS), padding_value=0)
        total = ct.mma(left, right, total)
    ct.store(c, (ct.bid(0), ct.bid(1)), total)


def multiply_rows(a: ct.Array, b: ct.Array) -> ct.Array:
    c = nested.empty((a.shape[0], b.shape[1]), a.dtype)
    nested.launch(
        product_kernel, (ct.cdiv(c.shape[0], ROWS), ct.cdiv(c.shape[1], COLUMNS)), (a, b, c)
    )
    return c


@nested.program
def multiply(a: ct.Array, b: ct.Array, c: ct.Array, weights: ct.Array | None = None) -> None:
    nested.gather(nested.pardo(multiply_rows, nested.scatter(a, weights), b), c)


if __name__ == "__main__":
    options = parse_options(__doc__, 2000)
    random = np.random.default_rng(0)
    a, b = random.random((options.size, 1000), "f4"), random.random((1000, 1000), "f4")
    c = np.empty_like(a)
    run_and_check(multiply, (a, b, c), options, lambda: np.allclose(c, a.astype("f8") @ b, 1e-5))
