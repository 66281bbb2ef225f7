"""The rows of the example kernels, which exist both as IR and in Python."""

import math
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from launchers import Bind, Launch
from rows import DTYPES, Row, Work, spell

GROUP = "examples"


def _matmul(peer: str, dtype: torch.dtype, m: int, n: int, k: int, bind: Bind) -> Work:
    a, b, c = (torch.randn(shape, dtype=dtype) for shape in [(m, k), (k, n), (m, n)])
    ours = bind("matmul_f32" if dtype == torch.float32 else "matmul", a, b, c)
    theirs: Launch = partial(torch.mm, a, b, out=c)
    if peer == "NumPy":
        theirs = partial(np.matmul, a.numpy(), b.numpy(), out=c.numpy())
    return Work([a, b], [c], ours, [theirs], torch.mm, 2 * m * n * k)


def _gelu_layer(a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.gelu(functional.linear(a, b, bias))


def _matmul_gelu(peer: str, m: int, n: int, k: int, bind: Bind) -> Work:
    shapes = [(m, k), (n, k), (n,), (m, n)]
    a, b, bias, c = (torch.randn(shape, dtype=torch.bfloat16) for shape in shapes)
    # Small products keep most results on the curved part of the function.
    a /= math.sqrt(k)
    if peer == "PyTorch":
        theirs: Launch = partial(_gelu_layer, a, b, bias)
    else:
        theirs = bind("matmul", a, b.view(k, n), c)
    ours = bind("matmul_gelu", a, b, bias, c)
    return Work([a, b, bias], [c], ours, [theirs], _gelu_layer, 2 * m * n * k)


def _softmax(peer: str, shape: tuple[int, int], bind: Bind) -> Work:
    x, y = torch.randn(shape), torch.empty(shape)
    theirs = partial(y.copy_, x) if peer == "copy" else partial(torch.softmax, x, 1, out=y)
    return Work([x], [y], bind("softmax", x, y), [theirs], partial(torch.softmax, dim=1))


def _vector_add(length: int, bind: Bind) -> Work:
    x, y, out = (torch.randn(length) for _ in range(3))
    ours = bind("vector_add", x, y, out)
    return Work([x, y], [out], ours, [partial(torch.add, x, y, out=out)], torch.add)


def matmul(element: str, shape: tuple[int, int, int], peer: str, floor: float | None = None) -> Row:
    name = f"matmul {element} {spell(shape)}"
    return Row(GROUP, name, peer, partial(_matmul, peer, DTYPES[element], *shape), floor)


def matmul_gelu(shape: tuple[int, int, int], peer: str, floor: float | None = None) -> Row:
    name = f"matmul_gelu bf16 {spell(shape)}"
    return Row(GROUP, name, peer, partial(_matmul_gelu, peer, *shape), floor)


def softmax(shape: tuple[int, int], peer: str, floor: float | None = None) -> Row:
    return Row(GROUP, f"softmax f32 {spell(shape)}", peer, partial(_softmax, peer, shape), floor)


def vector_add(length: int) -> Row:
    return Row(GROUP, f"vector_add f32 {length}", "PyTorch", partial(_vector_add, length))


# A product's shape is (M, N, K). Rows with no floor show how far the speed carries to other shapes.
ROWS = {
    "cuda": [
        matmul("bf16", (4096, 4096, 4096), "cuBLAS", floor=0.9),
        matmul("bf16", (8192, 8192, 8192), "cuBLAS", floor=0.9),
        matmul("bf16", (2048, 2048, 2048), "cuBLAS"),
        matmul("bf16", (4096, 14336, 4096), "cuBLAS"),
        matmul("bf16", (8192, 8192, 512), "cuBLAS"),
        matmul("bf16", (3000, 5000, 2008), "cuBLAS"),
        matmul("bf16", (2047, 2049, 2051), "cuBLAS"),
        matmul("f32", (4096, 4096, 4096), "cuBLAS"),
        matmul_gelu((4096, 4096, 4096), "our matmul", floor=0.85),
        matmul_gelu((8192, 8192, 8192), "our matmul", floor=0.85),
        matmul_gelu((4096, 4096, 4096), "PyTorch"),
        softmax((32768, 4096), "copy", floor=0.85),
        softmax((32768, 4096), "PyTorch"),
        softmax((65536, 1000), "PyTorch"),
        softmax((4096, 32000), "PyTorch"),
        vector_add(2**27),
    ],
    "cpu": [
        matmul("f32", (2048, 2048, 2048), "MKL", floor=0.75),
        # MKL is slow on AMD's processors, where NumPy's OpenBLAS is the harder peer.
        matmul("f32", (2048, 2048, 2048), "NumPy"),
        matmul("f32", (512, 512, 512), "MKL"),
        matmul("f32", (1001, 1503, 777), "MKL"),
        matmul("bf16", (2048, 2048, 2048), "oneDNN", floor=0.6),
        matmul("bf16", (1001, 1503, 777), "oneDNN"),
        matmul_gelu((2048, 2048, 2048), "our matmul"),
        matmul_gelu((2048, 2048, 2048), "PyTorch"),
        softmax((8192, 4096), "PyTorch", floor=1.0),
        softmax((8192, 4096), "copy"),
        softmax((16384, 1000), "PyTorch"),
        softmax((1024, 32000), "PyTorch"),
        vector_add(2**25),
    ],
}
