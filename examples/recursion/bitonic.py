"""Sorts the leaves of an immutable tree by rotating it, as a bitonic network does."""

from __future__ import annotations

from dataclasses import dataclass

import tilec


@dataclass(frozen=True)
class Leaf:
    key: int


@dataclass(frozen=True)
class Node:
    left: Tree
    right: Tree


Tree = Leaf | Node


def grow(depth: int, seed: int) -> Tree:
    if depth == 0:
        return Leaf(seed * 48271 % 2147483647 * 48271 % 2147483647)
    return Node(grow(depth - 1, 2 * seed), grow(depth - 1, 2 * seed + 1))


def compare(a: Tree, b: Tree, falls: bool) -> tuple[Tree, Tree]:
    """Puts each pair of leaves that have the same place in order."""
    if isinstance(a, Leaf) and isinstance(b, Leaf):
        return (b, a) if (a.key > b.key) != falls else (a, b)
    match a, b:
        case Node(a_left, a_right), Node(b_left, b_right):
            first_left, second_left = compare(a_left, b_left, falls)
            first_right, second_right = compare(a_right, b_right, falls)
            return Node(first_left, first_right), Node(second_left, second_right)
    raise ValueError("the trees differ in shape")


def merge(tree: Tree, falls: bool) -> Tree:
    match tree:
        case Node(left, right):
            first, second = compare(left, right, falls)
            return Node(merge(first, falls), merge(second, falls))
    return tree


def sort(tree: Tree, falls: bool) -> Tree:
    match tree:
        case Node(left, right):
            return merge(Node(sort(left, False), sort(right, True)), falls)
    return tree


def survey(tree: Tree) -> tuple[int, int, int, bool]:
    """The first key, the last, their sum, and whether they rise."""
    match tree:
        case Leaf(key):
            return key, key, key, True
        case Node(left, right):
            first, before, left_sum, left_rises = survey(left)
            after, last, right_sum, right_rises = survey(right)
            return first, last, left_sum + right_sum, left_rises and right_rises and before <= after


@tilec.parallel
def main(depth: int = 18) -> bool:
    _, _, total, rises = survey(sort(grow(depth, 1), False))
    return rises and total == survey(grow(depth, 1))[2]


if __name__ == "__main__":
    print("sorted" if main() else "NOT sorted")
