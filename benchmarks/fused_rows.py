"""The rows of products with more work fused in, against the better of PyTorch's two modes."""

import functools
import itertools
from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional

from launchers import Launch
from rows import DTYPES, Row, Work, load, make_row, spell

Function = Callable[..., torch.Tensor]
GROUP_SIZE, EXPERTS = 128, 8


@functools.cache
def _compile(function: Function) -> Function:
    compiled: Function = torch.compile(function, dynamic=False)
    return compiled


def _bind_both_modes(function: Function, *arguments: object) -> list[Launch]:
    return [partial(each, *arguments) for each in (function, _compile(function))]


def _make_input(dtype: torch.dtype, m: int, k: int) -> torch.Tensor:
    """Small products keep most results on the curved part of an activation."""
    return (torch.randn(m, k) * k**-0.5).to(dtype)


def _gelu_layer(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.gelu(functional.linear(x, weight, bias))


def make_gelu(dtype: torch.dtype, m: int, n: int, k: int) -> Work:
    weight, bias, y = (torch.randn(shape, dtype=dtype) for shape in [(n, k), (n,), (m, n)])
    inputs = [_make_input(dtype, m, k), weight, bias]
    ours = partial(load("tilec.ops").linear, *inputs, "gelu", out=y)
    peers = _bind_both_modes(_gelu_layer, *inputs)
    return Work(inputs, [y], ours, peers, _gelu_layer, 2 * m * n * k)


def _swiglu_layer(x: torch.Tensor, gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return functional.silu(functional.linear(x, gate)) * functional.linear(x, up)


def _make_swiglu(dtype: torch.dtype, m: int, n: int, k: int) -> Work:
    gate, up, y = (torch.randn(shape, dtype=dtype) for shape in [(n, k), (n, k), (m, n)])
    inputs = [_make_input(dtype, m, k), gate, up]
    ours = partial(load("tilec.ops").swiglu, *inputs, out=y)
    peers = _bind_both_modes(_swiglu_layer, *inputs)
    return Work(inputs, [y], ours, peers, _swiglu_layer, 4 * m * n * k)


def _unpack(packed: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    pairs = packed.view(*scales.shape, -1)
    halves = torch.cat([pairs & 15, pairs >> 4], 2).to(scales.dtype)
    return ((halves - 8) * scales[..., None]).flatten(1)


def _int4_layer(x: torch.Tensor, packed: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    return functional.linear(x, _unpack(packed, scales))


def _bind_pytorchs_int4(x: torch.Tensor, packed: torch.Tensor, scales: torch.Tensor) -> Launch:
    """Its own kernel, on weights that are already in its own order."""
    pairs = packed.view(*scales.shape, -1)
    codes = torch.cat([pairs & 15, pairs >> 4], 2).flatten(1)
    weight = torch._convert_weight_to_int4pack(codes[:, ::2] << 4 | codes[:, 1::2], 8)
    scales_and_zeros = torch.stack([scales.T, torch.zeros_like(scales.T)], 2).contiguous()
    return partial(torch._weight_int4pack_mm, x, weight, GROUP_SIZE, scales_and_zeros)


def _make_int4(dtype: torch.dtype, m: int, n: int, k: int) -> Work:
    x, y = _make_input(dtype, m, k), torch.empty((m, n), dtype=dtype)
    packed = torch.randint(0, 256, (n, k // 2), dtype=torch.uint8)
    scales = torch.randn((n, k // GROUP_SIZE), dtype=dtype)
    inputs = [x, packed, scales]

    def reference(x: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        return functional.linear(x, _unpack(packed, scales).double())

    ours = partial(load("tilec.ops").int4_linear, *inputs, out=y)
    peers = [*_bind_both_modes(_int4_layer, *inputs), _bind_pytorchs_int4(*inputs)]
    return Work(inputs, [y], ours, peers, reference, 2 * m * n * k)


def _multiply_each(x: torch.Tensor, weights: torch.Tensor, sizes: list[int]) -> torch.Tensor:
    return torch.cat(list(map(functional.linear, x.split(sizes), weights)))


def _make_grouped(dtype: torch.dtype, m: int, n: int, k: int) -> Work:
    weights, y = (torch.randn(shape, dtype=dtype) for shape in [(EXPERTS, n, k), (m, n)])
    x = _make_input(dtype, m, k)
    sizes = [m // EXPERTS + change for change in (-301, 77, 190, -45, 0, 413, -256, -78)]
    ends = torch.tensor(list(itertools.accumulate(sizes)), dtype=torch.int32)
    ours = partial(load("tilec.ops").grouped_matmul, x, weights, ends, out=y)
    peers = _bind_both_modes(_multiply_each, x, weights, sizes)
    peers.append(partial(torch._grouped_mm, x, weights.mT, ends))
    reference = partial(_multiply_each, sizes=sizes)
    return Work([x, weights], [y], ours, peers, reference, 2 * m * n * k)


def fused(name: str, make: Callable[..., Work], element: str, *shape: int) -> Row:
    name = f"{name} {element} {spell(shape)}"
    return make_row("fused", name, "PyTorch", partial(make, DTYPES[element], *shape))


ROWS = {
    "cuda": [
        fused("gelu", make_gelu, "bf16", 4096, 4096, 4096),
        fused("swiglu", _make_swiglu, "bf16", 4096, 14336, 4096),
        fused("int4", _make_int4, "bf16", 16, 14336, 4096),
        fused("grouped", _make_grouped, "bf16", 8192, 4096, 4096),
    ],
    "cpu": [
        fused(name, make, element, 1024, 2048, 1024)
        for name, make in [("gelu", make_gelu), ("swiglu", _make_swiglu)]
        for element in ("f32", "bf16")
    ],
}
