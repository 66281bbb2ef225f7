"""Takes running sums. The peers learn one another's totals, and so where each must start."""

import numpy as np

import tilec as ct
from reduction import SPAN, add_up_here, sum_spans
from starting import parse_options, run_and_check
from tilec import nested

TILE = 256


@ct.kernel
def scan_kernel(x: ct.Array, out: ct.Array, ends: ct.Array, start: ct.Tile, tiles: int) -> None:
    """Each block takes so many tiles. `ends` has the running sum at the end of each block."""
    start += ct.load(ends, ct.bid(0) - 1, (), padding_value=0)
    first = ct.bid(0) * tiles
    for index in range(first, min(first + tiles, ct.num_tiles(x, 0, (TILE,)))):
        running = start + ct.cumsum(ct.load(x, index, (TILE,), padding_value=0), 0)
        ct.store(out, index, running)
        start = running[-1]


def scan_among_peers(x: ct.Array, out: ct.Array) -> None:
    ends, zero = sum_spans(x), ct.zeros((), x.dtype)
    nested.launch(scan_kernel, (1,), (ends, ends, ends, zero, ends.shape[0]))
    totals = nested.aggregate(ct.load(ends, ends.shape[0] - 1, ()), "concat")
    start = add_up_here(totals.slice(0, 0, nested.position()))
    nested.launch(scan_kernel, ends.shape, (x, out, ends, start, SPAN // TILE))


def scan_part(x: ct.Array) -> ct.Array:
    out = nested.empty(x.shape, x.dtype)
    scan_among_peers(x, out)
    return out


@nested.program
def scan(x: ct.Array, out: ct.Array, weights: ct.Array | None = None) -> None:
    nested.gather(nested.pardo(scan_part, nested.scatter(x, weights)), out)


if __name__ == "__main__":
    options = parse_options(__doc__, 10_000_000)
    x = np.random.default_rng(0).integers(-1000, 1000, options.size)
    out = np.empty_like(x)
    run_and_check(scan, (x, out), options, lambda: np.array_equal(out, x.cumsum()))
