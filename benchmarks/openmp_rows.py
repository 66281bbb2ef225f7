"""The rows of OpenMP's lowering by rules, against Clang's and against MLIR's own."""

import ctypes
import subprocess
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from example_rows import matmul, softmax, vector_add
from launchers import Bind, KernelError, Kernels, Launch, run_command
from rows import Row, Work, make_row

GROUP = "openmp"

_PROJECT = Path(__file__).parents[1]
_TOOLS = _PROJECT / "build" / "bin"
_SOURCES = Path(__file__).with_name("openmp")
_COMPILERS: dict[str, list[str | Path]] = {
    "rules": [_TOOLS / "tile-cc"],
    "upstream": [_TOOLS / "tile-cc", "--omp-runtime=upstream"],
    "Clang": ["clang-22", "-fopenmp"],
}
_KERNELS: dict[str, tuple[int, Callable[[torch.Tensor], torch.Tensor]]] = {
    "matmul": (256, lambda x: x @ x),
    "triangle": (256, lambda x: (x @ x.T).tril()),
    "sweeps": (512, lambda x: x.cumsum(0)),
    "normalize": (512, lambda x: x / x.square().sum(1, keepdim=True)),
    "columns": (512, lambda x: x.sum(0).expand_as(x)),
    "transpose": (1024, lambda x: x.T),
}


def _count_loaded_bytes(program: Path) -> int:
    """Code and data. A file's own length goes up by whole pages."""
    try:
        code, data = subprocess.check_output(["size", program], text=True).split()[6:8]
    except (OSError, subprocess.CalledProcessError) as error:
        raise KernelError(f"cannot measure {program.name}: {error}") from None
    return int(code) + int(data)


@cache
def _build(name: str, compiler: str) -> tuple[ctypes.CDLL, int]:
    """The kernel as a library, and its size as a program."""
    with TemporaryDirectory() as folder:
        library, program = Path(folder, f"{name}-{compiler}.so"), Path(folder, name)
        command = [*_COMPILERS[compiler], "-O3", _SOURCES / f"{name}.c"]
        run_command([*command, "-fPIC", "-shared", "-o", library])
        run_command([*command, _SOURCES / "main.c", "-o", program])
        return ctypes.CDLL(str(library)), _count_loaded_bytes(program)


def _make_c(name: str, peer: str) -> Work:
    size, reference = _KERNELS[name]
    x, out = torch.randn(2, size, size, dtype=torch.float64)
    addresses = [ctypes.c_void_p(array.data_ptr()) for array in (x, out)]
    (ours, our_bytes), (theirs, their_bytes) = _build(name, "rules"), _build(name, peer)
    launches = [partial(library.run, size, *addresses) for library in (ours, theirs)]
    sizes = our_bytes, their_bytes
    return Work([x], [out], launches[0], launches[1:], reference, checks_peers=True, sizes=sizes)


@cache
def _compile_examples(runtime: str) -> tuple[Kernels, TemporaryDirectory[str]]:
    scratch, flags = TemporaryDirectory(), [f"--omp-runtime={runtime}"]
    return Kernels(_PROJECT / "examples", "cpu", _TOOLS, flags, Path(scratch.name)), scratch


def _make_tile(make: Callable[[Bind], Work]) -> Work:
    peers: list[Launch] = []
    sizes: list[int] = []

    def bind_both(name: str, *arrays: torch.Tensor) -> Launch:
        for runtime in ("libomp", "upstream"):
            kernels, scratch = _compile_examples(runtime)
            peers.append(kernels.bind(name, *arrays))
            sizes.append(_count_loaded_bytes(Path(scratch.name, f"{name}.so")))
        return peers.pop(0)

    work = make(bind_both)
    work.peers, work.checks_peers, work.sizes = peers, True, (sizes[0], sizes[1])
    return work


def _against_upstream(example: Row) -> Row:
    return make_row(GROUP, f"tile {example.name}", "upstream", partial(_make_tile, example.make))


ROWS = {
    "cuda": [],
    "cpu": [
        *(
            make_row(GROUP, f"C {name} {size}", peer, partial(_make_c, name, peer))
            for peer in ("Clang", "upstream")
            for name, (size, _) in _KERNELS.items()
        ),
        _against_upstream(matmul("f32", (1024, 1024, 1024), "MKL")),
        _against_upstream(softmax((1024, 1024), "copy")),
        _against_upstream(vector_add(1 << 18)),
    ],
}
