"""Adds up an array. Each site hands its rows down, and adds up what comes back."""

import numpy as np

import tilec as ct
from starting import parse_options, run_and_check
from tilec import nested

SPAN = 8192


@ct.kernel
def sum_kernel(x: ct.Array, sums: ct.Array) -> None:
    ct.store(sums, ct.bid(0), ct.sum(ct.load(x, ct.bid(0), (SPAN,), padding_value=0)))


def sum_spans(x: ct.Array) -> ct.Array:
    sums = nested.empty(max(ct.cdiv(x.shape[0], SPAN), 1), x.dtype)
    nested.launch(sum_kernel, sums.shape, (x, sums))
    return sums


def add_up_here(x: ct.Array) -> ct.Tile:
    sums = sum_spans(x)
    while sums.shape[0] > 1:
        sums = sum_spans(sums)
    return ct.load(sums, 0, ())


def add_up(x: ct.Array, weights: ct.Array | None = None) -> ct.Tile:
    if nested.levels() or weights is not None:
        x = nested.gather(nested.pardo(add_up, nested.scatter(x, weights)))
    return add_up_here(x)


@nested.program
def reduce(x: ct.Array, out: ct.Array, weights: ct.Array | None = None) -> None:
    ct.store(out, 0, add_up(x, weights))


if __name__ == "__main__":
    options = parse_options(__doc__, 10_000_000)
    x, out = np.random.default_rng(0).integers(-1000, 1000, options.size), np.zeros(1, "i8")
    run_and_check(reduce, (x, out), options, lambda: out[0] == x.sum())
