"""One rank of a row of the group `nested`. Rank 0 prints pairs of seconds: ours, then C's."""

import ctypes
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tilec as ct
from tilec import nested

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "nested"))

import halos
import reduction
import scan

ELEMENTS, SIDE, STEPS = 1 << 25, 4096, 20
Sides = tuple[Callable[[], Any], Callable[[], Any], Callable[[], Any]]


@nested.program(peers=True)
def add_up(x: ct.Array, out: ct.Array) -> None:
    ct.store(out, 0, nested.aggregate(reduction.add_up_here(x)))


@nested.program(peers=True)
def diffuse(slab: ct.Array, spare: ct.Array) -> None:
    halos.diffuse_among_peers(slab, spare, STEPS)


def call(function: Any, *arguments: Any) -> None:
    function(
        *(
            ctypes.c_void_p(x.ctypes.data) if isinstance(x, np.ndarray) else ctypes.c_long(x)
            for x in arguments
        )
    )


def make_sums(peer: ctypes.CDLL, name: str) -> Sides:
    """Whole numbers keep every sum exact. Each side is followed by its check."""
    whole = np.random.default_rng(0).integers(-9, 10, ELEMENTS).astype("f8")
    x, running = (
        np.array_split(each, nested.ranks())[nested.rank()].copy()
        for each in (whole, whole.cumsum())
    )
    expected = running if name == "scan" else whole.sum(keepdims=True)
    program = nested.program(scan.scan_among_peers, peers=True) if name == "scan" else add_up
    out = np.zeros_like(expected)

    def is_right() -> bool:
        same = np.array_equal(out, expected)
        out[:] = np.nan
        return same

    function = peer.scan if name == "scan" else peer.addUp
    return lambda: nested.run(program, (x, out)), lambda: call(function, x, out, len(x)), is_right


def make_stencil(peer: ctypes.CDLL) -> Sides:
    whole = np.random.default_rng(0).random((SIDE, SIDE), "f4")
    first, expected = (
        np.array_split(each, nested.ranks())[nested.rank()]
        for each in (whole, halos.find_reference(whole, STEPS))
    )
    slab, spare = (np.pad(first, ((1, 1), (0, 0))) for _ in range(2))

    def is_right() -> bool:
        same = np.allclose(slab[1:-1], expected, 1e-5)
        slab[1:-1] = first
        return same

    return (
        lambda: nested.run(diffuse, (slab, spare)),
        lambda: call(peer.diffuse, slab, spare, len(first), SIDE, STEPS),
        is_right,
    )


def main() -> None:
    # This starts MPI, and loading the peer gives both sides one OpenMP runtime.
    nested.ranks()
    peer, name, pairs = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    ours, theirs, is_right = make_stencil(peer) if name == "stencil" else make_sums(peer, name)
    for side in ours, theirs:
        side()
        if not is_right():
            sys.exit(f"error: {'our' if side is ours else 'the C'} result is wrong")

    def time_side(side: Callable[[], Any]) -> float:
        side()
        start = time.perf_counter()
        for _ in range(3):
            side()
        return (time.perf_counter() - start) / 3

    times = [(time_side(ours), time_side(theirs)) for _ in range(pairs)]
    if nested.rank() == 0:
        print(json.dumps(times))


if __name__ == "__main__":
    main()
