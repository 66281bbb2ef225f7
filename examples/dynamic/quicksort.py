"""Sorts integers by a quicksort that recurses on the device, and partitions in parallel."""

import argparse

import numpy as np

import tilec as ct
from running import Array, between, fetch, put, run

# A block sorts up to this many keys by itself, and partitions this many.
FEW, MANY = 64, 1024
LARGEST = 2**31 - 1


def rank(keys: ct.Tile) -> ct.Tile:
    """Where each of a few keys belongs."""
    places = ct.arange(FEW, dtype=ct.int32)
    is_before = (keys < keys[:, None]) | ((keys == keys[:, None]) & (places < places[:, None]))
    return ct.sum(is_before.astype(ct.int32), 1)


@ct.kernel
def sort(keys: ct.Array, spare: ct.Array, counts: ct.Array, start: int, stop: int) -> None:
    """Row `start // FEW` of `counts` belongs to this range, if it is longer than `FEW`."""
    own, length = keys.slice(0, start, stop), stop - start
    if length <= FEW:
        few = ct.load(own, 0, FEW, padding_value=LARGEST)
        ct.scatter(own, rank(few), few)
        return
    sample = ct.gather(own, ct.arange(FEW, dtype=ct.int32) * (length // FEW))
    pivot = ct.sum(ct.where(rank(sample) == FEW // 2, sample, 0))
    ct.store(counts, (start // FEW, 0), ct.zeros((1, 2), ct.int32))
    grid, args = (ct.cdiv(length, MANY),), (own, spare.slice(0, start, stop), counts, start, pivot)
    ct.spawn(partition, grid, args)
    ct.spawn_after(copy_back, grid, args)
    ct.spawn_after(sort_sides, (1,), (keys, spare, counts, start, stop))


def list_places() -> ct.Tile:
    return ct.bid(0) * MANY + ct.arange(MANY, dtype=ct.int32)


def read_counts(counts: ct.Array, start: int) -> tuple[ct.Tile, ct.Tile]:
    return ct.load(counts, (start // FEW, 0), ()), ct.load(counts, (start // FEW, 1), ())


@ct.kernel
def partition(keys: ct.Array, spare: ct.Array, counts: ct.Array, start: int, pivot: int) -> None:
    """Smaller keys fill `spare` from its start, and larger ones from its end."""
    tile = ct.gather(keys, list_places(), padding_value=pivot)
    for side, goes in enumerate((tile < pivot, tile > pivot)):
        ones = goes.astype(ct.int32)
        places = ct.atomic_add(counts, (start // FEW, side), ct.sum(ones)) + ct.cumsum(ones)
        ct.scatter(spare, spare.shape[0] - places if side else places - 1, tile, mask=goes)


@ct.kernel
def copy_back(keys: ct.Array, spare: ct.Array, counts: ct.Array, start: int, pivot: int) -> None:
    smaller, larger = read_counts(counts, start)
    is_pivot = (list_places() >= smaller) & (list_places() < keys.shape[0] - larger)
    ct.store(keys, ct.bid(0), ct.where(is_pivot, pivot, ct.load(spare, ct.bid(0), MANY)))


@ct.kernel
def sort_sides(keys: ct.Array, spare: ct.Array, counts: ct.Array, start: int, stop: int) -> None:
    smaller, larger = read_counts(counts, start)
    ct.spawn(sort, (1,), (keys, spare, counts, start, start + smaller))
    ct.spawn(sort, (1,), (keys, spare, counts, stop - larger, stop))


def quicksort(keys: Array, device: str = "cpu") -> None:
    spare = put(np.empty(len(keys), "i4"), device)
    counts = put(np.empty((len(keys) // FEW + 1, 2), "i4"), device)
    ct.launch(None, (1,), sort, (keys, spare, counts, 0, len(keys)))


def check(options: argparse.Namespace) -> bool:
    given = np.random.default_rng(0).integers(-LARGEST, LARGEST, options.keys, "i4")
    keys = put(given, options.device)
    quicksort(keys, options.device)
    print(f"sorted {len(given)} keys")
    return np.array_equal(fetch(keys), np.sort(given))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=between(0, 1 << 28), default=10**6, help="default: 1000000")
    run(parser, check)
