"""The rows of attention and its gradients, against the fused kernels in PyTorch."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from rows import DTYPES, Row, Work, load, make_row, spell

BACKENDS = {
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "FlashAttn-2": SDPBackend.FLASH_ATTENTION,
    "PyTorch": SDPBackend.FLASH_ATTENTION,
}
Tensors = tuple[torch.Tensor, ...]


class Problem(NamedTuple):
    batch: int
    heads: int
    keys: int
    features: int
    causal: bool = False
    # How many heads share each one's keys.
    sharing: int = 1
    element: str = "bf16"

    def make_inputs(self, queries: int) -> Tensors:
        cache = self.batch, self.heads // self.sharing, self.keys, self.features
        shapes = [(self.batch, self.heads, queries, self.features), cache, cache]
        return tuple(torch.randn(shape, dtype=DTYPES[self.element]) for shape in shapes)

    def count_flops(self) -> int:
        return (2 if self.causal else 4) * self.batch * self.heads * self.keys**2 * self.features

    def __str__(self) -> str:
        shared = f" by {self.sharing}" * (self.sharing > 1)
        return f"{self.element} {spell(self[:4])}{shared}{' causal' * self.causal}"


def _attend(peer: str, causal: bool, *inputs: torch.Tensor) -> torch.Tensor:
    shared = inputs[0].shape[1] != inputs[1].shape[1]
    with sdpa_kernel(BACKENDS[peer]):
        return functional.scaled_dot_product_attention(*inputs, is_causal=causal, enable_gqa=shared)


def _weigh_each_head(
    causal: bool, q: torch.Tensor, k: torch.Tensor
) -> Iterator[tuple[tuple[int, int], tuple[int, int], torch.Tensor]]:
    """The index of each head's queries, that of its keys, and the softmax's weights."""
    for batch, head in itertools.product(*map(range, q.shape[:2])):
        cache = batch, head * k.shape[1] // q.shape[1]
        weights = (q[batch, head] @ k[cache].T * q.shape[3] ** -0.5).exp_()
        if causal:
            weights.tril_()
        yield (batch, head), cache, weights.div_(weights.sum(1, keepdim=True))


def _get_result(causal: bool, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    result = torch.empty_like(q)
    for head, cache, weights in _weigh_each_head(causal, q, k):
        result[head] = weights @ v[cache]
    return result


def _get_gradients(causal: bool, *inputs: torch.Tensor) -> Tensors:
    grad, q, k, v, out = inputs
    dq, dk, dv = map(torch.zeros_like, (q, k, v))
    for head, cache, weights in _weigh_each_head(causal, q, k):
        mean = (grad[head] * out[head]).sum(1, keepdim=True)
        changes = weights * (grad[head] @ v[cache].T - mean) * q.shape[3] ** -0.5
        dq[head] = changes @ k[cache]
        dk[cache] += changes.T @ q[head]
        dv[cache] += weights.T @ grad[head]
    return dq, dk, dv


def _get_tolerance(problem: Problem) -> float | None:
    """The weights are rounded, and then the result."""
    return 2.0**-6 if problem.element == "bf16" else None


def make_forward(problem: Problem, peer: str) -> Work:
    inputs = problem.make_inputs(problem.keys)
    out = torch.empty_like(inputs[0])
    return Work(
        inputs,
        [out],
        partial(load("tilec.ops").attention, *inputs, causal=problem.causal, out=out),
        [partial(_attend, peer, problem.causal, *inputs)],
        partial(_get_result, problem.causal),
        problem.count_flops(),
        _get_tolerance(problem),
        has_uneven_rows=problem.causal,
    )


def _make_decode(problem: Problem, peer: str) -> Work:
    q, k, v = inputs = problem.make_inputs(1)
    out = torch.empty_like(q)
    ours = partial(load("tilec.ops").decode_attention, q[:, :, 0], k, v, out=out[:, :, 0])
    peers = [partial(_attend, peer, False, *inputs)]
    return Work(inputs, [out], ours, peers, partial(_get_result, False), 0, _get_tolerance(problem))


def _make_backward(problem: Problem, peer: str) -> Work:
    ops, inputs = load("tilec.ops"), problem.make_inputs(problem.keys)
    grad, lse = torch.randn_like(inputs[0]), torch.empty(inputs[0].shape[:3])
    out = ops.attention(*inputs, causal=problem.causal, lse=lse)
    grads = tuple(map(torch.empty_like, inputs))
    leaves = [array.detach().requires_grad_() for array in inputs]
    theirs = _attend(peer, problem.causal, *leaves)
    return Work(
        [grad, *inputs, out],
        grads,
        partial(
            ops.attention_backward, grad, *inputs, out, lse, causal=problem.causal, grads=grads
        ),
        [partial(torch.autograd.grad, theirs, leaves, grad, retain_graph=True)],
        partial(_get_gradients, problem.causal),
        problem.count_flops() * 5 // 2,
        _get_tolerance(problem),
        has_uneven_rows=problem.causal,
    )


def forward(problem: Problem, peer: str) -> Row:
    return make_row("attention", str(problem), peer, partial(make_forward, problem, peer))


def decode(problem: Problem, peer: str) -> Row:
    return make_row("attention", f"decode {problem}", peer, partial(_make_decode, problem, peer))


def backward(problem: Problem, peer: str, floor: float | None) -> Row:
    make = partial(_make_backward, problem, peer)
    return make_row("attention-backward", str(problem), peer, make, floor)


ROWS = {
    "cuda": [
        *(
            forward(Problem(16384 // keys, 2048 // features, keys, features, causal), "cuDNN")
            for features in (64, 128)
            for keys in (1024, 4096, 16384)
            for causal in (False, True)
        ),
        forward(Problem(4, 32, 4096, 128, causal=True, sharing=4), "cuDNN"),
        decode(Problem(16, 32, 4096, 128, sharing=4), "cuDNN"),
        decode(Problem(1, 32, 16384, 128, sharing=4), "cuDNN"),
        *(
            backward(Problem(4, 16, 4096, 128, causal), peer, floor)
            for peer, floor in [("FlashAttn-2", 1.0), ("cuDNN", None)]
            for causal in (False, True)
        ),
    ],
    "cpu": [
        forward(Problem(1, 16, 2048, features, causal, element=element), "PyTorch")
        for element in ("f32", "bf16")
        for features in (64, 128)
        for causal in (False, True)
    ],
}
