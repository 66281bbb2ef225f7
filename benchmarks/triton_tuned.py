# mypy: disable-error-code="untyped-decorator"
"""Triton's side of the triton group: persistent products, tensor descriptors and autotuning."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

Arguments = dict[str, Any]


def _describe(array: torch.Tensor) -> TensorDescriptor:
    """Its box is set for each configuration."""
    return TensorDescriptor.from_tensor(array.view(-1, array.shape[-1]), [16, 16])


def _configure(
    tiles: Sequence[tuple[int, int, int]], stages: Sequence[int], hook: Callable[[Arguments], None]
) -> list[triton.Config]:
    return [
        triton.Config({"rows": m, "columns": n}, warps, count, pre_hook=hook)
        for m, n, warps in tiles
        for count in stages
    ]


def _set_product_boxes(arguments: Arguments) -> None:
    rows, columns = arguments["rows"], arguments["columns"]
    arguments["a"].block_shape, arguments["b"].block_shape = [rows, 64], [columns, 64]
    arguments["c"].block_shape = [rows, columns // 2]


_PRODUCT_TILES = [(128, 256, 8), (256, 128, 8), (128, 128, 4), (128, 128, 8)]


@triton.autotune(_configure(_PRODUCT_TILES, (3, 4), _set_product_boxes), ["m", "n", "k"])
@triton.jit
def _product(
    a: tl.tensor,
    b: tl.tensor,
    bias: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    down, across = tl.cdiv(m, rows), tl.cdiv(n, columns)
    for tile in tl.range(tl.program_id(0), down * across, tl.num_programs(0), flatten=True):
        i, j = tl.swizzle2d(tile // across, tile % across, down, across, 8)
        top, left = i * rows, j * columns
        total = tl.zeros((rows, columns), tl.float32)
        for step in range(tl.cdiv(k, 64)):
            total = tl.dot(a.load([top, step * 64]), b.load([left, step * 64]).T, total)
        if bias is not None:
            at = left + tl.arange(0, columns)
            total += tl.load(bias + at, at < n).to(tl.float32)[None, :]
            total *= 0.5 + 0.5 * tl.erf(total * 0.7071067811865476)
        # Storing by halves leaves shared memory for one more stage.
        first, second = total.to(c.dtype).reshape(rows, 2, columns // 2).permute(0, 2, 1).split()
        c.store([top, left], first)
        c.store([top, left + columns // 2], second)


def gelu(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, y: torch.Tensor) -> None:
    grid = (torch.cuda.get_device_properties(x.device).multi_processor_count,)
    _product[grid](_describe(x), _describe(weight), bias, _describe(y), *y.shape, x.shape[1])


def matmul(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> None:
    gelu(a, b.T, None, c)


def _set_attention_boxes(arguments: Arguments) -> None:
    for name, height in {"q": "rows", "k": "columns", "v": "columns", "out": "rows"}.items():
        arguments[name].block_shape = [arguments[height], arguments["features"]]


_ATTENTION_TILES = [(128, 128, 8), (128, 64, 8), (128, 64, 4), (64, 64, 4)]


@triton.autotune(_configure(_ATTENTION_TILES, (2, 3, 4), _set_attention_boxes), ["length"])
@triton.jit
def attention_kernel(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    scale: tl.tensor,
    features: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    # The longest blocks start first.
    head, first = tl.program_id(1) * length, length - (tl.program_id(0) + 1) * rows
    queries = q.load([head + first, 0])
    top, total = tl.full((rows,), float("-inf"), tl.float32), tl.zeros((rows,), tl.float32)
    result = tl.zeros((rows, features), tl.float32)
    for on_diagonal in tl.static_range(2):
        for key in range(first * on_diagonal, first + rows * on_diagonal, columns):
            scores = tl.dot(queries, k.load([head + key, 0]).T)
            if on_diagonal:
                seen = key + tl.arange(0, columns)[None, :] <= first + tl.arange(0, rows)[:, None]
                scores = tl.where(seen, scores, float("-inf"))
            new_top = tl.maximum(top, tl.max(scores, 1) * scale)
            weights, fading = tl.exp2(scores * scale - new_top[:, None]), tl.exp2(top - new_top)
            top, total = new_top, total * fading + tl.sum(weights, 1)
            values = v.load([head + key, 0])
            result = tl.dot(weights.to(values.dtype), values, result * fading[:, None])
    out.store([head + first, 0], (result * (1 / total)[:, None]).to(out.dtype))


def attention(*arrays: torch.Tensor) -> None:
    """Causal, for a length that every tile divides."""
    batch, heads, length, features = arrays[0].shape
    scale = math.log2(math.e) * features**-0.5
    launch = attention_kernel[lambda tile: (length // tile["rows"], batch * heads)]
    launch(*map(_describe, arrays), length, scale, features)


@triton.autotune([triton.Config({}, warps) for warps in (2, 4, 8, 16)], ["width"])
@triton.jit
def _softmax(x: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    at = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(x + at).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights * (1 / tl.sum(weights)))


def softmax(x: torch.Tensor, y: torch.Tensor) -> None:
    """For a width that is a power of two."""
    _softmax[(len(x),)](x, y, x.shape[1])
