"""The rows of kernels from C++ and from linalg, against the same kernels in Python."""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

import twin_kernels
from launchers import BundledKernels, KernelError, Launch
from product_rows import make_product
from rows import Work, load, make_row
from twin_kernels import PRODUCT_TILE

_PROJECT = Path(__file__).parents[1]


def _find_tools() -> Path:
    built = _PROJECT / "build" / "bin"
    return built if built.is_dir() else Path(shutil.which("tile-opt") or built).parent


def _bind_program(text: str, *arrays: torch.Tensor) -> Launch:
    with TemporaryDirectory() as name:
        folder = Path(name)
        grid = f"// Grid: ceil(M / {PRODUCT_TILE[0]}), ceil(N / {PRODUCT_TILE[1]}).\n"
        (folder / "program.mlir").write_text(grid + text)
        kernels = BundledKernels(folder, arrays[0].device.type, _find_tools(), [], folder)
        return kernels.bind("program", *arrays)


def _compare(work: Work, text: str, kernel: Any) -> Work:
    arrays = *work.inputs, *work.outputs
    grid = [size // step for size, step in zip(arrays[-1].shape, PRODUCT_TILE, strict=False)]
    stream = torch.cuda.current_stream() if arrays[0].is_cuda else None
    work.ours = _bind_program(text, *arrays)
    work.peers = [partial(load("tilec").launch, stream, grid, kernel, arrays)]
    work.checks_peers = True
    return work


def _make_cpp(element: str, size: int) -> Work:
    program = _PROJECT / "build" / "benchmarks" / f"matmul_{element}.mlir"
    if not program.exists():
        raise KernelError(f"cannot find {program}: run ./dev.sh build")
    kernel = twin_kernels.define_matmul(load("tilec"))
    return _compare(make_product(element, (size,) * 3), program.read_text(), kernel)


def _make_linalg(size: int) -> Work:
    m, n, k = PRODUCT_TILE
    flag = f"--convert-linalg-to-tile=tile-sizes={m},{n} product-depth={k}"
    source = _PROJECT / "examples" / "linalg" / "linear_relu.mlir"
    try:
        text = subprocess.check_output([_find_tools() / "tile-opt", source, flag], text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise KernelError(f"cannot convert {source.name}: {error}") from None
    work = make_product("bf16", (size,) * 3)
    work.inputs = [*work.inputs, torch.randn(size)]
    work.reference = lambda a, b, bias: torch.relu(a @ b + bias)
    return _compare(work, text, twin_kernels.define_linear_relu(load("tilec")))


ROWS = {
    device: [
        make_row(
            "frontends",
            f"C++ matmul {element} {size}",
            "Python",
            partial(_make_cpp, element, size),
            0.97,
        ),
        make_row(
            "frontends",
            f"linalg linear_relu bf16 {size}",
            "Python",
            partial(_make_linalg, size),
            0.85,
        ),
    ]
    for device, element, size in [("cuda", "bf16", 4096), ("cpu", "f32", 2048)]
}
