"""The rows of recursive Python: against the same algorithm in C++, and against one thread."""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import numpy as np

from launchers import KernelError
from rows import Apart, load, load_example

# Calls a parallel function, and says whether its result is right.
Check = Callable[[Any], object]

_DEPTH, _QUEENS, _SIDE = 18, 14, 1024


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


def _time_pairs(
    check: Check, ours: Any, peer: Any, device: str, pairs: int
) -> list[tuple[float, float]]:
    def time_call(function: Any) -> float:
        start = time.perf_counter()
        if not check(function):
            raise KernelError("the result is wrong")
        return time.perf_counter() - start

    # The first pair compiles.
    with mock.patch.dict(os.environ, TILEC_TARGET=device):
        return [(time_call(ours), time_call(peer)) for _ in range(1 + pairs)][1:]


def _prepare_sort() -> tuple[Any, Check]:
    return load_example("recursion", "bitonic").main, lambda sorts_keys: sorts_keys(_DEPTH)


def _prepare_queens() -> tuple[Any, Check]:
    return load_example("recursion", "queens").main, lambda count: count(_QUEENS) == 365_596


def _prepare_picture() -> tuple[Any, Check]:
    render = load_example("recursion", "render")
    shader, pixels = render.make_julia(-0.8, 0.156), np.empty((_SIDE, _SIDE), np.int32)
    diagonal = [shader(2 * step / _SIDE - 1, 1 - 2 * step / _SIDE) for step in range(_SIDE)]

    def check(draw: Any) -> bool:
        np.fill_diagonal(pixels, -1)
        draw.fill(pixels, shader, _SIDE)
        return bool(pixels.diagonal().tolist() == diagonal)

    return render.render, check


def _race_cpp(peer: str, device: str, pairs: int) -> list[tuple[float, float]]:
    function, check = _prepare_sort()
    ours = load("tilec").parallel(function, threads=1 if device == "cpu" else None)
    return _time_pairs(check, ours, getattr(_build_peer(), peer), device, pairs)


def _race_one_thread(
    prepare: Callable[[], tuple[Any, Check]], pairs: int
) -> list[tuple[float, float]]:
    function, check = prepare()
    two, one = (load("tilec").parallel(function, threads=threads) for threads in (2, 1))
    return _time_pairs(check, two, one, "cpu", pairs)


_SORT = f"bitonic sort of 2^{_DEPTH} keys"

APART = {
    "cpu": [
        Apart("recursion", _SORT, "C++", 0.5, partial(_race_cpp, "sortsKeys", "cpu")),
        Apart(
            "recursion", _SORT, "C++ reusing", 0.5, partial(_race_cpp, "sortsKeysReusing", "cpu")
        ),
        *(
            Apart("recursion-scaling", name, "one thread", 1.7, partial(_race_one_thread, prepare))
            for name, prepare in (
                (_SORT, _prepare_sort),
                (f"{_QUEENS} queens", _prepare_queens),
                (f"Julia set of {_SIDE}x{_SIDE}", _prepare_picture),
            )
        ),
    ],
    "cuda": [Apart("recursion", _SORT, "C++", None, partial(_race_cpp, "sortsKeys", "cuda"))],
}
