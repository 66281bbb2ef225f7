"""Runs the examples, and compares them with NumPy. Each rank may run this file."""

import numpy as np

import halos
import product
import reduction
import sample_sort
import scan
from tilec import nested
from tilec.machine import Machine


def check_examples(rows, weights=None, machine=None):
    random = np.random.default_rng(rows)

    def run(program, inputs, expected, *more, tolerance=0):
        # Only rank 0's arrays count.
        inputs = [x.copy() if nested.rank() == 0 else x[:0] for x in inputs]
        out = np.full_like(expected if nested.rank() == 0 else expected[:0], -1)
        nested.run(program, (*inputs, out, *more, weights), machine)
        if nested.rank() == 0:
            np.testing.assert_allclose(out, expected, tolerance, err_msg=program.__name__)

    x = random.integers(-1000, 1000, rows * 11)
    run(reduction.reduce, [x], x.sum(keepdims=True))
    run(scan.scan, [x], x.cumsum())
    for keys in x.astype("i4")[: 3 * rows], np.zeros(rows, "i4"):
        run(sample_sort.sort, [keys], np.sort(keys))
    u, b = random.random((rows, 40), "f4"), random.integers(-9, 9, (40, 24)).astype("f4")
    run(halos.diffuse, [u], halos.find_reference(u, 3), 3, tolerance=1e-5)
    a = (10 * u).round()
    run(product.multiply, [a, b], a @ b)


def check_splits(children, machine=None):
    """The model's, an uneven one, some with empty parts, and fewer rows than children."""
    uneven = np.arange(1.0, children + 1) ** 2
    check_examples(2001, None, machine)
    for weights in uneven, np.eye(children)[-1], uneven * (np.arange(children) != 1):
        check_examples(101, weights, machine)
    for rows in 0, 1, 2:
        check_examples(rows, uneven, machine)


if __name__ == "__main__":
    check_splits(
        nested.ranks(),
        Machine({"level": "rank", "children": [{"level": "domain"}]})
        if nested.ranks() == 1
        else None,
    )
    print(f"rank {nested.rank()} is done")
