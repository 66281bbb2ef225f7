"""The time that is not a kernel's own: to launch, to compile, and to import.

Where there is no peer, the time is set against the most that the project allows.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory

import torch

from launchers import Bind, KernelError
from rows import load

LAUNCHES = 500
IMPORT = """
import time, numpy
start = time.perf_counter()
import tilec
print(time.perf_counter() - start)
"""


@dataclass
class Overhead:
    name: str
    peer: str
    floor: float
    # Each gives the seconds of one turn.
    ours: Callable[[], float]
    theirs: Callable[[], float]
    most_pairs: int = sys.maxsize
    group = "overhead"


def _get_bind(side: str) -> Bind:
    bind: Bind = load(f"{side}_kernels").bind
    return bind


def _time_launch(side: str, device: str, as_numpy: bool = False) -> float:
    """The host's time for a launch of one block, with too few in flight to fill a GPU's queue."""
    x, y, out = (torch.randn(1024, device=device) for _ in range(3))
    launch = _get_bind(side)("vector_add", *(a.numpy() if as_numpy else a for a in (x, y, out)))
    launch()
    if not torch.equal(out, x + y):
        raise KernelError(f"the sum from the {side} kernel is wrong")
    start = time.perf_counter()
    for _ in range(LAUNCHES):
        launch()
    return (time.perf_counter() - start) / LAUNCHES


def _time_first(side: str, name: str) -> float:
    """Another kernel goes first, so that what a process sets up only once is not counted."""
    _time_launch(side, "cuda")
    shape = (1024, 1024) if name == "matmul" else (1, 2, 1024, 128)
    a, b, c, out = (torch.randn(shape, dtype=torch.bfloat16, device="cuda") for _ in range(4))
    launch = _get_bind(side)(name, *((a, b) if name == "matmul" else (a, b, c)), out)
    torch.cuda.synchronize()
    start = time.perf_counter()
    launch()
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    a, b, c = a.double(), b.double(), c.double()
    attend = torch.nn.functional.scaled_dot_product_attention
    expected = a @ b if name == "matmul" else attend(a, b, c, is_causal=True)
    torch.testing.assert_close(out.double(), expected, rtol=2**-7, atol=2**-7)
    return seconds


def _time_in_new_process(*arguments: str) -> float:
    """Every cache is empty there, the driver's included."""
    with TemporaryDirectory() as empty:
        caches = {"TILEC_CACHE_DIR": empty, "TRITON_CACHE_DIR": empty, "CUDA_CACHE_DISABLE": "1"}
        result = subprocess.run(
            [sys.executable, *arguments], env=os.environ | caches, capture_output=True, text=True
        )
    if result.returncode:
        raise KernelError(result.stderr)
    return float(result.stdout)


_IMPORTING = Overhead(
    "import after NumPy", "0.15 s", 1, partial(_time_in_new_process, "-c", IMPORT), lambda: 0.15
)
OVERHEADS = {
    "cuda": [
        Overhead(
            "cached launch",
            "Triton",
            3,
            partial(_time_launch, "python", "cuda"),
            partial(_time_launch, "triton", "cuda"),
        ),
        *(
            Overhead(
                f"first {name} compile",
                "Triton",
                1,
                partial(_time_in_new_process, __file__, "python", name),
                partial(_time_in_new_process, __file__, "triton", name),
                most_pairs=3,
            )
            for name in ("matmul", "attention")
        ),
        _IMPORTING,
    ],
    "cpu": [
        *(
            Overhead(
                f"cached launch, {library} arrays",
                "5 us",
                1,
                partial(_time_launch, "python", "cpu", library == "NumPy"),
                lambda: 5e-6,
            )
            for library in ("NumPy", "PyTorch")
        ),
        _IMPORTING,
    ],
}

if __name__ == "__main__":
    print(_time_first(*sys.argv[1:]))
