"""Steps the heat equation. Each peer has a slab of rows, and swaps edges with its neighbours."""

import numpy as np
from numpy.typing import NDArray

import tilec as ct
from starting import parse_options, run_and_check
from tilec import nested

RATE = 0.125


@ct.kernel
def step_kernel(u: ct.Array, out: ct.Array, tile: ct.Constant[tuple[int, int]]) -> None:
    """`u` has a row more than `out` at each end."""
    row, column = ct.bid(1) * tile[0], ct.bid(0) * tile[1]
    t = ct.load(u, offset=(row, column - 1), shape=(tile[0] + 2, tile[1] + 2), padding_value=0)
    around = t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:]
    ct.store(out, offset=(row, column), tile=(1 - 4 * RATE) * t[1:-1, 1:-1] + RATE * around)


def get_row(array: ct.Array, row: ct.Tile | int) -> ct.Array:
    return array.slice(0, row, row + 1)


def get_inside(slab: ct.Array) -> ct.Array:
    return slab.slice(0, 1, slab.shape[0] - 1)


def step(slab: ct.Array, out: ct.Array, tile: tuple[int, int]) -> None:
    grid = ct.cdiv(out.shape[1], tile[1]), ct.cdiv(out.shape[0], tile[0])
    nested.launch(step_kernel, grid, (slab, out, tile))


def find_neighbours(rows: ct.Tile | int) -> tuple[ct.Array, ct.Tile, ct.Tile]:
    """Marks the nearest peers that have rows, and counts those above and below, up to one."""
    sizes, me = nested.aggregate(rows, "concat"), nested.position()
    above = below = ct.int64(-1)
    for peer in range(nested.peers()):
        if rows > 0 and ct.load(sizes, peer, ()) > 0:
            above = ct.where(peer < me, peer, above)
            below = ct.where((peer > me) & (below < 0), peer, below)
    counts = nested.zeros(nested.peers(), ct.int32)
    # A store before the start is dropped.
    ct.store(counts, above, 1)
    ct.store(counts, below, 1)
    return counts, ct.int64(above >= 0), ct.int64(below >= 0)


def diffuse_among_peers(slab: ct.Array, spare: ct.Array, steps: int) -> ct.Array:
    """Both arrays have a row of zeros at each end, for a halo. Returns the one with the result."""
    rows = slab.shape[0] - 2
    counts, above, below = find_neighbours(rows)
    edges = nested.empty((2, slab.shape[1]), slab.dtype)
    for _ in range(steps):
        nested.copy(get_row(slab, 1), get_row(edges, 0))
        nested.copy(get_row(slab, rows), get_row(edges, 1))
        halos, _ = nested.exchange(edges.slice(0, 1 - above, 1 + below), counts)
        if above:
            nested.copy(get_row(halos, 0), get_row(slab, 0))
        if below:
            nested.copy(get_row(halos, above), get_row(slab, rows + 1))
        if nested.on_gpu():
            step(slab, get_inside(spare), (32, 128))
        else:
            step(slab, get_inside(spare), (64, 512))
        slab, spare = spare, slab
    return slab


def diffuse_part(u: ct.Array, steps: int) -> ct.Array:
    shape = u.shape[0] + 2, u.shape[1]
    slab, spare = nested.zeros(shape, u.dtype), nested.zeros(shape, u.dtype)
    nested.copy(u, get_inside(slab))
    return get_inside(diffuse_among_peers(slab, spare, steps))


@nested.program
def diffuse(u: ct.Array, out: ct.Array, steps: int, weights: ct.Array | None = None) -> None:
    nested.gather(nested.pardo(diffuse_part, nested.scatter(u, weights), steps), out)


def find_reference(u: NDArray[np.floating], steps: int) -> NDArray[np.floating]:
    for _ in range(steps):
        t = np.pad(u, 1)
        u = (1 - 4 * RATE) * u + RATE * (t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:])
    return u


if __name__ == "__main__":
    options = parse_options(__doc__, 1000)
    u = np.random.default_rng(0).random((options.size, 1000), "f4")
    out = np.empty_like(u)
    run_and_check(
        diffuse, (u, out, 20), options, lambda: np.allclose(out, find_reference(u, 20), 1e-5)
    )
