"""How the time to compile grows with a kernel's length and with its tiles."""

import os
import time
from functools import partial
from unittest import mock

import numpy as np

from launchers import KernelError
from overhead import Overhead
from rows import load

SHORT, FACTOR, MOST_GROWTH = 20, 10, 15
KERNELS = ("arithmetic", "accesses", "reductions", "products", "loops", "scalars")


def _time_compile(name: str, target: str, length: int, scale: float = 1) -> float:
    """From the function's source to loaded code, which an empty grid does not run."""
    tilec, kernels = map(load, ("tilec", "long_kernels"))
    kernel = tilec.kernel(getattr(kernels, name))
    y = np.random.default_rng(0).integers(-3, 4, (64, 64)).astype("f4")
    x, expected = np.ones_like(y), np.ones_like(y)
    with mock.patch.dict(os.environ, TILEC_TARGET=target, TILEC_CACHE_SIZE="0"):
        start = time.process_time()
        tilec.launch(None, (0,), kernel, (x, y, length))
        seconds = time.process_time() - start
        tilec.launch(None, (1,), kernel, (x, y, length))
    with mock.patch.dict(os.environ, TILEC_TARGET="interp"):
        tilec.launch(None, (1,), kernel, (expected, y, length))
    if not np.array_equal(x, expected, equal_nan=True):
        raise KernelError("the result is not the interpreter's")
    return scale * seconds


class Scaling(Overhead):
    group = "scaling"


SCALINGS: list[Overhead] = [
    *(
        Scaling(
            f"{SHORT * FACTOR} {name}, {target.removeprefix('sim:')}",
            f"{MOST_GROWTH} x {SHORT}",
            1,
            partial(_time_compile, name, target, SHORT * FACTOR),
            partial(_time_compile, name, target, SHORT, MOST_GROWTH),
            most_pairs=3,
        )
        for target in ("cpu", "sim:sm_90a")
        for name in KERNELS
    ),
    Scaling(
        "tile of 4x65536, cpu",
        "2 s",
        1,
        partial(_time_compile, "wide_tile", "cpu", 65536),
        lambda: 2,
        3,
    ),
]
