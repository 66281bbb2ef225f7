"""The rows of recursive Python, against the same algorithm in C++."""

import ctypes
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from launchers import KernelError
from rows import Apart, load_example


def _build_peer() -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        library, source = f"{folder}/bitonic.so", Path(__file__).with_name("bitonic.cpp")
        try:
            subprocess.run(
                ["c++", "-std=c++20", "-O3", "-shared", "-fPIC", source, "-o", library], check=True
            )
        except (OSError, subprocess.CalledProcessError) as error:
            raise KernelError(f"cannot build the peer: {error}") from None
        return ctypes.CDLL(library)


def _time_sorts(depth: int, pairs: int) -> list[tuple[float, float]]:
    def time_sort(sorts_keys: Callable[[int], object]) -> float:
        start = time.perf_counter()
        if not sorts_keys(depth):
            raise KernelError("the keys are out of order, or not all there")
        return time.perf_counter() - start

    ours, peer = load_example("recursion", "bitonic").main, _build_peer().sortsKeys
    ours.compile(depth)
    return [(time_sort(ours), time_sort(peer)) for _ in range(pairs)]


APART = {
    "cpu": [Apart("recursion", "bitonic sort of 2^18 keys", "C++", 0.5, partial(_time_sorts, 18))],
    "cuda": [],
}
