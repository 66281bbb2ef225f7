"""Grows a tree, and adds up its leaves."""

import tilec
from bitonic import Leaf, Tree, grow


def add_up(tree: Tree) -> int:
    return tree.key if isinstance(tree, Leaf) else add_up(tree.left) + add_up(tree.right)


@tilec.parallel
def main(depth: int = 24) -> int:
    return add_up(grow(depth, 1))


if __name__ == "__main__":
    print(main())
