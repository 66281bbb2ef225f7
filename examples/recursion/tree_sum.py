"""Grows a tree, and adds up its leaves."""

from bitonic import Leaf, Node, Tree
from tilec import fold, parallel, unfold


@parallel
def main(depth: int = 22) -> int:
    # A seed is the first key of a subtree, and how many it has.
    tree: Tree = unfold(
        (0, 1 << depth),
        lambda seed: seed[1] == 1,
        lambda seed: Leaf(seed[0]),
        lambda seed: ((seed[0], seed[1] // 2), (seed[0] + seed[1] // 2, seed[1] // 2)),
        Node,
    )
    total: int = fold(tree, {Leaf: lambda key: key, Node: lambda left, right: left + right})
    return total


if __name__ == "__main__":
    print(main())
