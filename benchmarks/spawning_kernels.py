"""The kernels of the rows that spawn, and of their peers that do not."""

import tilec as ct
from rows import load_example

quadtree = load_example("dynamic", "quadtree")


@ct.kernel
def tree(count: ct.Array, depth: int) -> None:
    if depth == 0:
        ct.atomic_add(count, 0, 1, memory_order=ct.MemoryOrder.RELAXED)
    else:
        ct.spawn(tree, (1,), (count, depth - 1))
        ct.spawn(tree, (1,), (count, depth - 1))


@ct.kernel
def refine_level(
    features: ct.Array,
    leaves: ct.Array,
    parents: ct.Array,
    splitting: ct.Array,
    counts: ct.Array,
    level: int,
) -> None:
    """As the example's kernel, but it lists the cells to split, for the host to launch."""
    x, y = (
        ct.load(parents, (ct.bid(2), axis), ()) + ct.bid(axis) * (quadtree.SIDE >> level)
        for axis in (0, 1)
    )
    if quadtree.must_split(features, x, y, level):
        quadtree.append(splitting, counts.slice(0, level + 1, level + 2), x, y, level)
    else:
        quadtree.append(leaves, counts, x, y, level)
