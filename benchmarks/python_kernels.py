"""The example programs again, in Python."""

import math
from functools import partial

import torch

import tilec as ct
from kernels import Launch

ZERO = ct.PaddingMode.ZERO
PIECE = 4096
LEAST_FLOAT = -3.4028234663852886e38


@ct.kernel
def vector_add(x: ct.Array, y: ct.Array, out: ct.Array) -> None:
    index = (ct.bid(0),)
    ct.store(out, index, ct.load(x, index, (1024,)) + ct.load(y, index, (1024,)))


def multiply(a: ct.Array, b: ct.Array, m: int, n: int, k: int, order: str) -> ct.Tile:
    total = ct.zeros((m, n), ct.float32)
    for step in range(ct.cdiv(a.shape[1], k)):
        lhs = ct.load(a, (ct.bid(0), step), (m, k), padding_mode=ZERO)
        rhs = ct.load(b, (step, ct.bid(1)), (k, n), order=order, padding_mode=ZERO)
        total = ct.mma(lhs, rhs, total)
    return total


@ct.kernel
def matmul(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
    ct.store(c, (ct.bid(0), ct.bid(1)), multiply(a, b, 128, 256, 64, "C").astype(c.dtype))


@ct.kernel
def matmul_f32(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
    ct.store(c, (ct.bid(0), ct.bid(1)), multiply(a, b, 128, 128, 32, "C"))


@ct.kernel
def matmul_gelu(a: ct.Array, b: ct.Array, bias: ct.Array, c: ct.Array) -> None:
    x = multiply(a, b, 128, 256, 64, "F") + ct.load(bias, (ct.bid(1),), (256,)).astype(ct.float32)
    half = x * 0.5
    ct.store(c, (ct.bid(0), ct.bid(1)), (half * ct.erf(x * math.sqrt(0.5)) + half).astype(c.dtype))


def load_piece(x: ct.Array, piece: ct.Tile | int) -> ct.Tile:
    return ct.load(x, (ct.bid(0), piece), (1, PIECE), padding_mode=ct.PaddingMode.NEG_INF)


@ct.kernel
def softmax(x: ct.Array, y: ct.Array) -> None:
    """The first piece stays in its tile, so a row that fits in one is read only once."""
    pieces = ct.cdiv(x.shape[1], PIECE)
    first = load_piece(x, 0)
    first_top = ct.maximum(ct.max(first), LEAST_FLOAT)
    first = ct.exp(first - first_top)
    top, total = first_top, ct.sum(first)
    for i in range(1, pieces):
        piece = load_piece(x, i)
        new_top = ct.maximum(top, ct.max(piece))
        total = total * ct.exp(top - new_top) + ct.sum(ct.exp(piece - new_top))
        top = new_top
    ct.store(y, (ct.bid(0), 0), first * (ct.exp(first_top - top) / total))
    for i in range(1, pieces):
        ct.store(y, (ct.bid(0), i), ct.exp(load_piece(x, i) - top) * (1 / total))


# Each kernel, and how much of each axis of its output a block covers.
KERNELS = {
    "vector_add": (vector_add, (1024,)),
    "matmul": (matmul, (128, 256)),
    "matmul_f32": (matmul_f32, (128, 128)),
    "matmul_gelu": (matmul_gelu, (128, 256)),
    "softmax": (softmax, (1,)),
}


def bind(name: str, *arrays: torch.Tensor) -> Launch:
    """Returns a launch of a kernel, with a grid that covers the last of `arrays`."""
    kernel, block = KERNELS[name]
    grid = tuple(-(-extent // size) for extent, size in zip(arrays[-1].shape, block, strict=False))
    stream = torch.cuda.current_stream() if getattr(arrays[-1], "is_cuda", False) else None
    return partial(ct.launch, stream, grid, kernel, arrays)
