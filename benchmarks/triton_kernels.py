# mypy: disable-error-code="untyped-decorator"
"""Triton's side of the overhead group."""

from functools import partial

import torch
import triton
import triton.language as tl
import triton_tuned

from launchers import Launch


@triton.jit
def vector_add(x: tl.tensor, y: tl.tensor, out: tl.tensor, length: tl.tensor) -> None:
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    inside = at < length
    tl.store(out + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


@triton.jit
def matmul(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor
) -> None:
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(1) * 256 + tl.arange(0, 256)[None, :]
    total = tl.zeros((128, 256), tl.float32)
    for start in range(0, k, 64):
        depths = start + tl.arange(0, 64)
        lhs = tl.load(a + rows * k + depths[None, :], (rows < m) & (depths[None, :] < k), 0.0)
        rhs = tl.load(b + depths[:, None] * n + columns, (depths[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(lhs, rhs, total)
    tl.store(c + rows * n + columns, total.to(tl.bfloat16), (rows < m) & (columns < n))


def bind(name: str, *arrays: torch.Tensor) -> Launch:
    if name == "attention":
        # With one configuration there is nothing to time.
        del triton_tuned.attention_kernel.configs[1:]
        return partial(triton_tuned.attention, *arrays)
    x, y, out = arrays
    if name == "vector_add":
        return partial(vector_add[(triton.cdiv(len(out), 1024),)], x, y, out, len(out))
    m, n = out.shape
    grid = triton.cdiv(m, 128), triton.cdiv(n, 256)
    return partial(matmul[grid], x, y, out, m, n, len(y), num_warps=8)
