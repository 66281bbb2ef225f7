"""Solves Poisson's equation on a square by conjugate gradients, in a single kernel."""

import argparse

import numpy as np

import tilec as ct
from running import between, fetch, put, run

TILE = 8, 128
# A GPU must hold all the blocks at once, so each takes many tiles.
MOST_BLOCKS = 128


def sum_over_grid(own: ct.Tile, partials: ct.Array, row: int) -> ct.Tile:
    """Every block gets the same bits. A row must not be used twice running."""
    ct.store(partials, (row, ct.bid(0)), ct.sum(own))
    ct.grid_barrier()
    return ct.sum(ct.load(partials, (row, 0), (1, MOST_BLOCKS), padding_value=0))


@ct.kernel
def solve_kernel(
    x: ct.Array, work: ct.Array, partials: ct.Array, steps: ct.Array, tolerance: float
) -> None:
    """`x` starts as zero. The planes of `work` are the residual, direction and their product."""
    across = ct.cdiv(x.shape[1], TILE[1])
    tiles = range(ct.bid(0), ct.cdiv(x.shape[0], TILE[0]) * across, ct.num_blocks(0))
    residual, direction, product = 0, 1, 2

    def read(plane: int, tile: int, down: int = 0, right: int = 0) -> ct.Tile:
        at = plane, tile // across * TILE[0] + down, tile % across * TILE[1] + right
        return ct.load(work, offset=at, shape=(1, *TILE), padding_value=0).reshape(TILE)

    def write(plane: int, tile: int, values: ct.Tile) -> None:
        ct.store(work, (plane, tile // across, tile % across), values[None])

    total = ct.zeros(TILE, x.dtype)
    for tile in tiles:
        write(direction, tile, read(residual, tile))
        total += read(residual, tile) * read(residual, tile)
    square = sum_over_grid(total, partials, 0)
    goal, step = square * tolerance * tolerance, 0

    while square > goal and step < 10 * max(x.shape):
        total = ct.zeros(TILE, x.dtype)
        for tile in tiles:
            around = [read(direction, tile, *by) for by in ((-1, 0), (1, 0), (0, -1), (0, 1))]
            laplacian = 4 * read(direction, tile) - sum(around[1:], around[0])
            write(product, tile, laplacian)
            total += laplacian * read(direction, tile)
        length = square / sum_over_grid(total, partials, 1)

        total = ct.zeros(TILE, x.dtype)
        for tile in tiles:
            at = tile // across, tile % across
            ct.store(x, at, ct.load(x, at, TILE) + length * read(direction, tile))
            left = read(residual, tile) - length * read(product, tile)
            write(residual, tile, left)
            total += left * left
        before, square = square, sum_over_grid(total, partials, 0)

        for tile in tiles:
            write(direction, tile, read(residual, tile) + square / before * read(direction, tile))
        ct.grid_barrier()
        step += 1
    if ct.bid(0) == 0:
        ct.store(steps, 0, step)


def solve(f: np.ndarray, device: str = "cpu", tolerance: float = 1e-10) -> tuple[np.ndarray, int]:
    """The `x` whose five-point Laplacian is `-f`, with zeros around it; and the steps taken."""
    blocks = min(ct.cdiv(f.shape[0], TILE[0]) * ct.cdiv(f.shape[1], TILE[1]), MOST_BLOCKS)
    arrays = np.zeros_like(f), np.stack([f] * 3), np.zeros((2, blocks)), np.zeros(1, "i4")
    x, work, partials, steps = (put(array, device) for array in arrays)
    ct.launch(None, (blocks,), solve_kernel, (x, work, partials, steps, tolerance))
    return fetch(x), int(steps[0])


def find_reference(f: np.ndarray) -> np.ndarray:
    """Sines are the Laplacian's eigenvectors."""
    angles = [np.pi * np.arange(1, n + 1) / (n + 1) for n in f.shape]
    rows, columns = (
        np.sin(np.outer(np.arange(1, len(a) + 1), a)) * np.sqrt(2 / (len(a) + 1)) for a in angles
    )
    scales = 4 - 2 * np.add.outer(*map(np.cos, angles))
    return np.asarray(rows @ (rows @ f @ columns / scales) @ columns)


def check(options: argparse.Namespace) -> bool:
    f = np.random.default_rng(0).standard_normal((options.side, options.side))
    (x, steps), exact = solve(f, options.device), find_reference(f)
    error = abs(x - exact).max() / abs(exact).max()
    print(f"after {steps} steps the relative error is {error:.1e}")
    return bool(error < 1e-7)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=between(1, 8192), default=300, help="default: 300")
    run(parser, check)
