"""Sorts by regular sampling (PSRS): the peers agree on pivots, and each sorts one range of keys."""

import numpy as np

import tilec as ct
from starting import parse_options, run_and_check
from tilec import nested

TILE = 128


def search(
    keys: ct.Array, low: ct.Tile, high: ct.Tile, wanted: ct.Tile, is_late: ct.Tile | bool
) -> ct.Tile:
    """Where each wanted key belongs in a sorted run: before its equals or, if late, after them."""
    while ct.max(high - low) > 0:
        middle = low + (high - low) // 2
        key = ct.gather(keys, middle)
        goes_on = (low < high) & ((key < wanted) | (is_late & (key == wanted)))
        low, high = (
            ct.where(goes_on, middle + 1, low),
            ct.where(goes_on, high, ct.minimum(middle, high)),
        )
    return low


@ct.kernel
def merge_kernel(keys: ct.Array, out: ct.Array, length: ct.Tile) -> None:
    """Merges pairs of sorted runs. A key moves on by the keys of the other run that precede it."""
    count, run = keys.shape[0], ct.int32(length)
    at = ct.bid(0) * TILE + ct.arange(TILE, dtype=ct.int32)
    key, other = ct.gather(keys, at), ct.minimum((at // run ^ 1) * run, count)
    passed = search(keys, other, other + ct.minimum(run, count - other), key, other < at) - other
    ct.scatter(out, at // run // 2 * 2 * run + at % run + passed, key, mask=at < count)


@ct.kernel
def sample_kernel(keys: ct.Array, samples: ct.Array) -> None:
    at = ct.int64(ct.bid(0)) * keys.shape[0] // samples.shape[0]
    ct.store(samples, ct.bid(0), ct.load(keys, at, ()))


@ct.kernel
def count_kernel(keys: ct.Array, pivots: ct.Array, counts: ct.Array) -> None:
    """Peer `p` gets the keys from pivot `p` up to the next. The first and last have no bound."""
    peer = ct.bid(0) + ct.arange(2, dtype=ct.int32)
    low = ct.where(peer < counts.shape[0], 0, keys.shape[0])
    cuts = search(keys, low, ct.where(peer > 0, keys.shape[0], 0), ct.gather(pivots, peer), False)
    ct.store(counts, ct.bid(0), cuts[1] - cuts[0])


def sort_here(keys: ct.Array) -> ct.Array:
    """Uses `keys` as working space."""
    spare, length = nested.empty(keys.shape, keys.dtype), ct.int64(1)
    while length < keys.shape[0]:
        nested.launch(merge_kernel, (ct.cdiv(keys.shape[0], TILE),), (keys, spare, length))
        keys, spare, length = spare, keys, 2 * length
    return keys


def sample(keys: ct.Array) -> ct.Array:
    """A key for each peer, evenly spaced; or none, if there are no keys."""
    samples = nested.empty(nested.peers() if keys.shape[0] else 0, keys.dtype)
    nested.launch(sample_kernel, samples.shape, (keys, samples))
    return samples


def sort_among_peers(keys: ct.Array) -> ct.Array:
    keys = sort_here(keys)
    pivots = sample(sort_here(nested.aggregate(sample(keys), "concat")))
    counts = nested.empty(nested.peers(), ct.int32)
    nested.launch(count_kernel, counts.shape, (keys, pivots, counts))
    return sort_here(nested.exchange(keys, counts)[0])


@nested.program
def sort(keys: ct.Array, out: ct.Array, weights: ct.Array | None = None) -> None:
    nested.gather(nested.pardo(sort_among_peers, nested.scatter(keys, weights)), out)


if __name__ == "__main__":
    options = parse_options(__doc__, 200_000)
    keys = np.random.default_rng(0).integers(-(10**5), 10**5, options.size, "i4")
    out = np.empty_like(keys)
    run_and_check(sort, (keys, out), options, lambda: np.array_equal(out, np.sort(keys)))
