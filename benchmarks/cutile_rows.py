"""The rows of kernels in NVIDIA's cuTile, against the same kernels in our own language."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import twin_kernels
from attention_rows import Problem, make_forward
from launchers import KernelError
from memory_rows import EPSILON, make_matrix, make_rms_norm
from product_rows import make_product
from rows import Work, load, make_row

SIZE = 4096
_PROBLEM = Problem(4, 16, SIZE, 128, causal=True)
# The title, the work, the kernel's definition, and its grid.
_CASES: list[tuple[str, Callable[[], Work], Callable[[Any], Any], Callable[..., Any]]] = [
    (
        f"matmul bf16 {SIZE}x{SIZE}x{SIZE}",
        partial(make_product, "bf16", (SIZE,) * 3),
        twin_kernels.define_matmul,
        lambda _: tuple(SIZE // extent for extent in twin_kernels.PRODUCT_TILE[:2]),
    ),
    (
        f"attention {_PROBLEM}",
        partial(make_forward, _PROBLEM, "cuDNN"),
        partial(twin_kernels.define_attention, features=_PROBLEM.features),
        lambda q: (SIZE // twin_kernels.ATTENTION_TILE, q.shape[1], q.shape[0]),
    ),
    (
        f"rms_norm bf16 {SIZE}",
        lambda: make_rms_norm(make_matrix("cuda", SIZE)),
        partial(twin_kernels.define_rms_norm, width=SIZE, eps=EPSILON),
        lambda x: (len(x),),
    ),
]


@functools.cache
def _get_nvidias_launcher() -> Any:
    """Puts our tileiras where cuTile finds it."""
    folders = Path(__file__).parents[1] / "build" / "bin", Path(sys.executable).parent
    tool = shutil.which("tile-iras", path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not tool:
        raise KernelError("cannot find tile-iras")
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    subprocess.run([tool, "--install", folder], check=True, stdout=subprocess.DEVNULL)
    os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
    if not load("cuda.tile._compile")._find_compiler_bin().path.startswith(folder):
        raise KernelError("cuTile would take another tileiras")
    return load("cuda.tile").launch


_WAYS: list[tuple[str, Callable[[], Any], float]] = [
    ("tilec.cutile", lambda: load("tilec.cutile").launch, 0.95),
    ("tile-iras", _get_nvidias_launcher, 0.8),
]


def _make(
    make: Callable[[], Work],
    define: Callable[[Any], Any],
    get_grid: Callable[..., Any],
    get_launcher: Callable[[], Any],
) -> Work:
    work, tilec = make(), load("tilec")
    start = torch.cuda.current_stream(), get_grid(work.inputs[0])
    arguments = *work.inputs, *work.outputs
    work.ours = partial(get_launcher(), *start, define(load("cuda.tile")), arguments)
    work.peers = [partial(tilec.launch, *start, define(tilec), arguments)]
    work.checks_peers = True
    return work


ROWS = {
    "cuda": [
        make_row(
            "cutile",
            f"{title} by {way}",
            "tilec",
            partial(_make, make, define, grid, launcher),
            floor,
        )
        for way, launcher, floor in _WAYS
        for title, make, define, grid in _CASES
    ],
    "cpu": [],
}
