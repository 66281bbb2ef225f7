"""Counts the ways to place queens so that none attacks another."""

import tilec


def count(everywhere: int, columns: int, rising: int, falling: int, free: int) -> int:
    """Each bit stands for a square of this row. `free` has those that are left to try."""
    if free == 0:
        return int(columns == everywhere)
    queen = free & -free
    taken, left, right = columns | queen, (rising | queen) << 1, (falling | queen) >> 1
    placed = count(everywhere, taken, left, right, everywhere & ~(taken | left | right))
    return placed + count(everywhere, columns, rising, falling, free ^ queen)


@tilec.parallel
def main(size: int = 13) -> int:
    everywhere = (1 << size) - 1
    return count(everywhere, 0, 0, 0, everywhere)


if __name__ == "__main__":
    print(main())
