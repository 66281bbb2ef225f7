"""Refines a square wherever a circle or a point lies in it, and draws the cells."""

import argparse
from typing import Any

import numpy as np

import tilec as ct
from running import Array, between, fetch, put, run

# Coordinates are integers, so the reference gets the very same cells.
LEVELS = 30
SIDE = 1 << LEVELS
MOST_FEATURES = 32


def crosses(features: Any, x: Any, y: Any, level: Any, functions: Any = ct) -> Any:
    """Whether each circle, of (x, y, radius, levels), wants this cell split."""
    side, near, far = SIDE >> level, 0, 0
    for start, centre in (x, features[0]), (y, features[1]):
        before, after = start - centre, centre - (start + side - 1)
        gap = functions.maximum(functions.maximum(before, after), 0)
        reach = functions.minimum(before, after)
        near, far = near + gap * gap, far + reach * reach
    square = features[2] * features[2]
    return (near <= square) & (square <= far) & (level < features[3])


def must_split(features: ct.Array, x: ct.Tile, y: ct.Tile, level: ct.Tile) -> ct.Tile:
    rows = [ct.load(features, (row, 0), (1, MOST_FEATURES), padding_value=0) for row in range(4)]
    return ct.greater(ct.max(crosses(rows, x, y, level).astype(ct.int32)), 0)


def append(cells: ct.Array, count: ct.Array, x: ct.Tile, y: ct.Tile, level: ct.Tile) -> None:
    place = ct.atomic_add(count, 0, 1, memory_order=ct.MemoryOrder.RELAXED)
    for column, value in enumerate((x, y, level)):
        ct.scatter(cells, (place, column), value)


@ct.kernel
def refine(
    features: ct.Array, leaves: ct.Array, count: ct.Array, x: ct.Tile, y: ct.Tile, level: ct.Tile
) -> None:
    """Each block is a cell of this level, in the square whose corner is (x, y)."""
    x, y = x + ct.bid(0) * (SIDE >> level), y + ct.bid(1) * (SIDE >> level)
    if must_split(features, x, y, level):
        ct.spawn(refine, (2, 2), (features, leaves, count, x, y, level + 1))
    else:
        append(leaves, count, x, y, level)


def find_leaves(features: np.ndarray, device: str = "cpu", room: int = 1 << 14) -> np.ndarray:
    """Rows of (x, y, level), in no fixed order."""
    leaves, count = put(np.empty((room, 3), "i4"), device), put(np.zeros(1, "i4"), device)
    ct.launch(None, (1,), refine, (put(features, device), leaves, count, 0, 0, 0))
    found = int(count[0])
    return fetch(leaves)[:found] if found <= room else find_leaves(features, device, found)


def find_reference(features: np.ndarray) -> np.ndarray:
    """The same, a level at a time."""
    cells, leaves = np.zeros((1, 2), "i8"), []
    for level in range(LEVELS + 1):
        splits = crosses(features, cells[:, :1], cells[:, 1:], level, np).any(1)
        leaves.append(np.c_[cells[~splits], np.full((~splits).sum(), level)])
        corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * (SIDE >> level + 1)
        cells = (cells[splits, None] + corners).reshape(-1, 2)
    return np.concatenate(leaves)


def are_same_cells(first: Array, second: Array) -> bool:
    return sorted(first.tolist()) == sorted(second.tolist())


def make_features(points: int, circle_levels: int) -> np.ndarray:
    """Two circles, and points that are refined as far as coordinates go."""
    features = [(0.42, 0.5, 0.3), (0.72, 0.68, 0.13)]
    features += [(x, y, 0) for x, y in np.random.default_rng(1).random((points, 2))]
    levels = [circle_levels] * 2 + [LEVELS] * points
    return np.ascontiguousarray(np.c_[np.array(features) * SIDE, levels].T, "i8")


def draw(leaves: np.ndarray, path: str, pixels: int = 1024) -> None:
    from matplotlib.image import imsave

    picture = np.zeros((pixels, pixels))
    for x, y, level in leaves.tolist():
        left, top, side = x * pixels // SIDE, y * pixels // SIDE, max(pixels >> level, 1)
        border = side > 2
        picture[top + border : top + side, left + border : left + side] = 2 + min(level, 10)
    imsave(path, picture, cmap="magma", vmin=0, vmax=12)


def check(options: argparse.Namespace) -> bool:
    features = make_features(options.points, options.levels)
    leaves = find_leaves(features, options.device)
    print(f"{len(leaves)} cells, down to level {leaves[:, 2].max()}")
    draw(leaves, options.output)
    print(f"wrote {options.output}")
    return are_same_cells(leaves, find_reference(features))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--levels", type=between(0, 16), default=9, help="along the circles (default: 9)")
    add("--points", type=between(0, MOST_FEATURES - 2), default=6, help="default: 6")
    add("--output", default="quadtree.png", help="default: quadtree.png")
    run(parser, check)
