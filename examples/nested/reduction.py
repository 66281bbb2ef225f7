"""Adds up an array. Each site hands its rows down, and adds up what comes back."""

import numpy as np

import tilec as ct
from starting import parse_options, run_and_check
from tilec import nested

TILE = 256


@ct.kernel
def sum_kernel(x: ct.Array, sums: ct.Array, span: int) -> None:
    """Each block adds up `span` tiles."""
    first, total = ct.bid(0) * span, ct.zeros((TILE,), x.dtype)
    for index in range(first, min(first + span, ct.num_tiles(x, 0, (TILE,)))):
        total += ct.load(x, index, (TILE,), padding_value=0)
    ct.store(sums, ct.bid(0), ct.sum(total))


def sum_spans(x: ct.Array, span: int) -> ct.Array:
    sums = nested.empty(max(ct.cdiv(x.shape[0], span * TILE), 1), x.dtype)
    nested.launch(sum_kernel, sums.shape, (x, sums, span))
    return sums


def add_up_here(x: ct.Array) -> ct.Tile:
    sums = sum_spans(x, 64)
    while sums.shape[0] > 1:
        sums = sum_spans(sums, 64)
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
