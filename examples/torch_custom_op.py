"""SiLU as a PyTorch operator with a backward pass, which torch.compile can trace through."""

from typing import Any

import torch

import tilec as ct

SIZE = 1024


@ct.kernel
def forward_kernel(x: ct.Array, out: ct.Array) -> None:
    xs = ct.load(x, (ct.bid(0),), (SIZE,)).astype(ct.float32)
    ct.store(out, (ct.bid(0),), (xs / (1 + ct.exp(-xs))).astype(out.dtype))


@ct.kernel
def backward_kernel(x: ct.Array, gradient: ct.Array, out: ct.Array) -> None:
    xs = ct.load(x, (ct.bid(0),), (SIZE,)).astype(ct.float32)
    sigmoid = 1 / (1 + ct.exp(-xs))
    slope = sigmoid * (1 + xs * (1 - sigmoid))
    ct.store(
        out, (ct.bid(0),), (slope * ct.load(gradient, (ct.bid(0),), (SIZE,))).astype(out.dtype)
    )


def allocate(x: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
    """Also tells torch.compile the shape and strides of a result, without running a kernel."""
    return x.new_empty(x.shape)


def apply(kernel: ct.kernel, *inputs: torch.Tensor) -> torch.Tensor:
    out = allocate(*inputs)
    stream = torch.cuda.current_stream(out.device) if out.is_cuda else None
    flat = [tensor.reshape(-1) for tensor in (*inputs, out)]
    ct.launch(stream, (ct.cdiv(out.numel(), SIZE),), kernel, flat)
    return out


def forward(x: torch.Tensor) -> torch.Tensor:
    return apply(forward_kernel, x)


def backward(x: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    return apply(backward_kernel, x, gradient)


def save_input(ctx: Any, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs)


silu = torch.library.custom_op("example::silu", forward, mutates_args=())
# The backward pass is traced too, so it is an operator of its own.
silu_backward = torch.library.custom_op("example::silu_backward", backward, mutates_args=())
silu.register_fake(allocate)
silu_backward.register_fake(allocate)
silu.register_autograd(
    lambda ctx, gradient: silu_backward(*ctx.saved_tensors, gradient), setup_context=save_input
)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(100, 300, device=device, requires_grad=True)
    (ours,) = torch.autograd.grad(torch.compile(silu, fullgraph=True)(x).sum(), x)
    (expected,) = torch.autograd.grad(torch.nn.functional.silu(x).sum(), x)
    torch.testing.assert_close(ours, expected)
    print(f"The gradient on {device} matches PyTorch's.")


if __name__ == "__main__":
    main()
