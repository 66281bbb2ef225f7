"""The rows of the library's matrix products."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from launchers import Launch
from rows import DTYPES, Row, Work, load, make_row, spell

Shape = tuple[int, ...]
GPU_TILE = 128, 256, 64
# Rounding the operands costs up to this. Fast sums of 8-bit floats keep about 14 bits.
TOLERANCES = {"tf32": 2.0**-8, "fp8": 2.0**-5}


def _make_matrix(element: str, shape: Shape, order: str) -> torch.Tensor:
    if order == "T":
        return _make_matrix(element, (*shape[:-2], shape[-1], shape[-2]), "N").mT
    if element == "int8":
        return torch.randint(-128, 128, shape, dtype=torch.int8)
    return torch.randn(shape).to(DTYPES[element])


def _multiply_as_tf32(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    torch.set_float32_matmul_precision("high")
    try:
        torch.matmul(a, b, out=c)
    finally:
        torch.set_float32_matmul_precision("highest")


def _bind_vendor(element: str, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> Launch:
    if element == "int8":
        return partial(torch._int_mm, a, b, out=c)
    if element == "tf32":
        return partial(_multiply_as_tf32, a, b, c)
    if element == "fp8":
        one = torch.ones(())
        return partial(
            torch._scaled_mm, a, b, one, one, out_dtype=c.dtype, use_fast_accum=True, out=c
        )
    return partial(torch.matmul, a, b, out=c)


def make_product(element: str, shape: Shape, orders: str = "NN") -> Work:
    *batch, m, n, k = shape
    a = _make_matrix(element, (*batch, m, k), orders[0])
    b = _make_matrix(element, (*batch, k, n), orders[1])
    result = {"int8": torch.int32, "fp8": torch.bfloat16}.get(element, DTYPES[element])
    c = torch.empty((*batch, m, n), dtype=result)
    ours = partial(load("tilec.ops").matmul, a, b, out=c, fast=element in TOLERANCES)
    peer = _bind_vendor(element, a, b, c)
    return Work([a, b], [c], ours, [peer], torch.matmul, 2 * c.numel() * k, TOLERANCES.get(element))


def _against_numpy(work: Work) -> None:
    a, b, c = (array.numpy() for array in (*work.inputs, *work.outputs))
    work.peers = [partial(np.matmul, a, b, out=c)]


def _at_gpu_tile(work: Work) -> None:
    """Against the best of some tiles that suit a CPU."""
    tiles = [None, (64, 64, 64), (128, 128, 32), (96, 128, 128), (192, 256, 256), (256, 512, 128)]
    work.peers = [partial(work.ours, tile=tile) for tile in tiles]  # type: ignore[call-arg]
    work.ours = partial(work.ours, tile=GPU_TILE)  # type: ignore[call-arg]
    work.checks_peers = True


def _on_one_thread(launch: Launch) -> None:
    """Kernels that are launched from Python run on PyTorch's threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        launch()
    finally:
        torch.set_num_threads(threads)


def _against_one_thread(work: Work) -> None:
    work.peers = [partial(_on_one_thread, work.ours)]


def _peer_against_one_thread(work: Work) -> None:
    work.ours = work.peers[0]
    _against_one_thread(work)


def gemm(
    group: str,
    element: str,
    shape: Shape,
    peer: str,
    orders: str = "NN",
    floor: float | None = None,
    change: Callable[[Work], None] = lambda _: None,
    **environment: str,
) -> Row:
    def make() -> Work:
        work = make_product(element, shape, orders)
        change(work)
        return work

    name = " ".join([element, spell(shape), orders, *environment.values()][:4])
    return make_row(group, name, peer, make, floor, **environment)


def _cube(size: int) -> Shape:
    return size, size, size


# A shape is (M, N, K), after any batch. In an order, T means that the operand is column-major.
_GPU_SHAPES = [
    *map(_cube, (1024, 2048, 4096, 8192, 4000)),
    (8192, 8192, 512),
    (4096, 14336, 4096),
    (16, 14336, 4096),
    (32, 1024, 1024, 1024),
]
# Too few tiles, a last wave that is mostly empty, and rows that TMA cannot take.
_AWKWARD_SHAPES = [
    (16, 1024, 8192),
    (512, 512, 16384),
    (128, 4096, 4096),
    *map(_cube, (2560, 5120)),
    (4096, 4096, 4100),
]
_CPU_CASES = [
    *((shape, "NN") for shape in map(_cube, (256, 1000, 2048))),
    ((4096, 1024, 4096), "NN"),
    ((16, 4096, 4096), "NN"),
    (_cube(2048), "NT"),
]
_AVX2 = {"TILEC_TARGET": "cpu:x86-64-v3", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}

ROWS = {
    "cuda": [
        *(gemm("gemm", "bf16", shape, "cuBLAS") for shape in _GPU_SHAPES),
        *(gemm("gemm", "bf16", _cube(4096), "cuBLAS", orders) for orders in ("NT", "TN", "TT")),
        gemm("gemm", "f16", _cube(4096), "cuBLAS"),
        *(gemm("gemm", each, _cube(4096), "cuBLAS", "NT") for each in ("fp8", "int8", "tf32")),
        *(gemm("awkward", "bf16", shape, "cuBLAS", "NT") for shape in _AWKWARD_SHAPES),
        gemm("older", "f16", _cube(4096), "cuBLAS", floor=0.45, TILEC_TARGET="cuda:sm_80"),
        gemm("older", "f16", _cube(4096), "cuBLAS", floor=0.25, TILEC_TARGET="cuda:sm_75"),
    ],
    "cpu": [
        *(
            gemm(group, element, shape, peer, orders)
            for group, peer, elements in [
                ("gemm", "MKL", ("f32", "f64")),
                ("gemm-amx", "oneDNN", ("bf16", "int8")),
            ]
            for element in elements
            for shape, orders in _CPU_CASES
        ),
        gemm("gemm-avx2", "f32", _cube(2048), "MKL", "NN", 0.85, lambda _: None, **_AVX2),
        # MKL is slow on AMD's processors, where NumPy's OpenBLAS is the harder peer.
        *(
            gemm("gemm-openblas", element, shape, "OpenBLAS", orders, change=_against_numpy)
            for element in ("f32", "f64")
            for shape, orders in _CPU_CASES
        ),
        *(
            gemm("defaults", element, _cube(2048), "best tile", floor=0.8, change=_at_gpu_tile)
            for element in ("f32", "bf16")
        ),
        gemm("threads", "f32", _cube(2048), "1 thread", change=_against_one_thread),
        gemm("threads", "f32", _cube(2048), "MKL on 1", change=_peer_against_one_thread),
    ],
}
