"""Finds every vertex's distance from vertex 0 by breadth-first search, in one launch."""

import argparse
from collections import deque
from typing import NamedTuple

import numpy as np

import tilec as ct
from running import Array, between, fetch, put, run

EDGES_AT_ONCE = 32
UNSEEN = -1


class Search(NamedTuple):
    # The edges of vertex `v` lead to `targets[starts[v] : starts[v + 1]]`.
    starts: Array
    targets: Array
    distances: Array
    # The vertices in the order that they were found, and how many there are.
    queue: Array
    found: Array


def follow(search: Search, targets: ct.Array, part: ct.Tile | int, distance: int) -> None:
    vertices = ct.load(targets, part, EDGES_AT_ONCE, padding_value=-1)
    before = ct.atomic_cas(search.distances, vertices, UNSEEN, distance)
    is_new = (vertices >= 0) & (before == UNSEEN)
    ones = is_new.astype(ct.int32)
    places = ct.atomic_add(search.found, 0, ct.sum(ones)) + ct.cumsum(ones) - 1
    ct.scatter(search.queue, places, vertices, mask=is_new)


@ct.kernel
def follow_many(search: Search, targets: ct.Array, distance: int) -> None:
    follow(search, targets, ct.bid(0), distance)


@ct.kernel
def visit(search: Search, first: int, distance: int) -> None:
    """A vertex with many edges gets a grid of its own."""
    vertex = ct.load(search.queue, first + ct.bid(0), ())
    start, stop = (ct.load(search.starts, vertex + side, ()) for side in (0, 1))
    targets = search.targets.slice(0, start, stop)
    if stop - start > EDGES_AT_ONCE:
        ct.spawn(follow_many, (ct.cdiv(stop - start, EDGES_AT_ONCE),), (search, targets, distance))
    else:
        follow(search, targets, 0, distance)


@ct.kernel
def take_step(search: Search, first: int, distance: int) -> None:
    """Visits the queue from `first` on, and then whatever that adds to it."""
    end = ct.load(search.found, 0, ())
    if end > first:
        ct.spawn(visit, (end - first,), (search, first, distance))
        ct.spawn_after(take_step, (1,), (search, end, distance + 1))


def find_distances(starts: np.ndarray, targets: np.ndarray, device: str = "cpu") -> np.ndarray:
    distances = np.full(len(starts) - 1, UNSEEN, "i4")
    distances[0] = 0
    arrays = starts, targets, distances, np.zeros_like(distances), np.ones(1, "i4")
    search = Search(*(put(array, device) for array in arrays))
    ct.launch(None, (1,), take_step, (search, 0, 1))
    return fetch(search.distances)


def find_reference(starts: np.ndarray, targets: np.ndarray) -> list[int]:
    distances, queue = [0] + [UNSEEN] * (len(starts) - 2), deque([0])
    while queue:
        vertex = queue.popleft()
        for target in targets[starts[vertex] : starts[vertex + 1]].tolist():
            if distances[target] == UNSEEN:
                distances[target] = distances[vertex] + 1
                queue.append(target)
    return distances


def make_graph(vertices: int) -> tuple[np.ndarray, np.ndarray]:
    """Most vertices have a few edges, and some have very many."""
    random = np.random.default_rng(0)
    starts = np.r_[0, np.cumsum(np.minimum(random.zipf(2, vertices) + 1, vertices))]
    return starts.astype("i4"), random.integers(vertices, size=starts[-1], dtype="i4")


def check(options: argparse.Namespace) -> bool:
    graph = make_graph(options.vertices)
    distances = find_distances(*graph, options.device)
    print(f"reached {(distances != UNSEEN).sum()} vertices in {distances.max()} steps")
    return bool(distances.tolist() == find_reference(*graph))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vertices", type=between(1, 10**7), default=10**5, help="default: 100000")
    run(parser, check)
