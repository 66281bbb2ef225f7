"""How long each of the library's kernels takes to compile for the CPU."""

import functools
import os
import time
from collections.abc import Iterable
from functools import partial
from typing import Any
from unittest import mock

from overhead import Overhead
from rows import FLOORS, Row, find_launch, load


class Compiling(Overhead):
    group = "compile"


@functools.lru_cache(1)
def _find_launch(make: Any) -> tuple[Any, ...]:
    return find_launch(make(None))


def _time_compile(row: Row) -> float:
    """From the function's source to loaded code, which an empty grid does not run."""
    tilec = load("tilec")
    *_, kernel, arguments = _find_launch(row.make)
    with mock.patch.dict(os.environ, TILEC_CACHE_SIZE="0"):
        start = time.perf_counter()
        tilec.launch(None, (0,), tilec.kernel(kernel.__wrapped__), arguments)
        return time.perf_counter() - start


def list_compilings(rows: Iterable[Row]) -> list[Overhead]:
    return [
        Compiling(f"compile {row.name}", "1 s", 1, partial(_time_compile, row), lambda: 1, 3)
        for row in rows
        if row.group in FLOORS["cpu"]
    ]
