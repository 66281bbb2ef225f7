"""The kernels of the .mlir examples, in Python.

Each `plan_` function gives what a launch needs: `ct.launch(stream, *plan_matmul(a, b, c))`.
"""

import math
from typing import Any

import tilec as ct

Plan = tuple[tuple[int, ...], ct.kernel, tuple[Any, ...]]

ZERO = ct.PaddingMode.ZERO
LEAST_FLOAT = -3.4028234663852886e38


@ct.kernel
def vector_add(x: ct.Array, y: ct.Array, out: ct.Array) -> None:
    block = ct.bid(0)
    ct.store(out, block, ct.load(x, block, 1024) + ct.load(y, block, 1024))


def plan_vector_add(x: Any, y: Any, out: Any) -> Plan:
    return (ct.cdiv(len(out), 1024),), vector_add, (x, y, out)


def product(a: ct.Array, b: ct.Array, m: int, n: int, k: int, b_order: str = "C") -> ct.Tile:
    """This block's tile of `a @ b`, in float32."""
    total = ct.zeros((m, n), ct.float32)
    for step in range(ct.num_tiles(a, 1, (m, k))):
        left = ct.load(a, (ct.bid(0), step), (m, k), padding_mode=ZERO)
        right = ct.load(b, (step, ct.bid(1)), (k, n), order=b_order, padding_mode=ZERO)
        total = ct.mma(left, right, total)
    return total


@ct.kernel
def matmul(a: ct.Array, b: ct.Array, c: ct.Array, n: ct.Constant[int], k: ct.Constant[int]) -> None:
    ct.store(c, (ct.bid(0), ct.bid(1)), product(a, b, 128, n, k).astype(c.dtype))


def plan_matmul(a: Any, b: Any, c: Any) -> Plan:
    n, k = (256, 64) if a.itemsize < 4 else (128, 32)
    return (ct.cdiv(c.shape[0], 128), ct.cdiv(c.shape[1], n)), matmul, (a, b, c, n, k)


@ct.kernel
def matmul_gelu(a: ct.Array, b: ct.Array, bias: ct.Array, c: ct.Array) -> None:
    """`gelu(a @ b.T + bias)`."""
    x = product(a, b, 128, 256, 64, b_order="F") + ct.load(bias, ct.bid(1), 256)
    half = x * 0.5
    gelu = half * ct.erf(x * math.sqrt(0.5)) + half
    ct.store(c, (ct.bid(0), ct.bid(1)), gelu.astype(c.dtype))


def plan_matmul_gelu(a: Any, b: Any, bias: Any, c: Any) -> Plan:
    return (ct.cdiv(c.shape[0], 128), ct.cdiv(c.shape[1], 256)), matmul_gelu, (a, b, bias, c)


@ct.kernel
def softmax(x: ct.Array, y: ct.Array, width: ct.Constant[int]) -> None:
    """Reads a row in pieces. The first stays in its tile, so a row that fits is read only once."""

    def load_piece(number: ct.Tile | int) -> ct.Tile:
        return ct.load(x, (ct.bid(0), number), (1, width), padding_mode=ct.PaddingMode.NEG_INF)

    pieces = ct.num_tiles(x, 1, (1, width))
    first = load_piece(0)
    # A piece of nothing but -inf then gives zeros, not NaN.
    first_top = ct.maximum(ct.max(first), LEAST_FLOAT)
    first = ct.exp(first - first_top)
    top, total = first_top, ct.sum(first)
    for i in range(1, pieces):
        piece = load_piece(i)
        new_top = ct.maximum(top, ct.max(piece))
        total = total * ct.exp(top - new_top) + ct.sum(ct.exp(piece - new_top))
        top = new_top
    ct.store(y, (ct.bid(0), 0), first * (ct.exp(first_top - top) / total))
    for i in range(1, pieces):
        ct.store(y, (ct.bid(0), i), ct.exp(load_piece(i) - top) * (1 / total))


def plan_softmax(x: Any, y: Any) -> Plan:
    rows, length = x.shape
    return (rows,), softmax, (x, y, min(1 << (length - 1).bit_length(), 4096))
