"""The kernels of the .mlir examples, in Python. Each `run_` function launches one."""

import math
from typing import Any

import tilec as ct

ZERO = ct.PaddingMode.ZERO


@ct.kernel
def vector_add(x: ct.Array, y: ct.Array, out: ct.Array) -> None:
    block = ct.bid(0)
    ct.store(out, block, ct.load(x, block, 1024) + ct.load(y, block, 1024))


def run_vector_add(stream: Any, x: Any, y: Any, out: Any) -> None:
    ct.launch(stream, (ct.cdiv(len(out), 1024),), vector_add, (x, y, out))


def product(a: ct.Array, b: ct.Array, m: int, n: int, k: int, b_order: str = "C") -> ct.Tile:
    """This block's tile of `a @ b`, in float32."""
    total = ct.zeros((m, n), ct.float32)
    for step in range(ct.num_tiles(a, 1, (m, k))):
        left = ct.load(a, (ct.bid(0), step), (m, k), padding_mode=ZERO)
        right = ct.load(b, (step, ct.bid(1)), (k, n), order=b_order, padding_mode=ZERO)
        total = ct.mma(left, right, total)
    return total


@ct.kernel
def matmul(
    a: ct.Array,
    b: ct.Array,
    c: ct.Array,
    m: ct.Constant[int],
    n: ct.Constant[int],
    k: ct.Constant[int],
) -> None:
    ct.store(c, (ct.bid(0), ct.bid(1)), product(a, b, m, n, k).astype(c.dtype))


def run_matmul(stream: Any, a: Any, b: Any, c: Any) -> None:
    m, n, k = (128, 256, 64) if a.itemsize < 4 else (128, 128, 32)
    ct.launch(stream, (ct.cdiv(c.shape[0], m), ct.cdiv(c.shape[1], n)), matmul, (a, b, c, m, n, k))


@ct.kernel
def matmul_gelu(a: ct.Array, b: ct.Array, bias: ct.Array, c: ct.Array) -> None:
    """`gelu(a @ b.T + bias)`."""
    x = product(a, b, 128, 256, 64, b_order="F") + ct.load(bias, ct.bid(1), 256)
    half = x * 0.5
    gelu = half * ct.erf(x * math.sqrt(0.5)) + half
    ct.store(c, (ct.bid(0), ct.bid(1)), gelu.astype(c.dtype))


def run_matmul_gelu(stream: Any, a: Any, b: Any, bias: Any, c: Any) -> None:
    ct.launch(
        stream, (ct.cdiv(c.shape[0], 128), ct.cdiv(c.shape[1], 256)), matmul_gelu, (a, b, bias, c)
    )


@ct.kernel
def softmax(x: ct.Array, y: ct.Array, length: ct.Constant[int]) -> None:
    """Holds a whole row in one tile."""
    row = ct.load(x, (ct.bid(0), 0), (1, length))
    weights = ct.exp(row - ct.max(row))
    ct.store(y, (ct.bid(0), 0), weights * (1 / ct.sum(weights)))


def run_softmax(stream: Any, x: Any, y: Any) -> None:
    rows, length = x.shape
    if length:
        ct.launch(stream, (rows,), softmax, (x, y, length))
